"""Plans for extending, excluding and merging entrants, and for moving a member."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import phases, pools
from leaderboard.domain.core.changes import Change, naming, rising_and_falling
from leaderboard.domain.core.errors import require_reason
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.core.quota import quota
from leaderboard.domain.grading import effects
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import merge_offers, team_moves
from leaderboard.domain.plans import desk
from leaderboard.models import Entrant, MergeOffer, Student


def plan_extend(viewer: Viewer, entrant: Entrant, until: datetime | None) -> Change[None]:
    adjustments.require_extension(viewer.competition, until)
    members = pools.members(entrant)
    facts = effects.read_facts(viewer.competition, viewer, members)
    said = effects.between(facts, facts.holding(members, until=until))
    return Change(said, lambda: adjustments.extend(entrant, until, by=viewer.user))


def plan_exclude(viewer: Viewer, entrant: Entrant, reason: str) -> Change[None]:
    require_reason(reason)
    phases.require_unrevealed(viewer.competition)
    return Change(
        desk.of_excluding(viewer, [entrant]), lambda: adjustments.exclude(entrant, reason, by=viewer.user)
    )


def plan_merge_decision(viewer: Viewer, offer_id: int, approved: bool) -> Change[None]:
    competition = viewer.competition
    offer = merge_offers.to_decide(competition, offer_id, approved)
    apart = f"“{offer.sender}” and “{offer.receiver}” stay apart, and both are told."
    said = list(_on_merging(viewer, offer)) if approved else [apart]
    return Change(said, lambda: merge_offers.decide(competition, offer_id, approved, by=viewer.user))


def _on_merging(viewer: Viewer, offer: MergeOffer) -> Iterator[str]:
    competition, sides, now = viewer.competition, (offer.sender, offer.receiver), timezone.now()
    yield f"“{offer.sender}” and “{offer.receiver}” become one team. {offer.needs_approval_for}"
    side_of = {person: entrant for entrant in sides for person in pools.members(entrant)}
    facts = effects.read_facts(competition, viewer, side_of.keys())
    first_free = min(sides, key=lambda each: each.no_slots_until or now)
    yield from rising_and_falling(
        "slots left",
        {facts.address[each]: quota(competition, side_of[each], now).remaining for each in facts.ranked},
        {
            facts.address[each]: quota(competition, first_free, now, [*side_of]).remaining
            for each in facts.ranked
        },
    )
    yield from effects.between(facts, replace(facts, is_one_team=True))


def plan_move(viewer: Viewer, student: Student, to: Entrant | None) -> Change[Entrant]:
    """With the points at stake, for an organizer who may see them."""
    change = team_moves.plan_move(viewer.competition, student, to, by=viewer.user)
    facts = effects.read_facts(viewer.competition, viewer, [student.pk, *(pools.members(to) if to else ())])
    points = effects.work_out(facts).points
    if student.email not in points:
        return change
    theirs = {facts.address[each] for each in pools.members(to)} & points.keys() if to else set()
    said = [
        f"So far {student.email} has {wording.points(points[student.email])} points.",
        *naming(
            "So far the new team has these points, for {}",
            {who: wording.points(points[who]) for who in theirs},
        ),
    ]
    return replace(change, effects=[*change.effects, *said])
