"""Where one-time links lead."""

from allauth.account.utils import perform_login
from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from leaderboard.domain.people import one_time_links
from leaderboard.models import OneTimeLink, User
from leaderboard.web.forms import PASSWORD_RULES
from leaderboard.web.posts.decorators import form_view
from leaderboard.web.views import FORM, get_form_data, show_refusals_on


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        strip=False,
        validators=[validate_password],
        help_text=PASSWORD_RULES,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class OwnerForm(PasswordForm):
    name = forms.CharField(label="Your name", max_length=150)
    email = forms.EmailField(label="E-mail address")
    field_order = ["name", "email", "password"]


@never_cache
@form_view
@require_http_methods(list(FORM))
def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = one_time_links.get_link(secret)
    if link.student and not one_time_links.can_set_password(link.issued_by, link.user):
        return _claim(request, link)
    form = (PasswordForm if link.user else OwnerForm)(*get_form_data(request))
    if form.is_valid():
        with show_refusals_on(form):
            return _sign_in(request, _account(link, **form.cleaned_data))
    return render(request, "accounts/link.html", {"link": link, "form": form})


def _account(link: OneTimeLink, password: str, name: str = "", email: str = "") -> User:
    return (
        one_time_links.set_password(link, password)
        if link.user
        else one_time_links.create_owner(link, email, name, password)
    )


def _sign_in(request: HttpRequest, user: User) -> HttpResponse:
    """Through allauth, which asks for the second factor of an account that has one."""
    logout(request)
    return perform_login(request, user)


def _claim(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    if request.method == "POST" and request.user.is_authenticated:
        student = one_time_links.claim_roster_entry(link, request.user)
        messages.success(request, "This account is now on the roster.")
        return redirect(student.course)
    return render(request, "accounts/claim.html", {"student": link.student})
