"""Checking that a team's code makes its predictions. Assistants do it too, and are shown nothing sealed."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.ending import hand_ins
from leaderboard.domain.grading import marks, reproductions
from leaderboard.web.posts import questions
from leaderboard.web.transfers import predictions_in
from leaderboard.web.views import FORM, WRITE, competition_view, go, page, posted, refusals_in, reporting

_VERDICTS = {"yes": True, "no": False, "none": None}


class RunForm(forms.Form):
    file = forms.FileField(
        label="The predictions that your run wrote",
        allow_empty_file=True,
        help_text="It is no submission: it costs no slot, and the team does not see it.",
    )


@competition_view(Action.ASSIST, FORM)
def show(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    competition, form = viewer.competition, RunForm(*posted(request))
    paper = marks.one(marks.papers_for(viewer), pk)
    if form.is_valid():
        with refusals_in(form):
            data = predictions_in(form.cleaned_data["file"], competition)
            questions.confirm(request, "Compare", reproductions.plan_upload_run(viewer, pk, data))
            messages.success(request, "Your run is compared with the team’s files below.")
            return go(viewer, "reproduction", pk)
    given = reproductions.verdicts(competition)
    verdict = reproductions.verdict_of(paper.team, given)
    return page(
        request,
        viewer,
        "organizer/reproduction.html",
        form=form,
        paper=paper,
        team_names=marks.team_names([paper]),
        members=[
            (part, given.get(part.student_id)) for part in marks.members(competition, [paper])[paper.id]
        ],
        earlier=hand_ins.replaced_of(competition, paper.team, paper.team.people),
        has_predictions=hand_ins.nameable(competition, paper.team.people).exists(),
        run=reproductions.latest_run(viewer, paper),
        knows_what_counts=reproductions.knows_what_counts(viewer),
        verdict=verdict,
        is_outdated=verdict and reproductions.is_outdated(competition, paper, verdict),
        differs=len({row.is_reproduced if (row := given.get(each)) else None for each in paper.team.people})
        > 1,
        longest_note=reproductions.LONGEST_NOTE,
    )


@competition_view(Action.ASSIST, WRITE)
def record(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    chosen = request.POST.get("verdict", "")
    with reporting(request, f"Recorded: {reproductions.words(_VERDICTS.get(chosen))}."):
        if chosen not in _VERDICTS:
            raise Refusal("invalid", "Choose a verdict with one of the buttons.")
        change = reproductions.plan_record(viewer, pk, _VERDICTS[chosen], request.POST.get("note", ""))
        questions.confirm(request, "Change the verdict", change)
    return go(viewer, "reproduction", pk)
