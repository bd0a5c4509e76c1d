"""Comparing a file with its sender's leading one, so that a stay cannot hide a broken file.

Which file leads is released, and both files are the sender's own: the holdout has no say.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from leaderboard import wording
from leaderboard.domain.core import pools
from leaderboard.domain.scoring import added_rows, practice, prediction_agreement, public_facts
from leaderboard.domain.scoring.prediction_agreement import Fault
from leaderboard.models import Competition, Student, Submission
from leaderboard.models.compiled_queries import compiled
from leaderboard.storage import files
from leaderboard.tables import Layout
from mechanisms.metrics import Kind

_OPENING = "Compared with your best file"
_MOST_TARGETS = 20
_SCALE_FREE = {"pearson", "spearman"}


def find_best_file(competition: Competition, student: Student) -> tuple[str, str] | None:
    """Its name and the key of its predictions. None until they have climbed."""
    # Not the pool's leader: in a pool of linked accounts, that may be another person's file.
    climbs = _climbs(competition, [student.pk])
    if not climbs:
        return None
    return min(climbs, key=lambda climb: (public_facts.to_loss(competition, climb[0]), climb[1]))[2:]


def list_warnings(
    competition: Competition, best: tuple[str, str], layout: Layout, values: NDArray[Any]
) -> list[str]:
    name, key = best
    try:
        leading = files.get_array(key)
        if len(leading) < len(values):
            values = values[added_rows.map_rows(added_rows.find_layout(competition, len(leading)), layout)]
    except (OSError, ValueError, EOFError):  # advice must never cost an upload
        return []
    told = _first_fault(competition, layout, leading, values)
    return [f"{_OPENING}, {wording.one_line(name, 60)}, {told}"] if told else []


def _first_fault(
    competition: Competition, layout: Layout, leading: NDArray[Any], values: NDArray[Any]
) -> str:
    parts, is_several = layout.answer.parts[:_MOST_TARGETS], layout.kind is Kind.COLUMNS
    pairs = list(zip(leading.T, values.T, strict=True)) if is_several else [(leading, values)]
    faults = [
        prediction_agreement.find_fault(part.kind, *pair) for part, pair in zip(parts, pairs, strict=False)
    ]
    # One hard target among many may leave sound models far apart, but rows out of order spoil them all.
    harmless: set[Fault] = set() if 2 * faults.count(Fault.CHANCE) > len(faults) else {Fault.CHANCE}
    if set(competition.scoring.names) <= _SCALE_FREE:
        harmless.add(Fault.OTHER_SCALE)
    for part, pair, fault in zip(parts, pairs, faults, strict=False):
        if fault and fault not in harmless:
            which = f"the predictions of “{part.column}”" if is_several else "these predictions"
            return f"{which} {_told(fault, part.kind, len(part.classes), *pair)}"
    return ""


def find_warning(notes: Iterable[str]) -> str:
    """The one that a submission's notes hold, if any."""
    return next((note for note in notes if note.startswith((_OPENING, practice.OPENING))), "")


def _told(fault: Fault, kind: Kind, classes: int, leading: NDArray[Any], values: NDArray[Any]) -> str:
    if fault is Fault.CHANCE:
        also = ", and that the classes are not mixed up" if classes > 2 else ""
        return (
            "agree with it only by chance, as random guesses would. "
            f"Check that each prediction is still beside its own id{also}."
        )
    if fault is Fault.OTHER_SCALE:
        return (
            f"are on another scale: most lie {_middle(values)}, and most of that file's "
            f"{_middle(leading)}. If you modelled a logarithm or a scaled target, convert your predictions back."
        )
    cure = {
        Kind.LABELS: "Check that the classes are not swapped.",
        Kind.NUMBERS: "Check their sign.",
    }.get(kind, "Check that you did not give the other class's probability, or a distance for a score.")
    return f"are nearly the opposite. {cure}"


def _middle(values: NDArray[Any]) -> str:
    low, high = (
        f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        for value in np.quantile(values, [0.05, 0.95])
    )
    return f"from {low} to {high}"


@compiled
def _climbs(
    competition: Competition, student_ids: list[int]
) -> QuerySet[Submission, tuple[Any, int, str, str]]:
    own = pools.list_submissions(competition, student_ids).filter(climbed=True)
    return own.values_list("released_score", "pk", "file_name", "predictions_key")
