"""A number a row, as float64."""

import numpy as np

from mechanisms.metrics import Kind

from .. import arrays
from ..header import Frame
from ..numeric import Rules, read_numbers
from ..report import Report
from ..targets import check_not_split
from .base import Answer, Instruction, Key


class Numbers(Answer):
    kinds = (Kind.NUMBERS,)

    def read_truth(self, key: Key) -> np.ndarray:
        cure = f"{key.metric.title} is not defined there: correct the value, or choose another metric."
        rules = Rules(self.minimum, self.maximum, range_cure=cure)
        return read_unless_ignored(key.frame, key.column, key.ignored, rules, key.report)

    def read_column(self, frame: Frame, column: int, report: Report) -> np.ndarray:
        check_not_split(frame, column)
        rules = Rules(self.minimum, self.maximum)
        return read_numbers(frame.body, [frame[column]], rules, report)[:, 0] + 0  # turns -0.0 into 0.0

    def sample(self) -> np.ndarray:
        return np.asarray(np.clip(0.0, self.minimum, self.maximum))

    def truth_cells(self, truth: np.ndarray) -> list[list[str]]:
        return [list(map(repr, truth.tolist()))]

    def instructions(self) -> list[Instruction]:
        return [Instruction("Each prediction is a number")]


def read_unless_ignored(
    frame: Frame, column: int, ignored: np.ndarray, rules: Rules, report: Report
) -> np.ndarray:
    """A solution's numbers. An ignored row may have a gap, which becomes 0."""
    check_not_split(frame, column)
    rows = np.flatnonzero(~(ignored & arrays.matches(frame[column], "|NA|NaN|nan")))
    values = np.zeros(len(frame))
    values[rows] = (
        read_numbers(frame.body.only(rows), [arrays.take(frame[column], rows)], rules, report)[:, 0] + 0
    )
    return values
