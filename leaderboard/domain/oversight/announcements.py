"""Notices to the whole class."""

from django.conf import settings
from django.db import transaction

from leaderboard import wording
from leaderboard.celery import MAIL_TASK
from leaderboard.domain.core import audit, work
from leaderboard.models import Announcement, Competition, User


@transaction.atomic
def post(competition: Competition, text: str, *, mail: bool = True, by: User | None) -> Announcement:
    """It is also mailed, if the site has mail and students can see the competition."""
    if needs_mail := mail and settings.HAS_MAIL and not competition.is_draft:
        work.wake(MAIL_TASK)
    audit.record(competition, by, "announce", "Announced: {text}", wording.one_line(text, 200))
    return competition.announcements.create(text=text, needs_mail=needs_mail)


@transaction.atomic
def withdraw(announcement: Announcement, *, by: User | None) -> None:
    text = wording.one_line(announcement.text, 200)
    template = "Withdrew the announcement: {text}"
    audit.record(announcement.competition, by, "withdraw_announcement", template, text)
    announcement.delete()
