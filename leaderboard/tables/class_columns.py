"""The columns that lists of people have, and how their cells are read."""

import re
import unicodedata
from collections.abc import Sequence

from .grid import Grid
from .header import Row
from .limits import MAX_ROSTER_CELLS, MAX_ROSTER_ROWS
from .problems import too_many
from .spelling import name_key

# Each pattern is matched against a header without its case, spaces and punctuation.
_MAIL = (
    r"e?mails?(?:address(?:es)?|adresse|id)?|adressee?mail|(?:adressede)?courriel|(?:direcciónde)?correo\w*"
)
EMAIL = re.compile(rf"(?:student|students|school|university|campus|primary|preferred)?(?:{_MAIL})")
LOGIN = re.compile(r"sisloginid|login(?:id|name)?s?|user(?:name)?s?|netids?|anmeldename")
NOT_THE_STUDENT = re.compile(r"parent|guardian|advis[eo]r|teacher|instructor|tutor|supervisor|contact")
FULL_NAME = re.compile(r"(?:student|full|display)?name|students?|nomcomplet|nombrecompleto")
FIRST_NAME = re.compile(r"first(?:name)?|givennames?|forename|vorname|prénom|nombre")
LAST_NAME = re.compile(r"last(?:name)?|surname|familyname|nachname|nom(?:defamille)?|apellidos?")
SECTION = re.compile(
    r"(?:course|lab|class)?sections?(?:name)?|groups?|class|tutorial|lab|gruppen?|groupes?|grupos?"
)
TEAM = re.compile(r"(?:project)?teams?(?:name|number|no|nr)?|projectgroup|groupname|équipe|equipo")
IDENTIFIER = re.compile(
    r"(?:sis|student|user|sisuser|integration|org|orgdefined|campus|university|s|u)?id(?:number|nummer)?"
    r"|(?:student|matriculation|registration|candidate|roll)(?:number|no|nr)|matrikel(?:nummer|nr)"
    rf"|numérodidentification|númerodeid|{LOGIN.pattern}"
)
_HEADERS = (EMAIL, LOGIN, FULL_NAME, FIRST_NAME, LAST_NAME, SECTION, TEAM, IDENTIFIER)
_REMARK = re.compile(r"\([^()0-9]*\)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e]")


def require_class_size(grid: Grid) -> None:
    if len(grid) > MAX_ROSTER_ROWS:
        raise too_many(MAX_ROSTER_ROWS, "rows")
    if len(grid) * len(grid.columns) > MAX_ROSTER_CELLS:
        raise too_many(MAX_ROSTER_CELLS, "cells")


def is_header(cell: str) -> bool:
    return "@" not in cell and any(pattern.fullmatch(name_key(cell)) for pattern in _HEADERS)


def has_address(row: Row) -> bool:
    return any("@" in cell for cell in row)


def first_of(keys: list[str], pattern: re.Pattern[str]) -> int | None:
    return next((place for place, key in enumerate(keys) if pattern.fullmatch(key)), None)


def is_canvas_gradebook(keys: list[str]) -> bool:
    has_two_names = keys[:3] == ["lastname", "firstname", "id"] and "sisloginid" in keys
    return has_two_names or (
        "student" in keys and "id" in keys and ("sisloginid" in keys or "section" in keys)
    )


def name_columns(headers: Sequence[str]) -> list[int]:
    """A form may add a remark, as in "Name (preferred)". A number there is one of Canvas's assignments."""
    remarked = ["" if NOT_THE_STUDENT.search(each.lower()) else _REMARK.sub("", each) for each in headers]
    return _names([*map(name_key, headers)]) or _names([*map(name_key, remarked)])


def _names(keys: list[str]) -> list[int]:
    first, last, full = (first_of(keys, pattern) for pattern in (FIRST_NAME, LAST_NAME, FULL_NAME))
    if first is not None and last is not None:
        return [first, last]
    if first is not None and full is not None and keys[full] == "name" and "vorname" in keys:
        return [first, full]  # in German, Name beside Vorname is the surname
    return [place for place in (full, last, first) if place is not None][:1]


def plain_name(name: str) -> str:
    return " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", name)).split())


def exact_id(cell: str) -> str:
    return re.sub(r"(?<=\d\d\d)\.0$", "", cell)  # pandas adds it to a column of numbers that has a gap


def team_name(cell: str) -> str:
    return re.sub(r"^([0-9]+)\.0$", r"\1", plain_name(cell))
