"""Exact scores on the current holdout, including those that no worker has had a reason to compute. Sealed."""

from collections.abc import Collection
from typing import NamedTuple

from django.core.cache import caches
from django.db.models import QuerySet

from leaderboard.domain.scoring import further_metrics, judging, public_facts, vault
from leaderboard.domain.scoring.graded_files import READY
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.reference_lines import Reference
from leaderboard.models import Competition, Holdout, Submission
from leaderboard.models.compiled import compiled
from leaderboard.models.sealed import SealedScore
from leaderboard.storage import files

_FEW = 500  # submissions; for more, those of the whole class are read


class Exact(NamedTuple):
    """None where the metric is undefined, or there are no such rows."""

    public: float | None
    private: float | None


def scores(
    competition: Competition, submission_ids: Collection[int], *, keep: bool = True
) -> dict[int, Exact]:
    """By submission. One that is queued, on hold or failed is left out. Without `keep`, nothing is written."""
    holdout = public_facts.holdout(competition)
    wanted = set(submission_ids)
    stored = _all_stored(holdout) if len(wanted) > _FEW else _stored_of(holdout, list(wanted))
    found = {pk: Exact(public, private) for pk, public, private in stored if pk in wanted}
    missing = Submission.objects.filter(pk__in=wanted - found.keys(), status__in=READY)
    if keys := dict(missing.values_list("pk", "predictions_key")):
        judge = Judge(competition, holdout)
        new = [judge.seal(pk, files.get_array(key)) for pk, key in keys.items()]
        if keep:
            judging.save_sealed(*new)
        found |= {score.submission_id: Exact(score.public, score.private) for score in new}
    return found


def _stored(holdout: Holdout) -> QuerySet[SealedScore, tuple[int, float | None, float | None]]:
    ready = SealedScore.objects.filter(holdout=holdout, submission__status__in=READY)
    return ready.values_list("submission", "public", "private")


_all_stored = compiled(_stored)


@compiled
def _stored_of(
    holdout: Holdout, ids: list[int]
) -> QuerySet[SealedScore, tuple[int, float | None, float | None]]:
    return _stored(holdout).filter(submission__in=ids)


def further(competition: Competition, submission: Submission) -> dict[str, Exact]:
    """The further metrics of one upload, by title. Empty for one that is queued, on hold or failed."""
    if not competition.further_metrics or submission.status not in READY:
        return {}
    holdout = public_facts.holdout(competition)
    layout, labels = public_facts.layout(holdout), vault.labels(holdout)
    predictions = files.get_array(submission.predictions_key)

    def on(rows: vault.Rows) -> dict[str, float | None]:
        found = further_metrics.values(competition, layout, rows.truth, predictions[rows.index])
        return {each.title: each.value for each in found}

    private = on(labels.private) if holdout.has_private_rows else {}
    return {title: Exact(value, private.get(title)) for title, value in on(labels.public).items()}


def references(competition: Competition) -> list[Reference]:
    """Best first, by private score or, with no private rows, by release. An undefined one is left out."""
    holdout = public_facts.holdout(competition)
    listed = [(None, "Baseline", holdout.baseline_release, "")]
    found = []
    for pk, name, release, key in [
        *listed,
        *competition.benchmarks.values_list("pk", "name", "release", "predictions_key"),
    ]:
        score = _private(competition, holdout, key) if holdout.has_private_rows else release
        if score is not None:
            found.append(Reference(pk, name, score))
    return sorted(found, key=lambda each: (public_facts.as_loss(competition, each.score), each.name))


def _private(competition: Competition, holdout: Holdout, predictions_key: str) -> float | None:
    def compute() -> float | None:
        judge = Judge(competition, holdout)
        return judge.private(files.get_array(predictions_key) if predictions_key else judge.labels.baseline)

    # Neither a holdout nor a stored file ever changes, so this cannot go stale.
    return caches["process"].get_or_set(
        f"private:{holdout.layout_key}:{holdout.pk}:{predictions_key}", compute
    )


def public_of_reference(competition: Competition, reference: Reference) -> float:
    """Its exact score on the public rows, which the board shows rounded."""
    holdout, pk = public_facts.holdout(competition), reference.benchmark_id
    key = competition.benchmarks.get(pk=pk).predictions_key if pk else ""

    def compute() -> float:
        judge = Judge(competition, holdout)
        return judge.public(files.get_array(key) if key else judge.labels.baseline).value

    return caches["process"].get_or_set(f"public:{holdout.layout_key}:{holdout.pk}:{key}", compute)  # type: ignore[return-value]
