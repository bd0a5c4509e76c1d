"""Cuts cells into the items of their lists, however those are written."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from .. import arrays
from ..arrays import Texts
from ..header import Frame
from ..questions import Lists
from ..report import Report
from .cells import Words, composed
from .printed import END, OPENERS, characters_in, chosen, unescaped, unprinted

SEPARATORS = {" ": "space", ",": "comma", ";": "semicolon", "|": "bar"}
ALL_SEPARATORS = "".join(SEPARATORS)
SEPARATOR_OF = {Lists.SPACES: " ", Lists.COMMAS: ",", Lists.SEMICOLONS: ";", Lists.BARS: "|"}
SEPARATOR_OF |= {Lists.PRINTED: "", Lists.SINGLE: ""}
ONE = r"1(?:\.0*(?:e\+00)?)?|(?i:true)|np\.True_"
BIT = rf"{ONE}|0(?:\.0*(?:e\+00)?)?|(?i:false)|np\.False_"
SHARE = rf"{BIT}|0?\.[0-9]+|[0-9.]+e-[0-9]+"
_WIDE = {"，": ",", "、": ",", "；": ";"}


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


def with_plain_separators(cells: Texts) -> Texts:
    """East Asian keyboards have commas and a semicolon of their own."""
    if arrays.offsets_and_bytes(cells)[1].max(initial=0) < 128:
        return cells
    for wide in characters_in(cells, "".join(_WIDE)):
        cells = pc.replace_substring(cells, wide, _WIDE[wide])
    return cells


def is_parted(cells: Texts) -> np.ndarray:
    return arrays.flags(pc.match_substring(cells, END))


def _ended_at(cells: Texts, separators: str) -> Texts:
    """Leaves alone the cells that are parted already."""
    found = characters_in(cells, separators)
    if not found or (are_parted := is_parted(cells)).all():
        return cells
    parted = cells
    for each in found:
        parted = pc.replace_substring(parted, each, END)
    return chosen(are_parted, cells, parted)
