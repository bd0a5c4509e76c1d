"""Reading a participant's file. This needs no label of the holdout, so a refusal is instant, free and leaks nothing."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from http import HTTPStatus

from django.utils import timezone

from leaderboard.domain.core import participation, throttle
from leaderboard.domain.core.errors import Refusal, refusing_bad_file
from leaderboard.domain.core.request_origins import Client
from leaderboard.domain.core.storage_cap import StorageCap
from leaderboard.domain.scoring import broken_file_warnings, practice, public_facts
from leaderboard.models import Competition, Holdout, Student, User
from leaderboard.processes import persistent_child
from leaderboard.tables import (
    BadFile,
    Predictions,
    Problem,
    most_bytes,
    most_read,
    ordinary_bytes,
    read_predictions,
)
from leaderboard.tables.row_checks import check_rows
from mechanisms.metrics.combined import MOST_PADDED_BYTES, can_pad


@dataclass(frozen=True)
class Upload:
    data: bytes
    file_name: str = "submission.csv"
    message: str = ""
    received_at: datetime = field(default_factory=timezone.now)
    ask_first: bool = False  # refuse a legal file that is probably a slip, so that its sender can confirm it
    is_final_entry: bool = False
    replace: int | None = None  # the graded file whose place a final entry is to take
    ask_which: bool = False  # where that is left open and no place is free, do not take the oldest entry's
    client: Client = field(default_factory=Client)


@dataclass(frozen=True)
class Check:
    predictions: Predictions
    practice: practice.PracticeScore | None


def get_size_limit(competition: Competition) -> int:
    """The most bytes of an upload that are read."""
    return most_bytes(public_facts.get_layout(public_facts.get_holdout(competition)))


def get_storage_cap(competition: Competition, holdout: Holdout, people: list[int]) -> StorageCap:
    return StorageCap(competition, people, ordinary_bytes(public_facts.get_layout(holdout)))


@persistent_child.hurried()
def read_upload(
    competition: Competition, holdout: Holdout, student: Student | None, data: bytes
) -> Predictions:
    layout = public_facts.get_layout(holdout)
    with refusing_bad_file(
        "This file cannot be scored. No submission was used. Fix the file, and submit it again."
    ):
        found = read_predictions(data, layout, most_read(layout, data))
        _require_paddable(competition, found)
        check_rows(found, layout, public_facts.get_metric_type(competition))
    best = broken_file_warnings.find_best_file(competition, student) if student else None
    compared = broken_file_warnings.list_warnings(competition, best, layout, found.values) if best else []
    warnings = [*found.warnings, *compared] or practice.check_scale(holdout, found.values)
    warnings = warnings or practice.check_items(competition, holdout, found.values)
    warnings += practice.check_tags(holdout, found.values)
    if not (warnings or best):  # a whole file that has climbed is a better witness than a few labels
        warnings = practice.check_score(competition, holdout, found.values)
    return replace(found, warnings=tuple(warnings))


def _require_paddable(competition: Competition, predictions: Predictions) -> None:
    if public_facts.get_metric_type(competition).needs_padding and not can_pad(predictions.values):
        cause = (
            "This competition's metric fills every answer up to the length of the longest, and yours would then "
            f"take more than {MOST_PADDED_BYTES // 2**20} MB. Shorten the longest answers."
        )
        raise BadFile([Problem(cause)])


def require_no_slip(predictions: Predictions) -> None:
    if predictions.warnings:
        detail = "This file may have a mistake, so it is not submitted yet. No submission was used."
        problems = [Problem(warning) for warning in predictions.warnings]
        raise Refusal("probably_a_slip", detail, HTTPStatus.CONFLICT, problems=problems)


def check_upload(competition: Competition, user: User, data: bytes) -> Check:
    """Read a file as an upload would be read, and keep nothing."""
    throttle.CHECKS.require_room(user)
    throttle.CHECKS.count(user)
    holdout = public_facts.get_holdout(competition)
    own = participation.find(competition, user)
    return describe_upload(
        competition, holdout, read_upload(competition, holdout, own.student if own else None, data)
    )


@persistent_child.hurried()
def describe_upload(competition: Competition, holdout: Holdout, predictions: Predictions) -> Check:
    """All that a check tells, of a file that has been read."""
    return Check(predictions, practice.compute_score(competition, holdout, predictions.values))
