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
from leaderboard.domain.core.submission_limit import get_quota
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step2_rank import results
from leaderboard.domain.grading.step4_mark import marks
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import team_moves
from leaderboard.domain.plans.account_review import plan_reinstate
from leaderboard.domain.plans.extend_exclude_merge import (
    plan_exclude,
    plan_extend,
    plan_merge_decision,
    plan_move,
)
from leaderboard.domain.scoring import graded_files, public_facts, standings
from leaderboard.models import Entrant, Student
from leaderboard.web.forms import MomentField
from leaderboard.web.organizer.submissions import build_list_context
from leaderboard.web.posts import confirmations, edit_conflicts
from leaderboard.web.views import (
    WRITE,
    competition_view,
    get_or_404,
    redirect_to,
    render_page,
    report_outcome,
)

EVENTS_SHOWN = 100


class ExtensionForm(forms.Form):
    until = MomentField(
        label="Their own deadline",
        error_messages=dict.fromkeys(
            ["required", "invalid", "ambiguous_timezone"],
            "Give a date and a time. Avoid the hour in which the clocks change.",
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
            others, label="To the team", required=False, empty_label="A new team of their own"
        )
        to.label_from_instance = team_moves.describe_team  # type: ignore[method-assign,assignment]
        self.fields["student"] = forms.ModelChoiceField(
            members.order_by("email"), label="Student", empty_label=None
        )
        self.fields["to"] = to


@competition_view(Action.ASSIST)
def entrant(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    competition = viewer.competition
    shown: Entrant = get_or_404(viewer.entrants(), pk)
    if shown.merged_into_id:
        return redirect_to(viewer, "entrant", shown.merged_into_id)
    members = pools.list_member_ids(shown)
    students = Student.objects.filter(pk__in=members).select_related("user").order_by("email")
    return render_page(
        request,
        viewer,
        "organizer/entrant.html",
        entrant=shown,
        members=[(each, team_moves.find_previous_team(each, competition)) for each in students],
        move=MoveForm(viewer, shown) if members and (competition.has_teams or len(members) > 1) else None,
        pooled=_live(viewer).filter(ladder=shown.ladder_id).exclude(pk=pk),
        place=standings.get_place(competition, shown.ladder_id),
        quota=get_quota(competition, shown, timezone.now()),
        grants=competition.grants.filter(
            holders__student__in=pools.list_student_ids(shown.ladder_id), revoked_at=None
        )
        .exclude(entrant=None)
        .distinct(),
        extension=ExtensionForm(initial={"until": adjustments.get_extension(shown)}),
        extension_as_shown=_extension_as_shown(shown),
        events=shown.ladder.events.select_related("holdout").order_by("-pk")[:EVENTS_SHOWN],
        **_result(viewer, members),
        **_hand_ins(viewer, members),
        **build_list_context(
            request,
            viewer,
            pools.list_submissions(competition, members) if members else shown.submissions.all(),
        ),
    )


def _result(viewer: Viewer, members: list[int]) -> dict[str, Any]:
    competition = viewer.competition
    rows = results.get_frozen_results(competition, members) if competition.revealed_at else []
    if not rows:
        return {}
    own = results.list_frozen_with_dropped(competition).filter(members__student__in=members)
    return {
        "result": rows[0],
        "is_joint": own.filter(results.is_joint()).exists(),
        "counted": competition.submissions.filter(pk=rows[0].submission_id or 0).first(),
        "has_private_rows": public_facts.get_holdout(competition).has_private_rows,
        "graded": [file.id for file in graded_files.list_files(competition, *members)],
    }


def _hand_ins(viewer: Viewer, members: list[int]) -> dict[str, Any]:
    has_any = viewer.competition.hand_ins.filter(student__in=members).exists()
    for paper in marks.list_markable(viewer) if has_any else ():
        if set(paper.team.people) & set(members):
            earlier = hand_ins.list_replaced(viewer.competition, paper.team, paper.team.people)
            return {"handed": paper.handed, "earlier": earlier}
    return {}


@competition_view(Action.ASSIST, WRITE)
def grant(request: HttpRequest, viewer: Viewer, pk: int | None = None) -> HttpResponse:
    with report_outcome(request, "The extra submission is granted."):
        whose = get_or_404(_live(viewer), pk) if pk else None
        if whose is None:
            viewer.require_whole_class()
        confirmations.confirm(
            request,
            "Grant an extra submission",
            adjustments.plan_grant(viewer.competition, whose, by=viewer.user),
        )
    return _back(viewer, pk)


@competition_view(Action.ASSIST, WRITE)
def revoke_grant(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    given = get_or_404(viewer.competition.grants.filter(revoked_at=None), pk)
    if given.entrant_id:
        get_or_404(viewer.entrants(), given.entrant_id)
    else:
        viewer.require_whole_class()
    with report_outcome(request, "The extra submission is taken back, unless it has been used."):
        confirmations.confirm(
            request, "Take the extra submission back", adjustments.plan_revoke(given, by=viewer.user)
        )
    return _back(viewer, given.entrant_id)


@competition_view(Action.ASSIST, WRITE)
def extend(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shown, form, undo = get_or_404(_live(viewer), pk), ExtensionForm(request.POST), "undo" in request.POST
    with report_outcome(request, ""):
        if not (undo or form.is_valid()):
            raise Refusal("invalid", " ".join(map(str, form.errors["until"])))
        confirmations.confirm(
            request,
            "Take the extension back" if undo else "Extend",
            plan_extend(viewer, shown, None if undo else form.cleaned_data["until"]),
            *edit_conflicts.describe_overwrites(request, "extension", _extension_as_shown(shown)),
        )
        done = "The extension is taken back." if undo else "Extended."
        messages.success(request, f"{done} {_their_deadline(shown)}")
    return _back(viewer, pk)


def _extension_as_shown(shown: Entrant) -> edit_conflicts.Values:
    until = adjustments.get_extension(shown)
    return {"their extension": wording.moment(until, shown.competition.zone) if until else "none"}


def _their_deadline(shown: Entrant) -> str:
    """A pool-mate's extension may outlast their own."""
    end = deadlines.get_entrant_deadline(shown.competition, shown)
    if end is None:
        return ""
    passed = ", which has passed" if end <= timezone.now() else ""
    return f"Their deadline is {wording.moment(end, shown.competition.zone)}{passed}."


@competition_view(Action.ORGANIZE, WRITE)
def exclude(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shown = get_or_404(_live(viewer), pk)
    with report_outcome(request, f"“{shown}” is excluded."):
        confirmations.confirm(request, "Exclude", plan_exclude(viewer, shown, request.POST.get("reason", "")))
    return _back(viewer, pk)


@competition_view(Action.ORGANIZE, WRITE)
def reinstate(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shown = get_or_404(_live(viewer), pk)
    with report_outcome(request, f"“{shown}” is back."):
        confirmations.confirm(request, "Reinstate", plan_reinstate(viewer, shown))
    return _back(viewer, pk)


@competition_view(Action.ORGANIZE, WRITE)
def move_member(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    form = MoveForm(viewer, get_or_404(_live(viewer), pk), request.POST)
    with report_outcome(request, ""):
        if not form.is_valid():
            raise Refusal("invalid", "That member or that team is no longer there. Choose again.")
        student, to = form.cleaned_data["student"], form.cleaned_data["to"]
        change = plan_move(viewer, student, to)
        joined = confirmations.confirm(request, "Move the student", change)
        messages.success(request, f"{student.email} is now in “{joined}”.")
        pk = joined.pk
    return _back(viewer, pk)


@competition_view(Action.ORGANIZE, WRITE)
def decide_merge(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    approved = "approve" in request.POST
    with report_outcome(request, "They are now one team." if approved else "The merge is declined."):
        change = plan_merge_decision(viewer, pk, approved)
        confirmations.confirm(request, "Approve the merge" if approved else "Decline", change)
    return _back(viewer, None)


def _live(viewer: Viewer) -> QuerySet[Entrant]:
    return viewer.entrants().filter(merged_into=None)


def _back(viewer: Viewer, entrant_id: int | None) -> HttpResponse:
    return redirect_to(viewer, "entrant", entrant_id) if entrant_id else redirect_to(viewer, "dashboard")
