"""The reusable holdout, made differentially private."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mechanisms import _checks
from mechanisms.oracles._base import Oracle, Plan, Query, mean, training_and_holdout
from mechanisms.privacy import Accountant, Privacy, transfer_bound


class Thresholdout(Oracle, name="thresholdout"):
    """Answers from the training rows unless a noisy comparison says that the holdout disagrees.

    After Dwork, Feldman, Hardt, Pitassi, Reingold and Roth (2015). Laplace noise of scale 2σ goes on the
    threshold, 4σ on each comparison and σ on each correction. The cost in privacy is derived here: between
    neighbouring holdouts a gap moves by at most 1/n, which a shift of 1/n in the threshold's noise and 2/n
    in the last comparison's hides, at 1/2nσ each. The correction itself costs 1/nσ, so a round costs 2/nσ.

    Only the holdout is protected. Without `training`, it is the second half of `sample`.
    """

    def __init__(
        self,
        sample: ArrayLike,
        *,
        threshold: float,
        sigma: float,
        queries: int,
        corrections: int,
        training: ArrayLike | None = None,
        seed: _checks.Seed = None,
    ) -> None:
        self._training, holdout = training_and_holdout(sample, training)
        self._queries = _checks.count("queries", queries)
        self._rounds = min(self._queries, _checks.count("corrections", corrections))
        super().__init__(holdout, queries=queries, corrections=corrections)
        self._threshold = _checks.number("threshold", threshold)
        self._sigma = _checks.positive("sigma", sigma)
        self._random = np.random.default_rng(seed)
        self._noisy_threshold = self._threshold + self._noise(2)

    @classmethod
    def for_plan(cls, sample: ArrayLike, plan: Plan) -> Self:
        """A threshold of 4/√n and σ = 1/4√n: enough noise in practice, too little for a proof."""
        training, holdout = training_and_holdout(sample, plan.training)
        unit = 1 / math.sqrt(len(holdout))
        return cls(
            holdout,
            training=training,
            threshold=4 * unit,
            sigma=unit / 4,
            queries=plan.queries,
            corrections=plan.corrections,
            seed=plan.seed,
        )

    def privacy(self, *, delta: float = 0.0) -> Privacy:
        """The guarantee for the whole budget. Unused rounds earn no discount: their number is data too."""
        ledger = Accountant()
        ledger.spend(Privacy(epsilon=2 / (self.rows * self._sigma)), times=self._rounds)
        return Privacy(epsilon=ledger.epsilon(delta=delta), delta=delta)

    def error_bound(self, *, confidence: float = 0.95) -> float:
        """`transfer_bound` for the whole budget.

        By a union bound on the noise, all k answers are within threshold + 6σ ln(2k/β) of the holdout,
        except with probability β.
        """
        return min(
            transfer_bound(
                privacy=self.privacy(delta=small),
                sample_error=self._threshold + 6 * self._sigma * math.log(2 * self._queries / small),
                sample_failure=small,
                confidence=confidence,
            )
            for small in (10.0**-power for power in range(2, 13))
        )

    def _answer(self, query: Query, guess: float | None) -> float:
        trained, held_out = mean(query, self._training), mean(query, self._sample)
        if abs(trained - held_out) <= self._noisy_threshold + self._noise(4):
            return trained
        self._corrected += 1
        self._noisy_threshold = self._threshold + self._noise(2)
        return held_out + self._noise(1)

    def _noise(self, multiple: int) -> float:
        return self._random.laplace(scale=multiple * self._sigma)
