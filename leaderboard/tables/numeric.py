"""Columns of numbers, however a locale or a tool has spelled them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import arrays
from .arrays import Texts
from .grid import Grid
from .limits import MAX_MAGNITUDE
from .report import Report
from .spelling import ANY_MISSING, NUMBER, PLAIN_DIGITS

_NOT_FINITE = r"(?i:[+-]?(?:inf|infinity|nan))"
_WRAPPERS = r"^(?:(?:np\.\w+|tensor|array)\((.*)\)|\[ *(.*?) *\]|'(.*)')$"
_SPACES = "[ '’\u00a0\u202f\u2009]"
_CURRENCY = "[$€£¥₹]"
_DECIMAL_COMMAS = "Commas in numbers were read as decimal commas."
_EITHER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def _grouped(separator: str, mark: str) -> str:
    """Thousands, or India's lakhs."""
    digits = rf"(?:[1-9][0-9]{{0,2}}|[1-9][0-9]?(?:{separator}[0-9]{{2}})+)(?:{separator}[0-9]{{3}})+"
    return rf"[+-]?(?:{digits})(?:{mark}[0-9]*)?"


_WITH_POINT = "|".join([NUMBER, _grouped(",", r"\."), _grouped(_SPACES, r"\.")])
_WITH_COMMA = "|".join([NUMBER.replace(r"\.", ","), _grouped(r"\.", ","), _grouped(_SPACES, ",")])


@dataclass(frozen=True)
class Rules:
    minimum: float | None = None
    maximum: float | None = None
    fractions: bool = False  # the values are probabilities: 12% is 0.12, and there are no thousands
    range_cure: str = ""


def read_numbers(grid: Grid, columns: Sequence[Texts], rules: Rules, report: Report) -> np.ndarray:
    """A float64 column for each column of text. Faults go to the report, each kind once."""
    values = np.empty((len(columns), len(grid)))
    for position, texts in enumerate(columns):
        values[position] = _parse(grid, texts, rules, report)
    low = -MAX_MAGNITUDE if rules.minimum is None else rules.minimum
    high = MAX_MAGNITUDE if rules.maximum is None else rules.maximum
    if values.size and not (values.min() >= low and values.max() <= high):  # NaN fails both
        _report_faults(grid, columns, values, rules, report)
    return values.T


def _parse(grid: Grid, texts: Texts, rules: Rules, report: Report) -> np.ndarray:
    """NaN stands for whatever is no number."""
    values = arrays.parsed(texts, pa.float64(), np.float64)
    if values is not None and (rules.fractions or not _points_may_group(grid, texts)):
        return values
    if (values := _with_decimal_commas(texts)) is not None:
        report.note(_DECIMAL_COMMAS)
        return values
    texts, scale = _undecorated(texts, rules, report)
    comma = _has_decimal_comma(grid, texts, rules, report)
    if comma:
        report.note(_DECIMAL_COMMAS)
    valid = arrays.matches(texts, f"{_WITH_COMMA if comma else _WITH_POINT}|{_NOT_FINITE}")
    rows = np.flatnonzero(valid)
    written = arrays.take(texts, rows)
    digits = pc.replace_substring_regex(written, rf"{_SPACES}|{'[.]' if comma else ','}", "")
    if not digits.equals(written):
        report.note("Thousands separators in numbers were ignored.")
    values = np.full(len(texts), np.nan)
    values[rows] = arrays.to_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64()), np.float64)
    return values / scale


def _with_decimal_commas(texts: Texts) -> np.ndarray | None:
    """A short cut for the commonest odd column: no points, and early commas that cannot mark thousands."""
    first = texts[:50]
    if not (arrays.matches(first, _WITH_COMMA) & ~arrays.matches(first, _WITH_POINT)).any():
        return None
    offsets, content = arrays.offsets_and_bytes(texts)
    if (content == ord(".")).any():
        return None
    pointed = (content == ord(",")).view(np.uint8)  # ten times faster than bytes.replace
    pointed *= ord(".") - ord(",")
    pointed += content
    return arrays.parsed(arrays.from_bytes(offsets, pointed), pa.float64(), np.float64)


def _points_may_group(grid: Grid, texts: Texts) -> bool:
    if grid.form.separator != "semicolon" and not grid.form.numbers_as_text:
        return False
    return bool(arrays.matches(texts[:50], _WITH_COMMA).all())


def _undecorated(texts: Texts, rules: Rules, report: Report) -> tuple[Texts, np.ndarray | float]:
    """The texts without what surrounds their digits, and what to divide each by."""
    content = arrays.offsets_and_bytes(texts)[1]
    plain = not content.tobytes().translate(None, b"0123456789+-.,eE")
    if plain and not arrays.flags(pc.ends_with(texts, "-")).any():
        return texts, 1.0
    if content.max() > 127:
        for odd, usual in PLAIN_DIGITS.items():
            texts = pc.replace_substring(texts, chr(odd), chr(usual))
    bare = texts
    for _ in range(2):
        bare = pc.replace_substring_regex(bare, _WRAPPERS, r"\1\2\3")
    if not bare.equals(texts):
        report.note("Brackets around numbers were ignored.")
    if rules.fractions:
        percent = arrays.flags(pc.ends_with(bare, "%"))
        if percent.any():
            report.note("Percentages were divided by 100.")
        return pc.replace_substring_regex(bare, f"{_SPACES}?%$", ""), np.where(percent, 100.0, 1.0)
    negative = pc.replace_substring_regex(bare, r"^\((.*[0-9].*)\)$|^(.*[0-9].*)-$", r"-\1\2")
    if not negative.equals(bare):
        report.note("Numbers written as (12) or 12- were read as negative.")
        bare = negative
    signs = set(re.findall(_CURRENCY, content.tobytes().decode()))
    if len(signs) == 1:
        report.note(f"The sign {signs.pop()} beside numbers was ignored.")
        bare = pc.replace_substring_regex(bare, f"^(-?){_CURRENCY}{_SPACES}?|{_SPACES}?{_CURRENCY}$", r"\1")
    return bare, 1.0


def _has_decimal_comma(grid: Grid, texts: Texts, rules: Rules, report: Report) -> bool:
    """Lets the cells that can be read in only one way decide for those that can be read in two."""
    point, comma = arrays.matches(texts, _WITH_POINT), arrays.matches(texts, _WITH_COMMA)
    has_point, has_comma = (arrays.flags(pc.match_substring(texts, mark)) for mark in ".,")
    only_point, only_comma = point & ~comma, comma & ~point
    if rules.fractions:
        return bool((comma & has_comma).sum() > only_point.sum())
    either = arrays.matches(texts, _EITHER)
    if only_point.any() or only_comma.any():
        decimal_comma = bool(only_comma.sum() > only_point.sum())
        # 1,234 holds thousands only beside a number that surely does. Points alone never show that:
        # a spreadsheet that expects decimal commas turns 1.234567 into 1.234.567.
        proof = (only_comma if decimal_comma else only_point) & has_comma & (has_point | (not decimal_comma))
        grouped = (comma & has_point) if decimal_comma else (point & has_comma)
        doubtful = grouped & (not proof.any())
    else:
        # Semicolons exist to leave the comma to decimals. Elsewhere the point is the rule.
        decimal_comma = grid.form.separator == "semicolon"
        doubtful = either & ((has_comma != decimal_comma) | grid.form.numbers_as_text)
    report.problems += grid.problem(
        doubtful,
        texts,
        "a number whose separator may mark either thousands or decimals",
        "Save the file with commas between columns, a decimal point and no thousands separator.",
    )
    return decimal_comma


def _report_faults(
    grid: Grid, columns: Sequence[Texts], values: np.ndarray, rules: Rules, report: Report
) -> None:
    def flag(cells: np.ndarray, what: str, cure: str, *, shown: bool = True) -> None:
        rows = np.asarray(cells.any(axis=0))
        if rows.any():
            texts = _first_flagged(columns, cells) if shown else None
            report.problems += grid.problem(rows, texts, what, cure)

    unread = np.isnan(values)
    empty, missing = np.zeros_like(unread), np.zeros_like(unread)
    for position in np.flatnonzero(unread.any(axis=1)).tolist():
        empty[position] = arrays.lengths(columns[position]) == 0
        missing[position] = arrays.matches(columns[position], ANY_MISSING)
    flag(empty, "an empty value", "Give a number in every row.", shown=False)
    flag(
        missing & ~empty,
        "a missing value",
        "Give a number in every row; a gap in the inputs often causes this.",
    )
    flag(
        unread & ~missing,
        "a value that is not a number",
        "Write plain numbers, all in one style, like 1234.5.",
    )
    flag(np.isinf(values), "an infinite value", "Look for an overflow or a division by zero.")
    usable = np.abs(values) <= MAX_MAGNITUDE
    flag(np.isfinite(values) & ~usable, f"a value beyond ±{MAX_MAGNITUDE:g}", "Look for an overflow.")
    if rules.minimum is not None:
        cure = rules.range_cure or f"The metric is defined only from {rules.minimum:g}: raise them to that."
        flag(usable & (values < rules.minimum), f"a value below {rules.minimum:g}", cure)
    if rules.maximum is not None:
        cure = rules.range_cure or f"The metric is defined only up to {rules.maximum:g}: lower them to that."
        flag(usable & (values > rules.maximum), f"a value above {rules.maximum:g}", cure)


def _first_flagged(columns: Sequence[Texts], cells: np.ndarray) -> Texts:
    """For each row, the text of its first flagged cell."""
    if len(columns) == 1:
        return columns[0]
    return pc.choose(arrays.to_arrow(cells.argmax(axis=0)), *columns)
