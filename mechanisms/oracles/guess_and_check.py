"""Keep the transcript short by saying only "yes" to most queries."""

from typing import Self

from numpy.typing import ArrayLike

from mechanisms import _checks
from mechanisms.bounds import bonferroni_bound, guess_and_check_bound
from mechanisms.oracles._base import Oracle, Plan, Query, as_rows, mean


class GuessAndCheck(Oracle, name="guess_and_check"):
    """Repeats the analyst's guess if it is within `tolerance` of the sample mean, and corrects it if not.

    A correction is the mean, rounded to half the tolerance. The oracle halts once it has made `corrections`
    of them. With None it never halts, and its error bound just widens with each.
    """

    def __init__(self, sample: ArrayLike, *, tolerance: float, corrections: int | None) -> None:
        super().__init__(sample, corrections=corrections)
        self._tolerance = _checks.positive("tolerance", tolerance)
        self._step = self._tolerance / 2

    @classmethod
    def for_plan(cls, sample: ArrayLike, plan: Plan) -> Self:
        """The tolerance is Bonferroni's band, so that guessing the truth rarely costs a correction."""
        tolerance = bonferroni_bound(rows=len(as_rows("sample", sample)), models=plan.queries)
        return cls(sample, tolerance=tolerance, corrections=plan.corrections)

    def error_bound(self, *, confidence: float = 0.95) -> float:
        """`guess_and_check_bound` at the queries and corrections so far."""
        return guess_and_check_bound(
            rows=self.rows,
            queries=max(1, self.asked),
            corrections=self.corrected,
            tolerance=self._tolerance,
            step=self._step,
            confidence=confidence,
        )

    def _answer(self, query: Query, guess: float | None) -> float:
        if guess is None:
            raise ValueError("This oracle checks guesses: call ask(query, guess=...).")
        return self._check(query, guess)

    def _check(self, query: Query, guess: float) -> float:
        actual = mean(query, self._sample)
        if abs(guess - actual) <= self._tolerance:
            return guess
        self._corrected += 1
        return round(actual / self._step) * self._step
