"""What is handed in for grading. Each row belongs to a person, and teammates hold the same ones."""

from django.db import models

from leaderboard.models.competitions import Competition
from leaderboard.models.courses import Student
from leaderboard.models.entrants import Entrant
from leaderboard.models.submissions import Submission


class Final(models.Model):
    """A submission that is graded for certain. A higher id is a more recent one."""

    class Reason(models.TextChoices):
        PICKED = "picked", "your pick"
        BEST = "best", "one of your best on the public rows"  # from the reveal on
        # The rest stand beside those, and take no place of theirs. Only earlier releases wrote the first two.
        LEADER = "leader", "chosen by an earlier version of the site"
        LATEST = "latest", "chosen by an earlier version of the site"
        LATE = "late", "handed in after the deadline"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="finals", db_index=False)
    student = models.ForeignKey(Student, models.PROTECT, related_name="+", db_index=False)
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=6, choices=Reason)
    replaced = models.JSONField(default=list)  # ids of the submissions whose place it took
    # Picked where there is no board, so that no later upload takes its place.
    is_pinned = models.BooleanField(default=False)
    # Another account of its pool has taken it out, which holds only while they are graded together.
    withdrawn_by = models.ForeignKey(Entrant, models.SET_NULL, null=True, related_name="+")
    original = models.BigIntegerField(
        null=True
    )  # of a new teammate's copy, the id that says how recent it is

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "student", "submission"], name="final_once")
        ]
