"""Plans for extending, excluding and merging entrants, and for moving a member."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import phases, pools
from leaderboard.domain.core.changes import Change, describe_gains_and_losses, describe_students
from leaderboard.domain.core.errors import require_reason
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.core.submission_limit import get_quota
from leaderboard.domain.grading.step3_compute_points import grade_effects
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import team_invitations, team_moves
from leaderboard.domain.plans import account_review
from leaderboard.models import Entrant, MergeOffer, Student


def plan_extend(viewer: Viewer, entrant: Entrant, until: datetime | None) -> Change[None]:
    adjustments.require_extension(viewer.competition, until)
    members = pools.list_member_ids(entrant)
    facts = grade_effects.read_facts(viewer.competition, viewer, members)
    said = grade_effects.describe_changes(facts, facts.holding(members, until=until))
    return Change(said, lambda: adjustments.extend(entrant, until, by=viewer.user))


def plan_exclude(viewer: Viewer, entrant: Entrant, reason: str) -> Change[None]:
    require_reason(reason)
    phases.require_unrevealed(viewer.competition)
    return Change(
        account_review.describe_exclusion(viewer, [entrant]),
        lambda: adjustments.exclude(entrant, reason, by=viewer.user),
    )


def plan_merge_decision(viewer: Viewer, offer_id: int, approved: bool) -> Change[None]:
    competition = viewer.competition
    offer = team_invitations.get_undecided(competition, offer_id, approved)
    apart = f"“{offer.sender}” and “{offer.receiver}” stay apart, and both are told."
    said = list(_on_merging(viewer, offer)) if approved else [apart]
    return Change(said, lambda: team_invitations.decide(competition, offer_id, approved, by=viewer.user))


def _on_merging(viewer: Viewer, offer: MergeOffer) -> Iterator[str]:
    competition, sides, now = viewer.competition, (offer.sender, offer.receiver), timezone.now()
    yield f"“{offer.sender}” and “{offer.receiver}” become one team. {offer.needs_approval_for}"
    side_of = {person: entrant for entrant in sides for person in pools.list_member_ids(entrant)}
    facts = grade_effects.read_facts(competition, viewer, side_of.keys())
    first_free = min(sides, key=lambda each: each.no_slots_until or now)
    yield from describe_gains_and_losses(
        "submissions left",
        {facts.address[each]: get_quota(competition, side_of[each], now).remaining for each in facts.ranked},
        {
            facts.address[each]: get_quota(competition, first_free, now, [*side_of]).remaining
            for each in facts.ranked
        },
    )
    yield from grade_effects.describe_changes(facts, replace(facts, is_one_team=True))


def plan_move(viewer: Viewer, student: Student, to: Entrant | None) -> Change[Entrant]:
    """With the points at stake, for an organizer who may see them."""
    change = team_moves.plan_move(viewer.competition, student, to, by=viewer.user)
    facts = grade_effects.read_facts(
        viewer.competition, viewer, [student.pk, *(pools.list_member_ids(to) if to else ())]
    )
    points = grade_effects.compute_outcome(facts).points
    if student.email not in points:
        return change
    theirs = {facts.address[each] for each in pools.list_member_ids(to)} & points.keys() if to else set()
    said = [
        f"In the old team, {student.email} has {wording.points(points[student.email])} points so far.",
        *describe_students(
            "Points so far in the new team, of {}",
            {who: wording.points(points[who]) for who in theirs},
        ),
    ]
    return replace(change, effects=[*change.effects, *said])
