"""Holding uploads that go beyond a quota which several accounts seem to share, and letting them go again.

The caller holds the competition's lock, except to `foresee`.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from leaderboard.domain.core import locks, pools, work
from leaderboard.domain.core.quota import counted, fits
from leaderboard.domain.linking import cases, identities, notices, shared_browsers, twins
from leaderboard.domain.linking.shared_browsers import Attempt
from leaderboard.models import Competition, Decision, Desk, Entrant, Grant, Link, Participation, Submission

Status = Submission.Status

# A held account is linked to this many who uploaded there, so that clearing one frees no whole ring.
LINKED_PEERS = 4


@dataclass(frozen=True)
class Sharing:
    """Uploads that seem to draw on one quota."""

    uploads: QuerySet[Submission]
    peers: list[int]  # their senders, earliest first
    accounts: Collection[int]  # all who have a part in it
    browser: str = ""  # empty where they are certainly linked, but could not be pooled


def are_on(competition: Competition) -> bool:
    return not Desk.objects.filter(competition=competition, holds=False).exists()


def apply(competition: Competition, submission: Submission, attempt: Attempt) -> None:
    """Put a new submission on hold if it is one too many for its browser, or for its sender's twins."""
    if sharing := foresee(competition, submission.entrant, attempt, submission.grant, submission.pk):
        _hold(competition, submission, sharing)


def foresee(
    competition: Competition,
    entrant: Entrant,
    attempt: Attempt,
    grant: Grant | None,
    own_id: int = 0,
) -> Sharing | None:
    """The shared quota that this attempt would go beyond, if there is one."""
    if not are_on(competition) or (grant and grant.entrant_id):
        return None
    team, pool = set(pools.members(entrant)), set(pools.people(entrant.ladder_id))
    for sharing in _sharings(competition, attempt, pool):
        # With a teammate who has no part in it, a hold would cost them too.
        is_theirs = team.issubset(sharing.accounts) and not pool.issuperset(sharing.peers)
        if is_theirs and not _has_room(competition, sharing.uploads.exclude(pk=own_id), attempt.at, grant):
            return sharing
    return None


def _sharings(competition: Competition, attempt: Attempt, pool: set[int]) -> Iterator[Sharing]:
    sender = attempt.sender
    if others := twins.of(competition, sender):
        yield Sharing(counted(competition, [*others, *pool]), others, [*others, sender])
    if attempt.seat.is_shared and not identities.verified(competition, [sender]):
        cleared = _cleared(competition)
        if sender not in cleared | identities.staff(competition):
            use = shared_browsers.use(competition, attempt, apart=cleared | _apart_from(competition, sender))
            uploads = Submission.objects.filter(pk__in=[each.submission for each in use.against])
            peers = list(dict.fromkeys(each.sender for each in use.against))
            yield Sharing(uploads, peers, use.students, attempt.seat.browser)


def _apart_from(competition: Competition, sender: int) -> set[int]:
    dismissed = cases.links_of(competition, [sender]).filter(state=Link.State.DISMISSED)
    others = cases.accounts_in(link for link in dismissed if "browser" in link.dismissed_kinds)
    return (others | identities.staff(competition)) - {sender}


def _cleared(competition: Competition) -> set[int]:
    """Those whose sharing of a browser an organizer has seen, and dismissed."""
    dismissals = competition.decisions.filter(action=Decision.Action.DISMISS, undo=None)
    rows = dismissals.values_list("account", "links__dismissed_kinds")
    return {account for account, kinds in rows if kinds and "browser" in kinds}


def _has_room(
    competition: Competition, uploads: QuerySet[Submission], at: datetime, grant: Grant | None
) -> bool:
    """Whether one quota had a slot at that time, beside these uploads. Held ones do not count."""
    return _fits(competition, uploads.exclude(status=Status.ON_HOLD), at, grant)


def _fits(competition: Competition, others: QuerySet[Submission], at: datetime, grant: Grant | None) -> bool:
    if grant:
        return not others.filter(grant=grant).exists()
    spent = others.filter(grant=None).order_by("received_at").values_list("received_at", flat=True)
    return fits(competition, list(spent), at)


def _hold(competition: Competition, submission: Submission, sharing: Sharing) -> None:
    sender = submission.sender_id
    is_first = not held(competition).filter(sender=sender).exists()
    submission.status = Status.ON_HOLD
    submission.save(update_fields=["status"])
    if sharing.browser:
        ladder_of = cases.ladders_of(competition, [sender, *sharing.peers])
        peers = [student for student in sharing.peers if ladder_of[student] != ladder_of[sender]]
        for peer in peers[:LINKED_PEERS]:
            cases.establish(competition, sender, peer, Link.Ground.HOLD, browser=sharing.browser)
        cases.regroup(competition, [sender])
    if is_first:
        reason = "Went beyond a quota that it seems to share."
        decision = competition.decisions.create(action=Decision.Action.HOLD, account_id=sender, reason=reason)
        decision.links.set(
            cases.links_of(competition, [sender]).filter(state=Link.State.OPEN).exclude(ground="")
        )
        notices.tell(decision, [sender])


def held(competition: Competition) -> QuerySet[Submission]:
    return competition.submissions.filter(status=Status.ON_HOLD)


def hold_again(competition: Competition, uploads: QuerySet[Submission]) -> None:
    """Of uploads that were left unscored, those whose slot their sender has not used for another since."""
    for submission in uploads.filter(status=Status.UNSCORED).order_by("pk"):
        (entrant,) = locks.pools_of(submission.entrant_id)
        own = counted(competition, [submission.sender_id, *pools.members(entrant)])
        if _fits(competition, own, submission.received_at, submission.grant):
            submission.status = Status.ON_HOLD
            submission.save(update_fields=["status"])


def lift_groundless(competition: Competition, *, told: Collection[int] = ()) -> list[Submission]:
    """Settle every hold that no open link supports any more. Returns the uploads left unscored.

    Each sender gets a notice, but for those who are `told` of the decision that caused this.
    """
    senders = set(held(competition).values_list("sender", flat=True))
    if not senders:
        return []
    supported: set[int] = set()
    if are_on(competition):
        undecided = cases.links_of(competition, senders).filter(state=Link.State.OPEN)
        supported = cases.accounts_in(undecided.filter(ground=Link.Ground.HOLD))
        supported -= identities.verified(competition, senders)
        supported |= twins.among(competition, senders)
    for sender in sorted(senders - supported - set(told)):
        reason = "Nothing supports the hold any more."
        decision = competition.decisions.create(action=Decision.Action.LIFT, account_id=sender, reason=reason)
        notices.tell(decision, [sender])
    return settle(competition, senders - supported)


def settle_pooled(competition: Competition, senders: Collection[int]) -> list[Submission]:
    """An organizer's pooling decides an account's holds, unless it is certainly one person's with yet another."""
    return settle(competition, set(senders) - twins.among(competition, senders))


def settle(competition: Competition, senders: Collection[int]) -> list[Submission]:
    """Queue these people's held uploads. In a pool, those beyond its quota stay unscored, and are returned."""
    entrant_ids = set(held(competition).filter(sender__in=senders).values_list("entrant", flat=True))
    entrants = {entrant.pk: entrant for entrant in locks.pools_of(*entrant_ids)} if entrant_ids else {}
    waiting = list(_held_or_behind(competition, senders))
    Submission.objects.filter(pk__in=[each.pk for each in waiting]).update(status=Status.ON_HOLD)
    for submission in waiting:
        fits = _may_be_scored(competition, submission, entrants[submission.entrant_id])
        submission.status = Status.QUEUED if fits else Status.UNSCORED
        submission.save(update_fields=["status"])
    for entrant_id in entrants:
        work.wake_scorer(entrant_id)
    return [submission for submission in waiting if submission.status == Status.UNSCORED]


def _held_or_behind(competition: Competition, senders: Collection[int]) -> QuerySet[Submission]:
    ahead = held(competition).filter(
        sender=OuterRef("sender"), entrant=OuterRef("entrant"), pk__lt=OuterRef("pk")
    )
    waiting = Q(status=Status.ON_HOLD) | Q(Exists(ahead), status=Status.QUEUED)
    return competition.submissions.filter(waiting, sender__in=senders).order_by("pk")


def _may_be_scored(competition: Competition, submission: Submission, entrant: Entrant) -> bool:
    if entrant.excluded_at:
        return False
    is_pooled = (
        Participation.objects.entered().filter(entrant__ladder=entrant.ladder_id).exclude(entrant=entrant)
    )
    uploads = counted(competition, pools.people(entrant.ladder_id))
    return not is_pooled.exists() or _has_room(competition, uploads, submission.received_at, submission.grant)
