"""One entrant, and what staff can do about them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import deadlines, pools
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.core.quota import quota
from leaderboard.domain.ending import hand_ins, results
from leaderboard.domain.grading import marks
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import team_moves
from leaderboard.domain.plans.desk import plan_reinstate
from leaderboard.domain.plans.entrants import plan_exclude, plan_extend, plan_merge_decision, plan_move
from leaderboard.domain.scoring import graded_files, public_facts, standings
from leaderboard.models import Entrant, Student
from leaderboard.web.forms import MomentField
from leaderboard.web.organizer.submissions import listing
from leaderboard.web.posts import questions, stale
from leaderboard.web.views import WRITE, competition_view, go, one, page, reporting

EVENTS_SHOWN = 100


class ExtensionForm(forms.Form):
    until = MomentField(
        label="Their own deadline",
        error_messages=dict.fromkeys(
            ["required", "invalid", "ambiguous_timezone"],
            "Give a date and a time that occurs exactly once in the competition's zone.",
        ),
    )


class MoveForm(forms.Form):
    def __init__(self, viewer: Viewer, shown: Entrant, data: QueryDict | None = None) -> None:
        super().__init__(data)
        members = Student.objects.current().filter(participations__entrant=shown).select_related("user")
        others = _live(viewer).exclude(pk=shown.pk).order_by("course_team", "name")
        if data is None:  # one with no members is offered only by its "Move back"
            others = others.filter(pk__in=viewer.competition.participations.values("entrant"))
        to = forms.ModelChoiceField(
            others, label="Into", required=False, empty_label="A new team of their own"
        )
        to.label_from_instance = team_moves.label  # type: ignore[method-assign,assignment]
        self.fields["student"] = forms.ModelChoiceField(
            members.order_by("email"), label="Move", empty_label=None
        )
        self.fields["to"] = to


@competition_view(Action.ASSIST)
def entrant(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    competition = viewer.competition
    shown: Entrant = one(viewer.entrants(), pk)
    if shown.merged_into_id:
        return go(viewer, "entrant", shown.merged_into_id)
    members = pools.members(shown)
    students = Student.objects.filter(pk__in=members).select_related("user").order_by("email")
    return page(
        request,
        viewer,
        "organizer/entrant.html",
        entrant=shown,
        members=[(each, team_moves.came_from(each, competition)) for each in students],
        move=MoveForm(viewer, shown) if members and (competition.has_teams or len(members) > 1) else None,
        pooled=_live(viewer).filter(ladder=shown.ladder_id).exclude(pk=pk),
        place=standings.place(competition, shown.ladder_id),
        quota=quota(competition, shown, timezone.now()),
        grants=competition.grants.filter(holders__student__in=pools.people(shown.ladder_id), revoked_at=None)
        .exclude(entrant=None)
        .distinct(),
        extension=ExtensionForm(initial={"until": adjustments.extension_of(shown)}),
        extension_as_shown=_extension_as_shown(shown),
        events=shown.ladder.events.select_related("holdout").order_by("-pk")[:EVENTS_SHOWN],
        **_result(viewer, members),
        **_hand_ins(viewer, members),
        **listing(
            request,
            viewer,
            pools.submissions_of(competition, members) if members else shown.submissions.all(),
        ),
    )


def _result(viewer: Viewer, members: list[int]) -> dict[str, Any]:
    competition = viewer.competition
    rows = results.frozen_of(competition, members) if competition.revealed_at else []
    if not rows:
        return {}
    return {
        "result": rows[0],
        "counted": competition.submissions.filter(pk=rows[0].submission_id or 0).first(),
        "has_private_rows": public_facts.holdout(competition).has_private_rows,
        "graded": [file.id for file in graded_files.of(competition, *members)],
    }


def _hand_ins(viewer: Viewer, members: list[int]) -> dict[str, Any]:
    has_any = viewer.competition.hand_ins.filter(student__in=members).exists()
    for paper in marks.papers_for(viewer) if has_any else ():
        if set(paper.team.people) & set(members):
            earlier = hand_ins.replaced_of(viewer.competition, paper.team, paper.team.people)
            return {"handed": paper.handed, "earlier": earlier}
    return {}


@competition_view(Action.ASSIST, WRITE)
def grant(request: HttpRequest, viewer: Viewer, pk: int | None = None) -> HttpResponse:
    with reporting(request, "The slot is granted."):
        whose = one(_live(viewer), pk) if pk else None
        if whose is None:
            viewer.require_whole_class()
        questions.confirm(
            request, "Grant the slot", adjustments.plan_grant(viewer.competition, whose, by=viewer.user)
        )
    return _back(viewer, pk)


@competition_view(Action.ASSIST, WRITE)
def revoke_grant(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    given = one(viewer.competition.grants.filter(revoked_at=None), pk)
    if given.entrant_id:
        one(viewer.entrants(), given.entrant_id)
    else:
        viewer.require_whole_class()
    with reporting(request, "The slot is taken back, unless it has been used."):
        questions.confirm(request, "Take the slot back", adjustments.plan_revoke(given, by=viewer.user))
    return _back(viewer, given.entrant_id)


@competition_view(Action.ASSIST, WRITE)
def extend(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shown, form, undo = one(_live(viewer), pk), ExtensionForm(request.POST), "undo" in request.POST
    with reporting(request, ""):
        if not (undo or form.is_valid()):
            raise Refusal("invalid", " ".join(map(str, form.errors["until"])))
        questions.confirm(
            request,
            "Take the extension back" if undo else "Extend",
            plan_extend(viewer, shown, None if undo else form.cleaned_data["until"]),
            *stale.overwritten(request, "extension", _extension_as_shown(shown)),
        )
        done = "The extension is taken back." if undo else "Extended."
        messages.success(request, f"{done} {_their_deadline(shown)}")
    return _back(viewer, pk)


def _extension_as_shown(shown: Entrant) -> stale.Values:
    until = adjustments.extension_of(shown)
    return {"their extension": wording.moment(until, shown.competition.zone) if until else "none"}


def _their_deadline(shown: Entrant) -> str:
    """A pool-mate's extension may outlast their own."""
    end = deadlines.of_entrant(shown.competition, shown)
    if end is None:
        return ""
    passed = ", which has passed" if end <= timezone.now() else ""
    return f"Their deadline is {wording.moment(end, shown.competition.zone)}{passed}."


@competition_view(Action.ORGANIZE, WRITE)
def exclude(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shown = one(_live(viewer), pk)
    with reporting(request, f"“{shown}” is excluded."):
        questions.confirm(request, "Exclude", plan_exclude(viewer, shown, request.POST.get("reason", "")))
    return _back(viewer, pk)


@competition_view(Action.ORGANIZE, WRITE)
def reinstate(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shown = one(_live(viewer), pk)
    with reporting(request, f"“{shown}” is back."):
        questions.confirm(request, "Reinstate", plan_reinstate(viewer, shown))
    return _back(viewer, pk)


@competition_view(Action.ORGANIZE, WRITE)
def move_member(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    form = MoveForm(viewer, one(_live(viewer), pk), request.POST)
    with reporting(request, ""):
        if not form.is_valid():
            raise Refusal("invalid", "That member or that team is no longer there. Choose again.")
        student, to = form.cleaned_data["student"], form.cleaned_data["to"]
        change = plan_move(viewer, student, to)
        joined = questions.confirm(request, "Move", change)
        messages.success(request, f"{student.email} is now in “{joined}”.")
        pk = joined.pk
    return _back(viewer, pk)


@competition_view(Action.ORGANIZE, WRITE)
def decide_merge(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    approved = "approve" in request.POST
    with reporting(request, "They are now one team." if approved else "The merge is declined."):
        change = plan_merge_decision(viewer, pk, approved)
        questions.confirm(request, "Approve the merge" if approved else "Decline", change)
    return _back(viewer, None)


def _live(viewer: Viewer) -> QuerySet[Entrant]:
    return viewer.entrants().filter(merged_into=None)


def _back(viewer: Viewer, entrant_id: int | None) -> HttpResponse:
    return go(viewer, "entrant", entrant_id) if entrant_id else go(viewer, "dashboard")
