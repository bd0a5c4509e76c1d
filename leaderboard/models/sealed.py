"""What participants must not see before the reveal.

No other model has a relation that leads here, and import-linter keeps this module out of reach of the
code that serves participants.
"""

from django.db import models
from django.utils import timezone

from leaderboard.models.accounts import User
from leaderboard.models.competitions import Competition, Holdout
from leaderboard.models.courses import Student
from leaderboard.models.entrants import Entrant
from leaderboard.models.ladders import Ladder
from leaderboard.models.submissions import Submission


class SealedHoldout(models.Model):
    """Keys into the sealed store, and the counts that say which rows are public."""

    holdout = models.OneToOneField(Holdout, models.CASCADE, primary_key=True, related_name="+")
    truth_key = models.CharField(max_length=80)
    usage_key = models.CharField(max_length=80)
    baseline_key = models.CharField(max_length=80)
    labels_digest = models.CharField(max_length=64, db_index=True)  # to notice labels that are used again
    public_rows = models.PositiveIntegerField()
    private_rows = models.PositiveIntegerField()


class SealedScore(models.Model):
    """A submission's exact scores on one version of the holdout. Null where undefined."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+", db_index=False)
    holdout = models.ForeignKey(Holdout, models.CASCADE, related_name="+")
    public = models.FloatField(null=True)
    private = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "holdout"], name="one_score_a_version")]


class FinalStanding(models.Model):
    """A row of the final standings, written at the reveal and never changed.

    See `domain.grading.step2_rank.results.Result`.
    """

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+", db_index=False)
    # Null for a student who was dropped then: the row is in no standings, and counts only if they come back.
    position = models.PositiveIntegerField(null=True)
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="+")
    ladder = models.ForeignKey(Ladder, models.PROTECT, related_name="+")
    rank = models.PositiveIntegerField()
    score = models.FloatField(null=True)
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")
    is_late = models.BooleanField()
    on_time_score = models.FloatField(null=True)
    public_rank = models.PositiveIntegerField(null=True)
    public_score = models.FloatField(null=True)
    level_with = models.PositiveIntegerField(null=True)
    best_public = models.FloatField(null=True)  # null too if an earlier release revealed it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "position"], name="revealed_once")]


class FinalMember(models.Model):
    standing = models.ForeignKey(FinalStanding, models.CASCADE, related_name="members")
    student = models.ForeignKey(Student, models.PROTECT, related_name="+")


class ReferenceScore(models.Model):
    """The exact scores of the baseline or a benchmark on one version of the holdout. Null where undefined."""

    holdout = models.ForeignKey(Holdout, models.CASCADE, related_name="+", db_index=False)
    predictions = models.CharField(max_length=80, blank=True)  # a benchmark's key; empty for the baseline
    public = models.FloatField(null=True)
    private = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["holdout", "predictions"], name="one_score_a_reference")
        ]


class StagedFile(models.Model):
    """An organizer's file between the upload and the confirmation of a preview. It may hold labels."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=80)
    name = models.CharField(max_length=200)
    key = models.CharField(max_length=80)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "purpose"], name="one_staged_file_a_purpose")]


class Split(models.Model):
    """The splitting of a staged data set, and its queue of record. The files wait in the sealed store."""

    staged = models.OneToOneField(StagedFile, models.CASCADE, related_name="+")
    plan = models.JSONField()
    attempts = models.PositiveSmallIntegerField(default=0)
    claimed_until = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    outcome = models.JSONField(null=True)  # null until it has ended
    train_key = models.CharField(max_length=80, blank=True)
    test_key = models.CharField(max_length=80, blank=True)
    solution_key = models.CharField(max_length=80, blank=True)


class KeptFile(models.Model):
    """A file chosen in a form that came back with an error or a question. It may hold labels."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    field = models.CharField(max_length=200)
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    key = models.CharField(max_length=80)
    kept_at = models.DateTimeField(default=timezone.now)
