"""Rows of uneven length, held end to end, so that one long row costs the others nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.signedinteger[Any]]

_GATHERED = 2**18  # values at a time, since each needs an index of eight bytes


@dataclass(frozen=True, eq=False, repr=False)
class Ragged:
    """Row i is `content[starts[i]:ends[i]]`. Choosing rows, as in `ragged[rows]`, copies no content.

    With uint8 content a row is a UTF-8 text; with other integers, a mask or a list of codes;
    and with a Ragged of texts, a list of those.
    """

    content: Any
    starts: Indices
    ends: Indices

    @classmethod
    def from_sizes(cls, content: Any, sizes: NDArray[Any]) -> "Ragged":
        offsets = np.zeros(len(sizes) + 1, np.intp)
        offsets[1:] = sizes
        return cls.from_offsets(content, offsets.cumsum(out=offsets))

    @classmethod
    def from_offsets(cls, content: Any, offsets: NDArray[Any]) -> "Ragged":
        return cls(content, offsets[:-1], offsets[1:])

    @classmethod
    def from_texts(cls, texts: Sequence[str | bytes]) -> "Ragged":
        encoded = [text.encode() if isinstance(text, str) else text for text in texts]
        return cls.from_sizes(np.frombuffer(b"".join(encoded), np.uint8), np.fromiter(map(len, encoded), int))

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[str | bytes]]) -> "Ragged":
        return cls.from_sizes(cls.from_texts([*chain(*lists)]), np.fromiter(map(len, lists), int))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> "Ragged":
        """By a slice, flags or an array of row numbers."""
        if isinstance(rows, int | np.integer):
            raise TypeError("Choose rows by a slice or an array, or read them all with tolist().")
        return Ragged(self.content, self.starts[rows], self.ends[rows])

    @property
    def sizes(self) -> Indices:
        return self.ends - self.starts

    @property
    def is_nested(self) -> bool:
        return isinstance(self.content, Ragged)

    @property
    def is_text(self) -> bool:
        return not self.is_nested and self.content.dtype == np.uint8

    @property
    def nbytes(self) -> int:
        """What these rows take when stored."""
        sizes = self.sizes
        inside = self.values().nbytes if self.is_nested else sizes.sum() * self.content.itemsize
        return int(inside) + narrowed(sizes).nbytes

    @cached_property
    def remembered(self) -> dict[Any, Any]:
        """For what is worked out from these rows and needed again, as a holdout's is for each upload."""
        return {}

    def first(self, most: int) -> "Ragged":
        """The start of each row."""
        return Ragged(self.content, self.starts, np.minimum(self.ends, self.starts + most))

    def owners(self) -> Indices:
        """The row of each value."""
        return np.arange(len(self)).repeat(self.sizes)

    def positions(self) -> Indices:
        """Where each row's values are in the content, row after row."""
        sizes = self.sizes.astype(np.intp)
        found = (self.ends - sizes.cumsum()).repeat(sizes)
        found += np.arange(len(found))
        return found

    def values(self) -> Any:
        """Those of all rows, end to end."""
        if not len(self):
            return self.content[:0]
        if np.array_equal(self.starts[1:], self.ends[:-1]):
            start, end = self.starts[0], self.ends[-1]
            return self.content if end - start == len(self.content) else self.content[start:end]
        if self.is_nested:
            places = self.positions()
            return Ragged(
                self.content.content, self.content.starts.take(places), self.content.ends.take(places)
            )
        return np.concatenate(
            [self.content[self[rows].positions()] for rows in blocks(self.sizes, _GATHERED)]
        )

    def compact(self) -> "Ragged":
        """The same rows, with no content but their own."""
        values = self.values()
        return Ragged.from_sizes(values.compact() if self.is_nested else values, self.sizes)

    def padded(self, width: int | None = None) -> NDArray[Any]:
        """Rows of numbers or bytes as a matrix, filled up with zeros."""
        sizes, content = self.sizes, np.ascontiguousarray(self.content)
        width = width or int(sizes.max(initial=1))
        if self.starts.max(initial=0) + width > len(content):
            content = np.concatenate([content, np.zeros(width, content.dtype)])
        rows = _stretches(content, self.starts, width)
        if (
            sizes.min(initial=width) < width
        ):  # looking each row's mask up is several times faster than comparing
            rows *= _stretches(np.array([1, 0], content.dtype).repeat(width), width - sizes, width)
        return rows

    def tolist(self) -> list[Any]:
        """A str for each text, and a list for each other row."""
        if self.is_text:
            content = memoryview(self.content)
            spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
            return [str(content[start:end], "utf-8") for start, end in spans]
        values = self.values().tolist()
        return [values[start:end] for start, end in pairwise([0, *self.sizes.cumsum().tolist()])]


def _stretches(values: NDArray[Any], starts: Indices, width: int) -> NDArray[Any]:
    windows = np.ndarray(len(values) - width + 1, f"V{width * values.itemsize}", values, 0, values.strides)
    return windows[starts].view(values.dtype).reshape(-1, width)


@dataclass(frozen=True, eq=False, repr=False)
class Fields:
    """Columns that share their rows, like a structured array, which cannot hold a Ragged."""

    columns: dict[str, Any]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.columns[key]
        return Fields({name: column[key] for name, column in self.columns.items()})

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns.values())


def side_by_side(columns: dict[str, Any]) -> Any:
    """A structured array where that can hold the columns."""
    if not all(isinstance(column, np.ndarray) for column in columns.values()):
        return Fields(columns)
    types = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    rows = np.empty(len(next(iter(columns.values()))), types)
    for name, column in columns.items():
        rows[name] = column
    return rows


def field_names(rows: Any) -> tuple[str, ...]:
    if isinstance(rows, np.ndarray):
        return rows.dtype.names or ()
    return tuple(rows.columns) if isinstance(rows, Fields) else ()


def narrowed(sizes: NDArray[Any]) -> NDArray[Any]:
    return sizes.astype(np.min_scalar_type(sizes.max(initial=0)))


def blocks(sizes: NDArray[Any], most: int) -> Iterator[slice]:
    """Stretches of rows whose sizes add up to about `most`."""
    ends = sizes.cumsum()
    cuts = ends.searchsorted(np.arange(most, ends[-1] if len(ends) else 0, most)).tolist()
    return (slice(start, end) for start, end in pairwise([0, *cuts, len(sizes)]) if start < end)


def alike_in_size(sizes: NDArray[Any], most: int) -> Iterator[Indices]:
    """Groups of rows that padding about doubles at worst, and to no more than `most` values."""
    groups = [np.arange(len(sizes))]
    if len(sizes) * sizes.max(initial=0) > 2 * (sizes.sum() + len(sizes)):
        bits = np.frexp(sizes)[1].astype(np.uint8)
        groups = np.split(bits.argsort(kind="stable"), np.bincount(bits).cumsum())
    for rows in groups:
        step = max(1, most // int(sizes[rows].max(initial=1)))
        yield from (rows[start : start + step] for start in range(0, len(rows), step))
