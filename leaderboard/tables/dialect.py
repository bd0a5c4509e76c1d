"""How the cells of a text file are marked off."""

import re
from collections import Counter
from dataclasses import dataclass

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}

# A first line that names the separator, for Excel.
DECLARATION = re.compile(rb'"?sep=([\t;|, ])"?[\t;|,]*(?=\r?\n)', re.IGNORECASE)

_FENCE = re.compile(rb"(?:\xef\xbb\xbf)?(\s*)```\w*")
_QUOTED = re.compile(r'"[^"]*"')
_BETWEEN_DIGITS = re.compile(r"(?<=\d),(?=\d)")


@dataclass(frozen=True)
class Dialect:
    separator: str
    is_quoted: bool = True  # or else a quote is a character like any other
    is_padded: bool = False  # spaces after a separator belong to it


def without_fence(data: bytes) -> bytes:
    """Text that was copied from a chat or a README with its ``` lines. Every line keeps its number."""
    if fence := _FENCE.match(data[:100]):
        return fence[1] + data[fence.end() :].rstrip().removesuffix(b"```")
    return data


def sniff(sample: str) -> str:
    """The separator that splits the most lines into the same number of cells."""
    lines = [line.strip(" \r") for line in _QUOTED.sub("q", sample).split("\n")]
    lines = [line for line in lines if line]
    if not lines:
        return ","
    agreeing = {separator: _agreeing(lines, separator) if separator in sample else 0 for separator in "\t;|,"}
    if _commas_are_in_numbers(lines, agreeing):
        agreeing[","] = 0
    best = max(agreeing, key=agreeing.__getitem__)
    # Names and titles hold spaces too, so a space separates only where nothing else does.
    if 2 * agreeing[best] < len(lines) < 2 * _agreeing(lines, " "):
        return " "
    return best if agreeing[best] else ","


def _agreeing(lines: list[str], separator: str) -> int:
    if separator == " ":
        counts = Counter(len(line.split()) - 1 for line in lines)
    else:
        counts = Counter(line.count(separator) for line in lines)
    del counts[0]
    usual = max(counts.values(), default=0)
    # Ragged rows still speak for their separator, though less than rows that agree.
    return (usual + counts.total() + 1) // 2


def _commas_are_in_numbers(lines: list[str], agreeing: dict[str, int]) -> bool:
    # Under the header `id,labels`, the row `1,4;27` has a list.
    rivals = [separator for separator in "\t;|" if separator in lines[0] or "," not in lines[0]]
    has_rival = any(2 * agreeing[separator] > len(lines) for separator in rivals) or (
        "," not in lines[0] and all(" " in line for line in lines)
    )
    return has_rival and not any("," in _BETWEEN_DIGITS.sub("", line) for line in lines[len(lines) // 2 :])
