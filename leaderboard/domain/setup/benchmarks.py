"""Named reference entries, which organizers put on the board."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from leaderboard import wording
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.changes import Change
from leaderboard.domain.core.errors import Refusal, conflict, refusing_bad_file
from leaderboard.domain.linking import background_review
from leaderboard.domain.scoring import added_rows, public_facts
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.setup import staff_submissions
from leaderboard.domain.setup.solutions import Prepared
from leaderboard.models import Benchmark, BoardTarget, Competition, Holdout, PointLevel, User
from leaderboard.storage import files
from leaderboard.tables import Layout, read_predictions
from leaderboard.tables.row_checks import check_rows
from mechanisms import Score


def add(competition: Competition, name: str, data: bytes, *, by: User | None) -> Benchmark:
    holdout = public_facts.get_holdout(competition)
    predictions = _read(competition, name, data, public_facts.get_layout(holdout))
    score = Judge(competition, holdout).public(predictions)  # before the lock: a scoring file may be slow
    return _save(competition, holdout, name, predictions, _release(competition, score), by=by)


def _read(competition: Competition, name: str, data: bytes, layout: Layout) -> NDArray[Any]:
    with refusing_bad_file(f"The file of the benchmark “{wording.one_line(name, 60)}” cannot be scored."):
        check_rows(found := read_predictions(data, layout), layout, public_facts.get_metric_type(competition))
    return found.values


def require_addable(competition: Competition, prepared: Prepared, given: Iterable[tuple[str, bytes]]) -> None:
    """Refuse now what `add` would refuse once this solution is in force."""
    taken = [
        each.name
        for each in competition.benchmarks.exclude(predictions_key="")
        if not is_missing_rows(competition, prepared, each.predictions_key)
    ]
    for name, data in given:
        _require_free(competition, name := wording.one_line(name, 60), taken)
        taken.append(name)
        _release(competition, _score(competition, prepared, _read(competition, name, data, prepared.layout)))


def is_missing_rows(competition: Competition, prepared: Prepared, key: str) -> bool:
    """Whether these stored predictions lack a row that this solution grades."""
    rows = len(files.get_array(key))
    return added_rows.find_own_rows(competition, prepared.layout, prepared.labels.graded, rows) is None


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
    locks.lock_competition(competition)
    if public_facts.get_holdout(competition).pk != holdout.pk:
        raise conflict("solution_replaced", "The solution was replaced just now. Add the benchmark again.")
    name = wording.one_line(name, 60)
    incomplete = competition.benchmarks.filter(Q(lacks_rows=True) | Q(predictions_key=""))
    if short := next((each for each in incomplete if each.name.casefold() == name.casefold()), None):
        staff_submissions.delete_on_commit([short.predictions_key])
        short.predictions_key, short.release = files.put_array("predictions", predictions), release
        short.lacks_rows = False
        short.save()
        template = "Gave the benchmark “{name}” a file for all rows."
        audit.record(competition, by, "complete_benchmark", template, name)
        return short
    _require_free(competition, name, competition.benchmarks.values_list("name", flat=True))
    audit.record(competition, by, "add_benchmark", "Added the benchmark “{name}”.", name)
    background_review.queue_whole_class(competition)  # a match with a benchmark is no evidence
    key = files.put_array("predictions", predictions)
    return competition.benchmarks.create(name=name, predictions_key=key, release=release)


def _require_free(competition: Competition, name: str, taken: Iterable[str]) -> None:
    if not name or _is_among(name, ["baseline", *taken]):
        raise conflict("name_taken", "Give the benchmark a name that no other benchmark has.")
    if _is_among(name, competition.entrants.filter(merged_into=None).values_list("name", flat=True)):
        raise conflict("name_taken", f"A student or team goes by “{name}”. Give the benchmark another name.")


def _is_among(name: str, names: Iterable[str]) -> bool:
    """Not by `iexact`, which on SQLite knows only the case of ASCII."""
    return name.casefold() in {each.casefold() for each in names}


def list_waiting(competition: Competition) -> QuerySet[Benchmark]:
    """Those that have no file for the present rows."""
    return competition.benchmarks.filter(predictions_key="").order_by("pk")


def describe_waiting(competition: Competition) -> list[str]:
    return [
        f"The benchmark “{each.name}” needs a file for the new rows before you publish. "
        "Add it under Scoring, by the same name."
        for each in list_waiting(competition)
    ]


def filter_earning_points(benchmarks: QuerySet[Benchmark]) -> QuerySet[Benchmark]:
    levels, targets = (
        model.objects.filter(benchmark__isnull=False).values("benchmark")
        for model in (PointLevel, BoardTarget)
    )
    return benchmarks.filter(Q(pk__in=levels) | Q(pk__in=targets))


def drop_predictions(competition: Competition) -> None:
    """They are for rows that are gone. A benchmark that earns points keeps its place in the scale, and waits."""
    every = competition.benchmarks.all()
    staff_submissions.delete_on_commit(every.values_list("predictions_key", flat=True))
    every.exclude(pk__in=filter_earning_points(every)).delete()
    every.update(
        predictions_key="", lacks_rows=False, release=public_facts.get_holdout(competition).baseline_release
    )


def require_unused(benchmarks: QuerySet[Benchmark]) -> None:
    """Its level would go with it, and everyone's points would change unasked."""
    if used := filter_earning_points(benchmarks).first():
        raise conflict(
            "in_the_scale",
            f"There are points for beating “{used.name}”, and this would remove that benchmark. "
            "Take that level out under Grades first.",
        )


def plan_remove(benchmark: Benchmark, *, by: User | None) -> Change[None]:
    def work() -> None:
        locks.lock_competition(benchmark.competition)
        require_unused(benchmark.competition.benchmarks.filter(pk=benchmark.pk))
        template = "Removed the benchmark “{name}”."
        audit.record(benchmark.competition, by, "remove_benchmark", template, benchmark.name)
        benchmark.delete()
        background_review.queue_whole_class(benchmark.competition)

    require_unused(benchmark.competition.benchmarks.filter(pk=benchmark.pk))
    return Change([f"“{benchmark.name}” is removed from the leaderboard and the exports."], work)


def score_ahead(competition: Competition, prepared: Prepared, among: Iterable[Benchmark]) -> dict[str, Score]:
    """Public scores by stored predictions, so that `release_again` keeps no lock waiting for a scoring file."""
    keys = filter(None, (each.predictions_key for each in among))
    return {key: _score(competition, prepared, files.get_array(key)) for key in keys}


def require_scored(competition: Competition, ahead: Mapping[str, Score]) -> None:
    """Under the lock, which must not wait for a benchmark that has come since."""
    if competition.benchmarks.exclude(predictions_key__in=["", *ahead]).exists():
        raise conflict(
            "benchmark_added", "A benchmark was added just now, so nothing was changed. Try again."
        )


def _score(competition: Competition, prepared: Prepared, predictions: NDArray[Any]) -> Score:
    public = prepared.labels.public
    own = added_rows.take_rows(competition, prepared.layout, public.index, predictions)
    if own is None or not len(public.index):
        return Score.undefined(1)
    return public_facts.get_metric(competition, prepared.layout).score(public.truth, own)


def release_again(competition: Competition, holdout: Holdout, ahead: Mapping[str, Score]) -> None:
    """Bring the benchmarks onto a new holdout or step. Any that were not scored `ahead` are scored now."""
    for benchmark in competition.benchmarks.all():
        if key := benchmark.predictions_key:
            score = ahead.get(key) or Judge(competition, holdout).public(files.get_array(key))
            benchmark.release = _release(competition, score)
        else:
            benchmark.release = holdout.baseline_release
        benchmark.save(update_fields=["release"])


def _release(competition: Competition, score: Score) -> float:
    if not competition.has_board:
        return public_facts.NO_RELEASE
    try:
        return public_facts.build_rule(competition).start(score).release
    except ValueError:
        title = public_facts.get_metric_type(competition).title
        raise Refusal("undefined_metric", f"A benchmark has no {title} on the public rows.") from None
