"""Putting two accounts' entrants on one quota and one ladder."""

from django.db.models import Q

from leaderboard.domain.core import audit, locks, pools
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.linking import cases, holds, link_states, notices
from leaderboard.domain.scoring import ladders
from leaderboard.models import Competition, Decision, Entrant, Link, Student, User


def pool(
    competition: Competition,
    account: Student,
    other: Student,
    reason: str,
    message: str = "",
    *,
    by: User | None,
    origin: Decision | None = None,
) -> Decision:
    """The caller holds the competition's lock. No past release changes.

    A hold that rests on a third account stays, or two extra accounts could free each other by owning up.
    """
    joining, staying = locks.pools_of(
        *(pools.require_entrant(competition, each).pk for each in (account, other))
    )
    if joining.ladder_id == staying.ladder_id:
        raise conflict("pooled", f"{account.email} and {other.email} already share a quota and a ladder.")
    if joining.ladder.holdout_id != staying.ladder.holdout_id:
        raise conflict("rescoring", "The competition is being rescored. Try again in a minute.")
    one_side, other_side = pools.people(joining.ladder_id), pools.people(staying.ladder_id)
    ladders.absorb(competition, staying.ladder, joining.ladder)

    decision = competition.decisions.create(
        action=Decision.Action.POOL,
        account=account,
        other=other,
        reason=reason,
        message=message,
        by=by,
        origin=origin,
    )
    across = Q(first__in=one_side, second__in=other_side) | Q(first__in=other_side, second__in=one_side)
    link_states.note(decision, competition.links.filter(across))
    decision.links.update(state=Link.State.POOLED)
    everyone = [*one_side, *other_side]
    decision.unscored.set(holds.lift_groundless(competition, told=everyone))
    cases.regroup(competition, everyone)
    notices.tell(decision, everyone)
    audit.record(competition, by, "pool", "Pooled {account} with {other}: {reason}", account, other, reason)
    return decision


def warning_on_excluding(entrants: list[Entrant]) -> str:
    """Empty, unless these leave a pool behind that keeps what they have released."""
    staying = Entrant.objects.filter(
        ladder__in=[each.ladder_id for each in entrants], merged_into=None, excluded_at=None
    ).exclude(pk__in=[each.pk for each in entrants])
    if not (
        names := ", ".join(f"“{name}”" for name in staying.order_by("pk").values_list("name", flat=True))
    ):
        return ""
    return (
        f"The pool stays on the board as {names}, and keeps its score even if that was released to an account "
        "that now leaves. To take that score away, undo the pooling first."
    )
