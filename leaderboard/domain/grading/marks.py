"""Marks for reports. A mark belongs to a person, and marking a team gives it to each of its members."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import audit, finalists, locks
from leaderboard.domain.core.changes import Change, naming
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.ending import hand_ins
from leaderboard.domain.ending.hand_ins import Handed
from leaderboard.domain.grading import earning, publishing
from leaderboard.domain.scoring import graded_files
from leaderboard.models import Competition, Entrant, HandIn, Participation, PointScale, User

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
    """A team's hand-ins, or the lack of any, with its members' marks."""

    team: Finalist
    handed: list[Handed]
    marks: dict[int, Mark]  # by student
    is_expected: bool  # there is something to mark, here or handed in elsewhere

    @property
    def id(self) -> int:
        return self.team.entrant_id

    @property
    def is_outdated(self) -> bool:
        """Whether anything has come in since a mark was given."""
        return any(
            each.version.received_at > mark.marked_at for each in self.handed for mark in self.marks.values()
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
    handed = hand_ins.by_finalist(competition, teams)
    given = given_in(competition)
    took_part = set() if competition.asks_for else graded_files.owners(competition)
    return [
        Paper(
            team,
            handed.get(team, []),
            {person: given[person] for person in team.people if person in given},
            team in handed or not took_part.isdisjoint(team.people),
        )
        for team in teams
    ]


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
        raise not_found("team")
    return paper


def members(competition: Competition, among: Sequence[Paper]) -> dict[int, list[Participation]]:
    """By paper."""
    own = competition.participations.filter(
        student__in=[person for each in among for person in each.team.people]
    )
    parts = {part.student_id: part for part in own.select_related("student__user")}
    return {paper.id: [parts[person] for person in paper.team.people] for paper in among}


def team_names(among: Sequence[Paper]) -> dict[int, str]:
    """By paper, as the staff know them."""
    return {
        each.pk: each.name_for_staff for each in Entrant.objects.filter(pk__in=[each.id for each in among])
    }


def version(viewer: Viewer, pk: int) -> HandIn:
    """Any version, of a team that this member of staff may mark."""
    found = viewer.competition.hand_ins.filter(pk=pk).first()
    if found is None or not any(found.student_id in paper.team.people for paper in papers_for(viewer)):
        raise not_found("hand-in")
    return found


def next_after(among: list[Paper], paper: Paper | None) -> Paper | None:
    """The next that awaits a mark, going round to those that were skipped."""
    after = paper.id if paper else 0
    left = [each for each in among if each.is_awaited and each.id != after]
    return min(left, key=lambda each: (each.id < after, each.id), default=None)


def plan_give(viewer: Viewer, entrant_id: int, given: Given | None) -> Change[None]:
    """Mark a team or, with None, take its mark away."""

    def wanted() -> dict[int, Given | None]:
        return dict.fromkeys(one(papers_for(viewer), entrant_id).team.people, given)

    def work() -> None:
        locks.competition_row(viewer.competition)
        store(viewer.competition, wanted(), "mark_report", by=viewer.user)

    return Change(describe(viewer.competition, wanted()), work)


def describe(competition: Competition, wanted: Mapping[int, Given | None]) -> list[str]:
    """The effects of storing these marks, none of which is sealed."""
    changed = [(part, old, new) for part, old, new in _compared(competition, wanted) if new != old]
    replaced = {part.student.email: _change(old, new) for part, old, new in changed if old}
    said = naming("This changes the mark or comment of {}", replaced)
    if publishing.published_at(competition):
        shown = {part.student.email: _change(old, new) for part, old, new in changed}
        said += naming("Grades are published, so the mark and its points show at once to {}", shown)
    return said


def store(
    competition: Competition, wanted: Mapping[int, Given | None], action: str, *, by: User | None
) -> None:
    """By student, in a transaction."""
    locks.competition_row(competition)
    most, now, parts, told = require_out_of(competition), timezone.now(), [], {}
    for part, old, new in _compared(competition, wanted):
        part.mark, part.mark_comment, part.marked_at = (*new, now) if new else (None, "", None)
        parts.append(part)
        if new != old:
            told[part.student_id] = audit.phrase("{student} ({change})", part.student, _change(old, new))
    Participation.objects.bulk_update(parts, ["mark", "mark_comment", "marked_at"], batch_size=100)
    for start in range(0, len(told), MOST_A_RECORD):
        some = list(told.values())[start : start + MOST_A_RECORD]
        template = "Marked the report of {students}, out of {most}: {marks}."
        audit.record(competition, by, action, template, wording.count(len(some), "student"), most, some)
    if told:
        earning.republish(competition, only=told.keys())


def _compared(
    competition: Competition, wanted: Mapping[int, Given | None]
) -> Iterator[tuple[Participation, Given | None, Given | None]]:
    """Each student's part, by address, with the mark that it has and the one that it is to have."""
    most, parts = require_out_of(competition), competition.participations.filter(student__in=wanted)
    for part in sorted(parts.select_related("student"), key=lambda each: each.student.email):
        old, new = None if part.mark is None else Given(part.mark, part.mark_comment), wanted[part.student_id]
        yield part, old, new and _checked(new, most)


def _checked(given: Given, most: float) -> Given:
    if not 0 <= given.mark <= most:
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
