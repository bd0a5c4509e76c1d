"""Points, overrides, publishing and exports."""

import codecs
import io
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.ending import results
from leaderboard.domain.grading import (
    export_checks,
    exports,
    gradebook,
    handing_back,
    overrides,
    points,
    publishing,
    scales,
)
from leaderboard.domain.grading.lms_files import Layout
from leaderboard.domain.grading.scales import Scale
from leaderboard.domain.scoring import public_facts, unsealing
from leaderboard.models import Competition
from leaderboard.web.organizer.grades_forms import OverrideForm, ScaleForm
from leaderboard.web.posts import questions, stale
from leaderboard.web.posts.stamps import is_from_a_page
from leaderboard.web.transfers import attachment
from leaderboard.web.views import (
    FORM,
    WRITE,
    competition_view,
    go,
    one,
    page,
    refusals_in,
    reporting,
    signed_in,
)

PAGE_SIZE = 100


@competition_view(Action.ORGANIZE, FORM)
def grades(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    if request.method != "POST":
        return _page(request, viewer)
    references = points.references_for(competition, signed_in(request))
    saved = scales.load(competition, references)
    form = ScaleForm(request.POST, competition, references, saved)
    if form.is_valid():
        with refusals_in(form):
            scale, is_shown = form.scale(), not form.cleaned_data["is_hidden"]
            if "preview" in request.POST:
                points.check(competition, scale)
                return _page(request, viewer, scale, scale_form=form)
            replaced = stale.overwritten(request, "scale", _as_shown(competition, saved))
            change = points.plan_save(viewer, scale, is_shown=is_shown)
            questions.confirm(request, "Save the points", change, *replaced)
            messages.success(request, "The points are saved.")
            return go(viewer, "grades")
    return _page(request, viewer, scale_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def publish(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "The grades are published."):
        change = handing_back.plan_publish(
            viewer.competition, by=viewer.user, despite_unmarked=is_from_a_page(request)
        )
        questions.confirm(request, "Publish the grades", change)
    return go(viewer, "grades")


@competition_view(Action.ORGANIZE, WRITE)
def withdraw(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "The grades are no longer published."):
        questions.confirm(
            request, "Withdraw the grades", handing_back.plan_withdraw(viewer.competition, by=viewer.user)
        )
    return go(viewer, "grades")


@competition_view(Action.ORGANIZE, WRITE)
def override(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    unsealing.require_private_scores(viewer.competition, signed_in(request))
    form = OverrideForm(request.POST)
    if form.is_valid():
        with refusals_in(form):
            questions.confirm(request, "Set the points", overrides.plan_put(viewer, **form.cleaned_data))
            messages.success(request, "The points are set, and on record.")
            return go(viewer, "grades")
    return _page(request, viewer, override_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def remove_override(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The points set by hand are removed."):
        given = one(overrides.in_force(viewer.competition), pk)
        questions.confirm(request, "Undo the override", overrides.plan_remove(viewer, given))
    return go(viewer, "grades")


@competition_view(Action.ORGANIZE, WRITE)
def export(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    competition = viewer.competition
    with reporting(request, ""):
        if request.POST.get("layout") not in Layout.values:
            raise Refusal("invalid", "Choose a layout with one of the buttons.")
        layout = Layout(request.POST["layout"])
        data = exports.export(competition, layout, by=viewer.user)
        if layout == Layout.FULL:
            data = codecs.BOM_UTF8 + data  # or Excel garbles names
        state = "" if competition.revealed_at else "-provisional"
        return attachment(io.BytesIO(data), f"{competition.slug}-{layout}{state}.csv")
    return go(viewer, "grades")


def _as_shown(competition: Competition, scale: Scale | None) -> stale.Values:
    return {"the scale": scale.described(competition.zone) if scale else "none"}


def _page(request: HttpRequest, viewer: Viewer, previewed: Scale | None = None, **forms: Any) -> HttpResponse:
    competition = viewer.competition
    references = points.references_for(competition, signed_in(request))
    saved = scales.load(competition, references)
    context: dict[str, Any] = {
        "holdout": public_facts.holdout(competition),
        "saved": saved,
        "saved_in_words": saved and saved.described(competition.zone),
        "fault": points.fault(competition, saved),
        "scale_as_shown": _as_shown(competition, saved),
        "scale_form": ScaleForm(None, competition, references, saved),
        "may_look": unsealing.sees_private_scores(competition, signed_in(request)),
    }
    if context["may_look"]:
        scale = previewed or saved
        lines = gradebook.lines(
            competition, results.final(competition), references, scale, is_preview=bool(previewed)
        )
        context |= {
            "published_at": publishing.published_at(competition),
            "is_preview": previewed is not None,
            "scale": scale,
            "cautions": export_checks.cautions(competition, lines, saved),
            "summary": gradebook.summary(lines),
            "rows": Paginator(lines, PAGE_SIZE).get_page(None if previewed else request.GET.get("page")),
            "override_form": OverrideForm(initial={"address": request.GET.get("for", "")}),
        }
    return page(request, viewer, "organizer/grades.html", **context | forms)
