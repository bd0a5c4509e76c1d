"""Links that need no judgement: one confirmed mailbox, one roster identity, or both accounts' word."""

import json
from collections import defaultdict
from contextlib import suppress

from django.db import transaction
from django.db.models import Q, QuerySet

from leaderboard.domain import accounts
from leaderboard.domain.core import locks, pools
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.grouping import groups
from leaderboard.domain.linking import cases, identities, mailboxes, pooling
from leaderboard.models import Competition, Decision, Link, Student, User
from leaderboard.models.compiled import compiled

Ground = Link.Ground


def pool_twins(competition: Competition, student: Student, account: User) -> None:
    """Pool the students whose accounts have this one's mailbox, or link them for an organizer to pool.

    Almost always this is one query that finds nothing.
    """
    others = [
        each for each in _at_mailbox(student.course_id, mailboxes.key(account.email)) if each != student
    ]
    if not others:
        return
    is_confirmed = accounts.is_confirmed(account)
    twins = [other for other in others if _is_proven(other, is_confirmed)]
    # A bare claim to an erased account's mailbox must gain neither its score nor a fresh quota.
    claimed = [other for other in others if other.was_confirmed and not is_confirmed]
    unite(competition, student, claimed, Ground.MAILBOX, may_pool=False)  # first, as pooling lifts holds
    unite(competition, student, twins, Ground.MAILBOX)


@compiled
def _at_mailbox(course_id: int, mailbox: str) -> QuerySet[Student]:
    return Student.objects.filter(course=course_id, mailbox=mailbox).order_by("pk")


def _is_proven(other: Student, newcomer_is_confirmed: bool) -> bool:
    """Anybody can type a classmate's address. An erased account passes on to one that shows as much as it did."""
    if other.was_confirmed is not None:
        return newcomer_is_confirmed or not other.was_confirmed
    return newcomer_is_confirmed and bool(other.user and accounts.is_confirmed(other.user))


def pool_double_places(competition: Competition, student_ids: list[int]) -> None:
    """Pool these accounts with any that the roster lists under the same name and the same ids."""
    students = competition.course.roster.current().filter(user__isnull=False).exclude(name="")
    own = students.filter(pk__in=student_ids).exclude(identifiers={})
    people = defaultdict(list)
    for student in students.filter(name__in=own.values("name")).order_by("pk"):
        if any(student.identifiers.values()):
            people[student.name, json.dumps(student.identifiers, sort_keys=True)].append(student)
    for *earlier, latest in people.values():
        unite(competition, latest, earlier, Ground.ROSTER)


def unite(
    competition: Competition,
    student: Student,
    twins: list[Student],
    ground: Link.Ground,
    *,
    may_pool: bool = True,
    origin: Decision | None = None,
) -> None:
    """Pool them where that touches nobody else, and otherwise leave a case at the top of the queue."""
    if not _apart(competition, student, twins):
        return
    with transaction.atomic():
        locks.competition_row(competition)
        staff = identities.staff(competition)
        if competition.revealed_at or student.pk in staff:
            return
        twins = [twin for twin in _apart(competition, student, twins) if twin.pk not in staff]
        links = [cases.establish(competition, student.pk, twin.pk, ground) for twin in twins]
        twins = [
            twin
            for twin, link in zip(twins, links, strict=True)
            if link.state == Link.State.OPEN and link.ground in Link.CERTAIN
        ]
        for twin in twins:
            if may_pool and _needs_no_organizer(competition, student, twin):
                with (
                    suppress(Refusal),
                    transaction.atomic(),
                ):  # pooled through an earlier twin, or in a rescore
                    pooling.pool(competition, student, twin, ground.label, by=None, origin=origin)
        cases.regroup(competition, [student.pk])


def _apart(competition: Competition, student: Student, others: list[Student]) -> list[Student]:
    """Those of the others who take part, in another pool."""
    if not others:
        return []
    ladder_of = cases.ladders_of(competition, [student.pk, *(other.pk for other in others)])
    own = ladder_of.get(student.pk)
    return [other for other in others if own and ladder_of.get(other.pk, own) != own]


def _needs_no_organizer(competition: Competition, student: Student, twin: Student) -> bool:
    """Whether everyone in both pools is known to be this one person. A disqualified ladder is for an organizer too."""
    ladder_ids = list(cases.ladders_of(competition, [student.pk, twin.pk]).values())
    if competition.entrants.filter(ladder__in=ladder_ids, excluded_at__isnull=False).exists():
        return False
    people = {person for ladder_id in ladder_ids for person in pools.people(ladder_id)}
    sure = cases.links_of(competition, people).filter(~Q(state=Link.State.DISMISSED), ground__in=Link.CERTAIN)
    decided = competition.decisions.filter(action=Decision.Action.POOL, undo=None, account__in=people)
    group_of = groups([*(link.pair for link in sure), *decided.values_list("account", "other")])
    return all(group_of.get(person) == group_of[student.pk] for person in people)
