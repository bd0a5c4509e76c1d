"""Ranked lists and label sets: a Ragged of lists of texts.

No vocabulary is published or consulted, so an item that no row has is simply wrong.
"""

import json
import re
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc

from leaderboard.wording import count
from mechanisms.metrics import Kind, Ragged
from mechanisms.metrics.base import Answers

from .. import arrays
from ..arrays import Texts
from ..header import Frame
from ..limits import MAX_ITEM_BYTES, MAX_ITEMS
from ..problems import quote
from ..questions import FIELD_LABELS, ask
from ..report import Report
from ..targets import Sheet, Targets
from . import list_style
from .base import Instruction, RaggedAnswer, TargetColumn
from .cells import Words, normalize_unicode
from .item_parts import WITH_SCORE, find_joined_item, find_mixed
from .items import BIT, ONE, SEPARATORS, SHARE, read_items, with_plain_separators
from .list_style import GAP, LIMIT, WHOLE
from .printed_lists import OPENERS, choose_by_row, find_characters

_ROWS_LOOKED_AT = 200
# Python puts a space after each comma. PostgreSQL, whose arrays have braces and an order, does not.
_PRINTED_SET = r"""(?s)(?:frozenset\()?\{(?:'[^']*'|[^\s,"]+), .*\}\)?"""


@dataclass(frozen=True)
class ListsOfItems(RaggedAnswer):
    row_bytes = 20 * MAX_ITEMS

    separators: str | None = None
    """Those that no right item holds. None where format 1 or 2 stored this, until the solution is read again."""
    width: int = 0
    """Of the vectors of 0 and 1 that stand for sets, if any. The items are then the places of the ones."""
    digits: int = 0
    """Where all right items are whole numbers, so that 3.0 can only mean 3: how many digits zeros pad them to."""
    drops_gaps: bool = False
    """No right item is a word like NA, so that one can only mean none."""

    @classmethod
    def from_target(cls, key: TargetColumn) -> Self:
        return cls(key.metric.kind, key.name, **asdict(list_style.detect_style(key)))

    def corrected(self, key: TargetColumn) -> Self:
        if key.lists or self.separators is None:
            return replace(self, **asdict(list_style.detect_style(key)))
        words = read_items(key.frame, list_style.apply_separators(key), self.separators, LIMIT, Report())
        digits, drops_gaps = list_style.detect_spelling(key, words.texts.unique())
        # Stored predictions were read with these, so a correction can only give them up.
        return replace(
            self, digits=self.digits * (digits == self.digits), drops_gaps=self.drops_gaps and drops_gaps
        )

    def read_truth(self, key: TargetColumn) -> Ragged:
        cells = list_style.apply_separators(key)
        words = self._words(key.frame, cells, key.report)
        key.report.problems += key.frame.body.garbled(key.texts)
        if held := find_characters(words.texts, self.separators or ""):
            doubt = (
                f"Some items hold a {SEPARATORS[held[0]]}, which has separated items in this competition so far. "
                "What separates them now?"
            )
            raise ask("lists", doubt, "--lists")
        if key.metric.single_truth:
            cure = (
                "Give each row one label. If each cell is one already, say so under "
                f"“{FIELD_LABELS['lists']}” on the page, or with --lists single."
            )
            for rows, what in (words.counts > 1, "more than one label"), (words.counts == 0, "no label"):
                key.report.problems += key.frame.body.problem(rows & ~key.ignored, key.texts, what, cure)
        return self._sets(key.frame, key.column, words, key.report)

    def read(self, sheet: Sheet) -> Targets:
        if sheet.named(self.column) is None and len(sheet.candidates) > 1:
            raise sheet.refusal(
                f"The file has {len(sheet.candidates)} columns beside the ids, but a row's list is one cell. "
                f"Write {self._how}."
            )
        return super().read(sheet)

    def _words(self, frame: Frame, cells: Texts, report: Report) -> Words:
        if self.separators is None:
            return Words.from_cells(
                frame, _as_at_first(normalize_unicode(cells)), LIMIT.most, LIMIT.noun, LIMIT.cure, report
            )
        cells = with_plain_separators(cells)
        if self.width:
            return self._places_of_ones(frame, cells, report)
        words = read_items(frame, cells, self.separators, LIMIT, report)
        items = words.texts
        if self.digits and find_characters(items, ".L"):
            items = pc.replace_substring_regex(items, f"^{WHOLE}$", r"\1")
        if self.digits > 1:
            items = pc.if_else(pc.ascii_is_decimal(items), pc.utf8_lpad(items, self.digits, "0"), items)
        return Words(items, words.counts)

    def _predicted(self, frame: Frame, column: int, report: Report) -> Words:
        """Refuses `tea ice cream` beside `tea`, where spaces do not separate and no cell has anything that does."""
        cells = frame[column]
        words = self._words(frame, cells, report)
        if self.drops_gaps and arrays.matches(words.texts.unique(), GAP).any():
            report.note("Read words like NA and null as no item.")
            words = words.only(~arrays.matches(words.texts, GAP))
        if self.digits and find_characters(words.texts, ".:/"):
            is_odd = words.rows_with(arrays.matches(words.texts, r"-?[0-9]+[.:/].*"))
            cure = f"Give the items alone, without scores or ranges: write {self._how}."
            report.problems += frame.body.problem(is_odd, cells, "an item that is not a whole number", cure)
        if (
            self.separators
            and " " not in self.separators
            and not find_characters(cells, self.separators + OPENERS)
        ):
            top = cells[:_ROWS_LOOKED_AT].to_pylist()
            is_joined = np.array([" " in cell and not {*top}.isdisjoint(cell.split()) for cell in top])
            cure = (
                f"An item may have several words here, so write {self._how}. If each of your cells is one item, "
                f"put a {SEPARATORS[self._separator]} after each."
            )
            if words.counts.max() == 1:
                report.problems += frame.body.problem(is_joined, cells, "what may be several items", cure)
        return words

    def _places_of_ones(self, frame: Frame, cells: Texts, report: Report) -> Words:
        is_packed = arrays.matches(cells, "[01]+")
        if is_packed.any():
            spread = pc.utf8_rtrim_whitespace(pc.replace_substring_regex(cells, "([01])", r"\1 "))
            cells = choose_by_row(is_packed, spread, cells)
        words = read_items(frame, cells, self.separators or "", LIMIT, report)
        values, codes = arrays.distinct(words.texts)
        is_odd = words.rows_with(~arrays.matches(values, BIT)[codes])
        cure = f"Write {self._how}."
        report.problems += [
            *frame.body.problem(is_odd, cells, "something other than 0 and 1", cure),
            *frame.body.problem(
                ~is_odd & ~np.isin(words.counts, (0, self.width)), cells, "a vector of another length", cure
            ),
        ]
        places = np.arange(len(codes)) - (words.counts.cumsum() - words.counts).repeat(words.counts)
        ones = Words(arrays.to_arrow(places), words.counts).only(arrays.matches(values, ONE)[codes])
        return Words(ones.texts.cast("string"), ones.counts)

    @property
    def _separator(self) -> str:
        """The one that the site writes. Empty if items may hold any."""
        return " " if self.separators is None else self.separators[:1]

    @property
    def _how(self) -> str:
        if self.width:
            return (
                f"{self.width:,} values in one cell, each 0 or 1, for the labels in the training data's order"
            )
        if not self._separator:
            return "the items as a printed list in one cell, as json.dumps(items) gives it"
        return f"the items in one cell, with {SEPARATORS[self._separator]}s between them"

    @property
    def meaning(self) -> str:
        if self.width:
            return f"a vector of 0 and 1, with a place for each of {count(self.width, 'label')}"
        separators = " " if self.separators is None else self.separators
        *others, last = [f"{SEPARATORS[each]}s" for each in separators] or ["the quotes of a printed list"]
        return f"a list of items, separated by {', '.join(others)}{' or ' * bool(others)}{last}"

    def cells(self, values: Answers) -> list[Texts]:
        lists = self.ragged(values)
        if self.width:
            bits = np.zeros((len(lists), self.width), np.int8)
            bits[
                lists.owners(), arrays.to_numpy(arrays.from_ragged(lists.values()).cast("int64"), np.int64)
            ] = 1
            return super().cells(Ragged.from_sizes(bits.ravel(), np.full(len(lists), self.width)))
        items = arrays.from_ragged(lists)
        needs_quotes = self.separators is not None and (
            not self.separators or find_characters(items.flatten(), self.separators + OPENERS)
        )
        if needs_quotes:
            return [arrays.texts_of([json.dumps(row, ensure_ascii=False) for row in lists.tolist()])]
        return [pc.binary_join(items, arrays.texts_of([self._separator.strip() + " "])[0])]

    def in_words(self, truth: Answers) -> list[str]:
        if not self.width:
            return super().in_words(truth)
        rows = (sorted(int(place) + 1 for place in row) for row in self.ragged(truth).tolist())
        return [f"a 1 at place {', '.join(map(str, row[:20]))}" if row else "no 1" for row in rows]

    def _check_size(self, frame: Frame, column: int, words: Words, report: Report) -> None:
        if (long := arrays.lengths(words.texts) > MAX_ITEM_BYTES).any():
            what, cure = f"an item of over {MAX_ITEM_BYTES} bytes", f"Write {self._how}."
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
        top = values[:_ROWS_LOOKED_AT]
        items = arrays.from_ragged(top.values())
        others = "".join(each for each in SEPARATORS if each not in (self.separators or " "))
        is_uncut = len(items) > 1 and self._separator and others and top.sizes.max() == 1
        if (is_uncut or self.separators is None) and 2 * arrays.matches(items, f".*[{others}].*").sum() > len(
            items
        ):
            return [f"Most of your items hold what could be a separator. For several, write {self._how}."]
        if len(items) and arrays.matches(items, r"-?[0-9]+\.0?").all():
            return [
                'Items are compared as text, so "3.0" is not "3". Write whole numbers without a decimal point.'
            ]
        if 2 * (is_scored := arrays.matches(items, WITH_SCORE)).sum() > len(items):
            item = items[int(is_scored.argmax())].as_py()
            return [f"Items like {quote(item)} seem to have a score attached. Give the items alone."]
        if item := self._find_several_in_one(top):
            return [f"{quote(item)} was read as one item. For several, write {self._how}."]
        return []

    def _find_several_in_one(self, lists: Ragged) -> str | None:
        """Quotes keep `['joy love']` whole, though no right item holds a separator."""
        if lists.sizes.max() != 1:
            return None
        items, marks = lists.values().tolist(), self.separators or ""
        held = [item for item in items if any(mark in item for mark in marks)]
        if held and (
            2 * len(held) > len(items) or find_mixed(re.split(f"[{marks}]+", each) for each in items)
        ):
            return held[0]
        return find_joined_item(lists.tolist())


def _as_at_first(cells: Texts) -> Texts:
    """Formats 1 and 2 read a solution so, and its submissions would not match it if they were read otherwise."""
    if not (cells[0].as_py().startswith("[") and arrays.matches(cells, r"(?s)\[.*\]").all()):
        return cells
    for pattern, plain in (r"np\.\w+\(([^()]*)\)", r"\1"), (r"""^\[['"]?|['"]?\]$|['"]?[,\s]+['"]?""", " "):
        cells = pc.replace_substring_regex(cells, pattern, plain)
    return pc.utf8_trim_whitespace(cells)


@dataclass(frozen=True)
class Rankings(ListsOfItems):
    kinds = (Kind.RANKINGS,)

    places: int = MAX_ITEMS  # that count

    @classmethod
    def from_target(cls, key: TargetColumn) -> Self:
        places = key.parameters["k"] if "k" in key.metric.uses else MAX_ITEMS
        return replace(super().from_target(key), places=int(places))

    def read_column(self, frame: Frame, column: int, report: Report) -> Ragged:
        words = self._predicted(frame, column, report)
        top = frame[column][:_ROWS_LOOKED_AT]
        if (is_set := arrays.matches(top, _PRINTED_SET)).any():
            report.warnings.append(
                f"{quote(top[int(is_set.argmax())].as_py())} looks like a Python set, which does not keep your "
                "order. Write a list, with the best item first."
            )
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
                f"Each prediction is a list of up to {count(self.places, 'item')}, best first. Write {self._how}. "
                "Spell them as the training data does: any other is simply wrong"
            )
        ]


class Sets(ListsOfItems):
    kinds = (Kind.SETS,)

    def read_column(self, frame: Frame, column: int, report: Report) -> Ragged:
        words = self._predicted(frame, column, report)
        if self.separators is not None and not self.width:
            self._check_not_vectors(frame, column, words, report)
        return self._sets(frame, column, words, report)

    def _check_not_vectors(self, frame: Frame, column: int, words: Words, report: Report) -> None:
        are_even = words.counts[0] > 2 and (words.counts == words.counts[0]).all()
        top = words.texts[:_ROWS_LOOKED_AT]
        if are_even and arrays.matches(top, SHARE).all() and len(top.unique()) > 1:
            what, cure = (
                "a vector of 0 and 1, or of probabilities",
                f"Give the names of the labels: write {self._how}.",
            )
            report.problems += frame.body.problem(words.counts > 0, frame[column], what, cure)

    def sample(self) -> Ragged:
        return Ragged.from_lists([["0"] if self.width else ["label1", "label2"]])

    def instructions(self) -> list[Instruction]:
        spelling = "" if self.width else ". Spell them as the training data does: any other is simply wrong"
        return [
            Instruction(
                f"Each prediction is a set of labels. Write {self._how}, or leave it empty for none{spelling}"
            )
        ]
