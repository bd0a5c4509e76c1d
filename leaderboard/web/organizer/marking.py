"""The list of hand-ins, and marking them, one after another or from a file. Assistants do it too."""

import codecs
import io
from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse

from leaderboard import wording
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.ending import hand_ins
from leaderboard.domain.grading import mark_sheets, marks, publishing, reproductions
from leaderboard.domain.grading.marks import Given, Paper
from leaderboard.web.posts import questions, stale
from leaderboard.web.transfers import attachment, contents, handed_file
from leaderboard.web.views import (
    FORM,
    WRITE,
    competition_view,
    go,
    page,
    paged,
    posted,
    refusals_in,
    reporting,
)

PAGE_SIZE = 100


class MarkForm(forms.Form):
    comment = forms.CharField(
        required=False,
        max_length=marks.LONGEST_COMMENT,
        widget=forms.Textarea(attrs={"rows": 6}),
        help_text="Students read it once grades are published.",
    )

    def __init__(self, data: Any, paper: Paper, out_of: float) -> None:
        given = paper.shared
        super().__init__(
            data, initial={"mark": f"{given.mark:.15g}", "comment": given.comment} if given else {}
        )
        self.fields["mark"] = forms.FloatField(
            label=f"Mark, out of {out_of:g}", min_value=0, max_value=out_of
        )
        self.fields["mark"].widget.attrs["autofocus"] = True
        self.order_fields(["mark"])


class ImportForm(forms.Form):
    file = forms.FileField(
        label="File of marks", help_text="CSV or Excel, with the columns email, mark and comment."
    )
    column = forms.CharField(
        label="Column of the marks", required=False, max_length=200, help_text="Only if it has another name."
    )


@competition_view(Action.ASSIST, FORM)
def listing(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = ImportForm(*posted(request))
    if form.is_valid():
        with refusals_in(form):
            data = contents(form.cleaned_data["file"])
            change = mark_sheets.plan_import(viewer, data, column=form.cleaned_data["column"])
            marked = questions.confirm(request, "Import the marks", change)
            done = f"Imported the marks of {wording.count(marked, 'student')}."
            messages.success(request, done if marked else "The file has only marks that are given already.")
            return go(viewer, "marks")
    papers = marks.papers_for(viewer)
    ordered = sorted(papers, key=lambda paper: not (paper.is_expected or paper.marks))
    rows, given = paged(request, ordered, PAGE_SIZE), reproductions.verdicts(viewer.competition)
    return page(
        request,
        viewer,
        "organizer/marks.html",
        form=form,
        rows=rows,
        people=marks.members(viewer.competition, list(rows)),
        team_names=marks.team_names(list(rows)),
        verdicts={paper.id: reproductions.verdict_of(paper.team, given) for paper in rows},
        **_progress(viewer, papers, None),
    )


def _progress(viewer: Viewer, papers: list[Paper], current: Paper | None) -> dict[str, Any]:
    return {
        "out_of": marks.out_of(viewer.competition),
        "is_published": bool(publishing.published_at(viewer.competition)),
        "expected": sum(paper.is_expected for paper in papers),
        "awaited": sum(paper.is_awaited for paper in papers),
        "following": marks.next_after(papers, current),
    }


@competition_view(Action.ASSIST, FORM)
def mark(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    papers = marks.papers_for(viewer)
    paper = marks.one(papers, pk)
    form = MarkForm(posted(request)[0], paper, marks.require_out_of(viewer.competition))
    if form.is_valid():
        with refusals_in(form):
            newer = [_NEWER[name] for name in stale.differing(request, "paper", _as_shown(paper)) or ()]
            questions.confirm(
                request, "Save the mark", marks.plan_give(viewer, pk, Given(**form.cleaned_data)), *newer
            )
            following = marks.next_after(papers, paper)
            rest = "" if following else " No report awaits a mark."
            messages.success(request, f"{paper.team.name} has {form.cleaned_data['mark']:g}.{rest}")
            return go(viewer, "mark", following.id) if following else go(viewer, "marks")
    return page(
        request,
        viewer,
        "organizer/mark.html",
        form=form,
        paper=paper,
        earlier=hand_ins.replaced_of(viewer.competition, paper.team, paper.team.people),
        team_names=marks.team_names([paper]),
        members=marks.members(viewer.competition, [paper])[paper.id],
        as_shown=_as_shown(paper),
        **_progress(viewer, papers, paper),
    )


_NEWER = {
    "reports": "The team has handed in something new since you opened this page.",
    "members": "The team’s members have changed since you opened this page.",
    "marks": "Someone else has marked this team since you opened this page.",
}


def _as_shown(paper: Paper) -> stale.Values:
    return {
        "reports": str([each.version.received_at for each in paper.handed]),
        "members": str(paper.team.people),
        "marks": str([(person, each.mark, each.comment) for person, each in paper.marks.items()]),
    }


@competition_view(Action.ASSIST, WRITE)
def unmark(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The team has no mark now."):
        questions.confirm(request, "Remove the mark", marks.plan_give(viewer, pk, None))
    return go(viewer, "marks")


@competition_view(Action.ASSIST)
def report(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    return handed_file(marks.version(viewer, pk))


@competition_view(Action.ASSIST, WRITE)
def sheet(request: HttpRequest, viewer: Viewer) -> FileResponse:
    data = codecs.BOM_UTF8 + mark_sheets.sheet(viewer)  # or Excel garbles names
    return attachment(io.BytesIO(data), f"{viewer.competition.slug}-marks.csv")
