"""Sequences with a tag for each word, such as O B-PER I-PER, which mark spans of words."""

import re
from typing import Any, NamedTuple

import numpy as np

from .base import Answers, Array, Kind, Pooled, UndefinedMetric, ZeroToOne
from .fingerprints import Keys, fingerprints, item_fingerprints
from .padding import as_ragged
from .ragged import Indices, Ragged

TAG = r"[Oo]|([BIESMLUbiesmlu])(?:[-_](.+))?"
"""BIO and IOBES. The schemes BMES and BILOU write M for I, L for E and U for S."""

_TAG = re.compile(TAG)
_LONGEST_CONSTANT = 30


class _Spans(NamedTuple):
    rows: Indices
    places: Indices  # of the first word, within its row
    keys: Keys  # of the type and the length


def _spans(lists: Ragged) -> _Spans:
    """As conlleval and seqeval read them: an I that continues no span opens one."""
    if "spans" in lists.remembered:
        return lists.remembered["spans"]
    items = item_fingerprints(lists)
    distinct, codes = np.unique(items.content, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    tags = [_TAG.fullmatch(tag) for tag in lists.values()[examples].tolist()]
    roles = np.array([(tag[1] or "O").upper() if tag else "O" for tag in tags], "U1")
    types = fingerprints(Ragged.from_texts([f"-{tag and tag[2]}" for tag in tags]))[codes]
    is_inside, may_follow, may_go_on = (np.isin(roles, [*some])[codes] for some in ("BIESMLU", "IEML", "BIM"))

    continues = np.zeros(len(codes) + 1, bool)
    continues[1:-1] = may_go_on[:-1] & may_follow[1:] & (types[:-1] == types[1:])
    continues[items.starts] = False
    firsts, lasts = (np.flatnonzero(is_inside & ~joined) for joined in (continues[:-1], continues[1:]))
    rows = items.ends.searchsorted(firsts, side="right")
    found = _Spans(rows, firsts - items.starts[rows], types[firsts] ^ fingerprints(lasts - firsts))
    lists.remembered["spans"] = found
    return found


class SpanF1(ZeroToOne, Pooled):
    name = "span_f1"
    title = "Span F1"
    summary = (
        "The F1 score of the spans that your tags mark. A span is right if its start, end and type all are."
    )
    kind = Kind.TAGS
    takes_ragged = True

    def parts(self, truth: Answers, predicted: Answers) -> tuple[Array, Array]:
        right, given = (_spans(as_ragged(self.kind, side)) for side in (truth, predicted))
        _, ours, theirs = np.intersect1d(
            right.rows << 32 | right.places,
            given.rows << 32 | given.places,
            assume_unique=True,
            return_indices=True,
        )
        found = right.rows[ours[right.keys[ours] == given.keys[theirs]]]
        hits, actual, called = (
            np.bincount(rows, minlength=len(truth)) for rows in (found, right.rows, given.rows)
        )
        return 2 * hits, actual + called

    def best_guess(self, truth: Answers) -> Any:
        return super().best_guess(truth.first(_LONGEST_CONSTANT) if isinstance(truth, Ragged) else truth)

    def typical(self, truth: Answers) -> Answers:
        """Some tags are wrong in any row. Whole rows right or wrong would vary far more than a real model's."""
        lists, rng = as_ragged(self.kind, truth), np.random.default_rng(0)
        places = lists.positions()
        places = np.where(rng.random(len(places)) < 0.8, places, rng.permutation(places))
        return Ragged.from_sizes(lists.content[places], lists.sizes)

    def check_defined(self, truth: Answers) -> None:
        if not len(_spans(as_ragged(self.kind, truth)).rows):
            raise UndefinedMetric(f"{self.title} needs spans to find, but every tag is O. Add some.")
