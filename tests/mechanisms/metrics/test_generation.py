"""BLEU and chrF against sacreBLEU, and ROUGE-L against rouge-score."""

import random
import subprocess
import sys
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

from mechanisms.metrics import Annotated, Choice, Ragged, UndefinedMetric, annotate, get_metric
from mechanisms.metrics.parameters import PARAMETERS

ASCII = [
    "the",
    "The",
    "cat",
    "sat",
    "it's",
    "3.5",
    "1,000",
    "well-known",
    "too.",
    "(so)",
    "&amp;",
    "a-\nb",
    "7-",
    "",
]
WORDS = [*ASCII, "naïve", "你好，世界", "«да»", "x\u2003y", "🙂"]


def draw(seed, words, *, rows=60, answers=1, most=12):
    """Each row's right answers, which are up to that many, and a prediction near one of them."""
    rng = random.Random(seed)

    def near(row):
        return [rng.choice(words) if rng.random() < 0.2 else word for word in row if rng.random() < 0.9]

    rows = [rng.choices(words, k=rng.randint(0, most)) for _ in range(rows)]
    truth = [[" ".join(near(row)) for _ in range(rng.randint(1, answers))] for row in rows]
    return truth, [" ".join(near(row)) for row in rows]


def sides(truth, predicted):
    is_single = max(map(len, truth)) == 1
    right = Ragged.from_texts([row[0] for row in truth]) if is_single else Ragged.from_lists(truth)
    return right, Ragged.from_texts(predicted)


def by_sacrebleu(name, truth, predicted, **options):
    streams = [[row[at] if at < len(row) else None for row in truth] for at in range(max(map(len, truth)))]
    return getattr(sacrebleu, f"corpus_{name}")(predicted, streams, **options).score


@pytest.mark.parametrize("answers", [1, 4])
@pytest.mark.parametrize(
    ("name", "options"),
    [("chrf", {}), *(("bleu", {"tokenize": each}) for each in PARAMETERS["tokenize"].choices)],
)
def test_corpus_scores_are_those_of_sacrebleu(name, options, answers, monkeypatch):
    monkeypatch.setattr("mechanisms.metrics.tokens._BATCH_BYTES", 2_000)
    # A few short rows lack runs of some length, where smoothing and the effective order decide.
    for seed, (rows, most) in enumerate([(60, 12), (60, 3), *[(1, 1), (1, 5), (2, 3), (3, 6)] * 6]):
        case = draw(seed, WORDS, rows=rows, answers=answers, most=most)
        expected = by_sacrebleu(name, *case, **options)
        assert get_metric(name, **options).value(*sides(*case)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_whole_weights_count_as_copies(name):
    truth, predicted = sides(*draw(0, WORDS))
    weights, metric = np.arange(60) % 4, get_metric(name)
    copies = np.arange(60).repeat(weights)
    assert Annotated(metric).value(annotate(truth, weights=weights / 1), predicted) == pytest.approx(
        metric.value(truth[copies], predicted[copies])
    )


@pytest.mark.parametrize("is_short", [False, True])
@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_an_influence_is_the_effect_of_one_more_copy_of_the_row(name, is_short):
    truth, predicted = draw(1, WORDS, rows=8)
    truth, predicted = sides(truth, [text[:-9] if is_short else f"{text} and so on" for text in predicted])
    metric, many = get_metric(name), np.tile(np.arange(8), 100)
    score = metric.score(truth, predicted)
    longer = (np.append(many, row) for row in range(8))
    effects = [(metric.value(truth[rows], predicted[rows]) - score.value) * len(rows) for rows in longer]
    assert score.influence == pytest.approx(effects, abs=0.02 * np.abs(effects).max())


@pytest.mark.parametrize("answers", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_rouge_l_is_that_of_rouge_score(seed, answers):
    truth, predicted = draw(seed, [*ASCII, "snake_case", "“quoted”", "so—then"], answers=answers, most=80)
    scores = map(RougeScorer(["rougeL"]).score_multi, truth, predicted)
    assert get_metric("rouge_l").value(*sides(truth, predicted)) == pytest.approx(
        fmean(each["rougeL"].fmeasure for each in scores), abs=1e-12
    )


@pytest.mark.parametrize(
    ("right", "given", "expected"),
    [
        ("Кошка спит дома.", "кошка дома", 0.8),
        ("für", "fär", 0),
        ("मुझे किताब दो", "मुझे कातिब दो", 2 / 3),
        ("我喜欢猫。", "我喜欢狗", 0.75),
        ("GPT很好", "gpt 好", 0.8),
    ],
)
def test_rouge_l_counts_words_in_any_script(right, given, expected):
    assert get_metric("rouge_l").value(np.array([right]), np.array([given])) == pytest.approx(expected)


def test_bleu_refuses_a_holdout_whose_words_it_cannot_find():
    chinese = np.array(["今天的天气非常好，我们去公园散步吧。", "他在 2024 年买了 3 本书"])
    with pytest.raises(UndefinedMetric, match="Set tokenize to zh"):
        get_metric("bleu").check(chinese)
    get_metric("bleu", tokenize="zh").check(chinese)
    get_metric("bleu").check(np.array(["今天 的 天气 非常 好"]))
    with pytest.raises(UndefinedMetric, match="no right answer is that long"):
        get_metric("bleu").check(np.array(["in New York", "yes"]))


def test_a_tokenizer_that_needs_a_download_is_refused():
    with pytest.raises(ValueError, match="one of 13a, intl, zh, char, none, not flores200"):
        Choice(("bleu",), {"tokenize": "flores200"})
    assert Choice(("bleu",), {"tokenize": "zh"}).summary.endswith("with the tokenizer zh.")


def test_sacrebleu_does_not_keep_a_whole_file_after_scoring():
    get_metric("bleu").value(*sides(*draw(0, WORDS, rows=1_500)))
    for tokenizer in type(sacrebleu.BLEU().tokenizer), TokenizerRegexp:
        assert tokenizer.__call__.cache_info().currsize <= 1_000


def test_listing_the_metrics_imports_none_of_their_libraries():
    code = "import sys, mechanisms; mechanisms.metrics.metric_types(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"sacrebleu", "regex", "rapidfuzz", "sklearn"}.isdisjoint(loaded.split())
