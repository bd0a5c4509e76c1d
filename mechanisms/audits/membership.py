"""Membership inference: can a model's losses tell the rows that it trained on from the rest?"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanisms import _checks
from mechanisms._checks import Floats, Seed
from mechanisms.audits._ranks import quantiles


@dataclass(frozen=True, kw_only=True)
class Membership:
    """How well a test tells members from other rows."""

    auc: float
    """The chance that a member looks more like one than a non-member does. Guessing gives 0.5."""
    true_positive_rate: float
    """The share of members found at `false_positive_rate`. Guessing makes the two equal."""
    false_positive_rate: float


def threshold_inference(
    losses: ArrayLike, *, members: ArrayLike, false_positive_rate: float = 0.01
) -> Membership:
    """Calls a row a member when its loss is low, that is, when the model is right and confident.

    `members` marks the rows that the model trained on. Ties at the threshold are broken at random, so the
    rates lie on the straight line between two corners of the ROC curve.
    """
    values = _checks.array("losses", losses, dimensions=1)
    inside = _checks.split("members", members, rows=len(values))
    rate = _checks.positive("false_positive_rate", false_positive_rate, below=1)
    _, level = np.unique(values, return_inverse=True)
    found, mistaken = (
        np.append(0, np.bincount(level, weights=side).cumsum() / side.sum()) for side in (inside, ~inside)
    )
    return Membership(
        auc=float(np.trapezoid(found, mistaken)),
        true_positive_rate=float(np.interp(rate, mistaken, found)),
        false_positive_rate=rate,
    )


def shadow_inference(
    losses: ArrayLike,
    *,
    members: ArrayLike,
    train: Callable[[NDArray[np.bool_]], ArrayLike],
    shadows: int = 16,
    false_positive_rate: float = 0.01,
    seed: Seed = 0,
) -> Membership:
    """Judges each row against shadow models, so that an easy row is not taken for a member.

    `train(mask)` fits a model as the audited one was fitted, on the rows that `mask` marks, and returns its
    loss on every row. It is called `shadows` times, on random sets about as large as `members`. A row is
    scored by the likelihood ratio of two normal distributions, fitted to its shadow losses in and out of
    training, as logits of their ranks. Only the number of members is used before the scores are marked.
    """
    values = _checks.array("losses", losses, dimensions=1)
    inside = _checks.split("members", members, rows=len(values))
    _checks.positive("false_positive_rate", false_positive_rate, below=1)
    masks = _training_sets(_checks.count("shadows", shadows, least=4), inside, seed)
    observed = [values]
    for mask in masks:
        observed.append(_checks.array("The losses from train", train(mask.copy()), dimensions=1))
        if len(observed[-1]) != len(values):
            raise ValueError(
                f"train must return a loss for each of the {len(values)} rows, trained on or not."
            )
    ranks = quantiles(np.array(observed))
    logits = np.log(ranks / (1 - ranks))
    doubt = _surprise(logits[0], logits[1:], masks) - _surprise(logits[0], logits[1:], ~masks)
    return threshold_inference(doubt, members=inside, false_positive_rate=false_positive_rate)


def _training_sets(shadows: int, members: NDArray[np.bool_], seed: Seed) -> NDArray[np.bool_]:
    """Shadows by rows. Every row is in equally many sets, and is both in and out at least twice."""
    times = min(max(round(shadows * float(members.mean())), 2), shadows - 2)
    pattern = np.repeat(np.arange(shadows)[:, None] < times, len(members), axis=1)
    return np.random.default_rng(seed).permuted(pattern, axis=0)


def _surprise(target: Floats, shadows: Floats, chosen: NDArray[np.bool_]) -> Floats:
    """Minus twice the log density of each row's target, under a normal fitted to its chosen shadows."""
    variance = shadows.var(axis=0, where=chosen, ddof=1)
    # A few shadows give a row a noisy variance, so it is blended with that of all rows.
    variance = (variance + variance.mean()) / 2 + 1e-12
    return np.log(variance) + (target - shadows.mean(axis=0, where=chosen)) ** 2 / variance
