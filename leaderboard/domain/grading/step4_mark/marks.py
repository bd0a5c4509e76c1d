"""Marks for reports. A mark belongs to a person, and marking a team gives it to each of its members."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import audit, finalists, locks
from leaderboard.domain.core.changes import Change, describe_students
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.grading import published_grades
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step1_choose_files.hand_ins import HandInVersion
from leaderboard.domain.grading.step3_compute_points import earned_points
from leaderboard.domain.scoring import graded_files
from leaderboard.models import Competition, Entrant, HandIn, Participation, PointScale, User
from leaderboard.models.bulk import save_each

LONGEST_COMMENT = 5000
MOST_A_RECORD = 50  # every mark is on record, in lines that a page can show


class MarkInput(NamedTuple):
    mark: float
    comment: str = ""


class Mark(NamedTuple):
    mark: float
    comment: str
    marked_at: datetime


def load_marks(competition: Competition) -> dict[int, Mark]:
    """By student."""
    rows = competition.participations.exclude(mark=None).values_list(
        "student", "mark", "mark_comment", "marked_at"
    )
    return {student_id: Mark._make(rest) for student_id, *rest in rows}


@dataclass(frozen=True, slots=True)
class TeamWork:
    """A team's hand-ins, or the lack of any, with its members' marks."""

    team: Finalist
    handed: list[HandInVersion]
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
    def shared(self) -> MarkInput | None:
        """What all its members have, if that is the same."""
        given = {MarkInput(each.mark, each.comment) for each in self.marks.values()}
        return given.pop() if len(given) == 1 and len(self.marks) == len(self.team.people) else None


def get_maximum(competition: Competition) -> float | None:
    """None unless the scale gives points for a report."""
    counted = PointScale.objects.filter(competition=competition, report_weight__gt=0)
    return counted.values_list("report_out_of", flat=True).first()


def require_maximum(competition: Competition) -> float:
    if (most := get_maximum(competition)) is None:
        raise conflict(
            "no_report_points", "No points are given for a report. An organizer sets them under Grades."
        )
    return most


def list_team_work(competition: Competition) -> list[TeamWork]:
    """One for each team that can be ranked, in an order that marking does not change."""
    teams = sorted(finalists.list_ranked(competition))
    handed = hand_ins.group_by_finalist(competition, teams)
    given = load_marks(competition)
    took_part = set() if competition.asks_for else graded_files.list_owners(competition)
    return [
        TeamWork(
            team,
            handed.get(team, []),
            {person: given[person] for person in team.people if person in given},
            team in handed or not took_part.isdisjoint(team.people),
        )
        for team in teams
    ]


def list_markable(viewer: Viewer) -> list[TeamWork]:
    """Those that this member of staff may mark, which never include their own."""
    found = list_team_work(viewer.competition)
    if viewer.student:  # a student may join the staff after the reveal
        found = [paper for paper in found if viewer.student.pk not in paper.team.people]
    if not viewer.sections:
        return found
    members = viewer.competition.participations.entered().filter(entrant__in=viewer.entrants())
    seen = set(members.values_list("student", flat=True))
    return [paper for paper in found if not seen.isdisjoint(paper.team.people)]


def get_team_work(among: list[TeamWork], entrant_id: int) -> TeamWork:
    if (paper := next((each for each in among if each.id == entrant_id), None)) is None:
        raise not_found("team")
    return paper


def load_members(competition: Competition, among: Sequence[TeamWork]) -> dict[int, list[Participation]]:
    """By paper."""
    own = competition.participations.filter(
        student__in=[person for each in among for person in each.team.people]
    )
    parts = {part.student_id: part for part in own.select_related("student__user")}
    return {paper.id: [parts[person] for person in paper.team.people] for paper in among}


def get_team_names(among: Sequence[TeamWork]) -> dict[int, str]:
    """By paper, as the staff know them."""
    return {
        each.pk: each.name_for_staff for each in Entrant.objects.filter(pk__in=[each.id for each in among])
    }


def get_hand_in(viewer: Viewer, pk: int) -> HandIn:
    """Any version, of a team that this member of staff may mark."""
    found = viewer.competition.hand_ins.filter(pk=pk).first()
    if found is None or not any(found.student_id in paper.team.people for paper in list_markable(viewer)):
        raise not_found("hand-in")
    return found


def find_next_unmarked(among: list[TeamWork], paper: TeamWork | None) -> TeamWork | None:
    """The next that awaits a mark, going round to those that were skipped."""
    after = paper.id if paper else 0
    left = [each for each in among if each.is_awaited and each.id != after]
    return min(left, key=lambda each: (each.id < after, each.id), default=None)


def plan_give(viewer: Viewer, entrant_id: int, given: MarkInput | None) -> Change[None]:
    """Mark a team or, with None, take its mark away."""

    def wanted() -> dict[int, MarkInput | None]:
        return dict.fromkeys(get_team_work(list_markable(viewer), entrant_id).team.people, given)

    def work() -> None:
        locks.lock_competition(viewer.competition)
        save_marks(viewer.competition, wanted(), "mark_report", by=viewer.user)

    return Change(describe_marks(viewer.competition, wanted()), work)


def describe_marks(competition: Competition, wanted: Mapping[int, MarkInput | None]) -> list[str]:
    """The effects of storing these marks, none of which is sealed."""
    changed = [(part, old, new) for part, old, new in _compared(competition, wanted) if new != old]
    replaced = {part.student.email: _change(old, new) for part, old, new in changed if old}
    said = describe_students("This changes the mark or comment of {}", replaced)
    if published_grades.get_published_at(competition):
        shown = {part.student.email: _change(old, new) for part, old, new in changed}
        said += describe_students(
            "Grades are published, so {} will see the mark and its points at once", shown
        )
    return said


def save_marks(
    competition: Competition, wanted: Mapping[int, MarkInput | None], action: str, *, by: User | None
) -> None:
    """By student, in a transaction."""
    locks.lock_competition(competition)
    most, now, parts, told = require_maximum(competition), timezone.now(), [], {}
    for part, old, new in _compared(competition, wanted):
        part.mark, part.mark_comment, part.marked_at = (*new, now) if new else (None, "", None)
        parts.append(part)
        if new != old:
            told[part.student_id] = audit.phrase("{student} ({change})", part.student, _change(old, new))
    save_each(parts, ["mark", "mark_comment", "marked_at"])
    for start in range(0, len(told), MOST_A_RECORD):
        some = list(told.values())[start : start + MOST_A_RECORD]
        template = "Marked the report of {students}, out of {most}: {marks}."
        audit.record(competition, by, action, template, wording.count(len(some), "student"), most, some)
    if told:
        earned_points.republish(competition, only=told.keys())


def _compared(
    competition: Competition, wanted: Mapping[int, MarkInput | None]
) -> Iterator[tuple[Participation, MarkInput | None, MarkInput | None]]:
    """Each student's part, by address, with the mark that it has and the one that it is to have."""
    most, parts = require_maximum(competition), competition.participations.filter(student__in=wanted)
    for part in sorted(parts.select_related("student"), key=lambda each: each.student.email):
        old, new = (
            None if part.mark is None else MarkInput(part.mark, part.mark_comment),
            wanted[part.student_id],
        )
        yield part, old, new and _checked(new, most)


def _checked(given: MarkInput, most: float) -> MarkInput:
    if not 0 <= given.mark <= most:
        raise Refusal("bad_mark", f"A mark lies between 0 and {most:g}, and {given.mark:g} does not.")
    comment = clean_comment(given.comment)
    if len(comment) > LONGEST_COMMENT:
        raise Refusal("bad_mark", f"A comment can have {LONGEST_COMMENT:,} characters. Shorten it.")
    return MarkInput(given.mark + 0.0, comment)


def clean_comment(text: str) -> str:
    """Its lines stay, and control characters go."""
    return "\n".join(wording.one_line(line, len(line)) for line in text.splitlines()).strip()


def _change(old: MarkInput | None, new: MarkInput | None) -> str:
    if old and new and old.mark == new.mark:
        return f"{new.mark:g}, with another comment"
    mark = f"{new.mark:g}" if new else "no mark"
    return f"{old.mark:g} to {mark}" if old else mark
