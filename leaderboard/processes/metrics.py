"""Metrics that the operator brought, as a scoring file or in a plug-in. Their code runs only in child processes."""

import logging
import math
import tokenize
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from leaderboard.processes import persistent_child
from leaderboard.processes.persistent_child import Fault, PersistentChild, Unavailable
from mechanisms.metrics import Choice, Metric, Ragged, Score, Target, UndefinedMetric
from mechanisms.metrics.base import Answers, Floats
from mechanisms.metrics.combined import FACTS, groups_of
from mechanisms.metrics.ragged import Fields
from mechanisms.metrics.scoring_file import BadScoringFile, Objection, RowChecker, ScoringFile

MOST_SOURCE_BYTES = 100_000
# What the release that chose the bootstrap gave a plug-in, with no limit on memory.
_BOOTSTRAP_SECONDS = 900

# Whoever scores a file ahead of a transaction thereby keeps the wait out of it, and others' uploads go on.
_latest: dict[bytes, Score] = {}
_REMEMBERED = 3

logger = logging.getLogger(__name__)


def read_scoring_file(path: Path) -> ScoringFile:
    """Raises ValueError, with the cause."""
    try:
        with tokenize.open(path) as file:
            source = file.read(MOST_SOURCE_BYTES + 1)
    except OSError as error:
        raise BadScoringFile(f"Cannot read {path}: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise BadScoringFile(f"{path.name} is not a Python file in UTF-8. Save it as one.") from None
    if len(source) > MOST_SOURCE_BYTES:
        raise BadScoringFile(
            f"{path.name} has more than {MOST_SOURCE_BYTES:,} characters. Move most of it to a package that it imports."
        )
    try:
        # Its own limit on memory is not known yet.
        found: ScoringFile = PersistentChild(
            ScoringFile.read, (path.name, source), persistent_child.START_SECONDS, 0
        ).once()
    except Fault as fault:
        is_told = fault.what == f"raised {BadScoringFile.__name__}"
        cause = f"{path.name} cannot be used. {fault.message}" if is_told else _told(path.name, fault)
        raise BadScoringFile(cause) from None
    return found


def _where(name: str, fault: Fault) -> str:
    """Safe for a log, since it quotes no data."""
    line = next((f" on line {line}" for file, line in fault.places if file == name), "")
    return f"{name} {fault.what}{line}"


def _told(name: str, fault: Fault) -> str:
    """For organizers only."""
    return f"{_where(name, fault)}{': ' if fault.message else ''}{fault.message.rstrip('.')}."


def build(choice: Choice, targets: list[Target], owner: int | None, **options: Any) -> Metric:
    """As `Choice.build`. The `owner` is a competition's id."""
    make = partial(choice.build, targets, **options)
    return IsolatedMetric(choice, make, owner) if choice.is_foreign else make()


def _ready(choice: Choice, make: Callable[[], Metric]) -> Metric:
    if choice.file:
        choice.file.functions()  # a missing package is then the site's fault, and no submission's
    return make()


class IsolatedMetric(Metric):
    """Where the metric raises, hangs or runs out of memory, a score is undefined, as any other that cannot be had.

    Raises Unavailable where its code does not even load.
    """

    def __init__(self, choice: Choice, make: Callable[[], Metric], owner: int | None) -> None:
        self._shape = shape = make()
        vars(self).update({fact: getattr(shape, fact) for fact in FACTS}, name=shape.name)
        seconds = max(each.most_seconds for each in choice.types)
        megabytes = max(each.most_megabytes for each in choice.types)
        if choice.uses_bootstrap:
            seconds, megabytes = max(seconds, _BOOTSTRAP_SECONDS), 0
        self._choice, self._make = choice, make
        self._resident = PersistentChild(_ready, (choice, make), seconds, megabytes, owner)
        self._source = choice.file.name if choice.file else shape.title

    def __reduce__(self) -> tuple[Any, ...]:
        return IsolatedMetric, (self._choice, self._make, self._resident.owner)

    @property
    def has_influences(self) -> bool:
        return self._shape.has_influences

    @property
    def takes_weights(self) -> bool:
        return self._shape.takes_weights

    def value(self, truth: Answers, predicted: Answers) -> float:
        rows = _own_rows(truth), _own_rows(predicted)
        known = _latest.get(persistent_child.fingerprint((self._make, rows)))
        return known.value if known else float(self._or_else(math.nan, "value", *rows))

    def score(self, truth: Answers, predicted: Answers) -> Score:
        rows = _own_rows(truth), _own_rows(predicted)
        key = persistent_child.fingerprint((self._make, rows))
        found: Score | None = _latest.get(key) or self._or_else(None, "score", *rows)
        if found is None:
            groups = groups_of(truth)
            return Score.undefined(len(truth if groups is None else np.unique(groups)))
        for old in list(_latest)[:-_REMEMBERED]:
            _latest.pop(old, None)
        _latest[key] = found
        return found

    def weighted(self, truth: Answers, predicted: Answers, weights: Floats | None) -> Score:
        found: Score = self._or_else(Score.undefined(len(truth)), "weighted", truth, predicted, weights)
        return found

    def value_or_cause(self, truth: Answers, predicted: Answers) -> float:
        return float(self._or_cause("value", truth, predicted))

    def constant(self, truth: Answers, rows: int) -> Answers:
        return self._or_cause("constant", truth, rows)

    def typical(self, truth: Answers) -> Any:
        return self._or_cause("typical", truth)

    def check(self, truth: Answers) -> None:
        self._or_cause("check", truth)

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._resident.call(method, *map(_own_rows, arguments))
        except Unavailable as error:
            raise Unavailable(error.fault, _told(self._source, error.fault)) from None

    def _or_else(self, undefined: object, method: str, *arguments: Any) -> Any:
        try:
            return self._call(method, *arguments)
        except Fault as fault:
            logger.warning("%s, so a file has no score.", _where(self._source, fault))
        except Unavailable as error:
            if not persistent_child.is_hurried():  # an upload is taken without its practice score
                raise
            logger.error("%s", error)
        return undefined

    def _or_cause(self, method: str, *arguments: Any) -> Any:
        try:
            return self._call(method, *arguments)
        except Fault as fault:
            is_told = fault.what == f"raised {UndefinedMetric.__name__}"
            raise UndefinedMetric(fault.message if is_told else _told(self._source, fault)) from None
        except Unavailable as error:
            if persistent_child.is_hurried():
                raise UndefinedMetric(str(error)) from None
            raise


def _own_rows(answers: Answers) -> Answers:
    """Chosen rows of a Ragged still hold the content of all the others."""
    if isinstance(answers, Fields):
        return Fields({name: _own_rows(column) for name, column in answers.columns.items()})
    return answers.compact() if isinstance(answers, Ragged) else answers


def check_rows(
    file: ScoringFile, targets: list[Target], predicted: Ragged, most: int
) -> tuple[list[Objection], int]:
    """What `check_row` says of these rows, in a child that sees no label. Raises Fault or Unavailable."""
    checker = PersistentChild(RowChecker, (file, tuple(targets)), file.most_seconds, file.most_megabytes)
    found: tuple[list[Objection], int] = checker.call("objections", _own_rows(predicted), most)
    return found
