"""Comparing scores, whichever way the metric runs."""

import math
from collections.abc import Callable
from functools import lru_cache

from leaderboard.domain.scoring import public_facts
from leaderboard.models import Competition


def as_merit(competition: Competition, score: float | None) -> float:
    return merit_in(competition)(score)


def merit_in(competition: Competition) -> Callable[[float | None], float]:
    """Higher is better, and undefined is worst. The last digits depend on the order of a sum, so they go."""
    return merit_where(public_facts.higher_is_better(competition))


def merit_where(higher_is_better: bool) -> Callable[[float | None], float]:
    return _higher if higher_is_better else _lower


@lru_cache(maxsize=2**15)
def _higher(score: float | None) -> float:
    return -math.inf if score is None else float(f"{score:.13g}")


def _lower(score: float | None) -> float:
    return -math.inf if score is None else -_higher(score)
