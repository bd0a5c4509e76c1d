"""Metrics of lists, text and masks, against other libraries and against slow and obvious code."""

import math
import random
from statistics import fmean

import jiwer
import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

from mechanisms import suggest_step
from mechanisms.metrics import Kind, UndefinedMetric, get_metric

from .cases import OPEN, TAGS

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::DeprecationWarning", "error::FutureWarning"
)

ITEMS = ["7", "007", "NA", "é", "exactly8", "exactly8+", "a_label_of_three_words", "x", "y", "z"]


def padded(rows, filler=""):
    width = max(1, *map(len, rows))
    return np.array([[*row, *[filler] * (width - len(row))] for row in rows])


def draw_lists(rng, rows, least=0):
    return [rng.choices(ITEMS, k=rng.randint(least, 6)) for _ in range(rows)]


def draw_masks(rng, rows):
    starts = (sorted(rng.sample(range(1, 60, 6), rng.randint(0, 5))) for _ in range(rows))
    return [
        [number for start in row for number in (start + rng.randint(0, 1), rng.randint(1, 5))]
        for row in starts
    ]


def draw(kind, rng, rows):
    if kind is Kind.MASKS:
        return padded(draw_masks(rng, rows), 0)
    if kind is Kind.TAGS:
        return padded([rng.choices(TAGS, k=rng.randint(1, 6)) for _ in range(rows)])
    lists = draw_lists(rng, rows, 1)
    return np.array([" ".join(row) for row in lists]) if kind is Kind.TEXT else padded(lists)


@pytest.mark.parametrize("k", [1, 3, 5])
def test_ranked_lists_agree_with_scikit_learn(k):
    rng = np.random.default_rng(k)
    scores, labels = rng.random((200, len(ITEMS))), rng.integers(len(ITEMS), size=200)
    relevant, ranked = rng.random(scores.shape) < 0.3, np.array(ITEMS)[np.argsort(-scores)]
    sets = padded([np.array(ITEMS)[row].tolist() for row in relevant])
    top = get_metric("top_k_accuracy", k=k)
    assert top.value(np.array(ITEMS)[labels], ranked) == pytest.approx(
        sk.top_k_accuracy_score(labels, scores, k=k)
    )
    assert top.value(labels, np.argsort(-scores)) == top.value(np.array(ITEMS)[labels], ranked)
    assert get_metric("ndcg_at_k", k=k).value(sets, ranked) == pytest.approx(
        sk.ndcg_score(relevant, scores, k=k)
    )
    some = relevant.any(axis=1)
    assert get_metric("map_at_k", k=10).value(sets[some], ranked[some]) == pytest.approx(
        sk.label_ranking_average_precision_score(relevant[some], scores[some])
    )


def test_recall_counts_every_true_item_even_beyond_k():
    truth, ranked = padded([["a", "b", "c", "d"]]), padded([["x", "c", "a", "b"]])
    assert get_metric("recall_at_k", k=3).value(truth, ranked) == 0.5
    assert [get_metric("mrr", k=k).value(truth, ranked) for k in (1, 3)] == [0, 0.5]


def test_a_repeat_takes_a_place_and_earns_nothing():
    truth, ranked = padded([["a", "b", "c", "d"], []]), padded([["a", "a", "b", "c"], ["a"]])
    assert get_metric("map_at_k", k=3).per_row(truth, ranked).tolist() == pytest.approx([(1 + 2 / 3) / 3, 0])
    best = 1 + 1 / math.log2(3) + 1 / 2
    assert get_metric("ndcg_at_k", k=3).per_row(truth, ranked).tolist() == pytest.approx([1.5 / best, 0])


@pytest.mark.parametrize("average", ["samples", "micro"])
def test_sets_agree_with_scikit_learn(average):
    rng, binarizer = random.Random(0), MultiLabelBinarizer().fit([ITEMS])
    truth, predicted = draw_lists(rng, 300), draw_lists(rng, 300)
    expected = sk.f1_score(*map(binarizer.transform, (truth, predicted)), average=average, zero_division=1)
    wider = np.strings.encode(padded(predicted)).astype("S50")
    assert get_metric(f"{average}_f1").value(padded(truth), wider) == pytest.approx(expected)


def test_edits_agree_with_jiwer():
    truth, predicted = (draw(Kind.TEXT, random.Random(seed), 2_100).tolist() for seed in (0, 1))
    arrays = np.array(truth), np.strings.encode(np.array(predicted))
    assert get_metric("wer").value(*arrays) == pytest.approx(jiwer.wer(truth, predicted))
    assert get_metric("levenshtein").value(*arrays) == pytest.approx(
        jiwer.cer(truth, predicted) * fmean(map(len, truth))
    )


@pytest.mark.parametrize(
    ("name", "answers", "given", "expected"),
    [
        ("levenshtein", ["kitten"], "sitting", 3),
        ("levenshtein", ["naïve", "x"], "naive", 1),
        ("exact_match", ["007", "seven"], " seven ", 1),
        ("exact_match", ["007", "Seven"], "7", 0),
        ("exact_match", ["seven\x1f"], "\tseven", 1),
        ("exact_match", ["seven"], "seven\u00a0", 1),
        ("levenshtein", ["ab", "abcd"], "  ", 2),
        ("token_f1", ["The Eiffel Tower", "Paris"], "an eiffel tower!", 1),
        ("token_f1", ["big big dog"], "big cat", 0.4),
        ("token_f1", [""], "the", 1),
        ("token_f1", [""], "dog", 0),
        ("wer", ["a b c d", "x"], "a b c", 0.25),
    ],
)
@pytest.mark.parametrize("stored", [np.array, np.strings.encode])
def test_the_right_answer_that_suits_best_counts(name, answers, given, expected, stored):
    assert get_metric(name).value(stored([answers]), stored([given])) == pytest.approx(expected)


def test_dice_is_the_f1_of_the_pixels():
    sides = [draw_masks(random.Random(seed), 200) for seed in (0, 1)]
    pixels = [
        [
            [start + step for start, size in zip(row[::2], row[1::2], strict=True) for step in range(size)]
            for row in side
        ]
        for side in sides
    ]
    images = map(MultiLabelBinarizer(classes=range(70)).fit_transform, pixels)
    expected = sk.f1_score(*images, average="samples", zero_division=1)
    assert get_metric("dice").value(*(padded(side, 0) for side in sides)) == pytest.approx(expected)
    whole = np.array([[1, 2**31 - 1]] * 2, np.int32)
    assert get_metric("dice").value(whole, whole) == 1


@pytest.mark.parametrize("name", OPEN)
@pytest.mark.slow
def test_errors_are_within_a_tenth_of_a_paired_bootstrap(name):
    metric, rng, rows = get_metric(name), random.Random(0), 80
    truth, first, second = (draw(metric.kind, rng, rows) for _ in range(3))
    first = np.where((np.arange(rows) % 2 == 0).reshape(-1, *[1] * (first.ndim - 1)), truth, first)
    if metric.kind is not Kind.MASKS:
        truth, first, second = map(np.strings.encode, (truth, first, second))  # as the site stores them
    resamples = np.random.default_rng(1).integers(rows, size=(400, rows))
    values = np.array([[metric.value(truth[r], model[r]) for model in (first, second)] for r in resamples])
    one, other = metric.score(truth, first), metric.score(truth, second)
    assert one.standard_error == pytest.approx(values[:, 0].std(), rel=0.1)
    assert one.paired_error(other) == pytest.approx(np.diff(values).std(), rel=0.1)


@pytest.mark.parametrize("name", OPEN)
def test_each_has_a_perfect_score_a_baseline_and_a_step(name):
    metric = get_metric(name)
    truth = draw(metric.kind, random.Random(0), 400)
    if metric.kind is Kind.RANKINGS:
        truth = padded([list(dict.fromkeys(filter(None, row)))[:5] for row in truth.tolist()])
    baseline, sign = metric.constant(truth, 400), 1 if metric.higher_is_better else -1
    assert metric.value(truth, truth) == pytest.approx(metric.perfect)
    rivals = [metric.value(truth, truth[[row] * 400]) for row in range(9)]
    assert sign * metric.value(truth, baseline) >= np.median(sign * np.array(rivals))
    error = metric.score(truth, metric.typical(truth)).standard_error
    assert error / 6 < suggest_step(metric, truth, baseline) < 2 * error
    assert math.isnan(metric.value(truth[:0], truth[:0]))


def test_the_baseline_of_a_ranking_is_the_commonest_items():
    truth = np.array([*"cccbbad"])
    assert get_metric("top_k_accuracy", k=2).constant(truth, 1).tolist() == [["c", "b"]]


@pytest.mark.parametrize("name", ["wer", "chrf", "rouge_l", "micro_f1", "map_at_k"])
def test_a_holdout_of_empty_answers_is_refused(name):
    with pytest.raises(UndefinedMetric, match="Add some"):
        get_metric(name).check(np.array(["", ""]))
