"""Metrics made of others: over several target columns, over rows with weights or groups, and over padded rows."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from .base import Answers, Array, Floats, Kind, Metric, Score, UndefinedMetric, repeated, resample
from .fingerprints import row_fingerprints
from .padding import as_ragged, padded, padded_row
from .ragged import Ragged, field_names, side_by_side

_RESAMPLED_BYTES = 2**24
MOST_PADDED_BYTES = 256 * 2**20
# What a metric that stands in for another takes from it.
FACTS = (
    *("title", "kind", "higher_is_better", "perfect"),
    *("all_or_nothing", "has_unknown_scale", "classes", "positive"),
)


class ColumnMean(Metric):
    """The mean of each column's metric. Truth and predictions are floats, with a column for each target."""

    kind = Kind.COLUMNS

    def __init__(self, parts: Mapping[str, Metric]) -> None:
        super().__init__()
        self.parts = dict(parts)
        perfect = [part.perfect for part in parts.values() if part.perfect is not None]
        vars(self).update(
            name="column_mean",
            title="Mean over the columns",
            higher_is_better=next(iter(parts.values())).higher_is_better,
            perfect=fmean(perfect) if len(perfect) == len(parts) else None,
        )

    @property
    def has_influences(self) -> bool:
        return all(part.has_influences for part in self.parts.values())

    @property
    def takes_weights(self) -> bool:
        return all(part.takes_weights for part in self.parts.values())

    def _truths(self, truth: Array) -> Iterator[tuple[Metric, Array]]:
        for part, column in zip(self.parts.values(), truth.T, strict=True):
            yield part, column.astype(np.intp if part.kind.has_classes else np.float64)

    def _pairs(self, truth: Array, predicted: Array) -> Iterator[tuple[Metric, Array, Array]]:
        for (part, right), given in zip(self._truths(truth), predicted.T, strict=True):
            yield part, right, given.astype(np.intp if part.kind is Kind.LABELS else np.float64)

    def value(self, truth: Array, predicted: Array) -> float:
        return fmean(part.value(right, given) for part, right, given in self._pairs(truth, predicted))

    def score(self, truth: Array, predicted: Array) -> Score:
        if not self.has_influences:
            return super().score(truth, predicted)
        return _mean(part.score(right, given) for part, right, given in self._pairs(truth, predicted))

    def weighted(self, truth: Array, predicted: Array, weights: Floats | None) -> Score:
        return _mean(
            part.weighted(right, given, weights) for part, right, given in self._pairs(truth, predicted)
        )

    def best_guess(self, truth: Array) -> Floats:
        return np.array([part.best_guess(right) for part, right in self._truths(truth)], np.float64)

    def typical(self, truth: Array) -> Array:
        return np.column_stack([part.typical(right) for part, right in self._truths(truth)])

    def check_defined(self, truth: Array) -> None:
        for name, (part, right) in zip(self.parts, self._truths(truth), strict=True):
            try:
                part.check(right)
            except UndefinedMetric as error:
                raise UndefinedMetric(f"In the column “{name}”: {error}") from None


def _mean(scores: Iterator[Score]) -> Score:
    first = next(scores)
    values, influence = [first.value], first.influence.copy()
    for score in scores:
        values.append(score.value)
        influence += score.influence
    return Score(fmean(values), influence / len(values))


def annotate(truth: Answers, *, weights: Array | None = None, groups: Array | None = None) -> Answers:
    """The truth with each row's weight and integer group beside it, as `Annotated` takes it."""
    if weights is None and groups is None:
        return truth
    fields = {"answer": truth, "weight": weights, "group": groups}
    return side_by_side({name: values for name, values in fields.items() if values is not None})


def answers_of(truth: Answers) -> Answers:
    return truth["answer"] if field_names(truth) else truth


def weights_of(truth: Answers) -> Floats | None:
    return truth["weight"] if "weight" in field_names(truth) else None


def groups_of(truth: Answers) -> Array | None:
    return truth["group"] if "group" in field_names(truth) else None


class _Wrapper(Metric):
    """Stands in for another metric, on rows in a form that it does not take."""

    _prefix = ""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        vars(self).update({fact: getattr(metric, fact) for fact in FACTS}, name=self._prefix + metric.name)

    @property
    def has_influences(self) -> bool:
        return self.metric.has_influences


class Annotated(_Wrapper):
    """A metric on a truth from `annotate`. With groups, a Score has one influence for each group."""

    _prefix = "annotated_"

    def value(self, truth: Array, predicted: Array) -> float:
        if weights_of(truth) is None:
            return self.metric.value(answers_of(truth), predicted)
        return self._by_row(truth, predicted).value

    def score(self, truth: Array, predicted: Array) -> Score:
        if (groups := groups_of(truth)) is None or not len(truth):
            return self._by_row(truth, predicted)
        codes = np.unique(groups, return_inverse=True)[1]
        if not self.has_influences:
            return resample(self, truth, predicted, codes)
        score = self._by_row(truth, predicted)
        sums = np.bincount(codes, score.influence).astype(np.float64)
        return Score(score.value, sums * (len(sums) / len(truth)))

    def _by_row(self, truth: Array, predicted: Array) -> Score:
        if (weights := weights_of(truth)) is None:
            return self.metric.score(answers_of(truth), predicted)
        rows = np.flatnonzero(weights)
        if not len(rows):
            return Score.undefined(len(truth))
        counted = weights[rows] / weights[rows].mean()
        score = self.metric.weighted(answers_of(truth)[rows], predicted[rows], counted)
        influence = np.zeros(len(truth))
        influence[rows] = score.influence * (len(truth) / len(rows))
        return Score(score.value, influence)

    def best_guess(self, truth: Answers) -> Any:
        answers = answers_of(truth)
        if (weights := weights_of(truth)) is not None:
            # Copies in proportion to the weights let every metric find its constant in its own way.
            copies = max(len(truth), _RESAMPLED_BYTES // max(64, answers.nbytes // len(answers)))
            ends = weights.cumsum()
            answers = answers[ends.searchsorted((np.arange(copies) + 0.5) * (ends[-1] / copies))]
        return self.metric.best_guess(answers)

    def typical(self, truth: Array) -> Array:
        if (groups := groups_of(truth)) is None:
            return self.metric.typical(answers_of(truth))
        # Rows of one group with one answer may be copies, on which a real model errs alike.
        if self.kind.is_open:
            keys = row_fingerprints(as_ragged(self.kind, answers_of(truth)))
        else:
            answers = np.ascontiguousarray(answers_of(truth)).reshape(len(truth), -1)
            keys = answers.view(f"V{answers[:1].nbytes}").ravel()
        same = np.unique(keys, return_inverse=True)[1]
        _, first, copy_of = np.unique(
            same * (int(groups.max()) + 1) + groups, return_index=True, return_inverse=True
        )
        return self.metric.typical(answers_of(truth)[first])[copy_of]

    def check(self, truth: Array) -> None:
        weights, groups = weights_of(truth), groups_of(truth)
        if weights is not None and not weights.any():
            raise UndefinedMetric("They all have the weight 0. Give some a weight above that.")
        if groups is not None and len(np.unique(groups)) == 1:
            raise UndefinedMetric(
                "They are all of one group, so chance cannot be measured. Use finer groups."
            )
        self.metric.check(answers_of(truth) if weights is None else answers_of(truth)[weights > 0])


class Padded(_Wrapper):
    """A metric that takes only arrays, on answers that may be a Ragged. Past `can_pad` it has no value."""

    @property
    def takes_weights(self) -> bool:
        return self.metric.takes_weights

    def _array(self, answers: Answers) -> Array:
        return padded(self.kind, answers) if isinstance(answers, Ragged) else answers

    def value(self, truth: Answers, predicted: Answers) -> float:
        return (
            self.metric.value(self._array(truth), self._array(predicted)) if can_pad(predicted) else math.nan
        )

    def score(self, truth: Answers, predicted: Answers) -> Score:
        if not can_pad(predicted):
            return Score.undefined(len(truth))
        return self.metric.score(self._array(truth), self._array(predicted))

    def weighted(self, truth: Answers, predicted: Answers, weights: Floats | None) -> Score:
        if not can_pad(predicted):
            return Score.undefined(len(truth))
        return self.metric.weighted(self._array(truth), self._array(predicted), weights)

    def best_guess(self, truth: Answers) -> Ragged:
        return as_ragged(self.kind, repeated(self.metric.best_guess(self._array(truth)), 1))

    def typical(self, truth: Answers) -> Array:
        return self.metric.typical(self._array(truth))

    def check(self, truth: Answers) -> None:
        if not can_pad(truth):
            raise UndefinedMetric(
                f"{self.title} pads every answer to the longest, and these would take more than "
                f"{MOST_PADDED_BYTES // 2**20} MB. Shorten the longest, or choose another metric."
            )
        self.metric.check(self._array(truth))


def can_pad(answers: Answers) -> bool:
    return not isinstance(answers, Ragged) or len(answers) * padded_row(answers).itemsize <= MOST_PADDED_BYTES
