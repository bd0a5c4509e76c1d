"""Between Arrow, numpy and Python, by way of buffers.

`pa.array`, `pa.scalar` and `to_numpy` import pandas wherever it is installed, as does any compute
function that is given a Python value as an operand. That costs each process half a second and 60 MB.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mechanisms.metrics import Ragged
from mechanisms.metrics.ragged import narrowed

Texts = Any  # an Arrow string array without nulls; pyarrow ships no type information


_CACHED_BYTES = 2**18
_PROBE = 200


def texts_of(values: Sequence[str]) -> Texts:
    if all(map(str.isascii, values)):  # a byte for each character, so they can be encoded at once
        sizes, content = map(len, values), "".join(values).encode()
    else:
        encoded = list(map(str.encode, values))
        sizes, content = map(len, encoded), b"".join(encoded)
    return from_bytes(_offsets(np.fromiter(sizes, np.int32, len(values))), content)


def from_bytes(offsets: np.ndarray, content: bytes | np.ndarray) -> Texts:
    """The inverse of `offsets_and_bytes`."""
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(content))


def to_arrow(values: np.ndarray) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(array: Any, dtype: type) -> np.ndarray:
    """A view of the values of a numeric array of this dtype. Nulls hold anything."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def parsed(texts: Texts, kind: Any, dtype: type) -> np.ndarray | None:
    """The texts as values of this Arrow type, if it can read them all."""
    try:
        texts[:_PROBE].cast(kind)  # a cast that fails is slow, so fail early
        return to_numpy(texts.cast(kind), dtype)
    except pa.ArrowInvalid:
        return None


def flags(array: Any) -> np.ndarray:
    return to_numpy(array.cast(pa.uint8()), np.bool_)


def offsets_and_bytes(texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """The texts' bytes end to end, and where each starts in them (with one more entry for the end)."""
    if not len(texts):
        return np.zeros(1, np.int32), np.empty(0, np.uint8)
    _, starts, data = texts.buffers()
    offsets = np.frombuffer(starts, np.int32, len(texts) + 1, 4 * texts.offset)
    content = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return (offsets - offsets[0] if offsets[0] else offsets), content


def occurrences(data: bytes, part: bytes) -> int:
    """`data.count(part)` for one or two different bytes, several times faster."""
    content = np.frombuffer(data, np.uint8)
    total = 0
    for start in range(0, len(content), _CACHED_BYTES):
        piece = content[start : start + _CACHED_BYTES + len(part) - 1]
        found = piece == part[0] if len(part) == 1 else (piece[:-1] == part[0]) & (piece[1:] == part[1])
        total += int(np.count_nonzero(found))
    return total


def lengths(texts: Texts) -> np.ndarray:
    return np.diff(offsets_and_bytes(texts)[0])


def take(texts: Texts, rows: np.ndarray) -> Texts:
    return texts.take(to_arrow(rows))


def matches(texts: Texts, pattern: str) -> np.ndarray:
    """Which texts match the pattern as a whole."""
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def trimmed(texts: Texts) -> Texts:
    content = offsets_and_bytes(texts)[1]
    # As signed bytes, both ASCII white space and everything beyond ASCII lie below 33.
    if len(content) and content.view(np.int8).min() <= 32:
        return pc.utf8_trim_whitespace(texts)
    return texts


def joined_lines(columns: Sequence[Texts]) -> bytes:
    """A line for each row, with commas between its cells."""
    comma, end, nothing = texts_of([",", "\n", ""])
    last = pc.binary_join_element_wise(columns[-1], end, nothing)
    return offsets_and_bytes(pc.binary_join_element_wise(*columns[:-1], last, comma))[1].tobytes()


def quoted(texts: Texts) -> Texts:
    """Quotes the texts that hold any separator that a reader might go by."""
    content = offsets_and_bytes(texts)[1].tobytes()
    if not any(mark in content for mark in b'",;|\t\r\n'):
        return texts
    needed = pc.match_substring_regex(texts, '[",;|\t\r\n]')
    mark, nothing = texts_of(['"', ""])
    inside = pc.replace_substring(texts, '"', '""')
    return pc.if_else(needed, pc.binary_join_element_wise(mark, inside, mark, nothing), texts)


def to_ragged(texts: Texts) -> Ragged:
    offsets, content = offsets_and_bytes(texts)
    return Ragged.from_offsets(content, offsets)


def from_ragged(rows: Ragged) -> Any:
    """As Arrow's texts or lists."""
    values, offsets = rows.values(), _offsets(rows.sizes)
    if rows.is_text:
        return from_bytes(offsets, values)
    return pa.ListArray.from_arrays(to_arrow(offsets), (from_ragged if rows.is_nested else to_arrow)(values))


def placed(values: Any, rows: np.ndarray) -> Any:
    """An array or a Ragged, with each row moved to where `rows` says."""
    if isinstance(values, Ragged):
        order = placed(np.arange(len(rows)), rows)
        is_in_order = (order[1:] > order[:-1]).all()
        return values if is_in_order else _in_order(values, order)
    moved = np.empty(values.shape, values.dtype)
    moved[rows] = values
    return moved


def _in_order(rows: Ragged, order: np.ndarray) -> Ragged:
    """Moves each row as one stretch of bytes, which is several times faster than item by item."""
    values, offsets = rows.values(), _offsets(rows.sizes)
    if rows.is_nested:
        sizes = _moved(narrowed(values.sizes), offsets, order)
        content = _moved(values.values(), _offsets(values.sizes)[offsets], order)
        return Ragged.from_sizes(Ragged.from_offsets(content, _offsets(sizes)), rows.sizes[order])
    return Ragged.from_sizes(_moved(values, offsets, order), rows.sizes[order])


def _moved(values: np.ndarray, offsets: np.ndarray, order: np.ndarray) -> np.ndarray:
    stretches = from_bytes(offsets * values.itemsize, values)
    return offsets_and_bytes(take(stretches, order))[1].view(values.dtype)


def _offsets(sizes: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(sizes) + 1, np.int32)
    offsets[1:] = sizes
    return offsets.cumsum(out=offsets)


def distinct(texts: Texts) -> tuple[Texts, np.ndarray]:
    """The different texts in order of appearance, and each row's place among them."""
    encoded = texts.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices, np.int32)


def ranks(texts: Texts) -> np.ndarray:
    """Equal texts get equal numbers, from 0. Where few are equal, this takes far less memory than `distinct`."""
    return to_numpy(pc.rank(texts, tiebreaker="dense"), np.int64) - 1


def places(texts: Texts, among: Texts) -> np.ndarray:
    """Where each text is among the others, or -1."""
    found = pc.index_in(texts, value_set=among)
    return np.where(flags(found.is_valid()), to_numpy(found, np.int32), -1)
