"""Any text file as UTF-8 whose lines end in LF or CRLF. Every line keeps its number."""

import codecs
import io
import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from bs4 import UnicodeDammit

from .arrays import from_bytes, occurrences
from .limits import MAX_LINE_BYTES, MAX_UNPACKED_BYTES
from .problems import refusal, too_many

# Python's name for each, and what it is used for.
CODE_PAGES = {
    "Windows-1252": "Western European",
    "Mac Roman": "Western European, from a Mac",
    "Windows-1250": "Central European",
    "Windows-1251": "Cyrillic",
    "Windows-1253": "Greek",
    "Windows-1254": "Turkish",
    "Windows-1257": "Baltic",
    "GBK": "Simplified Chinese",
    "cp932": "Japanese, Shift-JIS",
    "cp949": "Korean",
    "Big5": "Traditional Chinese",
    "Windows-1255": "Hebrew",
    "Windows-1256": "Arabic",
    "cp850": "Western European, from DOS",
    "Latin-1": "Western European, ISO 8859-1",
}
_NAMES = {name.lower(): name for name in CODE_PAGES} | {
    f"utf-{bits}{order}": f"UTF-{bits}" for bits in (8, 16, 32) for order in ("", "le", "be")
}
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_PIECE = 2**20

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of lost characters in an empty file


@dataclass(frozen=True)
class Text:
    data: bytes  # as UTF-8
    encoding: str  # of the file


Decoder = Callable[[bytes], Text]


def decode(data: bytes, encoding: str = "UTF-8") -> Text:
    """By its byte order mark, or else in the first encoding of the list that fits."""
    if encoding == "UTF-8" and data.isascii():  # as most files are; decoding would copy them
        return Text(data, encoding)
    # Latin-1 fits any bytes. So the library never goes on to look for a declaration, or to ask
    # chardet or charset-normalizer, which misread short files.
    read = UnicodeDammit(data, user_encodings=[encoding, "UTF-8", "Windows-1252", "Latin-1"])
    name = _NAMES[str(read.original_encoding)]
    if name == "UTF-8" and not read.detector.sniffed_encoding:
        return Text(data, name)
    return text_of(read.unicode_markup or "", "UTF-8 with BOM" if name == "UTF-8" else name)


def as_utf8(data: bytes, encoding: str = "UTF-8") -> tuple[bytes, str]:
    """Decoded whole, a text with one emoji in it would take four bytes a character."""
    if data.startswith(WIDE_MARKS):
        text = decode(data)
        return text.data, text.encoding
    try:
        from_bytes(np.array([0, len(data)], np.int32), data).validate(full=True)
    except pa.ArrowInvalid:
        source, out, found = io.BytesIO(data), io.BytesIO(), "UTF-8"
        while piece := source.read(_PIECE) + source.readline():
            text = decode(piece, encoding)
            out.write(text.data)
            found = text.encoding if found.startswith("UTF") else found
        return out.getvalue(), found
    return data, "UTF-8"


def text_of(characters: str, encoding: str) -> Text:
    """Without the byte order marks that joining files leaves inside."""
    return Text(characters.replace("\ufeff", "").encode(), encoding)


def plain_lines(text: Text) -> tuple[bytes, str]:
    """The lines, and a name for how they ended."""
    require_text(text.data)
    data, line_ends = _plain_line_ends(text.data.rstrip(b"\x1a"))  # the end-of-file mark of DOS tools
    _check_line_lengths(data)
    return data, line_ends


def require_text(data: bytes) -> None:
    if len(data) > MAX_UNPACKED_BYTES:
        raise too_many(MAX_UNPACKED_BYTES, "bytes as UTF-8")
    if b"\0" in data:
        raise refusal(
            "The file is not a table in text form, or it is damaged. Save it again as CSV in UTF-8."
        )


def _plain_line_ends(data: bytes) -> tuple[bytes, str]:
    if b"\r" not in data:
        return data, "LF"
    if occurrences(data, b"\r") == occurrences(data, b"\r\n"):
        return data, "CRLF"
    # Python's csv module ends lines in CR CR LF on Windows, unless the file was opened with newline="".
    name = "CR CR LF" if b"\r\r\n" in data else "mixed" if b"\n" in data else "CR"
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n"), name


def _check_line_lengths(data: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            raise refusal(
                f"This line is longer than the limit of {MAX_LINE_BYTES:,} bytes. "
                "Write each row on a line of its own.",
                data.count(b"\n", 0, start) + 1,
            )
        start = end + 1
