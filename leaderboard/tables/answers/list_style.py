"""Settles how a solution's lists are written, from its cells or by asking."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from mechanisms.metrics import Kind

from .. import arrays
from ..arrays import Texts
from ..limits import MAX_ITEMS
from ..problems import BadFile, listing, quote, refusal
from ..questions import FIELD_LABELS, Lists, ask
from ..report import Report
from ..tag_detection import metric_for_tags
from .base import TargetColumn
from .cells import normalize_unicode
from .item_parts import WITH_SCORE, find_joined_item, find_mixed
from .items import (
    ALL_SEPARATORS,
    BIT,
    SEPARATOR_OF,
    SEPARATORS,
    SHARE,
    Limit,
    has_item_ends,
    read_items,
    with_plain_separators,
)
from .printed_lists import END, OPENERS, choose_by_row, find_characters, strip_brackets

LIMIT = Limit(MAX_ITEMS, "items", "Keep the likeliest.")

GAP = "NA|NaN|nan|<NA>|None|null|NULL"  # what programs write for nothing
WHOLE = r"(-?[0-9]+)(?:\.0*|L)?"  # as an int, a float or R's integer prints

_ROWS_LOOKED_AT = 2_000
_STYLES = {separator: style for style, separator in SEPARATOR_OF.items() if separator}


@dataclass(frozen=True)
class Style:
    separators: str  # those that no item of the solution holds, so that a submission may use any
    width: int = 0  # of a vector of 0 and 1
    digits: int = 0
    drops_gaps: bool = False


def detect_style(key: TargetColumn) -> Style:
    """Raises BadFile with a question if the cells have two readings."""
    cells = normalize_unicode(apply_separators(key))
    separators = SEPARATOR_OF.get(key.lists, ALL_SEPARATORS) if key.lists else _separator(key, cells)
    words = read_items(key.frame, cells, separators, LIMIT, Report())
    if key.lists is Lists.VECTORS or not key.lists:
        rows = [row for row in words.ragged()[:_ROWS_LOOKED_AT].tolist() if row]
        if width := _vector_width(key, rows):
            return Style(ALL_SEPARATORS, width)
        _require_no_tags(key, rows)
        _require_no_gaps(key, cells)
        _require_plain_items(key, rows)
        if separators == " ":
            _note_possible_names(key, cells)
    items = words.texts.unique()
    taken = find_characters(items, ALL_SEPARATORS)
    return Style(
        "".join(each for each in ALL_SEPARATORS if each not in taken), 0, *detect_spelling(key, items)
    )


def detect_spelling(key: TargetColumn, items: Texts) -> tuple[int, bool]:
    """`digits` and `drops_gaps`, from the right items."""
    drops_gaps = key.metric.kind is Kind.SETS and not arrays.matches(items, GAP).any()
    if not len(items):
        return 0, drops_gaps
    if arrays.matches(items, r"(?:0|-?[1-9][0-9]*)(?:\.0?)?").all():
        return 1, drops_gaps
    size = len(items[0].as_py())
    return size * bool(size < 100 and arrays.matches(items, f"[0-9]{{{size}}}").all()), drops_gaps


def apply_separators(key: TargetColumn) -> Texts:
    """The solution's cells, with spaces for all their separators if the organizer has said that any will do."""
    cells = with_plain_separators(key.texts)
    if key.lists is not Lists.ANY:
        return cells
    is_plain = ~arrays.matches(cells, f"(?s).*[{re.escape(OPENERS)}].*")
    return choose_by_row(
        is_plain, pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, "[,;|]", " ")), cells
    )


def _separator(key: TargetColumn, cells: Texts) -> str:
    """That of the cells which are not printed lists. Empty if they need none."""
    rows, printed_have_spaces = np.arange(len(cells)), False
    if find_characters(cells, OPENERS):
        cells = strip_brackets(key.frame.body, cells, Report())[0]
        parted = has_item_ends(cells)
        printed_have_spaces = bool((parted & _have_inner_space(cells, END)).any())
        rows = np.flatnonzero(~parted)
        cells = arrays.take(cells, rows)
    marks = find_characters(cells, ",;|")
    if not marks:
        if printed_have_spaces:
            return ""
        if find_characters(cells, "\n") and _lines_are_items(cells):
            doubt = "Some cells have several lines. If each line is an item, put commas in place of the line breaks."
            raise ask("lists", f"{doubt} If each word is one, say so.", "--lists spaces")
        if (row := _label_of_several_words(cells)) is not None:
            raise _which_separator(key, rows[row], " ", is_one_plausible=True)
        return " "
    is_marked, is_spaced = arrays.matches(cells, f"(?s).*[{marks}].*"), _have_inner_space(cells, marks)
    if len(marks) == 1 and not is_spaced.any():
        return marks
    # Nobody who separates items with spaces ends each but the last with a comma.
    is_prose = not arrays.matches(cells, rf"(?s).*[{marks}]\S.*").any()
    if len(marks) == 1 and is_prose and not _words_stand_alone(cells, marks):
        return marks
    telling = is_marked.astype(int) * 2 + is_spaced + arrays.matches(cells, r"(?s).*(?:,.*[;|]|[;|].*,).*")
    raise _which_separator(key, rows[telling.argmax()], marks + " " * bool(is_spaced.any()))


def _have_inner_space(cells: Texts, marks: str) -> np.ndarray:
    return arrays.matches(cells, rf"(?s).*[^\s{marks}]\s+[^\s{marks}].*")


def _lines_are_items(cells: Texts) -> bool:
    """Whether a line of several words, among others in its cell, is a whole cell elsewhere."""
    top = set(cells[:_ROWS_LOOKED_AT].to_pylist())
    return any(" " in line and line in top for cell in top if "\n" in cell for line in cell.splitlines())


def _label_of_several_words(cells: Texts) -> int | None:
    """A row, if words always come in the same company, as those of `big cat` and `red fox` do."""
    top = cells[:_ROWS_LOOKED_AT].to_pylist()
    uses = Counter(tuple(sorted(cell.split())) for cell in top)
    words = [word for label in uses for word in label]
    phrases = [label for label, times in uses.items() if len(label) > 1 and times > 2]
    if len(phrases) < 2 or len(set(words)) < len(words):
        return None
    return next(row for row, cell in enumerate(top) if tuple(sorted(cell.split())) == phrases[0])


def _words_stand_alone(cells: Texts, mark: str) -> bool:
    """Whether some cell without the mark is just several items that others have, as `cat dog` beside `cat, dog`."""
    top = cells[:_ROWS_LOOKED_AT].to_pylist()
    items = {item.strip() for cell in top for item in cell.split(mark)}
    return any(" " in cell and mark not in cell and items >= set(cell.split()) for cell in top)


def _which_separator(
    key: TargetColumn, row: int, separators: str, *, is_one_plausible: bool = False
) -> BadFile:
    cell = apply_separators(key)[int(row)].as_py()
    readings = [
        f"at {SEPARATORS[each]}s it has {listing([item.strip() for item in cell.split(each) if item.strip()])}"
        for each in separators
    ]
    styles = [_STYLES[each] for each in separators]
    if is_one_plausible:
        readings.append("but it may be one item, with commas to separate several")
    styles.append(Lists.SINGLE if is_one_plausible else Lists.ANY)
    return ask(
        "lists",
        f"What separates the items of a list? Take {quote(cell)}: cut {'; '.join(readings)}.",
        " or ".join(f"--lists {style}" for style in styles),
        int(key.frame.body.lines[row]),
    )


def _vector_width(key: TargetColumn, rows: list[list[str]]) -> int:
    """0 if the rows are not vectors. A set has no item twice, so `0 1 0` can be nothing else."""
    items = {item for row in rows for item in row}
    are_bits = bool(rows) and all(re.fullmatch(BIT, item) for item in items)
    are_packed = all(len(row) == 1 for row in rows) and all(re.fullmatch("[01]{2,}", item) for item in items)
    sizes = Counter(len(row[0]) if are_packed else len(row) for row in rows)
    width, times = sizes.most_common(1)[0] if sizes else (0, 0)
    if not key.lists:
        if are_packed and len(sizes) == 1 and any(item[0] == "0" for item in items):
            doubt = f"Is {quote(rows[0][0])} one label, or a vector of 0 and 1 with a place for each label?"
            raise ask("lists", doubt, "--lists single or --lists vectors")
        if (
            width > 1
            and len(sizes) == 1
            and not are_bits
            and all(re.fullmatch(SHARE, item) for item in items)
        ):
            doubt = (
                f"Are {listing(rows[0])} the names of labels? If they are a vector with a share for each label, "
                "round them to 0 and 1. If they are names, say what separates them."
            )
            raise ask("lists", doubt, "--lists any")
        if not (are_bits and width > 1 and times >= 0.9 * len(rows)):
            return 0
    if key.metric.kind is not Kind.SETS:
        raise refusal(
            f"The answers are vectors of 0 and 1, and {key.metric.title} needs the names of the right items. "
            "Write the names, or choose a metric of label sets, such as samples_f1."
        )
    return max(width, 1)


def _require_no_tags(key: TargetColumn, rows: list[list[str]]) -> None:
    if better := metric_for_tags(rows):
        raise ask(
            "lists",
            f"The cells look like sequences of tags, one for each word, and {key.metric.title} would ignore the "
            f"order of the true tags. Choose the metric {better}. If they are sets after all, say what separates "
            "their items.",
            "--lists spaces",
        )


def _require_plain_items(key: TargetColumn, rows: list[list[str]]) -> None:
    if not key.metric.single_truth and (item := find_joined_item(rows)):
        doubt = (
            f"Is {quote(item)} one item, or several? If several, write each such cell like a, b, c. If one, say that "
            "each cell is one item."
        )
        raise ask("lists", doubt, "--lists single")
    if rows and all(re.fullmatch(WITH_SCORE, item) for row in rows for item in row):
        doubt = (
            f"Is the number in {quote(rows[0][0])} a score? {key.metric.title} takes none, so list only the right "
            "items. If it is part of the item's name, say what separates the items."
        )
        raise ask("lists", doubt, "--lists")


def _note_possible_names(key: TargetColumn, cells: Texts) -> None:
    """Too few rows cannot show whether `big cat` is two labels. A question would stop every small solution."""
    rows = [cell.split() for cell in cells[:_ROWS_LOOKED_AT].to_pylist()]
    several = [row for row in rows if len(row) > 1]
    alone = {row[0] for row in rows if len(row) == 1}
    words = {word for row in several for word in row}
    if several and words.isdisjoint(alone) and all(map(str.isalpha, words)) and not find_mixed(rows):
        key.report.note(
            f"Read {quote(' '.join(several[0]))} as {len(several[0])} items. If each cell is one item, say so under "
            f"“{FIELD_LABELS['lists']}” on the page, or with --lists single."
        )


def _require_no_gaps(key: TargetColumn, cells: Texts) -> None:
    is_gap = arrays.matches(cells, "NA|NaN|nan|<NA>|NULL") & ~key.ignored
    if is_gap.any() and arrays.lengths(cells).all():
        row = int(is_gap.argmax())
        doubt = (
            f"Is {quote(cells[row].as_py())} an item, or a program's word for none? If none, leave such cells "
            "empty. If it is an item, say what separates the items."
        )
        raise ask("lists", doubt, "--lists", int(key.frame.body.lines[row]))
