"""Threads that wait for a scoring file or a plug-in, so that the worker can go on to other competitions' uploads.

The work itself is in the database. If the process ends, the sweep finds it again.
"""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Callable

from django.db import connection

from leaderboard.processes.persistent_child import AT_ONCE

_waiting: defaultdict[int, dict[int, None]] = defaultdict(
    dict
)  # by competition: entrants, in order and once each
_threads: Counter[int] = Counter()
_lock = threading.Lock()

logger = logging.getLogger(__name__)


def enqueue(competition_id: int, entrant_id: int, score: Callable[[int], object]) -> None:
    """Have `score(entrant_id)` called in the competition's own lane."""
    with _lock:
        _waiting[competition_id][entrant_id] = None
        if _threads[competition_id] < AT_ONCE:
            threading.Thread(target=_work, args=(competition_id, score), name="lane", daemon=True).start()
            _threads[competition_id] += 1


def _work(competition_id: int, score: Callable[[int], object]) -> None:
    while entrant_id := _next(competition_id):
        try:
            score(entrant_id)
        except Exception:
            logger.exception("The uploads of entrant %s wait for the next sweep.", entrant_id)
        finally:
            connection.close()


def _next(competition_id: int) -> int | None:
    with _lock:
        if entrant_id := next(iter(_waiting[competition_id]), None):
            del _waiting[competition_id][entrant_id]
        else:
            _threads[competition_id] -= 1
        return entrant_id
