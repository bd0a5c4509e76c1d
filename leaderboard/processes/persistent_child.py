"""An object that lives in a child process, whose methods are called within limits on time and memory.

Unlike those of `runner`, the child stays for the next call: importing pandas takes longer than most scoring.
"""

import faulthandler
import hashlib
import math
import os
import pickle
import random
import re
import subprocess
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from leaderboard.processes import child, runner

AT_ONCE = 2  # children for one object, so that a call that hangs leaves room for others
START_SECONDS = 120
IDLE_SECONDS = 120
HURRIED_SECONDS = 10
_LEAST_SECONDS = 5  # that a hurried call is given, so that none times out because others kept it waiting


@dataclass
class Fault(Exception):
    """A call gave no result. Only `message` can quote what the call was given."""

    what: str  # such as "raised KeyError"
    message: str = field(default="", repr=False)
    places: Sequence[tuple[str, int]] = ()  # files and lines, the innermost first

    def __str__(self) -> str:
        return self.what  # so that no traceback holds the message


class Unavailable(OSError):
    """The object could not be made, so no argument of any call is to blame."""

    def __init__(self, fault: Fault, told: str = "") -> None:
        super().__init__(told or fault.what)
        self.fault = fault


@dataclass
class _Budget:
    seconds: float

    @contextmanager
    def spending(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.seconds -= time.monotonic() - began


_hurry: ContextVar[_Budget | None] = ContextVar("hurry", default=None)
_meanwhile: ContextVar[Callable[[], object]] = ContextVar("meanwhile", default=lambda: None)


@contextmanager
def hurried(more_seconds: float = 0) -> Iterator[None]:
    """For a student's request. Its calls share a few seconds, and get children that no other call reaches."""
    token = _hurry.set(_Budget(HURRIED_SECONDS + more_seconds))
    try:
        yield
    finally:
        _hurry.reset(token)


def is_hurried() -> bool:
    return _hurry.get() is not None


@contextmanager
def meanwhile(do: Callable[[], object]) -> Iterator[None]:
    """Have this done every second that a call takes."""
    token = _meanwhile.set(do)
    try:
        yield
    finally:
        _meanwhile.reset(token)


class _Child:
    def __init__(self, memory: int) -> None:
        self._dump = TemporaryFile()  # noqa: SIM115 - `close` closes it
        env = {name: value for name, value in runner.environment().items() if "LADDERBOARD_" not in name}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._dump,
            env=env | {"PYTHONHASHSEED": "0"},  # a score must come out the same each time
        )
        self.expiry: threading.Timer | None = None
        self._talk = threading.Thread()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: bytes, seconds: float) -> Any:
        replies: list[tuple[Any, tuple[Any, ...] | None]] = []

        def exchange() -> None:
            assert self._process.stdin
            assert self._process.stdout
            with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):  # it has died
                pickle.dump((seconds, request), self._process.stdin)
                self._process.stdin.flush()
                replies.append(pickle.load(self._process.stdout))

        # The child ends itself on time, even as an orphan. This is for one that cannot.
        deadline, talk = time.monotonic() + seconds + 30, threading.Thread(target=exchange, daemon=True)
        self._talk = talk
        talk.start()
        while talk.is_alive() and self.is_alive and time.monotonic() < deadline:
            talk.join(1)
            if talk.is_alive():
                _meanwhile.get()()
        if not replies:
            raise self._last_words(seconds, is_late=time.monotonic() >= deadline)
        result, fault = replies[0]
        if fault:
            raise Fault(*fault)
        return result

    def _last_words(self, seconds: float, *, is_late: bool) -> Fault:
        self._process.kill()
        self._process.wait()
        self._dump.seek(0)
        dump = self._dump.read(2**16).decode(errors="replace")
        places = [(name, int(line)) for name, line in re.findall(r'File "(.*)", line (\d+)', dump)]
        is_late |= "Timeout (" in dump
        return Fault(f"took more than {seconds:g} seconds" if is_late else "crashed", places=places)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        # A process that the object has forked may keep a read waiting, and closing would wait for that read.
        replies = [] if self._talk.is_alive() else [self._process.stdout]
        for stream in (self._process.stdin, self._dump, *replies):
            with suppress(OSError):
                stream.close()  # type: ignore[union-attr]


@dataclass
class _Pool:
    room: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(AT_ONCE))
    idle: list[_Child] = field(default_factory=list)


_pools: defaultdict[tuple[bytes, bool], _Pool] = defaultdict(_Pool)
_lock = threading.Lock()


@dataclass(frozen=True)
class PersistentChild:
    """What `make(*arguments)` returns in a child. With 0 `megabytes`, memory has no limit."""

    make: Callable[..., object]
    arguments: tuple[Any, ...]
    seconds: float
    megabytes: float
    owner: int | None = None
    """Like objects of different owners share no child, so none waits for another's."""

    def call(self, method: str, *arguments: Any) -> Any:
        """Raises Fault or Unavailable."""
        budget = _hurry.get() or _Budget(math.inf)
        with _lock:
            pool = _pools[fingerprint((self.make, self.arguments, self.owner)), is_hurried()]
        while budget.seconds > _LEAST_SECONDS:
            with budget.spending():
                has_room = pool.room.acquire(timeout=1)
            if has_room:
                try:
                    return self._call_in(pool, pickle.dumps((method, arguments)), budget)
                finally:
                    pool.room.release()
            _meanwhile.get()()
        raise Unavailable(Fault("is too slow or too busy for a student to wait"))

    def _call_in(self, pool: _Pool, request: bytes, budget: _Budget) -> Any:
        worker = _take_idle(pool) or self._start()
        try:
            with budget.spending():
                result = worker.ask(request, math.ceil(min(self.seconds, budget.seconds)))
        except Fault:  # it has raised, or it is dead and will be found so
            _rest(pool, worker)
            raise
        except BaseException:
            worker.close()
            raise
        _rest(pool, worker)
        return result

    def once(self) -> Any:
        """The object itself, from a child that then ends. Raises Fault."""
        try:
            worker = self._start()
        except Unavailable as error:
            raise error.fault from None
        try:
            return worker.ask(pickle.dumps(("", ())), self.seconds)
        finally:
            worker.close()

    def _start(self) -> _Child:
        worker = _Child(int(self.megabytes * 2**20))
        try:
            worker.ask(pickle.dumps((self.make, self.arguments)), START_SECONDS)
        except BaseException as error:
            worker.close()
            raise Unavailable(error) if isinstance(error, Fault) else error from None
        return worker


def fingerprint(value: object) -> bytes:
    """Equal values have the same one, which pickle's memo of shared objects would spoil."""
    digest = hashlib.sha256()
    pickler = pickle.Pickler(type("Digest", (), {"write": digest.update})())
    pickler.fast = True
    pickler.dump(value)
    return digest.digest()


def _take_idle(pool: _Pool) -> _Child | None:
    with _lock:
        while pool.idle:
            worker = pool.idle.pop()
            assert worker.expiry
            worker.expiry.cancel()
            if worker.is_alive:
                return worker
            worker.close()
    return None


def _rest(pool: _Pool, worker: _Child) -> None:
    def expire() -> None:
        with _lock:
            if worker in pool.idle:
                pool.idle.remove(worker)
                worker.close()

    with _lock:
        pool.idle.append(worker)
        worker.expiry = threading.Timer(IDLE_SECONDS, expire)
        worker.expiry.daemon = True
        worker.expiry.start()


def close_idle() -> None:
    for pool in list(_pools.values()):
        while worker := _take_idle(pool):
            worker.close()


def _serve() -> None:
    """The child's side. The first request makes the object, and the end of its input ends it."""
    child.limit_resources(int(sys.argv[1]), 0)
    requests, replies, dump = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    for stream in range(3):  # what the object prints may quote labels
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    faulthandler.enable(dump)
    made: list[Any] = []
    while requests.peek(1):
        seconds, request = pickle.load(requests)
        faulthandler.dump_traceback_later(
            seconds, file=dump, exit=True
        )  # works while C holds the interpreter
        try:
            what, arguments = pickle.loads(request)
            random.seed(0)
            np.random.seed(0)  # noqa: NPY002 - the generator that careless code draws from
            if not made:
                made.append(what(*arguments))
                reply = pickle.dumps((None, None))
            else:
                reply = pickle.dumps((getattr(made[0], what)(*arguments) if what else made[0], None))
        except BaseException as error:
            reply = pickle.dumps((None, _described(error)))
        faulthandler.cancel_dump_traceback_later()
        replies.write(reply)
        replies.flush()


def _described(error: BaseException) -> tuple[str, str, list[tuple[str, int]]]:
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        return "has a syntax error", error.msg, [(error.filename or "", error.lineno or 1)]
    what = "ran out of memory" if isinstance(error, MemoryError) else f"raised {type(error).__name__}"
    return what, str(error)[:1000], places[::-1]


if __name__ == "__main__":
    _serve()
