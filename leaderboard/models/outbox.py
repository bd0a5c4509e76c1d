"""The outbox."""

from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from leaderboard.models.accounts import User
from leaderboard.models.competitions import Announcement, Competition
from leaderboard.models.courses import Student
from leaderboard.models.linking import Notice

LIFETIME = timedelta(days=7)
WAITING = models.Q(due_at__isnull=False)
GIVEN_UP = models.Q(due_at=None, sent_at=None)


def default_expiry() -> datetime:
    return timezone.now() + LIFETIME


class Letter(models.Model):
    """One e-mail to one person. Most kinds are written only as they are sent, from what the row refers to."""

    class Kind(models.TextChoices):
        """In the order in which they leave."""

        ACCOUNT = "account"  # a code or a link that someone has just asked for; has `address` and `text`
        RESET = "reset"  # from an organizer; has `student` and `site_url`
        SITE = "site"  # has `address` and `text`
        NOTICE = "notice"  # has `competition` and `notice`
        REMINDER = "reminder"  # has `competition`, `user` and `deadline`
        INVITATION = "invitation"  # has `student` and `site_url`
        ANNOUNCEMENT = "announcement"  # has `competition`, `user` and `announcement`

    kind = models.CharField(max_length=20, choices=Kind)
    address = models.TextField(blank=True, db_index=True)  # where it was last tried
    # The subject, a blank line and the body. It may hold a secret, so it goes when the letter stops waiting,
    # and is in no backup.
    text = models.TextField(blank=True)
    student = models.OneToOneField(Student, models.CASCADE, null=True, related_name="letter")
    site_url = models.TextField(blank=True)  # a worker has no request to take it from
    competition = models.ForeignKey(Competition, models.CASCADE, null=True, related_name="letters")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="letters")
    announcement = models.ForeignKey(Announcement, models.CASCADE, null=True, related_name="letters")
    notice = models.OneToOneField(Notice, models.CASCADE, null=True, related_name="letter")
    deadline = models.DateTimeField(null=True)

    queued_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # null: sent, or given up
    expires_at = models.DateTimeField(default=default_expiry)
    claimed_until = models.DateTimeField(null=True)
    refusals = models.PositiveSmallIntegerField(default=0)  # of this letter alone
    sent_at = models.DateTimeField(null=True, db_index=True)
    failure = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["announcement", "user"], name="one_letter_an_announcement"),
            models.UniqueConstraint(fields=["competition", "user", "deadline"], name="one_letter_a_deadline"),
        ]
