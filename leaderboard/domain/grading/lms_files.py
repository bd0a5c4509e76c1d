"""Points laid out as Canvas, Moodle and Brightspace import them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import TextChoices

from leaderboard.domain.grading.gradebook import Person
from leaderboard.tables import is_from_canvas, name_key

Table = tuple[list[str], Iterable[Sequence[object]]]
EXCUSED = "EX"  # as Canvas writes it; the others have no word for it


class Layout(TextChoices):
    FULL = "full", "Everything"
    CANVAS = "canvas", "Canvas"
    MOODLE = "moodle", "Moodle"
    BRIGHTSPACE = "brightspace", "Brightspace"


class Item(NamedTuple):
    title: str
    most: float


class Row(NamedTuple):
    person: Person
    cells: Sequence[str | None]  # one for each item


def table(layout: Layout, items: Sequence[Item], rows: Sequence[Row]) -> Table:
    rows = [row for row in rows if not row.person.is_erased]  # an LMS could tell nobody from such a row
    if layout == Layout.CANVAS:
        return _canvas(items, rows)
    rows = [Row(person, [None if cell == EXCUSED else cell for cell in cells]) for person, cells in rows]
    return _moodle(items, rows) if layout == Layout.MOODLE else _brightspace(items, rows)


_CANVAS_IDS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
# Canvas takes a column with such words in its title for one of its own totals, and skips it.
_CANVAS_TOTAL = re.compile(r"(?:Current|Final|Override) (?:Score|Points|Grade)")


def _canvas(items: Sequence[Item], rows: Sequence[Row]) -> Table:
    """Canvas finds its columns by position, so they are all there even where the roster had none of them."""
    has_integration_id = "Integration ID" in id_headers(row.person for row in rows)
    first = ["Student", *(_CANVAS_IDS if has_integration_id else _CANVAS_IDS[:-1]), "Section"]

    def cells(person: Person) -> list[str | None]:
        # Canvas falls back on matching by name, so a name that a student chose could take a classmate's grade.
        name = person.name if person.is_name_listed else person.email
        known = (
            {"Student": name, "SIS Login ID": person.exported_email}
            | _id_cells(person)
            | {"Section": person.section}
        )
        if not is_from_canvas(person.identifiers):
            known.pop(
                "ID", None
            )  # Canvas looks for this first, and another list's would be someone else's there
        return [known.get(header) for header in first]

    titles = [_CANVAS_TOTAL.sub(lambda words: words[0].capitalize(), item.title) for item in items]
    # It looks a title up in the whole header, so one like "Section" would be read from the wrong column.
    titles = [f"{title} points" if title in first else title for title in titles]
    possible = ["Points Possible", *[None] * (len(first) - 1), *(points(item.most) for item in items)]
    return [*first, *titles], [possible, *([*cells(row.person), *row.cells] for row in rows)]


def _moodle(items: Sequence[Item], rows: Sequence[Row]) -> Table:
    ids = id_headers(row.person for row in rows)
    body = (
        [person.name, *map(_id_cells(person).get, ids), person.exported_email, *cells]
        for person, cells in rows
    )
    return ["Full name", *ids, "Email address", *(item.title for item in items)], body


def _brightspace(items: Sequence[Item], rows: Sequence[Row]) -> Table:
    """It takes no names or addresses. The # before an id is its own way to keep leading zeros."""
    ids = [brightspace_ids(row.person) for row in rows]
    ids = [own or {"Username": row.person.email} for own, row in zip(ids, rows, strict=True)]
    first = [header for header in _BRIGHTSPACE_IDS if any(header in own for own in ids)] or ["Username"]
    body = (
        [*(f"#{own[header]}" if header in own else None for header in first), *row.cells, "#"]
        for own, row in zip(ids, rows, strict=True)
    )
    return [*first, *(f"{item.title} Points Grade" for item in items), "End-of-Line Indicator"], body


_BRIGHTSPACE_IDS = ("OrgDefinedId", "Username")


def brightspace_ids(person: Person) -> dict[str, str]:
    own = {name_key(header): value for header, value in person.identifiers.items() if value}
    return {header: own[header.lower()] for header in _BRIGHTSPACE_IDS if header.lower() in own}


def _id_cells(person: Person) -> dict[str, str]:
    """The roster's id columns, with the section as it is now."""
    return {
        header: person.section if header.lower() == "section" else value
        for header, value in person.identifiers.items()
    }


def id_headers(people: Iterable[Person], but: Sequence[str] = ()) -> list[str]:
    """Those of the roster's id columns."""
    headers = {header for person in people for header in person.identifiers}
    return sorted(header for header in headers if header.casefold() not in but)


def points(value: float | None) -> str | None:
    return None if value is None else np.format_float_positional(round(value, 2), trim="-")


def score(value: float | None, least_decimals: int) -> str | None:
    return None if value is None else np.format_float_positional(value, min_digits=least_decimals)
