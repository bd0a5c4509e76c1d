"""A Ladder that keeps its own state, for notebooks and simulations."""

import numpy as np
from numpy.typing import ArrayLike

from .choose_step import grid_from_losses, step_from_baseline, taper
from .grid import Grid
from .metrics import Score
from .rules import RECOMMENDED_RULE, Rule, get_rule, rule_type


class Ladder:
    """Releases a score only when a submission clearly beats the best so far.

    `baseline` and each submission are one loss a row, or a Score from any metric. Without a `step`,
    one is chosen from the baseline's spread; `suggest_step` does better where the metric is known.

    With no `rule`, it is the Ladder of a new competition: the step shrinks toward a loss of 0, or toward 1 for
    shares where higher is better. With a Score or a named rule, give the `perfect` score, or a Grid as the `step`.

    >>> ladder = Ladder(baseline=[1, 0] * 500)
    >>> ladder.submit([1, 0, 0, 0, 0] * 200)
    0.2
    >>> ladder.submit([0, 0, 0, 0, 0] + [1, 0, 0, 0, 0] * 199)
    0.2
    """

    def __init__(
        self,
        baseline: ArrayLike | Score,
        *,
        step: float | Grid | None = None,
        rule: str | type[Rule] | None = None,
        higher_is_better: bool = False,
        perfect: float | None = None,
    ) -> None:
        self._leader = _as_score(baseline)
        chosen = rule_type(rule or RECOMMENDED_RULE)
        if step is None:
            step = step_from_baseline(self._leader, rule=chosen)
        if chosen.tapers and not isinstance(step, Grid):
            if perfect is not None:
                step = taper(step, baseline=self._leader.value, perfect=perfect)
            elif rule is None and not isinstance(baseline, Score):
                step = grid_from_losses(np.asarray(baseline, float), step, higher_is_better=higher_is_better)
        self.rule = get_rule(chosen, step=step, higher_is_better=higher_is_better)
        self.state = self.rule.start(self._leader)

    @property
    def step(self) -> float:
        return self.rule.step

    @property
    def release(self) -> float:
        """The latest release: the baseline's rounded score until something climbs."""
        return self.state.release

    @property
    def least_gain(self) -> float:
        """The next climb needs more than this."""
        return self.rule.least_gain(self.state)

    def submit(self, losses: ArrayLike | Score) -> float:
        """Judge one submission, and return the release after it."""
        challenger = _as_score(losses)
        before, self.state = self.state, self.rule.judge(self.state, self._leader, challenger)
        if self.state.climbs > before.climbs:
            self._leader = challenger
        return self.release


def _as_score(losses: ArrayLike | Score) -> Score:
    return losses if isinstance(losses, Score) else Score.from_losses(losses)
