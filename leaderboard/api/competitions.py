"""Competitions, their files and their boards."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlencode

import msgspec
from django.http import QueryDict
from django.http.response import HttpResponse, HttpResponseBase
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from leaderboard.api import board_pages, serializers
from leaderboard.api.authentication import caller
from leaderboard.api.base import CompetitionView, responds, validated
from leaderboard.domain.core import participation, permissions
from leaderboard.domain.core.permissions import Action
from leaderboard.domain.core.submission_limit import get_quota
from leaderboard.domain.linking import upload_screening
from leaderboard.domain.scoring import reference_lines, standings
from leaderboard.domain.setup import downloads
from leaderboard.web import range_requests
from leaderboard.web.file_transfers import get_client


class CompetitionList(APIView):
    @responds(serializers.CompetitionSerializer(many=True), operation_id="competitions_list")
    def get(self, request: Request) -> Response:
        """Your competitions, and those that are open to join."""
        return Response(
            serializers.CompetitionSerializer(
                permissions.list_visible_competitions(caller(request)),
                many=True,
                context={"user": caller(request)},
            ).data
        )


class CompetitionDetail(CompetitionView):
    needs = Action.SEE_OVERVIEW

    @responds(serializers.CompetitionSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """A competition's metric, rule, limit and dates."""
        return Response(
            serializers.CompetitionSerializer(self.competition, context={"user": caller(request)}).data
        )


class Quota(CompetitionView):
    needs = Action.TAKE_PART

    @responds(serializers.QuotaSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Your slots in this period. Queued uploads count as used."""
        student, entrant = participation.require(self.competition, caller(request))
        left = get_quota(self.competition, entrant, timezone.now())
        warning = upload_screening.get_hold_warning(
            self.competition, entrant, student, get_client(request), left
        )
        return Response(serializers.QuotaSerializer(left, context={"warning": warning}).data)


@lru_cache(maxsize=64)
def _read_board_query(query: str) -> Mapping[str, int]:
    return validated(serializers.BoardQuerySerializer, QueryDict(query))


class Board(CompetitionView):
    needs = Action.SEE_BOARD

    @responds(serializers.BoardSerializer, parameters=[serializers.BoardQuerySerializer])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The leaderboard, best first."""
        asked = _read_board_query(request.META.get("QUERY_STRING", ""))
        number, size = asked["page"], asked.get("page_size", standings.PAGE_SIZE)
        page = board_pages.get_encoded(self.competition, number, size)

        def link(number: int) -> str:
            return request.build_absolute_uri(f"?{urlencode({**asked, 'page': number})}")

        body = {
            "count": page.total,
            "next": link(number + 1) if number * size < page.total else None,
            "previous": link(number - 1) if number > 1 else None,
            "results": page.rows,
        }
        return HttpResponse(msgspec.json.encode(body), "application/json", headers={"ETag": page.etag})


class Benchmarks(CompetitionView):
    needs = Action.SEE_BOARD

    @responds(serializers.MarkSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The baseline and the benchmarks, best first."""
        shown = reference_lines.list_released(self.competition) if self.competition.has_board else []
        return Response(serializers.MarkSerializer(shown, many=True).data)


class FileList(CompetitionView):
    needs = Action.COMPETE

    @responds(serializers.DownloadSerializer(many=True), operation_id="files_list")
    def get(self, request: Request, slug: str) -> Response:
        """The data files' names, and their sizes in bytes."""
        return Response(
            serializers.DownloadSerializer(downloads.list_downloads(self.competition), many=True).data
        )


class FileDownload(CompetitionView):
    needs = Action.COMPETE

    @responds({(status, "application/octet-stream"): OpenApiTypes.BINARY for status in (200, 206)})
    def get(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        """A data file. To resume, send `Range: bytes=N-`, with the first answer's `ETag` as `If-Range`."""
        return range_requests.download(request, downloads.get_content(self.competition, name), name)
