"""Sending published grades to an LMS's gradebook (Assignment and Grade Services).

Nothing announces a correction. Each column is compared with the published grades again and again, and a cell that
differs falls due. It stays due until the LMS has confirmed that very value, so a crash at most sends it twice.
"""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, cast

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.grade import Grade
from pylti1p3.service_connector import ServiceConnector

from leaderboard.celery import GRADES_TASK
from leaderboard.domain.core import audit, locks, work
from leaderboard.domain.grading import publishing
from leaderboard.domain.lms import calls, deep_links, messages
from leaderboard.models import Competition, LmsColumn, LmsCourse, LmsGrade, User

TURN_SECONDS = 3  # and then other background work gets a turn
COMPARE_EVERY = 3  # sweeps
COLUMNS_A_TURN = 100
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=5), timedelta(minutes=30)
MAX_REFUSALS = 10
OUTAGE_AFTER = 3  # errors in a row; one alone may be that student's

# These are about one student: not enrolled, or graded more recently. A closed course refuses everyone so.
_REFUSALS = (400, 409, 412, 422)
# Or Canvas would record a submission at the time of sending, and take points off for lateness.
_NO_SUBMISSION = {"https://canvas.instructure.com/lti/submission": {"new_submission": False}}


def _active() -> QuerySet[LmsColumn]:
    return LmsColumn.objects.filter(is_paused=False, competition__course=F("connection__course"))


def _to_compare() -> QuerySet[LmsColumn]:
    filled = LmsGrade.objects.filter(column=OuterRef("pk"), points__isnull=False)
    lately = timezone.now() - timedelta(seconds=COMPARE_EVERY * settings.SWEEP_SECONDS)
    columns = _active().filter(Q(competition__in=publishing.competitions()) | Exists(filled))
    return columns.exclude(compared_at__gt=lately)


def _to_send() -> QuerySet[LmsColumn]:
    due = LmsGrade.objects.filter(due_at__lte=timezone.now()).values("column")
    return _active().filter(work.unclaimed(), work.unclaimed("rests_until"), pk__in=due)


def call_sender() -> None:
    if _to_compare().exists() or _to_send().exists():
        work.wake(GRADES_TASK, expires=settings.SWEEP_SECONDS)


def send_due() -> None:
    until = time.monotonic() + TURN_SECONDS
    for column in _to_compare().order_by(F("compared_at").asc(nulls_first=True))[:COLUMNS_A_TURN]:
        compare(column)
    for column in _to_send().select_related("connection__platform", "competition").order_by("?"):
        row = LmsColumn.objects.filter(pk=column.pk)
        if work.claim(row):
            try:
                _send_column(column)
            finally:
                work.release(row)
        if time.monotonic() > until:
            break
    if _to_send().exists():
        work.wake(GRADES_TASK, expires=settings.SWEEP_SECONDS)


@transaction.atomic
def compare(stale: LmsColumn) -> None:
    """Someone who is to have a blank gets no row, unless there is a grade of ours to take back."""
    column = LmsColumn.objects.select_for_update(no_key=True).filter(pk=stale.pk).first()
    if column is None:
        return
    wanted: dict[int, tuple[float, float]] = {}
    if published := publishing.for_lms(column.competition):
        for member, student in column.connection.members.exclude(student=None).values_list("pk", "student"):
            if (points := published.by_student.get(student)) is not None:
                wanted[member] = (points, published.most)
    now, known = timezone.now(), column.grades.values_list("member", "points", "most")
    for member, *held in list(known):
        given, most = wanted.pop(member, (None, None))
        if [given, most] != held:
            _make_due(column.grades.filter(member=member), points=given, most=most)
    LmsGrade.objects.bulk_create(
        LmsGrade(column=column, member_id=member, points=points, most=most, due_at=now)
        for member, (points, most) in wanted.items()
    )
    column.compared_at = now
    column.save(update_fields=["compared_at"])


def _make_due(grades: QuerySet[LmsGrade], **changes: float | None) -> int:
    fresh = {"due_at": timezone.now(), "sent_at": None, "failures": 0, "failure": ""}
    return grades.update(version=F("version") + 1, **fresh, **changes)


def _send_column(column: LmsColumn) -> None:
    row = LmsColumn.objects.filter(pk=column.pk)
    try:
        with calls.connected(column.connection.platform) as connector:
            column.url = column.url or _find(column, connector)
            _send_grades(column, connector)
    except calls.Failed as failure:
        row.update(
            outages=F("outages") + 1,
            rests_until=_after(row.values_list("outages", flat=True).first() or 0, failure),
            failure=failure.detail[:300],
        )
    else:
        row.update(outages=0, rests_until=None, failure="")


def _find(column: LmsColumn, connector: ServiceConnector) -> str:
    if not column.connection.columns_url:
        raise calls.Failed("The LMS has not said where its gradebook is. Open the assignment there once.")
    most = column.grades.exclude(most=None).values_list("most", flat=True).first()
    service = _service(connector, messages.COLUMNS_SCOPE, lineitems=column.connection.columns_url)
    wanted = deep_links.column_for(column.competition, most or deep_links.USUAL_POINTS)
    found = service.find_lineitem_by_resource_id(str(wanted.get_resource_id()))
    if found is None and column.is_assignment:
        # A column of our own would stand beside the assignment's, and the grades would count twice.
        raise calls.Failed(
            "The LMS shows no assignment for this competition. Save it there, and open it once."
        )
    found = found or service.create_lineitem(wanted)
    url = messages.url(found.get_id())
    calls.require_registered(url, calls.origins_of(column.connection.platform))
    LmsColumn.objects.filter(pk=column.pk, url="").update(url=url)
    return url


def _service(connector: ServiceConnector, scope: str, **urls: str) -> AssignmentsGradesService:
    return AssignmentsGradesService(connector, cast(Any, {"scope": [scope], **urls}))


def _send_grades(column: LmsColumn, connector: ServiceConnector) -> None:
    service = _service(connector, messages.SCORE_SCOPE, lineitem=column.url)
    due = column.grades.filter(column__is_paused=False).select_related("member").order_by("failures", "pk")
    until, errors = time.monotonic() + TURN_SECONDS, 0
    while errors or time.monotonic() < until:
        # Stamped before it is read: an LMS refuses an older stamp, so a worker that stalls here can undo nothing.
        now = timezone.now()
        grade = due.filter(due_at__lte=now).first()
        if grade is None:
            return
        unchanged = LmsGrade.objects.filter(pk=grade.pk, version=grade.version)
        try:
            with calls.explaining():
                service.put_grade(_score(grade, now))
        except calls.Failed as failure:
            if failure.answer is None or failure.answer.status_code in (401, 429, 503):
                raise
            is_refused = failure.answer.status_code in _REFUSALS
            is_hopeless = is_refused and grade.failures + 1 >= MAX_REFUSALS
            again = None if is_hopeless else _after(grade.failures, failure)
            unchanged.update(due_at=again, failures=F("failures") + 1, failure=failure.detail)
            errors = 0 if is_refused else errors + 1
            if errors == OUTAGE_AFTER:
                raise
        else:
            unchanged.update(due_at=None, sent_at=timezone.now(), failures=0, failure="")
            if column.outages:
                column.outages = 0
                LmsColumn.objects.filter(pk=column.pk).update(outages=0)
            errors = 0


def _score(grade: LmsGrade, at: datetime) -> Grade:
    score = Grade().set_user_id(grade.member.subject).set_timestamp(at.isoformat(timespec="milliseconds"))
    score.set_extra_claims(cast(Any, _NO_SUBMISSION))
    if grade.points is None:
        return score.set_activity_progress("Initialized").set_grading_progress("NotReady")
    score.set_score_given(max(grade.points, 0)).set_score_maximum(grade.most or 1)
    return score.set_activity_progress("Completed").set_grading_progress("FullyGraded")


def _after(failures: int, failure: calls.Failed) -> datetime:
    asked = "" if failure.answer is None else failure.answer.headers.get("Retry-After", "")
    least = timedelta(seconds=int(asked[:6]) if asked.isdecimal() else 0)
    return timezone.now() + min(max(FIRST_WAIT * 2 ** min(failures, 16), least), LONGEST_WAIT)


def columns(connection: LmsCourse) -> QuerySet[LmsColumn]:
    """With how many of their grades are sent, on their way and given up."""
    counts = {
        "sent": Count("grades", filter=Q(grades__sent_at__isnull=False)),
        "due": Count("grades", filter=Q(grades__due_at__isnull=False)),
        "refused": Count("grades", filter=Q(grades__due_at=None, grades__sent_at=None)),
    }
    return connection.columns.select_related("competition").annotate(**counts).order_by("competition", "pk")


def strangers(connection: LmsCourse, competition: Competition) -> int | None:
    """How many have a grade that cannot be sent, since the LMS has not named them. None if none is published."""
    if (published := publishing.for_lms(competition)) is None:
        return None
    known = set(connection.members.values_list("student", flat=True))
    return sum(
        points is not None and student not in known for student, points in published.by_student.items()
    )


@dataclass(frozen=True)
class State:
    name: str
    points: float | None
    state: str
    needs_attention: bool
    grade: LmsGrade | None


def states(column: LmsColumn) -> list[State]:
    """Of everyone who has a published grade, or a row in the outbox. Those who need attention come first."""
    published = publishing.for_lms(column.competition)
    by_student = published.by_student if published else {}
    grades = {grade.member_id: grade for grade in column.grades.select_related("member")}
    known = dict(column.connection.members.exclude(student=None).values_list("student", "pk"))
    found = []
    for student in column.connection.course.roster.all():
        grade, points = grades.pop(known.get(student.pk, 0), None), by_student.get(student.pk)
        if grade or points is not None:
            state = _state(grade, points, student.pk in known)
            found.append(State(student.name or student.email, points, *state, grade))
        elif published and student.pk in by_student:
            why = "Excused, or graded under another account" if published.sends_zeros else "Nothing handed in"
            found.append(State(student.name or student.email, None, f"{why}, so left blank", False, None))
    found += [State(each.member.name, None, *_state(each, None, True), each) for each in grades.values()]
    return sorted(found, key=lambda each: (not each.needs_attention, each.name.casefold()))


def _state(grade: LmsGrade | None, points: float | None, is_known: bool) -> tuple[str, bool]:
    if grade is None and not is_known:
        return "Not found in the LMS: read its class list", True
    if grade is None or grade.points != points or (grade.due_at and not grade.failure):
        return "On its way", False
    if grade.sent_at:
        return "Blanked" if points is None else "Sent", False
    return "Will be tried again" if grade.due_at else "Refused", True


@transaction.atomic
def add_column(connection: LmsCourse, competition: Competition, *, by: User | None) -> None:
    """For a competition that has no assignment in the LMS. The column is made when there is a grade for it."""
    locks.course_row(connection.course)
    columns = connection.columns.filter(competition=competition)
    unsaved = columns.filter(url="", is_assignment=True)
    if not columns.exists():
        connection.columns.create(competition=competition)
    elif not unsaved.update(is_assignment=False, rests_until=None, outages=0, failure=""):
        return
    audit.record(competition, by, "send_grades", "Its published grades now go to {lms}.", connection.platform)


@transaction.atomic
def resend(column: LmsColumn, member_id: int | None = None, *, by: User | None) -> int:
    """Everyone's, or one student's. Returns how many."""
    compare(column)
    count = _make_due(column.grades.filter(member=member_id) if member_id else column.grades.all())
    LmsColumn.objects.filter(pk=column.pk).update(rests_until=None, outages=0)
    template = "Sent {count:,} of its grades to the LMS again."
    audit.record(column.competition, by, "resend_grades", template, count)
    work.wake(GRADES_TASK)
    return count


@transaction.atomic
def pause(column: LmsColumn, is_paused: bool, *, by: User | None) -> None:
    LmsColumn.objects.filter(pk=column.pk).update(is_paused=is_paused, rests_until=None, compared_at=None)
    verb = "Stopped" if is_paused else "Went on"
    template = "{verb} sending its grades to a column in the LMS."
    audit.record(column.competition, by, "send_grades", template, verb)
