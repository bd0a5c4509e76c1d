"""From a staged data set to a draft: check the reading, wait for the split, see its warnings, give a title."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRefresh

from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.setup import holdout_warnings, holdouts
from leaderboard.domain.setup.datasets import previous_split, split_jobs
from leaderboard.domain.setup.datasets.plan import ID_COLUMN
from leaderboard.domain.setup.datasets.split_files import Summary
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import Competition, User
from leaderboard.tables import Reading, class_folders, outline_of_data_set
from leaderboard.web.organizer import drafts
from leaderboard.web.organizer.data_set_form import DataSetForm, ReadingForm
from leaderboard.web.organizer.scoring_forms import choose_step
from leaderboard.web.posts.decorators import form_view
from leaderboard.web.views import get_form_data, get_user, show_refusals_on


def repeat_split(user: User, into: Competition, staged_id: int) -> HttpResponse:
    """Split a data set for a competition that exists. The plan is shown first, unless its last one fits as it is."""
    holdouts.require_replaceable(into)
    route = "create_describe"
    table = split_jobs.preview(user, Reading()).table
    shape = outline_of_data_set(table)
    if into.split_plan:
        again = previous_split.reuse_plan(into, shape, Reading(table.header_line))
        if {*again.targets} <= {*shape.columns}:
            split_jobs.start(user, staged_id, again)
            route = "create_split"
    return redirect(reverse(route, args=[staged_id], query={"into": into.slug}))


def plan(request: HttpRequest, staged_id: int, file_name: str) -> HttpResponse:
    user = get_user(request)
    tried = split_jobs.get_state(user, staged_id)
    reading, preview = Reading(), None
    reading_form = ReadingForm(request.GET if "header_line" in request.GET else None)
    if reading_form.is_valid():
        with show_refusals_on(reading_form):
            preview = split_jobs.preview(user, reading_form.reading())
            reading = reading_form.reading()
    preview = preview or split_jobs.preview(user, reading)
    table, shape = preview.table, outline_of_data_set(preview.table)
    if not reading_form.is_bound:
        reading_form = ReadingForm(
            initial={"header_line": table.header_line, "encoding": table.form.encoding}
        )
    into, start = drafts.find_existing_competition(request), tried.plan if tried else None
    if into and not start:
        start = previous_split.reuse_plan(into, shape, reading)
    form = DataSetForm(*get_form_data(request), outline=shape, is_whole=preview.is_whole, earlier=start)
    if form.is_valid() and not reading_form.errors:
        with show_refusals_on(form):
            # What was shown is what is split, even where the whole file would suggest another header.
            split_jobs.start(user, staged_id, form.plan(Reading(table.header_line, reading.encoding)))
            return redirect(_address("create_split", request, staged_id))
    context = {
        "form": form,
        "into": into,
        "is_second_try": start is not None,
        "reading": reading_form,
        "outline": shape,
        "preview": preview,
        "file_name": file_name,
        "is_folders": table.form.format == class_folders.FORMAT,
        "refused": tried.outcome if tried and not form.is_bound else None,
    }
    return render(request, "organizer/create_plan.html", context)


@form_view
@login_required
def result(request: HttpRequest, staged_id: int) -> HttpResponse:
    user = drafts.require_creator(request)
    if (file_name := split_jobs.get_staged_name(user, staged_id)) is None:
        return drafts.start_again(request)
    state, back = split_jobs.get_state(user, staged_id), _address("create_describe", request, staged_id)
    if "poll" in request.GET and (state is None or state.outcome):
        return HttpResponseClientRefresh()
    context: dict[str, Any] = {"state": state, "file_name": file_name, "back": back}
    context["into"] = into = drafts.find_existing_competition(request)
    if state and not state.outcome:
        template = "_split_progress.html" if "poll" in request.GET else "create_waiting.html"
        response = render(request, f"organizer/{template}", context)
        add_never_cache_headers(response)
        return response
    if not (state and state.outcome and (summary := state.outcome.summary)):
        return redirect(back)
    context["few_rows"] = summary.has_few_public_rows and holdout_warnings.FEW_ROWS_ADVICE
    if into:
        return _replace_data(request, into, state, summary, context)
    form = drafts.NewSettingsForm(request)
    if form.is_valid():
        with show_refusals_on(form):
            given = _solution(request, state, summary)
            notes = drafts.create(user, form, state.plan.choice, given)
            for note in notes:
                if note not in summary.notes:
                    messages.info(request, note)
            split_jobs.add_data_files(user, state.id, form.instance)
            return redirect("dashboard", form.instance.slug)
    return render(request, "organizer/create_result.html", context | {"form": form, "summary": summary})


def _replace_data(
    request: HttpRequest,
    into: Competition,
    state: split_jobs.State,
    summary: Summary,
    context: dict[str, Any],
) -> HttpResponse:
    """This page is the question, so it shows the effects itself."""
    user, choice = get_user(request), state.plan.choice
    try:
        step = choose_step(into, holdouts.get_chosen_step(into), choice)
        change = holdouts.plan_start_over(
            into, _solution(request, state, summary), choice, step=step, by=user
        )
        context["effects"] = change.effects
        if request.method == "POST":
            change.apply()
            split_jobs.add_data_files(user, state.id, into)
            messages.success(
                request, f"The solution is replaced, and so are {' and '.join(summary.offered)}."
            )
            return redirect("scoring", into.slug)
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "organizer/create_result.html", context | {"summary": summary})


def _solution(request: HttpRequest, state: split_jobs.State, summary: Summary) -> SolutionFiles:
    if request.method == "POST" and request.POST.get("split") != str(state.id):
        raise conflict(
            "split_changed",
            "The data set was split again meanwhile. Check the new split below, and try again.",
        )
    return SolutionFiles(
        split_jobs.get_solution(get_user(request), state.id),
        id_column=ID_COLUMN,
        target_column=summary.targets,
        group_column=summary.group,
        positive=state.plan.positive,
        lists=state.plan.lists,
        by_line=state.plan.by_line,
    )


def _address(route: str, request: HttpRequest, staged_id: int) -> str:
    """The query says what it is for and how the file is read."""
    return reverse(route, args=[staged_id], query=request.GET)
