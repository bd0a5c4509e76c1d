"""The limit under a race, and uploads across a crash. They run on SQLite, and again on PostgreSQL with Redis."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.servers import wait_for
from tests.support.sheets import predictions

pytestmark = pytest.mark.slow

LEDGER = """
import json
from leaderboard.models import Charge, LadderEvent, Submission
rows = Submission.objects.filter(competition__slug={slug!r})
print(json.dumps({{
    "scored": list(LadderEvent.objects.filter(submission__in=rows).order_by("pk").values_list("ladder", "submission")),
    "charged": sorted(Charge.objects.filter(submission__in=rows).values_list("submission", flat=True)),
}}))
"""


def ledger(site, slug):
    return json.loads(site.run("shell", "-v0", "-c", LEDGER.format(slug=slug)).stdout)


def send_all(site, slug, jobs):
    with ThreadPoolExecutor(20) as crowd:
        return list(crowd.map(lambda job: site.upload(slug, job[0], predictions(job[1])), jobs))


def assert_each_scored_once_in_order(site, slug, jobs, answers):
    assert {answer.status_code for answer in answers} == {202}
    ids = [answer.json()["id"] for answer in answers]
    assert {site.result(token, id)["status"] for (token, _), id in zip(jobs, ids, strict=True)} == {"scored"}
    found = ledger(site, slug)
    assert found["charged"] == sorted(ids) == sorted(submission for _, submission in found["scored"])
    assert sorted(found["scored"], key=lambda event: event[0]) == sorted(found["scored"])


@pytest.fixture(scope="module")
def racers(site):
    site.create("race")
    return site.enroll("race", 4)


def test_twenty_uploads_at_once_admit_exactly_two(site, racers):
    for token in racers[:3]:
        answers = send_all(site, "race", [(token, wrong) for wrong in range(300, 320)])
        assert sorted(answer.status_code for answer in answers) == [202] * 2 + [429] * 18
        assert site.get("competitions/race/quota/", token)["used"] == 2


def test_the_same_file_twenty_times_at_once_is_one_submission(site, racers):
    answers = send_all(site, "race", [(racers[3], 300)] * 20)
    assert sorted(answer.status_code for answer in answers) == [200] * 19 + [202]
    assert len({answer.json()["id"] for answer in answers}) == 1


def test_acknowledged_uploads_survive_kill_9_of_the_whole_site(site):
    site.create("crash", "--limit", 10)
    jobs = [(token, 350 - 30 * turn) for token in site.enroll("crash", 6) for turn in range(6)]
    answers = send_all(site, "crash", jobs)
    site.kill()
    site.start()
    assert_each_scored_once_in_order(site, "crash", jobs, answers)


def test_several_workers_killed_in_mid_queue_score_each_upload_once_and_in_order(server_site):
    site = server_site
    site.create("workers", "--limit", 30)
    tokens = site.enroll("workers", 4)
    jobs = [(token, 390 - 12 * turn) for token in tokens for turn in range(25)]
    site.kill("worker")
    answers = send_all(site, "workers", jobs)
    site.start("worker")
    wait_for(lambda: site.get("competitions/workers/leaderboard/", tokens[0])["count"], "the first score")
    site.kill("worker")
    assert len(ledger(site, "workers")["scored"]) < len(jobs), "the kill came too late to prove anything"
    site.start("worker")
    assert_each_scored_once_in_order(site, "workers", jobs, answers)
