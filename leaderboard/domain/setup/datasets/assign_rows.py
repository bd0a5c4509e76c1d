"""Which rows of a data set go to train.csv, and which become practice, public and private rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.setup import random_split
from leaderboard.domain.setup.datasets.plan import Columns, Plan
from leaderboard.domain.setup.datasets.survey import Survey
from leaderboard.tables import BadFile, Usage, arrays, read_times

TRAIN = -1
MIN_ROWS = 40
MIN_GROUPS = 6


def assign_usage(
    found: Survey, columns: Columns, plan: Plan, rng: np.random.Generator
) -> tuple[NDArray[np.int8], list[str]]:
    """Each row's Usage or TRAIN, and warnings."""
    if not (0 < plan.test_share < 1 and 0 < plan.public_share <= 1):
        raise Refusal(
            "bad_share", "The test share is above 0% and below 100%, and the public share at most 100%."
        )
    rows = len(found.table)
    if rows < MIN_ROWS:
        raise Refusal(
            "too_small", f"The data set has {rows} rows with an answer. A split needs at least {MIN_ROWS}."
        )
    groups, classes = _groups(found, columns, plan), _classes(found, columns)
    test_share = plan.test_share
    if columns.time is None:
        shares = {key: share * test_share for key, share in _shares(rows * test_share, groups, plan).items()}
        return random_split.assign_shares(
            rows, {TRAIN: 1 - test_share} | shares, classes, groups, rng=rng
        ), []
    times = read_times(found.table.grid(), found.cells[columns.time])
    test = np.flatnonzero(_latest(times, groups, test_share))
    usage = np.full(rows, TRAIN, np.int8)
    groups, classes = (None if codes is None else codes[test] for codes in (groups, classes))
    usage[test] = random_split.assign_shares(
        len(test), _shares(len(test), groups, plan), classes, groups, rng=rng
    )
    early = int((times[test] < times[usage == TRAIN].max()).sum())
    overlap = (
        f"Each group went by its latest row, so {early:,} test rows are older than the last row of train.csv. "
        "For a clean cut in time, name no group."
    )
    return usage, [overlap] if early else []


def _groups(found: Survey, columns: Columns, plan: Plan) -> NDArray[Any] | None:
    if columns.group is not None:
        if plan.keeps_repeats_together:
            raise Refusal("two_groupings", "Keep either the groups or the repeated rows together, not both.")
        cells = arrays.trimmed(found.cells[columns.group])
        cure = "Give each row its group, or a name of its own."
        if problems := found.table.grid().problem(arrays.lengths(cells) == 0, None, "no group", cure):
            raise BadFile(problems)
        groups = arrays.distinct(cells)[1]
    elif plan.keeps_repeats_together:
        groups = np.unique(found.fingerprints, return_inverse=True)[1]
    else:
        return None
    if (count := groups.max() + 1) < MIN_GROUPS:
        raise Refusal(
            "few_groups",
            f"The rows form only {count} groups. Keeping each on one side needs at least {MIN_GROUPS}.",
        )
    return groups


def _classes(found: Survey, columns: Columns) -> NDArray[Any] | None:
    """A code for each mixture of classes that the targets have. Quantities, lists and texts are dealt blindly."""
    codes = None
    for place, metric in columns.targets.items():
        if metric.kind.has_classes or metric.single_truth:
            values, own = arrays.distinct(arrays.trimmed(found.cells[place]))
            codes = (
                own
                if codes is None
                else np.unique(codes * np.int64(len(values)) + own, return_inverse=True)[1]
            )
    return codes


def _shares(test_rows: float, groups: NDArray[Any] | None, plan: Plan) -> dict[int, float]:
    can_spare = groups is None or len(np.unique(groups)) >= MIN_ROWS
    practice = (
        min(random_split.PRACTICE_SHARE, random_split.MOST_PRACTICE_ROWS / test_rows) if can_spare else 0
    )
    return {
        Usage.PRACTICE: practice,
        Usage.PUBLIC: (1 - practice) * plan.public_share,
        Usage.PRIVATE: (1 - practice) * (1 - plan.public_share),
    }


def _latest(times: NDArray[Any], groups: NDArray[Any] | None, share: float) -> NDArray[np.bool_]:
    """As near to the share as a cut between two moments comes."""
    if groups is not None:
        last = np.full(groups.max() + 1, times.min())
        np.maximum.at(last, groups, times)
        times = last[groups]
    moments, counts = np.unique(times, return_counts=True)
    if len(moments) < 2:
        cause = "Every row has the same time" if groups is None else "Every group ends at the same time"
        raise Refusal("one_time", f"{cause}, so none is later than another. Split without that column.")
    earlier = np.cumsum(counts[:-1])
    return times > moments[abs(earlier - (1 - share) * len(times)).argmin()]
