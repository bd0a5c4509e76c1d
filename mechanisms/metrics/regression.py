"""Metrics of predicted numbers."""

import math
from typing import Any

import numpy as np

from .base import Array, Floats, Kind, Metric, RowMean, Score, UndefinedMetric, Weighable, average, share

_EPSILON = float(np.finfo(np.float64).eps)


class _Error(RowMean):
    kind = Kind.NUMBERS
    higher_is_better = False
    perfect = 0.0


class MeanSquaredError(_Error):
    name = "mse"
    title = "Mean squared error"
    summary = "The mean of your squared errors; large misses cost most."

    def per_row(self, truth: Array, predicted: Array) -> Array:
        return np.subtract(predicted, truth, dtype=np.float64) ** 2


class RootMeanSquaredError(MeanSquaredError):
    name = "rmse"
    title = "Root mean squared error"
    summary = "The typical size of your errors, in the target's units; large misses cost most."

    def value(self, truth: Array, predicted: Array) -> float:
        return math.sqrt(super().value(truth, predicted))

    def score(self, truth: Array, predicted: Array) -> Score:
        return _root(super().score(truth, predicted))

    def weighted(self, truth: Array, predicted: Array, weights: Floats | None) -> Score:
        return _root(super().weighted(truth, predicted, weights))


def _root(squared: Score) -> Score:
    root = math.sqrt(squared.value)
    return Score(root, squared.influence / (2 * root) if root else squared.influence)


class RootMeanSquaredLogError(RootMeanSquaredError):
    name = "rmsle"
    title = "Root mean squared log error"
    summary = "The typical size of your errors on a log scale, so that ratios count and not differences."
    minimum = 0.0

    def per_row(self, truth: Array, predicted: Array) -> Array:
        with np.errstate(all="ignore"):
            return super().per_row(np.log1p(truth), np.log1p(predicted))

    def best_guess(self, truth: Array) -> float:
        return math.expm1(np.log1p(truth).mean())

    def typical(self, truth: Array) -> Array:
        return np.expm1(RootMeanSquaredError().typical(np.log1p(truth)))


class MeanAbsoluteError(_Error):
    name = "mae"
    title = "Mean absolute error"
    summary = "The mean size of your errors, in the target's units."

    def per_row(self, truth: Array, predicted: Array) -> Array:
        return np.abs(predicted - truth)

    def best_guess(self, truth: Array) -> float:
        return float(np.median(truth))


class MeanAbsolutePercentageError(_Error):
    name = "mape"
    title = "Mean absolute percentage error"
    summary = "The mean size of your errors as a share of the true value: 0.1 means 10% off."

    def per_row(self, truth: Array, predicted: Array) -> Array:
        return np.abs(predicted - truth) / np.maximum(np.abs(truth), _EPSILON)

    def best_guess(self, truth: Array) -> float:
        """The median, with each row weighted as its error is."""
        ascending = np.sort(truth)
        weight = (1 / np.maximum(np.abs(ascending), _EPSILON)).cumsum()
        return float(ascending[weight.searchsorted(weight[-1] / 2)])

    def typical(self, truth: Array) -> Array:
        # Each row keeps its own error: a large row's error would swamp a small target.
        return truth + (self.best_guess(truth) - truth) / 3

    def check_defined(self, truth: Array) -> None:
        if zeros := np.count_nonzero(np.abs(truth) < _EPSILON):
            raise UndefinedMetric(
                f"{self.title} divides by the target, which is zero in {zeros:,} of these rows. "
                "Mark them Ignored, or choose mae."
            )


class SymmetricPercentageError(_Error):
    name = "smape"
    title = "Symmetric mean absolute percentage error"
    summary = "Each error as a share of the mean size of the true value and yours: from 0 to 2."

    def per_row(self, truth: Array, predicted: Array) -> Array:
        return share(2 * np.abs(predicted - truth), np.abs(truth) + np.abs(predicted), empty=0)

    def best_guess(self, truth: Array) -> float:
        """The loss is not convex, so each percentile is tried."""
        percentiles = np.quantile(truth, np.linspace(0, 1, 101), method="nearest")
        return float(self.best_of(np.unique(percentiles).tolist(), truth))

    def typical(self, truth: Array) -> Array:
        return truth + (self.best_guess(truth) - truth) / 3


class Pinball(_Error):
    name = "pinball"
    title = "Pinball loss at τ"
    summary = "The mean size of your errors, weighted so that it pays to predict the τ quantile."
    uses = ("quantile",)

    def per_row(self, truth: Array, predicted: Array) -> Array:
        """With several quantiles, predictions have a column for each, and a row's loss is their mean."""
        errors = truth[:, None] - predicted.reshape(len(truth), -1)
        return (errors * (np.array(self.parameters["quantile"]) - (errors < 0))).mean(axis=1)

    def best_guess(self, truth: Array) -> Any:
        return np.quantile(truth, self.parameters["quantile"], method="inverted_cdf")

    def typical(self, truth: Array) -> Array:
        best = self.best_guess(truth)
        actual = truth[:, None] if np.ndim(best) else truth
        return actual + np.random.default_rng(0).permutation(best - actual) / 3


class RSquared(Weighable):
    name = "r2"
    title = "R²"
    summary = "The share of the target's variance that you explain: 1 is perfect, 0 is guessing the mean."
    kind = Kind.NUMBERS
    higher_is_better = True
    perfect = 1.0

    def weighted(self, truth: Array, predicted: Array, weights: Floats | None) -> Score:
        # Not a test of the variance: the mean of equal floats can differ from them.
        if truth.min() == truth.max():
            return Score.undefined(len(truth))
        with np.errstate(all="ignore"):
            errors, spread = (predicted - truth) ** 2, (truth - average(truth, weights)) ** 2
            unexplained = average(errors, weights) / average(spread, weights)
            influence = (unexplained * spread - errors) / average(spread, weights)
        if not np.isfinite(influence).all():
            return Score.undefined(len(truth))
        return Score(float(1 - unexplained), influence if weights is None else influence * weights)

    def check_defined(self, truth: Array) -> None:
        if math.isnan(self.value(truth, truth)):
            raise equal_targets(self)


def equal_targets(metric: Metric) -> UndefinedMetric:
    return UndefinedMetric(
        f"{metric.title} needs targets that differ, but these rows all have the same one. "
        "Add other rows, or choose rmse."
    )
