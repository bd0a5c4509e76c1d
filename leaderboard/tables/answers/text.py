"""A Ragged of texts. A truth with several right answers has a list of them in each row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc

from leaderboard.wording import count
from mechanisms.metrics import Kind, Metric, Ragged
from mechanisms.metrics.base import Answers, first_texts
from mechanisms.metrics.fingerprints import fingerprints
from mechanisms.metrics.scoring_file import FileMetric
from mechanisms.metrics.text import TextMetric, TokenF1

from .. import arrays
from ..arrays import Texts
from ..header import Frame
from ..limits import MAX_RIGHT_ANSWERS, MAX_TEXT_BYTES
from ..problems import quote, refusal
from ..report import Report
from ..tag_detection import metric_for_tags, split_words
from ..targets import Sheet, Targets
from .base import Instruction, RaggedAnswer, TargetColumn
from .cells import normalize_unicode

_ROWS_LOOKED_AT = 200
# What a program prints in place of a text, and the cure.
_PRINTED = (
    (r"""(?s)\[\s*(?:['"{].*['"}])?\s*\]""", "a printed list", "Give one text, without brackets and quotes."),
    (r"""(?s)\{\s*['"].*['"]\s*:.*\}""", "a printed record", "Give only the field that holds the answer."),
    (r"""(?s)b['"].*['"]""", "printed bytes", "Call .decode() on each before you write the file."),
    (r"-?[0-9]+\.0", "a whole number with .0", 'Answers are compared as text, so write "3", not "3.0".'),
)


@dataclass(frozen=True)
class Text(RaggedAnswer):
    kinds = (Kind.TEXT,)
    has_alternatives = True
    row_bytes = MAX_TEXT_BYTES

    example: str | None = None  # only where a scoring file reads the texts, in a way of its own
    is_plain: bool = False  # no right answer looks printed, so a file of printed ones is a slip

    @classmethod
    def from_target(cls, key: TargetColumn) -> Self:
        if better := metric_for_tagged(key.texts, key.metric):
            raise refusal(
                f"The cells look like sequences of tags, one for each word, and {key.metric.title} would ignore "
                f"their order. Choose the metric {better}."
            )
        if issubclass(key.metric, TextMetric) and arrays.matches(key.texts, "(?i:true|false)").all():
            key.report.note(
                f"Every answer is true or false, and {key.metric.title} compares them as text. Choose the metric "
                'accuracy, under which "true", "True", "yes" and "1" are the same.'
            )
        example = key.metric.file.example if issubclass(key.metric, FileMetric) else None
        return replace(super().from_target(key), example=example, is_plain=_are_plain(key))

    def corrected(self, key: TargetColumn) -> Self:
        return replace(self, is_plain=self.is_plain and _are_plain(key))

    def read_truth(self, key: TargetColumn) -> Ragged:
        key.report.problems += key.frame.body.garbled(key.texts)
        truth = super().read_truth(key)
        is_wordless = are_wordless(key.texts, key.metric) & ~key.ignored
        return truth[_lines_with_words(key, is_wordless)].compact() if is_wordless.any() else truth

    def with_alternatives(self, truth: Ragged, rows: np.ndarray) -> Ragged:
        counts = np.bincount(rows)
        if counts.max() > MAX_RIGHT_ANSWERS:
            raise refusal(
                f"An id has {counts.max():,} right answers, and the limit is {MAX_RIGHT_ANSWERS}. Keep the likeliest."
            )
        return Ragged.from_sizes(truth[rows.argsort(kind="stable")], counts)

    def read_column(self, frame: Frame, column: int, report: Report) -> Ragged:
        texts = normalize_unicode(frame[column])
        cure = 'Cut it short, or look for a stray quote ("), which joins rows.'
        what = f"a text of over {MAX_TEXT_BYTES:,} bytes"
        if problems := frame.body.problem(arrays.lengths(texts) > MAX_TEXT_BYTES, texts, what, cure):
            report.problems += problems
            report.refuse_if_faulty()
        return arrays.to_ragged(texts)

    def read(self, sheet: Sheet) -> Targets:
        targets = super().read(sheet)
        frame, column = sheet.frame, targets.columns[0]
        lists, top = frame.form.list_columns, frame[column][:_ROWS_LOOKED_AT]
        if self.example is None and (frame.names[column] in lists or (frame.form.is_keyed and lists)):
            title = frame.title(column)
            raise refusal(f"Each answer is one text, but {title} holds lists. Send your best answer alone.")
        for pattern, what, cure in _PRINTED if self.is_plain else ():
            if arrays.matches(top, pattern).sum() > 0.9 * np.count_nonzero(arrays.lengths(top)):
                is_printed = arrays.matches(frame[column], pattern)
                sheet.report.problems += frame.body.problem(is_printed, frame[column], what, cure)
        return targets

    def sample(self) -> Ragged:
        return Ragged.from_texts([self.example or "your answer"])

    def cells(self, values: Answers) -> list[Texts]:
        return [arrays.from_ragged(first_texts(self.ragged(values)))]

    def in_words(self, truth: Answers) -> list[str]:
        texts = self.ragged(truth)
        rows = texts.tolist() if texts.is_nested else ([text] for text in texts.tolist())
        return [" or ".join(map(quote, dict.fromkeys(row))) for row in rows]

    def alternatives(self, truth: Answers) -> list[tuple[int, str]]:
        further = _further_texts(self.ragged(truth))
        return list(zip(further.owners().tolist(), further.values().tolist(), strict=True))

    def differing(self, first: Answers, second: Answers) -> np.ndarray:
        sides = self.ragged(first), self.ragged(second)
        return super().differing(*map(first_texts, sides)) | super().differing(*map(_further_texts, sides))

    def instructions(self) -> list[Instruction]:
        if self.example:
            return [
                Instruction("The overview says what a prediction is. The sample file has", (self.example,))
            ]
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


def _are_plain(key: TargetColumn) -> bool:
    printed = "|".join(f"(?:{pattern})" for pattern, _, _ in _PRINTED)
    return issubclass(key.metric, TextMetric) and not arrays.matches(key.texts, printed).any()


def metric_for_tagged(texts: Texts, metric: type[Metric]) -> str | None:
    """A better one, where tags would be scored as a bag of words."""
    return metric_for_tags(split_words(texts), may_be_prose=True) if metric is TokenF1 else None


def are_wordless(texts: Texts, metric: type[Metric]) -> np.ndarray:
    """The texts that are not empty, though the metric would take them for that."""
    found = np.zeros(len(texts), bool)
    if metric is TokenF1:
        rows = np.flatnonzero(arrays.matches(texts, r"(?i)[[:punct:]\sathen]+"))  # spares the rest the metric
        if len(rows):
            blanks = Ragged.from_texts([""] * len(rows))
            found[rows] = TokenF1().per_row(arrays.to_ragged(arrays.take(texts, rows)), blanks) > 0
    return found


def _lines_with_words(key: TargetColumn, is_wordless: np.ndarray) -> np.ndarray:
    """For each line, itself or else another right answer of its id. SQuAD 2.0 passes such answers over too."""
    lines = np.arange(len(is_wordless))
    ids = lines if key.ids is None else key.ids
    worded = np.full(ids.max() + 1, -1)
    worded[ids[~is_wordless]] = lines[~is_wordless]
    is_alone = worded[ids] < 0
    cure = (
        f"{key.metric.title} ignores those, so an empty prediction would be right. Choose exact_match, or "
        "write the answer in words, or set the row's Usage to Ignored."
    )
    what = "an answer of only articles or punctuation"
    key.report.problems += key.frame.body.problem(is_alone, key.texts, what, cure)
    if passed := int((is_wordless & ~is_alone).sum()):
        key.report.note(f"Passed over {count(passed, 'further answer')} of only articles or punctuation.")
    return np.where(is_wordless & ~is_alone, worded[ids], lines)


def _further_texts(truth: Ragged) -> Ragged:
    """For each row, the right answers that are not its first."""
    if not truth.is_nested:
        return Ragged.from_sizes(truth[:0], np.zeros(len(truth), int))
    keys, rows, places = fingerprints(truth.content), truth.owners(), truth.positions()
    is_further = keys[places] != keys[truth.starts][rows]
    return Ragged.from_sizes(
        truth.content[places[is_further]], np.bincount(rows[is_further], minlength=len(truth))
    )
