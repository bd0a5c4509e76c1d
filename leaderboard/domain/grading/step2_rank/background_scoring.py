"""A worker scores what the results will need, since one file can take seconds and a page shows a hundred.

That is the submissions for grading only, the baseline and the benchmarks, and, once the competition has closed, the
test of which results are too close to call. Nothing depends on it: what it has not done yet is done by whoever asks.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.conf import settings
from django.core.cache import cache
from django.db.models import Exists, OuterRef, QuerySet

from leaderboard.celery import RESULTS_TASK
from leaderboard.domain.core import background_work, missing_plug_ins, phases
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.grading.step2_rank.results import Result
from leaderboard.domain.scoring import public_facts
from leaderboard.models import Competition, Final, Holdout, Submission
from leaderboard.models.sealed import SealedScore
from leaderboard.processes.persistent_child import Unavailable

# A run that fails or is killed keeps its claim, so a broken scoring file is tried no more often than this.
CLAIM_SECONDS = 600


def sweep() -> None:
    has_work = Exists(Submission.objects.filter(competition=OuterRef("competition")))
    current = Holdout.objects.filter(has_work, is_current=True, competition__revealed_at=None)
    due = exact_scores.find_unstored_references(list(current))
    for competition_id in due.union(_list_unscored().values_list("competition", flat=True)):
        wake(competition_id)


def wake(competition_id: int) -> None:
    if not cache.has_key(_claim(competition_id)):
        background_work.wake(RESULTS_TASK, competition_id, expires=settings.SWEEP_SECONDS)


def run(competition_id: int) -> None:
    competition = Competition.objects.filter(pk=competition_id, revealed_at=None).first()
    if competition is None or not cache.add(_claim(competition_id), True, CLAIM_SECONDS):
        return
    if not missing_plug_ins.describe_problem(competition):
        with suppress(Unavailable):  # the organizer is told of that when an upload or a page needs the metric
            _score(competition)
            cache.delete(_claim(competition_id))


def _score(competition: Competition) -> None:
    exact_scores.store_references(competition)
    unscored = _list_unscored().filter(competition=competition).values_list("submission", flat=True)
    exact_scores.get_scores(competition, set(unscored))
    if phases.get_phase(competition) is phases.Phase.CLOSED:
        _store_ties(competition)


def find_ties(competition: Competition, ordered: list[Result]) -> list[Result] | None:
    """`results.group_statistical_ties`, if a worker has done that for just these results."""
    holdout = public_facts.get_holdout(competition)
    if not (holdout.has_private_rows and ordered):
        return ordered
    tested, groups = cache.get(_ties_name(holdout), (None, None))
    if tested != _describe(ordered):
        return None
    return [replace(row, level_with=top) for row, top in zip(ordered, groups, strict=True)]


def get_ties(competition: Competition, ordered: list[Result]) -> list[Result]:
    return find_ties(competition, ordered) or results.group_statistical_ties(competition, ordered)


def _store_ties(competition: Competition) -> None:
    # Read first, so that a rescore meanwhile leaves these under the old one.
    holdout = public_facts.get_holdout(competition)
    ordered = results.compute_provisional(competition)
    groups = [row.level_with for row in get_ties(competition, ordered)]
    cache.set(_ties_name(holdout), (_describe(ordered), groups), None)


def _describe(ordered: Sequence[Result]) -> list[tuple[int, int | None, float | None]]:
    return [(row.rank, row.submission_id, row.score) for row in ordered]


def _list_unscored() -> QuerySet[Final]:
    sealed = SealedScore.objects.filter(submission=OuterRef("submission"), holdout__is_current=True)
    return Final.objects.filter(
        ~Exists(sealed), competition__revealed_at=None, submission__status=Submission.Status.UNSCORED
    )


def _claim(competition_id: int) -> str:
    return f"scoring-results:{competition_id}"


def _ties_name(holdout: Holdout) -> str:
    return f"ties:{holdout.layout_key}:{holdout.pk}"
