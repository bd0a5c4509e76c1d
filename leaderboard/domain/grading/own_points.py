"""What a student is told about points: the scale, how far they have come by public facts, and their grade."""

from dataclasses import dataclass, replace
from datetime import datetime

from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.ending import revealed
from leaderboard.domain.grading import checkpoints, publishing, scales
from leaderboard.domain.grading.publishing import Grade, Part
from leaderboard.domain.grading.scales import PART_DECIMALS, Scale, rounded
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
    has_met_checkpoint: bool | None  # None until their grade tells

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
    terms, part = _terms(viewer, scale), viewer.participation
    if not (part and (grade := publishing.of_person(viewer.user).get(competition.pk))):
        return Own(terms)
    if terms.has_met_checkpoint is None:
        earned = any(step.points for step in grade.working if step.part == Part.CHECKPOINT)
        terms = replace(terms, has_met_checkpoint=earned)
    return Own(terms, grade, part.mark_comment if scale.report_weight else "")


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
            rounded(scale.weighted(level.points), PART_DECIMALS),
        )
        for level in scale.levels
    ]
    on_board = (
        Standing.objects.filter(ladder=entrant.ladder_id).first() if entrant and scale.targets else None
    )
    checkpoint, has_met = checkpoints.of_viewer(viewer, scale.checkpoint, scale.checkpoint_level)
    return Terms(
        scale,
        rungs,
        floor=rounded(scale.weighted(scale.floor), PART_DECIMALS),
        beaten=scales.beaten(scale.targets, merit_in(competition), on_board.score) if on_board else [],
        checkpoint=checkpoint,
        has_met_checkpoint=has_met,
    )
