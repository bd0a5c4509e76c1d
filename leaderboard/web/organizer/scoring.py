"""The solution, the rule and the benchmarks."""

import io
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.scoring import further_metrics, public_facts, unsealing, vault
from leaderboard.domain.setup import benchmarks, cautions, holdouts
from leaderboard.domain.setup.datasets import earlier, jobs
from leaderboard.web.organizer import create_split
from leaderboard.web.organizer.scoring_forms import (
    BenchmarkForm,
    RuleForm,
    StartOverForm,
    fitting_step,
    values_like,
)
from leaderboard.web.posts import questions, stale
from leaderboard.web.transfers import attachment, contents
from leaderboard.web.views import (
    WRITE,
    competition_view,
    go,
    one,
    page,
    posted,
    refusals_in,
    reporting,
    signed_in,
)


@competition_view(Action.ORGANIZE)
def scoring(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return _page(request, viewer)


@competition_view(Action.ORGANIZE, WRITE)
def change_rule(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = RuleForm(*posted(request))
    if form.is_valid():
        with refusals_in(form):
            change = holdouts.plan_change_rule(viewer.competition, **form.cleaned_data, by=viewer.user)
            replaced = stale.overwritten(request, "rule", holdouts.describe_rule(viewer.competition))
            questions.confirm(request, "Save the rule", change, *replaced)
            messages.success(request, "The rule and the step are saved.")
            return go(viewer, "scoring")
    return _page(request, viewer, rule_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def start_over(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = StartOverForm(*posted(request), initial=values_like(viewer.competition))
    if form.is_valid():
        with refusals_in(form):
            data, choice = contents(form.cleaned_data["solution"]), form.choice()
            if earlier.is_data_set(viewer.competition, data):
                user, name = signed_in(request), form.cleaned_data["solution"].name
                return create_split.repeat(user, viewer.competition, jobs.stage(user, name, io.BytesIO(data)))
            given = form.solution_files(data, form.cleaned_data["header_line"])
            step = fitting_step(viewer.competition, form.cleaned_data["step"], choice)
            change = holdouts.plan_start_over(viewer.competition, given, choice, step=step, by=viewer.user)
            notes = questions.confirm(request, "Replace the solution", change)
            messages.success(request, " ".join(["The solution is replaced.", *notes]))
            return go(viewer, "scoring")
    return _page(request, viewer, solution_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def download_solution(request: HttpRequest, viewer: Viewer) -> FileResponse:
    return attachment(io.BytesIO(unsealing.solution_file(viewer.competition, by=viewer.user)), "solution.csv")


@competition_view(Action.ORGANIZE, WRITE)
def add_benchmark(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = BenchmarkForm(*posted(request))
    if form.is_valid():
        with refusals_in(form):
            name, file = form.cleaned_data["name"], form.cleaned_data["predictions"]
            benchmarks.add(viewer.competition, name, contents(file), by=viewer.user)
            messages.success(request, "The benchmark is on the board.")
            return go(viewer, "scoring")
    return _page(request, viewer, benchmark_form=form)


@competition_view(Action.ORGANIZE, WRITE)
def remove_benchmark(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The benchmark is off the board."):
        found = one(viewer.competition.benchmarks.all(), pk)
        questions.confirm(request, "Remove the benchmark", benchmarks.plan_remove(found, by=viewer.user))
    return go(viewer, "scoring")


def _page(request: HttpRequest, viewer: Viewer, **forms: Any) -> HttpResponse:
    competition = viewer.competition
    holdout = public_facts.holdout(competition)
    blank = {
        "rule_form": RuleForm(initial={"rule": competition.rule, "step": competition.step}),
        "solution_form": StartOverForm(initial=values_like(competition)),
        "benchmark_form": BenchmarkForm(),
    }
    return page(
        request,
        viewer,
        "organizer/scoring.html",
        holdout=holdout,
        sealed=vault.record(holdout),
        awaited=len(vault.labels(holdout).awaited) if holdout.awaits_answers else 0,
        layout=public_facts.layout(holdout),
        rule=public_facts.rule(competition),
        further_metrics=further_metrics.offered(competition, public_facts.layout(holdout)),
        cautions=cautions.about(competition),
        rule_as_shown=holdouts.describe_rule(competition),
        is_frozen=holdouts.is_frozen(competition),
        **blank | forms,
    )
