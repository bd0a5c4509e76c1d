"""The values that a release may take. A grid is fixed before the first submission, and published."""

import math
from dataclasses import dataclass
from decimal import Context, Decimal
from itertools import pairwise

# Float rounding must never decide a tie, so every comparison allows this share of a step.
SLACK = 1e-6
_EXACT = Context(prec=40)


@dataclass(frozen=True)
class Band:
    """Scores that are `within` this distance of a perfect one, or nearer, go in this finer step."""

    within: float
    step: float


@dataclass(frozen=True)
class Grid:
    """The multiples of `step`; nearer to `perfect`, those of each band's step, its edges, and `perfect` itself.

    >>> grid = Grid(0.01, perfect=1.0, bands=(Band(within=0.1, step=0.002),))
    >>> grid.round(0.8763), grid.round(0.9763)
    (0.88, 0.976)
    """

    step: float
    perfect: float | None = None
    bands: tuple[Band, ...] = ()
    """The widest first."""
    rows: int | None = None
    """If a score is a count out of so many rows, the points are those counts, and the steps only set the bar."""

    def __post_init__(self) -> None:
        if not 0 < self.step < math.inf:
            raise ValueError(f"The step must be a positive number, not {self.step}.")
        if (self.bands or self.perfect is not None) and not (
            self.perfect is not None and math.isfinite(self.perfect)
        ):
            raise ValueError(f"The perfect score must be a finite number, not {self.perfect}.")
        if self.rows is not None and self.rows < 1:
            raise ValueError(f"The number of rows must be at least 1, not {self.rows}.")
        for outer, inner in pairwise((Band(math.inf, self.step), *self.bands)):
            if not (0 < inner.within < outer.within and 0 < inner.step < outer.step):
                raise ValueError("Each band must be narrower and finer than the one before, and above 0.")

    def step_at(self, score: float) -> float:
        """The step in force at this score."""
        if self.perfect is not None:
            for band in reversed(self.bands):
                if abs(score - self.perfect) <= band.within + SLACK * band.step:
                    return band.step
        return self.step

    def round(self, score: float, *, higher_is_better: bool = False) -> float:
        """The nearest point; the better one from half-way. So a better score never rounds to a worse one."""
        sign, step = 1 if higher_is_better else -1, self.step_at(score)
        if self.rows:
            return sign * math.floor(sign * score * self.rows + 0.5 + SLACK) / self.rows
        multiple = times(sign * math.floor(sign * score / step + 0.5 + SLACK), step)
        nudged = score + sign * SLACK * step
        return min([multiple, *self._landmarks()], key=lambda point: abs(point - nudged))

    def size(self) -> int:
        """How many points a score in [0, 1] can round to: exact for an even grid, and else a few too many."""
        if self.rows:
            return self.rows + 1
        if self.perfect is None:
            return math.floor(1 / self.step + 0.5) + 1
        steps = [self.step, *(band.step for band in self.bands)]
        reaches = [math.inf, *(band.within for band in self.bands), 0.0]
        covered = [max(0, min(1, self.perfect + far) - max(0, self.perfect - far)) for far in reaches]
        # A step is in force on up to two stretches, and either end of each may add a point.
        lengths = (outer - inner for outer, inner in pairwise(covered))
        return sum(math.ceil(length / step) + 4 for length, step in zip(lengths, steps, strict=True))

    def _landmarks(self) -> list[float]:
        if self.perfect is None:
            return []
        offsets = [0.0, *(side * band.within for band in self.bands for side in (-1, 1))]
        return [float(_EXACT.add(_decimal(self.perfect), _decimal(offset))) for offset in offsets]


def as_grid(step: float | Grid) -> Grid:
    return step if isinstance(step, Grid) else Grid(step)


def times(count: int, step: float) -> float:
    """In decimal, so that 78 steps of 0.01 print as 0.78."""
    return float(_EXACT.multiply(count, _decimal(step)))


def _decimal(number: float) -> Decimal:
    return Decimal(repr(float(number)))
