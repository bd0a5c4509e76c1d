"""What a student is told about points: the scale, how far they have come by public facts, and their grade."""

from dataclasses import dataclass, replace
from datetime import datetime

from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.ending import revealed
from leaderboard.domain.grading import checkpoints, publishing, scales
from leaderboard.domain.grading.publishing import Grade
from leaderboard.domain.grading.scales import Scale
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.scoring.merit import merit_in
from leaderboard.domain.scoring.reference_lines import Reference
from leaderboard.models import Standing


@dataclass(frozen=True)
class Rung:
    """A level, with its weight applied."""

    name: str | None  # of the reference to beat; None for a score to reach
    score: float | None  # None while it is sealed
    points: float


@dataclass(frozen=True)
class Terms:
    scale: Scale
    rungs: list[Rung]
    floor: float
    beaten: list[Reference]
    checkpoint: datetime | None  # their own
    has_met_checkpoint: bool

    @property
    def has_sealed_levels(self) -> bool:
        return any(rung.score is None for rung in self.rungs)


@dataclass(frozen=True)
class Own:
    terms: Terms | None
    grade: Grade | None = None
    comment: str = ""  # on the report


def of(viewer: Viewer) -> Own:
    competition = viewer.competition
    scale = scales.as_released(competition) if competition.shows_points else None
    if scale is None or viewer.user is None:
        return Own(None)
    own = Own(_terms(viewer, scale))
    if (part := viewer.participation) and (grade := publishing.of_person(viewer.user).get(competition.pk)):
        return replace(own, grade=grade, comment=part.mark_comment if scale.report_weight else "")
    return own


def _terms(viewer: Viewer, scale: Scale) -> Terms:
    competition, entrant = viewer.competition, viewer.entrant
    to_beat = {}
    if competition.revealed_at:
        to_beat = {each.benchmark_id: each.score for each in revealed.references(competition)}
    elif not public_facts.holdout(competition).has_private_rows:
        to_beat = {level.reference.benchmark_id: level.score for level in scale.levels if level.reference}
    rungs = [
        Rung(
            level.reference.name if level.reference else None,
            to_beat.get(level.reference.benchmark_id) if level.reference else level.score,
            round(scale.weighted(level.points), 2),
        )
        for level in scale.levels
    ]
    on_board = (
        Standing.objects.filter(ladder=entrant.ladder_id).first() if entrant and scale.targets else None
    )
    checkpoint, has_met = checkpoints.of_viewer(viewer, scale.checkpoint)
    return Terms(
        scale,
        rungs,
        floor=round(scale.weighted(scale.floor), 2),
        beaten=scales.beaten(scale.targets, merit_in(competition), on_board.score) if on_board else [],
        checkpoint=checkpoint,
        has_met_checkpoint=has_met,
    )
