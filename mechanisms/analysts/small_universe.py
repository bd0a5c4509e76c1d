"""An analyst whose rows take so few values that the Median mechanism can play too."""

from collections.abc import Iterator

import numpy as np

from mechanisms import _checks
from mechanisms.analysts._session import OracleChoice, Point, Progress, Run, Session, checkpoints
from mechanisms.oracles import Plan


def tune_classifier(
    oracle: OracleChoice, *, rows: int, probes: int, levels: int = 2, seed: int = 0, progress: Progress = None
) -> Run:
    """Random search for a classifier of one feature with `levels` values, and a binary label.

    The universe has 2 × `levels` cells, whose shares are drawn from the seed. A classifier is a chance of
    predicting 1 for each level. The analyst tries a random change to the best one so far, and keeps it if it
    is reported to be better. Each point is the best so far. With so few cells there is little to overfit:
    the thing to watch is how soon the corrections stop.
    """
    cells, probes = 2 * _checks.count("levels", levels), _checks.count("probes", probes)
    data, moves, noise = np.random.default_rng(_checks.count("seed", seed, least=0)).spawn(3)
    shares = data.dirichlet(np.ones(cells))
    sample = data.choice(cells, size=_checks.count("rows", rows), p=shares)
    session = Session(oracle, sample, Plan(queries=probes, cells=cells, seed=noise), progress)
    stops = checkpoints(probes)

    def play() -> Iterator[Point]:
        best, reported = np.full(levels, 0.5), 0.5  # a coin is right half the time on any data
        for probe in range(1, probes + 1):
            trial = np.clip(best + moves.normal(scale=0.1, size=levels), 0, 1)
            answer = session.ask(_accuracy_by_cell(trial).take, guess=reported)
            if answer > reported:
                best, reported = trial, answer
            if probe in stops:
                yield session.point(
                    features=1, reported=reported, true=float(shares @ _accuracy_by_cell(best))
                )

    return session.run(play())


def _accuracy_by_cell(chances: _checks.Floats) -> _checks.Floats:
    """The cells with label 0 come first."""
    return np.concatenate([1 - chances, chances])
