"""A launch, step by step: `login`, `launch`, perhaps `leave_frame`, then `enter`.

There are so many steps because the site's pages refuse frames, and its cookies are SameSite=Lax.
"""

from datetime import timedelta

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST, require_safe

from leaderboard.domain.core.errors import Refusal, forbidden
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.lms import (
    course_connections,
    http_requests,
    identities,
    keys,
    launches,
    registration,
    sign_in,
)
from leaderboard.domain.lms.launches import Launch
from leaderboard.models import User
from leaderboard.web.lms import frames, picker
from leaderboard.web.posts import confirmations
from leaderboard.web.posts.decorators import form_view
from leaderboard.web.views import get_or_404, get_user, get_user_or_none, report_outcome

# Nothing in a launch shows an administrator's "Log in as", nor that someone has since signed out of the LMS.
SESSION_LIFETIME = timedelta(hours=4)
_FROM_LMS = "from_lms"


@require_safe
@never_cache
def key_set(request: HttpRequest) -> HttpResponse:
    if not (published := keys.list_public_keys()):
        raise Http404
    return JsonResponse({"keys": published})


@frames.lms_view
@require_GET
def register(request: HttpRequest, secret: str) -> HttpResponse:
    configuration_url, token = (
        request.GET.get("openid_configuration", ""),
        request.GET.get("registration_token"),
    )
    site, referrer = frames.get_addresses(request), request.headers.get("Referer", "")
    platform = registration.register(secret, site, configuration_url, token, referrer=referrer)
    return frames.render_in_frame(request, "lms/registered.html", frames.ANYWHERE, platform=platform)


@frames.lms_view
@require_http_methods(["GET", "POST"])
def login(request: HttpRequest) -> HttpResponse:
    onward, state = launches.begin_login(
        (request.POST or request.GET).dict(), frames.get_addresses(request).launch
    )
    return _marking(HttpResponseRedirect(onward), state)


@frames.lms_view
def launch(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        raise Refusal("bad_launch", "This address is for an LMS. Open Ladderboard from your course there.")
    verified = launches.verify_launch(request.POST.dict())
    origins = http_requests.list_origins(verified.platform)
    # Or a stranger's page, framed in the LMS, could offer its own launch for a visitor to open.
    may_open = frames.is_posted_from(request, origins)
    if verified.message.picking is not None:
        return picker.page(request, verified, may_open=may_open)
    if _is_framed(request, verified):
        return frames.render_in_frame(request, "lms/open.html", origins, launch=verified, may_open=may_open)
    return _to_entrance(verified)


def _is_framed(request: HttpRequest, verified: Launch) -> bool:
    """Over plain HTTP a browser does not tell."""
    if destination := request.headers.get("Sec-Fetch-Dest"):
        return destination != "document"
    return verified.message.says_framed


@frames.lms_view
@require_POST
def leave_frame(request: HttpRequest) -> HttpResponse:
    """A frame could set no cookie. That the click was on this site's own page stands in for it."""
    verified = launches.get_launch(request.POST.get("ticket", ""))
    if request.headers.get("Origin") != frames.get_own_origin(request):
        require_same_browser(request, verified)
    return _marking(_to_entrance(verified), verified.row.state)


def _to_entrance(verified: Launch) -> HttpResponse:
    return HttpResponseRedirect(reverse("lti_enter", args=[verified.ticket]), status=303)


def _cookie(state: str) -> str:
    return f"{'__Host-' if settings.SESSION_COOKIE_SECURE else ''}lti-{state}"


def _marking(response: HttpResponse, state: str) -> HttpResponse:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(
        _cookie(state), "1", launches.TICKET_LIFETIME, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def require_same_browser(request: HttpRequest, verified: Launch) -> None:
    if _cookie(verified.row.state) not in request.COOKIES:
        raise forbidden(
            "This sign-in began in another browser, or this browser blocks cookies. Go back to your course and open "
            "the link again, in a new window.",
            "bad_launch",
        )


@never_cache
@require_http_methods(["GET", "POST"])
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    verified, present = launches.get_launch(secret), get_user_or_none(request)
    launches.require_unused(verified)
    require_same_browser(request, verified)
    account = sign_in.resolve_account(
        verified, present, join="join" in request.POST, go_on="go_on" in request.POST
    )
    if isinstance(account, sign_in.PossibleAccount):
        return render(request, "lms/doubt.html", {"launch": verified, "doubt": account})
    launches.mark_used(verified)
    if account == present:
        response: HttpResponse = redirect(_destination(request, verified, account))
    else:
        logout(request)
        # Through allauth, which asks for the second factor of an account that has one.
        response = perform_login(request, account, redirect_url=_destination(request, verified, account))
    if account != present or _FROM_LMS in request.session:
        request.session[_FROM_LMS] = True
        request.session.set_expiry(SESSION_LIFETIME)
    response.delete_cookie(_cookie(verified.row.state), samesite="Lax")
    return response


def _destination(request: HttpRequest, verified: Launch, account: User) -> str:
    connection = verified.find_connection()
    if connection is None:
        return reverse("lti_connect", args=[verified.ticket])
    competition = course_connections.find_competition(connection, verified)
    if competition and Viewer(competition, account).can(Action.SEE_OVERVIEW):
        return reverse("overview", args=[competition.slug])
    if verified.message.competition:
        messages.info(
            request,
            "That link's competition is not open to you yet, or is not part of this course. If the link was copied "
            "from another course, the instructor has to choose its competition again.",
        )
    return connection.course.get_absolute_url()


@form_view
@login_required
@require_POST
def unlink(request: HttpRequest, pk: int) -> HttpResponse:
    identity = get_or_404(get_user(request).lms_identities.all(), pk)
    with report_outcome(request, "That LMS no longer signs you in to this account."):
        confirmations.require_confirmation(
            request, "Disconnect the LMS", "You will need another way to sign in to this account."
        )
        identities.unlink_account(identity)
    return redirect("profile")
