"""Cuts cells into the items of their lists, however those are written."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from .. import arrays
from ..arrays import Texts
from ..header import Frame
from ..report import Report
from .cells import Words, composed
from .printed import END, OPENERS, characters_in, chosen, unescaped, unprinted

SEPARATORS = {" ": "space", ",": "comma", ";": "semicolon", "|": "bar"}
ALL_SEPARATORS = "".join(SEPARATORS)
ONE = r"1(?:\.0*(?:e\+00)?)?|(?i:true)|np\.True_"
BIT = rf"{ONE}|0(?:\.0*(?:e\+00)?)?|(?i:false)|np\.False_"


@dataclass(frozen=True)
class Limit:
    most: int  # in one cell
    noun: str
    cure: str


def read_items(frame: Frame, cells: Texts, separators: str, limit: Limit, report: Report) -> Words:
    """Spaces separate only in a cell that has no other of the `separators`, so `ice cream, tea` has two items."""
    cells, marks = composed(cells), separators.replace(" ", "")
    found = characters_in(cells, marks + OPENERS)
    if " " in separators and not found:
        return Words.of(frame, cells, limit.most, limit.noun, limit.cure, report)
    is_quoted = np.zeros(len(cells), bool)
    if set(found) & set(OPENERS):
        cells, is_quoted = unprinted(frame.body, cells, report)
    cells = _ended_at(_ended_at(cells, marks), " \t\r\n" if " " in separators else "")
    words = Words.of(frame, cells, limit.most, limit.noun, limit.cure, report, end=END)
    if is_quoted.any() and characters_in(words.texts, "\\"):
        items, places = arrays.distinct(words.texts)
        plain = arrays.trimmed(composed(arrays.texts_of(list(map(unescaped, items.to_pylist())))))
        return Words(
            chosen(is_quoted.repeat(words.counts), arrays.take(plain, places), words.texts), words.counts
        )
    return words


def is_parted(cells: Texts) -> np.ndarray:
    return arrays.flags(pc.match_substring(cells, END))


def _ended_at(cells: Texts, separators: str) -> Texts:
    """Leaves alone the cells that are parted already."""
    parted = cells
    for each in characters_in(cells, separators):
        parted = pc.replace_substring(parted, each, END)
    return cells if parted is cells else chosen(is_parted(cells), cells, parted)
