"""More time for one student, in all of a course's competitions."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.api import changes
from leaderboard.api.base import ERRORS, CourseView, validated
from leaderboard.domain.core.permissions import Action
from leaderboard.domain.people import accommodations, late_days
from leaderboard.domain.plans.people import plan_accommodation


class AccommodationSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(help_text="On the roster.")
    extra_hours = serializers.IntegerField(min_value=0, max_value=accommodations.MOST_HOURS)
    extra_late_days = serializers.IntegerField(min_value=0, max_value=late_days.MOST)


class Accommodations(CourseView):
    needs = Action.ORGANIZE

    @extend_schema(responses={200: AccommodationSerializer(many=True), **ERRORS})
    def get(self, request: Request, course: str) -> Response:
        return Response(AccommodationSerializer(accommodations.among(self.viewer.students()), many=True).data)

    @changes.described(AccommodationSerializer, changes.with_effects(AccommodationSerializer))
    def post(self, request: Request, course: str) -> Response:
        """Replace one person's accommodation. Two noughts end it."""
        given = validated(AccommodationSerializer, request.data)
        student = accommodations.place_of(self.course, given.pop("email"))
        change = plan_accommodation(self.viewer, student, **given)
        return changes.answer(request, change, lambda _: AccommodationSerializer(student).data)
