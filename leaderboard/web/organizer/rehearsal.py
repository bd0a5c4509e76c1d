"""The rehearsal."""

from dataclasses import asdict
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString

from leaderboard.domain import studies
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.studies import rehearsals
from leaderboard.simulations.rehearsal import MODELS_A_STUDENT, MOST_ACCOUNTS, MOST_STUDENTS, Cast, Rehearsal
from leaderboard.web import charts, study_progress
from leaderboard.web.charts import Series, Tone
from leaderboard.web.filters import rough
from leaderboard.web.views import FORM, competition_view, render_page, show_refusals_on


class CastForm(forms.Form):
    submissions = forms.IntegerField(
        label="Submissions per account", min_value=1, max_value=10**10, help_text="In total."
    )
    accounts = forms.IntegerField(label="A cheater’s accounts", min_value=2, max_value=MOST_ACCOUNTS)
    students = forms.IntegerField(
        label="Students or teams", min_value=2, max_value=MOST_STUDENTS, help_text=f"Up to {MOST_STUDENTS}."
    )


@competition_view(Action.ORGANIZE, FORM)
def rehearsal(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    usual = asdict(rehearsals.get_default_cast(competition))
    form = CastForm(request.POST if request.method == "POST" else usual | request.GET.dict())
    cast = Cast(**form.cleaned_data) if form.is_valid() else None
    if cast and request.method == "POST":
        with show_refusals_on(form):
            rehearsals.request_rehearsal(competition, cast, by=viewer.user)
            return redirect(f"{request.path}?{urlencode(asdict(cast))}")
    study = studies.find_study(rehearsals.build_question(competition, cast)) if cast else None
    if answer := study_progress.poll(request, study):
        return answer
    played = rehearsals.load_result(study)
    has_private_rows = public_facts.get_holdout(competition).has_private_rows
    is_roster_only = competition.access == competition.Access.ROSTER
    return render_page(
        request,
        viewer,
        "organizer/rehearsal.html",
        form=form,
        played=played,
        advice=played
        and rehearsals.write_advice(played, has_private_rows=has_private_rows, is_roster_only=is_roster_only),
        chart=played and _chart(played, public_facts.get_metric_type(competition).title),
        models=MODELS_A_STUDENT,
        **study_progress.build_context(study),
    )


def _chart(played: Rehearsal, metric: str) -> SafeString:
    end = played.gains[-1]
    lines = [
        ("If exact scores were shown", "exact", Tone.WARNING),
        (f"With {played.facts.cast.accounts} accounts", "unlinked", Tone.SECOND),
        ("With one account", "ladder", Tone.ACCENT),
    ]
    series = [
        Series(name, [(0, 0), *((gain.submissions, getattr(gain, key)) for gain in played.gains)], tone=tone)
        for name, key, tone in lines
    ]
    need = [(0, played.last_need), (end.submissions, played.last_need)]
    ends = "; ".join(f"{name}: {rough(getattr(end, key))}" for name, key, _ in lines)
    return charts.draw_xy(
        [*series, Series("A real improvement", need, dashed=True, tone=Tone.INK)],
        x_title="Submissions of each account",
        y_title=f"Gain in {metric}",
        x_ticks=range(0, end.submissions + 1, max(1, end.submissions // 8)),
        legend_at_bottom_columns=2,
        description=f"What a student gains by guessing. After {end.submissions}, {ends}.",
    )
