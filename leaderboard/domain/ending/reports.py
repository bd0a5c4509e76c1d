"""The notebook or report that a competition may ask for with the finals. It is stored, and never opened or run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from django.db import transaction
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import (
    deadlines,
    finalists,
    locks,
    participation,
    phases,
    pools,
    spare_room,
    throttle,
)
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.people import late_days
from leaderboard.domain.scoring import public_facts, uploads
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.models import Competition, Entrant, Report, Student, User
from leaderboard.storage import files

MAX_BYTES = 50 * 2**20


@dataclass(frozen=True)
class Handed:
    report: Report
    is_late: bool


@dataclass(frozen=True)
class Replacement:
    """What a new report does to the team's others."""

    replaced: list[Handed]  # no longer graded
    deleted: list[Handed]  # earlier versions that the spare room cannot hold


def hand_in(
    competition: Competition,
    user: User,
    upload: Upload,
    confirm: Callable[[Replacement], None] = lambda _: None,
) -> Replacement:
    """Keep a report in the place of the team's earlier ones. A late one stands beside those that were on time.

    `confirm` is called under the lock, and may raise to leave everything as it was.
    """
    if not competition.asks_for_report:
        raise conflict("no_report", "This competition does not ask for a notebook or report.")
    student, entrant = participation.require(competition, user)
    with late_days.as_a_cure(competition, entrant, student):
        _require_welcome(competition, entrant, student, upload)
    throttle.FREE_UPLOADS.require_room(user)
    throttle.FREE_UPLOADS.count(user)
    if not upload.data:
        raise Refusal("bad_file", "This file is empty. Save it again, and send it again.")
    if len(upload.data) > MAX_BYTES:
        detail = (
            f"A report can have {MAX_BYTES // 2**20} MB. Leave out data and models, or clear large outputs."
        )
        raise Refusal("too_large", detail, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    key = files.put("reports", upload.data)
    with transaction.atomic():
        try:
            replacement = _replace(competition, student, upload, key)
            confirm(replacement)
        except Exception:  # in here, the commit cannot have gone through
            files.delete(key)
            raise
    deleted = {each.report.key for each in replacement.deleted}
    held_by_others = competition.reports.filter(key__in=deleted).values_list("key", flat=True)
    files.delete(*deleted.difference(held_by_others))
    return replacement


def _require_welcome(competition: Competition, entrant: Entrant, student: Student, upload: Upload) -> None:
    phases.require_included(entrant)
    deadlines.require_on_time(competition, entrant, student, upload.received_at, or_in_grace=True)


def _replace(competition: Competition, student: Student, upload: Upload, key: str) -> Replacement:
    pool = locks.whole_pool_of(competition, student)
    entrant, own = pool.entrant, competition.reports.filter(student__in=pool.members)
    competition.refresh_from_db()
    _require_welcome(competition, entrant, student, upload)
    is_late = deadlines.is_past(competition, entrant, student, upload.received_at)
    replaced = [each for each in of(competition, entrant) if each.is_late or not is_late]
    own.filter(key__in=[each.report.key for each in replaced]).update(replaced_at=timezone.now())
    name = wording.one_line(upload.file_name, 200) or "report"
    stored = {"file_name": name, "key": key, "size": len(upload.data), "received_at": upload.received_at}
    Report.objects.bulk_create(
        Report(competition=competition, student_id=member, sender=student, was_late=is_late, **stored)
        for member in pool.members
    )
    excess = uploads.room(competition, public_facts.holdout(competition), pool.people).excess()
    deleted = _giving_way(earlier_versions(competition, entrant), student, excess) if excess > 0 else []
    own.filter(key__in=[each.report.key for each in deleted]).delete()
    return Replacement(replaced, deleted)


def _giving_way(versions: list[Handed], sender: Student, excess: int) -> list[Handed]:
    """A report is always taken. To make room, its sender's own versions go before a teammate's, the oldest first."""
    going = []
    for each in sorted(versions, key=lambda each: (each.report.sender != sender, each.report.received_at)):
        if excess > 0:
            going.append(each)
            excess -= spare_room.counted(each.report.size)
    return going


def of(competition: Competition, entrant: Entrant) -> list[Handed]:
    """Those that are graded. A team may have several: its members' from before it formed, and a late one."""
    own = competition.reports.filter(student__in=pools.members(entrant), replaced_at=None)
    return _handed(competition, finalists.of(competition, entrant), own.select_related("sender__user"))


def earlier_versions(competition: Competition, entrant: Entrant) -> list[Handed]:
    return replaced_of(competition, finalists.of(competition, entrant), pools.members(entrant))


def replaced_of(competition: Competition, finalist: Finalist, people: Sequence[int]) -> list[Handed]:
    """After a merge, a file that is still one member's current report is not among them."""
    rows = list(competition.reports.filter(student__in=people).select_related("sender__user"))
    graded = {report.key for report in rows if report.replaced_at is None}
    return _handed(competition, finalist, (report for report in rows if report.key not in graded))


def by_finalist(competition: Competition, among: Sequence[Finalist]) -> dict[Finalist, list[Handed]]:
    """The graded reports of each finalist that has any."""
    finalist_of = {student_id: finalist for finalist in among for student_id in finalist.people}
    found = defaultdict(list)
    for report in competition.reports.filter(replaced_at=None):
        if report.student_id and (finalist := finalist_of.get(report.student_id)):
            found[finalist].append(report)
    return {finalist: _handed(competition, finalist, own) for finalist, own in found.items()}


def _handed(competition: Competition, finalist: Finalist, reports: Iterable[Report]) -> list[Handed]:
    """Each file once, the latest first."""
    distinct = {
        report.key: report for report in sorted(reports, key=lambda each: each.received_at, reverse=True)
    }
    return [Handed(report, deadlines.is_late(competition, finalist, report)) for report in distinct.values()]
