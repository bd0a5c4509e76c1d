"""Row locks, held until the transaction ends.

Whatever changes a pool (an admission, a score, a change of team) holds the lock on its ladder's row.
Locks are taken in one order: the course, its competitions by id, their ladders by id.
On SQLite a transaction locks everything. PostgreSQL must use Read Committed, so that a count made under a lock
sees what the last holder wrote.
"""

from dataclasses import dataclass

from django.db import connection
from django.db.models import QuerySet

from leaderboard.domain.core import pools
from leaderboard.models import Competition, Course, Entrant, Ladder, Participation, Student
from leaderboard.models.compiled_queries import compiled


def set_idle_timeout(seconds: float) -> None:
    """Have PostgreSQL end this transaction if its process falls silent, so that its locks block nobody for good."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = {int(1000 * seconds)}")


def lock_new_accounts() -> None:
    """Rosters of different courses may bring the same new addresses at once. This lock comes before all others."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('ladderboard new accounts'))")


def lock_course(course: Course) -> None:
    """Lock the course, and bring the instance up to date. Whatever changes its roster or staff holds this."""
    course.refresh_from_db(from_queryset=Course.objects.select_for_update(no_key=True))


def lock_course_and_competitions(course: Course) -> list[Competition]:
    """Lock a course with all its competitions, and return those."""
    lock_course(course)
    return list(course.competitions.select_for_update(no_key=True).order_by("pk"))


def lock_competition(competition: Competition) -> None:
    """Lock the competition, and bring the instance up to date."""
    competition.refresh_from_db(from_queryset=Competition.objects.select_for_update(no_key=True))


def lock_all_pools(competition: Competition) -> None:
    lock_competition(competition)
    list(competition.ladders.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def lock_pools(*entrant_ids: int) -> list[Entrant]:
    """Lock these entrants' pools until the transaction ends, and return the entrants as they now stand."""
    while True:
        locked = {ladder.pk: ladder for ladder in lock_ladders(list(entrant_ids))}
        fresh = list(Entrant.objects.filter(pk__in=entrant_ids))
        # An entrant may have moved to another pool while we waited for this one.
        if all(entrant.ladder_id in locked for entrant in fresh):
            for entrant in fresh:
                entrant.ladder = locked[entrant.ladder_id]
            return [next(each for each in fresh if each.pk == entrant_id) for entrant_id in entrant_ids]


@compiled
def lock_ladders(entrant_ids: list[int]) -> QuerySet[Ladder]:
    """Lock the ladders that these entrants were on. The caller must see afterwards that they still are."""
    theirs = Entrant.objects.filter(pk__in=entrant_ids).values("ladder")
    return Ladder.objects.filter(pk__in=theirs).order_by("pk").select_for_update(no_key=True)


@dataclass(frozen=True)
class LockedPool:
    """A person's locked pool, and its competition, as they stand."""

    competition: Competition
    entrant: Entrant
    members: list[int]  # of the entrant
    people: list[int]


def lock_and_load_pool(competition: Competition, student: Student) -> LockedPool:
    while True:
        for ladder in _ladder_of(competition, student):
            seated = _memberships(ladder)
            # They may have moved to another pool while we waited for this one.
            own = next((each for each in seated if each.student_id == student.pk), None)
            if own and own.entrant:
                own.entrant.ladder = ladder
                members = [each.student_id for each in seated if each.entrant_id == own.entrant_id]
                return LockedPool(own.competition, own.entrant, members, [each.student_id for each in seated])
        pools.require_entrant(competition, student)


@compiled
def _ladder_of(competition: Competition, student: Student) -> QuerySet[Ladder]:
    own = (
        Participation.objects.entered()
        .filter(competition=competition, student=student)
        .values("entrant__ladder")
    )
    return Ladder.objects.filter(pk__in=own).select_for_update(no_key=True)


@compiled
def _memberships(ladder: Ladder) -> QuerySet[Participation]:
    seated = Participation.objects.entered().filter(entrant__ladder=ladder)
    return (
        seated.select_related("entrant", "competition")
        .only("student", "entrant", "competition")
        .order_by("pk")
    )


def lock_pool(competition: Competition, student: Student) -> Entrant:
    """Lock a person's pool, and return their entrant."""
    return lock_and_load_pool(competition, student).entrant
