"""Importing a class list."""

from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action, AnyViewer
from leaderboard.domain.people import duplicate_students, roster, roster_import
from leaderboard.domain.setup import staged_files
from leaderboard.tables import CODE_PAGES
from leaderboard.web.file_transfers import read_file
from leaderboard.web.views import (
    FORM,
    competition_view,
    get_form_data,
    get_url,
    get_user,
    redirect_to,
    render_page,
    report_refusal,
    show_refusals_on,
)

_ENCODINGS = {"UTF-8": "Unicode", **CODE_PAGES}


class RosterForm(forms.Form):
    file = forms.FileField(
        label="Roster file",
        required=False,
        help_text="A gradebook export from Canvas or Moodle, or any CSV or workbook with a column of e-mail addresses.",
    )
    text = forms.CharField(
        label="Or paste e-mail addresses", required=False, widget=forms.Textarea({"rows": 4})
    )
    domain = forms.CharField(
        label="E-mail domain",
        required=False,
        max_length=200,
        help_text="Only for a list of logins: with example.edu, “ada” is ada@example.edu.",
    )

    def clean(self) -> None:
        if bool(self.cleaned_data.get("file")) == bool(self.cleaned_data.get("text")) and not self.errors:
            raise forms.ValidationError("Choose a file or paste addresses, one or the other.")

    def source(self) -> tuple[str, bytes]:
        file = self.cleaned_data["file"]
        return (
            (file.name, read_file(file)) if file else ("the pasted list", self.cleaned_data["text"].encode())
        )


@competition_view(Action.ORGANIZE, FORM)
def choose(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    form = RosterForm(*get_form_data(request))
    if form.is_valid():
        with show_refusals_on(form):
            (name, data), domain = form.source(), form.cleaned_data["domain"]
            roster_import.compare(viewer.course, data, domain=domain)  # so that a refusal lands on this form
            staged_id = staged_files.keep(get_user(request), _purpose(viewer), name, data)
            preview_at = get_url(viewer, "preview_roster", staged_id)
            return redirect(f"{preview_at}?{urlencode({'domain': domain})}" if domain else preview_at)
    return render_page(request, viewer, "organizer/roster_file.html", form=form)


@competition_view(Action.ORGANIZE, FORM)
def preview(request: HttpRequest, viewer: AnyViewer, staged_id: int) -> HttpResponse:
    course, user = viewer.course, get_user(request)
    staged = staged_files.fetch(user, _purpose(viewer), staged_id)
    if staged is None:
        messages.warning(request, "That list has been imported or replaced. Choose a file to import another.")
        return redirect_to(viewer, "import_roster")
    # These are in the address, to which the confirmation is posted too.
    domain, chosen = request.GET.get("domain", ""), request.GET.get("encoding", "")
    names = request.GET.getlist("names")[:2]
    encoding = chosen if chosen in _ENCODINGS else "UTF-8"
    try:
        compared = roster_import.compare(course, staged.data, domain=domain, encoding=encoding, names=names)
    except Refusal:
        if encoding == "UTF-8":
            raise
        report_refusal(request, f"The list cannot be read as {encoding}. Choose another encoding.")
        return redirect(f"{request.path}?{urlencode({'domain': domain})}")
    if request.method == "POST":
        drop, digest = "drop" in request.POST, request.POST.get("digest", "")
        try:
            messages.success(
                request, roster_import.plan_import(compared, drop=drop, by=user, digest=digest).apply()
            )
        except Refusal as refusal:
            report_refusal(request, refusal)
            return redirect(request.get_full_path())
        staged_files.discard(user, _purpose(viewer))
        invites_next = (
            compared.adds
            and roster.list_never_signed_in(course).exists()
            and not duplicate_students.find_duplicates(course)
        )
        return redirect_to(viewer, "invitations" if invites_next else "people")
    if chosen in _ENCODINGS and chosen != compared.encoding:
        messages.warning(request, f"The list cannot be read as {chosen}.")
    is_in_doubt = compared.encoding in _ENCODINGS and not staged.data.isascii()
    effects = with_drops = compared.with_drops.effects
    if compared.missing:
        effects = roster_import.plan_import(compared, drop=False, by=user).effects
    return render_page(
        request,
        viewer,
        "organizer/roster_preview.html",
        compared=compared,
        effects=effects,
        of_drops=[each for each in with_drops if each not in effects],
        file_name=staged.name,
        domain=domain,
        names=[*names, "", ""][:2],
        encodings=_ENCODINGS if is_in_doubt else None,
    )


def _purpose(viewer: AnyViewer) -> str:
    return f"roster {viewer.course.pk}"
