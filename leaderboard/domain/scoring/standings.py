"""The board: who is on it, in what order, and with what rank. It is built from releases alone."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import connection
from django.db.models import Func, IntegerField, OuterRef, Q, QuerySet, Subquery

from leaderboard.domain.core import participation
from leaderboard.domain.scoring import public_facts
from leaderboard.models import Competition, Ladder, Participation, Standing
from leaderboard.models.compiled_queries import compiled, compiled_update, first, insert
from leaderboard.models.ladders import new_stamp

PAGE_SIZE = 100

# Plain SQL, since the board is the busiest page and a compiled query cannot vary its offset.
_BOARD = "FROM leaderboard_standing WHERE competition_id = %s"
# The cast spares each row a call of Django's converter for SQLite.
_COLUMNS = "loss, ladder_id, name, score, CAST(beat_baseline AS integer), submissions"


class Row(msgspec.Struct, frozen=True, gc=False):  # a page makes up to a thousand
    rank: int
    ladder_id: int
    name: str
    score: float
    beat_baseline: bool
    submissions: int


@dataclass(frozen=True)
class Page:
    number: int
    count: int  # of the whole board
    rows: list[Row]
    size: int

    @property
    def last(self) -> int:
        return max(1, -(-self.count // self.size))

    @property
    def has_next(self) -> bool:
        return self.number < self.last


@dataclass(frozen=True)
class Place:
    row: Row
    page: int
    is_joint: bool


def refresh(competition: Competition, ladder: Ladder) -> None:
    """Rewrite a pool's row after anything that may have changed it. The caller holds the pool's lock."""
    name = get_ranked_name(ladder)
    if name is None or ladder.reached_with_id is None:
        Standing.objects.filter(ladder=ladder).delete()
        return
    if not _change(ladder.pk, name=name, **_columns(competition, ladder)):
        insert(Standing(ladder=ladder, competition=competition, name=name, **_columns(competition, ladder)))


def refresh_members(competitions: Collection[Competition], members: QuerySet[Participation]) -> None:
    """`refresh` for their pools in a few queries, where only who can be ranked has changed. It locks the pools."""
    by_id = {each.pk: each for each in competitions}
    ladders = Ladder.objects.filter(pk__in=members.filter(competition__in=by_id).values("entrant__ladder"))
    locked = list(ladders.select_for_update(no_key=True).order_by("pk").values_list("pk", "reached_with"))
    if not (scored := [pk for pk, reached_with in locked if reached_with]):
        return
    on_board = _on_board().filter(entrant__ladder__in=scored).order_by("-entrant_id")
    names = dict(on_board.values_list("entrant__ladder", "entrant__name"))
    shown = dict(Standing.objects.filter(ladder__in=scored).values_list("ladder", "name"))
    stale = {pk for pk in scored if names.get(pk) != shown.get(pk)}
    Standing.objects.filter(ladder__in=stale).delete()
    Standing.objects.bulk_create(
        Standing(
            ladder=each,
            competition_id=each.competition_id,
            name=names[each.pk],
            **_columns(by_id[each.competition_id], each),
        )
        for each in Ladder.objects.filter(pk__in=stale & names.keys())
    )


def refresh_score(competition: Competition, ladder: Ladder) -> None:
    """`refresh` where only the ladder has moved, and its people are the same."""
    if ladder.submissions <= 1 or not _change(ladder.pk, **_columns(competition, ladder)):
        refresh(competition, ladder)


def refresh_name(ladder: Ladder) -> None:
    """`refresh` where only a name has changed. This needs no metric, whose plug-in may be gone."""
    if name := get_ranked_name(ladder):
        _change(ladder.pk, name=name)


def _columns(competition: Competition, ladder: Ladder) -> dict[str, Any]:
    return {
        "score": ladder.release,
        "loss": public_facts.to_loss(competition, ladder.release),
        "sequence": ladder.reached_with_id,
        "beat_baseline": ladder.leader_id is not None,
        "submissions": ladder.submissions,
    }


def _change(ladder_id: int, **columns: Any) -> int:
    return _update(ladder_id, stamp=new_stamp(), **columns)


@compiled_update
def _update(ladder_id: int) -> QuerySet[Standing]:
    return Standing.objects.filter(ladder=ladder_id)


def get_ranked_name(ladder: Ladder) -> str | None:
    """A pool goes by the name of its oldest entrant that can be ranked."""
    return first(_ranked_names(ladder))


@compiled
def _ranked_names(ladder: Ladder) -> QuerySet[Participation, str]:
    return (
        _on_board()
        .filter(entrant__ladder=ladder)
        .order_by("entrant_id")
        .values_list("entrant__name", flat=True)[:1]
    )


def _on_board() -> QuerySet[Participation]:
    """Nobody comes back onto the board after the reveal, which gives everyone their hours."""
    return participation.list_ranked().filter(Q(hours_at_reveal=None) | Q(was_in_at_reveal=True))


def count_rows(competition: Competition) -> int:
    return _count(competition)


def get_version(competition: Competition) -> int | None:
    """Another number whenever a row has come, gone or changed."""
    return _fetch(f"SELECT SUM(stamp) {_BOARD}", competition.pk)[0][0]


def get_page(competition: Competition, number: int, size: int | None = None) -> Page:
    """Best first. Equal scores share a rank (1, 1, 3), and the earlier comes first."""
    size = size or PAGE_SIZE
    offset = (number - 1) * size
    query = f"SELECT {_COLUMNS} {_BOARD} ORDER BY loss, sequence, ladder_id LIMIT %s OFFSET %s"
    rows: list[Row] = []
    rank, previous = 0, None
    for position, values in enumerate(_fetch(query, competition.pk, size, offset), offset + 1):
        loss = values[0]
        if previous is None and offset:
            rank = _count(competition, "AND loss < %s", loss) + 1  # the tie may have begun on an earlier page
        elif loss != previous:
            rank = position
        previous = loss
        rows.append(_row(rank, values))
    return Page(number, count_rows(competition), rows, size)


def get_place(competition: Competition, ladder_id: int) -> Place | None:
    """Where one pool stands, if it is on the board."""
    better = f"SELECT COUNT(*) {_BOARD} AND loss < own.loss"
    earlier = f"SELECT COUNT(*) {_BOARD} AND loss = own.loss AND (sequence, ladder_id) < (own.sequence, own.ladder_id)"
    same = f"SELECT COUNT(*) {_BOARD} AND loss = own.loss"
    own = "FROM leaderboard_standing own WHERE competition_id = %s AND ladder_id = %s"
    found = _fetch(
        f"SELECT ({better}), ({earlier}), ({same}), {_COLUMNS} {own}", *[competition.pk] * 4, ladder_id
    )
    if not found:
        return None
    above, before, level = found[0][:3]
    return Place(_row(above + 1, found[0][3:]), (above + before) // PAGE_SIZE + 1, level > 1)


def get_ranks(ladder_ids: list[int]) -> dict[int, tuple[int, int, float, bool, bool]]:
    """For pools of several competitions, by competition: rank, of how many, score, if it is shared and has climbed."""
    return {
        pk: (ahead + 1, of, score, level > 1, beat)
        for pk, ahead, level, of, score, beat in _ranks(ladder_ids)
    }


@compiled
def _ranks(ladder_ids: list[int]) -> QuerySet[Standing, tuple[int, int, int, int, float, bool]]:
    board = Standing.objects.filter(competition=OuterRef("competition")).values(
        rows=Func(template="COUNT(*)", output_field=IntegerField())
    )
    ahead, level = board.filter(loss__lt=OuterRef("loss")), board.filter(loss=OuterRef("loss"))
    own = Standing.objects.filter(ladder__in=ladder_ids)
    return own.values_list(
        "competition", Subquery(ahead), Subquery(level), Subquery(board), "score", "beat_baseline"
    )


def count_with_score(competition: Competition, score: float) -> int:
    """How many have this score."""
    return _count(competition, "AND loss = %s", public_facts.to_loss(competition, score))


def count_leaders(competition: Competition, shown: Page) -> int:
    """How many share the lead, if this page shows it and they have beaten the baseline."""
    if not shown.rows or shown.rows[0].rank > 1 or not shown.rows[0].beat_baseline:
        return 0
    if shown.number > 1 or (shown.has_next and shown.rows[-1].rank == 1):
        return count_with_score(competition, shown.rows[0].score)
    return bisect_right(shown.rows, 1, key=lambda row: row.rank)  # spares the busiest page a query


def count_by_score(competition: Competition) -> Counter[float]:
    """How many have each score."""
    return Counter(dict(_fetch(f"SELECT score, COUNT(*) {_BOARD} GROUP BY score", competition.pk)))


def get_score_before(competition: Competition, number: int) -> float | None:
    """The last score on the page before this one."""
    if number == 1:
        return None
    scores = competition.standings.order_by("loss").values_list("score", flat=True)
    return first(list(scores[(number - 1) * PAGE_SIZE - 1 :][:1]))


def _row(rank: int, values: tuple[Any, ...]) -> Row:
    _, ladder_id, name, score, beat_baseline, submissions = values
    return Row(rank, ladder_id, name, score, bool(beat_baseline), submissions)


def _count(competition: Competition, condition: str = "", *values: float) -> int:
    return _fetch(f"SELECT COUNT(*) {_BOARD} {condition}", competition.pk, *values)[0][0]


def _fetch(query: str, *values: float) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return cursor.fetchall()
