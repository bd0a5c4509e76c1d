"""The embedded site's threads come back after an error that ends them."""

import sys

import pytest

from tests.support.servers import wait_for
from tests.support.sheets import predictions
from tests.support.site import EmbeddedSite

pytestmark = pytest.mark.slow

# `serve`, in which the scorer's loop and the beat each fail once.
FLAKY = """
import sys, threading
from celery.worker import loops
from leaderboard import cli
from leaderboard.domain.core import background_work

def failing_once(function, thread):
    errors = [RuntimeError("a planted fault")]
    def wrapper(*args, **options):
        if threading.current_thread().name == thread and errors:
            raise errors.pop()
        return function(*args, **options)
    return wrapper

loops.synloop = failing_once(loops.synloop, "scoring")
background_work.wake = failing_once(background_work.wake, "beat")
cli.main()
"""


class FlakySite(EmbeddedSite):
    def roles(self):
        return {"serve": [sys.executable, "-c", FLAKY, "serve", "--port", self.port]}


def test_a_dead_scorer_and_a_dead_beat_are_logged_and_start_again(tmp_path):
    with FlakySite(tmp_path, SWEEP_SECONDS=1) as site:
        site.create("threads")
        (token,) = site.enroll("threads", 1)
        site.start()
        sent = site.upload("threads", token, predictions(200)).json()
        assert site.result(token, sent["id"])["released_score"] == 0.8
        wait_for(lambda: site.request("GET", "/readyz").ok, "a sweep")
        assert "The scoring thread has stopped" in site.log()
        assert "The beat thread has stopped" in site.log()
