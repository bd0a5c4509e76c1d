"""What the site shows of each student in the gradebook. It knows nothing of the model."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from leaderboard.domain.core import deadlines, finalists
from leaderboard.domain.core.submission_limit import get_quota
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step2_rank import results
from leaderboard.domain.grading.step3_compute_points import gradebook, scale_changes
from leaderboard.domain.grading.step3_compute_points.earned_points import EarnedPoints
from leaderboard.domain.grading.step4_mark import reproductions
from leaderboard.domain.people import late_days
from leaderboard.domain.scoring import graded_files, reference_lines
from leaderboard.models import Participation, PointScale, Submission
from leaderboard.models.compiled_queries import compiled

SCALE = scale_changes.Scale(
    PointScale.Shape.LINE, [scale_changes.Level(0, 0), scale_changes.Level(1, 100)], 0, 50
)
BONUS = [6, 3, 1]


class Row(NamedTuple):
    """People are students' ids, and files are submissions'."""

    address: str
    canvas_id: str | None
    account: int | None
    points: float | None  # by hand, or for the final score
    result: tuple | None  # the rank, the score and the file that counts
    late_days: tuple  # spent, and left
    checkpoint: bool
    beats_benchmark: bool
    board_says_so: bool
    bonus: float
    verdict: bool | None
    # The rest takes an account.
    team: frozenset = frozenset()  # the dropped too
    pool: frozenset = frozenset()
    graded_with: frozenset = frozenset()
    files: frozenset = frozenset()
    picks: frozenset = frozenset()  # those of the files that they chose themselves
    late_senders: frozenset = frozenset()  # of the files that came late, whether or not that is excused
    hand_ins: frozenset = frozenset()  # their files' names
    deadline: datetime | None = None
    slots: int | None = None  # within the limit
    grants: tuple = ()


@compiled
def participations(competition):
    return Participation.objects.filter(competition=competition).select_related("student", "entrant__ladder")


@compiled
def came_late(competition):
    return Submission.objects.filter(competition=competition, was_late=True).values_list("pk", "sender")


def rows(competition, parts, scale, now):
    """By student, given the competition's `participations`."""
    part_of, entered = {part.student_id: part for part in parts}, [part for part in parts if part.entrant]
    purses = late_days.get_balances(competition.course, list(part_of))
    chosen = results.choose_graded_files(competition, finalists.list_ranked(competition))
    graded = {pk: (finalist.people, files) for finalist, files in chosen.items() for pk in finalist.people}
    if scale.board_weight:
        scale = replace(
            scale, targets=[each for each in reference_lines.list_released(competition) if each.benchmark_id]
        )
    lines = gradebook.build_lines(competition, results.get_results(competition), [], scale)
    handed, verdicts = {}, {}
    if competition.asks_for:
        verdicts = {pk: each.is_reproduced for pk, each in reproductions.load_verdicts(competition).items()}
        for finalist, own in hand_ins.group_by_finalist(competition, list(chosen)).items():
            handed |= dict.fromkeys(finalist.people, frozenset(each.version.file_name for each in own))
    found, quotas, late = {}, {}, dict(came_late(competition))
    for line in lines:
        pk, result = line.person.student_id, line.result
        student, entrant = part_of[pk].student, part_of[pk].entrant
        earned = line.parts or EarnedPoints(0, 0, 0, 0, None, 0)
        assert abs(earned.total - earned.score - earned.board - earned.checkpoint - earned.bonus) < 0.0051
        found[pk] = Row(
            line.person.email,
            line.person.identifiers.get("ID"),
            student.user_id,
            earned.score if line.parts and line.points == earned.total and not line.override else line.points,
            result and (result.rank, result.score, result.submission_id),
            (purses[pk].spent, purses[pk].left),
            bool(earned.checkpoint),
            bool(earned.board),
            any(result and (result.public_score or 0) > each.score for each in scale.targets),
            earned.bonus,
            verdicts.get(pk),
        )
        if entrant:
            pool = frozenset(
                each.student_id for each in entered if each.entrant.ladder_id == entrant.ladder_id
            )
            left = quotas[entrant] = quotas.get(entrant) or get_quota(competition, entrant, now, sorted(pool))
            people, files = graded.get(pk, ((), ()))
            if competition.revealed_at and people:
                files = graded_files.list_files(competition, pk)
            found[pk] = found[pk]._replace(
                team=frozenset(each.student_id for each in entered if each.entrant_id == entrant.pk),
                pool=pool,
                graded_with=frozenset(people),
                files=frozenset(file.id for file in files),
                picks=frozenset(file.id for file in files if file.is_fixed),
                late_senders=frozenset(late[file.id] for file in files if file.id in late),
                hand_ins=handed.get(pk, frozenset()),
                deadline=deadlines.get_entrant_deadline(competition, entrant, student),
                slots=left.regular,
                grants=left.grants,
            )
    assert len(found) == len(lines), "someone has two lines"
    return found


def with_ids(found, new_id):
    """Those rows, for students who have since got other records, in another course."""
    groups = ("team", "pool", "graded_with", "late_senders")
    return {
        new_id[pk]: row._replace(**{name: frozenset(map(new_id.get, getattr(row, name))) for name in groups})
        for pk, row in found.items()
    }
