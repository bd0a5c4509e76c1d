"""Invitations from one entrant to another to become one team."""

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import (
    audit,
    deadlines,
    locks,
    participation,
    periods,
    phases,
    pools,
    submission_limit,
)
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.people import teams
from leaderboard.domain.scoring import graded_files
from leaderboard.models import Competition, Entrant, MergeOffer, User

MOST_OPEN = 20


def list_for_entrant(entrant: Entrant) -> QuerySet[MergeOffer]:
    return MergeOffer.objects.filter(Q(sender=entrant) | Q(receiver=entrant)).select_related(
        "sender", "receiver"
    )


def list_received(entrant: Entrant) -> QuerySet[MergeOffer]:
    """Invitations that this entrant can still accept."""
    offers = list_for_entrant(entrant).filter(receiver=entrant, needs_approval_for="").order_by("pk")
    return offers if teams.can_change_teams(entrant.competition) else offers.none()


def list_awaiting_approval(competition: Competition | OuterRef) -> QuerySet[MergeOffer]:
    waiting = MergeOffer.objects.filter(sender__competition=competition).exclude(needs_approval_for="")
    return waiting.select_related("sender", "receiver").order_by("pk")


@transaction.atomic
def invite(competition: Competition, user: User, name: str) -> MergeOffer:
    """Invite an entrant by their name on the leaderboard."""
    _, sender = teams.begin_change(competition, user)
    others = competition.entrants.filter(merged_into=None).exclude(pk=sender.pk)
    receiver = others.filter(name__iexact=wording.one_line(name, 100)).first()
    if receiver is None:
        raise Refusal(
            "no_such_entrant", "Nobody else here has that name. Ask them for their name on the leaderboard."
        )
    _require_eligible(competition, sender, receiver)
    if MergeOffer.objects.filter(sender=sender).count() >= MOST_OPEN:
        raise conflict("too_many_offers", f"You have {MOST_OPEN} open invitations. Withdraw one first.")
    return MergeOffer.objects.get_or_create(sender=sender, receiver=receiver)[0]


@transaction.atomic
def accept(competition: Competition, user: User, offer_id: int) -> bool:
    """True if the two are now a team; False if that waits for an organizer."""
    _, receiver = teams.begin_change(competition, user)
    offer = _lock(competition, MergeOffer.objects.filter(receiver=receiver), offer_id)
    offer.needs_approval_for = _advantage(competition, offer)
    if offer.needs_approval_for:
        offer.save(update_fields=["needs_approval_for"])
        return False
    teams.merge(competition, offer.sender, offer.receiver)
    return True


@transaction.atomic
def withdraw(competition: Competition, user: User, offer_id: int) -> None:
    """Either side can end an offer."""
    own = participation.require(competition, user)[1]
    if offer := list_for_entrant(own).filter(pk=offer_id).first():
        if offer.receiver == own:
            teams.notify_members(offer.sender.members.all(), "Your invitation to form a team was declined.")
        elif offer.needs_approval_for:
            teams.notify_members(
                offer.receiver.members.all(), "An invitation that you had accepted has been withdrawn."
            )
        offer.delete()


def get_undecided(competition: Competition, offer_id: int, approved: bool) -> MergeOffer:
    """The merge that waits; or the refusal that `decide` would give."""
    phases.require_unrevealed(competition)
    offer = _find(list_awaiting_approval(competition), offer_id)
    if approved:
        _require_possible(competition, offer)
    return offer


@transaction.atomic
def decide(competition: Competition, offer_id: int, approved: bool, *, by: User | None) -> None:
    locks.lock_competition(competition)
    phases.require_unrevealed(competition)
    waiting = list_awaiting_approval(competition)
    offer = _lock(competition, waiting, offer_id) if approved else _find(waiting, offer_id)
    both = competition.participations.filter(entrant__in=[offer.sender_id, offer.receiver_id])
    merge, why = (
        audit.phrase("the merge of {sender} and {receiver}", offer.sender, offer.receiver),
        offer.needs_approval_for,
    )
    if approved:
        teams.merge(competition, offer.sender, offer.receiver)
        teams.notify_members(both, "An organizer has approved your new team.")
        audit.record(competition, by, "approve_merge", "Approved {merge}. {why}", merge, why)
    else:
        offer.delete()
        teams.notify_members(both, "An organizer has declined your new team, so nothing has changed.")
        audit.record(competition, by, "decline_merge", "Declined {merge}. {why}", merge, why)


def _find(offers: QuerySet[MergeOffer], offer_id: int) -> MergeOffer:
    offer = offers.filter(pk=offer_id).first()
    if offer is None:
        raise not_found("invitation")
    return offer


def _lock(competition: Competition, offers: QuerySet[MergeOffer], offer_id: int) -> MergeOffer:
    offer = _find(offers, offer_id)
    offer.sender, offer.receiver = locks.lock_pools(offer.sender_id, offer.receiver_id)
    _require_possible(competition, offer)
    return offer


def _require_possible(competition: Competition, offer: MergeOffer) -> None:
    _require_eligible(competition, offer.sender, offer.receiver)
    teams.require_settled(offer.sender)
    teams.require_settled(offer.receiver)


def _require_eligible(competition: Competition, *entrants: Entrant) -> None:
    seated = [participation.list_counted_members(entrant) for entrant in entrants]
    people = [person for members in seated for person in members]
    if len(people) > competition.max_team_size:
        raise conflict(
            "team_too_large", f"A team here has at most {wording.count(competition.max_team_size, 'member')}."
        )
    if not all(seated) or participation.list_ranked().filter(entrant__in=entrants).count() < len(people):
        raise conflict("team_locked", "These two cannot form a team. Ask an organizer.")


def _advantage(competition: Competition, offer: MergeOffer) -> str:
    """What the team would have that no single entrant can, if anything."""
    people = [*pools.list_member_ids(offer.sender), *pools.list_member_ids(offer.receiver)]
    regular = submission_limit.list_counted_submissions(competition, people).filter(grant=None)
    sent = regular.count()
    allowance = competition.limit * periods.count_begun(competition, timezone.now())
    if sent > allowance:
        return f"Together they have made {sent} submissions, and one team is allowed {allowance} so far."
    since = periods.get_counting_start(competition, timezone.now())
    if (recent := regular.filter(received_at__gte=since).count()) > competition.limit:
        return (
            f"Together they have made {recent} submissions {competition.this_period}, "
            f"and the limit is {competition.limit}."
        )
    if not deadlines.can_merge_without_more_time(competition, offer.sender, offer.receiver):
        return "One of them has an extension or late days, which the whole team would get."
    picked = sum(
        file.reason == graded_files.Reason.PICKED for file in graded_files.list_files(competition, *people)
    )
    if picked > competition.final_picks:
        return f"Together they have picked {picked} graded submissions, and the limit is {competition.final_picks}."
    return ""
