"""Metrics of text. Where a row has several right answers, the one that suits the prediction best counts."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .base import Answers, Array, Kind, Metric, Pooled, RowMean, UndefinedMetric, ZeroToOne
from .fingerprints import fingerprints
from .padding import as_ragged, padded
from .ragged import Ragged, alike_in_size

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_BATCH_BYTES = 2**18  # lists of words take many times the room of their text

Measure = Callable[[Ragged, Ragged], Array]


def decoded(texts: Ragged) -> list[str]:
    """Without outer spaces."""
    return [text.strip() for text in texts.tolist()]


def _best(measure: Measure, truth: Answers, predicted: Answers, *, sign: int = 1) -> Array:
    """Each row's least measure, over its right answers; with a sign of -1, its greatest.

    A measure may give several numbers for a pair of texts, a row of the result for each. The first decides.
    """
    truth, predicted = as_ragged(Kind.TEXT, truth), as_ragged(Kind.TEXT, predicted)
    if not truth.is_nested:
        return measure(truth, predicted)
    rows = truth.owners()
    found = measure(truth.values(), predicted[rows])
    order = np.lexsort((sign * np.atleast_2d(found)[0], rows))
    return found[..., order[truth.sizes.cumsum() - truth.sizes]]


def _in_batches(
    measure: Callable[[list[Any], list[Any]], Any], numbers: int = 1, *, raw: bool = False
) -> Measure:
    """With `raw`, plain ASCII stays bytes: decoding is most of the cost."""

    def measured(right: Ragged, given: Ragged) -> Array:
        found = np.empty((numbers, len(right)))
        for rows in alike_in_size(right.sizes + given.sizes, _BATCH_BYTES):
            sides = right[rows], given[rows]
            texts = [padded(Kind.TEXT, side) for side in sides]
            if raw and all(each.view(np.uint8).max() < 128 for each in texts) and _are_bare(*sides).all():
                found[:, rows] = measure(*(each.tolist() for each in texts))
            else:
                found[:, rows] = measure(
                    *([text.decode().strip() for text in each.tolist()] for each in texts)
                )
        return found if numbers > 1 else found[0]

    return measured


def _are_bare(*sides: Ragged) -> Array:
    """The rows that surely have no outer space on either side."""
    found = np.ones(len(sides[0]), bool)
    for texts in sides:
        if len(texts.content):
            # As signed bytes, both ASCII white space and everything beyond ASCII lie below 33.
            first, last = (
                texts.content.view(np.int8).take(at, mode="clip") for at in (texts.starts, texts.ends - 1)
            )
            found &= (np.minimum(first, last) > 32) | (texts.starts == texts.ends)
    return found


def _edits(first: Sequence[Sequence[str]], second: Sequence[Sequence[str]]) -> Array:
    from rapidfuzz.distance import Levenshtein  # here, so that the other metrics need numpy only
    from rapidfuzz.process import cpdist

    return np.asarray(cpdist(first, second, scorer=Levenshtein.distance))


class _OfText(Metric):
    kind = Kind.TEXT
    takes_ragged = True


class ExactMatch(_OfText, ZeroToOne, RowMean):
    name = "exact_match"
    title = "Exact match"
    summary = "The share of rows whose text you got exactly right."
    all_or_nothing = True

    def per_row(self, truth: Answers, predicted: Answers) -> Array:
        return _best(_are_equal, truth, predicted, sign=-1)


def _are_equal(right: Ragged, given: Ragged) -> Array:
    is_bare, found = _are_bare(right, given), np.zeros(len(right))
    rows = np.flatnonzero(is_bare & (right.sizes == given.sizes))
    found[rows] = fingerprints(right[rows]) == fingerprints(given[rows])
    rows = np.flatnonzero(~is_bare)
    found[rows] = _in_batches(lambda *sides: list(map(str.__eq__, *sides)))(right[rows], given[rows])
    return found


class TokenF1(_OfText, ZeroToOne, RowMean):
    name = "token_f1"
    title = "Token F1"
    summary = (
        "How far your words and the right ones overlap, without regard to case, punctuation or articles."
    )

    def per_row(self, truth: Answers, predicted: Answers) -> Array:
        return _best(_in_batches(lambda *sides: list(map(_f1, *sides))), truth, predicted, sign=-1)


def _words(text: str) -> list[str]:
    """As SQuAD's evaluation script normalizes them."""
    return _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _f1(right_text: str, given_text: str) -> float:
    right, given = _words(right_text), _words(given_text)
    return (
        1.0 if right == given else 2 * (Counter(right) & Counter(given)).total() / (len(right) + len(given))
    )


class EditDistance(_OfText, RowMean):
    name = "levenshtein"
    title = "Mean edit distance"
    summary = "How many characters must be added, removed or replaced to make your text right, on average."
    higher_is_better = False
    perfect = 0.0

    def per_row(self, truth: Answers, predicted: Answers) -> Array:
        return _best(_in_batches(_edits, raw=True), truth, predicted)


def _word_edits(right: list[str], given: list[str]) -> tuple[Array, list[int]]:
    """With the number of true words."""
    words = [text.split() for text in right]
    return _edits(words, [text.split() for text in given]), list(map(len, words))


class WordErrorRate(_OfText, Pooled):
    name = "wer"
    title = "Word error rate"
    summary = "The words that must be added, removed or replaced in your texts, as a share of the true words."
    higher_is_better = False
    perfect = 0.0

    def parts(self, truth: Answers, predicted: Answers) -> tuple[Array, Array]:
        edits, words = _best(_in_batches(_word_edits, 2), truth, predicted)
        return edits, words

    def check_defined(self, truth: Answers) -> None:
        texts = as_ragged(self.kind, truth)
        if not any(decoded(texts.values() if texts.is_nested else texts)):
            raise UndefinedMetric(f"{self.title} divides by the true words, and there are none. Add some.")
