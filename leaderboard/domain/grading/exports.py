"""The gradebook as CSV: in full, or as another gradebook imports it. Sealed, so every export is on record."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from leaderboard.domain.core import audit, finalists
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.ending import exact_scores, reports, results
from leaderboard.domain.grading import export_checks, gradebook, lms_files, marks, points
from leaderboard.domain.grading.gradebook import Activity, Line
from leaderboard.domain.grading.lms_files import Layout, Table
from leaderboard.domain.grading.scales import Scale
from leaderboard.domain.scoring import public_facts, unsealing
from leaderboard.models import Competition, Submission, User
from leaderboard.tables import write_csv


def cautions(competition: Competition) -> list[export_checks.Caution]:
    references = exact_scores.references(competition)
    scale = points.load(competition, references)
    lines = gradebook.lines(competition, results.final(competition), references, scale)
    return export_checks.cautions(competition, lines, scale)


def export(competition: Competition, layout: Layout, *, by: User | None) -> bytes:
    """Before the reveal, the results are provisional."""
    unsealing.require_private_scores(competition, by)
    references = exact_scores.references(competition)
    scale = points.load(competition, references)
    if scale is None and layout != Layout.FULL:
        raise conflict("no_points", f"{layout.label} imports points. Set them first, under Manage, Grades.")
    standings = results.final(competition)
    if layout == Layout.FULL and not competition.revealed_at:
        standings = results.grouped(competition, standings)
    lines = gradebook.lines(competition, standings, references, scale)
    if scale is None or layout == Layout.FULL:
        table = _Full(competition, lines, scale).table()
    else:
        rows = [lms_files.Row(line.person, [lms_files.points(line.points)]) for line in lines]
        table = lms_files.table(layout, [lms_files.Item(competition.title, scale.most)], rows)
    state = "final" if competition.revealed_at else "provisional"
    template = "Exported the {state} results, in the {layout} layout."
    audit.record(competition, by, "export", template, state, layout)
    return write_csv(*table)


class _Full:
    RESULT = (
        "rank",
        "level_with_rank",
        "public_rank",
        "public_score",
        "private_score",
        "benchmarks_beaten",
        "counted_file",
        "counted_received_at",
        "late",
        "punctual_score",
    )

    PARTS = (
        "score_points",
        "board_points",
        "checkpoint_points",
        "report_points",
        "report_mark",
        "report_comment",
    )

    def __init__(self, competition: Competition, lines: list[Line], scale: Scale | None) -> None:
        self.has_parts = bool(scale and scale.has_parts)
        self.marks = marks.given_in(competition) if self.has_parts else {}
        self.competition, self.lines = competition, lines
        self.has_private_rows = public_facts.holdout(competition).has_private_rows
        self.pooled = gradebook.pooled_with(competition, (line.person for line in lines))
        self.weeks = gradebook.weeks(competition)
        self.activity = gradebook.activity(competition, self.weeks)
        counted = Submission.objects.filter(
            pk__in={line.result.submission_id for line in lines if line.result}
        )
        self.files = {pk: rest for pk, *rest in counted.values_list("pk", "file_name", "received_at")}
        handed = (
            reports.by_finalist(competition, finalists.ranked(competition))
            if competition.asks_for_report
            else {}
        )
        self.reports = {
            student_id: min(own, key=lambda each: each.is_late)
            for finalist, own in handed.items()
            for student_id in finalist.people
        }

    def table(self) -> Table:
        zone = self.competition.zone
        first = ["email", "name", "section"]
        rest = [
            *("team", "pooled_with", "status", *self.RESULT, "points", "points_by_scale", "override_reason"),
            *("submissions", "unscored_uploads"),
            *(f"week_of_{start.astimezone(zone):%Y-%m-%d}" for start in self.weeks),
            *(("report", "report_late") if self.competition.asks_for_report else ()),
            *("provisional", "awaits"),
            *(self.PARTS if self.has_parts else ()),
        ]
        identifiers = lms_files.id_headers((line.person for line in self.lines), but=[*first, *rest])
        return [*first, *identifiers, *rest], (list(self._cells(line, identifiers)) for line in self.lines)

    def _cells(self, line: Line, identifiers: list[str]) -> Iterator[object]:
        person = line.person
        yield from (
            person.exported_email,
            person.name,
            person.section,
            *map(person.identifiers.get, identifiers),
        )
        yield from (line.team, self.pooled.get(person.student_id), line.status, *self._result(line))
        yield from (
            lms_files.points(line.points),
            lms_files.points(line.earned),
            line.override and line.override.reason,
        )
        sent = self.activity.get(person.student_id) or Activity()
        yield from (
            sent.by_week.total(),
            sent.unscored,
            *(sent.by_week[week] for week in range(len(self.weeks))),
        )
        if self.competition.asks_for_report:
            handed = self.reports.get(person.student_id)
            yield from (handed.report.file_name, _yes(handed.is_late)) if handed else (None, None)
        yield from (_yes(not self.competition.revealed_at), " ".join(line.awaits))
        if self.has_parts:
            yield from map(lms_files.points, line.parts[1:] if line.parts else [None] * 4)
            mark = self.marks.get(person.student_id)
            yield from (lms_files.points(mark.mark), mark.comment) if mark else (None, None)

    def _result(self, line: Line) -> Sequence[object]:
        result = line.result
        if result is None:
            return [None] * len(self.RESULT)
        file_name, received_at = self.files.get(result.submission_id or 0, (None, None))
        return (
            result.rank,
            result.level_with,
            result.public_rank,
            lms_files.score(result.public_score, 1),
            lms_files.score(result.score, 6) if self.has_private_rows else None,
            " | ".join(reference.name for reference in line.beaten),
            file_name,
            self._time(received_at) if isinstance(received_at, datetime) else None,
            _yes(result.is_late),
            lms_files.score(result.on_time_score, 6) if result.is_late else None,
        )

    def _time(self, at: datetime) -> str:
        return at.astimezone(self.competition.zone).isoformat(timespec="seconds")


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
