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
