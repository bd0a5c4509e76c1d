from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from leaderboard.domain.core.errors import Refusal


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal that no view caught as a page of its own."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        page = render_to_string("refusal.html", {"refusal": error}, request)
        return HttpResponse(page, status=error.status, headers=error.headers())
