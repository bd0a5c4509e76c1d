"""Uneven rows score as slow and obvious code does, in either form, and cost what they hold."""

import math
import random
import tracemalloc
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from rapidfuzz.distance import LCSseq
from seqeval.metrics.sequence_labeling import get_entities

from mechanisms.metrics import (
    Annotated,
    Choice,
    KaggleMetric,
    Kind,
    Ragged,
    RowMean,
    Target,
    annotate,
    get_metric,
)
from mechanisms.metrics.combined import Padded
from mechanisms.metrics.padding import padded

from .cases import OPEN, TAGS

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::DeprecationWarning", "error::FutureWarning"
)

K = 12
WORDS = ["x", "07", "é", "exactly8", "exactly8z", "sixteen" * 2 + "xy", "sixteen" * 2 + "xyz", "long" * 20]


def draw(kind, rng, rows):
    sizes = rng.choices([0, 1, 2, 3, 9, 40], [3, 9, 9, 6, 2, 1], k=rows)
    if kind is Kind.MASKS:
        starts = (sorted(rng.sample(range(1, 200, 4), size)) for size in sizes)
        return [[number for start in row for number in (start, rng.randint(1, 4))] for row in starts]
    lists = [rng.choices(TAGS if kind is Kind.TAGS else WORDS, k=size) for size in sizes]
    return [" ".join(row[:9]) for row in lists] if kind is Kind.TEXT else lists


def ragged(kind, rows):
    if kind is Kind.MASKS:
        numbers = np.array([number for row in rows for number in row], np.int32)
        return Ragged.from_sizes(numbers, np.array(list(map(len, rows))))
    return Ragged.from_texts(rows) if isinstance(rows[0], str) else Ragged.from_lists(rows)


def edits(first, second):
    row = list(range(len(second) + 1))
    for done, one in enumerate(first, 1):
        above, row = row, [done]
        for place, other in enumerate(second):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (one != other)))
    return row[-1]


def f1_parts(right, given):
    return 2 * (Counter(right) & Counter(given)).total(), len(right) + len(given)


def f1(right, given):
    shared, both = f1_parts(right, given)
    return shared / both if both else 1


def hits(right, given):
    return [place + 1 for place, item in enumerate(given[:K]) if item in right and given.index(item) == place]


def gain(places):
    return sum(1 / math.log2(1 + place) for place in places)


def pixels(mask):
    return [pixel for at in range(0, len(mask), 2) for pixel in range(mask[at], mask[at] + mask[at + 1])]


ROW_VALUES = {
    "top_k_accuracy": lambda right, given: bool(hits(right, given)),
    "map_at_k": lambda right, given: (
        sum(n / at for n, at in enumerate(hits(right, given), 1)) / max(1, len(set(right)))
    ),
    "ndcg_at_k": lambda right, given: gain(hits(right, given)) / max(1, gain(range(1, 1 + len(set(right))))),
    "mrr": lambda right, given: 1 / min(hits(right, given), default=math.inf),
    "recall_at_k": lambda right, given: len(hits(right, given)) / max(1, len(set(right))),
    "samples_f1": lambda right, given: f1(set(right), set(given)),
    "exact_match": lambda right, given: float(right == given),
    "token_f1": lambda right, given: f1(right.split(), given.split()),
    "rouge_l": lambda right, given: (
        2 * LCSseq.similarity(right.split(), given.split()) / max(1, len(f"{right} {given}".split()))
    ),
    "levenshtein": edits,
    "dice": lambda right, given: f1(pixels(right), pixels(given)),
}
ROW_PARTS = {
    "micro_f1": lambda right, given: f1_parts(set(right), set(given)),
    "span_f1": lambda right, given: f1_parts(get_entities(right), get_entities(given)),
    "wer": lambda right, given: (edits(right.split(), given.split()), len(right.split())),
}


def obvious(name, truth, predicted):
    if name in ROW_VALUES:
        return fmean(map(ROW_VALUES[name], truth, predicted))
    if name in ("bleu", "chrf"):
        return getattr(sacrebleu, f"corpus_{name}")(predicted, [truth]).score
    above, below = zip(*map(ROW_PARTS[name], truth, predicted), strict=True)
    return sum(above) / sum(below)


def make(name):
    return get_metric(name, **{"k": K} if "k" in get_metric(name).uses else {})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", OPEN)
def test_any_rows_of_uneven_answers_score_as_obvious_code_does_padded_or_not(name, seed, monkeypatch):
    for limit in (
        "items._CACHED_ITEMS",
        "fingerprints._CACHED_ITEMS",
        "masks._CACHED_NUMBERS",
        "text._BATCH_BYTES",
        "tokens._BATCH_BYTES",
    ):
        monkeypatch.setattr(f"mechanisms.metrics.{limit}", 8 ** (seed + 1))
    metric, rng = make(name), random.Random(seed)
    truth, others = draw(metric.kind, rng, 90), draw(metric.kind, rng, 90)
    predicted = [rng.choice(pair) for pair in zip(truth, others, strict=True)]
    rows = np.array(rng.choices(range(90), k=60))
    sides = [ragged(metric.kind, side) for side in (truth, predicted)]
    score = metric.score(*(side[rows] for side in sides))
    assert score.value == pytest.approx(
        obvious(name, *([side[row] for row in rows] for side in (truth, predicted)))
    )
    of_arrays = metric.score(*(padded(metric.kind, side)[rows] for side in sides))
    assert (of_arrays.value, of_arrays.influence.tolist()) == (score.value, score.influence.tolist())


@pytest.mark.parametrize(("name", "best"), [("exact_match", max), ("token_f1", max), ("levenshtein", min)])
def test_each_row_has_its_own_number_of_right_texts(name, best):
    rng = random.Random(0)
    truth = [draw(Kind.TEXT, rng, rng.choice([1, 1, 2, 7])) for _ in range(30)]
    predicted = [rng.choice([*row, "x"]) for row in truth]
    expected = [
        best(ROW_VALUES[name](right, given) for right in row)
        for row, given in zip(truth, predicted, strict=True)
    ]
    for form in Ragged.from_lists(truth), padded(Kind.TEXT, Ragged.from_lists(truth)):
        assert get_metric(name).per_row(form, Ragged.from_texts(predicted)).tolist() == pytest.approx(
            expected
        )


@pytest.mark.parametrize("name", OPEN)
@pytest.mark.slow
def test_one_long_row_takes_no_room_in_the_others(name):
    metric, rows = Annotated(make(name)), 3_000
    short, long = {
        Kind.TEXT: ("x", "xy " * 1_600),
        Kind.MASKS: ([1, 1], [number for run in range(10_000) for number in (1 + 2 * run, 1)]),
    }.get(metric.kind, (["x"], [f"{item:0200}" for item in range(1_000)]))
    answers = ragged(metric.kind, [long, *[short] * (rows - 1)])
    truth = annotate(answers, groups=np.arange(rows) // 2)
    metric.value(truth[1:3], answers[1:3])  # imports what it needs
    tracemalloc.start()
    for predicted in answers, metric.constant(truth, rows), metric.typical(truth):
        metric.score(truth, predicted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2**20  # padded, the least of these takes 14 MB


class FirstItem(RowMean):
    """As a plug-in may be written: for bytes, in rows of one width."""

    name, title, summary, kind, higher_is_better = "first_item", "First item", "", Kind.RANKINGS, True

    def per_row(self, truth, predicted):
        return np.strings.decode(truth[:, 0]) == np.strings.decode(predicted[:, 0])


def test_a_plug_in_gets_padded_arrays_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(Choice, "types", (FirstItem,))
    metric = Choice(("accuracy",)).build([Target("y")])
    truth, predicted = Ragged.from_lists([["a"], ["b"], ["b"]]), Ragged.from_lists([["a", "b"], [], ["c"]])
    assert isinstance(metric, Padded)
    assert metric.score(truth, predicted).value == pytest.approx(1 / 3)
    assert metric.constant(truth, 2).tolist() == [["b"], ["b"]]
    monkeypatch.setattr("mechanisms.metrics.combined.MOST_PADDED_BYTES", 5)
    assert math.isnan(metric.value(truth, predicted))


@pytest.mark.parametrize(
    ("kind", "rows", "cells"),
    [
        (Kind.TEXT, [["é a", "b"], [""]], ["é a", ""]),
        (Kind.SETS, [["a", "é"], []], ["a é", ""]),
        (Kind.MASKS, [[1, 2, 7, 1], []], ["1 2 7 1", ""]),
    ],
)
def test_a_metric_in_kaggles_form_gets_cells_as_text(kind, rows, cells):
    def score(solution, submission, _):
        return solution.target.tolist() == submission.target.tolist() == cells

    metric = type("Cells", (KaggleMetric,), {"name": "cells", "kind": kind, "function": score})()
    assert metric.value(ragged(kind, rows), padded(kind, ragged(kind, rows))) == 1
