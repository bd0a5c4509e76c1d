"""Under a metric of text, a list in JSON or Parquet holds a row's right answers, as SQuAD's do."""

import json
from contextlib import suppress

import numpy as np

from . import arrays
from .arrays import Texts


def one_answer_a_row(cells: Texts) -> tuple[np.ndarray, Texts]:
    """Each answer's row, and the answers. An empty list is the empty answer."""
    lists = list(map(_answers, cells.to_pylist()))
    rows = np.arange(len(lists)).repeat(list(map(len, lists)))
    return rows, arrays.texts_of([answer for answers in lists for answer in answers])


def _answers(cell: str) -> list[str]:
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            items = json.loads(cell, parse_int=str, parse_float=str)
            if all(isinstance(item, str) for item in items):
                return [*dict.fromkeys(item.encode(errors="replace").decode().strip() for item in items)] or [
                    ""
                ]
    return [cell]
