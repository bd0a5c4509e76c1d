"""Ladders, their logs, and the rows of the board. Nothing here is sealed."""

import secrets

from django.db import models
from django.utils import timezone

from leaderboard.models.competitions import Competition, Holdout
from leaderboard.models.submissions import Submission


class LadderPosition(models.Model):
    """All the state that a ladder has."""

    holdout = models.ForeignKey(Holdout, models.PROTECT, related_name="+")
    release = models.FloatField()
    submissions = models.PositiveIntegerField(default=0)
    climbs = models.PositiveIntegerField(default=0)
    leader = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")  # null: the baseline
    # The submission that first stood at this release. It orders ties, and is null until one is scored.
    reached_with = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")

    class Meta:
        abstract = True


class Ladder(LadderPosition):
    """A pool's ladder. Its row is also the pool's lock."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="ladders")


class LadderEvent(LadderPosition):
    """A line of a ladder's append-only log, with the position that it left the ladder in."""

    class Kind(models.TextChoices):
        SCORE = "score"  # judged `submission`
        MERGE = "merge"  # absorbed `source`
        SPLIT = "split"  # began as a copy of `source`
        RESCORE = "rescore"  # judged `submission` again on a new holdout; without one, moved to that holdout

    ladder = models.ForeignKey(Ladder, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=7, choices=Kind)
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="events")
    source = models.ForeignKey(Ladder, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["ladder", "submission"], condition=models.Q(kind="score"), name="scored_once"
            )
        ]


def new_stamp() -> int:
    return secrets.randbits(40)  # millions of them still add up within 63 bits


class Standing(models.Model):
    """A row of the board: a ranked pool with at least one scored submission."""

    ladder = models.OneToOneField(Ladder, models.CASCADE, primary_key=True, related_name="standing")
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="standings", db_index=False)
    name = models.CharField(max_length=40)
    score = models.FloatField()
    loss = models.FloatField()  # the score, negated where higher is better
    sequence = models.BigIntegerField()  # of the submission that reached it
    beat_baseline = models.BooleanField()
    submissions = models.PositiveIntegerField()
    # Drawn anew at every write, so the sum tells whether a board has changed, and no two pools write to one row.
    stamp = models.BigIntegerField(default=new_stamp)

    class Meta:
        indexes = [models.Index(fields=["competition", "loss", "sequence", "stamp"], name="board_order")]
