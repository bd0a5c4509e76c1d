"""Updating the solution: a file, a preview, then the rescore."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.grading.step3_compute_points import grade_effects
from leaderboard.domain.scoring import organizer_access, public_facts
from leaderboard.domain.setup import holdout_warnings, rescoring, staged_files
from leaderboard.tables import takes_lists
from leaderboard.web.file_transfers import read_file
from leaderboard.web.organizer.scoring_forms import ListsForm
from leaderboard.web.views import (
    FORM,
    competition_view,
    get_form_data,
    get_user,
    redirect_to,
    render_page,
    show_refusals_on,
)
from mechanisms import Grid

_BASELINE = "baseline"


class ReadingForm(ListsForm):
    answers_later = forms.BooleanField(
        label="Some answers are still to come",
        required=False,
        help_text="Those rows have no answer in this file.",
    )


class StagedForm(ReadingForm):
    """What the preview's address says of the files that wait."""

    baseline = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)


class CorrectionForm(ReadingForm):
    solution = forms.FileField(
        label="The whole solution",
        help_text="Keep every id. Set Usage to Private for a new row, or to Ignored to drop a row. "
        "Without a Usage column, public and private rows stay as they are.",
    )
    baseline = forms.FileField(
        required=False, help_text="Needed if you add rows. If empty, the baseline stays."
    )
    field_order = ["solution", "baseline"]


class NoticeForm(forms.Form):
    test_file = forms.FileField(
        label="The new test file",
        required=False,
        help_text="With the old and the new rows, and no answers. It replaces a data file of the same name.",
    )
    notice = forms.CharField(label="Announcement", max_length=4000, widget=forms.Textarea({"rows": 6}))
    grant_slot = forms.BooleanField(label="Grant everyone an extra submission", required=False)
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
    form = CorrectionForm(*get_form_data(request))
    if not takes_lists(viewer.competition.scoring):
        del form.fields["lists"]
    if public_facts.get_holdout(viewer.competition).baseline_is_constant:
        del form.fields["baseline"]
    if form.is_valid():
        with show_refusals_on(form):
            user, file, chosen = get_user(request), form.cleaned_data["solution"], form.cleaned_data
            data, baseline = (
                read_file(file),
                read_file(chosen["baseline"]) if chosen.get("baseline") else None,
            )
            reading = {name: chosen[name] for name in ReadingForm.base_fields if chosen.get(name)}
            rescoring.prepare(viewer.competition, data, baseline=baseline, **reading)
            arguments = [viewer.competition.slug, staged_files.keep(user, _purpose(viewer), file.name, data)]
            if baseline is not None:
                reading["baseline"] = staged_files.keep(
                    user, _purpose(viewer, _BASELINE), _BASELINE, baseline
                )
            return redirect(reverse("confirm_rescore", args=arguments, query=reading))
    return render_page(
        request,
        viewer,
        "organizer/rescore.html",
        form=form,
        progress=rescoring.get_progress(viewer.competition),
    )


@competition_view(Action.ORGANIZE, FORM)
def confirm(request: HttpRequest, viewer: Viewer, staged_id: int) -> HttpResponse:
    competition, user = viewer.competition, get_user(request)
    staged = staged_files.fetch(user, _purpose(viewer), staged_id)
    if staged is None:
        messages.warning(request, "The site no longer has that file. Choose it again.")
        return redirect_to(viewer, "rescore")
    asked = StagedForm(request.GET)
    reading = asked.cleaned_data if asked.is_valid() else {}
    baseline = staged_files.fetch(user, _purpose(viewer, _BASELINE), reading.pop("baseline", None) or 0)
    prepared = rescoring.prepare(
        competition, staged.data, baseline=baseline.data if baseline else None, **reading
    )
    preview, form = rescoring.preview(competition, prepared), NoticeForm(*get_form_data(request))
    grid = rescoring.suggest_grid(competition, prepared)
    form.offer(preview, slot=competition.has_board and rescoring.can_grant_slot(competition), grid=grid)
    if form.is_valid():
        chosen = form.cleaned_data
        with show_refusals_on(form):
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
            staged_files.discard(user, _purpose(viewer))
            staged_files.discard(user, _purpose(viewer, _BASELINE))
            messages.success(request, "The solution is updated, and the notice is posted.")
            for caution in holdout_warnings.list_held_file_warnings(competition):
                messages.warning(request, caution)
            return redirect_to(viewer, "rescore")
    source = grade_effects.StagedSolution(staged.key, baseline.key if baseline else "", reading)
    may_look = organizer_access.can_see_private_scores(competition, user)
    return render_page(
        request,
        viewer,
        "organizer/rescore_preview.html",
        form=form,
        preview=preview,
        notes=prepared.notes,
        file_name=staged.name,
        better_grid=grid,
        effects=grade_effects.describe_rescore(competition, prepared, source, with_sealed=may_look),
    )


@competition_view(Action.ORGANIZE)
def progress(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return render_page(
        request,
        viewer,
        "organizer/_rescore_progress.html",
        progress=rescoring.get_progress(viewer.competition),
    )


def _purpose(viewer: Viewer, what: str = "rescore") -> str:
    return f"{what} {viewer.competition.pk}"
