"""Named reference entries, which organizers put on the board."""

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
from leaderboard.domain.setup import trials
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
    incomplete = competition.benchmarks.filter(Q(lacks_rows=True) | Q(predictions_key=""))
    if short := next((each for each in incomplete if each.name.casefold() == name.casefold()), None):
        trials.delete_on_commit([short.predictions_key])
        short.predictions_key, short.release = files.put_array("predictions", predictions), release
        short.lacks_rows = False
        short.save()
        template = "Gave the benchmark “{name}” a file for all rows."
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


def waiting(competition: Competition) -> QuerySet[Benchmark]:
    """Those that have no file for the present rows."""
    return competition.benchmarks.filter(predictions_key="").order_by("pk")


def describe_waiting(competition: Competition) -> list[str]:
    return [
        f"The benchmark “{each.name}” needs a file for the new rows before you publish. "
        "Add it under Scoring, by the same name."
        for each in waiting(competition)
    ]


def earning_points(benchmarks: QuerySet[Benchmark]) -> QuerySet[Benchmark]:
    levels, targets = (
        model.objects.filter(benchmark__isnull=False).values("benchmark")
        for model in (PointLevel, BoardTarget)
    )
    return benchmarks.filter(Q(pk__in=levels) | Q(pk__in=targets))


def drop_predictions(competition: Competition) -> None:
    """They are for rows that are gone. A benchmark that earns points keeps its place in the scale, and waits."""
    every = competition.benchmarks.all()
    trials.delete_on_commit(every.values_list("predictions_key", flat=True))
    every.exclude(pk__in=earning_points(every)).delete()
    every.update(
        predictions_key="", lacks_rows=False, release=public_facts.holdout(competition).baseline_release
    )


def require_unused(benchmarks: QuerySet[Benchmark]) -> None:
    """Its level would go with it, and everyone's points would change unasked."""
    if used := earning_points(benchmarks).first():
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
        key = benchmark.predictions_key
        benchmark.release = _release(judge, files.get_array(key)) if key else holdout.baseline_release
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
