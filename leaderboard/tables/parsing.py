"""The one parser of delimited text, which keeps each cell as written.

Arrow takes rows that all have the same number of cells, and Python's csv module takes the rest.
"""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from . import arrays
from .arrays import Texts
from .dialect import Dialect
from .grid import Grid
from .limits import MAX_CELL_BYTES
from .problems import BadFile, check_shape, refusal

NumberedRow = tuple[int, list[str]]  # the line on which it starts, and its cells

_RESERVED_BYTES = 2**27
_BATCH_ROWS = 500  # so few are gone again before Python's collector would look through them
_BATCH_CELLS = 200_000


def read_columns(data: bytes, separator: str, width: int, block_bytes: int) -> list[Texts] | None:
    """None unless every row has `width` cells and fits a block."""
    names = [str(position) for position in range(width)]
    try:
        columns = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block_bytes),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in data, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowException:
        return None
    for position, column in enumerate(columns):  # in place, so that chunks are freed as they are joined
        columns[position] = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return columns


def columns_of_records(records: Texts, dialect: Dialect, width: int) -> list[Texts] | None:
    """As `read_columns`, which reserves the size of its input for each column and so cannot take many at once."""
    rows, content = len(records), arrays.offsets_and_bytes(records)[1]
    if not (dialect.is_quoted and (content == ord('"')).any()):
        split = pc.split_pattern(records, dialect.separator)
        if (np.diff(arrays.to_numpy(split.offsets, np.int32)) != width).any():
            return None
        cells = arrays.take(
            split.values, np.arange(rows * width, dtype=np.int32).reshape(rows, width).T.ravel()
        )
        return [cells[start : start + rows] for start in range(0, rows * width, rows)]
    step, parts = max(1, rows * _RESERVED_BYTES // (len(content) * width)), []
    for start in range(0, rows, step):
        # Below an empty row, since Arrow drops a byte order mark from the very first cell.
        data = (dialect.separator * (width - 1) + "\n").encode() + arrays.joined_lines(
            [records[start : start + step]]
        )
        if not (columns := read_columns(data, dialect.separator, width, len(data) + 1)):
            return None
        parts.append([pa.concat_arrays([column[1:]]) for column in columns])  # a copy without the reserve
    whole = list(map(pa.concat_arrays, zip(*parts, strict=True)))
    return whole if len(whole[0]) == rows else None


def read_rows(lines: Iterable[str], dialect: Dialect, first_line: int = 1) -> Iterator[NumberedRow]:
    """Slow, but it takes rows of any length."""
    reader = csv.reader(
        (line.strip() + "\n" for line in lines) if dialect.separator == " " else lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.is_quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.is_padded,
    )
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise long_cell(line) from None


def grid_of_rows(rows: Iterator[NumberedRow], width: int = 1) -> Grid:
    """At least `width` columns. Rows that end early are filled up with empty cells."""
    lines: list[int] = []
    batches, widths = [], [np.empty(0, np.int32)]
    while batch := _next_batch(rows, lines):
        widths.append(np.fromiter(map(len, batch), np.int32, len(batch)))
        width = max(width, int(widths[-1].max()))
        check_shape(len(lines), width)
        columns = [arrays.texts_of(cells) for cells in zip_longest(*batch, fillvalue="")]
        batches.append((columns, arrays.from_bytes(np.zeros(len(batch) + 1, np.int32), b"")))
    whole = [
        pa.concat_arrays([columns[place] if place < len(columns) else blanks for columns, blanks in batches])
        for place in range(width if batches else 0)
    ]
    return Grid(whole, np.array(lines, np.int32), np.concatenate(widths))


def _next_batch(rows: Iterator[NumberedRow], lines: list[int]) -> list[list[str]]:
    """Only a few rows are held as Python's strings at once. Their lines are added to `lines`."""
    batch, cells = [], 0
    for line, row in islice(rows, _BATCH_ROWS):
        batch.append(row)
        lines.append(line)
        if (cells := cells + len(row)) > _BATCH_CELLS:
            break
    return batch


def long_cell(line: int) -> BadFile:
    return refusal(
        f"A cell that starts here is longer than the limit of {MAX_CELL_BYTES:,} bytes. "
        'Shorten it, or close the quote (") that it opens.',
        line,
    )
