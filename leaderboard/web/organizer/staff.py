"""Co-organizers and assistants."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.domain import accounts
from leaderboard.domain.core import locks, permissions
from leaderboard.domain.core.permissions import Action, AnyViewer
from leaderboard.domain.people import links, roster
from leaderboard.domain.people import staff as roles
from leaderboard.models import StaffRole
from leaderboard.web.organizer.weighing import weighing_course
from leaderboard.web.views import (
    FORM,
    WRITE,
    competition_view,
    go,
    link_url,
    one,
    page,
    posted,
    refusals_in,
    reporting,
)


class StaffForm(forms.Form):
    email = forms.EmailField(label="E-mail address")
    role = forms.TypedChoiceField(
        choices=StaffRole.Role, coerce=StaffRole.Role, initial=StaffRole.Role.ASSISTANT
    )
    checked = forms.BooleanField(label="They signed up themselves, and have told me so", required=False)
    sections = forms.MultipleChoiceField(
        label="Limit an assistant to these sections",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, they see everyone. To change this for someone, add them again.",
    )

    def __init__(self, *arguments: Any, sections: list[str]) -> None:
        super().__init__(*arguments)
        self.fields["sections"].choices = list(zip(sections, sections, strict=True))  # type: ignore[attr-defined]


@competition_view(Action.ORGANIZE, FORM)
def staff(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    course, sections = viewer.course, roster.sections(viewer.course)
    form = StaffForm(*posted(request), sections=sections)
    invitation: dict[str, Any] = {}
    if form.is_valid():
        with refusals_in(form), transaction.atomic():
            locks.course_row(course)
            account = accounts.for_role(
                form.cleaned_data["email"], checked=form.cleaned_data["checked"], by=viewer.user
            )
            role = form.cleaned_data["role"]
            for_good = ", and can never be ranked here, but for results that are revealed"
            with weighing_course(
                request, viewer, "Add to the staff", f"{account.email} becomes an {role}{for_good}."
            ):
                roles.appoint(course, account, role, sections=form.cleaned_data["sections"], by=viewer.user)
            if accounts.can_sign_in(account) or not permissions.may_issue_sign_in_link(viewer.user, account):
                messages.success(request, f"{account.email} is on the staff.")
                return go(viewer, "staff")
            secret = links.issue_sign_in(account, by=viewer.user, scope=course)
            form, invitation = (
                StaffForm(sections=sections),
                {"link": link_url(request, secret), "link_for": account.email},
            )
    current = roles.current(course).select_related("user").order_by("-role", "pk")
    return page(request, viewer, "organizer/staff.html", form=form, roles=current, **invitation)


@competition_view(Action.ORGANIZE, WRITE)
def remove(request: HttpRequest, viewer: AnyViewer, pk: int) -> HttpResponse:
    role = one(roles.current(viewer.course), pk)
    with reporting(request, f"{role.user.email} is off the staff."):
        with weighing_course(
            request, viewer, "Remove from the staff", f"{role.user.email} loses access to these pages."
        ):
            roles.dismiss(role, by=viewer.user)
        if role.user == viewer.user:
            return redirect("home")
    return go(viewer, "staff")
