"""Django in this process, on an SQLite site that is thrown away afterwards."""

import gc
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from statistics import median
from typing import Any, NamedTuple

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from leaderboard.management.standalone.demo import isolate


@contextmanager
def site() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        isolate(folder)
        django.setup()
        call_command("migrate", verbosity=0)
        import_module(settings.ROOT_URLCONF)
        gc.freeze()  # as both servers do once they have loaded the site
        yield
        connection.close()


class Cost(NamedTuple):
    queries: int
    ms: float
    cpu_ms: float

    def __str__(self) -> str:
        return f"{self.queries:>5} queries {self.ms:>8,.0f} ms, {self.cpu_ms:>6,.0f} of CPU"


def cost(work: Callable[[], Any], runs: int) -> Cost:
    """The medians of these runs. If the work is a request, it must succeed."""
    from django.test.utils import CaptureQueriesContext

    walls, cpus = [], []
    for _ in range(runs):
        with CaptureQueriesContext(connection) as queries:
            wall, cpu = time.perf_counter(), time.process_time()
            answer = work()
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
        assert getattr(answer, "status_code", 200) == 200
    return Cost(len(queries), median(walls), median(cpus))


def longest_wait_to_write(work: Callable[[], object]) -> float:
    """How long another writer, such as an upload, is kept waiting at most while `work` runs."""
    from django.db import transaction

    waits, done = [], threading.Event()

    def write() -> None:
        while not done.wait(0.005):
            start = time.monotonic()
            with transaction.atomic():
                waits.append(time.monotonic() - start)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        work()
    finally:
        done.set()
        writer.join()
    return max(waits, default=0)
