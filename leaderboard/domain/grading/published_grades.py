"""Grades as they are published, for students and for other systems. `publishing` publishes them.

It reads a copy that exists only after the reveal, so it has no path to anything sealed. A change of the scale, a
mark or an override shows here in the same transaction.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextChoices
from django.db.models.functions import Coalesce

from leaderboard.domain.core import participation
from leaderboard.domain.grading import second_accounts
from leaderboard.models import Competition, Participation, PointScale, Publication, TermOverride, User
from leaderboard.models.compiled_queries import compiled


class Part(TextChoices):
    SCORE = "score", "Final score"
    BOARD = "board", "Leaderboard"
    CHECKPOINT = "checkpoint", "Checkpoint"
    REPORT = "report", "Report"
    BONUS = "bonus", "Bonus for rank"


class WorkingLine(NamedTuple):
    """A line of the working."""

    part: Part
    points: float
    most: float
    how: str


@dataclass(frozen=True)
class ClassGrades:
    at: datetime
    most: float
    by_student: dict[int, float | None]  # None for someone who handed nothing in
    sends_zeros: bool


@dataclass(frozen=True)
class Grade:
    """One person's."""

    points: float | None  # None for someone who handed nothing in
    most: float
    by_scale: float | None
    is_by_hand: bool
    working: list[WorkingLine]


def get_published_at(competition: Competition) -> datetime | None:
    """None until the grades are published, and again once they are withdrawn."""
    return Publication.objects.filter(competition=competition).values_list("at", flat=True).first()


def list_competitions() -> QuerySet[Competition]:
    """All whose grades are published."""
    return Competition.objects.filter(publication__isnull=False)


def get_class_grades(competition: Competition) -> ClassGrades | None:
    """Everyone on the roster who is in its gradebook."""
    publication = Publication.objects.filter(competition=competition).first()
    if publication is None:
        return None
    listed = participation.list_for_gradebook(competition).filter(student__is_listed=True)
    points = listed.values_list("student", Coalesce("override_points", "published_points"))
    return ClassGrades(publication.at, publication.most, dict(points), publication.sends_zeros)


def get_lms_grades(competition: Competition) -> ClassGrades | None:
    """As `get_class_grades`, with 0 for someone who has no points, since an LMS leaves a blank out of their total.

    That is just what someone excused needs, and a second account.
    """
    published = get_class_grades(competition)
    if not (published and published.sends_zeros):
        return published
    blank = list_excused(competition) | second_accounts.find_second_accounts(competition).keys()
    given = {pk: None if pk in blank else points or 0.0 for pk, points in published.by_student.items()}
    return replace(published, by_student=given)


def load_report_comments(competition: Competition, student: int | None = None) -> dict[int, str]:
    """Those that go to an LMS with the grades: everyone's, or one student's."""
    is_marked = PointScale.objects.filter(competition=competition, report_weight__gt=0).exists()
    if not (is_marked and Publication.objects.filter(competition=competition, sends_zeros=True).exists()):
        return {}
    parts = competition.participations.exclude(mark_comment="")
    return dict((parts.filter(student=student) if student else parts).values_list("student", "mark_comment"))


def list_excused(competition: Competition) -> set[int]:
    return set(TermOverride.objects.filter(excused_from=competition).values_list("student", flat=True))


def get_user_grades(user: User) -> dict[int, Grade]:
    """By the id of each of this account's competitions whose grades are published."""
    found = {}
    for pk, most, points, by_hand, working in _own(user):
        steps = [
            WorkingLine(Part(each["part"]), each["points"], each["most"], each["how"])
            for each in working or ()
        ]
        found[pk] = Grade(points if by_hand is None else by_hand, most, points, by_hand is not None, steps)
    return found


@compiled
def _own(user: User) -> QuerySet[Participation, Any]:
    own = Participation.objects.current().filter(student__user=user, competition__publication__isnull=False)
    return own.values_list(
        "competition", "competition__publication__most", "published_points", "override_points", "working"
    )
