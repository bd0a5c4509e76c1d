"""Who is in a competition, and who can be ranked in it."""

from collections.abc import Iterable

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from leaderboard.domain.core.errors import forbidden
from leaderboard.models import Competition, Entrant, FormerMembership, Participation, StaffRole, Student, User
from leaderboard.models.compiled_queries import compiled, first
from leaderboard.models.entrants import ParticipationQuerySet


def list_active() -> ParticipationQuerySet:
    """Members of an entrant who have not been dropped from the roster."""
    return Participation.objects.entered().current()


def list_ranked() -> ParticipationQuerySet:
    """Active members who are not excluded, and were never on the staff before the reveal."""
    return filter_rankable(list_active())


def filter_rankable(among: ParticipationQuerySet) -> ParticipationQuerySet:
    roles = list_unranked_staff(OuterRef("competition")).filter(user=OuterRef("student__user"))
    return among.filter(~Exists(roles), entrant__excluded_at=None)


def list_unranked_staff(competition: Competition | OuterRef) -> QuerySet[StaffRole]:
    """Someone who joins the staff after the reveal keeps their result."""
    reveal = "course__competitions__revealed_at"
    return StaffRole.objects.filter(
        Q(**{reveal: None}) | Q(began_at__lte=F(reveal)), course__competitions=competition
    )


def list_for_gradebook(competition: Competition) -> ParticipationQuerySet:
    """All who belong in its gradebook, with an account or without: not the dropped, and not its staff."""
    staff = list_unranked_staff(competition).values("user")
    return Participation.objects.current().filter(competition=competition).exclude(student__user__in=staff)


def list_counted_members(entrant: Entrant) -> list[int]:
    """The members who count toward the size of a team."""
    return list(list_active().filter(entrant=entrant).values_list("student", flat=True))


def find(competition: Competition, user: User) -> Participation | None:
    """This account's, with its student and its entrant, once it has joined. It may have been dropped since."""
    return first(_of_account(competition, user))


def require(competition: Competition, user: User) -> tuple[Student, Entrant]:
    found = find(competition, user)
    if found is None or found.entrant is None:
        raise forbidden("Join this competition first.", "not_joined")
    return found.student, found.entrant


def require_student(competition: Competition, user: User) -> Student:
    return require(competition, user)[0]


@compiled
def _of_account(competition: Competition, user: User) -> QuerySet[Participation]:
    own = Participation.objects.entered().filter(competition=competition, student__user=user)
    return own.select_related("student", "entrant").defer("working")


def list_former_teams(competition: Competition, student: Student) -> QuerySet[FormerMembership]:
    """The teams that they have left, the latest last."""
    own = FormerMembership.objects.filter(
        participation__competition=competition, participation__student=student
    )
    return own.order_by("pk")


def load_students(ids: Iterable[int]) -> dict[int, Student]:
    return Student.objects.select_related("user").in_bulk(list(ids))
