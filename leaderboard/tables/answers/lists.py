"""Ranked lists and label sets: a Ragged of lists of texts.

No vocabulary is published or consulted, so an item that no row has is simply wrong.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc

from mechanisms.metrics import Kind, Ragged

from .. import arrays
from ..header import Frame
from ..limits import MAX_ITEM_BYTES, MAX_ITEMS
from ..problems import count
from ..report import Report
from ..targets import Sheet, Targets
from .base import Instruction, Key, Uneven
from .cells import Words, composed, without_brackets

_ROWS_LOOKED_AT = 200


class _Lists(Uneven):
    row_bytes = 20 * MAX_ITEMS

    def read_truth(self, key: Key) -> Ragged:
        words = self._words(key.frame, key.column, key.report)
        key.report.problems += key.frame.body.garbled(key.texts)
        if key.metric.single_truth:
            cure = "Give each row one label. Within a label, write _ for a space."
            for rows, what in (words.counts > 1, "more than one label"), (words.counts == 0, "no label"):
                key.report.problems += key.frame.body.problem(rows & ~key.ignored, key.texts, what, cure)
        truth = self._sets(key.frame, key.column, words, key.report)
        for slip in self.slips(truth):
            key.report.note(slip)
        return truth

    def read(self, sheet: Sheet) -> Targets:
        if sheet.named(self.column) is None and len(sheet.candidates) > 1:
            raise sheet.refusal(
                f"The file has {len(sheet.candidates)} columns beside the ids, but a row's list is one cell. "
                'Join its items with spaces, as " ".join(items) does.'
            )
        return super().read(sheet)

    def _words(self, frame: Frame, column: int, report: Report) -> Words:
        cells = without_brackets(composed(frame[column]), report)
        return Words.of(frame, cells, MAX_ITEMS, "items", "Keep the likeliest.", report)

    def _check_size(self, frame: Frame, column: int, words: Words, report: Report) -> None:
        if (long := arrays.lengths(words.texts) > MAX_ITEM_BYTES).any():
            what, cure = f"an item of over {MAX_ITEM_BYTES} bytes", "Put a space between items."
            report.problems += frame.body.problem(words.rows_with(long), frame[column], what, cure)
            report.refuse_if_faulty()

    def _sets(self, frame: Frame, column: int, words: Words, report: Report) -> Ragged:
        """Sorted and without repeats, so that equal sets have equal bytes."""
        self._check_size(frame, column, words, report)
        items, found = arrays.distinct(words.texts)
        order = arrays.to_numpy(pc.sort_indices(items), np.int64)
        ranks, bits = order.argsort(), len(items).bit_length()
        codes, counts, done = np.empty_like(found), np.empty_like(words.counts), 0
        for rows, places in words.pieces():
            sizes = words.counts[rows]
            keys = np.sort((np.arange(len(sizes)) << bits).repeat(sizes) | ranks[found[places]])
            keys = keys[np.diff(keys, prepend=-1) > 0]
            counts[rows] = np.bincount(keys >> bits, minlength=len(sizes))
            codes[done : done + len(keys)] = keys & ((1 << bits) - 1)
            done += len(keys)
        return Words(arrays.take(arrays.take(items, order), codes[:done]), counts).ragged()

    def summary(self, values: Ragged) -> str:
        sizes = values.sizes
        if sizes.min() == sizes.max():
            return f"Lists: {count(int(sizes[0]), 'item')} in each row."
        return f"Lists: from {sizes.min():,} to {sizes.max():,} items, with a mean of {sizes.mean():,.1f}."

    def slips(self, values: Ragged) -> list[str]:
        items = arrays.from_ragged(values[:_ROWS_LOOKED_AT].values())
        if len(items) and arrays.matches(items, r"-?[0-9]+\.0").all():
            return [
                'Items are compared as text, so "3.0" is not "3". Write whole numbers without a decimal point.'
            ]
        if 2 * arrays.flags(pc.match_substring_regex(items, "[,;|]")).sum() > len(items):
            return [
                "Most items hold a comma, a semicolon or a bar. Only a space separates the items of a list."
            ]
        return []


@dataclass(frozen=True)
class Rankings(_Lists):
    kinds = (Kind.RANKINGS,)

    places: int = MAX_ITEMS  # that count

    @classmethod
    def of(cls, key: Key) -> Self:
        places = key.parameters["k"] if "k" in key.metric.uses else MAX_ITEMS
        return cls(Kind.RANKINGS, key.name, places=int(places))

    def read_column(self, frame: Frame, column: int, report: Report) -> Ragged:
        words = self._words(frame, column, report)
        if longer := int((words.counts > self.places).sum()):
            report.note(
                f"Only the first {self.places:,} of a list count. In {count(longer, 'row')}, more were given."
            )
            words = words.first(self.places)
        self._check_size(frame, column, words, report)
        return words.ragged()

    def sample(self) -> Ragged:
        return Ragged.from_lists([[f"item{place + 1}" for place in range(min(self.places, 10))]])

    def instructions(self) -> list[Instruction]:
        return [
            Instruction(
                f"Each prediction is a list of up to {count(self.places, 'item')} in one cell, best first, with "
                "spaces between them. Spell them as the training data does: any other is simply wrong"
            )
        ]


class Sets(_Lists):
    kinds = (Kind.SETS,)

    def read_column(self, frame: Frame, column: int, report: Report) -> Ragged:
        return self._sets(frame, column, self._words(frame, column, report), report)

    def sample(self) -> Ragged:
        return Ragged.from_lists([["label1", "label2"]])

    def instructions(self) -> list[Instruction]:
        return [
            Instruction(
                "Each prediction is a set of labels in one cell, with spaces between them, or an empty cell for "
                "none. Spell them as the training data does: any other is simply wrong"
            )
        ]
