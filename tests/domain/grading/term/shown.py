"""What the site shows of each student in the gradebook. It knows nothing of the model."""

from datetime import datetime
from typing import NamedTuple

from leaderboard.domain.core import deadlines, finalists
from leaderboard.domain.core.quota import quota
from leaderboard.domain.ending import finals, results
from leaderboard.domain.grading import gradebook, points
from leaderboard.domain.people import late_days
from leaderboard.models import Participation, PointScale, Submission
from leaderboard.models.compiled import compiled

SCALE = points.Scale(PointScale.Shape.LINE, [points.Level(0, 0), points.Level(1, 100)], 0, 50)


class Row(NamedTuple):
    """People are students' ids, and files are submissions'."""

    address: str
    canvas_id: str | None
    account: int | None
    points: float | None
    result: tuple | None  # the rank, the score and the file that counts
    late_days: tuple  # spent, and left
    # The rest takes an account.
    team: frozenset = frozenset()  # the dropped too
    pool: frozenset = frozenset()
    graded_with: frozenset = frozenset()
    files: frozenset = frozenset()
    has_late_file: bool = False  # it came late, whether or not that is excused
    leader: int | None = None
    deadline: datetime | None = None
    slots: int | None = None  # within the limit
    grants: tuple = ()


@compiled
def participations(competition):
    return Participation.objects.filter(competition=competition).select_related("student", "entrant__ladder")


@compiled
def came_late(competition):
    return Submission.objects.filter(competition=competition, was_late=True).values_list("pk", flat=True)


def rows(competition, parts, now):
    """By student, given the competition's `participations`."""
    part_of, entered = {part.student_id: part for part in parts}, [part for part in parts if part.entrant]
    purses = late_days.balances(competition.course, list(part_of))
    chosen = finals.chosen(competition, finalists.ranked(competition))
    graded = {pk: (finalist.people, files) for finalist, files in chosen.items() for pk in finalist.people}
    lines = gradebook.lines(competition, results.final(competition), [], SCALE)
    found, quotas, late = {}, {}, set(came_late(competition))
    for line in lines:
        pk, result = line.person.student_id, line.result
        student, entrant = part_of[pk].student, part_of[pk].entrant
        found[pk] = Row(
            line.person.email,
            line.person.identifiers.get("ID"),
            student.user_id,
            line.points,
            result and (result.rank, result.score, result.submission_id),
            (purses[pk].spent, purses[pk].left),
        )
        if entrant:
            pool = frozenset(
                each.student_id for each in entered if each.entrant.ladder_id == entrant.ladder_id
            )
            left = quotas[entrant] = quotas.get(entrant) or quota(competition, entrant, now, sorted(pool))
            people, files = graded.get(pk, ((), ()))
            found[pk] = found[pk]._replace(
                team=frozenset(each.student_id for each in entered if each.entrant_id == entrant.pk),
                pool=pool,
                graded_with=frozenset(people),
                files=frozenset(files),
                has_late_file=not late.isdisjoint(files),
                leader=entrant.ladder.leader_id,
                deadline=deadlines.of_entrant(competition, entrant, student),
                slots=left.regular,
                grants=left.grants,
            )
    assert len(found) == len(lines), "someone has two lines"
    return found


def with_ids(found, new_id):
    """Those rows, for students who have since got other records, in another course."""
    groups = ("team", "pool", "graded_with")
    return {
        new_id[pk]: row._replace(**{name: frozenset(map(new_id.get, getattr(row, name))) for name in groups})
        for pk, row in found.items()
    }
