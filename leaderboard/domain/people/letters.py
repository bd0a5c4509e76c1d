"""The outbox: invitations and password resets, and behind them announcements and reminders.

A link is made by the worker that sends it, so no queue or table ever holds one. A crash between sending a
message and noting that sends it twice, and the first link to be used voids the other.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from leaderboard import wording
from leaderboard.celery import MAIL_TASK, REMIND_TASK
from leaderboard.domain import accounts
from leaderboard.domain.core import audit, mail, work
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.people import bulletins, links
from leaderboard.models import Bulletin, Course, Letter, OneTimeLink, Student, User

MAX_ATTEMPTS = 4
RETRY_AFTER = timedelta(minutes=5)
REMINDER_SECONDS = 300  # between looks for deadlines that have come near


@transaction.atomic
def invite(course: Course, students: Sequence[Student], site_url: str, *, by: User) -> None:
    if course.is_lone and course.competitions.get().is_draft:  # the letter would lead to its page
        raise conflict("draft", "Students cannot see a draft. Publish it, then invite them.")
    if not students:
        raise conflict("nobody", "Nobody is waiting for an invitation.")
    _post(students, Letter.Kind.INVITATION, site_url)
    audit.record(course, by, "invite", "Mailed invitations to {students}.", list(students))


@transaction.atomic
def reset(student: Student, site_url: str, *, by: User) -> None:
    if student.user is None or student.user.email != student.email:
        raise conflict("no_account", f"No account holds this place under {student.email}.")
    links.require_issuer(by, student.user)
    _post([student], Letter.Kind.RESET, site_url)
    audit.record(student.course, by, "mail_reset", "Mailed a password reset to {student}.", student)


def _post(students: Sequence[Student], kind: Letter.Kind, site_url: str) -> None:
    if not settings.HAS_MAIL:
        raise conflict("no_mail", "This site has no mail server. Hand out one-time links instead.")
    Letter.objects.bulk_create(
        (Letter(student=student, kind=kind, site_url=site_url) for student in students),
        update_conflicts=True,
        unique_fields=["student"],
        update_fields=["kind", "site_url", "due_at", "attempts", "sent_at", "failure"],
    )
    work.wake(MAIL_TASK)


def _due() -> list[QuerySet[Any]]:
    """Someone is waiting for a link, so letters go before a class's bulletins."""
    now = timezone.now()
    letters = Letter.objects.filter(due_at__lte=now, student__in=Student.objects.current())
    return [
        letters.select_related("student__course", "student__user"),
        Bulletin.objects.filter(due_at__lte=now).select_related(
            "competition__course", "user", "announcement"
        ),
    ]


def call_sender() -> None:
    if not settings.HAS_MAIL:
        return
    looks_ahead = caches["process"].add("letters:reminders", True, REMINDER_SECONDS)
    if looks_ahead and bulletins.near_deadline().exists():
        work.wake(REMIND_TASK, expires=REMINDER_SECONDS)
    if any(rows.exists() for rows in (*_due(), bulletins.unposted())):
        work.wake(MAIL_TASK, expires=settings.SWEEP_SECONDS)


def remind() -> None:
    bulletins.post_reminders()
    call_sender()


def send_due() -> None:
    bulletins.post_announcements()
    batch = [each for rows in _due() for each in rows.order_by("pk")[: mail.BATCH]][: mail.BATCH]
    if not batch:
        return
    try:
        with mail.connected() as send:
            for each in batch:
                _send(each, send)
    except mail.NotSent as failure:
        # One try counts for every letter, or a dead server would keep the worker waiting for each in turn.
        for rows in _due():
            waiting = rows.model.objects.filter(pk__in=list(rows.values_list("pk", flat=True)))
            _claim(waiting)
            _note_failure(waiting, failure)
    else:
        call_sender()


def _claim(rows: QuerySet[Any]) -> bool:
    """Putting a letter off is the claim: if this worker dies, it falls due again."""
    return work.claim(rows.exclude(due_at=None), RETRY_AFTER, column="due_at")


def _send(outgoing: Letter | Bulletin, send: Callable[[mail.Message], None]) -> None:
    row: QuerySet[Any] = type(outgoing).objects.filter(pk=outgoing.pk)
    if isinstance(outgoing, Letter):
        row = row.filter(kind=outgoing.kind)
    if not _claim(row):
        return
    if isinstance(outgoing, Letter):
        to, text = outgoing.student.email, _text(outgoing)
    else:
        to, text = outgoing.user.email, bulletins.text(outgoing)
    if not text:
        row.delete()
        return
    subject, _, body = text.partition("\n\n")
    try:
        send(mail.Message(to, subject, body))
    except mail.NotSent as failure:
        _note_failure(row, failure)
    else:
        row.update(due_at=None, sent_at=timezone.now(), failure="")


def _note_failure(rows: QuerySet[Any], failure: mail.NotSent) -> None:
    rows.update(failure=str(failure))
    rows.filter(attempts__gte=MAX_ATTEMPTS).update(due_at=None)


def _text(letter: Letter) -> str:
    student, course = letter.student, letter.student.course
    account = student.user or accounts.find(student.email)
    link = ""
    if account and account.email == student.email:
        is_locked_out = student.user is None or not accounts.can_sign_in(account)
        if is_locked_out or letter.kind == Letter.Kind.RESET:
            link = letter.site_url + reverse("link", args=[links.issue_for_mailbox(account)])
    context = {
        "title": wording.one_line(str(course), 120),
        "email": student.email,
        "link": link,
        "days": links.LIFETIME[OneTimeLink.Purpose.SIGN_IN].days,
        "page": letter.site_url + course.get_absolute_url(),
        "has_sso": bool(settings.SOCIALACCOUNT_PROVIDERS),
    }
    return render_to_string(f"letters/{letter.kind}.txt", context)
