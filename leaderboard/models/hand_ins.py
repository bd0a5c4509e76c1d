"""What is handed in beside predictions, and the staff's check of it. Each row is one person's copy."""

from django.db import models

from leaderboard.models.competitions import Competition
from leaderboard.models.courses import Student
from leaderboard.models.submissions import Submission


class HandIn(models.Model):
    """One version of a report, of code or the like. The site stores it, and never opens, runs or fetches it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="hand_ins", db_index=False)
    # Null while staff have moved every member out of its team.
    student = models.ForeignKey(Student, models.PROTECT, null=True, related_name="+")
    sender = models.ForeignKey(
        Student, models.PROTECT, null=True, related_name="+"
    )  # null: not noted at the time
    name = models.CharField(max_length=40)  # what was asked for
    file_name = models.CharField(max_length=200)
    key = models.CharField(max_length=80)
    size = models.PositiveIntegerField()
    link = models.TextField(blank=True)  # if so, the stored file holds just this text
    # The one that it made, by its team's word.
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")
    received_at = models.DateTimeField()
    was_late = models.BooleanField(default=False)  # by its sender's deadline of that moment
    replaced_at = models.DateTimeField(null=True)  # then it is an earlier version, which is not graded

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "student", "key"], name="handed_in_once")
        ]

    def __str__(self) -> str:
        return self.link or self.file_name


class Reproduction(models.Model):
    """What the staff's own run of a team's code wrote, and their verdict. Either may come without the other.

    It names no submission, since assistants see it, and which one is graded is sealed.
    """

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="reproductions", db_index=False)
    student = models.ForeignKey(Student, models.PROTECT, null=True, related_name="+")  # null: as above
    key = models.CharField(max_length=80, blank=True)  # the run's file, as it was sent
    size = models.PositiveIntegerField(default=0)
    uploaded_at = models.DateTimeField(null=True)
    is_reproduced = models.BooleanField(null=True)
    note = models.CharField(max_length=500, blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "student"], name="reproduced_once")]
