"""A ladder's moves, each written to its log. The caller holds the locks of the pools involved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from leaderboard.domain.scoring import public_facts, standings
from leaderboard.models import Competition, Entrant, Holdout, Ladder, LadderEvent, Standing, Submission
from leaderboard.models.compiled_queries import compiled_update, insert
from leaderboard.models.ladders import LadderPosition
from mechanisms import LadderState

Log = Callable[[int], list[LadderEvent]]


@dataclass(frozen=True)
class Position:
    """A ladder's state as plain data."""

    state: LadderState
    leader_id: int | None = None
    reached_with_id: int | None = None

    @classmethod
    def from_baseline(cls, holdout: Holdout) -> "Position":
        return cls(LadderState(release=holdout.baseline_release))

    @classmethod
    def from_row(cls, row: LadderPosition) -> "Position":
        state = LadderState(release=row.release, submissions=row.submissions, climbs=row.climbs)
        return cls(state, row.leader_id, row.reached_with_id)

    def columns(self) -> dict[str, Any]:
        return {
            "release": self.state.release,
            "submissions": self.state.submissions,
            "climbs": self.state.climbs,
            "leader_id": self.leader_id,
            "reached_with_id": self.reached_with_id,
        }


def create(competition: Competition, holdout: Holdout) -> Ladder:
    return create_many(competition, holdout, 1)[0]


def create_many(competition: Competition, holdout: Holdout, count: int) -> list[Ladder]:
    start = Position.from_baseline(holdout).columns()
    return Ladder.objects.bulk_create(
        Ladder(competition=competition, holdout=holdout, **start) for _ in range(count)
    )


def move(
    ladder: Ladder,
    kind: LadderEvent.Kind,
    to: Position,
    *,
    submission: Submission | None = None,
    source: Ladder | None = None,
) -> None:
    columns = to.columns() | {"holdout_id": ladder.holdout_id}
    insert(LadderEvent(ladder=ladder, kind=kind, submission=submission, source=source, **columns))
    for name, value in columns.items():
        setattr(ladder, name, value)
    _change(ladder.pk, **columns)


@compiled_update
def _change(ladder_id: int) -> QuerySet[Ladder]:
    return Ladder.objects.filter(pk=ladder_id)


def merge_positions(competition: Competition, first: Position, second: Position, shared: int) -> Position:
    """Keeps the best release, and the earliest on a tie. Sealed scores have no say.

    The `shared` submissions count once, or each leave and return would double the count and raise the bar.
    """

    def merit(position: Position) -> tuple[float, bool, float]:
        loss = public_facts.to_loss(competition, position.state.release)
        return loss, position.leader_id is None, position.reached_with_id or inf

    best = min(first, second, key=merit)
    state = public_facts.build_rule(competition).merge(first.state, second.state)
    return Position(
        replace(state, submissions=state.submissions - shared), best.leader_id, best.reached_with_id
    )


def list_events(ladder_id: int) -> list[LadderEvent]:
    """What has made a ladder what it is, on any holdout."""
    events = LadderEvent.objects.filter(ladder=ladder_id).exclude(kind=LadderEvent.Kind.RESCORE)
    return list(events.select_related("submission").order_by("pk"))


def count_shared_submissions(one: int, other: int, log_of: Log, before_event: float = inf) -> int:
    """How many submissions have counted on both ladders, or on those that they came from."""
    ours = _lineage(one, log_of, before_event)
    return len(ours & _lineage(other, log_of, before_event)) if ours else 0


def _lineage(ladder_id: int, log_of: Log, before_event: float) -> set[int | None]:
    found, waiting = dict[int, LadderEvent](), [(ladder_id, before_event)]
    while waiting:
        ladder_id, before = waiting.pop()
        for event in log_of(ladder_id):
            if event.pk < before and event.pk not in found:
                found[event.pk] = event
                waiting += [(event.source_id, event.pk)] if event.source_id else []
    return {event.submission_id for event in found.values()} - {None}


def merge_ladders(competition: Competition, ladder: Ladder, source: Ladder) -> None:
    """Put the entrants of `source` on `ladder`. No past release changes."""
    position = merge_positions(
        competition,
        Position.from_row(ladder),
        Position.from_row(source),
        count_shared_submissions(ladder.pk, source.pk, cache(list_events)),
    )
    move(ladder, LadderEvent.Kind.MERGE, position, source=source)
    Entrant.objects.filter(ladder=source).update(ladder=ladder)
    Standing.objects.filter(ladder=source).delete()
    standings.refresh(competition, ladder)


def copy(competition: Competition, source: Ladder) -> Ladder:
    ladder = create(competition, source.holdout)
    move(ladder, LadderEvent.Kind.SPLIT, Position.from_row(source), source=source)
    return ladder


def list_awaiting_rescore() -> QuerySet[Ladder]:
    """Ladders in use that a rescore has yet to move to the current holdout."""
    in_use = Exists(Entrant.objects.filter(ladder=OuterRef("pk")))
    return Ladder.objects.filter(in_use, holdout__in=Holdout.objects.filter(is_current=False))
