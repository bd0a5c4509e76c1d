"""The gradebook as CSV: in full, or as another gradebook imports it. Sealed, so every export is on record."""

from bisect import bisect_right
from collections import Counter, defaultdict
from copy import copy
from datetime import datetime

from django.db.models import Max, Min

from leaderboard.domain.core import audit, periods
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.grading import published_grades, second_accounts
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.grading.step3_compute_points import gradebook, point_scales, scale_changes
from leaderboard.domain.grading.step3_compute_points.gradebook import Line
from leaderboard.domain.grading.step4_mark import marks
from leaderboard.domain.grading.step5_publish import grade_warnings
from leaderboard.domain.grading.step6_export import hand_in_columns, lms_files
from leaderboard.domain.grading.step6_export.lms_files import Columns, Item, Layout
from leaderboard.domain.scoring import organizer_access, public_facts
from leaderboard.models import Charge, Competition, Submission, User


def list_warnings(competition: Competition) -> list[grade_warnings.GradeWarning]:
    scale = scale_changes.load_private_scale(competition)
    lines = gradebook.build_lines(competition, results.get_results(competition), [], scale)
    return grade_warnings.list_warnings(competition, lines, scale)


def export_gradebook(competition: Competition, layout: Layout, *, by: User | None) -> bytes:
    """Before the reveal, the results are provisional."""
    organizer_access.require_private_scores(competition, by)
    references = exact_scores.list_references(competition)
    scale = point_scales.load_scale(competition, references)
    if scale is None and layout != Layout.FULL:
        raise conflict(
            "no_points", f"A file for {layout.label} holds points. Set them first, under Manage, Grades."
        )
    standings = results.get_results(competition)
    if layout == Layout.FULL and not competition.revealed_at:
        standings = results.group_statistical_ties(competition, standings)
    lines = gradebook.build_lines(competition, standings, references, scale)
    state = "final" if competition.revealed_at else "provisional"
    template = "Exported the {state} results, in the {layout} layout."
    audit.record(competition, by, "export", template, state, layout)
    people = [line.person for line in lines]
    if scale and layout != Layout.FULL:
        given = {line.person.student_id: line.points for line in lines}
        left_out = (
            published_grades.list_excused(competition),
            second_accounts.find_second_accounts(competition),
        )
        return lms_files.write_for_lms(
            layout, people, [Item(competition.title, scale.most, given, *left_out)]
        )
    pooled, ids = gradebook.describe_pools(competition, people), [person.student_id for person in people]
    columns: Columns = {
        "team": [line.team for line in lines],
        "pooled_with": [pooled.get(pk) for pk in ids],
        "status": [line.status for line in lines],
        **_results(competition, lines),
        "points": [lms_files.format_points(line.points) for line in lines],
        "points_by_scale": [lms_files.format_points(line.earned) for line in lines],
        "override_reason": [line.override and line.override.reason for line in lines],
        **_uploads(competition, ids),
        **hand_in_columns.build_columns(competition, lines),
        "provisional": [_yes(not competition.revealed_at)] * len(lines),
        "awaits": [" ".join(line.awaits) for line in lines],
        **(_parts(competition, lines) if scale and scale.has_parts else {}),
        **(_bonus(lines) if scale and scale.rank_bonus else {}),
    }
    return lms_files.write_full(people, columns)


def _results(competition: Competition, lines: list[Line]) -> Columns:
    rows, is_private = [line.result for line in lines], public_facts.get_holdout(competition).has_private_rows
    counted = competition.submissions.filter(pk__in={row.submission_id for row in rows if row})
    by_id = {each.pk: each for each in counted.values_list("pk", "file_name", "received_at", named=True)}
    files, zone = [by_id.get(row.submission_id or 0) if row else None for row in rows], competition.zone
    return {
        "rank": [row and row.rank for row in rows],
        "level_with_rank": [row and row.level_with for row in rows],
        "public_rank": [row and row.public_rank for row in rows],
        "public_score": [row and lms_files.format_score(row.public_score, 1) for row in rows],
        "private_score": [
            lms_files.format_score(row.score, 6) if row and is_private else None for row in rows
        ],
        "benchmarks_beaten": [" | ".join(each.name for each in line.beaten) for line in lines],
        "counted_file": [file and file.file_name for file in files],
        "counted_received_at": [
            file and file.received_at.astimezone(zone).isoformat(timespec="seconds") for file in files
        ],
        "late": [row and _yes(row.is_late) for row in rows],
        "punctual_score": [
            lms_files.format_score(row.on_time_score, 6) if row and row.is_late else None for row in rows
        ],
    }


def _uploads(competition: Competition, people: list[int]) -> Columns:
    """A person's and their teammates' uploads before the reveal, failed ones aside."""
    weeks, unscored = _weeks(competition), Counter[int]()
    by_week = defaultdict[int, Counter[int]](Counter)  # those with feedback, by index into `weeks`
    charges = Charge.objects.filter(submission__competition=competition).exclude(
        submission__kind=Submission.Kind.AFTER_REVEAL
    )
    for person, status, at in charges.values_list("student", "submission__status", "submission__received_at"):
        if status in Submission.COUNTED:
            by_week[bisect_right(weeks, at) - 1][person] += 1
        elif status == Submission.Status.UNSCORED:
            unscored[person] += 1
    counts = {"submissions": sum(by_week.values(), Counter[int]()), "unscored_uploads": unscored}
    for number, start in enumerate(weeks):
        counts[f"week_of_{start.astimezone(competition.zone):%Y-%m-%d}"] = by_week[number]
    return {header: [sent[person] for person in people] for header, sent in counts.items()}


def _weeks(competition: Competition) -> list[datetime]:
    """When each week began, from the first upload to the last. They turn over when a weekly limit would."""
    sent = competition.submissions.exclude(kind=Submission.Kind.AFTER_REVEAL)
    first, last = sent.aggregate(first=Min("received_at"), last=Max("received_at")).values()
    if first is None:
        return []
    weekly = copy(competition)
    weekly.period = Competition.Period.WEEK
    spans = [periods.get_period_at(weekly, first)]
    while spans[-1].end <= last:
        spans.append(periods.get_period_at(weekly, spans[-1].end))
    return [span.start for span in spans]


def _parts(competition: Competition, lines: list[Line]) -> Columns:
    by_student = marks.load_marks(competition)
    earned, given = [line.parts for line in lines], [by_student.get(line.person.student_id) for line in lines]
    return {
        "score_points": [each and lms_files.format_points(each.score) for each in earned],
        "board_points": [each and lms_files.format_points(each.board) for each in earned],
        "checkpoint_points": [each and lms_files.format_points(each.checkpoint) for each in earned],
        "report_points": [each and lms_files.format_points(each.report) for each in earned],
        "report_mark": [each and lms_files.format_points(each.mark) for each in given],
        "report_comment": [each and each.comment for each in given],
    }


def _bonus(lines: list[Line]) -> Columns:
    return {"bonus_points": [line.parts and lms_files.format_points(line.parts.bonus) for line in lines]}


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
