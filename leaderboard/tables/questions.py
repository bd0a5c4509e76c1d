"""Where a solution could mean two things, its organizer is asked, and the answer is one of these settings."""

from dataclasses import dataclass
from enum import StrEnum

from .problems import BadFile, Problem


class Lists(StrEnum):
    """How a solution writes its lists. Under a metric of text, each item is a right answer."""

    SPACES = "spaces"
    COMMAS = "commas"
    SEMICOLONS = "semicolons"
    BARS = "bars"
    ANY = "any"
    PRINTED = "printed"
    SINGLE = "single"
    VECTORS = "vectors"


LIST_LABELS = {
    Lists.SPACES: "Only spaces separate the items",
    Lists.COMMAS: "Only commas separate the items",
    Lists.SEMICOLONS: "Only semicolons separate the items",
    Lists.BARS: "Only bars (|) separate the items",
    Lists.ANY: "Spaces, commas, semicolons and bars all do",
    Lists.PRINTED: "Each cell is a printed list",
    Lists.SINGLE: "Each cell is one item",
    Lists.VECTORS: "Each cell is a vector of 0 and 1",
}
FIELD_LABELS = {
    "header_line": "Line of the header",
    "id_column": "Id column",
    "lists": "How lists are written",
}


@dataclass(frozen=True)
class Question(Problem):
    setting: str = ""  # a key of FIELD_LABELS
    doubt: str = ""  # the message without where to answer it, for a page that shows it beside its field


def question(setting: str, doubt: str, options: str, line: int | None = None) -> Question:
    """`options` are those of the commands that would answer it."""
    where = f"Answer under “{FIELD_LABELS[setting]}” on the page, or with {options}."
    return Question(f"{doubt} {where}", line, setting, doubt)


def ask(setting: str, doubt: str, options: str, line: int | None = None) -> BadFile:
    return BadFile([question(setting, doubt, options, line)])
