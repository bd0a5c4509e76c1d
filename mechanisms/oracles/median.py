"""Guess and check, with every small data set voting on the guess."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanisms import _checks
from mechanisms.oracles._base import Plan, Query, as_rows, evaluate
from mechanisms.oracles.guess_and_check import GuessAndCheck

_MOST_ENTRIES = 20_000_000  # candidates times cells; a query makes a float of each
_QUICK_ENTRIES = 1_000_000
_DEFAULT_TOLERANCES = (0.02, 0.05, 0.1, 0.2, 0.3)


class Median(GuessAndCheck, name="median"):
    """Answers any number of queries with at most log2(candidates) corrections.

    The idea is Roth and Roughgarden's (2010), here without their noise, so this is not private. Each row is
    one of the integers 0 to `cells` - 1. The candidates are all data sets of m rows, and the guess is the
    median of their answers. The sizes are derived here, for a tolerance τ:

    - Rounding the sample's shares to multiples of 1/m moves no query by more than cells/4m. With
      m ≥ cells/2τ, one candidate is therefore within τ/2 of the sample on every query.
    - A correction is within τ/4 of the sample, so that candidate is within 3τ/4 of it, and is kept.
    - A wrong median is more than 3τ/4 from the correction. It goes, with the half that lies beyond it.

    The number of candidates is exponential in `cells`, and sizes that cannot run are refused.
    """

    def __init__(self, sample: ArrayLike, *, cells: int, tolerance: float) -> None:
        super().__init__(sample, tolerance=tolerance, corrections=None)
        cells = _checks.count("cells", cells, least=2)
        rows = self._sample
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= cells:
            raise ValueError(f"Each row of the sample must be one integer from 0 to {cells - 1}.")
        if not _fits(cells, tolerance, _MOST_ENTRIES):
            raise ValueError(
                f"{cells} cells at a tolerance of {tolerance:g} need too many candidates to list. "
                "Use fewer cells or a larger tolerance."
            )
        self._universe = as_rows("universe", np.arange(cells))
        self._size = _candidate_rows(cells, tolerance)
        self._histograms = _histograms(cells, self._size)

    @classmethod
    def for_plan(cls, sample: ArrayLike, plan: Plan) -> Self:
        """The finest of a few round tolerances at which a query takes milliseconds."""
        if plan.cells is None:
            raise ValueError("The Median mechanism needs a small universe, and this study's is not small.")
        cells = _checks.count("cells", plan.cells, least=2)
        quick = (tolerance for tolerance in _DEFAULT_TOLERANCES if _fits(cells, tolerance, _QUICK_ENTRIES))
        return cls(sample, cells=cells, tolerance=next(quick, _DEFAULT_TOLERANCES[-1]))

    @property
    def candidates(self) -> int:
        """How many small data sets agree with every correction so far."""
        return len(self._histograms)

    def _answer(self, query: Query, guess: float | None) -> float:
        values = evaluate(query, self._universe)
        answers = self._histograms @ values / self._size
        middle = len(answers) // 2
        median = float(np.partition(answers, middle)[middle])
        answer = self._check(values.take, median)
        if answer != median:
            # A hair under 3τ/4, lest float error keep a wrong median. A spare row in m leaves room.
            reach = 0.75 * self._tolerance - 1e-15
            self._histograms = self._histograms[np.abs(answers - answer) < reach]
        return answer


def _candidate_rows(cells: int, tolerance: float) -> int:
    return math.ceil(cells / (2 * tolerance)) + 1


def _fits(cells: int, tolerance: float, entries: int) -> bool:
    """Whether cells × C(m + cells - 1, cells - 1) is within `entries`, giving up as soon as it is not."""
    size, total = _candidate_rows(cells, tolerance), cells
    for placed in range(1, cells):
        total = total * (size + placed) // placed
        if total > entries:
            return False
    return True


def _histograms(cells: int, size: int) -> NDArray[np.int32]:
    """Every way to put `size` rows into `cells` cells, one way to a row."""
    counts = np.empty((1, 0), dtype=np.int32)
    left = np.array([size])
    for _ in range(cells - 1):
        choices = left + 1
        taken = np.arange(choices.sum()) - np.repeat(choices.cumsum() - choices, choices)
        counts = np.column_stack([np.repeat(counts, choices, axis=0), taken.astype(np.int32)])
        left = np.repeat(left, choices) - taken
    return np.column_stack([counts, left.astype(np.int32)])
