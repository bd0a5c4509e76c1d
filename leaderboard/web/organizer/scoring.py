"""The solution, the rule and the benchmarks."""

import io
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.scoring import further_metrics, holdout_labels, organizer_access, public_facts
from leaderboard.domain.setup import benchmarks, holdout_warnings, holdouts
from leaderboard.domain.setup.datasets import previous_split, split_jobs
from leaderboard.domain.setup.random_split import ENOUGH_PUBLIC_ROWS
from leaderboard.models import Competition
from leaderboard.web.file_transfers import read_file, send_attachment
from leaderboard.web.organizer import create_split
from leaderboard.web.organizer.scoring_forms import (
    BenchmarkForm,
    RuleForm,
    StartOverForm,
    choose_step,
    get_initial_values,
)
from leaderboard.web.posts import confirmations, edit_conflicts
from leaderboard.web.views import (
    WRITE,
    competition_view,
    get_form_data,
    get_or_404,
    get_user,
    redirect_to,
    render_page,
    report_outcome,
    show_refusals_on,
)


@competition_view(Action.ORGANIZE)
def scoring(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return _page(request, viewer)


@competition_view(Action.ORGANIZE, WRITE)
def change_rule(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = RuleForm(*get_form_data(request), competition=viewer.competition)
    if form.is_valid():
        with show_refusals_on(form):
            change = holdouts.plan_change_rule(viewer.competition, **form.cleaned_data, by=viewer.user)
            replaced = edit_conflicts.describe_overwrites(
                request, "rule", holdouts.describe_rule(viewer.competition)
            )
            confirmations.confirm(request, "Save the rule", change, *replaced)
            messages.success(request, "The rule and the step are saved.")
            return redirect_to(viewer, "scoring")
    return _page(request, viewer, rule_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def start_over(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = StartOverForm(*get_form_data(request), initial=get_initial_values(viewer.competition))
    if form.is_valid():
        with show_refusals_on(form):
            data, choice = read_file(form.cleaned_data["solution"]), form.choice()
            if previous_split.is_data_set(viewer.competition, data):
                user, name = get_user(request), form.cleaned_data["solution"].name
                return create_split.repeat_split(
                    user, viewer.competition, split_jobs.stage(user, name, io.BytesIO(data))
                )
            given = form.solution_files(data, form.cleaned_data["header_line"])
            step = choose_step(viewer.competition, form.cleaned_data["step"], choice)
            change = holdouts.plan_start_over(viewer.competition, given, choice, step=step, by=viewer.user)
            notes = confirmations.confirm(request, "Replace the solution", change)
            messages.success(request, " ".join(["The solution is replaced.", *notes]))
            return redirect_to(viewer, "scoring")
    return _page(request, viewer, solution_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def download_solution(request: HttpRequest, viewer: Viewer) -> FileResponse:
    return send_attachment(
        io.BytesIO(organizer_access.export_solution(viewer.competition, by=viewer.user)), "solution.csv"
    )


@competition_view(Action.ORGANIZE, WRITE)
def add_benchmark(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = BenchmarkForm(*get_form_data(request))
    if form.is_valid():
        with show_refusals_on(form):
            name, file = form.cleaned_data["name"], form.cleaned_data["predictions"]
            benchmarks.add(viewer.competition, name, read_file(file), by=viewer.user)
            messages.success(request, "The benchmark is added.")
            return redirect_to(viewer, "scoring")
    return _page(request, viewer, benchmark_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def remove_benchmark(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with report_outcome(request, "The benchmark is removed."):
        found = get_or_404(viewer.competition.benchmarks.all(), pk)
        confirmations.confirm(request, "Remove the benchmark", benchmarks.plan_remove(found, by=viewer.user))
    return redirect_to(viewer, "scoring")


def _list_finer_steps(competition: Competition) -> list[tuple[float, float]]:
    """The score from which each applies, and the step."""
    grid, sign = competition.grid, -1 if public_facts.get_metric_type(competition).higher_is_better else 1
    return [((grid.perfect or 0) + sign * band.within, band.step) for band in grid.bands]


def _page(request: HttpRequest, viewer: Viewer, **forms: Any) -> HttpResponse:
    competition = viewer.competition
    holdout = public_facts.get_holdout(competition)
    blank = {
        "rule_form": RuleForm(competition=competition),
        "solution_form": StartOverForm(initial=get_initial_values(competition)),
        "benchmark_form": BenchmarkForm(),
    }
    sealed = holdout_labels.get_sealed_holdout(holdout)
    return render_page(
        request,
        viewer,
        "organizer/scoring.html",
        holdout=holdout,
        sealed=sealed,
        awaited=len(holdout_labels.load_labels(holdout).awaited) if holdout.awaits_answers else 0,
        layout=public_facts.get_layout(holdout),
        rule=public_facts.build_rule(competition),
        further_metrics=further_metrics.list_offered(competition, public_facts.get_layout(holdout)),
        cautions=holdout_warnings.list_warnings(competition, with_size=False),
        few_rows=0 < sealed.public_rows < ENOUGH_PUBLIC_ROWS and holdout_warnings.FEW_ROWS_ADVICE,
        finer_steps=_list_finer_steps(competition),
        rule_as_shown=holdouts.describe_rule(competition),
        is_frozen=holdouts.is_frozen(competition),
        **blank | forms,
    )
