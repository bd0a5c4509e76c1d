"""Who shares a quota and a ladder. People are students, or their ids."""

from django.db.models import QuerySet

from leaderboard.domain.core.errors import forbidden
from leaderboard.models import Charge, Competition, Entrant, Participation, Student, Submission
from leaderboard.models.compiled_queries import compiled


def find_entrant(competition: Competition, student: Student) -> Entrant | None:
    return Entrant.objects.filter(members__competition=competition, members__student=student).first()


def require_entrant(competition: Competition, student: Student) -> Entrant:
    entrant = find_entrant(competition, student)
    if entrant is None:
        raise forbidden("Join this competition first.", "not_joined")
    return entrant


def list_member_ids(entrant: Entrant) -> list[int]:
    return list(Participation.objects.filter(entrant=entrant).values_list("student", flat=True))


@compiled
def list_student_ids(ladder_id: int) -> QuerySet[Participation, int]:
    """The ids of everyone in the pool."""
    return Participation.objects.filter(entrant__ladder=ladder_id).values_list("student", flat=True)


def list_submissions(competition: Competition, student_ids: list[int]) -> QuerySet[Submission]:
    """What these people or their teammates of the time have sent."""
    # Filtering inside the subquery makes the planner start from the people, not from the competition.
    own = Charge.objects.filter(student__in=student_ids, submission__competition=competition)
    return Submission.objects.filter(pk__in=own.values("submission"))
