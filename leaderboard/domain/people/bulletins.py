"""Whom to mail an announcement or a reminder, and what it says. `letters` sends them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain import accounts
from leaderboard.domain.core import deadlines, finalists, participation, pools
from leaderboard.domain.core.site_address import site_url
from leaderboard.domain.people import late_days
from leaderboard.domain.scoring import graded_files
from leaderboard.models import Announcement, Bulletin, Competition, Participation

NOTICE = timedelta(hours=24)  # how long before a deadline its reminder goes out


def unposted() -> QuerySet[Announcement]:
    return Announcement.objects.filter(needs_mail=True)


def near_deadline() -> QuerySet[Competition]:
    """Or past it, since someone's own may be later."""
    now = timezone.now()
    running = Competition.objects.filter(is_draft=False, revealed_at=None, opens_at__lte=now)
    return running.filter(mails_reminder=True, deadline__lte=now + NOTICE)


def post_announcements() -> None:
    for announcement in unposted():
        with transaction.atomic():
            if unposted().filter(pk=announcement.pk).update(needs_mail=False):
                readers = _readers(announcement.competition, "mails_announcements")
                Bulletin.objects.bulk_create(
                    Bulletin(competition=announcement.competition, user_id=each, announcement=announcement)
                    for each in readers.values_list("student__user", flat=True)
                )


def post_reminders() -> None:
    """A deadline that moves gets a second reminder only if it has moved by more than the notice."""
    for competition in near_deadline():
        if not (ends := dict(_soon_over(competition))):
            continue
        told = competition.bulletins.filter(announcement=None).order_by("deadline")
        last: dict[int, Any] = dict(told.values_list("user", "deadline"))
        readers = _readers(competition, "mails_reminders").filter(student__in=ends)
        Bulletin.objects.bulk_create(
            (
                Bulletin(competition=competition, user_id=user_id, deadline=ends[person])
                for person, user_id in readers.values_list("student", "student__user")
                if user_id not in last or abs(ends[person] - last[user_id]) > NOTICE
            ),
            ignore_conflicts=True,
        )


def _soon_over(competition: Competition) -> Iterator[tuple[int, datetime]]:
    is_open = _is_soon(deadlines.of_class(competition))
    for finalist in (finalists.ranked if is_open else finalists.extended)(competition):
        for person in finalist.people:
            if (end := deadlines.of_finalist(competition, finalist, person)) and _is_soon(end):
                yield person, end


def _is_soon(end: datetime | None) -> bool:
    return end is not None and timedelta() < end - timezone.now() <= NOTICE


def _readers(competition: Competition, choice: str) -> QuerySet[Participation]:
    """Anybody may have signed up under an address that is not confirmed, so it gets nothing."""
    confirmed = EmailAddress.objects.filter(
        user=OuterRef("student__user"), email=OuterRef("student__user__email"), verified=True
    ).exclude(email__endswith=f"@{accounts.NO_ADDRESS}")
    members = participation.active().filter(
        Exists(confirmed), competition=competition, student__user__is_active=True
    )
    return members.exclude(**{f"student__user__subscription__{choice}": False})


def text(bulletin: Bulletin) -> str:
    """As things stand now. Empty if it is no longer wanted, or no longer true."""
    competition, user, announcement = bulletin.competition, bulletin.user, bulletin.announcement
    readers = _readers(competition, "mails_announcements" if announcement else "mails_reminders")
    if competition.is_draft or not readers.filter(student__user=user).exists():
        return ""
    context: dict[str, object] = {
        "title": wording.one_line(competition.title, 120),
        "page": site_url("overview", competition.slug),
        "choices": site_url("reminders"),
    }
    if announcement:
        return render_to_string("letters/announcement.txt", context | {"text": announcement.text})
    student, entrant = participation.require(competition, user)
    offer = late_days.offer(competition, entrant, student)
    if not (
        offer.deadline and _is_soon(offer.deadline) and near_deadline().filter(pk=competition.pk).exists()
    ):
        return ""
    context |= {
        "deadline": wording.moment(offer.deadline, competition.zone),
        "has_sent": pools.submissions_of(competition, [student.pk]).exists(),
        "has_only_short_files": graded_files.has_only_short_files(competition, entrant),
        "late_days": offer.balance.left if offer.choices else 0,
    }
    return render_to_string("letters/reminder.txt", context)
