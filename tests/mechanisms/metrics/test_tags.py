"""Span F1, against seqeval."""

import random

import pytest
from seqeval.metrics import f1_score

from mechanisms import suggest_step
from mechanisms.metrics import Ragged, UndefinedMetric, get_metric

BIO = ["O", "O", "B-PER", "I-PER", "I-PER", "B-LOC", "I-LOC"]
SCHEMES = {
    "BIO": BIO,
    "IOBES": [*BIO, "E-PER", "S-PER", "E-LOC", "S-LOC"],
    "no types": ["O", "B", "I"],
    "underscores": ["O", "B_movie", "I_movie", "B_release_year", "I_release_year"],
}


def span_f1(truth, predicted):
    return get_metric("span_f1").value(Ragged.from_lists(truth), Ragged.from_lists(predicted))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.filterwarnings("ignore:.*seems not to be NE tag")
def test_any_tags_score_as_in_seqeval(scheme, seed):
    rng, tags = random.Random(seed), SCHEMES[scheme]
    truth = [rng.choices(tags, k=rng.randint(0, 9)) for _ in range(150)]
    predicted = [[tag if rng.random() < 0.8 else rng.choice(tags) for tag in row] for row in truth]
    assert span_f1(truth, predicted) == pytest.approx(f1_score(truth, predicted), abs=1e-12)


@pytest.mark.parametrize(
    ("right", "given", "expected"),
    [
        ("B-PER I-PER O B-LOC", "B-LOC O I-PER B-PER", 0),
        ("B_movie I_movie", "B-movie I-movie", 1),
        ("U-PER U-PER B-LOC L-LOC", "B-PER B-PER B-LOC I-LOC", 1),
        ("B-LOC M-LOC E-LOC", "b-LOC i-LOC i-LOC", 1),
        ("B-PER O O", "B-PER", 1),
        ("B-PER O", "B-PER O B-LOC", 2 / 3),
        ("B-PER", "", 0),
    ],
)
def test_spans_are_compared_by_their_places(right, given, expected):
    assert span_f1([right.split()], [given.split()]) == pytest.approx(expected)


def test_a_holdout_without_spans_is_refused():
    with pytest.raises(UndefinedMetric, match="every tag is O"):
        get_metric("span_f1").check(Ragged.from_lists([["O", "O"], []]))


def test_the_step_is_below_the_error_of_a_model_that_errs_word_by_word():
    rng, metric = random.Random(0), get_metric("span_f1")
    rows = [rng.choices(BIO, k=30) for _ in range(500)]
    guesses = [[tag if rng.random() < 0.8 else rng.choice(BIO) for tag in row] for row in rows]
    truth = Ragged.from_lists(rows)
    error = metric.score(truth, Ragged.from_lists(guesses)).standard_error
    assert error / 4 < suggest_step(metric, truth, metric.constant(truth, 500)) < error
