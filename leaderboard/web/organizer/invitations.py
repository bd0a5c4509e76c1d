"""Inviting everyone who has not signed in yet."""

import codecs
import io

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache

from leaderboard import wording
from leaderboard.domain.core.permissions import Action, AnyViewer
from leaderboard.domain.people import letters, links, roster
from leaderboard.tables import write_csv
from leaderboard.web.posts import questions
from leaderboard.web.transfers import attachment
from leaderboard.web.views import WRITE, competition_view, go, link_url, page, reporting, signed_in

_UNSENT = Q(letter=None) | Q(letter__due_at=None, letter__sent_at=None)


def site_url(request: HttpRequest) -> str:
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")


@competition_view(Action.ORGANIZE)
def invitations(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    absent = roster.absent(viewer.course)
    counts = absent.aggregate(
        absent=Count("pk"),
        unsent=Count("pk", filter=_UNSENT),
        queued=Count("pk", filter=Q(letter__due_at__isnull=False)),
        sent=Count("pk", filter=Q(letter__sent_at__isnull=False)),
    )
    return page(
        request,
        viewer,
        "organizer/invitations.html",
        counts=counts,
        failed=absent.filter(letter__failure__gt="").select_related("letter")[:20],
    )


@competition_view(Action.ORGANIZE, WRITE)
def send(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    absent = roster.absent(viewer.course)
    students = list(absent if "again" in request.POST else absent.filter(_UNSENT))
    with reporting(request, "The invitations are on their way."):
        if "again" in request.POST and students:
            told = wording.count(len(students), "student")
            questions.ask(
                request,
                "Send the reminders",
                f"This sends a message to {told}, also to those who have had one.",
            )
        letters.invite(viewer.course, students, site_url(request), by=signed_in(request))
    return go(viewer, "invitations")


@competition_view(Action.ORGANIZE, WRITE)
@never_cache
def download(request: HttpRequest, viewer: AnyViewer) -> HttpResponseBase:
    students = list(roster.absent(viewer.course))
    issued = links.issue_invitations(viewer.course, students, by=signed_in(request))
    rows = (
        (each.email, each.name, each.section, link_url(request, secret))
        for each, secret in zip(students, issued, strict=True)
    )
    table = write_csv(["email", "name", "section", "link"], rows)
    return attachment(io.BytesIO(codecs.BOM_UTF8 + table), f"{viewer.scope.slug}-invitations.csv")
