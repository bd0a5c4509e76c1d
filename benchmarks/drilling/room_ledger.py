"""What the loads in `bulk` were told, against the database and the disk: nothing is lost, and the cap holds."""

from collections.abc import Iterator

from benchmarks.drilling.stage import ASIDE, REPORTS, SPARE_ROOM_MB, Stage
from benchmarks.loads import MB
from tests.support import sheets

_OF = "competition_id = (SELECT id FROM leaderboard_competition WHERE slug = %s)"
_ORDINARY = 2 * len(sheets.LABELS) * (100 + 32)  # what a place pays for, by the manual
_FREE_ENTRIES = 5


def compare(stage: Stage) -> list[str]:
    print(
        f"{len(stage.long_uploads)} uploads had a long row. Of {len(stage.reports)} reports, "
        f"{len(stage.replaced)} were replaced, and {len(stage.deleted)} deleted for want of room."
    )
    return [*_long_rows(stage), *_reports(stage), *_final_entries(stage), *_strays(stage)]


def _size(stage: Stage, *keys: str) -> int:
    return sum(len(stage.stored(key) or b"") for key in keys)


def _long_rows(stage: Stage) -> Iterator[str]:
    for pk, data in stage.long_uploads.items():
        statement = "SELECT status, file_key, predictions_key FROM leaderboard_submission WHERE id = %s"
        ((status, file_key, predictions_key),) = stage.query(statement, pk)
        if (status, stage.stored(file_key)) != ("scored", data):
            yield f"Submission {pk}, with a long row, is {status} or not stored as it was sent."
        if (size := _size(stage, file_key, predictions_key)) > 3 * len(data):
            yield f"Submission {pk}, of {len(data):,} bytes, takes {size:,}."


def _reports(stage: Stage) -> Iterator[str]:
    rows = stage.query(
        f"SELECT DISTINCT file_name, key, replaced_at FROM leaderboard_handin WHERE {_OF}", REPORTS
    )
    promised = {name: data for name, data in stage.reports.items() if name not in stage.deleted}
    if {name: stage.stored(key) for name, key, _ in rows} != promised:
        yield "The team's reports are not those that were acknowledged, less those said to be deleted."
    graded = [name for name, _, replaced_at in rows if replaced_at is None]
    if len(graded) != 1 or sorted([*graded, *stage.replaced]) != sorted(stage.reports):
        yield "A report was replaced in silence, or twice."
    if (size := _size(stage, *(key for _, key, replaced_at in rows if replaced_at))) > SPARE_ROOM_MB * MB:
        yield f"Earlier reports take {size:,} bytes."
    if not stage.deleted:
        yield "The team's reports never reached the cap."


def _final_entries(stage: Stage) -> Iterator[str]:
    statement = (
        f"SELECT array_agg(file_key) || array_agg(predictions_key) FROM leaderboard_submission WHERE {_OF}"
    )
    for (keys,) in stage.query(f"{statement} GROUP BY sender_id", ASIDE):
        if (size := _size(stage, *keys)) > SPARE_ROOM_MB * MB + _FREE_ENTRIES * _ORDINARY:
            yield f"One student's final entries take {size:,} bytes."


def _strays(stage: Stage) -> Iterator[str]:
    known = {key for (key,) in stage.query("SELECT key FROM leaderboard_handin")}
    if {f"hand-ins/{path.name}" for path in (stage.store / "hand-ins").iterdir()} != known:
        yield "The disk has reports that no row knows."
    waiting = [path.read_bytes() for path in (stage.store.parent / "sealed" / "staged").iterdir()]
    if waiting != [stage.attached]:
        yield f"{len(waiting)} files wait for an answer, and not just the student's latest report."
