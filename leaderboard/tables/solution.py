"""Reads the file that holds a competition's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.wording import count
from mechanisms.metrics import Choice, Kind, Metric, annotate
from mechanisms.metrics.scoring_file import FileMetric, with_ids
from mechanisms.metrics.text import TextMetric

from . import arrays
from .answers import Answer, Columns, TargetColumn, get_answer_type
from .answers.numbers import read_unless_ignored
from .answers.several_texts import SeveralTexts
from .arrays import Texts
from .column_roles import Usage, read_solution_frame, usage_codes
from .header import Frame
from .id_matching import id_texts, match_texts, repeated_ids
from .ids import index_ids, integers
from .labels import ClassFinder, in_order
from .later_rows import awaited_rows, declared_classes, with_added_rows
from .layout import Layout
from .limits import MAX_NAME_BYTES
from .numeric import Rules
from .problems import BadFile, quote, refusal
from .questions import Lists
from .report import Report
from .right_answers import with_a_row_for_each_answer
from .solution_columns import Places, find_places, with_class_column
from .solution_summary import SolutionSummary, summarize_solution
from .spelling import name_key
from .targets import broken_names

Names = str | Sequence[str] | None

_ROUNDED_ID = r"[0-9][.,][0-9]+(?:E\+1[1-4]|[eE]\+(?:1[5-9]|[2-9][0-9]))"
_TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")


@dataclass(frozen=True, eq=False)
class Solution:
    """Rows are in the layout's order."""

    layout: Layout
    truth: np.ndarray
    """As the layout's answer stores it, annotated with any weights and groups. A gap in an ignored row is 0."""
    usage: np.ndarray | None
    """int8 values of Usage, or None if the file has no such column."""
    notes: tuple[str, ...]
    choice: Choice
    """With a metric for each target that was found."""
    understanding: SolutionSummary
    awaited: np.ndarray
    """The rows whose answers are still to come. Their truth is that of a gap."""


def read_solution(
    data: bytes,
    metric: Choice | type[Metric],
    *,
    id_column: Names = None,
    target_column: Names = None,
    group_column: str | None = None,
    positive: str | None = None,
    header_line: int | None = None,
    lists: Lists | None = None,
    by_line: bool = False,
    answers_later: bool = False,
    classes: Sequence[str] = (),
    like: Layout | None = None,
) -> Solution:
    """Raises BadFile, with every kind of problem, unless the file has one reading.

    Where it has two, a problem is a Question, which names the argument that answers it. A `header_line` of 0
    means no header. `positive` names the positive one of two classes. `like` is the layout of a running
    competition that this file corrects: it must have the same ids and no new class, and the result has that
    layout, unless how its lists are written is settled anew. With `by_line`, the rows are in the test file's order,
    and submissions in that order need no ids. A correction may add private rows. With `answers_later`, a private
    row's target may be blank, and `classes` may name the classes.
    """
    choice = metric if isinstance(metric, Choice) else Choice((metric.name,))
    id_names, target_names = _listed(id_column), _listed(target_column)
    if lists and not takes_lists(choice):
        raise refusal(
            f"{choice.title} takes no lists. Choose a metric that does, or leave out how lists "
            "are written (--lists)."
        )
    names = [*id_names, *target_names, *(like.id_columns if like else ())]
    frame, question = read_solution_frame(data, names, header_line, like.index if like else None)
    if question:
        raise BadFile([question])
    report = Report(notes=list(frame.form.notes))
    places = find_places(frame, choice, id_names, target_names, group_column, like, report)
    try:
        choice = choice.for_columns(1 if places.is_one_hot else len(places.targets))
    except ValueError as error:
        raise refusal(str(error)) from None
    if choice.kind is Kind.TEXT:
        frame = with_a_row_for_each_answer(frame, places.targets[0], lists, takes_lists(choice), report)
    usage = None if places.usage is None else _read_usage(frame, frame[places.usage], report)
    ignored = np.zeros(len(frame), bool) if usage is None else usage == Usage.IGNORED
    if ignored.all():
        raise refusal("Every row is ignored. Mark the rows to score as Public or Private.")
    awaited = np.zeros(len(frame), bool)
    if answers_later:
        awaited = awaited_rows(frame, places.targets, usage, choice.kind, report)
    is_scored = ~(ignored | awaited)
    if (
        takes_lists(choice)
        and is_scored.any()
        and not arrays.lengths(frame[places.targets[0]])[is_scored].any()
    ):
        raise refusal(
            f"Every answer in {frame.title(places.targets[0])} is empty. Fill in the right answers."
        )
    has_answers = bool(like) or bool(is_scored.any())
    declared = declared_classes(list(classes), choice, has_answers=has_answers, report=report)

    ids = id_texts(frame, places.ids)
    repeats = _Repeats.from_ids(ids, report) if get_answer_type(choice.kind).has_alternatives else None
    once = replace(frame, body=frame.body.only(repeats.firsts)) if repeats else frame
    ids = arrays.take(ids, repeats.firsts) if repeats else ids
    known = like
    if like:
        like = with_added_rows(like, ids, usage[repeats.firsts] if repeats and usage is not None else usage)
        order = np.argsort(match_texts(once, ids, like, report))
    if not like or like is not known:
        _check_ids(once, ids, report)
    report.problems += broken_names(once, ids)
    keys = _keys(frame, places, ignored | awaited, choice, positive, report)
    lines = repeats.rows if repeats else None
    keys = [replace(key, lists=lists, ids=lines, classes=declared or key.classes) for key in keys]
    answer, truth = _read_answer(keys, places, like)
    weights = _read_weights(frame, places.weight, ignored, report)
    groups = _read_groups(frame, places.group, usage, ignored, report)
    if repeats:
        usage, weights, groups = (repeats.agreed(frame, each, report) for each in (usage, weights, groups))
    report.refuse_if_faulty()

    if not like:
        index, order = index_ids(ids, joined=len(places.ids) > 1)
        group_name = "" if places.group is None else frame.unique_names()[places.group]
        like = Layout(
            _names(frame, places)[0], answer, index, weights is not None, group_name, is_settled=True
        )
        like = replace(like, order=np.argsort(order).astype(np.int32)) if by_line else like
        _check_header(like)
    elif positive is not None and ClassFinder(answer.classes).code(positive) != like.positive:
        raise refusal("A corrected solution cannot change the positive class.")
    elif not like.is_settled or answer != like.answer:
        like = replace(like, answer=answer, is_settled=True)
    truth = answer.with_alternatives(truth, repeats.rows) if repeats else truth
    truth = annotate(
        truth[order],
        weights=None if weights is None else weights[order],
        groups=None if groups is None else _by_first_row(groups[order]),
    )
    if choice.takes_ids:
        truth = with_ids(truth, np.array(like.index.cells().cast("binary").to_pylist(), bytes))
    awaited = (awaited[repeats.firsts] if repeats else awaited)[order]
    understanding = summarize_solution(like, truth, order, frame.header_line, awaited)
    usage = None if usage is None else usage[order]
    return Solution(like, truth, usage, tuple(report.notes), choice, understanding, awaited)


def takes_lists(choice: Choice) -> bool:
    """Of labels, or of right texts. A scoring file or a plug-in of text gets its cells as they are."""
    is_built_in_text = choice.kind is Kind.TEXT and issubclass(choice.types[0], TextMetric)
    return is_built_in_text or choice.kind in (Kind.SETS, Kind.RANKINGS)


def _listed(names: Names) -> list[str]:
    return [name for name in ([names] if isinstance(names, str) else names or ()) if name]


@dataclass(frozen=True)
class _Repeats:
    """Lines that give one id several right answers."""

    rows: np.ndarray  # each line's id, numbered
    firsts: np.ndarray  # each id's first line

    @classmethod
    def from_ids(cls, ids: Texts, report: Report) -> "_Repeats | None":
        found, rows = arrays.distinct(ids)
        if len(found) == len(ids):
            return None
        repeated = int((np.bincount(rows) > 1).sum())
        report.note(f"Read each row of a repeated id as a right answer, for {count(repeated, 'id')}.")
        return cls(rows, np.unique(rows, return_index=True)[1])

    def agreed(self, frame: Frame, values: np.ndarray | None, report: Report) -> np.ndarray | None:
        if values is None:
            return None
        what = "another usage, weight or group than the first row of the same id"
        differs = (values != values[self.firsts][self.rows]) & ~np.isnan(values)
        report.problems += frame.body.problem(differs, None, what, "Make them agree.")
        return values[self.firsts]


def _keys(
    frame: Frame, places: Places, ignored: np.ndarray, choice: Choice, positive: str | None, report: Report
) -> list[TargetColumn]:
    columns, names = places.targets, _names(frame, places)[1]
    classes = in_order(set(names)) if places.is_one_hot else ()
    if classes:
        frame, columns, names = with_class_column(frame, columns), [len(frame.names)], ("target",)
    return [
        TargetColumn(frame, column, name, ignored, metric, choice.parameters, report, positive, classes)
        for column, name, metric in zip(columns, names, choice.types, strict=True)
    ]


def _read_answer(keys: list[TargetColumn], places: Places, like: Layout | None) -> tuple[Answer, np.ndarray]:
    if like:
        answer = like.answer.corrected(keys[0])
    else:
        several = SeveralTexts if issubclass(keys[0].metric, FileMetric) else Columns
        answer = (
            several.from_targets(keys)
            if len(keys) > 1
            else get_answer_type(keys[0].metric.kind).from_target(keys[0])
        )
    if not like and places.is_one_hot and answer.kind is not Kind.LABELS and len(answer.classes) == 2:
        answer = replace(answer, column=answer.classes[answer.positive])  # so that both columns may be sent
    return answer, answer.read_truths(keys) if isinstance(answer, Columns) else answer.read_truth(keys[0])


def _names(frame: Frame, places: Places) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """numpy writes its header as a comment, and pandas numbers the columns that have no name."""

    def named(columns: list[int], usual: str) -> tuple[str, ...]:
        if len(columns) > 1:
            return tuple(frame.unique_names()[place] for place in columns)
        return (frame.names[columns[0]].removeprefix("# ") or usual,)

    ids, targets = named(places.ids, "id"), named(places.targets, "target")
    is_numbered = len(ids) == len(targets) == 1 and ids[0].isdigit() and targets[0].isdigit()
    return (("id",), ("target",)) if is_numbered else (ids, targets)


def _check_header(layout: Layout) -> None:
    taken = set(map(name_key, layout.answer.columns))
    if clash := [name for name in layout.id_columns if name_key(name) in taken]:
        raise refusal(f"Submissions would have two columns named {quote(clash[0])}. Rename the id column.")
    if max(len(name.encode()) for name in layout.columns) > MAX_NAME_BYTES:
        raise refusal(f"A column's name is longer than {MAX_NAME_BYTES} bytes. Shorten it.")


def _read_usage(frame: Frame, texts: Texts, report: Report) -> np.ndarray:
    codes = usage_codes(texts)
    report.problems += frame.body.problem(
        codes < 0, texts, "an unknown usage", "Write Public, Private, Ignored or Practice."
    )
    return codes


def _read_weights(frame: Frame, column: int | None, ignored: np.ndarray, report: Report) -> np.ndarray | None:
    rules = Rules(minimum=0.0, range_cure="A weight is 0 or more.")
    return None if column is None else read_unless_ignored(frame, column, ignored, rules, report)


def _read_groups(
    frame: Frame, column: int | None, usage: np.ndarray | None, ignored: np.ndarray, report: Report
) -> np.ndarray | None:
    if column is None:
        return None
    texts = frame[column]
    groups, empty = arrays.distinct(texts)[1], arrays.lengths(texts) == 0
    report.problems += frame.body.problem(empty & ~ignored, None, "no group", "Give each row its group.")
    if usage is not None:
        rows, divided = np.flatnonzero(~ignored & ~empty & (usage >= 0)), np.zeros(len(frame), bool)
        divided[rows] = usage[rows] != usage[rows][_by_first_row(groups[rows])]
        cure = "Give all rows of a group one usage, or remove the Usage column to have the groups dealt out."
        report.problems += frame.body.problem(
            divided, texts, "another usage than the first of their group", cure
        )
    return groups


def _by_first_row(groups: np.ndarray) -> np.ndarray:
    """Each group numbered by its first row, which neither its name nor any other group affects."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    return first[codes].astype(np.int32)


def _check_ids(frame: Frame, texts: Texts, report: Report) -> None:
    sizes = arrays.lengths(texts)
    codes = np.where(sizes > 0, arrays.ranks(texts), -1)
    stray = np.zeros(len(frame), bool)
    if len(frame) > 3:
        last = name_key(texts[-1].as_py())
        stray[-1] = last in _TOTALS and bool(arrays.matches(texts[:-1], r".*[0-9].*").all())
        stray[0] = (
            sizes[0] and not any(map(str.isdigit, texts[0].as_py())) and integers(texts[1:]) is not None
        )
    report.problems += [
        *frame.body.problem(sizes == 0, None, "no id", "Give each row an id, or remove the row."),
        *frame.body.problem(
            sizes > MAX_NAME_BYTES, texts, f"an id of over {MAX_NAME_BYTES} bytes", "Use shorter ids."
        ),
        *frame.body.problem(stray, texts, "a caption in place of an id", "Remove rows of totals or units."),
        *frame.body.problem(
            arrays.matches(texts, _ROUNDED_ID),
            texts,
            "an id that a spreadsheet has rounded",
            "Export the ids again from their source, as text.",
        ),
        *repeated_ids(frame, texts, codes),
    ]
