"""Plans for extending, excluding and reinstating one entrant."""

from dataclasses import replace
from datetime import datetime

from leaderboard.domain.core import phases, pools
from leaderboard.domain.core.changes import Change
from leaderboard.domain.core.errors import require_reason
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.grading import effects
from leaderboard.domain.linking import pooling
from leaderboard.domain.oversight import adjustments
from leaderboard.models import Entrant


def plan_extend(viewer: Viewer, entrant: Entrant, until: datetime | None) -> Change[None]:
    adjustments.require_extension(viewer.competition, until)
    members = pools.members(entrant)
    facts = effects.read_facts(viewer.competition, viewer, members)
    said = effects.between(facts, facts.holding(members, until=until))
    return Change(said, lambda: adjustments.extend(entrant, until, by=viewer.user))


def plan_exclude(viewer: Viewer, entrant: Entrant, reason: str) -> Change[None]:
    require_reason(reason)
    phases.require_unrevealed(viewer.competition)
    members = pools.members(entrant)
    facts = effects.read_facts(viewer.competition, viewer, members)
    said = effects.between(facts, replace(facts, ranked=facts.ranked - {*members}))
    warning = pooling.warning_on_excluding([entrant])
    return Change(
        [warning, *said] if warning else said, lambda: adjustments.exclude(entrant, reason, by=viewer.user)
    )


def plan_reinstate(viewer: Viewer, entrant: Entrant) -> Change[None]:
    phases.require_unrevealed(viewer.competition)
    members = pools.members(entrant)
    facts = effects.read_facts(viewer.competition, viewer, members)
    said = effects.between(facts, replace(facts, ranked=facts.ranked | (facts.in_gradebook & {*members})))
    return Change(said, lambda: adjustments.reinstate(entrant, by=viewer.user))
