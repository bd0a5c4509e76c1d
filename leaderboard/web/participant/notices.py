"""What a student is told about linked accounts, and what they can say."""

from django.http import HttpRequest, HttpResponse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.linking import certain_links, notices
from leaderboard.web.views import WRITE, competition_view, go, page, reporting, signed_in


@competition_view(Action.TAKE_PART)
def own(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    told = notices.read(viewer.competition, signed_in(request))
    declared = viewer.student.declared if viewer.student else []
    return page(request, viewer, "participant/notices.html", told=told, declared=declared)


@competition_view(Action.TAKE_PART, WRITE)
def reply(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The organizers will see your reply."):
        notices.reply(viewer.competition, signed_in(request), pk, request.POST.get("text", ""))
    return go(viewer, "notices")


@competition_view(Action.TAKE_PART, WRITE)
def declare(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(
        request, "Noted. The two are linked once the other account has said the same of this one."
    ):
        certain_links.declare(viewer.competition, signed_in(request), request.POST.get("address", ""))
    return go(viewer, "notices")
