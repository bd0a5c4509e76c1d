"""A course's roster, teams and staff."""

import secrets
from http import HTTPStatus

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.api.authentication import caller
from leaderboard.api.base import ERRORS, validated
from leaderboard.api.organizer import course_serializers as serializers
from leaderboard.api.organizer.course_serializers import MovesSerializer, PlaceSerializer, StaffSerializer
from leaderboard.api.organizer.courses import OrganizerView
from leaderboard.api.serializers import FileSerializer
from leaderboard.api.submissions import HundredAPage
from leaderboard.domain import accounts
from leaderboard.domain.core import locks
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action
from leaderboard.domain.people import assigned_teams, roster, roster_import, staff, team_plans
from leaderboard.models import StaffRole
from leaderboard.web.transfers import contents
from leaderboard.web.views import one


class Places(OrganizerView):
    needs = Action.ASSIST
    pagination_class = HundredAPage

    @extend_schema(operation_id="roster_list", responses={200: PlaceSerializer(many=True), **ERRORS})
    def get(self, request: Request, course: str) -> Response:
        """The roster, with those who are dropped. An assistant sees their sections."""
        pages = self.pagination_class()
        listed = pages.paginate_queryset(self.viewer.students().listed().order_by("pk"), request, self)
        return pages.get_paginated_response(PlaceSerializer(listed, many=True).data)

    @extend_schema(request=PlaceSerializer, responses={201: PlaceSerializer, **ERRORS})
    def post(self, request: Request, course: str) -> Response:
        """For organizers."""
        self.viewer.require(Action.ORGANIZE)
        sent = validated(PlaceSerializer, request.data)
        student = roster.add(self.course, sent.pop("email"), **sent, by=caller(request))
        return Response(PlaceSerializer(student).data, HTTPStatus.CREATED)


class Place(OrganizerView):
    @extend_schema(request=serializers.PlaceChangeSerializer, responses={200: PlaceSerializer, **ERRORS})
    def patch(self, request: Request, course: str, id: int) -> Response:
        sent, by = validated(serializers.PlaceChangeSerializer, request.data), caller(request)
        with transaction.atomic():
            locks.course_row(self.course)
            student = one(self.course.roster.all(), id)
            roster.amend(
                student,
                name=sent.get("name", student.name),
                section=sent.get("section", student.section),
                by=by,
            )
            if "is_dropped" in sent:
                (roster.drop if sent["is_dropped"] else roster.restore)(student, by=by)
        return Response(PlaceSerializer(one(self.course.roster.all(), id)).data)


class RosterImport(OrganizerView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=serializers.RosterFileSerializer, responses={200: serializers.RosterPlanSerializer, **ERRORS}
    )
    def post(self, request: Request, course: str) -> Response:
        """Send a roster to see what it would change, and again with the digest to import it."""
        sent = validated(serializers.RosterFileSerializer, request.data)
        plan = roster_import.plan(
            self.course, contents(sent["file"]), domain=sent["domain"], encoding=sent["encoding"]
        )
        shown = {
            "is_done": bool(sent["digest"]),
            "digest": plan.digest,
            "adds": [each.email for each in plan.adds],
            "returns": [each.entry.email for each in plan.returns],
            "changes": [each.entry.email for each in plan.changes],
            "missing": [each.email for each in plan.drops],
        }
        notes = list(plan.notes)
        if sent["digest"]:
            done = roster_import.carry_out(
                self.course, plan, sent["digest"], drop=sent["drop"], by=caller(request)
            )
            notes += done.splitlines()
        return Response(serializers.RosterPlanSerializer(shown | {"notes": notes}).data)


class _Moving(OrganizerView):
    def carry_out(self, plan: team_plans.Plan) -> Response:
        moves = team_plans.moves(plan)
        waits = assigned_teams.assign(self.course, plan, by=self.viewer.user)
        return Response({"teams": {student.email: student.team for student in moves}, "waits": waits})


class Teams(_Moving):
    @extend_schema(request=MovesSerializer, responses={200: MovesSerializer, **ERRORS})
    def post(self, request: Request, course: str) -> Response:
        """Move these people. The answer names those who moved."""
        sent = validated(MovesSerializer, request.data)["teams"]
        named = {accounts.clean_address(address): team for address, team in sent.items()}
        students = {student.email: student for student in self.course.roster.current()}
        if unknown := sorted(named.keys() - students.keys()):
            raise Refusal("unknown_person", f"{unknown[0]} is not on the roster. Nobody has moved.")
        return self.carry_out({students[address]: team for address, team in named.items()})


class TeamsImport(_Moving):
    parser_classes = [MultiPartParser]

    @extend_schema(request=FileSerializer, responses={200: MovesSerializer, **ERRORS})
    def post(self, request: Request, course: str) -> Response:
        """From a Canvas or Moodle group export, or any table of addresses and teams."""
        data = contents(validated(FileSerializer, request.data)["file"])
        return self.carry_out(team_plans.from_file(self.course, data))


class TeamsDraw(_Moving):
    @extend_schema(request=serializers.DrawSerializer, responses={200: MovesSerializer, **ERRORS})
    def post(self, request: Request, course: str) -> Response:
        """At random, within sections."""
        sent = validated(serializers.DrawSerializer, request.data)
        return self.carry_out(team_plans.drawn(self.course, **sent, seed=secrets.randbits(64)))


class Staff(OrganizerView):
    @extend_schema(operation_id="staff_list", responses={200: StaffSerializer(many=True), **ERRORS})
    def get(self, request: Request, course: str) -> Response:
        roles = staff.current(self.course).select_related("user").order_by("pk")
        return Response(StaffSerializer(roles, many=True).data)

    @extend_schema(request=StaffSerializer, responses={201: StaffSerializer, **ERRORS})
    def post(self, request: Request, course: str) -> Response:
        """Appoint someone, or change their role. They can never be ranked in this course."""
        sent, by = validated(StaffSerializer, request.data), caller(request)
        with transaction.atomic():
            account = accounts.for_role(sent["user"]["email"], by=by)
            role = staff.appoint(
                self.course, account, StaffRole.Role(sent["role"]), sections=sent["sections"], by=by
            )
        return Response(StaffSerializer(role).data, HTTPStatus.CREATED)


class StaffMember(OrganizerView):
    @extend_schema(responses={204: None, **ERRORS})
    def delete(self, request: Request, course: str, id: int) -> Response:
        staff.dismiss(one(staff.current(self.course), id), by=caller(request))
        return Response(status=HTTPStatus.NO_CONTENT)
