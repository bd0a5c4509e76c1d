"""Scores with the decimals that the site's pages give them."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _wording as wording
from ._records import Competition, read_all


@dataclass(frozen=True)
class _Band:
    within: float
    step: float


@dataclass(frozen=True)
class _Grid:
    """Stands in for `mechanisms.Grid`, which needs numpy."""

    step: float
    perfect: float | None
    bands: Sequence[_Band]
    rows: int | None


def format_column(scores: Sequence[float | None], competition: Competition) -> list[str]:
    """All with the same decimals. No score is an empty cell."""
    bands = read_all(_Band, list(competition.finer_steps))
    grid = _Grid(competition.step, competition.perfect_score, bands, competition.grid_rows)
    column = wording.for_column(grid, scores)
    return ["" if each is None else wording.score(each, column) for each in scores]
