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

from leaderboard.domain.people import links
from leaderboard.models import OneTimeLink, User
from leaderboard.web.views import FORM, posted, refusals_in


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        strip=False,
        validators=[validate_password],
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class OwnerForm(PasswordForm):
    name = forms.CharField(label="Your name", max_length=150)
    email = forms.EmailField(label="E-mail address")
    field_order = ["name", "email", "password"]


@never_cache
@require_http_methods(list(FORM))
def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = links.find(secret)
    if link.student and not links.sets_password(link.issued_by, link.user):
        return _claim(request, link)
    form = (PasswordForm if link.user else OwnerForm)(*posted(request))
    if form.is_valid():
        with refusals_in(form):
            return _sign_in(request, _account(link, **form.cleaned_data))
    return render(request, "accounts/link.html", {"link": link, "form": form})


def _account(link: OneTimeLink, password: str, name: str = "", email: str = "") -> User:
    return (
        links.set_password(link, password) if link.user else links.create_owner(link, email, name, password)
    )


def _sign_in(request: HttpRequest, user: User) -> HttpResponse:
    """Through allauth, which asks for the second factor of an account that has one."""
    logout(request)
    return perform_login(request, user)


def _claim(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    if request.method == "POST" and request.user.is_authenticated:
        student = links.claim_place(link, request.user)
        messages.success(request, "The place is yours.")
        return redirect(student.course)
    return render(request, "accounts/claim.html", {"student": link.student})
