"""Practice rows: they lie beside the holdout, and their exact score is free."""

import hashlib
import math
import time
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from django.core.cache import caches
from numpy.typing import NDArray

from leaderboard.domain.core import missing_plug_ins
from leaderboard.domain.scoring import further_metrics, public_facts
from leaderboard.models import Competition, Holdout
from leaderboard.storage import files
from leaderboard.storage.memory_cache import MemoryCache
from leaderboard.tables import Usage, check_spelling
from mechanisms.metrics import Kind, Metric, UndefinedMetric
from mechanisms.metrics.base import Answers
from mechanisms.metrics.combined import answers_of
from mechanisms.metrics.ragged import side_by_side

OPENING = "On the practice rows"
LEAST_ROWS = 10
LEAST_ROWS_TO_SHUFFLE = 30  # on fewer, a sound file would often lose to a lucky order
_MOST_ROWS_SHUFFLED = 500
_SHUFFLES = 39  # a file in a random order beats them all once in 40 times
_SHUFFLING_SECONDS = 1.0  # for a scoring file or a plug-in, which may be slow


@dataclass(frozen=True)
class PracticeScore:
    rows: int
    value: float | None  # None where the metric is undefined on these rows
    further: list[further_metrics.Value]
    constant: float | None  # the score of the best constant prediction on these rows


def store_labels(truth: NDArray[Any], usage: NDArray[np.int8]) -> str:
    """Copy the practice labels out, so that scoring them never opens the sealed store. '' if there are none."""
    (rows,) = np.nonzero(usage == Usage.PRACTICE)
    if not len(rows):
        return ""
    return files.put_array("practice", side_by_side({"row": rows.astype(np.int64), "truth": truth[rows]}))


_labelled = MemoryCache(files.get_array, lambda each: each.nbytes, 32 * 2**20)


def compute_score(
    competition: Competition, holdout: Holdout, predictions: NDArray[Any]
) -> PracticeScore | None:
    if not holdout.practice_key:
        return None
    labelled = _labelled(holdout.practice_key)
    layout, truth, predicted = (
        public_facts.get_layout(holdout),
        labelled["truth"],
        predictions[labelled["row"]],
    )
    metric = public_facts.get_metric(competition, layout)
    value = metric.value(truth, predicted)
    further = further_metrics.compute_values(competition, layout, truth, predicted)
    return PracticeScore(
        len(labelled),
        value if math.isfinite(value) else None,
        further,
        _constant(competition, holdout, metric),
    )


def _constant(competition: Competition, holdout: Holdout, metric: Metric) -> float | None:
    """The baseline's own predictions come from the public labels, so this one is made from the practice labels.

    It is the same for every upload. An undefined score is not kept, since a scoring file may only have been slow.
    """
    scoring = competition.scoring
    digest = hashlib.sha256(repr((scoring, scoring.file and scoring.file.source)).encode()).hexdigest()
    name = f"practice:{holdout.practice_key}:{digest}"
    if (value := caches["process"].get(name)) is None:
        truth = _labelled(holdout.practice_key)["truth"]
        try:
            metric.check(truth)
            value = metric.value(truth, metric.constant(truth, len(truth)))
        except UndefinedMetric:
            return None
        if not math.isfinite(value):
            return None
        caches["process"].set(name, value)
    return float(value)


def check_score(competition: Competition, holdout: Holdout, predictions: NDArray[Any]) -> list[str]:
    """For a file that does no better than a constant, or than its own predictions in a random order."""
    if not holdout.practice_key or len(labelled := _labelled(holdout.practice_key)) < LEAST_ROWS:
        return []
    metric = public_facts.get_metric(competition, public_facts.get_layout(holdout))
    truth, predicted = labelled["truth"], predictions[labelled["row"]]
    value, constant = metric.value(truth, predicted), _constant(competition, holdout, metric)
    if constant is None or not math.isfinite(value) or value == metric.perfect:
        return []
    seconds = _SHUFFLING_SECONDS if missing_plug_ins.has_custom_metric(competition) else math.inf
    if public_facts.to_loss(competition, value) >= public_facts.to_loss(competition, constant):
        verdict = (
            f"no better than the baseline of giving every row the same answer, which scores {constant:,.4g}"
        )
    elif len(truth) >= LEAST_ROWS_TO_SHUFFLE and _is_matched_by_a_shuffle(metric, truth, predicted, seconds):
        verdict = "which the same predictions can get by luck in a random order"
    else:
        return []
    return [
        f"{OPENING}, this file scores {value:,.4g}, {verdict}. A usual cause is the order of the rows: check that "
        "each prediction is still beside its own id, and that no classes are swapped. "
        "A correct but weak model can get this warning too."
    ]


def _is_matched_by_a_shuffle(
    metric: Metric, truth: NDArray[Any], predicted: NDArray[Any], seconds: float
) -> bool:
    """A shuffled file beats a constant half of the time under AUC, or where the classes are even.

    Fewer shuffles, once the time is up, let more such files through and doubt no more sound ones.
    """
    until = time.monotonic() + seconds
    chance, sign = np.random.default_rng(0), 1 if metric.higher_is_better else -1
    rows = np.sort(chance.permutation(len(truth))[:_MOST_ROWS_SHUFFLED])
    truth = truth[rows]
    own = sign * metric.value(truth, predicted[rows])
    in_time = takewhile(lambda _: time.monotonic() < until, range(_SHUFFLES))
    return any(sign * metric.value(truth, predicted[chance.permutation(rows)]) >= own for _ in in_time)


def check_scale(holdout: Holdout, predictions: NDArray[Any]) -> list[str]:
    """Numbers on another scale than the practice labels are a slip that no file shows by itself."""
    if not holdout.practice_key or public_facts.get_layout(holdout).kind is not Kind.NUMBERS:
        return []
    truth = answers_of(_labelled(holdout.practice_key)["truth"])
    low, high = np.quantile(truth, [0.05, 0.95])
    if len(truth) < LEAST_ROWS or (predictions.max() >= low and predictions.min() <= high):
        return []
    return [
        f"Nine in ten answers of the practice rows lie from {low:,.4g} to {high:,.4g}, "
        "and none of your predictions does. If you modelled a logarithm or a scaled target, "
        "convert your predictions back."
    ]


def check_items(competition: Competition, holdout: Holdout, predictions: Answers) -> list[str]:
    """The holdout's items are sealed, so only the practice labels can show that `Joy` should be `joy`."""
    if not holdout.practice_key or len(labelled := _labelled(holdout.practice_key)) < LEAST_ROWS:
        return []
    layout, choice = public_facts.get_layout(holdout), public_facts.get_metric_type(competition)
    if not layout.kind.is_open:
        return []
    return check_spelling(
        layout, choice, labelled["truth"], predictions[labelled["row"]], "the practice rows"
    )


def check_tags(holdout: Holdout, predictions: Answers) -> list[str]:
    """A model's tokenizer may split words, and then every later tag of the row stands at the wrong word."""
    if not holdout.practice_key or public_facts.get_layout(holdout).kind is not Kind.TAGS:
        return []
    labelled = _labelled(holdout.practice_key)
    words, tags = answers_of(labelled["truth"]).sizes, predictions[labelled["row"]].sizes
    if not (uneven := int((words != tags).sum())):
        return []
    return [
        f"In {uneven:,} of the {len(words):,} practice rows, the number of your tags is not the number of words. "
        "Give one tag for each word: none for padding, and none for a piece of a word."
    ]
