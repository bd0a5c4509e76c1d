"""The record of what staff have done."""

from django.db import models
from django.utils import timezone

from leaderboard.models.accounts import User
from leaderboard.models.competitions import Competition
from leaderboard.models.courses import Course


class AuditRecord(models.Model):
    # With neither, it is about the site. What concerns a lone competition's course is kept with the competition.
    competition = models.ForeignKey(Competition, models.PROTECT, null=True, related_name="audit")
    course = models.ForeignKey(Course, models.PROTECT, null=True, related_name="audit")
    deleted_from = models.CharField(max_length=80, blank=True)  # where it was made, if that is gone
    actor = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+"
    )  # null: a command, or the site
    action = models.CharField(max_length=40)
    template = models.TextField()  # for `str.format`, and only for showing
    data = models.JSONField(default=dict)  # see `domain.core.audit`
    at = models.DateTimeField(default=timezone.now)
