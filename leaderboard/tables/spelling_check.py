"""Notices that a submission writes its answers otherwise than the right ones are written.

What it says depends on the right answers that it is given. For a student, those are only the practice rows'.
"""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from mechanisms.metrics import Choice, Kind
from mechanisms.metrics.base import Answers, first_texts
from mechanisms.metrics.combined import answers_of
from mechanisms.metrics.text import TextMetric

from . import arrays
from .answers.lists import ListsOfItems
from .answers.text import Text
from .arrays import Texts
from .layout import Layout
from .problems import listing, quote
from .spelling import truth_value

Respell = Callable[[str], list[str]]  # the right answers that a text seems to mean

_LOOKED_AT = 1_000
_LEAST_SHARE = 0.05  # fewer are a model's own mistakes
_BETWEEN_WORDS = re.compile(r"""(?:[\s_/\\&~^<>()\[\]{}'",;:|=*]|(?<=[^\W\d])-(?=[^\W\d]))+""")
_SCORE = re.compile(r"\s*[:=(]\s*-?[0-9.]+(?:e-[0-9]+)?\)?$")
_TRUTH_WORD = "(?i:true|false|yes|no)"
_IGNORE_CASE = ("token_f1", "rouge_l")


def check_spelling(
    layout: Layout, choice: Choice, truth: Answers, predicted: Answers, source: str
) -> list[str]:
    """A warning, or none. The two have the same rows, which `source` names."""
    answer, truth = layout.answer, answers_of(truth)
    if isinstance(answer, ListsOfItems) and not answer.width:
        right, sent = (arrays.from_ragged(answer.ragged(each).values()) for each in (truth, predicted))
        noun, respell = "items", _respell_items
    elif isinstance(answer, Text) and issubclass(choice.types[0], TextMetric):
        texts = answer.ragged(truth)
        right = arrays.from_ragged(texts.values() if texts.is_nested else texts)
        sent = arrays.from_ragged(first_texts(answer.ragged(predicted)))
        if choice.types[0].name in _IGNORE_CASE:
            right, sent = pc.utf8_lower(right), pc.utf8_lower(sent)
        noun, respell = "answers", _respell_truth_values
    else:
        return []
    right = right.unique()
    is_unknown = arrays.places(sent, right) < 0
    if not (len(right) and is_unknown.any()):
        return []
    top, meant_by = sent[:_LOOKED_AT].to_pylist(), respell(right)
    found = [
        (text, meant) for text, odd in zip(top, is_unknown, strict=False) if odd and (meant := meant_by(text))
    ]
    cure = "Write them exactly as the training data does."
    if len(found) >= _LEAST_SHARE * len(top):
        text, meant = found[0]
        return [
            f"Some of your {noun} are written in another way than in {source}, so they count as wrong: "
            f"you have {quote(text)} for {listing(meant)}. {cure}"
        ]
    if answer.kind is Kind.SETS and is_unknown.all():
        return [f"None of your items, such as {quote(top[0])}, is among the labels of {source}. {cure}"]
    return []


def _respell_items(right: Texts) -> Respell:
    """In another case, with other punctuation, with a score attached, or joined into one."""
    known = {_words(item): item for item in right[:_LOOKED_AT].to_pylist()}
    known.pop((), None)

    def respell(item: str) -> list[str]:
        for words in _words(item), _words(_SCORE.sub("", item)):
            if words in known:
                return [known[words]]
        parts = [(word,) for word in _words(item)]
        return [known[part] for part in parts] if all(part in known for part in parts) else []

    return respell


def _words(item: str) -> tuple[str, ...]:
    return tuple(filter(None, _BETWEEN_WORDS.split(item.casefold())))


def _respell_truth_values(right: Texts) -> Respell:
    """JSON writes true where Python writes True. Any other difference between texts is the metric's to judge."""
    words = arrays.take(right, np.flatnonzero(arrays.matches(right, _TRUTH_WORD))).to_pylist()
    known = {truth_value(word): [word] for word in words}
    return lambda text: known.get(truth_value(text), []) if re.fullmatch(_TRUTH_WORD, text) else []
