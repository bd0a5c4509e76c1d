"""Class names: their canonical order, and the other spellings that mean the same class."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from . import arrays
from .arrays import Texts
from .grid import Grid
from .limits import MAX_CLASSES
from .problems import listing, quote, shared_start
from .report import Report
from .spelling import MISSING, as_decimal, truth_value, value_key

_MOST_SPELLINGS = 2 * MAX_CLASSES


class ClassFinder:
    """Finds a class by its name, or by a spelling that fits no other class."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._exact = dict(zip(classes, range(len(classes)), strict=True))
        truths = [truth_value(name) for name in classes[:3]]
        self._truth = {True: truths.index(True), False: truths.index(False)} if _is_pair(truths) else {}

    @cached_property
    def _loose(self) -> dict[str | Decimal, int]:
        keys = [_class_key(name) for name in self._classes]
        uses = Counter(keys)
        return {key: code for code, key in enumerate(keys) if uses[key] == 1}

    def code(self, text: str) -> int:
        """The class's code, or -1."""
        if text in self._exact:
            return self._exact[text]
        truth = truth_value(text)
        return self._loose.get(_class_key(text), -1 if truth is None else self._truth.get(truth, -1))

    def codes(self, texts: Texts, report: Report) -> np.ndarray:
        found, rows = arrays.distinct(texts)
        spellings = found[:_MOST_SPELLINGS].to_pylist()
        codes = np.full(len(found), -1, np.int32)
        codes[: len(spellings)] = [self.code(text) for text in spellings]
        names = self._classes
        respelled = [
            f"{quote(text)} as {quote(names[code])}"
            for text, code in zip(spellings, codes.tolist(), strict=False)
            if code >= 0 and text != names[code]
        ]
        if respelled:
            report.note(f"Read {', '.join(respelled[:3])}{', and so on' if len(respelled) > 3 else ''}.")
        return codes[rows]


def _is_pair(truths: list[bool | None]) -> bool:
    return truths in ([False, True], [True, False])


def _class_key(text: str) -> str | Decimal:
    key = value_key(text)
    return key.casefold() if isinstance(key, str) else key


def in_order(names: set[str]) -> tuple[str, ...]:
    numbers = {name: number for name in names if (number := as_decimal(name)) is not None}
    if len(numbers) == len(names):
        return tuple(sorted(names, key=lambda name: (numbers[name], name)))
    return tuple(sorted(names))


def read_labels(grid: Grid, texts: Texts, classes: Sequence[str], report: Report) -> np.ndarray:
    codes = ClassFinder(classes).codes(texts, report)
    if codes.min(initial=0) < 0:
        _report_faults(grid, texts, codes < 0, classes, report)
    return codes


def _report_faults(grid: Grid, texts: Texts, bad: np.ndarray, classes: Sequence[str], report: Report) -> None:
    allowed = f"The classes are {listing(classes, most=10)}."
    empty = arrays.lengths(texts) == 0
    missing = bad & (arrays.places(pc.utf8_lower(texts), arrays.texts_of(sorted(MISSING))) >= 0)
    fraction = bad & arrays.matches(
        texts, r"[+-]?[0-9]*[.,][0-9]*[1-9][0-9]*(?:[eE]-[0-9]+|e\+00)?|[0-9.]+[eE]-[0-9]+"
    )
    unknown = bad & ~missing & ~fraction
    if unknown.any() and as_decimal(classes[0]) != 0 and _are_codes(texts, len(classes)):
        allowed += " These values look like a label encoder's numbers: turn them back into the classes."
    if unknown.any():
        allowed += _hidden_difference(texts[int(unknown.argmax())].as_py(), classes)
    report.problems += [
        *grid.problem(empty, None, "an empty value", f"Give a class in every row. {allowed}"),
        *grid.problem(missing & ~empty, texts, "a missing value", f"Give a class in every row. {allowed}"),
        *grid.problem(
            fraction,
            texts,
            "a probability or a score where a class is wanted",
            f"Choose the class yourself, with predict() or a threshold. {allowed}",
        ),
        *grid.problem(unknown, texts, "an unknown class", allowed),
    ]


def _hidden_difference(text: str, classes: Sequence[str]) -> str:
    """Where a long value parts from the nearest class, if quoting the two would cut that off."""
    nearest = max(classes, key=lambda name: shared_start(text, name))
    if quote(text) != quote(nearest):
        return ""
    same = shared_start(text, nearest)
    ours, theirs = (quote(f"…{name[same - 15 :]}") for name in (text, nearest))
    return (
        f" From character {same + 1} on, this value differs from the nearest class: {ours} against {theirs}. "
        "If the answers are free text, the organizer should score them by exact_match."
    )


def _are_codes(texts: Texts, classes: int) -> bool:
    found = texts.unique()[: classes + 1].to_pylist()
    return all(
        (code := as_decimal(text)) is not None and 0 <= code < classes and code % 1 == 0 for text in found
    )
