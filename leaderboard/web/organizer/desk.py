"""The review desk: the queues, a case, and what can be done about it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import path

from leaderboard import wording
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.grading import marks, run_first
from leaderboard.domain.linking import alike, cases, decisions, desk, dossier, ties
from leaderboard.domain.linking.cases import Case
from leaderboard.domain.linking.decisions import Ruling
from leaderboard.domain.plans import desk as plans
from leaderboard.models import Decision
from leaderboard.web.organizer import case_pictures
from leaderboard.web.posts import questions
from leaderboard.web.views import (
    FORM,
    WRITE,
    competition_view,
    go,
    one,
    page,
    paged,
    posted,
    refusals_in,
    reporting,
    signed_in,
)

ACTIONS = [
    ("verify", "Ask to verify identity", "They are told and can reply. Nothing else changes."),
    (
        "dismiss",
        "Dismiss",
        "Their held uploads are scored. This stands until a new kind of evidence appears.",
    ),
    (
        "pool",
        "Pool",
        "They share one quota, ladder and row. Held uploads beyond that quota get no feedback.",
    ),
    ("disqualify", "Disqualify", "They leave the board and can upload no more."),
]
DONE = {
    Decision.Action.VERIFY: "Asked {} to verify.",
    Decision.Action.DISMISS: "Dismissed for {}. That stands until a new kind of evidence appears.",
    Decision.Action.POOL: "Pooled {}.",
    Decision.Action.DISQUALIFY: "Disqualified {}.",
}


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label="Reason", max_length=500, help_text="For the record. Only organizers see it."
    )


class HandLinkForm(ReasonForm):
    one = forms.EmailField(label="One account's address")
    other = forms.EmailField(label="The other's address")
    field_order = ["one", "other", "reason"]


class DecisionForm(ReasonForm):
    accounts = forms.TypedMultipleChoiceField(
        coerce=int, error_messages={"required": "Tick one or more accounts."}
    )
    action = forms.TypedChoiceField(
        choices=[(each, each) for each in decisions.ON_ACCOUNTS], coerce=Decision.Action
    )
    message = forms.CharField(
        label="Message to the students (optional)",
        max_length=2000,
        required=False,
        help_text="Each one whom this affects reads it and can reply, so name no classmate.",
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, in_case: list[int], data: QueryDict | None) -> None:
        if data and "everyone" in data:
            data = data.copy()
            data.setlist("accounts", list(map(str, in_case)))
        super().__init__(data)
        self.fields["accounts"].choices = [(each, each) for each in in_case]  # type: ignore[attr-defined]


@competition_view(Action.ORGANIZE, FORM)
def queue(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition, form = viewer.competition, HandLinkForm(*posted(request))
    if form.is_valid():
        with refusals_in(form):
            sent = form.cleaned_data
            made = decisions.link_by_hand(
                competition, sent["one"], sent["other"], Ruling(viewer.user, sent["reason"])
            )
            return go(viewer, "case", made.pk)
    which = next((each for each in desk.Queue if each == request.GET.get("queue")), desk.Queue.MAIN)
    state = desk.state(competition)
    rows, to_run = paged(request, state.queues[which]), run_first.listing(viewer)
    return page(
        request,
        viewer,
        "organizer/desk.html",
        to_run=to_run,
        team_names=marks.team_names([each.paper for each in to_run.entries]),
        which=which,
        rows=rows,
        entries=desk.entries(competition, list(rows)),
        state=state,
        form=form,
    )


@competition_view(Action.ORGANIZE)
def alike_pairs(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    listing = alike.view(viewer.competition, by=signed_in(request))
    return page(
        request, viewer, "organizer/alike.html", listing=listing, state=desk.state(viewer.competition)
    )


@competition_view(Action.ORGANIZE, FORM)
def case(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = cases.numbered(viewer.competition, pk)
    shown = _shown(request, found)
    form = DecisionForm([party.student.pk for party in shown["dossier"].parties], posted(request)[0])
    if form.is_valid():
        sent = form.cleaned_data
        with refusals_in(form):
            ruling = Ruling(viewer.user, sent["reason"], sent["message"])
            label = next(label for name, label, _ in ACTIONS if name == sent["action"])
            questions.confirm(
                request, label, plans.plan_decide(viewer, found, sent["action"], sent["accounts"], ruling)
            )
            messages.success(
                request, DONE[sent["action"]].format(wording.count(len(sent["accounts"]), "account"))
            )
            return go(viewer, "case", pk)
    ticked = form.cleaned_data.get("accounts", []) if form.is_bound else []
    possible = decisions.possible(viewer.competition)
    return page(
        request,
        viewer,
        "organizer/case.html",
        form=form,
        ticked=ticked,
        has_pools=any(party.is_pooled for party in shown["dossier"].parties),
        actions=[each for each in ACTIONS if each[0] in possible],
        undoable=set(
            decisions.undoable(viewer.competition).filter(action__in=possible).values_list("pk", flat=True)
        ),
        **shown,
    )


@competition_view(Action.ORGANIZE)
def report(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = cases.numbered(viewer.competition, pk)
    return page(request, viewer, "organizer/case_report.html", **_shown(request, found))


def _shown(request: HttpRequest, found: Case) -> dict[str, Any]:
    read = dossier.view(found, by=signed_in(request))
    return {"dossier": read, "graph": case_pictures.graph(read), "timeline": case_pictures.timeline(read)}


@competition_view(Action.ORGANIZE)
def case_of_student(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _back(viewer, one(viewer.students(), pk).pk)


def _back(viewer: Viewer, student_id: int) -> HttpResponse:
    found = cases.about(viewer.competition, student_id)
    return go(viewer, "case", found.pk) if found else go(viewer, "desk")


@competition_view(Action.ORGANIZE, WRITE)
def undo(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    decision = one(ties.decisions_in(viewer.competition), pk)
    with reporting(request, "Undone."):
        change = plans.plan_undo(viewer, decision, Ruling(viewer.user, request.POST.get("reason", "")))
        questions.confirm(request, "Undo the decision", change)
    return _back(viewer, decision.student_id)


@competition_view(Action.ORGANIZE, WRITE)
def switch_holds(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    are_on = "on" in request.POST
    with reporting(
        request, "Holds are on." if are_on else "Holds are off, and held uploads are being scored."
    ):
        questions.confirm(
            request, f"Switch holds {'on' if are_on else 'off'}", plans.plan_holds(viewer, are_on)
        )
    return go(viewer, "desk")


@competition_view(Action.ORGANIZE, WRITE)
def mark(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    sent = {name: request.POST.get(name, "") for name in ("name", "browser", "network")}
    with reporting(request, "Marked as shared. Cases that rested on it are weighed again within a minute."):
        questions.confirm(request, "Mark as shared", plans.plan_mark(viewer, **sent))
    return go(viewer, "desk")


@competition_view(Action.ORGANIZE, WRITE)
def unmark(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    place = one(viewer.course.shared_places.all(), pk)
    with reporting(request, "It counts as evidence again."):
        questions.confirm(request, "Remove the mark", plans.plan_unmark(viewer, place))
    return go(viewer, "desk")


urlpatterns = [
    path("", queue, name="desk"),
    path("alike/", alike_pairs, name="alike_pairs"),
    path("<int:pk>/", case, name="case"),
    path("<int:pk>/report/", report, name="case_report"),
    path("students/<int:pk>/", case_of_student, name="case_of_student"),
    path("decisions/<int:pk>/undo/", undo, name="undo_decision"),
    path("holds/", switch_holds, name="switch_holds"),
    path("shared-places/", mark, name="mark_shared"),
    path("shared-places/<int:pk>/remove/", unmark, name="unmark_shared"),
]
