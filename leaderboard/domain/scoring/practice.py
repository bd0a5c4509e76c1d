"""Practice rows: they lie beside the holdout, and their exact score is free."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.domain.scoring import further_metrics, public_facts
from leaderboard.models import Competition, Holdout
from leaderboard.storage import files
from leaderboard.tables import Usage
from mechanisms.metrics import Kind
from mechanisms.metrics.combined import answers_of
from mechanisms.metrics.ragged import side_by_side

LEAST_ROWS_FOR_SCALE = 10


@dataclass(frozen=True)
class PracticeScore:
    rows: int
    value: float | None  # None where the metric is undefined on these rows
    further: list[further_metrics.Value]


def store(truth: NDArray[Any], usage: NDArray[np.int8]) -> str:
    """Copy the practice labels out, so that scoring them never opens the sealed store. '' if there are none."""
    (rows,) = np.nonzero(usage == Usage.PRACTICE)
    if not len(rows):
        return ""
    return files.put_array("practice", side_by_side({"row": rows.astype(np.int64), "truth": truth[rows]}))


@lru_cache(maxsize=8)
def _labelled(key: str) -> NDArray[Any]:
    return files.get_array(key)


def score(competition: Competition, holdout: Holdout, predictions: NDArray[Any]) -> PracticeScore | None:
    if not holdout.practice_key:
        return None
    labelled = _labelled(holdout.practice_key)
    layout, truth, predicted = public_facts.layout(holdout), labelled["truth"], predictions[labelled["row"]]
    value = public_facts.metric(competition, layout).value(truth, predicted)
    further = further_metrics.values(competition, layout, truth, predicted)
    return PracticeScore(len(labelled), value if math.isfinite(value) else None, further)


def warnings(holdout: Holdout, predictions: NDArray[Any]) -> list[str]:
    """Numbers on another scale than the practice labels are a slip that no file shows by itself."""
    if not holdout.practice_key or public_facts.layout(holdout).kind is not Kind.NUMBERS:
        return []
    truth = answers_of(_labelled(holdout.practice_key)["truth"])
    low, high = np.quantile(truth, [0.05, 0.95])
    if len(truth) < LEAST_ROWS_FOR_SCALE or (predictions.max() >= low and predictions.min() <= high):
        return []
    return [
        f"Nine in ten practice targets lie from {low:,.4g} to {high:,.4g}, and none of your predictions does. "
        "If you modelled a logarithm or a scaled target, turn it back."
    ]
