"""One's team: its name, its members, and invitations."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from leaderboard import wording
from leaderboard.domain.core import locks, participation
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.people import merge_offers, pseudonyms, teams
from leaderboard.models import Entrant, Student
from leaderboard.web.posts import questions, stale
from leaderboard.web.views import WRITE, competition_view, go, page, reporting, signed_in


@competition_view(Action.TAKE_PART)
def team(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.entrant is None:
        return go(viewer, "join")
    return page(
        request,
        viewer,
        "participant/team.html",
        members=sorted(participation.students_by_id(participation.seated(viewer.entrant)).values(), key=str),
        offers=merge_offers.involving(viewer.entrant).order_by("pk"),
        as_shown=_as_shown(viewer.entrant),
        are_open=teams.are_open(viewer.competition),
        next_period=teams.next_slot_on_leaving(viewer.competition, _student(request, viewer)),
    )


def _student(request: HttpRequest, viewer: Viewer) -> Student:
    return participation.require_student(viewer.competition, signed_in(request))


def _as_shown(entrant: Entrant) -> stale.Values:
    return {"your name on the board": entrant.name}


@competition_view(Action.TAKE_PART, WRITE)
def rename(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "Your name on the board has changed."), transaction.atomic():
        before = _as_shown(locks.pool_of(viewer.competition, _student(request, viewer)))
        pseudonyms.rename(viewer.competition, signed_in(request), request.POST.get("name", ""))
        questions.ask(request, "Rename", *stale.overwritten(request, "name", before))
    return go(viewer, "team")


@competition_view(Action.TAKE_PART, WRITE)
def invite(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "Invited. They can accept on their Team page."):
        merge_offers.invite(viewer.competition, signed_in(request), request.POST.get("invitee", ""))
    return go(viewer, "team")


@competition_view(Action.TAKE_PART, WRITE)
def accept(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, ""):
        if merge_offers.accept(viewer.competition, signed_in(request), pk):
            messages.success(
                request,
                "You are now one team, with one limit and one ladder. You keep every upload and pick.",
            )
        else:
            messages.info(request, "Accepted. An organizer has to approve this merge.")
    return go(viewer, "team")


@competition_view(Action.TAKE_PART, WRITE)
def withdraw(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The invitation is gone."):
        merge_offers.withdraw(viewer.competition, signed_in(request), pk)
    return go(viewer, "team")


@competition_view(Action.TAKE_PART, WRITE)
def dismiss_notice(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, ""):
        teams.tell(viewer.competition.participations.filter(student__user=signed_in(request)), "")
    return go(viewer, "overview")


@competition_view(Action.TAKE_PART, WRITE)
def leave(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    if until := teams.next_slot_on_leaving(competition, _student(request, viewer)):
        slots = f"You will have no submission until {wording.moment(until, competition.zone)}."
    elif competition.renews_slots:
        slots = "You will get no more submissions before your deadline."
    else:
        slots = "You will get no more submissions in this competition: any that are left stay with the team."
    questions.ask(request, "Leave the team", "You keep the team's score, uploads, picks and hand-ins.", slots)
    with reporting(request, ""):
        teams.leave(competition, signed_in(request))
    return go(viewer, "team")
