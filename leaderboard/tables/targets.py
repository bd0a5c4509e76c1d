"""Finds a submission's predictions among its columns."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow.compute as pc

from mechanisms.metrics.base import Answers

from . import arrays
from .arrays import Texts
from .columns import column_named, is_index
from .header import Frame
from .problems import BadFile, Problem, listing, quote, refusal
from .report import Report


@dataclass(frozen=True)
class Targets:
    columns: list[int]
    values: Answers


@dataclass(frozen=True)
class Sheet:
    """A submission whose id columns are known."""

    frame: Frame
    id_columns: list[int]
    header_cure: str
    report: Report

    @cached_property
    def rest(self) -> list[int]:
        """The columns that are neither ids nor copies of them."""
        frame, ids = self.frame, self.id_columns
        others = [place for place in range(len(frame.names)) if place not in ids]
        if len(others) == 1:
            return others
        return [place for place in others if not any(frame[place].equals(frame[each]) for each in ids)]

    @cached_property
    def candidates(self) -> list[int]:
        return [place for place in self.rest if not is_index(self.frame, place)]

    def named(self, name: str) -> int | None:
        column = column_named(self.frame, name)
        return None if column in self.id_columns else column

    def only_other(self, name: str) -> int:
        """The one column that can hold the predictions, though it lacks their name."""
        if len(self.candidates) != 1:
            raise self.no_target(name)
        (column,) = self.candidates
        self.report.note(
            f"No column is named {quote(name)}; the predictions were read from {self.frame.title(column)}."
        )
        return column

    def no_target(self, name: str) -> BadFile:
        if not self.candidates:
            return self.refusal("The file has ids but no predictions.")
        names = listing([self.frame.names[place] or self.frame.title(place) for place in self.candidates])
        cause = f"No column is named {quote(name)}, and each of these could be it: {names}."
        if len(self.candidates) > 2:
            cause += " If this is the test file itself, send your predictions for its rows."
        return self.refusal(cause)

    def refusal(self, cause: str) -> BadFile:
        return refusal(f"{cause} {self.header_cure}", self.frame.header_line)


def check_not_split(frame: Frame, column: int) -> None:
    """Refuses `7,0,25` under `id,value,`: a decimal comma that was taken for a separator."""
    after = column + 1
    if after == len(frame.names) or frame.names[after] or frame.form.separator != "comma":
        return
    if arrays.matches(frame[column], "-?[0-9]+").all():
        digits = arrays.matches(frame[after], r"[0-9]+(?:\.[0-9]+)?")
        cure = "A comma inside a number may have split it. Use a decimal point, and remove the extra column."
        if problems := frame.body.problem(digits, frame[after], "digits in a column without a name", cure):
            raise BadFile(problems)


def broken_names(frame: Frame, texts: Texts) -> list[Problem]:
    """Faults in a solution's ids or classes that no submission could match."""
    broken = arrays.flags(pc.match_substring(texts, "\n"))
    cure = 'Look for a stray quote ("), which joins rows.'
    return frame.body.problem(broken, texts, "a line break in an id or a class", cure) + frame.body.garbled(
        texts
    )
