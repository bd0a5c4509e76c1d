"""Choosing the step and the grid. They are published, so each number keeps only one significant digit."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .grid import SLACK, Band, Grid
from .metrics import Kind, Metric, Score
from .metrics.base import Array, Floats, RowMean
from .rules import RECOMMENDED_RULE, Rule, rule_type

# A spread this small beside the score itself is float rounding, not sampling error.
_ROUNDING = 1e-9
_MOST_BANDS = 10
_FEW_ROWS = 100


def suggest_step(
    metric: Metric,
    truth: Array,
    baseline_predictions: Array,
    *,
    rule: str | type[Rule] = RECOMMENDED_RULE,
    submissions: int = 20,
) -> float:
    """A step for these public rows: positive, finite, and of one significant digit.

    The scale is the baseline's standard error where that resembles a contender's. A constant often has
    none (AUC, F1) or far too much (RMSE), and then a made-up decent model stands in.
    With s = SE × √n and k submissions, the step is SE / 2, but s × (ln(kn) / n)^(1/3) for `fixed_step`
    and 2s / n for `parameter_free`.
    """
    baseline = metric.score(truth, baseline_predictions)
    typical = metric.score(truth, metric.typical(truth))
    own, usual = _spread(baseline), _spread(typical)
    lead = baseline.value - typical.value
    is_contender = lead > 0 if metric.higher_is_better else lead < 0
    trusted = own and (is_contender or not usual or usual / 2 <= own <= usual * 2)
    return _step(own if trusted else usual, len(baseline.influence), rule, submissions)


def suggest_grid(
    metric: Metric,
    truth: Array,
    baseline_predictions: Array,
    *,
    rule: str | type[Rule] = RECOMMENDED_RULE,
    step: float | None = None,
    submissions: int = 20,
) -> Grid:
    """A grid that starts from `step`, or from the suggested one. It is even unless rule and metric can taper."""
    if step is None:
        step = suggest_step(metric, truth, baseline_predictions, rule=rule, submissions=submissions)
    if not rule_type(rule).tapers or metric.perfect is None:
        return Grid(step)
    grid = taper(
        step,
        baseline=metric.value(truth, baseline_predictions),
        perfect=metric.perfect,
        limit=_finest(metric, step, len(truth)),
    )
    is_count = isinstance(metric, RowMean) and (metric.kind is Kind.LABELS or metric.all_or_nothing)
    return replace(grid, rows=len(truth)) if is_count and _shows_counts(step, len(truth)) else grid


def grid_from_losses(losses: Floats, step: float, *, higher_is_better: bool) -> Grid:
    """As `suggest_grid`, from the baseline's rows alone. Losses are perfect at 0, and shares that should rise at 1."""
    if losses.min() < 0 or (higher_is_better and losses.max() > 1):
        return Grid(step)
    rows, is_count = len(losses), bool(np.isin(losses, (0, 1)).all())
    limit = _half_a_row(rows) if is_count else 0.0
    grid = taper(step, baseline=float(losses.mean()), perfect=float(higher_is_better), limit=limit)
    return replace(grid, rows=rows) if is_count and _shows_counts(step, rows) else grid


def _shows_counts(step: float, rows: int) -> bool:
    """Where a step is two rows at most, rounding hides next to nothing, and gives scores that nobody can have."""
    return rows <= _FEW_ROWS and step * rows <= 2 + SLACK


def _finest(metric: Metric, step: float, rows: int) -> float:
    """Much finer, and one row would pass the ceiling of ten steps, so labels could be learnt one by one."""
    if metric.has_unknown_scale:  # the same limit as accuracy's, whose first step is about 0.2 / √rows
        return 2.5 * step / math.sqrt(_one_digit(rows))
    return _half_a_row(rows) if metric.kind is Kind.LABELS or metric.all_or_nothing else 0.0


def _half_a_row(rows: int) -> float:
    return 0.5 / _one_digit(rows)


def taper(step: float, *, baseline: float, perfect: float, limit: float = 0.0) -> Grid:
    """A grid whose step shrinks as a standard error does: with the root of the distance from `perfect`.

    From a ninth of the baseline's distance it shrinks in proportion, since the best models lie closer
    together than their errors suggest. Every finer step is above `limit`.
    The baseline is rounded first, so the grid tells no more about it than its release does.
    """
    even = Grid(step, perfect)
    if not math.isfinite(baseline / step):
        return even
    start = abs(even.round(baseline, higher_is_better=perfect > baseline) - perfect)
    bands: dict[float, Band] = {}
    for finer in _round_numbers_below(step):
        ratio = finer / step
        within = _one_digit(start * ratio * max(ratio, 1 / 3))
        if finer <= limit * (1 + SLACK) or within < finer or len(bands) == _MOST_BANDS:
            break
        bands[within] = Band(within, finer)
    return Grid(step, perfect, tuple(bands.values()))


def _round_numbers_below(step: float) -> Iterator[float]:
    """..., 5, 2, 1, 0.5, ...: their multiples are easy to read."""
    for exponent in range(math.floor(math.log10(step)), -300, -1):
        yield from (number for digit in (5, 2, 1) if (number := float(f"{digit}e{exponent}")) < step)


def _one_digit(number: float) -> float:
    return float(f"{number:.0e}")


def step_from_baseline(baseline: Score, *, rule: str | type[Rule], submissions: int = 20) -> float:
    """The step where only the baseline's score is known, and neither the metric nor the truth."""
    spread = _spread(baseline) or (abs(baseline.value) if math.isfinite(baseline.value) else 0.0)
    return _step(spread, len(baseline.influence), rule, submissions)


def _spread(score: Score) -> float:
    """The standard deviation of one row's influence, or 0 if there is none to speak of."""
    spread = score.standard_error * math.sqrt(len(score.influence))
    return spread if _ROUNDING * abs(score.value) < spread < math.inf else 0.0


def _step(spread: float, rows: int, rule: str | type[Rule], submissions: int) -> float:
    if submissions < 1:
        raise ValueError(f"The number of submissions must be at least 1, not {submissions}.")
    # With no spread to go by, take the widest that losses in [0, 1] can have.
    return _one_digit(rule_type(rule).step_for(spread or 0.5, max(rows, 2), submissions))
