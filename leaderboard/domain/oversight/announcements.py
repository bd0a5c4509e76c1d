"""Notices to the whole class."""

from django.db import transaction
from django.utils.text import Truncator

from leaderboard import wording
from leaderboard.domain.core import audit
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.mail import list_subscribers, queue_again, queue_emails, require_mail
from leaderboard.models import Announcement, Competition, Letter, User


@transaction.atomic
def post(competition: Competition, text: str, *, mail: bool = True, by: User | None) -> Announcement:
    """It is also mailed, if the site has mail and students can see the competition."""
    opening = Truncator(wording.one_line(text, len(text))).chars(200)
    audit.record(competition, by, "announce", "Announced: {text}", opening)
    posted = competition.announcements.create(text=text)
    if mail and not competition.is_draft:
        queue_emails(
            Letter(kind=Letter.Kind.ANNOUNCEMENT, competition=competition, user_id=each, announcement=posted)
            for each in list_subscribers(competition, "mails_announcements").values_list(
                "student__user", flat=True
            )
        )
    return posted


@transaction.atomic
def mail_again(announcement: Announcement, *, by: User | None) -> None:
    """To those whose copy was given up, and to nobody else."""
    require_mail()
    if not queue_again(announcement.letters.all()):
        raise conflict("nothing_failed", "Every e-mail of this announcement is sent, or waits to be sent.")
    template = "Tried again to e-mail the announcement: {text}"
    text = wording.one_line(announcement.text, 200)
    audit.record(announcement.competition, by, "mail_announcement", template, text)


@transaction.atomic
def withdraw(announcement: Announcement, *, by: User | None) -> None:
    text = wording.one_line(announcement.text, 200)
    template = "Withdrew the announcement: {text}"
    audit.record(announcement.competition, by, "withdraw_announcement", template, text)
    announcement.delete()
