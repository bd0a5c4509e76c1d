"""Links that need no judgement: one confirmed mailbox, one roster identity, or both accounts' word."""

import json
from collections import defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.domain import accounts
from leaderboard.domain.core import locks, participation, phases
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.linking import client_signals, email_aliases, links, pooling, verified_people
from leaderboard.models import Competition, Link, Student, User
from leaderboard.models.compiled_queries import compiled

Ground = Link.Ground

MOST_DECLARATIONS = 50


def pool_same_mailbox(competition: Competition, student: Student, account: User) -> None:
    """Pool the students whose accounts have this one's mailbox, or link them for an organizer to pool.

    Almost always this is one query that finds nothing.
    """
    others = [
        each
        for each in _at_mailbox(student.course_id, email_aliases.hash_mailbox(account.email))
        if each != student
    ]
    if not others:
        return
    is_confirmed = accounts.is_confirmed(account)
    twins = [other for other in others if _is_proven(other, is_confirmed)]
    # A bare claim to an erased account's mailbox must gain neither its score nor a fresh quota.
    claimed = [other for other in others if other.was_confirmed and not is_confirmed]
    _unite(competition, student, twins, Ground.MAILBOX, claimed=claimed)


@compiled
def _at_mailbox(course_id: int, mailbox: str) -> QuerySet[Student]:
    return Student.objects.filter(course=course_id, mailbox=mailbox).order_by("pk")


def _is_proven(other: Student, newcomer_is_confirmed: bool) -> bool:
    """Anybody can type a classmate's address. An erased account passes on to one that shows as much as it did."""
    if other.was_confirmed is not None:
        return newcomer_is_confirmed or not other.was_confirmed
    return newcomer_is_confirmed and bool(other.user and accounts.is_confirmed(other.user))


def pool_roster_duplicates(competition: Competition, student_ids: list[int]) -> None:
    """Pool these accounts with any that the roster lists under the same name and the same ids."""
    students = competition.course.roster.current().filter(user__isnull=False).exclude(name="")
    own = students.filter(pk__in=student_ids).exclude(identifiers={})
    people = defaultdict(list)
    for student in students.filter(name__in=own.values("name")).order_by("pk"):
        if any(student.identifiers.values()):
            people[student.name, json.dumps(student.identifiers, sort_keys=True)].append(student)
    for *earlier, latest in people.values():
        _unite(competition, latest, earlier, Ground.ROSTER)


@transaction.atomic
def declare_own_account(competition: Competition, user: User, address: str) -> None:
    """Take someone's word that another account is theirs. Until that one agrees, they learn nothing of it."""
    locks.lock_course_and_competitions(competition.course)
    locks.lock_competition(competition)
    phases.require_unrevealed(competition)
    address = accounts.clean_address(address)
    if address == user.email.lower():
        raise Refusal(
            "own_address", "That is this account's e-mail address. Type that of your other account."
        )
    student = participation.require_student(competition, user)
    if address not in student.declared:
        if len(student.declared) >= MOST_DECLARATIONS:
            raise conflict("too_many", "That is too many accounts to link here. Ask an organizer.")
        student.declared.append(address)
        student.save(update_fields=["declared"])
    other = competition.course.students.filter(user__email__iexact=address).first()
    if other and user.email.lower() in other.declared:
        _unite(competition, student, [other], Ground.DECLARED)
        pooling.update_course_pools(competition.course)


def forget_declarations(user: User) -> None:
    """What this account has said, and what others have said of its address."""
    user.students.update(declared=[])
    for student in Student.objects.exclude(declared=[]):
        if user.email.lower() in student.declared:
            student.declared.remove(user.email.lower())
            student.save(update_fields=["declared"])


def _unite(
    competition: Competition,
    student: Student,
    twins: list[Student],
    ground: Link.Ground,
    *,
    claimed: Collection[Student] = (),
) -> None:
    """Pool them where that touches nobody else. Otherwise, and with the `claimed`, a case tops the queue."""
    if not (others := _apart(competition, student, [*twins, *claimed])):
        return
    with transaction.atomic():
        locks.lock_competition(competition)
        staff = verified_people.list_staff_ids(competition)
        if competition.revealed_at or student.pk in staff:
            return
        for other in (each for each in others if each.pk not in staff):
            _establish(links.get_or_create_link(student.pk, other.pk), ground, is_unproven=other not in twins)
        pooling.update_pools(competition)


def _establish(link: Link, ground: Link.Ground, *, is_unproven: bool) -> None:
    """Unless that very ground was dismissed."""
    is_proven_now = link.is_unproven and not is_unproven
    if ground not in link.dismissed_kinds and (is_proven_now or not link.is_certain):
        link.ground, link.is_unproven = ground, is_unproven
        link.save(update_fields=["ground", "is_unproven"])
        client_signals.queue_for_review(*link.pair)  # so that the course's other competitions follow


def _apart(competition: Competition, student: Student, others: list[Student]) -> list[Student]:
    """Those of the others who take part, in another pool."""
    if not others:
        return []
    ladder_of = verified_people.get_ladder_ids(competition, [student.pk, *(other.pk for other in others)])
    own = ladder_of.get(student.pk)
    return [other for other in others if own and ladder_of.get(other.pk, own) != own]
