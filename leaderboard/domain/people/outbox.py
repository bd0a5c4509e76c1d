"""Sending what is in the outbox, as fast as the mail server takes it.

Trouble with the server costs no letter a try: all wait until it is over, or until they expire. A letter goes
twice only if its worker dies, or the line breaks, between the server's yes and the record of that.
"""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.core.cache import caches
from django.db.models import Case, QuerySet, When
from django.utils import timezone

from leaderboard.celery import MAIL_TASK, REMIND_TASK
from leaderboard.domain.core import background_work, mail, mail_server_state, smtp
from leaderboard.domain.core.smtp import Cause
from leaderboard.domain.linking import notices
from leaderboard.domain.people import class_emails, invitation_emails
from leaderboard.models import Letter, User
from leaderboard.models.outbox import WAITING

Kind = Letter.Kind

BATCH = 25  # letters, and then other background work gets a turn
CLAIM = timedelta(minutes=5)  # longer than a conversation in which every answer nearly times out
MAX_REFUSALS = 10  # of one letter; the wait doubles from a minute, so they take eight hours
REMINDER_SECONDS = 300  # between looks for deadlines that have come near
KEEP_ADDRESSES = timedelta(days=1)
URGENT = (Kind.ACCOUNT, Kind.RESET)  # someone is waiting for it, so it does not keep to the pace
EXPIRED = "This e-mail could not be sent in time."


def _write_account_letter(letter: Letter) -> mail.Message | None:
    """Signing in voids a code and a reset link."""
    has_signed_in = User.objects.filter(email=letter.address, last_login__gt=letter.queued_at).exists()
    return None if has_signed_in else _as_written(letter)


def _as_written(letter: Letter) -> mail.Message | None:
    """One that was restored from a backup has no text."""
    return mail.Message(letter.address, letter.text) if letter.text else None


# Each writes the letter as things stand now, or gives None if it is no longer wanted or no longer true.
_WRITERS: dict[str, Callable[[Letter], mail.Message | None]] = {
    Kind.ACCOUNT: _write_account_letter,
    Kind.RESET: invitation_emails.write_email,
    Kind.SITE: _as_written,
    Kind.NOTICE: notices.write_email,
    Kind.REMINDER: class_emails.write_email,
    Kind.INVITATION: invitation_emails.write_email,
    Kind.ANNOUNCEMENT: class_emails.write_email,
}


def sweep() -> None:
    expired = Letter.objects.filter(
        WAITING, background_work.match_unclaimed(), expires_at__lte=timezone.now()
    )
    if expired.exists():  # an idle site should not write
        _finish(expired, failure=EXPIRED)
    if not settings.HAS_MAIL:
        return
    looks_ahead = caches["process"].add("letters:reminders", True, REMINDER_SECONDS)
    if looks_ahead and class_emails.list_near_deadline().exists():
        background_work.wake(REMIND_TASK, expires=REMINDER_SECONDS)
    if _find_next():
        background_work.wake(MAIL_TASK, expires=settings.SWEEP_SECONDS)


def send_due() -> None:
    _send_over_one_connection(_find_next)
    if _find_next():
        background_work.wake(MAIL_TASK, expires=settings.SWEEP_SECONDS)


def send_account_email(address: str, subject: str, body: str, lifetime: timedelta) -> None:
    """It takes the place of any earlier one that still waits, and is tried at once: the worker may be busy."""
    if not mail.is_real_address(address):
        return
    own = Letter.objects.filter(WAITING, kind=Kind.ACCOUNT, address=address)
    own.delete()
    mail.queue_emails([mail.build_email(Kind.ACCOUNT, address, subject, body, lifetime)], wake=False)
    state = mail_server_state.load()
    # A dead server would hold up each request, and a wrong password may lock the account.
    if not (state.is_paused and state.trouble and state.trouble.cause in (Cause.DOWN, Cause.PASSWORD)):
        _send_over_one_connection(own.filter(background_work.match_unclaimed(), refusals=0).first)


def purge() -> None:
    """A letter that refers to nothing is of no more use, and its address may be a stranger's."""
    old = Letter.objects.filter(due_at=None, queued_at__lt=timezone.now() - KEEP_ADDRESSES)
    old.filter(kind__in=(Kind.ACCOUNT, Kind.SITE)).delete()


def _due() -> QuerySet[Letter]:
    now = timezone.now()
    return Letter.objects.filter(background_work.match_unclaimed(), due_at__lte=now, expires_at__gt=now)


def _find_next() -> Letter | None:
    rank = Case(*(When(kind=kind, then=place) for place, kind in enumerate(Kind)))
    letter = _due().order_by(rank, "due_at", "pk").first() if settings.HAS_MAIL else None
    if letter is None:
        return None
    state = mail_server_state.load()
    must_wait = state.is_paused or (state.is_ahead_of_pace and letter.kind not in URGENT)
    return None if must_wait else letter


def _send_over_one_connection(find_next: Callable[[], Letter | None]) -> None:
    if not find_next():
        return
    try:
        with smtp.connect(mail.get_known_address()) as connection:
            for _ in range(BATCH):
                if not (letter := find_next()):
                    break
                _send(letter, connection)
    except smtp.NotSent as failure:
        mail_server_state.record_failure(failure)


def _send(letter: Letter, connection: smtp.Connection) -> None:
    """Raises NotSent if other letters would fail too."""
    row = Letter.objects.filter(pk=letter.pk)
    if not background_work.claim(row.filter(due_at=letter.due_at), CLAIM):
        return
    if not (message := _WRITERS[letter.kind](letter)):
        row.delete()
        return
    if not mail.is_real_address(message.address):
        _finish(row, failure="This person has no e-mail address.")
        return
    try:
        connection.send(*message)
    except smtp.NotSent as failure:
        if failure.affects_all:
            # Behind its like, in case it is this letter after all.
            background_work.release(row, due_at=timezone.now())
            raise
        mail_server_state.record_failure(failure)
        refused = {"address": message.address, "failure": str(failure), "refusals": letter.refusals + 1}
        if failure.cause == Cause.ADDRESS or letter.refusals + 1 >= MAX_REFUSALS:
            _finish(row, **refused)
        else:
            background_work.release(
                row, due_at=timezone.now() + timedelta(minutes=2**letter.refusals), **refused
            )
    else:
        _finish(row, address=message.address, sent_at=timezone.now(), failure="")
        mail_server_state.record_success()


def _finish(rows: QuerySet[Letter], **outcome: object) -> None:
    background_work.release(rows, due_at=None, text="", **outcome)
