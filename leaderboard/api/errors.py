"""Every error in one shape: a code, a detail and, for a bad file, its problems."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, NotAuthenticated
from rest_framework.response import Response
from rest_framework.views import exception_handler

from leaderboard.domain.core.errors import Refusal


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response(body(error), error.status, headers=error.headers())
    response = exception_handler(error, context)
    if response is not None and isinstance(error, APIException):
        response.data = {"code": error.default_code, "detail": _detail(error)}
    return response


def _detail(error: APIException) -> str:
    if isinstance(error, NotAuthenticated):
        return "Send the header 'Authorization: Bearer TOKEN'."
    if not isinstance(error.detail, dict):
        return str(error.detail)
    said = (f"{field}: {why[0] if isinstance(why, list) else why}" for field, why in error.detail.items())
    return " ".join(said).encode(errors="replace").decode()


def body(refusal: Refusal) -> dict[str, Any]:
    found: dict[str, Any] = {"code": refusal.code, "detail": refusal.detail}
    if refusal.problems:
        found["problems"] = [
            {"line": problem.line, "message": problem.message} for problem in refusal.problems
        ]
    return found


@csrf_exempt
def no_route(request: HttpRequest) -> JsonResponse:
    detail = "There is no such route. Routes end with a slash."
    return JsonResponse({"code": "not_found", "detail": detail}, status=404)
