"""Bytes in, arrays or problems out. No input raises anything but BadFile. See docs/reference/files.md."""

from .contents import Batch, Unsearchable, tables_in
from .encoding import CODE_PAGES
from .features import read_times, row_counters, unlabelled
from .giveaways import giveaways, how_ids_tell, names_its_answer
from .json_tables import is_json
from .layout import Layout
from .limits import (
    CLASSES_LISTED,
    MAX_BYTES,
    MAX_CELL_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
)
from .marks import read_marks
from .misreadings import Misreading, misread_lists, misreadings
from .people import CANVAS_ID, LOGIN, PLAIN_ID, Id, Who, id_of, ids_of, is_from_canvas, merged_ids
from .predictions import Predictions, read_predictions
from .problems import BadFile, Problem, listing, too_many
from .questions import FIELD_LABELS, LIST_LABELS, Lists, Question
from .roles import Usage, is_id_name
from .roster import BETWEEN_SECTIONS, Roster, RosterEntry, read_roster
from .sizes import ALWAYS_READ, most_bytes, most_read, ordinary_bytes
from .solution import Solution, read_solution, takes_lists
from .source import is_packed, unpacked
from .spelling import name_key
from .tables import Outline, outline, outline_of_data_set
from .team_lists import TeamEntry, read_teams
from .understanding import Understanding
from .verbatim import OPENING_BYTES, DataSet, Reading, opening_of, read_data_set, read_opening
from .writing import exact_csv, sample_file, write_csv, write_predictions, write_solution

__all__ = [
    "ALWAYS_READ",
    "BETWEEN_SECTIONS",
    "CANVAS_ID",
    "CLASSES_LISTED",
    "CODE_PAGES",
    "FIELD_LABELS",
    "LIST_LABELS",
    "LOGIN",
    "MAX_BYTES",
    "MAX_CELL_BYTES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "OPENING_BYTES",
    "PLAIN_ID",
    "BadFile",
    "Batch",
    "DataSet",
    "Id",
    "Layout",
    "Lists",
    "Misreading",
    "Outline",
    "Predictions",
    "Problem",
    "Question",
    "Reading",
    "Roster",
    "RosterEntry",
    "Solution",
    "TeamEntry",
    "Understanding",
    "Unsearchable",
    "Usage",
    "Who",
    "exact_csv",
    "giveaways",
    "how_ids_tell",
    "id_of",
    "ids_of",
    "is_from_canvas",
    "is_id_name",
    "is_json",
    "is_packed",
    "listing",
    "merged_ids",
    "misread_lists",
    "misreadings",
    "most_bytes",
    "most_read",
    "name_key",
    "names_its_answer",
    "opening_of",
    "ordinary_bytes",
    "outline",
    "outline_of_data_set",
    "read_data_set",
    "read_marks",
    "read_opening",
    "read_predictions",
    "read_roster",
    "read_solution",
    "read_teams",
    "read_times",
    "row_counters",
    "sample_file",
    "tables_in",
    "takes_lists",
    "too_many",
    "unlabelled",
    "unpacked",
    "write_csv",
    "write_predictions",
    "write_solution",
]
