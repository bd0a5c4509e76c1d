"""Exact scores on the current holdout. Sealed. Where one is not stored yet, a request waits for a worker."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from leaderboard.domain.scoring import (
    further_metrics,
    holdout_labels,
    judging,
    ladders,
    public_facts,
    reference_lines,
    score_jobs,
)
from leaderboard.domain.scoring.graded_files import READY
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.reference_lines import Reference
from leaderboard.domain.scoring.score_jobs import Job
from leaderboard.models import Competition, Final, Submission
from leaderboard.models.sealed import ReferenceScore, SealedScore
from leaderboard.storage import files

_FEW = 500  # submissions; for more, those of the whole class are read


class ExactScores(NamedTuple):
    """None where the metric is undefined, or there are no such rows."""

    public: float | None
    private: float | None


class ScoreColumns(NamedTuple):
    """By submission. For a whole class, this costs a fraction of an object for each."""

    public: dict[int, float | None]
    private: dict[int, float | None]


def get_scores(competition: Competition, submission_ids: Collection[int]) -> dict[int, ExactScores]:
    """By submission. One that is queued, on hold or failed is left out."""
    public, private = get_columns(competition, set(submission_ids), keep=True)
    return {pk: ExactScores(score, private[pk]) for pk, score in public.items()}


def get_columns(competition: Competition, wanted: set[int], *, keep: bool) -> ScoreColumns:
    """As `get_scores`. Without `keep`, nothing is written."""
    holdout, found = public_facts.get_holdout(competition), ScoreColumns({}, {})
    public, private = found
    ready = SealedScore.objects.filter(holdout=holdout, submission__status__in=READY)
    if len(wanted) <= _FEW:
        ready = ready.filter(submission__in=wanted)
    for pk, on_public, on_private in ready.values_list("submission", "public", "private"):
        if pk in wanted:
            public[pk], private[pk] = on_public, on_private
    missing = Submission.objects.filter(pk__in=wanted.difference(public), status__in=READY)
    if not (keys := dict(missing.values_list("pk", "predictions_key"))):
        return found
    if score_jobs.is_in_request():
        while left := _filter_unscored(missing).count():
            Job(store_missing, competition).wait(left)
        return get_columns(competition, wanted, keep=keep)
    judge = Judge(competition, holdout)
    new = [judge.seal(pk, files.get_array(key)) for pk, key in keys.items()]
    if keep:
        judging.save_sealed(*new)
    for each in new:
        public[each.submission_id], private[each.submission_id] = each.public, each.private
    return found


def store_missing(competition: Competition) -> None:
    """The worker's job: the references, the files that are graded, and then any others."""
    judge = Judge(competition, public_facts.get_holdout(competition))
    get_reference_scores(competition, keep=True)
    missing = _filter_unscored(competition.submissions.filter(status__in=READY))
    if ladders.list_awaiting_rescore().filter(competition=competition).exists():  # which stores the others
        missing = missing.filter(status=Submission.Status.UNSCORED)
    missing = missing.order_by(Exists(Final.objects.filter(submission=OuterRef("pk"))).desc(), "pk")
    for pk, key in score_jobs.count_down(missing.values_list("pk", "predictions_key")):
        judging.save_sealed(judge.seal(pk, files.get_array(key)))


def _filter_unscored(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    sealed = SealedScore.objects.filter(submission=OuterRef("pk"), holdout__is_current=True)
    return submissions.filter(~Exists(sealed))


def get_further_metrics(competition: Competition, submission: Submission) -> dict[str, ExactScores]:
    """The further metrics of one upload, by title. Empty for one that is queued, on hold or failed."""
    if not competition.further_metrics or submission.status not in READY:
        return {}
    return Job(
        _score_further, competition, submission.predictions_key, competition.further_metrics
    ).get_answer()


def _score_further(competition: Competition, key: str, names: list[str]) -> dict[str, ExactScores]:
    competition.further_metrics = names  # they may have changed since the job was named
    judge = Judge(competition, public_facts.get_holdout(competition))
    layout, predictions = public_facts.get_layout(judge.holdout), files.get_array(key)

    def on(rows: holdout_labels.Rows) -> dict[str, float | None]:
        own = judge.on(rows, predictions)
        found = () if own is None else further_metrics.compute_values(competition, layout, rows.truth, own)
        return {each.title: each.value for each in found}

    public, private = on(judge.labels.public), on(judge.labels.private)
    return {title: ExactScores(public.get(title), private.get(title)) for title in public or private}


def list_references(competition: Competition) -> list[Reference]:
    """Best first, by private score or, with no private rows, by release. An undefined one is left out.

    A release also stands in for a private score that the reveal waits for, so that no level drops out meanwhile.
    """
    found, holdout = reference_lines.list_released(competition), public_facts.get_holdout(competition)
    if holdout.has_private_rows and not holdout.awaits_answers:
        private = {pk: both.private for pk, both in get_reference_scores(competition).items()}
        if competition.rows_added_at:
            private.update(competition.benchmarks.filter(lacks_rows=True).values_list("pk", "release"))
        found = [
            replace(each, score=score) for each in found if (score := private[each.benchmark_id]) is not None
        ]
    return sorted(found, key=lambda each: (public_facts.to_loss(competition, each.score), each.name))


def rescore_on_public_rows(competition: Competition, released: Collection[Reference]) -> list[Reference]:
    """These references with their exact public scores, which the board shows rounded."""
    exact = get_reference_scores(competition) if released else {}
    public = [exact[each.benchmark_id].public for each in released]
    return [
        each if score is None else replace(each, score=score)
        for each, score in zip(released, public, strict=True)
    ]


def get_reference_scores(competition: Competition, *, keep: bool = False) -> dict[int | None, ExactScores]:
    """By benchmark, and under None the baseline's. Without `keep`, nothing is written."""
    while True:
        holdout = public_facts.get_holdout(competition)
        keys = dict[int | None, str](
            [(None, ""), *competition.benchmarks.values_list("pk", "predictions_key")]
        )
        stored = ReferenceScore.objects.filter(holdout=holdout).values_list(
            "predictions", "public", "private"
        )
        found = {key: ExactScores(public, private) for key, public, private in stored}
        missing = sorted({*keys.values()} - found.keys())
        if not (missing and score_jobs.is_in_request()):
            break
        Job(store_missing, competition).wait(len(missing))
    for key in score_jobs.count_down(missing):
        judge = Judge(competition, holdout)
        sealed = judge.seal(0, files.get_array(key) if key else judge.labels.baseline)
        found[key] = ExactScores(sealed.public, sealed.private)
        if keep:
            row = ReferenceScore(holdout=holdout, predictions=key, **found[key]._asdict())
            ReferenceScore.objects.bulk_create([row], ignore_conflicts=True)
    return {pk: found[key] for pk, key in keys.items()}
