"""A staff change answers with its effects. With `?dry_run=true` it says the same, and changes nothing."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

from drf_spectacular.extensions import OpenApiSerializerExtension
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.api.base import responds, validated
from leaderboard.domain.core.changes import Change, Result


class DryRunSerializer(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField(default=False, help_text="Say what it would do, and change nothing.")


class EffectsSerializer(serializers.Serializer[Any]):
    is_done = serializers.BooleanField(help_text="False for a dry run.")
    effects = serializers.ListField(child=serializers.CharField(), help_text="Who gains or loses what.")


class _WithMore(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | EffectsSerializer().get_fields()


class _DryRunLeavesTheRestOut(OpenApiSerializerExtension):
    target_class = _WithMore
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        whole = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        return {**whole, "required": sorted(EffectsSerializer().fields)}


def with_effects(serializer: type[serializers.Serializer[Any]]) -> type[Any]:
    """For the schema of a route that answers with more."""
    return type(f"Changed{serializer.__name__}", (_WithMore, serializer), {})


def described(request: Any = None, response: Any = EffectsSerializer, status: int = HTTPStatus.OK) -> Any:
    responses = {HTTPStatus.OK.value: EffectsSerializer, int(status): response}
    describe = responds(responses, request=request, parameters=[DryRunSerializer])

    def decorate(handler: Any) -> Any:
        handler.takes_dry_run = True
        return describe(handler)

    return decorate


def answer(
    request: Request,
    change: Change[Result],
    fields: Callable[[Result], Mapping[str, Any]] = lambda _: {},
    status: int = HTTPStatus.OK,
) -> Response:
    """`fields` gives the rest of the answer, from what the change returned."""
    effects = list(change.effects)
    if validated(DryRunSerializer, request.query_params)["dry_run"]:
        return Response({"is_done": False, "effects": effects})
    done = {**fields(change.apply()), "is_done": True, "effects": effects}
    return Response(None if status == HTTPStatus.NO_CONTENT else done, status)
