"""Where allauth's flows meet this site's rules."""

from datetime import timedelta
from typing import Any

from allauth.account import app_settings
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import ResetPasswordKeyForm
from allauth.account.models import EmailAddress
from allauth.account.stages import EmailVerificationStage
from django.contrib import messages
from django.contrib.sites.requests import RequestSite
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from leaderboard.domain import accounts
from leaderboard.domain.core import mail
from leaderboard.domain.core.request_origins import hash_value
from leaderboard.domain.people import enrollment, outbox
from leaderboard.models import Signal, User
from leaderboard.web.file_transfers import get_client

LINK_LIFETIME = timedelta(days=1)  # in the outbox, where it lies as plain text

# The page that follows makes these plain enough.
_UNSAID = {f"account/messages/{name}.txt" for name in ("logged_in", "logged_out", "email_confirmation_sent")}


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_taken": "This e-mail address has an account. If it was made from a roster, "
        "ask your organizer for a link. If you cannot sign in to it otherwise, the site's owner can make one.",
        "email_password_mismatch": "The e-mail address or the password is wrong.",
        "too_many_login_attempts": "Too many failed tries to sign in. Wait a few minutes, then try again.",
    }

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        if message_template not in _UNSAID:
            super().add_message(request, level, message_template, *args, **kwargs)

    @transaction.atomic
    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        is_confirmed: bool = super().confirm_email(request, email_address)
        if is_confirmed:
            enrollment.claim_roster_entries(email_address.user)
        return is_confirmed

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Whose failures count together. allauth's own key has the Host header in it, which a guesser can vary.

        A browser that the account has used counts apart, so that a classmate cannot lock its owner out.
        """
        address = credentials.get("email", "").lower()
        browser = hash_value(Signal.Kind.BROWSER, get_client(request).browser)
        is_known = Signal.objects.filter(user__email=address, digest=browser).exists()
        return f"{browser if is_known else ''}:{address}"

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        if accounts.is_confirmed(user):  # or a squatter could void the link that is to replace them
            accounts.revoke_one_time_links(user)

    def format_email_subject(self, subject: str) -> str:
        return subject  # the outbox adds the prefix

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        usual = {"request": self.request, "email": email, "current_site": RequestSite(self.request)}
        message = self.render_mail(template_prefix, email, usual | context)
        code_lifetime = timedelta(seconds=app_settings.EMAIL_VERIFICATION_BY_CODE_TIMEOUT)
        lifetime = code_lifetime if "code" in context else LINK_LIFETIME
        outbox.send_account_email(email, message.subject, message.body, lifetime)

    def get_login_stages(self) -> list[str]:
        own = {"allauth.account.stages.EmailVerificationStage": f"{__name__}.ConfirmAddressStage"}
        return [own.get(path, path) for path in super().get_login_stages()]


class ConfirmAddressStage(EmailVerificationStage):
    def handle(self) -> tuple[HttpResponse | None, bool]:
        """While no letter gets through, people come in as on a site without mail: unconfirmed."""
        response, goes_on = super().handle()
        if response and self.login.user and mail.get_status().problem:
            messages.warning(
                self.request,
                "The site cannot send e-mail just now, so you are signed in without confirming your address. "
                "Some competitions need a confirmed address. To get the code, sign out and in again later.",
            )
            return None, True
        return response, goes_on


class ResetForm(ResetPasswordKeyForm):
    @transaction.atomic
    def save(self) -> None:
        """The key came by mail, so it is the address's owner who is here."""
        enrollment.confirm_address(self.user.email)
        super().save()
