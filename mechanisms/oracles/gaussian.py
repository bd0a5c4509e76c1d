"""Hide each row behind noise."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mechanisms import _checks
from mechanisms.oracles._base import Oracle, Plan, Query, as_rows, mean
from mechanisms.privacy import Privacy, gaussian_bound, gaussian_epsilon, gaussian_mu


class Gaussian(Oracle, name="gaussian"):
    """Adds N(0, σ²) to the sample mean, for up to `queries` queries. `gaussian_sigma` fits σ to a budget.

    Noise is seeded by the system unless `seed` is given. It is numpy's floating-point noise, which serves
    for statistical validity but is not built to keep personal data from an adversary.
    """

    def __init__(self, sample: ArrayLike, *, sigma: float, queries: int, seed: _checks.Seed = None) -> None:
        self._queries = _checks.count("queries", queries)
        super().__init__(sample, queries=queries)
        self._sigma = _checks.positive("sigma", sigma)
        self._random = np.random.default_rng(seed)

    @classmethod
    def for_plan(cls, sample: ArrayLike, plan: Plan) -> Self:
        """σ = k^¼ / 2√n, the order at which the noise equals the bias sqrt(k)/nσ that it lets through."""
        sigma = plan.queries**0.25 / (2 * math.sqrt(len(as_rows("sample", sample))))
        return cls(sample, sigma=sigma, queries=plan.queries, seed=plan.seed)

    def privacy(self, *, delta: float) -> Privacy:
        """The exact guarantee for the whole budget of queries."""
        mu = gaussian_mu(rows=self.rows, queries=self._queries, sigma=self._sigma)
        return Privacy(epsilon=gaussian_epsilon(mu=mu, delta=delta), delta=delta)

    def error_bound(self, *, confidence: float = 0.95) -> float:
        """`gaussian_bound` for the whole budget of queries."""
        return gaussian_bound(rows=self.rows, queries=self._queries, sigma=self._sigma, confidence=confidence)

    def _answer(self, query: Query, guess: float | None) -> float:
        return mean(query, self._sample) + self._random.normal(scale=self._sigma)
