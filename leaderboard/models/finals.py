"""What is handed in for grading. Each row belongs to a person, and teammates hold the same ones."""

from django.db import models

from leaderboard.models.competitions import Competition
from leaderboard.models.courses import Student
from leaderboard.models.submissions import Submission


class Final(models.Model):
    """A submission that its owner has been told will be graded. A higher id is a more recent one."""

    class Reason(models.TextChoices):
        PICKED = "picked", "your pick"
        LEADER = "leader", "your best on the board"
        LATEST = "latest", "a recent upload"
        LATE = (
            "late",
            "handed in after the deadline",
        )  # stands beside the others, and takes no place of theirs

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="finals", db_index=False)
    student = models.ForeignKey(Student, models.PROTECT, related_name="+", db_index=False)
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=6, choices=Reason)
    replaced = models.JSONField(default=list)  # ids of the submissions whose place it took
    original = models.BigIntegerField(
        null=True
    )  # of a new teammate's copy, the id that says how recent it is

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "student", "submission"], name="final_once")
        ]


class Report(models.Model):
    """A notebook or report. It is stored and handed to organizers, and never opened by the site."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="reports", db_index=False)
    # Null while staff have moved every member out of its team.
    student = models.ForeignKey(Student, models.PROTECT, null=True, related_name="+")
    sender = models.ForeignKey(
        Student, models.PROTECT, null=True, related_name="+"
    )  # null: not noted at the time
    file_name = models.CharField(max_length=200)
    key = models.CharField(max_length=80)
    size = models.PositiveIntegerField()
    received_at = models.DateTimeField()
    was_late = models.BooleanField(default=False)  # by its sender's deadline of that moment
    replaced_at = models.DateTimeField(null=True)  # then it is an earlier version, which is not graded

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "student", "key"], name="report_once")]
