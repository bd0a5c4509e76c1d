"""What a lecture hall does to a site on loopback, for `hall.py` and the drill. Each load ends with its block."""

import resource
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.wire import Answer, Caller

MB = 2**20
BROWSERS, CONNECTIONS_EACH, DOWNLOADS, WRONG_AT_ONCE = 300, 6, 40, 6
_ROWS = b"".join(b"%d,0.%d,0.%d,yes\n" % (row, 7 * row, 13 * row) for row in range(10_000, 50_000))


def allow_files(soft: int) -> None:
    """For this process, and those that it starts from now on."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft, hard), hard))


def training_set(megabytes: int) -> list[bytes]:
    """In pieces that are one object, so that any size fits in memory."""
    return [b"row,width,height,label\n", *[_ROWS] * round(megabytes * MB / len(_ROWS))]


def write_training_set(path: Path, megabytes: int) -> None:
    with path.open("wb") as file:
        file.writelines(training_set(megabytes))


@contextmanager
def idle_browsers(port: int, page: str) -> Iterator[list[Caller]]:
    """Each loads the page on one connection and a style sheet on the others, and keeps them all open."""
    allow_files(4096)
    with ExitStack() as stack:
        callers = [Caller(port) for _ in range(BROWSERS * CONNECTIONS_EACH)]
        for number, caller in enumerate(callers):
            stack.enter_context(closing(caller.connection))
            caller.ask("/static/leaderboard/base.css" if number % CONNECTIONS_EACH else page)
        yield callers


@contextmanager
def repeating(work: Callable[[threading.Event], object], at_once: int) -> Iterator[None]:
    """Each thread does the work at least once. Whatever one of them raises is raised here."""
    over = threading.Event()

    def repeat() -> None:
        work(over)
        while not over.is_set():
            work(over)

    with ThreadPoolExecutor(at_once) as threads:
        running = [threads.submit(repeat) for _ in range(at_once)]
        try:
            yield
        finally:
            over.set()
    for each in running:
        each.result()


@contextmanager
def downloads(port: int, token: str, path: str) -> Iterator[list[int]]:
    """As fast as loopback carries them. Gives the sizes of the pieces that have come."""
    pieces: list[int] = []

    def download(over: threading.Event) -> None:
        caller, buffer = Caller(port, token=token), bytearray(MB)
        with closing(caller.connection) as connection:
            connection.request("GET", path, headers=caller.headers)
            answer = connection.getresponse()
            assert answer.status == 200, answer.status
            while not over.is_set() and (size := answer.readinto(buffer)):
                pieces.append(size)
            assert over.is_set() or not answer.length, "A download was cut short."

    with repeating(download, DOWNLOADS):
        yield pieces


def handouts(port: int, slug: str, access: dict[str, Any]) -> dict[str, tuple[list[Caller], str, str]]:
    """By name, who fetches what of `classes.with_handouts`, and with which method."""

    def students() -> list[Caller]:
        return [Caller(port, session=session) for session in access["sessions"]]

    staff, base = (
        [Caller(port, session=access["organizer"]) for _ in range(DOWNLOADS)],
        f"/competitions/{slug}",
    )
    return {
        "the sample": (students(), "GET", f"{base}/data/sample_submission.csv"),
        "a photo": (students(), "GET", f"{base}/images/photo.webp"),
        "the zip of reports": (staff, "POST", f"{base}/manage/results/reports.zip"),
    }


@contextmanager
def slow_clients(callers: list[Caller], method: str, path: str) -> Iterator[bytearray]:
    """Each takes 20 kB a second through a small window. After the block, the first reads on, into what is given."""
    whole = bytearray()
    with ExitStack() as stack:
        for caller in callers:
            connection = stack.enter_context(closing(caller.connection))
            connection.sock = socket.socket()
            connection.sock.settimeout(connection.timeout)
            connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
            connection.sock.connect((connection.host, connection.port))
            connection.request(method, path, headers=caller.headers)
        first, *others = answers = [caller.connection.getresponse() for caller in callers]
        assert {answer.status for answer in answers} == {200}

        def sip(over: threading.Event) -> None:
            whole.extend(first.read(2000))
            for answer in others:
                answer.read(2000)
            over.wait(0.1)

        with repeating(sip, 1):
            yield whole
        whole.extend(first.read())


def wrong_file(port: int, token: str, slug: str, megabytes: int) -> None:
    caller = Caller(port, token=token)
    with closing(caller.connection):
        answer = caller.send(f"/api/v1/competitions/{slug}/submissions/", training_set(megabytes), (400, 429))
    assert answer.json()["code"] in ("bad_file", "throttled"), answer.body


def hoard(caller: Caller, slug: str, files: Callable[[], bytes], size: int) -> tuple[int, Answer]:
    """Sends final entries, padded to this size, until one is refused. Returns how many were kept, and the refusal."""
    for kept in count():
        assert kept < 35, "Final entries should have been refused by now."
        header, *rows = files().splitlines()
        padding = b"," + b"x" * (size // len(rows)) + b"\n"
        pieces = [header + b",notes\n" + padding.join(rows) + padding]
        answer = caller.send(f"/api/v1/competitions/{slug}/final-entries/", pieces, (201, 413))
        if answer.status == 413:
            break
    assert answer.json()["code"] == "storage_exceeded", answer.body
    return kept, answer
