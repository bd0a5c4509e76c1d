"""What programs send to a course and see of it."""

from typing import Any

from rest_framework import serializers

from leaderboard.api.changes import EffectsSerializer
from leaderboard.api.serializers import FileSerializer
from leaderboard.domain.courses import creation
from leaderboard.domain.people import accommodations, late_days
from leaderboard.models import Competition, StaffRole
from leaderboard.tables import CODE_PAGES


class CourseSerializer(serializers.Serializer[Any]):
    slug = serializers.SlugField(max_length=60, required=False, help_text="By default, made from the title.")
    title = serializers.CharField(max_length=120)
    time_zone = serializers.CharField(max_length=64, required=False)


class CourseSettingsSerializer(serializers.ModelSerializer[Competition]):
    """But for the title, these are what a new competition starts from."""

    asks_for = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="The names of the hand-ins."
    )
    asks_for_report = serializers.BooleanField(
        required=False, help_text="Whether one of them is named Report."
    )

    class Meta:
        model = Competition
        fields = ("title", "time_zone", *creation.DEFAULTS, "asks_for_report")
        extra_kwargs = {"title": {"required": False}}


class CopySerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=120)
    starts = serializers.DateField(help_text="The day on which its first competition opens.")
    with_staff = serializers.BooleanField(default=False)


class PlaceSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    email = serializers.EmailField()
    name = serializers.CharField(max_length=150, allow_blank=True, default="")
    section = serializers.CharField(max_length=150, allow_blank=True, default="")
    team = serializers.CharField(read_only=True)
    identifiers = serializers.DictField(child=serializers.CharField(), read_only=True)
    dropped_at = serializers.DateTimeField(read_only=True, allow_null=True)


class PlaceChangeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=150, allow_blank=True, required=False)
    section = serializers.CharField(max_length=150, allow_blank=True, required=False)
    is_dropped = serializers.BooleanField(required=False)


class _ConfirmingSerializer(serializers.Serializer[Any]):
    digest = serializers.CharField(
        default="", help_text="Without the one from a preview, this is that preview."
    )


class RosterFileSerializer(FileSerializer, _ConfirmingSerializer):
    domain = serializers.CharField(default="", max_length=200, help_text="Completes logins to addresses.")
    encoding = serializers.ChoiceField(["UTF-8", *CODE_PAGES], default="UTF-8")
    drop = serializers.BooleanField(default=False, help_text="Drop those whom the file leaves out.")


class _Addresses(serializers.ListField):
    child = serializers.CharField()


class RosterPlanSerializer(EffectsSerializer):
    digest = serializers.CharField()
    adds = _Addresses()
    returns = _Addresses()
    changes = _Addresses()
    missing = _Addresses(help_text="On the roster, and not in the file.")
    notes = serializers.ListField(child=serializers.CharField())


class GatherSerializer(_ConfirmingSerializer):
    competition = serializers.SlugField()
    enroll = serializers.BooleanField(
        default=True,
        help_text="If false, those who are only on a revealed competition's roster count as dropped.",
    )


class GatherPlanSerializer(EffectsSerializer):
    digest = serializers.CharField()
    pairs = serializers.DictField(
        child=serializers.CharField(), help_text="From its addresses to the course's."
    )
    strangers = _Addresses(help_text="On its roster only.")
    newcomers = _Addresses(help_text="On the course's roster only.")
    linked = _Addresses(help_text="Joined it by themselves, and are on the course's roster.")
    unlisted = _Addresses(help_text="Joined it by themselves, and are on no roster.")
    leaving = _Addresses(help_text="Dropped from the course, and so from it.")
    returning = _Addresses(help_text="Dropped from it, but not from the course.")
    unranked = _Addresses(help_text="On one side's staff, and still competing on the other.")
    staff = _Addresses(help_text="Join the course's staff.")
    obstacles = serializers.ListField(child=serializers.CharField())


class StaffSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    email = serializers.EmailField(source="user.email")
    role = serializers.ChoiceField(StaffRole.Role.choices)
    sections = serializers.ListField(
        child=serializers.CharField(max_length=150),
        default=list,
        help_text="To which an assistant is limited.",
    )


class AccommodationSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(help_text="On the roster.")
    extra_hours = serializers.IntegerField(min_value=0, max_value=accommodations.MOST_HOURS)
    extra_late_days = serializers.IntegerField(min_value=0, max_value=late_days.MOST)


class MovesSerializer(serializers.Serializer[Any]):
    teams = serializers.DictField(
        child=serializers.CharField(max_length=150, allow_blank=True),
        help_text="By address. Blank is no team.",
    )
    waits = serializers.ListField(
        child=serializers.CharField(),
        read_only=True,
        help_text="Whom the change does not reach, in which competition.",
    )


class DrawSerializer(serializers.Serializer[Any]):
    size = serializers.IntegerField(help_text="Of the largest team.")
    anew = serializers.BooleanField(default=False, help_text="Draw also those who have a team.")
    seed = serializers.IntegerField(
        required=False, help_text="The same number draws what a dry run has shown."
    )
