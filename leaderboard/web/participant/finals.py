"""Choosing finals, and handing in a report."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from django import forms
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse

from leaderboard import wording
from leaderboard.domain.core import locks, participation
from leaderboard.domain.core.errors import Refusal, not_found
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.ending import finals, reports
from leaderboard.models import Report
from leaderboard.web import transfers
from leaderboard.web.participant.situation import situation
from leaderboard.web.posts import questions, stale
from leaderboard.web.views import WRITE, competition_view, go, page, paged, reporting, signed_in


class ReportForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)


class SwapForm(forms.Form):
    """One button holds both ids: "PUT_IN" or "PUT_IN:TAKE_OUT"."""

    swap = forms.RegexField(r"^[0-9]{1,18}(:[0-9]{1,18})?$")


@competition_view(Action.TAKE_PART)
def show(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition, entrant = viewer.competition, viewer.entrant
    selection = finals.selection(competition, entrant, viewer.student) if entrant else None
    others = (
        finals.candidates(competition, selection.finalist).exclude(pk__in=selection.ids)
        if selection
        else None
    )
    author = entrant if competition.asks_for_report else None
    return page(
        request,
        viewer,
        "participant/finals.html",
        situation=situation(viewer),
        selection=selection,
        rows=() if others is None else paged(request, others.select_related("competition").order_by("-pk")),
        handed=reports.of(competition, author) if author else [],
        earlier=reports.earlier_versions(competition, author) if author else [],
        report_limit=reports.MAX_BYTES,
    )


@competition_view(Action.TAKE_PART, WRITE)
def swap(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = SwapForm(request.POST)
    with reporting(request, "Your graded files are saved."):
        if not form.is_valid():
            raise Refusal("invalid", "Choose a submission with one of the buttons.")
        put_in, _, take_out = form.cleaned_data["swap"].partition(":")
        with _minding_newer_picks(request, viewer, "Change the graded files") as at:
            finals.swap(
                viewer.competition, signed_in(request), put_in=int(put_in), take_out=int(take_out or 0), at=at
            )
    return go(viewer, "finals")


@competition_view(Action.TAKE_PART, WRITE)
def reset(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with (
        reporting(request, "Your graded files follow your uploads again."),
        _minding_newer_picks(request, viewer, "Forget the picks") as at,
    ):
        finals.choose(viewer.competition, signed_in(request), [], at)
    return go(viewer, "finals")


@contextmanager
def _minding_newer_picks(request: HttpRequest, viewer: Viewer, deed: str) -> Iterator[datetime]:
    """Asks if the block undoes a pick that the page did not show. Gives the time before any wait for the lock."""
    at = transfers.received_at(request)
    with transaction.atomic():
        entrant = locks.pool_of(
            viewer.competition, participation.require_student(viewer.competition, signed_in(request))
        )
        before = finals.selection(viewer.competition, entrant)
        yield at
        after = finals.selection(viewer.competition, entrant)
        if before and after and not before.picked_ids <= after.picked_ids:
            questions.ask(request, deed, *stale.overwritten(request, "picks", before.as_shown))


@competition_view(Action.COMPETE, WRITE)
def hand_in_report(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = ReportForm(request.POST, request.FILES)
    with reporting(request, "Your report is handed in."):
        if not form.is_valid():
            raise Refusal("invalid", "Choose a file first.")
        upload = transfers.report_from(request, form.cleaned_data["file"])
        confirm = partial(_ask_before_replacing, request, viewer, upload.file_name)
        reports.hand_in(viewer.competition, signed_in(request), upload, confirm)
    return go(viewer, "finals")


def _ask_before_replacing(
    request: HttpRequest, viewer: Viewer, name: str, replacement: reports.Replacement
) -> None:
    """Replacing one's own report needs no question, as long as it is kept."""

    def describe(report: Report) -> str:
        sender = "you" if report.sender == viewer.student else report.sender or "your team"
        at = wording.moment(report.received_at, viewer.competition.zone)
        return f"{report.file_name}, which {sender} handed in on {at}"

    deleted = [each.report for each in replacement.deleted]
    said = [
        f"Your file {name} will be graded in place of {describe(report)}."
        + ("" if report.key in {each.key for each in deleted} else " That one stays as an earlier version.")
        for report in (each.report for each in replacement.replaced)
        if report.sender != viewer.student
    ]
    if deleted:
        listed = wording.first_few([describe(report) for report in deleted], 5)
        said.append(
            f"There is no room for every earlier version, so this deletes {listed}. "
            "To keep a copy, cancel and download it first."
        )
    questions.ask(request, "Replace the report", *said)


@competition_view(Action.TAKE_PART)
def report_file(request: HttpRequest, viewer: Viewer) -> FileResponse:
    competition = viewer.competition
    _, entrant = participation.require(competition, signed_in(request))
    versions = [*reports.of(competition, entrant), *reports.earlier_versions(competition, entrant)]
    wanted = [each.report for each in versions if request.GET.get("id") in (None, str(each.report.pk))]
    if not wanted:
        raise not_found("report")
    return transfers.report_file(wanted[0])
