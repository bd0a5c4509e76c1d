"""Changing the teams of one competition."""

from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.api import changes
from leaderboard.api.base import ManageCompetitionView, responds, validated
from leaderboard.domain.core import pools, student_matching
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.people import team_invitations, team_moves
from leaderboard.domain.plans.extend_exclude_merge import plan_merge_decision, plan_move
from leaderboard.models import Student


class TeamMoveSerializer(serializers.Serializer[Any]):
    email = serializers.CharField(help_text="Who moves.")
    to = serializers.CharField(
        help_text="The address of a member of the new team; `alone` for a team of their own; `back` to undo a move."
    )


class WaitingMergeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    sender = serializers.CharField()
    receiver = serializers.CharField()
    needs_approval_for = serializers.CharField()


class MergeDecisionSerializer(serializers.Serializer[Any]):
    approve = serializers.BooleanField()


class Moves(ManageCompetitionView):
    @changes.described(TeamMoveSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Move one student, in this competition only. They leave the old team's work behind."""
        sent = validated(TeamMoveSerializer, request.data)
        student, to = self._student(sent["email"]), None
        if sent["to"] == "back":
            if not (to := team_moves.find_previous_team(student, self.competition)):
                raise conflict("no_move", f"{student.email} has no move to undo.")
        elif sent["to"] != "alone":
            to = pools.find_entrant(self.competition, self._student(sent["to"]))
        return changes.answer(request, plan_move(self.viewer, student, to))

    def _student(self, address: str) -> Student:
        entered = Student.objects.filter(pk__in=self.competition.participations.entered().values("student"))
        if student := student_matching.find_student_by_address(entered, address):
            return student
        raise Refusal("unknown_person", f"Nobody in this competition has the address {address}.")


class Merges(ManageCompetitionView):
    @responds(WaitingMergeSerializer(many=True), operation_id="merges_list")
    def get(self, request: Request, slug: str) -> Response:
        """The merges of teams that wait for an organizer."""
        return Response(
            WaitingMergeSerializer(team_invitations.list_awaiting_approval(self.competition), many=True).data
        )


class Merge(ManageCompetitionView):
    @changes.described(MergeDecisionSerializer)
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Approve or refuse a merge of teams."""
        approved = validated(MergeDecisionSerializer, request.data)["approve"]
        return changes.answer(request, plan_merge_decision(self.viewer, id, approved))


urlpatterns = [
    path("manage/moves/", Moves.as_view(), name="move_member"),
    path("manage/merges/", Merges.as_view(), name="merges"),
    path("manage/merges/<int:id>/", Merge.as_view(), name="decide_merge"),
]
