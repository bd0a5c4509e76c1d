from django.http import HttpRequest, HttpResponse

from leaderboard.domain.core import audit
from leaderboard.domain.core.permissions import Action, AnyViewer
from leaderboard.web.views import competition_view, page, paged


@competition_view(Action.ORGANIZE)
def record(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    rows = paged(request, audit.records(viewer.scope))
    return page(request, viewer, "organizer/record.html", rows=rows, records=audit.with_sentences(rows))
