"""What a competition says about itself."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from leaderboard.domain.core.errors import not_found
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.people import merge_offers
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.setup import downloads
from leaderboard.web import resuming
from leaderboard.web.participant import ladder_charts
from leaderboard.web.participant.situation import situation
from leaderboard.web.views import competition_view, page


@competition_view(Action.SEE_OVERVIEW)
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    return page(
        request,
        viewer,
        "participant/overview.html",
        situation=situation(viewer),
        holdout=public_facts.holdout(competition),
        downloads=downloads.offered(competition) if viewer.can(Action.COMPETE) else None,
        invitations=merge_offers.awaiting(viewer.entrant) if viewer.entrant else (),
        announcements=competition.announcements.all() if viewer.can(Action.TAKE_PART) else (),
    )


@competition_view(Action.COMPETE)
def download(request: HttpRequest, viewer: Viewer, name: str) -> HttpResponseBase:
    return resuming.download(request, downloads.content(viewer.competition, name), name)


@competition_view(Action.SEE_OVERVIEW)
def image(request: HttpRequest, viewer: Viewer, name: str) -> HttpResponseBase:
    """A picture in the description."""
    found = next((each for each in viewer.competition.images.all() if each.name == name), None)
    if found is None:
        raise not_found("image")
    return resuming.download(request, downloads.Content.of(found), name, shown_as=found.media_type)


@competition_view(Action.SEE_BOARD)
def explainer(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    holdout, rule = public_facts.holdout(viewer.competition), public_facts.rule(viewer.competition)
    position = Position.of(viewer.entrant.ladder) if viewer.entrant else Position.start(holdout)
    return page(
        request,
        viewer,
        "participant/explainer.html",
        holdout=holdout,
        rule=rule,
        state=position.state,
        least_gain=rule.least_gain(position.state),
        picture=ladder_charts.example(),
    )
