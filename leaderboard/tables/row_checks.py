"""A scoring file's own check of each prediction. Like the rest of reading, it sees no label."""

import logging

from leaderboard.processes import metrics
from leaderboard.processes.persistent_child import Fault, Unavailable, hurried
from leaderboard.wording import count
from mechanisms.metrics import Choice

from .layout import Layout
from .predictions import Predictions
from .problems import EXAMPLES, BadFile, Problem, refusal

_MOST_CHARACTERS = 300
_SECONDS_A_ROW = 1e-4

logger = logging.getLogger(__name__)


def check_rows(predictions: Predictions, layout: Layout, choice: Choice) -> None:
    """Raises BadFile. Where the check cannot be started, that is no reason to turn a file away."""
    if not (choice.file and choice.file.checks_rows):
        return
    try:
        as_written = predictions.values[predictions.rows]
        with hurried(layout.rows * _SECONDS_A_ROW):
            found, total = metrics.check_rows(choice.file, layout.answer.targets, as_written, EXAMPLES)
    except Unavailable as error:
        logger.error("A file was not checked: %s %s.", choice.file.name, error)
        return
    except Fault as fault:
        raise refusal(
            f"The competition's check of each prediction {fault.what}. Look for a very long or unusual prediction."
        ) from None
    problems = [Problem(_sentence(each.message), int(predictions.lines[each.row])) for each in found]
    if more := total - len(found):
        problems.append(Problem(f"The check also refused {count(more, 'other row')}."))
    if problems:
        raise BadFile(problems)


def _sentence(message: str) -> str:
    words = " ".join("".join(c if c.isprintable() else " " for c in message[:_MOST_CHARACTERS]).split())
    return words or "This prediction is not in the form that the competition asks for."
