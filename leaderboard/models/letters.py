"""The outbox."""

from django.db import models
from django.utils import timezone

from leaderboard.models.accounts import User
from leaderboard.models.competitions import Announcement, Competition
from leaderboard.models.courses import Student


class Outgoing(models.Model):
    """A message's row is the queue of record for it."""

    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # null: sent, or given up
    attempts = models.PositiveSmallIntegerField(default=0)
    sent_at = models.DateTimeField(null=True)
    failure = models.CharField(max_length=100, blank=True)

    class Meta:
        abstract = True


class Letter(Outgoing):
    """The latest message that an organizer has asked for a place. Its link is made only as it is sent."""

    class Kind(models.TextChoices):
        INVITATION = "invitation"
        RESET = "reset"

    student = models.OneToOneField(Student, models.CASCADE, related_name="letter")
    kind = models.CharField(max_length=10, choices=Kind)
    site_url = models.TextField()  # a worker has no request to take it from


class Bulletin(Outgoing):
    """One person's copy of an announcement, or their reminder of a deadline. It stays, so that it goes out once."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="bulletins")
    user = models.ForeignKey(User, models.CASCADE, related_name="bulletins")
    announcement = models.ForeignKey(Announcement, models.CASCADE, null=True, related_name="bulletins")
    deadline = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["announcement", "user"], name="announced_once"),
            models.UniqueConstraint(fields=["competition", "user", "deadline"], name="reminded_once"),
        ]
