"""The lab. A run's address holds its whole setup; only a POST starts one."""

import io
from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from leaderboard.domain import studies
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.models import Study
from leaderboard.simulations.lab import catalogue, presets, snippets
from leaderboard.simulations.lab.catalogue import ANALYSTS, MECHANISMS, BadSetup, Setup
from leaderboard.simulations.lab.experiments import Outcome
from leaderboard.tables import write_csv
from leaderboard.web import file_transfers, study_progress
from leaderboard.web.participant import lab_figures
from leaderboard.web.posts.decorators import form_view
from leaderboard.web.views import FORM, READ, get_public_url, get_user


class SetupForm(forms.Form):
    analyst = forms.ChoiceField(
        label="Strategy", choices={name: analyst.title for name, analyst in ANALYSTS.items()}
    )
    mechanism = forms.ChoiceField(label="Protection", choices=MECHANISMS)
    rows = forms.IntegerField(
        label="Test rows",
        min_value=catalogue.LEAST_ROWS,
        max_value=catalogue.MOST_ROWS,
        help_text=f"{catalogue.LEAST_ROWS} to {catalogue.MOST_ROWS:,}",
    )
    queries = forms.IntegerField(
        label="Queries",
        min_value=catalogue.LEAST_QUERIES,
        max_value=catalogue.MOST_QUERIES,
        help_text=f"Scores asked for: {catalogue.LEAST_QUERIES} to {catalogue.MOST_QUERIES:,}",
    )
    seed = forms.IntegerField(
        min_value=0, max_value=catalogue.MOST_SEED, help_text="Another seed gives other data"
    )

    def setup(self) -> Setup | None:
        try:
            return Setup(**self.cleaned_data) if self.is_valid() else None
        except BadSetup as bad:
            self.add_error(None, str(bad))
            return None


@login_required
@require_http_methods(list(READ))
def index(request: HttpRequest) -> HttpResponse:
    return _index(request, SetupForm(initial=asdict(presets.PRESETS[0].setup)))


@form_view
@login_required
@require_http_methods(list(FORM))
def run(request: HttpRequest) -> HttpResponse:
    form = SetupForm(request.POST if request.method == "POST" else request.GET)
    setup = form.setup()
    if setup is None:
        return _index(request, form, status=400)
    if request.method == "POST":
        try:
            studies.request_study(_question(setup), by=get_user(request))
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
            return _index(request, form, status=refusal.status)
        return redirect(_address("lab_run", setup))
    study = studies.find_study(_question(setup))
    if answer := study_progress.poll(request, study):
        return answer
    outcome = studies.load_result(study, Outcome)
    shown = {
        "setup": setup,
        "fields": asdict(setup),
        "mechanism": MECHANISMS[setup.mechanism],
        "preset": presets.matching(setup),
        "figures": outcome and lab_figures.Figures(setup, outcome),
        "code": snippets.code(setup),
        "link": get_public_url(request) + _address("lab_run", setup),
        "csv": _address("lab_csv", setup),
    }
    return render(request, "lab/run.html", _chooser(form) | shown | study_progress.build_context(study))


@login_required
@require_http_methods(list(READ))
def numbers(request: HttpRequest) -> HttpResponseBase:
    form = SetupForm(request.GET)
    setup = form.setup()
    if setup is None:
        return _index(request, form, status=400)
    outcome = studies.load_result(studies.find_study(_question(setup)), Outcome)
    if outcome is None:
        raise conflict("not_run", "This experiment has no numbers yet. Run it in the lab first.")
    table = write_csv(*lab_figures.build_table(outcome))
    return file_transfers.send_attachment(io.BytesIO(table), f"{setup.analyst}-{setup.mechanism}.csv")


def _question(setup: Setup) -> studies.Question:
    return studies.Question(Study.Kind.LAB, setup)


def _address(route: str, setup: Setup) -> str:
    return f"{reverse(route)}?{urlencode(asdict(setup))}"


def _index(request: HttpRequest, form: SetupForm, status: int = 200) -> HttpResponse:
    tiles = [(each, _address("lab_run", each.setup), asdict(each.setup)) for each in presets.PRESETS]
    return render(request, "lab/index.html", _chooser(form) | {"presets": tiles}, status=status)


def _chooser(form: SetupForm) -> dict[str, Any]:
    pairs = [(each, [MECHANISMS[name] for name in each.mechanisms]) for each in ANALYSTS.values()]
    return {"form": form, "analysts": pairs, "most_work": catalogue.MOST_WORK}
