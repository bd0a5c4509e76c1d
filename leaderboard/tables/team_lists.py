"""Reads who is in which team: a group export from Canvas or Moodle, or any table with a column of teams."""

from dataclasses import dataclass

from . import class_columns as columns
from .header import Hints, frame_of
from .people import Who, who_of_rows
from .problems import listing, refusal
from .source import read_grid
from .spelling import name_key

_GROUP = ("group", "groups", "gruppe", "gruppen", "groupe", "groupes", "grupo", "grupos")
# What Moodle writes, in English, German, French and Spanish, for someone who is in none.
_NO_GROUP = ("nogroup", "nogroups", "keinegruppe", "keinegruppen", "aucungroupe", "singrupo")


@dataclass(frozen=True)
class TeamEntry:
    who: Who
    team: str
    line: int


def read_teams(data: bytes) -> list[TeamEntry]:
    grid = read_grid(data)
    columns.require_class_size(grid)
    frame = frame_of(grid, Hints(columns.is_header, is_data=columns.has_address))
    keys = [name_key(name) for name in frame.names]
    people, team = who_of_rows(frame), columns.first_of(keys, columns.TEAM)
    if team is None:
        team = next((place for place, key in enumerate(keys) if key in _GROUP), None)
    if team is None or people is None:
        lacking = "Team" if team is None else "Email"
        raise refusal(
            f'There is no column named "{lacking}"; the columns are {listing(frame.unique_names())}. Add one.',
            frame.header_line,
        )
    entries = [
        TeamEntry(who, "" if name_key(cell) in _NO_GROUP else columns.team_name(cell), line)
        for who, cell, line in zip(people, frame[team].to_pylist(), frame.body.lines.tolist(), strict=True)
        if who != Who()  # Moodle gives an empty group a row of its own
    ]
    if not entries:
        raise refusal("The file lists nobody.")
    return entries
