"""Replacing a faulty solution: a file, a preview, then the rescore."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.grading import effects
from leaderboard.domain.scoring import unsealing
from leaderboard.domain.setup import cautions, rescoring, staging
from leaderboard.tables import takes_lists
from leaderboard.web.organizer.scoring_forms import ListsForm
from leaderboard.web.transfers import contents
from leaderboard.web.views import FORM, competition_view, go, page, posted, refusals_in, signed_in
from mechanisms import Grid


class CorrectionForm(ListsForm):
    solution = forms.FileField(
        label="The corrected solution",
        help_text="With the same ids. To drop a row, set its Usage to Ignored. With no Usage column, the split stays.",
    )
    field_order = ["solution"]


class NoticeForm(forms.Form):
    notice = forms.CharField(
        label="Notice to the class",
        max_length=4000,
        widget=forms.Textarea({"rows": 3}),
        initial="The solution had a fault. We have corrected it and rescored every submission, at no cost to you.",
    )
    grant_slot = forms.BooleanField(label="Give everyone one extra submission", initial=True, required=False)
    new_step = forms.BooleanField(initial=True, required=False)

    def offer(self, *, slot: bool, grid: Grid | None) -> None:
        if not slot:
            del self.fields["grant_slot"]
        if grid:
            self.fields["new_step"].label = f"Change the step to {grid.step:g}"
        else:
            del self.fields["new_step"]


@competition_view(Action.ORGANIZE, FORM)
def choose(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = CorrectionForm(*posted(request))
    if not takes_lists(viewer.competition.scoring):
        del form.fields["lists"]
    if form.is_valid():
        with refusals_in(form):
            file = form.cleaned_data["solution"]
            data, lists = contents(file), form.cleaned_data.get("lists")
            rescoring.prepare(viewer.competition, data, lists)
            staged_id = staging.keep(signed_in(request), _purpose(viewer), file.name, data)
            arguments, query = [viewer.competition.slug, staged_id], {"lists": lists} if lists else None
            return redirect(reverse("confirm_rescore", args=arguments, query=query))
    return page(
        request, viewer, "organizer/rescore.html", form=form, progress=rescoring.progress(viewer.competition)
    )


@competition_view(Action.ORGANIZE, FORM)
def confirm(request: HttpRequest, viewer: Viewer, staged_id: int) -> HttpResponse:
    competition, user = viewer.competition, signed_in(request)
    staged = staging.fetch(user, _purpose(viewer), staged_id)
    if staged is None:
        messages.warning(request, "That file is no longer waiting here.")
        return go(viewer, "rescore")
    asked = ListsForm(request.GET)
    lists = asked.cleaned_data["lists"] if asked.is_valid() else None
    prepared, form = rescoring.prepare(competition, staged.data, lists), NoticeForm(*posted(request))
    grid = rescoring.better_grid(competition, prepared)
    form.offer(slot=rescoring.can_grant_slot(competition), grid=grid)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_in(form):
            rescoring.begin(
                competition,
                prepared,
                chosen["notice"],
                grant_slot=chosen.get("grant_slot", False),
                grid=grid if chosen.get("new_step") else None,
                by=user,
            )
            staging.discard(user, _purpose(viewer))
            messages.success(request, "The corrected solution is in force, and the notice is posted.")
            for caution in cautions.about_held_files(competition):
                messages.warning(request, caution)
            return go(viewer, "rescore")
    may_look = unsealing.sees_private_scores(competition, user)
    return page(
        request,
        viewer,
        "organizer/rescore_preview.html",
        form=form,
        preview=rescoring.preview(competition, prepared),
        notes=prepared.notes,
        file_name=staged.name,
        better_grid=grid,
        effects=effects.of_rescore(competition, prepared, with_sealed=may_look),
    )


@competition_view(Action.ORGANIZE)
def progress(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return page(
        request, viewer, "organizer/_rescore_progress.html", progress=rescoring.progress(viewer.competition)
    )


def _purpose(viewer: Viewer) -> str:
    return f"rescore {viewer.competition.pk}"
