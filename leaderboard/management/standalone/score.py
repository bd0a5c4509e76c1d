"""`ladderboard score`: an organizer's offline scorer."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np

from leaderboard.domain.core.errors import Refusal, refusing_bad_file, refusing_bad_metric
from leaderboard.management.arguments import add_solution_arguments, chosen_metric, file_bytes
from leaderboard.options import Parser
from leaderboard.processes.persistent_child import Unavailable
from leaderboard.tables import Usage, check_spelling, most_read, read_predictions, read_solution
from leaderboard.tables.row_checks import check_rows


def main(words: list[str]) -> None:
    parser = Parser(
        "ladderboard score", description="Print a file's exact score over all rows that are not ignored."
    )
    parser.add_argument("file", type=Path)
    add_solution_arguments(parser)
    try:
        print(f"{_score(parser.parse_args(words)):.9f}")
    except (Refusal, Unavailable) as refusal:
        sys.exit(str(refusal))


def _score(options: argparse.Namespace) -> float:
    with refusing_bad_file(f"{options.solution} cannot be used as a solution."):
        solution = read_solution(
            file_bytes(options.solution),
            chosen_metric(vars(options)),
            id_column=options.id_column,
            target_column=options.target_column,
            group_column=options.group_column,
            positive=options.positive,
            header_line=options.header_line,
            lists=options.lists,
            by_line=options.by_line,
        )
    layout = solution.layout
    print(solution.understanding, file=sys.stderr)
    with refusing_bad_file(f"{options.file} cannot be scored."):
        data = file_bytes(options.file)
        predictions = read_predictions(data, layout, most_read(layout, data))
        check_rows(predictions, layout, solution.choice)
    rows = slice(None) if solution.usage is None else np.flatnonzero(solution.usage != Usage.IGNORED)
    truth, predicted = solution.truth[rows], predictions.values[rows]
    warnings = predictions.warnings or check_spelling(
        layout, solution.choice, truth, predicted, "the solution"
    )
    for note in (*solution.notes, *predictions.notes, *warnings):
        print(note, file=sys.stderr)
    with refusing_bad_metric():
        metric = layout.metric(solution.choice)
        value = metric.value_or_cause(truth, predicted)
    if not math.isfinite(value):
        raise Refusal("undefined_metric", f"{metric.title} is undefined for this file on this solution.")
    return value
