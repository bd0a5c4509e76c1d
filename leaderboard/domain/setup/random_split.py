"""Dividing rows at random, by a seed that nobody sees and nothing keeps."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.tables import Usage

PRACTICE_SHARE, MOST_PRACTICE_ROWS = 0.1, 100
ENOUGH_PUBLIC_ROWS = 1000


def suggest_public_percent(test_rows: int) -> int:
    """Half, or more if that makes enough rows public and leaves about a third private."""
    # Drawing the practice rows class by class can take a few more public ones than their share.
    needed = math.ceil(100 * (ENOUGH_PUBLIC_ROWS + 5) / max(1, test_rows - MOST_PRACTICE_ROWS))
    return needed if 50 < needed <= 67 else 50


def assign_shares(
    rows: int,
    shares: Mapping[int, float],
    classes: NDArray[Any] | None = None,
    groups: NDArray[Any] | None = None,
    *,
    rng: np.random.Generator | None = None,
) -> NDArray[np.int8]:
    """Give each row one of the keys of `shares`, which sum to 1. Each class is divided in about those shares.

    Rows with equal `groups`, which are codes from 0, stay together and count under the class of one of them.
    """
    rng = rng or np.random.default_rng()
    ends = np.round(np.cumsum([*shares.values()]) * rows).astype(int)
    if groups is None:
        return _dealt(_spread(rows, classes, rng), list(shares), ends)
    sizes = np.bincount(groups)
    used, a_row = np.flatnonzero(sizes), np.empty(len(sizes), np.int32)
    a_row[groups] = np.arange(rows, dtype=np.int32)
    order = used[_spread(len(used), None if classes is None else classes[a_row[used]], rng)]
    ends = np.searchsorted(np.cumsum(sizes[order]) - sizes[order] / 2, ends)
    counts = np.diff(ends, prepend=0)
    for part, share in enumerate(shares.values()):
        if share and not counts[part] and counts.max() > 1:  # one large group has covered its whole share
            counts[counts.argmax()] -= 1
            counts[part] = 1
    return _dealt(order, list(shares), np.cumsum(counts))[groups]


def _spread(count: int, classes: NDArray[Any] | None, rng: np.random.Generator) -> NDArray[np.int32]:
    """A random order in which each class comes up at an even pace. Small types halve the memory that it takes."""
    order = np.arange(count, dtype=np.int32)
    rng.shuffle(order)
    if classes is None:
        return order
    order = order[np.argsort(classes[order], kind="stable")]
    sizes = np.unique(classes, return_counts=True)[1]
    pace = np.arange(count, dtype=np.float32)
    pace -= np.repeat((np.cumsum(sizes) - sizes).astype(np.float32), sizes)
    pace += rng.random(count, np.float32)
    pace /= np.repeat(sizes.astype(np.float32), sizes)
    return order[np.argsort(pace)]


def _dealt(order: NDArray[Any], keys: list[int], ends: NDArray[Any]) -> NDArray[np.int8]:
    dealt = np.empty(order.max() + 1, dtype=np.int8)
    dealt[order] = np.repeat(np.array(keys, np.int8), np.diff(ends, prepend=0))
    return dealt


def split_public_private(
    rows: int, public_share: float, classes: NDArray[Any] | None, groups: NDArray[Any] | None = None
) -> NDArray[np.int8]:
    return assign_shares(rows, {Usage.PUBLIC: public_share, Usage.PRIVATE: 1 - public_share}, classes, groups)


def add_practice_rows(
    usage: NDArray[np.int8], classes: NDArray[Any] | None, groups: NDArray[Any] | None
) -> NDArray[np.int8]:
    """Public and private rows give up a few, each in proportion."""
    rows = np.flatnonzero(np.isin(usage, [Usage.PUBLIC, Usage.PRIVATE]))
    if not len(rows):
        return usage
    share = min(PRACTICE_SHARE, MOST_PRACTICE_ROWS / len(rows))
    strata = (usage[rows] == Usage.PUBLIC) + (0 if classes is None else 2 * classes[rows].astype(np.int64))
    dealt = assign_shares(
        len(rows), {1: share, 0: 1 - share}, strata, None if groups is None else groups[rows]
    )
    changed = usage.copy()
    changed[rows[dealt == 1]] = Usage.PRACTICE
    return changed
