"""A model that memorises more as it grows, on synthetic data, for both membership tests to find."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mechanisms import _checks
from mechanisms._checks import Floats
from mechanisms.audits.membership import Membership, shadow_inference, threshold_inference

_SIZES = 10
_LABEL_NOISE = 0.5


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """One size of model."""

    features: int
    reported: float
    """Accuracy on the rows that it trained on."""
    true: float
    threshold: Membership
    shadow: Membership


def growing_model(
    *, rows: int, features: int, seed: int = 0, progress: Callable[[float], object] | None = None
) -> tuple[Exposure, ...]:
    """Ridge classifiers with ever more normal features, of which only the first bears on the label.

    Each trains on `rows` rows, which the tests must tell from as many others. The true accuracy is exact:
    two normal variables with correlation ρ agree in sign with probability 1 - arccos(ρ)/π.
    """
    rows, features = _checks.count("rows", rows), _checks.count("features", features)
    random = np.random.default_rng(_checks.count("seed", seed, least=0))
    x = random.standard_normal((2 * rows, features))
    y = np.sign(x[:, 0] + _LABEL_NOISE * random.standard_normal(2 * rows))
    members = np.arange(2 * rows) < rows
    exposures = []
    for size in sorted({math.ceil(features * part / _SIZES) for part in range(1, _SIZES + 1)}):
        exposures.append(_exposure(x[:, :size], y, members, random))
        if progress:
            progress(size / features)
    return tuple(exposures)


def _exposure(x: Floats, y: Floats, members: NDArray[np.bool_], random: np.random.Generator) -> Exposure:
    weights, losses = _fit(x, y, members), _losses(x, y, members)
    correlation = weights[0] / np.linalg.norm(weights) / math.hypot(1, _LABEL_NOISE)
    return Exposure(
        features=x.shape[1],
        reported=float(np.mean(np.sign(x[members] @ weights) == y[members])),
        true=1 - math.acos(correlation) / math.pi,
        threshold=threshold_inference(losses, members=members),
        shadow=shadow_inference(losses, members=members, train=partial(_losses, x, y), seed=random),
    )


def _fit(x: Floats, y: Floats, chosen: NDArray[np.bool_]) -> Floats:
    seen = x[chosen]
    return np.asarray(np.linalg.solve(seen.T @ seen + np.eye(x.shape[1]), seen.T @ y[chosen]), np.float64)


def _losses(x: Floats, y: Floats, chosen: NDArray[np.bool_]) -> Floats:
    return (x @ _fit(x, y, chosen) - y) ** 2
