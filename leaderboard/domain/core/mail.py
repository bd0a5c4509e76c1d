"""Putting letters in the outbox, and saying how mail is doing. `people/outbox.py` sends them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.celery import MAIL_TASK
from leaderboard.domain.core import background_work, mail_server_state, participation, smtp
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.mail_server_state import TestEmail
from leaderboard.models import Announcement, Competition, Course, Letter, LmsMember, Participation, User
from leaderboard.models.outbox import GIVEN_UP, LIFETIME, WAITING

# Someone who has no address here has a stand-in, in a domain that is reserved never to exist.
_STAND_IN = ".invalid"
_TEST_TEXT = (
    "A test\n\nThe site can send e-mail. If this went to your spam folder, your students’ e-mail may too.\n"
)


class Message(NamedTuple):
    address: str
    text: str  # the subject, a blank line and the body


def is_real_address(address: str) -> bool:
    return not address.endswith(_STAND_IN)


def queue(address: str, subject: str, body: str, *, lifetime: timedelta = LIFETIME) -> None:
    """Have a letter sent, unless `lifetime` passes first. On a site without mail, nothing happens."""
    queue_emails([build_email(Letter.Kind.SITE, address, subject, body, lifetime)])


def queue_for_owners(subject: str, body: str, *, lifetime: timedelta = LIFETIME) -> None:
    for address in User.objects.filter(is_owner=True, is_active=True).values_list("email", flat=True):
        queue(address, subject, body, lifetime=lifetime)


def build_email(kind: Letter.Kind, address: str, subject: str, body: str, lifetime: timedelta) -> Letter:
    text = f"{wording.one_line(subject, 200)}\n\n{body}"
    return Letter(kind=kind, address=address, text=text, expires_at=timezone.now() + lifetime)


def queue_emails(letters: Iterable[Letter], *, wake: bool = True) -> None:
    """The one way into the outbox. A second copy of an announcement, a reminder or a notice is left out."""
    if settings.HAS_MAIL and Letter.objects.bulk_create(letters, ignore_conflicts=True) and wake:
        background_work.wake(MAIL_TASK)


def queue_again(letters: QuerySet[Letter]) -> int:
    """Those of them that were given up. Returns how many."""
    now = timezone.now()
    count = letters.filter(GIVEN_UP).update(due_at=now, expires_at=now + LIFETIME, refusals=0, failure="")
    background_work.wake(MAIL_TASK)
    return count


def require_mail() -> None:
    if not settings.HAS_MAIL:
        raise conflict("no_mail", "This site has no mail server. Hand out one-time links instead.")


def list_subscribers(competition: Competition, choice: str) -> QuerySet[Participation]:
    """Who wants this kind of mail, and has an address that `find_address` would give."""
    confirmed = EmailAddress.objects.filter(
        user=OuterRef("student__user"), email=OuterRef("student__user__email"), verified=True
    ).exclude(email__endswith=_STAND_IN)
    from_lms = Q(student__user__email__endswith=_STAND_IN, student__lms_member__email__gt="")
    members = participation.list_active().filter(
        Exists(confirmed) | from_lms, competition=competition, student__user__is_active=True
    )
    return members.exclude(**{f"student__user__subscription__{choice}": False})


def list_emails_to(user: User) -> QuerySet[Letter]:
    """An invitation to their address is theirs only if its place is: the account may be a squatter's."""
    further = EmailAddress.objects.filter(user=user).values("email")
    by_address = Q(address=user.email) | Q(address__in=further)
    own = Q(user=user) | Q(student__user=user) | Q(notice__student__user=user)
    return Letter.objects.filter(own | (by_address & Q(student=None)))


def find_address(user: User, course: Course | None = None) -> str:
    """Where news of a course goes, if anywhere. Anybody may have signed up under an unconfirmed address.

    An account that an LMS made gets it at the address that the LMS states. Nothing that opens an account goes there.
    """
    if is_real_address(user.email):
        addresses = EmailAddress.objects.filter(user=user, email=user.email, verified=True)
        return user.email if addresses.exists() else ""
    students = user.students.filter(course=course) if course else user.students.current()
    stated = LmsMember.objects.filter(student__in=students).exclude(email="").order_by("-pk")
    return stated.values_list("email", flat=True).first() or ""


def get_known_address() -> str:
    """The last address that the mail server took a letter for, with today's settings."""
    if mail_server_state.load().last_sent_at is None:
        return ""
    sent = Letter.objects.exclude(sent_at=None).exclude(address="").order_by("-sent_at")
    return sent.values_list("address", flat=True).first() or smtp.get_sender_address()


def send_test(address: str) -> TestEmail:
    """Send at once, past the outbox, and remember the result until the mail settings change."""
    if not settings.HAS_MAIL:
        raise conflict("no_mail", "This site has no mail server. Set LADDERBOARD_EMAIL_URL to give it one.")
    try:
        with smtp.connect(get_known_address()) as connection:
            connection.send(address, _TEST_TEXT)
    except smtp.NotSent as failure:
        mail_server_state.record_failure(failure)
        test = TestEmail(timezone.now(), str(failure))
    else:
        mail_server_state.record_success()
        test = TestEmail(timezone.now(), "")
    mail_server_state.record_test(test)
    return test


@dataclass(frozen=True)
class Status:
    is_set_up: bool
    problem: str  # cause and cure, while no letter gets through
    is_slowed: bool  # letters wait because the server takes no more for now
    waiting: int
    last_sent_at: datetime | None
    test: TestEmail | None

    @property
    def is_working(self) -> bool:
        """The server has taken a letter, and has not failed since."""
        return self.is_set_up and self.last_sent_at is not None and not self.problem


def get_status() -> Status:
    state = mail_server_state.load() if settings.HAS_MAIL else mail_server_state.State()
    waiting = Letter.objects.filter(WAITING).count() if settings.HAS_MAIL else 0
    is_limited = state.trouble or (state.pace and state.pace.measured_gap)
    return Status(
        is_set_up=settings.HAS_MAIL,
        problem=state.trouble.advice if state.trouble and state.is_failing else "",
        is_slowed=bool(waiting and is_limited and not state.is_failing),
        waiting=waiting,
        last_sent_at=state.last_sent_at,
        test=state.test,
    )


@dataclass(frozen=True)
class Progress:
    total: int = 0
    sent: int = 0
    waiting: int = 0
    given_up: int = 0


_COUNTS = {
    "total": Count("pk"),
    "sent": Count("pk", filter=~Q(sent_at=None)),
    "waiting": Count("pk", filter=WAITING),
    "given_up": Count("pk", filter=GIVEN_UP),
}


def count_progress(letters: QuerySet[Letter]) -> Progress:
    return Progress(**letters.aggregate(**_COUNTS))


def list_announcements(competition: Competition) -> list[tuple[Announcement, Progress]]:
    """The latest first."""
    counts = competition.letters.values_list("announcement").annotate(**_COUNTS)
    progress = {pk: Progress(*numbers) for pk, *numbers in counts}
    return [(each, progress.get(each.pk, Progress())) for each in competition.announcements.all()]
