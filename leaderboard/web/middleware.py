from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.scoring import score_jobs

Handler = Callable[[HttpRequest], HttpResponse]

# A page can load itself again. A form or a program cannot, and waits for as long as a usual proxy lets it.
PAGE_WAIT_SECONDS, WAIT_SECONDS = 1, 50


def leave_scoring_to_workers(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        with score_jobs.serving_request(PAGE_WAIT_SECONDS if _is_page(request) else WAIT_SECONDS):
            return get_response(request)

    return handle


def _is_page(request: HttpRequest) -> bool:
    return (
        request.method == "GET"
        and not request.path.startswith("/api/")
        and "HX-Request" not in request.headers
    )


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal that no view caught as a page of its own."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        status, headers = error.status, error.headers()
        if reloads := isinstance(error, score_jobs.NotScoredYet) and _is_page(request):
            headers["Refresh"] = headers["Retry-After"]
            if error.code == "still_scoring":  # no fault, so no error in the log
                status = HTTPStatus.ACCEPTED
        page = render_to_string("refusal.html", {"refusal": error, "reloads": reloads}, request)
        return HttpResponse(page, status=status, headers=headers)
