"""Bytes in, arrays or problems out. No input raises anything but BadFile. See docs/reference/files.md."""

from .column_roles import Usage, is_id_name
from .data_sets import OPENING_BYTES, DataSet, Reading, cut_opening, read_data_set, read_opening
from .encoding import CODE_PAGES
from .features import read_times, row_counters, unlabelled
from .json_tables import is_json
from .layout import Layout
from .legacy_misreadings import Misreading, find_misreadings, misread_lists
from .limits import (
    CLASSES_LISTED,
    MAX_BYTES,
    MAX_CELL_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
)
from .marks import read_marks
from .nested_tables import Batch, Unsearchable, find_tables
from .people import (
    CANVAS_ID,
    LOGIN,
    PLAIN_ID,
    Id,
    PersonKeys,
    is_from_canvas,
    merge_ids,
    normalize_id,
    normalize_ids,
)
from .predictions import Predictions, read_predictions
from .problems import BadFile, Problem, listing, too_many
from .questions import FIELD_LABELS, LIST_LABELS, Lists, Question
from .roster import BETWEEN_SECTIONS, Roster, RosterEntry, read_roster
from .sizes import ALWAYS_READ, most_bytes, most_read, ordinary_bytes
from .solution import Solution, read_solution, takes_lists
from .solution_summary import SolutionSummary
from .source import is_packed, unpack_to_csv
from .spelling import name_key
from .spelling_check import check_spelling
from .table_preview import Outline, outline, outline_of_data_set
from .target_leaks import describe_id_leak, find_leaking_columns, has_own_answer
from .team_lists import TeamEntry, read_teams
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
    "PersonKeys",
    "Predictions",
    "Problem",
    "Question",
    "Reading",
    "Roster",
    "RosterEntry",
    "Solution",
    "SolutionSummary",
    "TeamEntry",
    "Unsearchable",
    "Usage",
    "check_spelling",
    "cut_opening",
    "describe_id_leak",
    "exact_csv",
    "find_leaking_columns",
    "find_misreadings",
    "find_tables",
    "has_own_answer",
    "is_from_canvas",
    "is_id_name",
    "is_json",
    "is_packed",
    "listing",
    "merge_ids",
    "misread_lists",
    "most_bytes",
    "most_read",
    "name_key",
    "normalize_id",
    "normalize_ids",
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
    "takes_lists",
    "too_many",
    "unlabelled",
    "unpack_to_csv",
    "write_csv",
    "write_predictions",
    "write_solution",
]
