"""Who competes: entrants, and each student's part in a competition."""

from django.db import models
from django.db.models.functions import Coalesce, Lower
from django.utils import timezone

from leaderboard.models.competitions import Competition
from leaderboard.models.courses import Student


class Entrant(models.Model):
    """A team; someone alone is a team of one. Entrants that share a ladder are a pool."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="entrants")
    name = models.CharField(max_length=40)  # the pseudonym on the board
    course_team = models.CharField(
        max_length=150, blank=True
    )  # which of the course's teams it is, for the staff
    ladder = models.ForeignKey("Ladder", models.PROTECT, related_name="entrants")
    created_at = models.DateTimeField(default=timezone.now)
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    no_slots_until = models.DateTimeField(null=True)  # set on someone who has left a team
    excluded_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "competition", Lower("name"), condition=models.Q(merged_into=None), name="one_entrant_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def name_for_staff(self) -> str:
        return f"{self.course_team} ({self.name})" if self.course_team else self.name


IS_ACTIVE = models.Q(student__dropped_at=None) | models.Q(was_in_at_reveal=True)
EXTRA_HOURS = Coalesce("hours_at_reveal", "student__extra_hours")


class ParticipationQuerySet(models.QuerySet["Participation"]):
    def entered(self) -> "ParticipationQuerySet":
        return self.filter(entrant__isnull=False)

    def current(self) -> "ParticipationQuerySet":
        """A drop after the reveal takes nobody out of a competition."""
        return self.filter(IS_ACTIVE)

    def dropped(self) -> "ParticipationQuerySet":
        return self.exclude(IS_ACTIVE)


class Participation(models.Model):
    """One student's part in one competition. Everyone on the roster has one in each."""

    competition = models.ForeignKey(
        Competition, models.CASCADE, related_name="participations", db_index=False
    )
    student = models.ForeignKey(Student, models.CASCADE, related_name="participations")
    # Null until the student has an account.
    entrant = models.ForeignKey(Entrant, models.PROTECT, null=True, related_name="members")
    joined_at = models.DateTimeField(default=timezone.now)  # that entrant
    own_name = models.CharField(max_length=40, blank=True)  # on the board, before they merged into a team
    team_notice = models.CharField(max_length=300, blank=True)  # the latest, until they dismiss it

    # Teammates share this time for as long as they are a team.
    extended_until = models.DateTimeField(null=True)
    late_days = models.PositiveSmallIntegerField(default=0)

    # What the reveal found, which the course's later changes leave alone.
    was_in_at_reveal = models.BooleanField(default=False)
    hours_at_reveal = models.PositiveSmallIntegerField(null=True)

    # For the report. The student sees both once grades are published.
    mark = models.FloatField(null=True)
    mark_comment = models.TextField(blank=True)
    marked_at = models.DateTimeField(null=True)

    # Points that are set by hand stand above the scale's.
    override_points = models.FloatField(null=True)
    override_reason = models.CharField(max_length=200, blank=True)

    # What the scale gives, as the student is shown it, while the competition has a `Publication`.
    published_points = models.FloatField(null=True)
    working = models.JSONField(null=True)  # for each part of the scale: part, points, most and how

    objects = ParticipationQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "student"], name="takes_part_once")]

    @property
    def is_dropped(self) -> bool:
        return bool(self.student.dropped_at) and not self.was_in_at_reveal


class FormerMembership(models.Model):
    """A team that someone has since left."""

    participation = models.ForeignKey(Participation, models.CASCADE, related_name="former_memberships")
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="former_members")
    joined_at = models.DateTimeField()
    left_at = models.DateTimeField()
    left_behind = models.JSONField(null=True)  # what they held there, if staff moved them out


class MergeOffer(models.Model):
    """An open invitation to become one team. It is deleted once it is carried out or turned down."""

    sender = models.ForeignKey(Entrant, models.CASCADE, related_name="+")
    receiver = models.ForeignKey(Entrant, models.CASCADE, related_name="+")
    needs_approval_for = models.CharField(max_length=200, blank=True)  # set once accepted, if it must wait

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sender", "receiver"], name="one_offer_a_pair")]
