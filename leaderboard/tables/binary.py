"""Workbooks and Parquet, read in a child process with a cap on its memory and time.

A few hundred bytes of either format can describe gigabytes of cells, and their native libraries
abort the process when memory runs out. In a child, that is only a refusal.
"""

import json
import threading
from functools import partial
from typing import Any

from leaderboard.processes import child, runner

from . import converter, limits
from .grid import Form
from .problems import BadFile, check_shape, listing, quote, refusal, too_large

_CHILDREN = threading.BoundedSemaphore(2)  # each may take all the memory that it is allowed


def as_csv(data: bytes, format: str, least_rows: int, most: int) -> tuple[bytes, Form]:
    noticed, text = _convert(_job(data, format, least_rows, most))
    notes = (f"Read the sheet {quote(noticed['sheet'])}, and no other.",) if "sheet" in noticed else ()
    return text, Form(format, numbers_as_text="numbers_as_text" in noticed, notes=notes)


def every_sheet(data: bytes) -> list[tuple[str, bytes]]:
    """The name and the CSV of each sheet of a workbook."""
    job = _job(data, "spreadsheet", 1, limits.MAX_BYTES)._replace(has_every_sheet=True)
    _, *parts = _convert(job)[1].split(b"\0")
    return list(zip(map(bytes.decode, parts[::2]), parts[1::2], strict=True))


def _job(data: bytes, format: str, least_rows: int, most: int) -> converter.Job:
    return converter.Job(
        data, format, least_rows, most, limits.MAX_ROWS, limits.MAX_COLUMNS, limits.MAX_CELLS
    )


def _convert(job: converter.Job) -> tuple[dict[str, Any], bytes]:
    try:
        with _CHILDREN:
            text, _, last_line = runner.run(
                partial(child.call_alone, converter.__file__, converter.convert.__name__),
                tuple(job),  # to unpickle a Job, the child would import this package
                seconds=limits.MAX_CONVERSION_SECONDS,
                memory=limits.MAX_CONVERSION_MEMORY,
                urgent=True,
            ).rpartition(b"\n")
    except TimeoutError:
        raise refusal(f"The {job.format} file takes too long to read. Save the table as CSV.") from None
    except ChildProcessError:
        raise _refusal(None, job) from None
    noticed = json.loads(last_line)
    if "refused" in noticed:
        raise _refusal(noticed["refused"], job)
    return noticed, text


def _refusal(fault: list[Any] | None, job: converter.Job) -> BadFile:
    match fault:
        case ["shape", rows, columns]:
            check_shape(rows, columns)
        case ["bytes"]:
            return too_large(job.size, "bytes when unpacked")
        case ["sheets", *names]:
            return refusal(
                f"More than one sheet could be the table: {listing(names)}. Keep one, or save it as CSV."
            )
        case ["nested", *names]:
            return refusal(
                f"Cells hold lists or records in {listing(names)}. Give each value its own column."
            )
    return refusal(
        f"The {job.format} file is damaged, has a password, or needs too much memory. Save the table as CSV."
    )
