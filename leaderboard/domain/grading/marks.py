"""Marks for reports. A mark belongs to a person, and marking a team gives it to each of its members."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import audit, finalists, locks, participation
from leaderboard.domain.core.changes import Change, naming
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.ending import reports
from leaderboard.domain.ending.reports import Handed
from leaderboard.domain.grading import earning, points, publishing
from leaderboard.models import Competition, Entrant, Participation, PointScale, Report, Student, User

LONGEST_COMMENT = 5000
MOST_A_RECORD = 50  # every mark is on record, in lines that a page can show


class Given(NamedTuple):
    mark: float
    comment: str = ""


class Mark(NamedTuple):
    mark: float
    comment: str
    marked_at: datetime


def given_in(competition: Competition) -> dict[int, Mark]:
    """By student."""
    rows = competition.participations.exclude(mark=None).values_list(
        "student", "mark", "mark_comment", "marked_at"
    )
    return {student_id: Mark._make(rest) for student_id, *rest in rows}


@dataclass(frozen=True, slots=True)
class Paper:
    """A team's report, or the lack of one, with its members' marks."""

    team: Finalist
    handed: list[Handed]
    marks: dict[int, Mark]  # by student
    is_expected: bool  # there is something to mark, here or handed in elsewhere

    @property
    def id(self) -> int:
        return self.team.entrant_id

    @property
    def is_outdated(self) -> bool:
        """Whether a report has come in since a mark was given."""
        return any(
            each.report.received_at > mark.marked_at for each in self.handed for mark in self.marks.values()
        )

    @property
    def is_awaited(self) -> bool:
        return self.is_expected and (len(self.marks) < len(self.team.people) or self.is_outdated)

    @property
    def shared(self) -> Given | None:
        """What all its members have, if that is the same."""
        given = {Given(each.mark, each.comment) for each in self.marks.values()}
        return given.pop() if len(given) == 1 and len(self.marks) == len(self.team.people) else None


def out_of(competition: Competition) -> float | None:
    """None unless the scale gives points for a report."""
    counted = PointScale.objects.filter(competition=competition, report_weight__gt=0)
    return counted.values_list("report_out_of", flat=True).first()


def require_out_of(competition: Competition) -> float:
    if (most := out_of(competition)) is None:
        raise conflict(
            "no_report_points", "No points are given for a report. An organizer sets them under Grades."
        )
    return most


def papers(competition: Competition) -> list[Paper]:
    """One for each team that can be ranked, in an order that marking does not change."""
    teams = sorted(finalists.ranked(competition))
    handed = reports.by_finalist(competition, teams)
    given = given_in(competition)
    took_part = (
        set() if competition.asks_for_report else set(competition.finals.values_list("student", flat=True))
    )
    return [
        Paper(
            team,
            handed.get(team, []),
            {person: given[person] for person in team.people if person in given},
            team in handed or not took_part.isdisjoint(team.people),
        )
        for team in teams
    ]


def awaited(competition: Competition) -> list[Paper]:
    return [paper for paper in papers(competition) if paper.is_awaited]


def papers_for(viewer: Viewer) -> list[Paper]:
    """Those that this member of staff may mark, which never include their own."""
    found = papers(viewer.competition)
    if viewer.student:  # a student may join the staff after the reveal
        found = [paper for paper in found if viewer.student.pk not in paper.team.people]
    if not viewer.sections:
        return found
    members = viewer.competition.participations.entered().filter(entrant__in=viewer.entrants())
    seen = set(members.values_list("student", flat=True))
    return [paper for paper in found if not seen.isdisjoint(paper.team.people)]


def one(among: list[Paper], entrant_id: int) -> Paper:
    if (paper := next((each for each in among if each.id == entrant_id), None)) is None:
        raise not_found("report")
    return paper


def members(among: Sequence[Paper]) -> dict[int, list[tuple[Student, Mark | None]]]:
    """By paper."""
    students = participation.students_by_id(person for paper in among for person in paper.team.people)
    return {
        paper.id: [(students[each], paper.marks.get(each)) for each in paper.team.people] for paper in among
    }


def team_names(among: Sequence[Paper]) -> dict[int, str]:
    """By paper, as the staff know them."""
    return {
        each.pk: each.name_for_staff for each in Entrant.objects.filter(pk__in=[each.id for each in among])
    }


def report(viewer: Viewer, report_id: int) -> Report:
    """Any version, of a team that this member of staff may mark."""
    found = viewer.competition.reports.filter(pk=report_id).first()
    if found is None or not any(found.student_id in paper.team.people for paper in papers_for(viewer)):
        raise not_found("report")
    return found


def next_after(among: list[Paper], paper: Paper | None) -> Paper | None:
    """The next that awaits a mark, going round to those that were skipped."""
    after = paper.id if paper else 0
    left = [each for each in among if each.is_awaited and each.id != after]
    return min(left, key=lambda each: (each.id < after, each.id), default=None)


def plan_give(viewer: Viewer, entrant_id: int, given: Given | None) -> Change[None]:
    paper = one(papers_for(viewer), entrant_id)
    said = describe(viewer.competition, dict.fromkeys(paper.team.people, given))
    return Change(said, lambda: give(viewer, entrant_id, given))


@transaction.atomic
def give(viewer: Viewer, entrant_id: int, given: Given | None) -> None:
    """Mark a team or, with None, take its mark away."""
    locks.competition_row(viewer.competition)
    paper = one(papers_for(viewer), entrant_id)
    store(viewer.competition, dict.fromkeys(paper.team.people, given), "mark_report", by=viewer.user)


def describe(competition: Competition, wanted: Mapping[int, Given | None]) -> list[str]:
    """The effects of storing these marks, none of which is sealed."""
    most, replaced, changed = require_out_of(competition), {}, {}
    for part in competition.participations.filter(student__in=wanted).select_related("student"):
        old = None if part.mark is None else Given(part.mark, part.mark_comment)
        if (new := (given := wanted[part.student_id]) and _checked(given, most)) != old:
            changed[part.student.email] = _change(old, new)
            if old:
                replaced[part.student.email] = _change(old, new)
    said = naming("This changes the mark or comment of {}", replaced)
    if publishing.published_at(competition):
        said += naming("Grades are published, so the mark and its points show at once to {}", changed)
    return said


def store(
    competition: Competition, wanted: Mapping[int, Given | None], action: str, *, by: User | None
) -> None:
    """By student, in a transaction."""
    locks.competition_row(competition)
    most = require_out_of(competition)
    new = {person: given and _checked(given, most) for person, given in wanted.items()}
    old = {person: Given(each.mark, each.comment) for person, each in given_in(competition).items()}
    now, parts = (
        timezone.now(),
        list(competition.participations.filter(student__in=new).select_related("student")),
    )
    for part in parts:
        given = new[part.student_id]
        part.mark, part.mark_comment, part.marked_at = (*given, now) if given else (None, "", None)
    Participation.objects.bulk_update(parts, ["mark", "mark_comment", "marked_at"], batch_size=100)
    student = {part.student_id: part.student for part in parts}
    changed = [each for each in sorted(new, key=lambda pk: student[pk].email) if new[each] != old.get(each)]
    how = {person: _change(old.get(person), new[person]) for person in changed}
    for start in range(0, len(changed), MOST_A_RECORD):
        some = changed[start : start + MOST_A_RECORD]
        marks = [audit.phrase("{student} ({change})", student[each], how[each]) for each in some]
        template = "Marked the report of {students}, out of {most}: {marks}."
        audit.record(competition, by, action, template, wording.count(len(some), "student"), most, marks)
    if changed and publishing.published_at(competition) and (scale := points.load(competition)):
        earning.republish(competition, scale, only=set(changed))


def _checked(given: Given, most: float) -> Given:
    if not (math.isfinite(given.mark) and 0 <= given.mark <= most):
        raise Refusal("bad_mark", f"A mark lies between 0 and {most:g}, and {given.mark:g} does not.")
    comment = plain_comment(given.comment)
    if len(comment) > LONGEST_COMMENT:
        raise Refusal("bad_mark", f"A comment can have {LONGEST_COMMENT:,} characters. Shorten it.")
    return Given(given.mark + 0.0, comment)


def plain_comment(text: str) -> str:
    """Its lines stay, and control characters go."""
    return "\n".join(wording.one_line(line, len(line)) for line in text.splitlines()).strip()


def _change(old: Given | None, new: Given | None) -> str:
    if old and new and old.mark == new.mark:
        return f"{new.mark:g}, with another comment"
    mark = f"{new.mark:g}" if new else "no mark"
    return f"{old.mark:g} to {mark}" if old else mark
