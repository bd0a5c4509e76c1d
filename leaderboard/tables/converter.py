"""Turns a workbook or a Parquet file into CSV, in the child process that binary.py starts.

It imports nothing from this package, so that it starts quickly.
"""

import array
import contextlib
import csv
import datetime
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_BATCH_ROWS = 1_000
_GROUPED = re.compile(r"\D?[1-9]\d{0,2}\.\d{3}\D{0,2}")


class Job(NamedTuple):
    data: bytes
    format: str
    least_rows: int  # a sheet with fewer is not the table
    size: int
    rows: int
    columns: int
    cells: int
    has_every_sheet: bool = False  # hidden ones too, each after its name between two NULs


class Refused(Exception):
    """Holds a kind of fault, and the names or numbers that its message needs."""


def _check_shape(job: Job, rows: int, columns: int) -> None:
    if rows > job.rows or columns > job.columns or rows * columns > job.cells:
        raise Refused("shape", rows, columns)


def _workbook(job: Job, noticed: dict[str, Any]) -> Iterator[bytes]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(job.data))
    sheets = [
        book.get_sheet_by_name(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (job.has_every_sheet or sheet.visible == SheetVisibleEnum.Visible)
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    long = [sheet for sheet in filled if sheet.height >= job.least_rows] or filled
    tables = [sheet for sheet in long if sheet.width > 1] or long
    if job.has_every_sheet:
        tables = filled
    elif len(tables) > 1:
        raise Refused("sheets", *(sheet.name for sheet in tables))
    if len(filled) > 1:
        noticed["sheet"] = tables[0].name
    for sheet in tables:
        last_row, _ = sheet.end or (0, 0)
        _check_shape(job, last_row + 1, sheet.width)
        if job.has_every_sheet:
            yield f"\0{sheet.name}\0".encode()
        rows = sheet.iter_rows()
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            if any(isinstance(cell, str) and _GROUPED.fullmatch(cell) for row in batch for cell in row):
                noticed["numbers_as_text"] = True
            yield _csv(map(_cell, row) for row in batch)


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))  # a workbook stores 17 as 17.0; past 15 digits it has rounded
    if isinstance(value, float) and abs(value) >= 1e15:
        return f"{value:.16e}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _parquet(job: Job) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(job.data))
    schema = file.schema_arrow
    _check_shape(job, file.metadata.num_rows, len(schema))
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise Refused("nested", *nested)
    # pandas puts its index last, or only describes it if it is a range.
    order = sorted(range(len(schema)), key=lambda place: schema.names[place] != "__index_level_0__")
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    ranges = [index for index in indexes if isinstance(index, dict) and index["name"]]
    names = [index["name"] for index in ranges] + [schema.names[place] for place in order]
    yield _csv([["" if name == "__index_level_0__" else name for name in names]])
    done = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        spans = (range(index["start"], index["stop"], index["step"]) for index in ranges)
        columns = [_integers(span[done : done + len(batch)]) for span in spans]
        columns += [_plain(batch.column(place)) for place in order]
        done += len(batch)
        _check_shape(job, done, len(names))
        out = io.BytesIO()
        arrow_csv.write_csv(
            pa.record_batch(columns, names), out, arrow_csv.WriteOptions(include_header=False)
        )
        yield out.getvalue()


def _integers(values: range) -> Any:
    import pyarrow as pa

    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(array.array("q", values))])


def _plain(column: Any) -> Any:
    """Times at midnight as dates, which is how they are written in CSV."""
    if str(column.type).startswith("timestamp"):
        for simpler in ("date32", "timestamp[s]"):
            with contextlib.suppress(ValueError):
                if column.cast(simpler).cast(column.type).equals(column):
                    return column.cast(simpler)
    return column


def _csv(rows: Iterable[Iterable[str]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue().encode()


def convert(fields: tuple[Any, ...], _progress: object) -> Iterator[bytes]:
    """The CSV for a Job's fields, then a line of JSON: what was noticed, or why the file is refused."""
    job = Job(*fields)
    noticed: dict[str, Any] = {}
    written = 0
    try:
        for piece in _parquet(job) if job.format == "Parquet" else _workbook(job, noticed):
            written += len(piece)
            if written > job.size:
                raise Refused("bytes")
            yield piece
    except Refused as refused:
        noticed["refused"] = refused.args
    yield b"\n" + json.dumps(noticed).encode()
