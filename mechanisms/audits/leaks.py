"""Membership inference on a leaderboard: who did implausibly well on the public rows?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanisms import _checks
from mechanisms._checks import Floats, Seed
from mechanisms.audits._ranks import quantiles
from mechanisms.audits.membership import Membership, threshold_inference

_ENTRIES_AT_ONCE = 8_000_000


@dataclass(frozen=True, kw_only=True)
class LeakEvidence:
    """What one test says of one entrant."""

    membership: Membership
    """How well the entrant's losses tell public rows from private ones, at 1% false positives."""
    z: float
    """The advantage on public rows, in standard errors."""
    p_value: float
    """The chance that any entrant of an honest class reaches this z on either test. Needs no correction."""


@dataclass(frozen=True, kw_only=True)
class LeakFinding:
    """Evidence about one entrant, and not proof."""

    threshold: LeakEvidence
    shadow: LeakEvidence | None
    """None where there is no other entrant to compare with."""
    flagged: bool


def leak_audit(
    losses: ArrayLike, *, public: ArrayLike, false_alarm: float = 0.01, draws: int = 1999, seed: Seed = 0
) -> list[LeakFinding]:
    """A finding for each entrant, from a matrix of losses (entrants by rows) and a mask of the public rows.

    The threshold test compares the ranks of an entrant's losses on public and private rows. The shadow test
    first removes the part that the other entrants' ranks predict, which is how hard each row is.

    The split is redrawn `draws` times, and each z is compared with the largest z of any entrant on either
    test. If the real split was uniformly random and no prediction depends on it, the real split is just one
    more draw, so anyone at all is flagged with probability at most `false_alarm`, at any size.

    A split by time or source voids that. Fitting the board by probing shows up just as a leak does, and
    someone who knows labels on both sides does not show up at all.
    """
    matrix = _checks.array("losses", losses, dimensions=2)
    mask = _checks.split("public", public, rows=matrix.shape[1])
    if _checks.positive("false_alarm", false_alarm, below=1) < 1 / (_checks.count("draws", draws) + 1):
        raise ValueError(f"{draws} draws are too few to flag anyone at a false_alarm of {false_alarm:g}.")
    scores = _scores(matrix)
    advantages = _advantages(scores, mask[None, :])[:, 0]
    by_chance = _largest_by_chance(scores, mask, draws, seed)
    evidence = [
        LeakEvidence(
            membership=threshold_inference(score, members=mask),
            z=float(z),
            # Discrete losses tie often, and a tie lost to float error would count against the entrant.
            p_value=(1 + int(np.count_nonzero(by_chance >= z - 1e-9))) / (draws + 1),
        )
        for score, z in zip(scores, advantages, strict=True)
    ]
    entrants = len(matrix)
    return [_finding(evidence[entrant::entrants], false_alarm) for entrant in range(entrants)]


def _finding(tests: list[LeakEvidence], false_alarm: float) -> LeakFinding:
    return LeakFinding(
        threshold=tests[0],
        shadow=tests[1] if len(tests) > 1 else None,
        flagged=any(test.p_value <= false_alarm for test in tests),
    )


def _scores(losses: Floats) -> Floats:
    """Standardised losses, made without sight of the split: all threshold tests, then all shadow tests."""
    entrants, rows = losses.shape
    scores = np.empty((2 * entrants if entrants > 1 else 1, rows))
    ranks, residuals = scores[:entrants], scores[entrants:]
    for entrant, own in enumerate(losses):
        ranks[entrant] = _standardised(quantiles(own))
    total = ranks.sum(axis=0)
    for own, residual in zip(ranks, residuals, strict=False):
        difficulty = _standardised(total - own)
        # With a negative slope, other entrants' leaks would count against this one.
        slope = max(0.0, float(own @ difficulty) / rows)
        residual[:] = _standardised(own - slope * difficulty)
    return scores


def _standardised(values: Floats) -> Floats:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-9 else np.zeros_like(values)


def _advantages(scores: Floats, splits: NDArray[np.bool_]) -> Floats:
    """Tests by splits: minus the public total, over its exact standard deviation under a random split."""
    rows, chosen = splits.shape[1], int(splits[0].sum())
    return (scores @ splits.T.astype(np.float64)) / -np.sqrt(chosen * (rows - chosen) / (rows - 1))


def _largest_by_chance(scores: Floats, public: NDArray[np.bool_], draws: int, seed: Seed) -> Floats:
    random = np.random.default_rng(seed)
    rows, chosen = len(public), int(public.sum())
    batch = max(1, _ENTRIES_AT_ONCE // rows)
    largest = []
    for start in range(0, draws, batch):
        splits = np.zeros((min(batch, draws - start), rows), dtype=np.bool_)
        for split in splits:
            split[random.choice(rows, chosen, replace=False, shuffle=False)] = True
        largest.append(_advantages(scores, splits).max(axis=0))
    return np.concatenate(largest)
