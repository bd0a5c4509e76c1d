"""Scoring queued submissions: exactly once each, and in each pool's order of receipt.

A worker claims the first in line, judges it outside any transaction, then records the verdict under the
pool's lock if nothing has moved meanwhile. The claim only saves work and counts attempts; that last check is
what makes a second worker, or a message delivered twice, harmless.
"""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import Enum, auto

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from leaderboard.domain.core import background_work, locks, missing_plug_ins
from leaderboard.domain.scoring import judging, ladders, outages, scorer_threads, standings
from leaderboard.domain.scoring.judging import Judge, Verdict
from leaderboard.domain.scoring.ladders import Position
from leaderboard.models import Entrant, Ladder, LadderEvent, Submission
from leaderboard.models.compiled_queries import compiled, compiled_update, first
from leaderboard.models.submissions import is_behind_hold
from leaderboard.processes import persistent_child

MAX_ATTEMPTS = 4

logger = logging.getLogger(__name__)


class _Next(Enum):
    NOTHING = auto()  # was in line under the lock, and a later upload wakes a worker itself
    LOOK_AGAIN = auto()
    JUDGE_AGAIN = auto()  # the ladder has moved


def score_soon(entrant_id: int) -> None:
    """For the worker: as `score_queued`, but it never waits for a scoring file or a plug-in."""
    submission = first(_first_in_line(entrant_id))
    if submission and missing_plug_ins.has_custom_metric(submission.competition):
        scorer_threads.enqueue(submission.competition_id, entrant_id, score_queued)
    else:
        _score_from(submission, entrant_id)


def score_queued(entrant_id: int) -> None:
    """Work through the queue of this entrant's pool, unless another worker is at it."""
    _score_from(first(_first_in_line(entrant_id)), entrant_id)


def _score_from(submission: Submission | None, entrant_id: int) -> None:
    while submission and _claim(submission):
        if submission.attempts >= MAX_ATTEMPTS:
            _fail(submission)
        else:
            try:
                with persistent_child.meanwhile(_renewal(submission)):
                    if _score(submission) is _Next.NOTHING:
                        return
            except Exception as error:
                _put_back(submission, error)
                return
        submission = first(_first_in_line(entrant_id))


def _renewal(submission: Submission) -> Callable[[], None]:
    """Keeps the claim while a slow metric works, or other workers would start over and use up the attempts."""
    renewed = time.monotonic()

    def renew() -> None:
        nonlocal renewed
        if time.monotonic() - renewed > settings.CLAIM_SECONDS / 3:
            renewed = time.monotonic()
            _change_queued(submission.pk, claimed_until=background_work.get_lease_end())

    return renew


def _put_back(submission: Submission, error: Exception) -> None:
    """Leave it to the sweep. Only a fault that may be the submission's own uses up an attempt."""
    if outages.is_outage(error, submission):
        logger.error(
            "Submission %s waits for the database, the file store or its metric. %s", submission.pk, error
        )
        outages.retry_query(
            lambda: background_work.release(_queued(submission.pk), attempts=submission.attempts)
        )
    else:
        logger.error("Submission %s could not be scored.", submission.pk, exc_info=error)
        # Still claimed for a moment, or a burst of messages would use up every attempt on one passing fault.
        _queued(submission.pk).update(
            claimed_until=background_work.get_lease_end(timedelta(seconds=settings.SWEEP_SECONDS))
        )


def list_ready() -> QuerySet[Submission]:
    """Queued submissions that are not waiting behind one of their sender's that is on hold."""
    return Submission.objects.filter(~is_behind_hold(), status=Submission.Status.QUEUED)


def _line(entrant_id: int) -> QuerySet[Submission]:
    return list_ready().filter(entrant__in=Entrant.objects.filter(ladder__entrants=entrant_id)).order_by("pk")


@compiled
def _first_in_line(entrant_id: int) -> QuerySet[Submission]:
    return _line(entrant_id).select_related(
        "competition", "entrant__ladder__holdout", "entrant__ladder__leader"
    )[:1]


@compiled
def _first_two(entrant_id: int) -> QuerySet[Submission, tuple[int, int]]:
    """Each with its ladder."""
    return _line(entrant_id).values_list("pk", "entrant__ladder")[:2]


@compiled
def _ladder_of(entrant_id: int) -> QuerySet[Ladder]:
    return Ladder.objects.filter(entrants=entrant_id).select_related("holdout", "leader")


def _queued(submission_id: int) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id, status=Submission.Status.QUEUED)


_change_queued = compiled_update(_queued)


@compiled_update
def _change_unclaimed(submission_id: int, now: datetime) -> QuerySet[Submission]:
    return _queued(submission_id).filter(Q(claimed_until=None) | Q(claimed_until__lte=now))


def _claim(submission: Submission) -> bool:
    """`background_work.claim`, compiled."""
    return bool(
        _change_unclaimed(
            submission.pk,
            timezone.now(),
            claimed_until=background_work.get_lease_end(),
            attempts=F("attempts") + 1,
        )
    )


@transaction.atomic
def _fail(submission: Submission) -> None:
    """Give up on a submission that keeps taking its worker down. A failed one costs no slot."""
    logger.error("Submission %s failed after %s attempts, and is refunded.", submission.pk, MAX_ATTEMPTS)
    locks.lock_pools(submission.entrant_id)
    background_work.release(_queued(submission.pk), status=Submission.Status.FAILED)


def _score(submission: Submission) -> _Next:
    ladder = submission.entrant.ladder
    while True:
        judge = Judge(submission.competition, ladder.holdout, ladder.leader)
        if (
            then := _record(submission, judge.judge(Position.from_row(ladder), submission))
        ) is not _Next.JUDGE_AGAIN:
            return then
        (ladder,) = _ladder_of(submission.entrant_id)


@transaction.atomic
def _record(submission: Submission, verdict: Verdict) -> _Next:
    """Write sealed score, ladder step, release and standing together."""
    locks.set_idle_timeout(settings.CLAIM_SECONDS)
    (ladder,) = locks.lock_ladders([submission.entrant_id])
    line = _first_two(submission.entrant_id)
    if not line or line[0][0] != submission.pk:
        # Another worker has scored it, or a merge or a lifted hold has put an earlier one in front.
        background_work.release(_queued(submission.pk), attempts=0)
        return _Next.LOOK_AGAIN
    has_moved = Position.from_row(ladder) != verdict.before or ladder.holdout_id != verdict.sealed.holdout_id
    if has_moved or line[0][1] != ladder.pk:
        return _Next.JUDGE_AGAIN
    scored = {"status": Submission.Status.SCORED, "scored_at": timezone.now(), "claimed_until": None}
    if not _change_queued(submission.pk, **scored, **verdict.result()):
        return _Next.LOOK_AGAIN  # it has been given up on
    judging.save_sealed(verdict.sealed)
    if submission.kind != Submission.Kind.AFTER_REVEAL:
        ladders.move(ladder, LadderEvent.Kind.SCORE, verdict.after, submission=submission)
        standings.refresh_score(submission.competition, ladder)
    return _Next.LOOK_AGAIN if line[1:] else _Next.NOTHING
