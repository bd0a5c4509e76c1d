"""Checking a competition's record against itself and its stored files, for a disputed grade. It writes nothing.

It finds a fault, or a change made by hand to some of the record. It cannot find a forgery of all of it.
"""

from dataclasses import dataclass

from leaderboard.domain.workflows.verification import (
    final_standings,
    ladder_logs,
    limits,
    misread_files,
    scored_once,
    stored_files,
)
from leaderboard.domain.workflows.verification.findings import Check
from leaderboard.domain.workflows.verification.loaded_rows import LoadedRows
from leaderboard.models import Competition

__all__ = ["Check", "Report", "verify"]


@dataclass(frozen=True)
class Report:
    checks: list[Check]

    @property
    def problems(self) -> list[str]:
        return [problem for check in self.checks for problem in check.problems]


def verify(competition: Competition) -> Report:
    """On a site that is running, call this inside `snapshot()`."""
    record = LoadedRows(competition)
    # First, since its replay works out most of the exact scores.
    releases = ladder_logs.check_releases(record)
    return Report(
        [
            stored_files.check_files(record),
            misread_files.check(competition),
            stored_files.check_sealed_scores(record),
            releases,
            ladder_logs.check_board(competition),
            scored_once.check(record),
            limits.check(record),
            *([final_standings.check(competition)] if competition.revealed_at else []),
        ]
    )
