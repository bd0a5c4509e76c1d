"""A page of the leaderboard as JSON, kept until the board changes. Whoever may see a board sees the same rows."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

import msgspec

from leaderboard.domain.scoring import standings
from leaderboard.models import Competition


class EncodedPage(NamedTuple):
    total: int  # rows on the whole board
    rows: msgspec.Raw
    etag: str


class _Row(msgspec.Struct, gc=False):
    rank: int
    name: str
    score: float
    beat_baseline: bool
    submissions: int


def get_encoded(competition: Competition, number: int, size: int) -> EncodedPage:
    version = standings.get_version(competition)
    if kept := _slot(competition.pk, version, number, size):
        return kept[0]
    page = _encode(standings.get_page(competition, number, size))
    if standings.get_version(competition) == version:  # or the page may be of a later one
        kept.append(page)
    return page


@lru_cache(maxsize=64)
def _slot(*key: int | None) -> list[EncodedPage]:
    return []


def _encode(page: standings.Page) -> EncodedPage:
    """DRF's serializer and renderer would take longer over the rows than all the rest of the request."""
    rows = msgspec.json.encode(
        [_Row(row.rank, row.name, row.score, row.beat_baseline, row.submissions) for row in page.rows]
    )
    return EncodedPage(
        page.count, msgspec.Raw(rows), f'"{page.count}-{hashlib.sha256(rows).hexdigest()[:32]}"'
    )
