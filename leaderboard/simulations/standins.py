"""Made-up labels and models for any metric, fitted to the one published fact about the labels: the baseline's score."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from mechanisms.metrics import Choice, Kind, Metric, RowMean
from mechanisms.metrics.base import Array, Floats

# The share of a row's difficulty that all models have in common.
SHARED = 0.9
_FITTING_ROWS = 1000
_PARTIAL_SPREAD = 0.4  # of what rows earn, as a share of the way from the baseline to a perfect score


@dataclass(frozen=True)
class Shape:
    """What can be guessed about a task."""

    share: float = 0.5  # of the positive class; the other classes are even
    scale: float = 1000.0  # a numeric target is scale × exp(spread × a standard normal)
    spread: float = 0.2
    start: float = 0.0  # the baseline's skill; 0 for the best constant

    def skill(self, way: float) -> float:
        """A skill above the baseline's, for a `way` from 0 to 1. The better the baseline, the less is added."""
        return self.start + way * (1 - self.start) ** 1.5


class StandIn:
    """One draw of a holdout."""

    def __init__(self, metric: Metric, shape: Shape, rows: int, random: np.random.Generator) -> None:
        self.metric, self.shape, self._random = metric, shape, random
        if metric.kind is Kind.NUMBERS:
            self._signal = random.standard_normal(rows)
            self.truth: Array = self._number(self._signal)
        else:
            self._shares = np.full(metric.classes, (1 - shape.share) / (metric.classes - 1))
            self._shares[metric.positive] = shape.share
            # Exact shares, and every class at least once, so that any metric is defined.
            spare = rows - metric.classes
            dealt = self._shares.cumsum().searchsorted((np.arange(spare) + 0.5) / max(1, spare))
            self.truth = np.append(np.arange(metric.classes), dealt)
            self._signal = np.eye(metric.classes)[self.truth]
        self._difficulty = math.sqrt(SHARED) * random.standard_normal(self._signal.shape)

    def baseline(self) -> Array:
        start = self.shape.start
        return self.model(start) if start else self.metric.constant(self.truth, len(self.truth))

    def model(self, skill: float) -> Array:
        """The predictions of a calibrated model with a skill between 0 and 1. Each call trains another."""
        noise = self._difficulty + math.sqrt(1 - SHARED) * self._random.standard_normal(self._signal.shape)
        doubt = math.sqrt(1 - skill**2)
        if self.metric.kind is Kind.NUMBERS:
            return self._number(skill * (skill * self._signal + doubt * noise))
        separation = 1.5 * skill / doubt * (1 + math.log(self.metric.classes / 2) / 2)
        return self._classes(separation * (separation * self._signal + noise))

    def _number(self, latent: Floats) -> Floats:
        values = self.shape.scale * np.exp(self.shape.spread * latent)
        return np.clip(values, self.metric.minimum, self.metric.maximum)

    def _classes(self, evidence: Floats) -> Array:
        posterior = evidence + np.log(self._shares)
        if self.metric.kind is Kind.LABELS:
            # Accuracy rewards going by the class shares, and metrics such as F1 reward ignoring them.
            choices = posterior.argmax(axis=1), evidence.argmax(axis=1)
            best = max if self.metric.higher_is_better else min
            return best(choices, key=lambda labels: self.metric.value(self.truth, labels))
        odds = np.exp(posterior - posterior.max(axis=1, keepdims=True))
        chances = odds / odds.sum(axis=1, keepdims=True)
        return chances[:, self.metric.positive] if self.metric.classes == 2 else chances


class RowValues(RowMean):
    """Stands in for a metric of lists, text, masks, quantiles or columns. A "prediction" is what its row earns.

    That is all that the Ladder sees of such a metric, and it spares a rehearsal millions of made-up answers.
    """

    kind = Kind.NUMBERS

    def __init__(self, choice: Choice, *, release: float, step: float) -> None:
        super().__init__()
        rises = choice.higher_is_better
        best = float(rises) if choice.perfect is None else choice.perfect
        self.best = max(best, release + step) if rises else min(best, release - step)
        self.start = release
        vars(self).update(
            name="row_values",
            higher_is_better=rises,
            perfect=choice.perfect,
            all_or_nothing=all(metric.all_or_nothing for metric in choice.types),
        )

    def per_row(self, truth: Array, predicted: Array) -> Array:
        return predicted


class RowValuesStandIn(StandIn):
    """Each row earns something between the baseline's score and the perfect one."""

    metric: RowValues

    def baseline(self) -> Array:
        return np.full(len(self.truth), self.metric.start)

    def model(self, skill: float) -> Array:
        noise = self._difficulty + math.sqrt(1 - SHARED) * self._random.standard_normal(len(self.truth))
        metric, mean = self.metric, self.metric.start + skill * (self.metric.best - self.metric.start)
        if metric.all_or_nothing:
            return (noise < NormalDist().inv_cdf(min(max(mean, 1e-6), 1 - 1e-6))).astype(np.float64)
        earned = (skill + _PARTIAL_SPREAD * noise).clip(0, 1)
        return metric.start + earned * (metric.best - metric.start)


def fit(metric: Metric, *, release: float, step: float, is_constant: bool) -> Shape:
    """The plainest shape whose baseline scores about `release`, or else the one that comes closest."""
    misses = {}
    for shape in _shapes(metric, release or step / 2, is_constant):
        misses[shape] = abs(_baseline_score(metric, shape) - release)
        if misses[shape] <= max(step / 2, 0.02 * abs(release)):
            return shape
    return min(misses, key=misses.__getitem__)


def _baseline_score(metric: Metric, shape: Shape) -> float:
    drawn = StandIn(metric, shape, _FITTING_ROWS, np.random.default_rng(0))
    return metric.value(drawn.truth, drawn.baseline())


def _shapes(metric: Metric, release: float, is_constant: bool) -> Iterator[Shape]:
    """Plainest first: even classes, or targets with little skew."""
    even = 1 / max(2, metric.classes)
    if metric.kind is Kind.NUMBERS:
        yield from _numeric_shapes(metric, release, Shape(start=0.0 if is_constant else 0.4))
    elif is_constant:
        shares = [even, *(percent / 100 for percent in range(1, 100))]
        yield from (Shape(share=share) for share in sorted(shares, key=lambda share: abs(share - even)))
    if not is_constant:
        yield from (Shape(share=even, start=percent / 100) for percent in range(1, 100))


def _numeric_shapes(metric: Metric, release: float, plain: Shape) -> Iterator[Shape]:
    """Solve for the scale where the score is a power of it, as with RMSE. Elsewhere try ever more skew."""
    small, large = (_baseline_score(metric, replace(plain, scale=plain.scale * times)) for times in (1, 10))
    if release * small > 0 and large / small > 2:
        yield replace(plain, scale=plain.scale * (release / small) ** (1 / math.log10(large / small)))
    yield plain
    yield from (replace(plain, spread=0.005 * 1.04**power) for power in range(165))
