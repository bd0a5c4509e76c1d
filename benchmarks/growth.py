"""Costs that must not grow with a site's age or size.

    python -m benchmarks.growth [PART...] [--against OLDER_CHECKOUT] [--rows 100000]

All figures are CPU time on SQLite, and requests go through Django's test client. It exits with 1 if a target is missed.

- results: 100 teams each submit texts of ten words, and ten also send one for grading only: under `token_f1`, and
  under a scoring file that counts shared words. Once the competition has closed, the results are viewed before the
  worker has begun and after it is done. The first view also idles for a second, waiting for the worker.
  No request may score a file. The scoring file's own process is not counted.
- start: `serve`, from its launch until it answers, on an empty folder and then on the same folder again.
- linking: the review of one upload, where ten competitions of 300 accounts and 3,000 uploads take turns, against one.
- home: an organizer with a running course, and 50 finished ones against one. Each course has ten competitions.
- board: all rows of a leaderboard of 1,000 by the API, in as few requests as it allows. The target is for a
  board with nothing new. The first request after a row was written is timed too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any
from unittest import mock

import numpy as np

from benchmarks import scratch, speed
from tests.support.site import ROOT, EmbeddedSite

# An older checkout runs this too.
BOARD = """
from statistics import median
from time import process_time
from benchmarks import scratch
with scratch.site():
    from django.test import Client
    from benchmarks import classes
    from leaderboard.domain.scoring import standings
    from leaderboard.models import Ladder
    client = Client(headers={"Host": "127.0.0.1"})
    def ms(token):
        address, rows, spent = "/api/v1/competitions/board/leaderboard/?page_size=1000", 0, 0
        while address:
            start = process_time()
            answer = client.get(address, headers={"Authorization": f"Bearer {token}"})
            spent += process_time() - start
            address, rows = answer.json()["next"], rows + len(answer.json()["results"])
        assert rows == 1_000
        return 1000 * spent
    tokens = classes.with_history("board", 2_000, 1_000, 1_000)["tokens"]
    print(median(map(ms, tokens)))
    ladder = Ladder.objects.earliest("pk")
    ladder.reached_with_id = ladder.standing.sequence
    print(median(standings.refresh(ladder.competition, ladder) or ms(token) for token in tokens))
"""

SHARED_WORDS = """
HIGHER_IS_BETTER = True
def score_row(truth, prediction):
    return len({*truth.split()} & {*prediction.split()}) / 10
"""

missed: list[str] = []


def report(what: str, value: float, unit: str, most: float | None = None) -> None:
    speed.report(what, value, unit, most=most)
    missed.extend([what] * (most is not None and value > most))


def cpu_ms(work: Callable[[], Any]) -> float:
    start = time.process_time()
    answer = work()
    assert getattr(answer, "status_code", 200) == 200
    return 1000 * (time.process_time() - start)


def browser_of(user: Any) -> Any:
    from django.test import Client

    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    return client


def results(options: argparse.Namespace) -> None:
    from leaderboard.processes.metrics import read_scoring_file
    from mechanisms.metrics import Choice

    _results(options, "texts", Choice(("token_f1",)))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "shared_words.py").write_text(SHARED_WORDS)
        file = read_scoring_file(path)
    _results(options, "own", Choice.from_file(file))


def _results(options: argparse.Namespace, slug: str, scoring: Any) -> None:
    from django.utils import timezone

    from benchmarks import classes
    from leaderboard import models as m
    from leaderboard.domain.core import background_work
    from leaderboard.domain.grading.step2_rank import closing
    from leaderboard.domain.people import enrollment
    from leaderboard.domain.scoring import score_jobs, scorer
    from leaderboard.domain.scoring.judging import Judge
    from leaderboard.domain.scoring.uploads import Upload
    from leaderboard.domain.setup import competitions
    from leaderboard.domain.setup.solutions import SolutionFiles
    from leaderboard.domain.workflows import admission

    rng, words = np.random.default_rng(0), np.array([f"w{n}" for n in range(5_000)], object)
    truth = rng.choice(words, (options.rows, 10))

    def lines(wrong: float) -> list[str]:
        drawn = np.where(rng.random(truth.shape) < wrong, rng.choice(words, truth.shape), truth)
        return [f"{n},{' '.join(row)}" for n, row in enumerate(drawn.tolist())]

    def upload(**more: bool) -> Upload:
        return Upload("\n".join(["id,text", *lines(rng.uniform(0.2, 0.4))]).encode(), **more)

    organizer = m.User.objects.create(email=f"organizer@{slug}.example")
    competition = m.Competition(slug=slug, title="Texts")
    competition.scoring = scoring
    solution = (f"{line},{('Public', 'Private')[n % 2]}" for n, line in enumerate(lines(0)))
    competitions.create(
        competition, SolutionFiles("\n".join(["id,text,Usage", *solution]).encode()), by=organizer
    )
    for n in range(100):
        user = enrollment.enroll(competition, f"{n}@{slug}.example", by=None).user
        scorer.score_queued(admission.submit(competition, user, upload()).submission.entrant_id)
        if n < 10:
            admission.submit(competition, user, upload(is_final_entry=True))
    classes.change(slug, deadline=timezone.now())
    browser, page = browser_of(organizer), f"/competitions/{slug}/manage/results/"
    browser.get(page)  # loads the templates, and shows no result yet
    browser.post(f"{page}look/")
    print(f"results before the reveal, 100 teams, {scoring.title}")
    with mock.patch.object(background_work, "wake") as wake:
        with mock.patch.object(Judge, "on", side_effect=AssertionError("A request scored a file.")):
            assert "with 10 files left" in browser.get(page).text
            report("  ahead of the worker", cpu_ms(lambda: browser.get(page).text), "ms", 200)
        for part in ("the missing scores", "the ties"):
            browser.get(page)
            began = time.perf_counter()
            score_jobs.run(*wake.call_args.args[1:])
            report(f"  the worker's wall time for {part}", time.perf_counter() - began, "s")
    with mock.patch.object(Judge, "on", side_effect=AssertionError("A request scored a file.")):
        report("  after the worker", cpu_ms(lambda: browser.get(page)), "ms", 200)
        assert browser.get(page).text.count(f"@{slug}.example</bdi>") == 100
        competition.refresh_from_db()
        while closing.list_blockers(competition):
            time.sleep(1)
        report("  the reveal", cpu_ms(lambda: closing.reveal(competition, by=organizer)), "ms")


def start(_: argparse.Namespace) -> None:
    def seconds(site: EmbeddedSite) -> float:
        with site.start():
            return speed.cpu_seconds(site)

    pairs = []
    for _run in range(3):
        with tempfile.TemporaryDirectory() as folder:
            site = EmbeddedSite(Path(folder))
            pairs.append((seconds(site), seconds(site)))
    first, later = map(median, zip(*pairs, strict=True))
    report("a first start", first, "s")
    report("  against a later one", first / later, "times", 1.5)


def linking(_: argparse.Namespace) -> None:
    from benchmarks.simulated_class import large, models

    rng, task = np.random.default_rng(0), models.task(*next(iter(models.HELD_OUT.values())), 0)
    one, ten = (mean(large.measure(task, 3_000, rng, competitions=count).in_background) for count in (1, 10))
    report("linking one upload, one competition active", 1000 * one, "ms")
    report("  ten, against one", ten / one, "times", 1.5)


def home(_: argparse.Namespace) -> None:
    from django.db import transaction
    from django.utils import timezone

    from benchmarks import classes
    from leaderboard import models as m
    from leaderboard.domain.courses import creation

    @transaction.atomic
    def organizer(name: str, finished: int) -> Any:
        user, ago = m.User.objects.create(email=f"{name}@home.example", can_organize=True), timedelta(days=1)
        for number in range(finished + 1):
            course = creation.create_course(f"Term {number}", slug=f"{name}-{number}", by=user)
            for n in range(10):
                each = classes.open_competition(f"{course.slug}-{n}", 100, by=user, course=course)
                if number < finished or n < 7:
                    classes.change(each.slug, deadline=timezone.now() - ago, revealed_at=timezone.now())
        return partial(browser_of(user).get, "/")

    pages = organizer("new", 1), organizer("old", 50)
    one, many = map(median, zip(*([cpu_ms(page) for page in pages] for _run in range(21)), strict=True))
    report("an organizer's home, one finished course", one, "ms")
    report("  50, against one", many / one, "times", 1.5)


def board(options: argparse.Namespace) -> None:
    def ms(checkout: Path) -> list[float]:
        env = os.environ | {"PYTHONPATH": str(checkout)}
        printed = subprocess.check_output([sys.executable, "-c", BOARD], cwd=checkout, env=env)
        return [float(each) for each in printed.split()]

    own, changed = ms(ROOT)
    report("all rows of a leaderboard of 1,000", own, "ms", None if options.against else 2.2)
    report("  just after a change", changed, "ms")
    if options.against:
        report("  in the older checkout", older := ms(options.against.resolve())[0], "ms")
        report("  against that", own / older, "times", max(0.1, 2.2 / older))


PARTS = {part.__name__: part for part in (board, start, home, linking, results)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--against", type=Path, metavar="OLDER_CHECKOUT", help="for board")
    parser.add_argument("--rows", type=int, default=100_000, help="for results")
    options = parser.parse_args()
    with scratch.site():
        for part in [PARTS[name] for name in options.parts or PARTS]:
            part(options)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
