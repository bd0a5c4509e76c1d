"""Lists, text and masks as padded numpy arrays: what a notebook has, and what a plug-in gets by default."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .kinds import Kind
from .ragged import Ragged

_PIECE_BYTES = 2**22


def as_ragged(kind: Kind, answers: Any) -> Ragged:
    """Answers in either form, without padding."""
    if isinstance(answers, Ragged):
        return answers
    if kind in (Kind.TEXT, Kind.CLUSTERS) and answers.ndim == 1:
        return _unpadded_texts(answers)
    rows = answers.reshape(len(answers), math.prod(answers.shape[1:]))
    if kind is Kind.TEXT:
        present = rows != rows[:, :1]
        present[:, 0] = True
    elif kind is Kind.MASKS:
        present = (rows[:, 1::2] != 0).repeat(2, axis=1)
    else:  # a gap before an item takes a place
        is_item = rows != -1 if rows.dtype.kind in "iu" else rows.astype(bool)
        present = np.logical_or.accumulate(is_item[:, ::-1], axis=1)[:, ::-1]
    values = rows[present]
    is_numbers = kind is Kind.MASKS or (kind is not Kind.TEXT and rows.dtype.kind in "iu")
    content = (
        values.astype(np.promote_types(values.dtype, np.int32)) if is_numbers else _unpadded_texts(values)
    )
    return Ragged.from_sizes(content, present.sum(axis=1))


def _unpadded_texts(texts: NDArray[Any]) -> Ragged:
    if texts.dtype.kind != "S":
        return Ragged.from_texts([text if isinstance(text, bytes) else str(text) for text in texts.tolist()])
    starts = np.arange(len(texts)) * texts.itemsize
    return Ragged(np.ascontiguousarray(texts).view(np.uint8), starts, starts + np.strings.str_len(texts))


def padded_row(answers: Ragged) -> np.dtype[Any]:
    """The type of one row, if all are to be as wide as the widest."""
    width = int(answers.sizes.max(initial=1))
    if answers.is_text:
        return np.dtype(f"S{width}")
    if answers.is_nested:
        return np.dtype((padded_row(answers.values()), (width,)))
    return np.dtype((answers.content.dtype, (max(2, width),)))


def padded(kind: Kind, answers: Ragged, row: np.dtype[Any] | None = None) -> NDArray[Any]:
    """Texts become UTF-8 bytes. A row with fewer right texts than the most repeats its first."""
    row = padded_row(answers) if row is None else row
    if answers.is_text:
        return answers.padded(row.itemsize).view(row)[:, 0]
    if not answers.is_nested:
        return answers.padded(row.shape[0])
    items, places = padded(kind, answers.values(), row.base), np.arange(row.shape[0])
    rows, present = np.zeros(len(answers), row), places < answers.sizes[:, None]
    rows[present] = items
    return np.where(present, rows, rows[:, :1]) if kind is Kind.TEXT else rows


def padded_pieces(kind: Kind, answers: Ragged) -> Iterator[tuple[slice, NDArray[Any]]]:
    """`padded`, a few rows at a time."""
    row = padded_row(answers)
    step = max(1, _PIECE_BYTES // row.itemsize)
    for start in range(0, len(answers), step):
        rows = slice(start, start + step)
        yield rows, padded(kind, answers[rows], row)
