"""All that an organizer is shown of one case. It has no score in it."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count
from django.utils import timezone

from leaderboard.domain.core import audit, quota
from leaderboard.domain.linking import cases, desk, identities, ties
from leaderboard.domain.linking.cases import Case
from leaderboard.domain.linking.evidence import KINDS, Finding, bar, total
from leaderboard.models import (
    Competition,
    Decision,
    Entrant,
    Link,
    Participation,
    Student,
    Submission,
    User,
)

# Reloading a page is not a second look.
ONE_VIEWING = timedelta(minutes=30)


@dataclass(frozen=True)
class Party:
    number: int  # from 1, in the order of joining
    student: Student
    entrant: Entrant
    teammates: int
    is_verified: bool
    is_pooled: bool
    is_open: bool
    uploads: int
    held: int


@dataclass(frozen=True)
class Item:
    """A finding, with its kind's description."""

    finding: Finding
    title: str
    is_copyable: bool


@dataclass(frozen=True)
class Tie:
    """A tie, with the parties at its ends."""

    here: ties.Tie
    first: Party
    second: Party
    items: list[Item]
    weight: float
    is_strong: bool

    @property
    def is_copyable(self) -> bool:
        """Whether either could have made all of it up without the other's help."""
        is_weighed_only = self.here.ground in (None, Link.Ground.BY_HAND)
        return is_weighed_only and bool(self.items) and all(item.is_copyable for item in self.items)


@dataclass(frozen=True)
class Sending:
    submission: Submission
    party: Party
    is_beyond: bool  # one person's quota
    same_as: Submission | None  # another account's earlier upload of the same predictions


@dataclass(frozen=True)
class Dossier:
    case: Case
    parties: list[Party]
    ties: list[Tie]
    sendings: list[Sending]
    decisions: list[Decision]
    bar: float

    @property
    def held(self) -> int:
        return sum(party.held for party in self.parties)

    @property
    def beyond(self) -> int:
        return sum(sending.is_beyond for sending in self.sendings)

    @property
    def is_copyable(self) -> bool:
        return all(tie.is_copyable for tie in self.ties)

    @property
    def innocent(self) -> list[str]:
        found = [item.finding for tie in self.ties for item in tie.items]
        if self.browsers:  # a hold names one before the review has weighed it
            found.append(Finding("browser", 1, ""))
        return innocent(found)

    @property
    def browsers(self) -> dict[str, list[int]]:
        """The hash of each browser that is shared here, with the numbers of those who used it."""
        found: dict[str, set[int]] = {}
        for tie in self.ties:
            for browser in filter(None, [tie.here.browser, *(item.finding.browser for item in tie.items)]):
                found.setdefault(browser, set()).update((tie.first.number, tie.second.number))
        return {browser: sorted(numbers) for browser, numbers in found.items()}


def view(case: Case, *, by: User) -> Dossier:
    """The case for someone to read, which goes on record and marks its replies as read."""
    competition, dossier = case.competition, compile_for(case)
    students = [party.student for party in dossier.parties]
    record_viewing(competition, by, "view_case", "Viewed case {case}: {students}.", case.pk, students)
    unread = desk.unread_replies(competition).filter(notice__decision__in=dossier.decisions)
    if unread.exists():
        unread.update(is_read=True)
    return dossier


def record_viewing(competition: Competition, by: User, action: str, template: str, *values: object) -> None:
    recent = competition.audit.filter(actor=by, action=action, at__gt=timezone.now() - ONE_VIEWING)
    if audit.data(template, *values) not in recent.values_list("data", flat=True):
        audit.record(competition, by, action, template, *values)


def items(found: list[Finding]) -> list[Item]:
    return [Item(each, KINDS[each.kind].title, KINDS[each.kind].is_copyable) for each in found]


def innocent(found: list[Finding]) -> list[str]:
    """The likeliest harmless explanations: those of the weightiest evidence."""
    weights: defaultdict[str, float] = defaultdict(float)
    for finding in found:
        weights[KINDS[finding.kind].innocent] += math.inf if finding.is_strong else finding.weight
    return sorted(filter(None, weights), key=lambda line: -weights[line])[:3]


def compile_for(case: Case) -> Dossier:
    competition = case.competition
    sent = list(competition.submissions.filter(sender__in=case.accounts).order_by("received_at", "pk"))
    parties = _parties(case, sent)
    decisions = ties.decisions_in(competition).filter(student__in=case.accounts)
    decisions = decisions.select_related(
        "competition", "student__user", "other__user", "by", "undo", "undoes"
    )
    return Dossier(
        case,
        list(parties.values()),
        sorted((_tie(each, parties) for each in case.ties), key=lambda tie: -tie.weight),
        _sendings(competition, sent, parties),
        list(decisions.prefetch_related("notices__replies", "notices__student").order_by("pk")),
        bar(identities.accounts(competition).count()),
    )


def _parties(case: Case, sent: list[Submission]) -> dict[int, Party]:
    competition, accounts = case.competition, case.accounts
    verified = identities.verified(competition, accounts)
    undecided = cases.accounts_in(case.undecided)
    uploads = Counter(each.sender_id for each in sent)
    held = Counter(each.sender_id for each in sent if each.status == Submission.Status.ON_HOLD)
    parts = competition.participations.entered().filter(student__in=accounts).order_by("pk")
    now = {
        each.student_id: (each.student, each.entrant)
        for each in parts.select_related("student__user", "entrant")
        if each.entrant
    }
    in_pools = Participation.objects.entered().filter(
        entrant__ladder__in=[entrant.ladder_id for _, entrant in now.values()]
    )
    sizes = list(in_pools.values_list("entrant", "entrant__ladder").annotate(Count("pk")).order_by())
    team_size, pool_size = (
        {entrant: size for entrant, _, size in sizes},
        Counter(ladder for _, ladder, _ in sizes),
    )
    return {
        student: Party(
            number,
            record,
            entrant,
            teammates=team_size[entrant.pk] - 1,
            is_verified=student in verified,
            is_pooled=pool_size[entrant.ladder_id] > 1,
            is_open=student in undecided,
            uploads=uploads[student],
            held=held[student],
        )
        for number, (student, (record, entrant)) in enumerate(now.items(), 1)
    }


def _tie(tie: ties.Tie, parties: dict[int, Party]) -> Tie:
    first, second = sorted((parties[student] for student in tie.link.pair), key=lambda party: party.number)
    is_strong = cases.strength(tie) > cases.Strength.SUGGESTIVE
    return Tie(tie, first, second, items(tie.findings), total(tie.findings), is_strong)


def _sendings(competition: Competition, sent: list[Submission], parties: dict[int, Party]) -> list[Sending]:
    beyond = _beyond_one_quota(competition, sent)
    earliest: dict[str, Submission] = {}
    made = []
    for each in sent:
        original = earliest.setdefault(each.digest, each)
        same_as = original if original.sender_id != each.sender_id else None
        made.append(Sending(each, parties[each.sender_id], each.pk in beyond, same_as))
    return made


def _beyond_one_quota(competition: Competition, sent: list[Submission]) -> set[int]:
    """The submissions that would have been refused, had one account sent them all."""
    taken: list[datetime] = []
    beyond = set()
    for each in sent:
        is_free = each.grant_id or each.refunded_at or each.status == Submission.Status.FAILED
        if is_free or each.kind != Submission.Kind.REGULAR:
            continue
        if quota.fits(competition, taken, each.received_at):
            taken.append(each.received_at)
        else:
            beyond.add(each.pk)
    return beyond
