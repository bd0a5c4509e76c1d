"""Updating the solution: a file, a preview, then the rescore."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.grading import effects
from leaderboard.domain.scoring import public_facts, unsealing
from leaderboard.domain.setup import cautions, rescoring, staging
from leaderboard.tables import takes_lists
from leaderboard.web.organizer.scoring_forms import ListsForm
from leaderboard.web.transfers import contents
from leaderboard.web.views import FORM, competition_view, go, page, posted, refusals_in, signed_in
from mechanisms import Grid

_BASELINE = "baseline"


class ReadingForm(ListsForm):
    answers_later = forms.BooleanField(
        label="Some answers are still to come", required=False, help_text="Their rows have a blank target."
    )


class StagedForm(ReadingForm):
    """What the preview's address says of the files that wait."""

    baseline = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)


class CorrectionForm(ReadingForm):
    solution = forms.FileField(
        label="The whole solution",
        help_text="With every id so far. To add a row, set its Usage to Private; to drop one, to Ignored. "
        "With no Usage column, the split stays.",
    )
    baseline = forms.FileField(
        required=False, help_text="Needed if you add rows. If empty, the present one stays."
    )
    field_order = ["solution", "baseline"]


class NoticeForm(forms.Form):
    test_file = forms.FileField(
        label="The new test file",
        required=False,
        help_text="With the old and the new rows, and no answers. It replaces a data file of the same name.",
    )
    notice = forms.CharField(label="Notice to the class", max_length=4000, widget=forms.Textarea({"rows": 3}))
    grant_slot = forms.BooleanField(label="Give everyone one extra submission", required=False)
    new_step = forms.BooleanField(initial=True, required=False)

    def offer(self, preview: rescoring.Preview, *, slot: bool, grid: Grid | None) -> None:
        self.initial = {"notice": preview.notice, "grant_slot": preview.is_correction}
        if not preview.added_rows:
            del self.fields["test_file"]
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
    if public_facts.holdout(viewer.competition).baseline_is_constant:
        del form.fields["baseline"]
    if form.is_valid():
        with refusals_in(form):
            user, file, chosen = signed_in(request), form.cleaned_data["solution"], form.cleaned_data
            data, baseline = contents(file), contents(chosen["baseline"]) if chosen.get("baseline") else None
            reading = {name: chosen[name] for name in ReadingForm.base_fields if chosen.get(name)}
            rescoring.prepare(viewer.competition, data, baseline=baseline, **reading)
            arguments = [viewer.competition.slug, staging.keep(user, _purpose(viewer), file.name, data)]
            if baseline is not None:
                reading["baseline"] = staging.keep(user, _purpose(viewer, _BASELINE), _BASELINE, baseline)
            return redirect(reverse("confirm_rescore", args=arguments, query=reading))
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
    asked = StagedForm(request.GET)
    reading = asked.cleaned_data if asked.is_valid() else {}
    baseline = staging.fetch(user, _purpose(viewer, _BASELINE), reading.pop("baseline", None) or 0)
    prepared = rescoring.prepare(
        competition, staged.data, baseline=baseline.data if baseline else None, **reading
    )
    preview, form = rescoring.preview(competition, prepared), NoticeForm(*posted(request))
    grid = rescoring.better_grid(competition, prepared)
    form.offer(preview, slot=competition.has_board and rescoring.can_grant_slot(competition), grid=grid)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_in(form):
            test_file = chosen.get("test_file")
            rescoring.plan_update(
                competition,
                prepared,
                chosen["notice"],
                data={test_file.name: test_file} if test_file else {},
                grant_slot=chosen.get("grant_slot", False),
                grid=grid if chosen.get("new_step") else None,
                by=user,
            ).apply()
            staging.discard(user, _purpose(viewer))
            staging.discard(user, _purpose(viewer, _BASELINE))
            messages.success(request, "The new solution is in force, and the notice is posted.")
            for caution in cautions.about_held_files(competition):
                messages.warning(request, caution)
            return go(viewer, "rescore")
    may_look = unsealing.sees_private_scores(competition, user)
    return page(
        request,
        viewer,
        "organizer/rescore_preview.html",
        form=form,
        preview=preview,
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


def _purpose(viewer: Viewer, what: str = "rescore") -> str:
    return f"{what} {viewer.competition.pk}"
