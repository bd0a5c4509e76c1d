"""What is public about a competition's holdout: its layout, its metric and its rule."""

import msgspec
from django.db.models import QuerySet

from leaderboard.domain.core import missing_plug_ins
from leaderboard.domain.core.errors import conflict
from leaderboard.models import Competition, Holdout
from leaderboard.models.compiled_queries import compiled
from leaderboard.storage import files
from leaderboard.storage.memory_cache import MemoryCache
from leaderboard.tables import Layout
from mechanisms import Grid, Rule, get_rule
from mechanisms.metrics import Choice, Metric

NO_RELEASE = 0.0  # stored for the baseline and the benchmarks where there is no board, and never shown


def require_board(competition: Competition, needing: str) -> None:
    if not competition.has_board:
        raise conflict(
            "no_board", f"{needing} needs a leaderboard, and this competition has none: no row is public."
        )


def get_holdout(competition: Competition) -> Holdout:
    (current,) = _current(competition)
    return current


@compiled
def _current(competition: Competition) -> QuerySet[Holdout]:
    return Holdout.objects.filter(competition=competition, is_current=True)


def get_layout(of: Holdout) -> Layout:
    return _layout(of.layout_key)


_layout = MemoryCache(lambda key: Layout.from_bytes(files.get(key)), lambda each: each.rows, 4_000_000)


def get_metric_type(competition: Competition) -> Choice:
    """The metric's title, summary, kind and direction, which need no layout."""
    missing_plug_ins.require_metric(competition)
    return competition.scoring


def get_metric(competition: Competition, of: Layout) -> Metric:
    return of.metric(get_metric_type(competition), competition.pk)


def build_rule(competition: Competition, on: Holdout | None = None) -> Rule:
    grid = msgspec.convert(on.own_grid, Grid) if on and on.own_grid else competition.grid
    return get_rule(competition.rule, step=grid, higher_is_better=is_higher_better(competition))


def is_higher_better(competition: Competition) -> bool:
    if competition.revealed_at and competition.higher_was_better is not None:
        return competition.higher_was_better
    return get_metric_type(competition).higher_is_better


def to_loss(competition: Competition, score: float) -> float:
    """A score turned so that lower is better."""
    return -score if is_higher_better(competition) else score
