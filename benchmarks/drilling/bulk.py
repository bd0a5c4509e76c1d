"""Loads that make the site keep or send many bytes. They note what was acknowledged, for the ledger."""

import io
import secrets
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from random import Random

from benchmarks import loads
from benchmarks.drilling.crowd import Crowd
from benchmarks.drilling.stage import HANDOUTS, LONG_ROWS, REPORTS, Stage
from benchmarks.loads import MB
from benchmarks.wire import Caller
from tests.support import sheets

CHECKS_AT_ONCE, VERSIONS, QUESTIONS = 6, 8, 5


@contextmanager
def _meanwhile(*works: Callable[[], None]) -> Iterator[None]:
    with ThreadPoolExecutor(len(works)) as senders:
        sending = [senders.submit(work) for work in works]
        yield
    for each in sending:
        each.result()


@contextmanager
def long_rows(stage: Stage, crowd: Crowd, rng: Random) -> Iterator[None]:
    """For text, lists and masks: six checks and an upload at once, of a file in which one answer is very long."""

    def send(slug: str, route: str, data: bytes) -> None:
        caller = Caller(stage.site.port, token=stage.writers[slug])
        with closing(caller.connection):
            answer = caller.send(f"/api/v1/competitions/{slug}/{route}/", [data], (200, 202))
        if route == "submissions":
            stage.long_uploads[answer.json()["id"]] = data

    works = []
    for slug, (_, rows, answer, long) in LONG_ROWS.items():
        odd = rng.randrange(rows)
        data = sheets.table("id,target", ((row, long if row == odd else answer(row)) for row in range(rows)))
        works += [partial(send, slug, route, data) for route in ["check"] * CHECKS_AT_ONCE + ["submissions"]]
    with _meanwhile(*works):
        yield


def _hand_in(stage: Stage, token: str, data: bytes) -> None:
    name = f"{secrets.token_hex(8)}.pdf"
    caller = Caller(stage.site.port, token=token)
    with closing(caller.connection):
        answer = caller.send(f"/api/v1/competitions/{REPORTS}/report/", [data], (200,), name=name).json()
    stage.reports[name] = data
    stage.replaced += [each["file_name"] for each in answer["replaced"]]
    stage.deleted += [each["file_name"] for each in answer["deleted"]]


@contextmanager
def replaced_reports(stage: Stage, crowd: Crowd, rng: Random) -> Iterator[None]:
    """Two teammates race each other, with more versions than their room holds."""

    def hand_in(token: str, versions: list[bytes]) -> None:
        for data in versions:
            _hand_in(stage, token, data)

    sent = {token: [rng.randbytes(MB // 4) for _ in range(VERSIONS)] for token in stage.team["tokens"]}
    with _meanwhile(*(partial(hand_in, *each) for each in sent.items())):
        yield


@contextmanager
def attachments(stage: Stage, crowd: Crowd, rng: Random) -> Iterator[None]:
    """Files go to a question whose form has no file, and to the one about a teammate's report. Neither is answered."""
    _hand_in(stage, stage.team["tokens"][0], rng.randbytes(1000))
    caller, data = Caller(stage.site.port, session=stage.team["sessions"][1]), rng.randbytes(4 * MB)

    def attach() -> None:
        for page in ("team/leave/", "hand-ins/send/") * QUESTIONS:
            key = secrets.token_hex(16)
            asked = caller.send(
                f"/competitions/{REPORTS}/{page}", [data], (200,), form_key=key, hand_in="Report"
            )
            assert b"Nothing has been changed yet" in asked.body
        stage.attached = data

    with closing(caller.connection), _meanwhile(attach):
        yield


@contextmanager
def slow_clients(stage: Stage, crowd: Crowd, rng: Random) -> Iterator[None]:
    """Forty for each download. One of each then reads to the end."""
    found = loads.handouts(stage.site.port, HANDOUTS, stage.handouts)
    with ExitStack() as stack:
        whole = [stack.enter_context(loads.slow_clients(*each)) for each in found.values()]
        yield
    sample, photo, reports = (bytes(each) for each in whole)
    assert (len(sample) >= stage.handout_megabytes * MB, photo[8:12]) == (True, b"WEBP")
    with zipfile.ZipFile(io.BytesIO(reports)) as bundle:
        assert (bundle.testzip(), len(bundle.namelist())) == (None, loads.DOWNLOADS + 1)
