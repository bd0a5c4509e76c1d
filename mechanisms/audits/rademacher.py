"""How well a set of models can fit pure noise, and what that says about their scores.

`losses` has a row for each model and a column for each row of data. The models must not depend on those
data: on a leaderboard, use the private rows. Random signs are seeded, so that a result repeats.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from mechanisms import _checks
from mechanisms._checks import Floats, Seed

_SIGNS_AT_ONCE = 2_000_000


def rademacher_complexity(losses: ArrayLike, *, draws: int = 1000, seed: Seed = 0) -> float:
    """The mean, over `draws` vectors of random signs, of the largest signed average loss of any model."""
    matrix = _checks.array("losses", losses, dimensions=2)
    return float(_signed_means(matrix, draws, seed, centred=False).max(axis=0).mean())


def rademacher_bound(
    losses: ArrayLike, *, confidence: float = 0.95, draws: int = 1000, seed: Seed = 0
) -> float:
    """A half-width that holds for all models at once, at any n, for losses in [0, 1]. It is wide.

    With R the estimated complexity and L = ln(4/δ), it is 2R + 3 sqrt(L/2n) + 2 sqrt(2L / (n draws)).
    Derived by symmetrisation and four uses of McDiarmid's inequality: for the largest gap on either side,
    for the complexity of this sample, and for its estimate from finitely many signs.
    """
    matrix = _checks.unit_array("losses", losses, dimensions=2)
    exponent = math.log(4 / _checks.failure(confidence)) / matrix.shape[1]
    complexity = rademacher_complexity(matrix, draws=draws, seed=seed)
    return 2 * complexity + 3 * math.sqrt(exponent / 2) + 2 * math.sqrt(2 * exponent / draws)


def rademacher_band(
    losses: ArrayLike, *, confidence: float = 0.95, draws: int = 1000, seed: Seed = 0
) -> float:
    """A half-width for all models at once: a quantile of the largest absolute signed mean of centred losses.

    This multiplier bootstrap gains on Bonferroni where models are alike or their variance is small. Losses
    may be on any scale, and a metric's influence values serve too. Its coverage is asymptotic: it runs
    short with few rows or heavy tails, and it cannot see errors too rare to be in the sample.
    """
    matrix = _checks.array("losses", losses, dimensions=2)
    _checks.failure(confidence)
    rank = math.ceil(confidence * (_checks.count("draws", draws) + 1))
    if rank > draws:
        raise ValueError(f"{draws} draws are too few for a confidence of {confidence:g}.")
    largest = np.abs(_signed_means(matrix, draws, seed, centred=True)).max(axis=0)
    return float(np.sort(largest)[rank - 1])


def linear_model_bound(
    *,
    rows: int,
    weight_norm: float,
    feature_norm: float,
    lipschitz: float,
    loss_bound: float,
    confidence: float = 0.95,
) -> float:
    """2ρBR/√n + c sqrt(2 ln(2/δ) / n): the gap of every linear model at once, so also of a fitted one.

    Weights and features have Euclidean norms of at most B and R. The loss is ρ-Lipschitz in the prediction
    and at most c in size. Derived: the predictions have complexity at most BR/√n, contraction multiplies it
    by ρ, symmetrisation doubles it, and McDiarmid's inequality on each side adds the last term.
    """
    reach = _checks.number("weight_norm", weight_norm) * _checks.number("feature_norm", feature_norm)
    luck = _checks.number("loss_bound", loss_bound) * math.sqrt(2 * math.log(2 / _checks.failure(confidence)))
    return (2 * _checks.number("lipschitz", lipschitz) * reach + luck) / math.sqrt(
        _checks.count("rows", rows)
    )


def _signed_means(losses: Floats, draws: int, seed: Seed, *, centred: bool) -> Floats:
    """Models by draws. Signs are made a block at a time, so that memory does not grow with the rows."""
    random = np.random.default_rng(seed)
    models, rows = losses.shape
    totals = np.zeros((models, _checks.count("draws", draws)))
    centres = losses.mean(axis=1, keepdims=True) if centred else 0.0
    width = max(1, _SIGNS_AT_ONCE // draws)
    for start in range(0, rows, width):
        block = losses[:, start : start + width] - centres
        totals += block @ (2.0 * random.integers(2, size=(block.shape[1], draws), dtype=np.bool_) - 1)
    return totals / rows
