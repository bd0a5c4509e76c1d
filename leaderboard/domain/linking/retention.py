"""Forgetting signals once they have served. Submissions, decisions and the audit log stay."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from leaderboard.domain.core import audit, locks, periods
from leaderboard.domain.linking import links, review
from leaderboard.models import (
    Competition,
    Desk,
    Likeness,
    Participation,
    Signal,
    Spending,
    Student,
    User,
)


def purge() -> None:
    for desk in _expired_desks().select_related("competition"):
        _purge(desk.competition)
    _reopened_desks().update(purged_at=None)
    _expired_signals().delete()
    _forget_spendings()
    forget_mailboxes()


def forget_mailboxes() -> None:
    _spent_mailboxes().update(mailbox="")


def keep_only_what_is_spent(user: User) -> None:
    """Of an account that is being erased: which browser its uploads were made in, for as long as they count."""
    now = timezone.now()
    for row in Spending.objects.filter(submission__sender__user=user).select_related(
        "submission__competition"
    ):
        sent, competition = row.submission, row.submission.competition
        row.layout, row.forget_at = "", periods.next_start(competition, sent.received_at)
        if row.forget_at > now and sent.status in sent.COUNTED and not competition.revealed_at:
            row.save()
        else:
            row.delete()


def _forget_spendings() -> None:
    """A hold that they have caused since the erasure names the browser too."""
    for competition, sender in set(
        _expired_spendings().values_list("submission__competition", "submission__sender")
    ):
        Likeness.objects.filter(links.naming([sender]), competition=competition).update(browser="")
    _expired_spendings().delete()


def _expired_spendings() -> QuerySet[Spending]:
    is_over = Q(forget_at__lte=timezone.now()) | Q(submission__competition__revealed_at__isnull=False)
    return Spending.objects.filter(is_over, forget_at__isnull=False)


def _cutoff() -> datetime:
    return timezone.now() - timedelta(days=settings.RETENTION_DAYS)


def _expired_desks() -> QuerySet[Desk]:
    return Desk.objects.filter(purged_at=None, competition__closed_at__lt=_cutoff())


def _reopened_desks() -> QuerySet[Desk]:
    return Desk.objects.filter(purged_at__isnull=False, competition__closed_at=None)


def _expired_signals() -> QuerySet[Signal]:
    """Signals are site-wide, so they go once the time has passed for each of their account's competitions."""
    running = Q(competition__closed_at=None) | Q(competition__closed_at__gte=_cutoff())
    still_needed = Participation.objects.entered().filter(running, student__user=OuterRef("user"))
    return Signal.objects.filter(~Exists(still_needed), last_at__lt=_cutoff())


def _spent_mailboxes() -> QuerySet[Student]:
    """Until the reveal, even an erased account's mailbox must be recognized if it returns."""
    parts = Participation.objects.entered().filter(student=OuterRef("pk"))
    is_spent = Q(was_confirmed__isnull=False) | ~Exists(parts.filter(competition__desk__purged_at=None))
    return Student.objects.filter(is_spent, ~Exists(parts.filter(competition__revealed_at=None))).exclude(
        mailbox=""
    )


@transaction.atomic
def _purge(competition: Competition) -> None:
    locks.competition_row(competition)
    competition.traces.all().delete()
    competition.likenesses.filter(has_held=False).delete()
    competition.likenesses.update(findings=[], weight=0, browser="")
    Spending.objects.filter(submission__competition=competition).delete()
    Desk.objects.filter(competition=competition).update(purged_at=timezone.now())
    course = competition.course
    links.in_course(course.pk).filter(~links.IS_LASTING, likenesses=None).delete()
    if not course.competitions.filter(desk__purged_at=None).exists():
        course.shared_places.all().delete()
        course.students.update(declared=[])
    review.forget()
    template = "Deleted the evidence for linking accounts, as it was due."
    audit.record(competition, None, "purge_signals", template)
