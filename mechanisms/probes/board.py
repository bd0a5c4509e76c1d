"""A simulated leaderboard, which records what it reports beside what is true."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..choose_step import suggest_grid
from ..grid import Grid
from ..ladder import Ladder
from ..metrics.base import Array, Floats
from ..rules import RECOMMENDED_RULE, Rule
from .holdouts import Holdout


@dataclass(frozen=True)
class Mechanism:
    """How a board answers: through a rule, or with exact scores if `rule` is None.

    Without a `step`, each trial takes the one that a competition would be offered. A rule that tapers
    starts from that step, unless it is given a whole Grid.
    """

    rule: str | type[Rule] | None = RECOMMENDED_RULE
    step: float | Grid | None = None


EXACT = Mechanism(rule=None)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One entrant's run. Index t holds the state after t submissions; index 0 is the baseline."""

    reported: Floats
    """The entrant's score on the board."""
    true: Floats
    """The true score of the submission that holds that place."""
    sealed: Floats
    """The best exact public score so far."""
    higher_is_better: bool

    @property
    def overfit(self) -> float:
        """How much the board flatters the entrant at the end."""
        return float(self._better_by(self.reported, self.true)[-1])

    @property
    def gain(self) -> float:
        """How far the entrant rose on the board."""
        return float(self._better_by(self.reported, self.reported[:1])[-1])

    @property
    def lag(self) -> float:
        """The most that the board ever trailed the entrant's best exact score."""
        return float(self._better_by(self.sealed, self.reported).max())

    def _better_by(self, first: Floats, second: Floats) -> Floats:
        return first - second if self.higher_is_better else second - first


class Answer(NamedTuple):
    """What an entrant learns from one submission."""

    score: float | None
    """The exact score or a new release; None for a stay, which tells no score."""
    climbed: bool


class Board:
    """One person's dealings with a board. Each of their `accounts` has a ladder of its own."""

    def __init__(self, holdout: Holdout, mechanism: Mechanism, *, submissions: int, accounts: int = 1):
        if submissions < 1 or accounts < 1:
            raise ValueError("A trial needs at least one submission and one account.")
        self._holdout = holdout
        metric, truth, rule = holdout.metric, holdout.truth, mechanism.rule
        self._sign = 1 if metric.higher_is_better else -1
        baseline = metric.score(truth, holdout.baseline)
        self.ladders: list[Ladder] = []
        if rule is not None:
            step = mechanism.step
            if not isinstance(step, Grid):
                grid = suggest_grid(
                    metric, truth, holdout.baseline, rule=rule, step=step, submissions=submissions
                )
                step = grid if grid.perfect is not None else grid.step
            self.ladders = [
                Ladder(baseline, step=step, rule=rule, higher_is_better=metric.higher_is_better)
                for _ in range(accounts)
            ]
        reported = self.ladders[0].release if self.ladders else baseline.value
        self._history = [(reported, holdout.true_score(holdout.baseline), baseline.value)]

    @property
    def reported(self) -> float:
        return self._history[-1][0]

    def submit(self, predicted: Array) -> Answer:
        """Send predictions; the accounts take turns."""
        metric, truth = self._holdout.metric, self._holdout.truth
        reported, true, sealed = self._history[-1]
        if self.ladders:
            ladder = self.ladders[(len(self._history) - 1) % len(self.ladders)]
            score, before = metric.score(truth, predicted), ladder.state.climbs
            ladder.submit(score)
            exact, climbed = score.value, ladder.state.climbs > before
            answer = Answer(ladder.release if climbed else None, climbed)
        else:
            exact = metric.value(truth, predicted)
            answer = Answer(exact, self._beats(exact, reported))
        if answer.score is not None and self._beats(answer.score, reported):
            reported, true = answer.score, self._holdout.true_score(predicted)
        self._history.append((reported, true, exact if self._beats(exact, sealed) else sealed))
        return answer

    def trajectory(self) -> Trajectory:
        reported, true, sealed = np.array(self._history).T
        return Trajectory(reported, true, sealed, self._holdout.metric.higher_is_better)

    def _beats(self, new: float, old: float) -> bool:
        return self._sign * (new - old) > 0
