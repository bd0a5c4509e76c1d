"""No request scores a stored file, since one can take seconds and a page shows a hundred. Commands and workers do.

A request names a job, wakes a worker, and waits a little. If that is not enough, it says how many files are left.
Jobs and their answers are kept in the shared cache. One that is lost is asked for again.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from http import HTTPStatus
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.utils import timezone

from leaderboard import wording
from leaderboard.celery import RESULTS_TASK
from leaderboard.domain.core import background_work, missing_plug_ins
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.scoring import public_facts, scorer_threads
from leaderboard.models import Competition
from leaderboard.processes import persistent_child

Answer = TypeVar("Answer")
Item = TypeVar("Item")

REST_SECONDS = 600  # a job that failed or lost its worker waits this long, unless a request needs it
KEPT_SECONDS = 7 * 24 * 3600

logger = logging.getLogger(__name__)


class NotScoredYet(Refusal):
    def __init__(self, code: str, detail: str, seconds: int) -> None:
        again = timezone.now() + timedelta(seconds=seconds)
        super().__init__(code, detail, HTTPStatus.SERVICE_UNAVAILABLE, retry_at=again)


@dataclass
class _Request:
    waits_until: float
    unfinished: list["Job[Any]"] = field(default_factory=list)


_request = ContextVar[_Request | None]("request", default=None)
_claim = ContextVar[str]("claim", default="")


@contextmanager
def serving_request(wait_seconds: float) -> Iterator[None]:
    token = _request.set(request := _Request(time.monotonic() + wait_seconds))
    try:
        yield
    finally:
        _request.reset(token)
        for job in request.unfinished:  # by now, no rollback can take the message back
            job.start(again=True)


def is_in_request() -> bool:
    return _request.get() is not None


class Job(Generic[Answer]):
    """`function(competition, *arguments)` on the current holdout. Its answer, unless None, is kept."""

    def __init__(self, function: Callable[..., Answer], competition: Competition, *arguments: object) -> None:
        self._competition, self._call = competition, (function, arguments)
        holdout = public_facts.get_holdout(competition)  # it never changes, so no answer goes stale
        name = repr((function.__module__, function.__name__, holdout.layout_key, holdout.pk, arguments))
        self._id = int(hashlib.sha256(name.encode()).hexdigest()[:15], 16)

    def find_answer(self) -> Answer | None:
        answer: Answer | None = cache.get(_name(self._id, "answer"))
        return answer

    def get_answer(self, files: int = 1) -> Answer:
        """`files` is how many it scores."""
        while (answer := self.find_answer()) is None:
            if not is_in_request():
                function, arguments = self._call
                return function(self._competition, *arguments)
            self.wait(cache.get(_name(self._id, "claim")) or files)
        return answer

    def wait(self, files_left: int) -> None:
        """A moment, in a request that then looks again. It refuses once the time is up, or if it holds a lock."""
        request = _request.get()
        assert request is not None
        missing_plug_ins.require_metric(self._competition)
        has_failed, seconds = self._read_state() == {"tried"}, request.waits_until - time.monotonic()
        if seconds > 0 and not has_failed and not connection.in_atomic_block:
            self.start(again=True)
            time.sleep(min(seconds, 0.2))
            return
        request.unfinished.append(self)
        if has_failed:
            detail = f"A file of “{self._competition}” could not be scored, and the site's log says why."
            raise NotScoredYet("scoring_failed", f"{detail} Nothing is lost. Try again in a minute.", 30)
        left = wording.count(files_left, "file")
        detail = f"The site is still scoring “{self._competition}”, with {left} left. Try again in a moment."
        raise NotScoredYet("still_scoring", detail, 3)

    def start(self, *, again: bool = False) -> None:
        """Wake a worker, unless one is at it. One that has failed is only started `again`."""
        state = self._read_state()
        if "claim" not in state and (again or not state):
            cache.add(_name(self._id, "call"), self._call, REST_SECONDS)
            background_work.wake(RESULTS_TASK, self._competition.pk, self._id, expires=settings.SWEEP_SECONDS)

    def _read_state(self) -> set[str]:
        names = {_name(self._id, part): part for part in ("claim", "tried")}
        return {names[name] for name in cache.get_many(names)}


def run_soon(competition_id: int, job_id: int) -> None:
    """For the worker. In a thread, so that no upload waits for a job, and no job for a study or a rescore."""
    scorer_threads.enqueue(("jobs", competition_id), job_id, lambda each: run(competition_id, each))


def run(competition_id: int, job_id: int) -> None:
    claim, tried, asked = (_name(job_id, part) for part in ("claim", "tried", "call"))
    call = None if cache.has_key(_name(job_id, "answer")) else cache.get(asked)
    if not call or not cache.add(claim, 0, settings.CLAIM_SECONDS):
        return
    cache.set(tried, True, REST_SECONDS)
    token, (function, arguments) = _claim.set(claim), call
    try:
        with persistent_child.meanwhile(lambda: cache.touch(claim, settings.CLAIM_SECONDS)):
            answer = function(Competition.objects.get(pk=competition_id), *arguments)
    except Exception:
        logger.exception("A file of competition %s could not be scored.", competition_id)
    else:
        if answer is not None:
            cache.set(_name(job_id, "answer"), answer, KEPT_SECONDS)
        cache.delete_many([asked, tried])
    finally:
        _claim.reset(token)
        cache.delete(claim)


def count_down(files: Collection[Item]) -> Iterator[Item]:
    """For a job's loop. Every second it tells waiting requests how many are left, which renews the claim."""
    told = time.monotonic()
    for done, each in enumerate(files):
        if _claim.get() and time.monotonic() > told + min(1, settings.CLAIM_SECONDS / 4):
            cache.set(_claim.get(), len(files) - done, settings.CLAIM_SECONDS)
            told = time.monotonic()
        yield each


def _name(job_id: int, part: str) -> str:
    return f"score-job:{job_id}:{part}"
