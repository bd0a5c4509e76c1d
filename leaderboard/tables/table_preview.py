"""A first look at a table, for the organizer."""

from dataclasses import dataclass

from mechanisms.metrics import Kind, metric_types

from . import arrays
from .arrays import Texts
from .column_roles import guess_roles, is_target_name, read_solution_frame
from .data_sets import DataSet
from .features import row_counters
from .header import Frame
from .metric_guessing import metric_for_name, metric_for_words
from .numeric import Rules, read_numbers
from .report import Report
from .solution_columns import WEIGHT, are_one_hot

_HEAD_ROWS = 5
_MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True)
class Outline:
    """A table's first rows, and guesses at its columns' roles: None where there is no good one."""

    columns: tuple[str, ...]
    rows: int
    head: tuple[tuple[str, ...], ...]
    id_column: str | None
    target_column: str | None
    usage_column: str | None
    suggested_metric: str
    row_labels: tuple[str, ...] = ()
    """The columns of a data set that only number its rows."""
    header_line: int | None = None
    header_doubt: str = ""
    """What to ask before anything else, if that line of a solution may not be its header."""


def outline(data: bytes, header_line: int | None = None) -> Outline:
    frame, question = read_solution_frame(data, header_line=header_line)
    names = frame.unique_names()
    roles = guess_roles(frame, kind=Kind.LABELS)  # for the target, which then tells how sure the id is
    others = [place for place in roles.others if frame.names[place] != WEIGHT] or roles.others
    target = others[-1] if roles.target is None and others else roles.target
    if roles.target is None and are_one_hot(frame, others):
        target, metric = None, "log_loss"
    elif target is None:
        metric = "accuracy"
    else:
        metric = _metric_for(frame, target)
    key = guess_roles(frame, kind=metric_types()[metric].kind).id
    id_name, target_name, usage_name = (
        None if place is None else names[place] for place in (key, target, roles.usage)
    )
    head = tuple(frame.body.top(_HEAD_ROWS))
    doubt = question.doubt if question else ""
    return Outline(
        names, len(frame), head, id_name, target_name, usage_name, metric, (), frame.header_line, doubt
    )


def outline_of_data_set(table: DataSet) -> Outline:
    """It has no id and no usage: every column but the target is a feature until the organizer says otherwise."""
    frame, counters = table.first_rows(), row_counters(table)
    places = [place for place in range(len(frame.names)) if place not in counters] or counters
    varied = [place for place in places if len(frame[place].unique()) > 1] or places
    # Most often it has one of the usual names, or comes last.
    target = next((place for place in reversed(varied) if is_target_name(frame.names[place])), varied[-1])
    head, labels = tuple(frame.body.top(_HEAD_ROWS)), tuple(frame.names[place] for place in counters)
    return Outline(
        frame.names, len(table), head, None, frame.names[target], None, _metric_for(frame, target), labels
    )


def _metric_for(frame: Frame, target: int) -> str:
    if named := metric_for_name(frame.names[target], frame[target]):
        return named
    return "rmse" if _is_quantity(frame, frame[target]) else metric_for_words(frame[target])


def _is_quantity(frame: Frame, texts: Texts) -> bool:
    values = read_numbers(frame.body, [texts], Rules(), Report())[:, 0]
    numbers = values[abs(values) < float("inf")]
    if 2 * len(numbers) <= (arrays.lengths(texts) > 0).sum():
        return False
    different = len(texts.unique())
    # Classes that are numbered run from 0 or 1 without many gaps, and each comes up often.
    numbered = different <= _MOST_NUMBERED_CLASSES or abs(numbers).max() <= different < len(numbers) / 20
    return bool((numbers % 1).any()) or not numbered or different == len(texts) > 2
