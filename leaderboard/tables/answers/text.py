"""A Ragged of texts. A truth with several right answers has a list of them in each row."""

import numpy as np
import pyarrow.compute as pc

from mechanisms.metrics import Kind, Ragged
from mechanisms.metrics.base import Answers, first_texts
from mechanisms.metrics.fingerprints import fingerprints

from .. import arrays
from ..arrays import Texts
from ..header import Frame
from ..limits import MAX_RIGHT_ANSWERS, MAX_TEXT_BYTES
from ..problems import count, refusal
from ..report import Report
from .base import Instruction, Key, Uneven
from .cells import composed


class Text(Uneven):
    kinds = (Kind.TEXT,)
    has_alternatives = True
    row_bytes = MAX_TEXT_BYTES

    def read_truth(self, key: Key) -> Ragged:
        key.report.problems += key.frame.body.garbled(key.texts)
        return super().read_truth(key)

    def with_alternatives(self, truth: Ragged, rows: np.ndarray) -> Ragged:
        counts = np.bincount(rows)
        if counts.max() > MAX_RIGHT_ANSWERS:
            raise refusal(
                f"An id has {counts.max():,} right answers, and the limit is {MAX_RIGHT_ANSWERS}. Keep the likeliest."
            )
        return Ragged.from_sizes(truth[rows.argsort(kind="stable")], counts)

    def read_column(self, frame: Frame, column: int, report: Report) -> Ragged:
        texts = composed(frame[column])
        cure = 'Cut it short, or look for a stray quote ("), which joins rows.'
        what = f"a text of over {MAX_TEXT_BYTES:,} bytes"
        if problems := frame.body.problem(arrays.lengths(texts) > MAX_TEXT_BYTES, texts, what, cure):
            report.problems += problems
            report.refuse_if_faulty()
        return arrays.to_ragged(texts)

    def sample(self) -> Ragged:
        return Ragged.from_texts(["your answer"])

    def cells(self, values: Answers) -> list[Texts]:
        return [arrays.from_ragged(first_texts(self.ragged(values)))]

    def alternatives(self, truth: Answers) -> list[tuple[int, str]]:
        further = _further_texts(self.ragged(truth))
        return list(zip(further.owners().tolist(), further.values().tolist(), strict=True))

    def differing(self, first: Answers, second: Answers) -> np.ndarray:
        sides = self.ragged(first), self.ragged(second)
        return super().differing(*map(first_texts, sides)) | super().differing(*map(_further_texts, sides))

    def instructions(self) -> list[Instruction]:
        return [
            Instruction(
                "Each prediction is a text, which may be empty. One that holds a comma needs quotes around it, "
                "which pandas and R add by themselves"
            )
        ]

    def summary(self, values: Ragged) -> str:
        sizes = arrays.to_numpy(pc.utf8_length(arrays.from_ragged(values)), np.int32)
        empty = f"; empty in {count(int((sizes == 0).sum()), 'row')}" if not sizes.all() else ""
        return f"Texts: from {sizes.min():,} to {sizes.max():,} characters, with a mean of {sizes.mean():,.1f}{empty}."


def _further_texts(truth: Ragged) -> Ragged:
    """For each row, the right answers that are not its first."""
    if not truth.is_nested:
        return Ragged.from_sizes(truth[:0], np.zeros(len(truth), int))
    keys, rows, places = fingerprints(truth.content), truth.owners(), truth.positions()
    is_further = keys[places] != keys[truth.starts][rows]
    return Ragged.from_sizes(
        truth.content[places[is_further]], np.bincount(rows[is_further], minlength=len(truth))
    )
