"""The ways in which the drill breaks the site. Each mends only what a supervisor or an operator would."""

import os
import resource
import shutil
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random

import redis
from celery import Celery

from benchmarks import loads
from benchmarks.drilling import bulk
from benchmarks.drilling.crowd import POISON, Crowd
from benchmarks.drilling.stage import ASIDE, CLAIM_SECONDS, DATA_SET, DISK_MB, Stage
from benchmarks.wire import Caller
from tests.support import sheets

Lasting = Iterator[None]


@dataclass(frozen=True)
class Fault:
    name: str
    inflict: Callable[[Stage, Crowd, Random], AbstractContextManager[object]]
    seconds: float = 0  # at least
    is_unseen: bool = False  # by uploaders, who must all get their usual answers
    refuses_with: str = ""


@contextmanager
def kill_children(role: str, stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    """Their parent replaces them."""
    children = stage.children(role)
    stage.await_scoring()
    for pid in children:
        os.kill(pid, signal.SIGKILL)
    yield


@contextmanager
def kill_whole(roles: list[str], stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    stage.await_scoring()
    stage.site.kill(*roles)
    yield
    stage.site.start(*roles)


@contextmanager
def frozen(pid: int) -> Lasting:
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def freeze_scorer(stage: Stage, crowd: Crowd, rng: Random) -> AbstractContextManager[None]:
    """Past its claim, so that it wakes to find another process at its submission."""
    children = stage.children("worker")
    stage.await_scoring()
    return frozen(children[int(rng.random() * len(children))])


def freeze_redis(stage: Stage, crowd: Crowd, rng: Random) -> AbstractContextManager[None]:
    return frozen(stage.redis.process.pid)


@contextmanager
def stop_server(which: str, how: signal.Signals, stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    server = getattr(stage, which)
    stage.await_scoring()
    server.process.send_signal(how)
    server.process.wait()
    try:
        yield
    finally:
        server.start()


@contextmanager
def empty_redis(stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    with redis.Redis.from_url(stage.redis.url) as client:
        client.flushall()
        crowd.on_taken = lambda _: client.flushall()
        yield
        crowd.on_taken = None


@contextmanager
def deliver_twice(stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    """Every upload's task goes out again, at once and in two copies, for the two processes to race on."""
    app = Celery(broker=stage.site.env["LADDERBOARD_BROKER_URL"], set_as_current=False, fixups=[])

    def repeat(submission_id: int) -> None:
        (entrant,) = stage.query("SELECT entrant_id FROM leaderboard_submission WHERE id = %s", submission_id)
        for _ in range(2):
            app.send_task("leaderboard.tasks.score", entrant, queue="scoring", ignore_result=True)

    crowd.on_taken = repeat
    yield
    crowd.on_taken = None


@contextmanager
def fill_store(stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    if stage.is_mounted:
        ballast, free = stage.store / "ballast", shutil.disk_usage(stage.store).free
        assert free <= DISK_MB * 2**20, "only the drill's own tmpfs may be filled"
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            for _ in range(DISK_MB * 16):
                file.write(bytes(2**16))
        yield
        ballast.unlink()
        return
    # As on a full disk, a file can be created, and writing it fails partway.
    limits = {pid: resource.prlimit(pid, resource.RLIMIT_FSIZE) for pid in stage.children("web")}
    for pid, (_, hard) in limits.items():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, hard))
    yield
    for pid, before in limits.items():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def poison(stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    """An upload that kills each process that scores it, and a sound one in line behind it."""
    person = stage.spare.pop()
    crowd.insist(person.job(rng, POISON))
    crowd.insist(person.job(rng))
    yield


def idle_browsers(stage: Stage, crowd: Crowd, rng: Random) -> AbstractContextManager[object]:
    return loads.idle_browsers(stage.site.port, "/accounts/login/")


def downloads(stage: Stage, crowd: Crowd, rng: Random) -> AbstractContextManager[object]:
    return loads.downloads(
        stage.site.port, stage.bystanders[0], f"/api/v1/competitions/{ASIDE}/files/{DATA_SET}"
    )


@contextmanager
def wrong_files(stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    with ThreadPoolExecutor(loads.WRONG_AT_ONCE) as senders:
        sending = [
            senders.submit(loads.wrong_file, stage.site.port, token, ASIDE, stage.wrong_megabytes)
            for token in stage.bystanders[: loads.WRONG_AT_ONCE]
        ]
        yield
    for each in sending:
        each.result()


@contextmanager
def hoard(stage: Stage, crowd: Crowd, rng: Random) -> Lasting:
    caller, wrong = Caller(stage.site.port, token=stage.bystanders.pop()), count(1)
    with ThreadPoolExecutor(1) as student:
        sending = student.submit(loads.hoard, caller, ASIDE, lambda: sheets.predictions(next(wrong)), 2**18)
        yield
    sending.result()


_NO_DATABASE = "503 no_database"

FAULTS = [
    Fault("kill the scoring processes", partial(kill_children, "worker"), is_unseen=True),
    Fault("kill all workers and beat", partial(kill_whole, ["worker", "background", "beat"]), is_unseen=True),
    Fault("freeze a scoring process", freeze_scorer, CLAIM_SECONDS + 2),
    Fault("kill the web processes", partial(kill_children, "web")),
    Fault("kill the whole web server", partial(kill_whole, ["web"])),
    Fault("kill Redis, which comes back empty", partial(stop_server, "redis", signal.SIGKILL), 2, True),
    Fault("freeze Redis", freeze_redis, 4, is_unseen=True),
    Fault("empty Redis after each upload", empty_redis, 2, is_unseen=True),
    Fault(
        "restart PostgreSQL", partial(stop_server, "postgres", signal.SIGINT), 1, refuses_with=_NO_DATABASE
    ),
    Fault("crash PostgreSQL", partial(stop_server, "postgres", signal.SIGQUIT), 1, refuses_with=_NO_DATABASE),
    Fault("deliver tasks again", deliver_twice, 3, is_unseen=True),
    Fault("fill the file store", fill_store, 1, refuses_with="503 storage_unavailable"),
    Fault("a submission kills its worker", poison, is_unseen=True),
    Fault("1,800 idle connections", idle_browsers, is_unseen=True),
    Fault("40 fast downloads", downloads, 2, is_unseen=True),
    Fault("six large wrong files", wrong_files, is_unseen=True),
    Fault("a student sends all that fits", hoard, is_unseen=True),
    Fault("answers with one long row", bulk.long_rows, is_unseen=True),
    Fault("files attached to questions", bulk.attachments, is_unseen=True),
    Fault("teammates replace their report", bulk.replaced_reports, is_unseen=True),
    Fault("120 slow downloads", bulk.slow_clients, 2, is_unseen=True),
]
