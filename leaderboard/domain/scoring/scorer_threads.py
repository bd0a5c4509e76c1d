"""Threads that wait for a scoring file or a plug-in, so that the worker can go on to other competitions' uploads.

The work itself is in the database. If the process ends, the sweep finds it again.
"""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from django.db import connection

from leaderboard.processes.persistent_child import AT_ONCE

_waiting: defaultdict[Hashable, dict[int, None]] = defaultdict(dict)  # by lane: ids, in order and once each
_threads: Counter[Hashable] = Counter()
_lock = threading.Lock()

logger = logging.getLogger(__name__)


def enqueue(lane: Hashable, pk: int, score: Callable[[int], object]) -> None:
    """Have `score(pk)` called. Each competition has a lane for its entrants' uploads, and one for its jobs."""
    with _lock:
        _waiting[lane][pk] = None
        if _threads[lane] < AT_ONCE:
            threading.Thread(target=_work, args=(lane, score), name="lane", daemon=True).start()
            _threads[lane] += 1


def _work(lane: Hashable, score: Callable[[int], object]) -> None:
    while pk := _next(lane):
        try:
            score(pk)
        except Exception:
            logger.exception("The scoring of %s in lane %s waits for the next sweep.", pk, lane)
        finally:
            connection.close()


def _next(lane: Hashable) -> int | None:
    with _lock:
        if pk := next(iter(_waiting[lane]), None):
            del _waiting[lane][pk]
        else:
            _threads[lane] -= 1
        return pk
