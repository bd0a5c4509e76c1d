"""Refusals, and the wording that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

from .limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS

EXAMPLES = 5


@dataclass(frozen=True)
class Problem:
    """One kind of fault. `line` is the first line that has it, counted from 1."""

    message: str
    line: int | None = None

    def __str__(self) -> str:
        return self.message if self.line is None else f"Line {self.line}: {self.message}"


def in_order_of_lines(problems: Sequence[Problem]) -> list[Problem]:
    """Those without a line keep their places: a diagnosis comes first, and what the file lacks last."""
    lined = iter(
        sorted((each for each in problems if each.line is not None), key=lambda each: each.line or 0)
    )
    return [each if each.line is None else next(lined) for each in problems]


class BadFile(Exception):
    """The file is wrong, or can be read in more than one way."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = in_order_of_lines(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class TooLarge(BadFile):
    """In bytes, as it is or unpacked."""


def refusal(message: str, line: int | None = None) -> BadFile:
    return BadFile([Problem(message, line)])


def check_shape(rows: int, columns: int) -> None:
    sizes = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for size, limit, unit in sizes:
        if size > limit:
            raise too_many(limit, unit)


def too_many(limit: int, unit: str) -> BadFile:
    return refusal(f"The file has more than {limit:,} {unit}, which is the limit. Send only what is needed.")


def too_large(limit: int, unit: str) -> TooLarge:
    return TooLarge(too_many(limit, unit).problems)


def quote(text: str) -> str:
    """A value from the file, short and printable enough for a page or a terminal."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:40])
    return f'"{shown}{"…" if len(text) > 40 else ""}"'


def listing(texts: Sequence[str], total: int | None = None, most: int = EXAMPLES) -> str:
    """The first few of `total` values, quoted."""
    shown = texts[:most]
    if len(set(map(quote, shown))) < len(set(shown)):  # cut at their ends, they would look the same
        shown = [_without_shared_start(text, shown) for text in shown]
    rest = (len(texts) if total is None else total) - len(shown)
    return ", ".join(map(quote, shown)) + (f" and {rest:,} more" if rest else "")


def shared_start(one: str, other: str) -> int:
    """How many characters are the same before the first that differs."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _without_shared_start(text: str, texts: Sequence[str]) -> str:
    same = min(
        (shared_start(text, other) for other in texts if other != text and quote(other) == quote(text)),
        default=0,
    )
    return f"{text[:10]}…{text[same - 12 :]}" if same >= 40 else text
