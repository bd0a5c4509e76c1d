"""A new competition: a file, then the settings, with our guesses filled in. A data set is split in between."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from leaderboard.domain.core.errors import Refusal, refusing_bad_file
from leaderboard.domain.setup import holdout_warnings, random_split, solutions, staged_files
from leaderboard.domain.setup.datasets import split_jobs
from leaderboard.tables import LIST_LABELS, Outline, Question, outline
from leaderboard.web.file_transfers import read_file
from leaderboard.web.organizer import create_split, drafts
from leaderboard.web.organizer.scoring_forms import ColumnsForm, HeaderForm
from leaderboard.web.posts.decorators import form_view
from leaderboard.web.views import get_form_data, show_refusals_on

SOLUTION, DATA_SET = "solution", split_jobs.PURPOSE
PREVIEW = "show_rows"


class FileForm(forms.Form):
    kind = forms.ChoiceField(
        label="What do you have?",
        initial=DATA_SET,
        widget=forms.RadioSelect,
        choices=[
            (DATA_SET, "A data set with answers, which the site will split"),
            (SOLUTION, "A solution: only the test rows’ ids and answers"),
        ],
    )
    file = forms.FileField(
        help_text="CSV, Excel, JSON, Parquet, or a zip with a folder of pictures or sounds for each class."
    )


@form_view
@login_required
def choose_file(request: HttpRequest) -> HttpResponse:
    user = drafts.require_creator(request)
    form = FileForm(*get_form_data(request))
    if into := drafts.find_existing_competition(request):
        del form.fields["kind"]
    if form.is_valid():
        with show_refusals_on(form):
            file = form.cleaned_data["file"]
            if into:
                return create_split.repeat_split(user, into, split_jobs.stage(user, file.name, file))
            if form.cleaned_data["kind"] == DATA_SET:
                staged_id = split_jobs.stage(user, file.name, file)
            else:
                _outline(data := read_file(file))
                staged_id = staged_files.keep(user, SOLUTION, file.name, data)
            return redirect(reverse("create_describe", args=[staged_id], query=request.GET))
    return render(
        request,
        "organizer/create_file.html",
        {"form": form, "within": drafts.find_course(request), "into": into},
    )


@form_view
@login_required
def describe(request: HttpRequest, staged_id: int) -> HttpResponse:
    user = drafts.require_creator(request)
    if (name := split_jobs.get_staged_name(user, staged_id)) is not None:
        return create_split.plan(request, staged_id, name)
    if (staged := staged_files.fetch(user, SOLUTION, staged_id)) is None:
        return drafts.start_again(request)
    header, shape = _header_and_outline(request, staged.data)
    form = drafts.NewSettingsForm(request)
    scoring = ColumnsForm(*get_form_data(request), outline=shape)
    header_line = header.cleaned_data["header_line"] if header.is_valid() else None
    if PREVIEW in request.POST:
        form.errors.clear()  # the settings are not finished yet
    elif not shape.header_doubt and form.is_valid() & scoring.is_valid():
        with show_refusals_on(form):
            given = scoring.solution_files(staged.data, header_line)
            for note in drafts.create(user, form, scoring.choice(), given):
                messages.info(request, note)
            staged_files.discard(user, SOLUTION)
            return redirect("dashboard", form.instance.slug)
    context = {"form": form, "scoring": scoring, "header": header, "outline": shape, "file_name": staged.name}
    if not shape.header_doubt:
        found = _as_understood(scoring, shape, staged.data, header_line)
        context |= found | _arrange_fields(scoring, found.get("asked"))
    return render(request, "organizer/create_describe.html", context)


def _arrange_fields(scoring: ColumnsForm, asked: Question | None) -> dict[str, Any]:
    """A field that few need is in view only while the site asks for it. The title waits for the answer."""
    names = ["id_column", "public_percent", "practice_rows", "answers_later", "baseline", "positive"]
    rest = [*(scoring[name] for name in names), *scoring.further()]
    wanted = asked.setting if asked else None if scoring["id_column"].value() else "id_column"
    if wanted == "lists":
        scoring["lists"].field.widget.choices = [("", "Choose one"), *LIST_LABELS.items()]
    folded = [field for field in rest if field.name != wanted]
    return {
        "shown": [
            *(field for field in rest if field.name == wanted),
            scoring["target_column"],
            scoring["metric"],
        ],
        "folded": folded,
        "is_unfolded": any(field.errors for field in folded),
    }


def _header_and_outline(request: HttpRequest, data: bytes) -> tuple[HeaderForm, Outline]:
    """The header is chosen apart from the rest, since it decides what the columns are called."""
    header = HeaderForm(request.GET if request.GET.get("header_line") else None)
    if header.is_valid():
        with show_refusals_on(header):
            return header, _outline(data, header.cleaned_data["header_line"])
    shape = _outline(data)
    header.initial = {} if shape.header_doubt else {"header_line": shape.header_line or 0}
    return header, shape


def _as_understood(
    scoring: ColumnsForm, shape: Outline, data: bytes, header_line: int | None
) -> dict[str, Any]:
    """Some rows as the form, just as it stands, would have them read. Or else what keeps us from reading them."""
    shown = ColumnsForm({field.name: field.value() for field in scoring}, None, outline=shape)
    if not shown.is_valid():
        return {}
    try:
        given = shown.solution_files(data, header_line)
        solution = solutions.read(given, shown.choice())
    except Refusal as refusal:
        asked = [each for each in refusal.problems if isinstance(each, Question)]
        return {"asked": asked[0]} if asked else {"obstacles": refusal.problems or [refusal.detail]}
    public_rows = solutions.estimate_public_rows(solution, given.public_share)
    is_few = 0 < public_rows < random_split.ENOUGH_PUBLIC_ROWS
    return {
        "understanding": solution.understanding,
        "public_rows": public_rows,
        "few_rows": is_few and holdout_warnings.FEW_ROWS_ADVICE,
    }


def _outline(data: bytes, header_line: int | None = None) -> Outline:
    with refusing_bad_file("This file cannot be read as a table."):
        return outline(data, header_line)
