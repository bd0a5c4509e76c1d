"""The pictures in a competition's description."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from leaderboard.domain.core.errors import not_found
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.setup.downloads import Content
from leaderboard.web import resuming
from leaderboard.web.views import competition_view


@competition_view(Action.SEE_OVERVIEW)
def show(request: HttpRequest, viewer: Viewer, name: str) -> HttpResponseBase:
    image = next((each for each in viewer.competition.images.all() if each.name == name), None)
    if image is None:
        raise not_found("image")
    return resuming.download(request, Content.of(image), name, shown_as=image.media_type)
