"""Analysts that score binary features one by one, then let the promising ones vote.

A row is only its number, and a feature is drawn when it is needed, as whether it agrees with the label
on each row. So memory does not grow with rows times features. Analysts choose by the oracle's answers and
their own training rows alone. A tied vote scores half.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mechanisms import _checks
from mechanisms.analysts._session import OracleChoice, Point, Progress, Run, Session, checkpoints
from mechanisms.oracles import Plan, Query


def vote_on_noise(
    oracle: OracleChoice, *, rows: int, probes: int, seed: int = 0, progress: Progress = None
) -> Run:
    """Majority vote over `probes` coin flips, each reversed if it scored below chance.

    Labels are independent of the features, so the true accuracy is 50% throughout. Exact answers report
    about Φ(sqrt(2k / πn)) after k probes, which soon leaves the Bonferroni band.
    """
    rows, probes = _checks.count("rows", rows), _checks.count("probes", probes)
    data, noise = np.random.default_rng(_checks.count("seed", seed, least=0)).spawn(2)
    stops = checkpoints(probes)
    session = Session(oracle, np.arange(rows), Plan(queries=probes + len(stops), seed=noise), progress)

    def play() -> Iterator[Point]:
        margins, voters = np.zeros(rows), 0
        for probe in range(1, probes + 1):
            agrees = _feature(data, rows, 0.5)
            side = np.sign(session.ask(_lookup(agrees), guess=0.5) - 0.5)
            margins += side * (2.0 * agrees - 1)
            voters += bool(side)
            if probe in stops:
                reported = session.ask(_lookup(_outcomes(margins)), guess=0.5)
                yield session.point(features=voters, reported=reported, true=0.5)

    return session.run(play())


def select_variables(
    oracle: OracleChoice,
    *,
    rows: int,
    probes: int,
    keep: int = 500,
    informative: int = 0,
    seed: int = 0,
    progress: Progress = None,
) -> Run:
    """The Reusable Holdout experiment of Dwork et al. (2015), with coin flips for their normal variables.

    The analyst has `rows` training rows and the oracle as many more. Of `probes` variables, one is selected
    if both sides put its correlation with the label at 1/√rows or more, with the same sign. Then growing
    numbers of them vote, the best on the training rows first, up to `keep`. The first `informative`
    variables have a true correlation of 6/√rows; the others have none.
    """
    rows, probes = _checks.count("rows", rows), _checks.count("probes", probes)
    keep, seed = _checks.count("keep", keep), _checks.count("seed", seed, least=0)
    if _checks.count("informative", informative, least=0) > probes:
        raise ValueError(f"informative ({informative}) cannot exceed probes ({probes}).")
    accuracies = np.where(np.arange(probes) < informative, min(1, 0.5 + 3 / math.sqrt(rows)), 0.5)
    plan = Plan(queries=probes + len(checkpoints(keep)), training=np.arange(rows), seed=seed)
    session = Session(oracle, np.arange(rows, 2 * rows), plan, progress)

    def variable(index: int) -> NDArray[np.bool_]:
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
        return _feature(random, 2 * rows, accuracies[index])

    def score(values: NDArray[np.bool_] | _checks.Floats) -> tuple[float, float]:
        trained = float(values[:rows].mean())
        return trained, session.ask(_lookup(values), guess=trained)

    def play() -> Iterator[Point]:
        correlations = 2 * np.array([score(variable(index)) for index in range(probes)]) - 1
        chosen = _selected(correlations, 1 / math.sqrt(rows))[:keep]
        stops = checkpoints(len(chosen))
        margins, tally = np.zeros(2 * rows), np.ones(1)
        for voters, index in enumerate(chosen, start=1):
            side = np.sign(correlations[index, 0])
            margins += side * (2.0 * variable(index) - 1)
            right = 0.5 + side * (accuracies[index] - 0.5)
            tally = np.convolve(tally, [1 - right, right])  # the distribution of the number of right votes
            if voters in stops:
                true = float(tally @ _outcomes(np.linspace(-voters, voters, voters + 1)))
                yield session.point(features=voters, reported=score(_outcomes(margins))[1], true=true)

    return session.run(play())


def _selected(correlations: _checks.Floats, least: float) -> list[int]:
    """The variables that both sides back, the strongest on the training rows first."""
    trained, held_out = correlations.T
    backed = np.minimum(np.abs(trained), np.sign(trained) * held_out) >= least - 1e-12
    return sorted(map(int, np.flatnonzero(backed)), key=lambda index: -abs(trained[index]))


def _feature(random: np.random.Generator, rows: int, accuracy: float) -> NDArray[np.bool_]:
    if accuracy == 0.5:  # one random bit a row, and not sixty-four
        return random.integers(2, size=rows, dtype=np.bool_)
    return random.random(rows) < accuracy


def _outcomes(margins: _checks.Floats) -> _checks.Floats:
    return (np.sign(margins) + 1) / 2


def _lookup(values: NDArray[np.bool_] | _checks.Floats) -> Query:
    return lambda rows: values[rows]
