"""The control: no protection at all."""

from typing import Self

from numpy.typing import ArrayLike

from mechanisms import _checks
from mechanisms.bounds import hoeffding_bound
from mechanisms.oracles._base import Oracle, Plan, Query, mean


class Empirical(Oracle, name="empirical"):
    """Answers with the exact sample mean."""

    @classmethod
    def for_plan(cls, sample: ArrayLike, plan: Plan) -> Self:
        return cls(sample)

    def error_bound(self, *, confidence: float = 0.95) -> float:
        """Hoeffding's bound for the first answer, then 1: one exact mean can spell out the whole sample."""
        _checks.failure(confidence)
        return hoeffding_bound(rows=self.rows, confidence=confidence) if self.asked <= 1 else 1.0

    def _answer(self, query: Query, guess: float | None) -> float:
        return mean(query, self._sample)
