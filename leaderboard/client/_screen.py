"""Writing to a terminal. All that a site sent passes through here, and stays text."""

import csv
import re
import sys
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NoReturn, TextIO
from zoneinfo import ZoneInfo

from . import _wording as wording
from ._errors import plain

if TYPE_CHECKING:
    from tqdm import tqdm


def say(text: object) -> None:
    print(plain(text))


def note(text: object) -> None:
    print(plain(text), file=sys.stderr)


def moment(at: datetime, time_zone: str) -> str:
    try:
        return wording.moment(at, ZoneInfo(time_zone))
    except (LookupError, ValueError, OSError):  # this machine lacks the zone; the text names the one it uses
        return wording.moment(at, UTC)


def csv_table(header: Sequence[str], rows: Sequence[Sequence[object]], file: TextIO) -> None:
    csv.writer(file, lineterminator="\n").writerows([header, *(map(_inert, row) for row in rows)])


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(cell, datetime):
        return cell.isoformat()
    return re.sub(r'(^|;)(?=[ "]*[=+\-@＝＋－＠])', r"\1'", plain(cell)) if isinstance(cell, str) else cell


def table(header: Sequence[str], rows: Sequence[Sequence[object]], *, numbers: Sequence[str] = ()) -> None:
    """The columns named in `numbers` are set flush right."""
    lines = [list(header), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        cells = zip(header, line, gaps, strict=True)
        print("  ".join(gap + cell if name in numbers else cell + gap for name, cell, gap in cells).rstrip())


def _width(text: str) -> int:
    shown = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in shown)


class ProgressBar:
    """A bar for each transfer on a terminal. Elsewhere it only names them."""

    _label = ""
    _bar: "tqdm[NoReturn] | None" = None

    def __call__(self, label: str, done: int, total: int | None) -> None:
        if label != self._label:
            self.close()
            self._label = label
            if sys.stderr.isatty():
                from tqdm import tqdm  # slow to import, and most commands show no bar

                self._bar = tqdm(desc=plain(label)[:40], total=total, unit="B", unit_scale=True)
            else:
                note(f"{label}...")
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._label, self._bar = "", None
