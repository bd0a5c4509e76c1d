"""The files that students download."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.setup import data_files, offers
from leaderboard.web.forms import FilesField
from leaderboard.web.posts import questions
from leaderboard.web.views import FORM, WRITE, competition_view, go, one, page, posted, refusals_in, reporting


class DataForm(forms.Form):
    offered = FilesField(label="Add files", help_text="A file replaces any other of the same name.")


@competition_view(Action.ORGANIZE, FORM)
def data(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = DataForm(*posted(request))
    if form.is_valid():
        with refusals_in(form):
            offered = {file.name: file for file in form.cleaned_data["offered"]}
            change = data_files.plan_add(viewer.competition, offered, by=viewer.user)
            names = [file.name for file in questions.confirm(request, "Offer the files", change)]
            added = viewer.competition.data_files.filter(name__in=names)
            if held := [status.file.name for status in offers.statuses(added) if status.reasons]:
                messages.warning(request, f"Held back from students: {', '.join(held)}. See why below.")
            else:
                messages.success(request, "The files are on offer.")
            return go(viewer, "data")
    statuses = offers.statuses(viewer.competition.data_files.all())
    return page(request, viewer, "organizer/data.html", form=form, statuses=statuses)


@competition_view(Action.ORGANIZE, WRITE)
def let_through(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The file is on offer."):
        found = one(viewer.competition.data_files.all(), pk)
        questions.confirm(request, "Offer it anyway", data_files.plan_let_through(found, by=viewer.user))
    return go(viewer, "data")


@competition_view(Action.ORGANIZE, WRITE)
def remove(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The file is withdrawn."):
        found = one(viewer.competition.data_files.all(), pk)
        questions.confirm(request, "Withdraw the file", data_files.plan_remove(found, by=viewer.user))
    return go(viewer, "data")
