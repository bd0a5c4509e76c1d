"""How final scores become points."""

from django.db import models
from django.utils import timezone

from leaderboard.models.competitions import Benchmark, Competition
from leaderboard.models.courses import Student


class PointScale(models.Model):
    class Shape(models.TextChoices):
        TIERS = "tiers", "Tiers: the points of the best level passed"
        LINE = "line", "A line: points rise evenly from one level to the next"

    competition = models.OneToOneField(Competition, models.CASCADE, primary_key=True, related_name="+")
    shape = models.CharField(max_length=5, choices=Shape)
    floor = models.FloatField()  # for a result that passes no level
    late_penalty = models.FloatField()  # in percent

    # A weight is the points that a part is worth.
    score_weight = models.FloatField(null=True)  # null: the levels count as they are
    board_weight = models.FloatField(default=0)
    checkpoint = models.DateTimeField(null=True)
    checkpoint_weight = models.FloatField(default=0)
    report_weight = models.FloatField(default=0)
    report_out_of = models.FloatField(default=10)
    rank_bonus = models.JSONField(default=list)  # points on top, for the first place, the second and so on


class PointLevel(models.Model):
    """Points for beating a benchmark, for reaching a score or, with neither named, for beating the baseline."""

    scale = models.ForeignKey(PointScale, models.CASCADE, related_name="levels")
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, null=True, related_name="+")
    score = models.FloatField(null=True)
    points = models.FloatField()
    is_for_checkpoint = models.BooleanField(default=False)  # then it has no points, and is what a file needs


class BoardTarget(models.Model):
    """A benchmark to beat on the released board or, with none named, the baseline."""

    scale = models.ForeignKey(PointScale, models.CASCADE, related_name="targets")
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, null=True, related_name="+")


class Publication(models.Model):
    """Exists while a competition's grades are published, which is only ever after its reveal."""

    competition = models.OneToOneField(
        Competition, models.CASCADE, primary_key=True, related_name="publication"
    )
    at = models.DateTimeField(default=timezone.now)
    most = models.FloatField()
    # False where an earlier release published them. It sent an LMS no zeros, and an upgrade changes no grade there.
    sends_zeros = models.BooleanField(default=True)


class TermOverride(models.Model):
    """Sets someone's total for the term by hand or, with a competition named, leaves that one out of their total."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="term_overrides", db_index=False)
    excused_from = models.ForeignKey(Competition, models.CASCADE, null=True, related_name="+")
    percent = models.FloatField(null=True)
    reason = models.CharField(max_length=200)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["student", "excused_from"], name="excused_once"),
            models.UniqueConstraint(
                fields=["student"], condition=models.Q(excused_from=None), name="one_total_a_student"
            ),
        ]
