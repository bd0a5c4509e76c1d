"""Named reference entries, which organizers put on the board."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from leaderboard import wording
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.changes import Change
from leaderboard.domain.core.errors import Refusal, conflict, refusing_bad_file
from leaderboard.domain.linking import review
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.scoring.judging import Judge
from leaderboard.models import Benchmark, BoardTarget, Competition, Holdout, PointLevel, User
from leaderboard.storage import files
from leaderboard.tables import read_predictions
from leaderboard.tables.row_checks import check_rows


def add(competition: Competition, name: str, data: bytes, *, by: User | None) -> Benchmark:
    holdout = public_facts.holdout(competition)
    layout = public_facts.layout(holdout)
    with refusing_bad_file(f"The file of the benchmark “{wording.one_line(name, 60)}” cannot be scored."):
        check_rows(found := read_predictions(data, layout), layout, public_facts.metric_type(competition))
    release = _release(
        Judge(competition, holdout), found.values
    )  # before the lock: a scoring file may be slow
    return _save(competition, holdout, name, found.values, release, by=by)


@transaction.atomic
def _save(
    competition: Competition,
    holdout: Holdout,
    name: str,
    predictions: NDArray[Any],
    release: float,
    *,
    by: User | None,
) -> Benchmark:
    locks.competition_row(competition)
    if public_facts.holdout(competition).pk != holdout.pk:
        raise conflict("solution_replaced", "The solution was replaced just now. Add the benchmark again.")
    name = wording.one_line(name, 60)
    if short := competition.benchmarks.filter(name=name, lacks_rows=True).first():  # it keeps its points
        transaction.on_commit(partial(files.delete, short.predictions_key), robust=True)
        short.predictions_key, short.release = files.put_array("predictions", predictions), release
        short.lacks_rows = False
        short.save()
        template = "Gave the benchmark “{name}” a file with the added rows."
        audit.record(competition, by, "complete_benchmark", template, name)
        return short
    if not name or name.casefold() == "baseline" or _is_among(name, competition.benchmarks.all()):
        raise conflict("name_taken", "Give the benchmark a name that no other benchmark has.")
    if _is_among(name, competition.entrants.filter(merged_into=None)):
        raise conflict("name_taken", f"A student or team goes by “{name}”. Give the benchmark another name.")
    audit.record(competition, by, "add_benchmark", "Added the benchmark “{name}”.", name)
    review.weigh_again(competition)  # a match with a benchmark is no evidence
    key = files.put_array("predictions", predictions)
    return competition.benchmarks.create(name=name, predictions_key=key, release=release)


def _is_among(name: str, rows: QuerySet[Any]) -> bool:
    """Not by `iexact`, which on SQLite knows only the case of ASCII."""
    return name.casefold() in {each.casefold() for each in rows.values_list("name", flat=True)}


def require_unused(benchmarks: QuerySet[Benchmark]) -> None:
    """Its level would go with it, and everyone's points would change unasked."""
    levels, targets = (model.objects.values("benchmark") for model in (PointLevel, BoardTarget))
    if used := benchmarks.filter(Q(pk__in=levels) | Q(pk__in=targets)).first():
        raise conflict(
            "in_the_scale",
            f"There are points for beating “{used.name}”, and this would remove that benchmark. "
            "Take that level out under Grades first.",
        )


def plan_remove(benchmark: Benchmark, *, by: User | None) -> Change[None]:
    def work() -> None:
        locks.competition_row(benchmark.competition)
        require_unused(benchmark.competition.benchmarks.filter(pk=benchmark.pk))
        template = "Removed the benchmark “{name}”."
        audit.record(benchmark.competition, by, "remove_benchmark", template, benchmark.name)
        benchmark.delete()
        review.weigh_again(benchmark.competition)

    require_unused(benchmark.competition.benchmarks.filter(pk=benchmark.pk))
    return Change([f"“{benchmark.name}” leaves the board and the exports."], work)


def release_again(competition: Competition, holdout: Holdout) -> None:
    """Bring the benchmarks onto a new holdout or step."""
    judge = Judge(competition, holdout)
    for benchmark in competition.benchmarks.all():
        benchmark.release = _release(judge, files.get_array(benchmark.predictions_key))
        benchmark.save(update_fields=["release"])


def _release(judge: Judge, predictions: NDArray[Any]) -> float:
    if not len(judge.labels.public.index):
        return public_facts.NO_RELEASE
    try:
        return judge.rule.start(judge.public(predictions)).release
    except ValueError:
        raise Refusal(
            "undefined_metric", f"A benchmark has no {judge.metric.title} on the public rows."
        ) from None
