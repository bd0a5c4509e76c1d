"""Guess and check, with training rows doing the guessing."""

import math
from typing import Self

from numpy.typing import ArrayLike

from mechanisms.bounds import bonferroni_bound
from mechanisms.oracles._base import Plan, Query, mean, training_and_holdout
from mechanisms.oracles.guess_and_check import GuessAndCheck


class ReusableHoldout(GuessAndCheck, name="reusable_holdout"):
    """Answers from the training rows for as long as the holdout agrees within `tolerance`.

    Only a query that overfits the training rows costs a correction. Without `training`, the first half of
    `sample` trains and the second is held out, so the rows must not be sorted. This is the noise-free form
    of the idea of Dwork, Feldman, Hardt, Pitassi, Reingold and Roth (2015); `Thresholdout` is the noisy one.
    """

    def __init__(
        self,
        sample: ArrayLike,
        *,
        tolerance: float,
        corrections: int | None,
        training: ArrayLike | None = None,
    ) -> None:
        self._training, holdout = training_and_holdout(sample, training)
        super().__init__(holdout, tolerance=tolerance, corrections=corrections)

    @classmethod
    def for_plan(cls, sample: ArrayLike, plan: Plan) -> Self:
        """The tolerance is Bonferroni's band for the difference between the two parts' means."""
        training, holdout = training_and_holdout(sample, plan.training)
        bands = [bonferroni_bound(rows=len(part), models=plan.queries) for part in (training, holdout)]
        return cls(holdout, training=training, tolerance=math.hypot(*bands), corrections=plan.corrections)

    def _answer(self, query: Query, guess: float | None) -> float:
        return self._check(query, mean(query, self._training))
