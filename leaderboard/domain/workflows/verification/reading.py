"""Whether the solution and the uploads were read as they were meant."""

from contextlib import suppress

from leaderboard.domain.setup import misread
from leaderboard.domain.workflows.verification.findings import Check
from leaderboard.models import Competition, Holdout


def check(competition: Competition) -> Check:
    """What can still be mended is a discrepancy, and the rest a note."""
    found = Check("Read as meant", "solution", 1)
    with found.reading("The solution's reading"):
        for each in misread.in_solution(competition):
            if each.is_curable and not competition.revealed_at:
                found.problems.append(f"{each.text} {misread.CURE}")
            else:
                found.notes.append(each.text)
        if upload := misread.in_uploads(competition, most=None):
            found.notes.append(upload if competition.revealed_at else f"{upload} {misread.CURE}")
        if since := misread.read_again_at(competition):
            found.notes.append(
                f"The uploads were read again for version {since.version} of the solution. Scores on earlier "
                "versions stay on record, and cannot be worked out again."
            )
    return found


def read_again_at(competition: Competition) -> Holdout | None:
    with suppress(OSError, ValueError):  # a damaged layout is a finding of other checks
        return misread.read_again_at(competition)
    return None
