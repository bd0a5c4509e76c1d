"""Points that an organizer sets by hand. They work after the reveal too, and each change is on record."""

from django.db import transaction
from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core import audit, locks, participation
from leaderboard.domain.core.errors import Refusal
from leaderboard.models import Competition, Participation, User


def in_force(competition: Competition) -> QuerySet[Participation]:
    return competition.participations.filter(override_points__isnull=False)


@transaction.atomic
def put(competition: Competition, address: str, points: float, reason: str, *, by: User | None) -> None:
    """For anyone in the course, whether or not they have taken part here."""
    locks.competition_row(competition)
    if not (reason := wording.one_line(reason, 200)):
        raise Refusal("no_reason", "Give a reason, for the record.")
    staff = participation.unranked_staff(competition).values("user")
    students = competition.course.students.exclude(user__in=staff)
    here = students.filter(pk__in=competition.participations.current().values("student"))
    student = participation.student_at(here, address) or participation.student_at(students.current(), address)
    if student is None:
        raise Refusal(
            "unknown_person", f"Nobody in this gradebook has the address {address.strip().casefold()}."
        )
    competition.participations.update_or_create(
        defaults={"override_points": points, "override_reason": reason}, student=student
    )
    template = "Gave {student} {points} points: {reason}"
    audit.record(competition, by, "override_points", template, student, points, reason)


@transaction.atomic
def remove(given: Participation, *, by: User | None) -> None:
    template = "Removed the {points} points set by hand for {student}."
    audit.record(given.competition, by, "remove_override", template, given.override_points, given.student)
    given.override_points, given.override_reason = None, ""
    given.save(update_fields=["override_points", "override_reason"])
