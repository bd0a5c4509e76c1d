"""A competition whose metric's plug-in has been removed, and one that is still a draft."""

import pytest
from bs4 import BeautifulSoup
from django.core.cache import caches
from django.core.management import call_command
from django.test import Client

from leaderboard.domain.grading.step2_rank import exact_scores
from leaderboard.domain.scoring import scorer
from leaderboard.domain.setup import benchmarks
from leaderboard.domain.workflows import recovery_sweep
from leaderboard.models import Submission
from leaderboard.models.sealed import ReferenceScore
from tests.support import grading
from tests.support.course import Course
from tests.support.ending import reveal
from tests.support.pages import text
from tests.support.sheets import predictions
from tests.support.terms import Term

NAMED = "its metric gone_metric is not installed"


@pytest.mark.parametrize("is_revealed", [False, True])
def test_a_missing_metric_stops_only_its_own_competition(
    course, student, organizer, browser_of, api_of, is_revealed
):
    other = Course("other", by=organizer, access="open")
    course.submit(student, 200)
    if is_revealed:
        reveal(course)
    course.set(metric="gone_metric", board_is_public=True)
    browser, script = browser_of(student), api_of(student)
    for each in (browser, browser_of(organizer)):
        assert NAMED in text(each.get("/"))
        assert each.get(other.url()).status_code == 200
        assert NAMED in text(each.get(course.url()))
    course.set(access="open")
    assert NAMED in text(Client().get("/"))
    listed = {each["slug"]: each["unavailable"] for each in script.get("/api/v1/competitions/").json()}
    assert (NAMED in listed["course"], listed["other"]) == (True, "")
    assert script.get(course.api("leaderboard/")).json()["code"] == "metric_missing"
    assert browser.get("/account/export/").status_code == 200
    recovery_sweep.run_sweep()


@pytest.mark.parametrize("stored_by", ["the reveal", "the sweep"])
def test_the_gradebook_outlasts_the_metric_of_a_revealed_competition(
    organizer, browser_of, api_of, capsys, stored_by
):
    term = Term(by=organizer)
    hw = grading.homework(term)
    reveal(hw)
    if stored_by == "the sweep":  # as after an upgrade
        ReferenceScore.objects.all().delete()
        hw.set(higher_was_better=None)
        recovery_sweep.run_sweep()
        benchmarks.add(hw.competition, "Added since", predictions(10), by=None)
        exact_scores.store_missing(hw.competition)
    route = f"/courses/{term.course.slug}/gradebook/"
    before = api_of(organizer).get(f"/api/v1{route}").json()
    hw.competition.refresh_from_db()
    hw.set(metric="gone_metric")
    caches["process"].clear()
    assert api_of(organizer).get(f"/api/v1{route}").json() == before
    assert "63" in text(browser_of(organizer).get(route))
    call_command("export_course", term.course.slug)
    assert ",63," in capsys.readouterr().out
    recovery_sweep.run_sweep()


def test_an_upload_waits_for_a_missing_metric(course, student):
    sent = course.upload(student, 200)
    course.set(metric="gone_metric")
    for _ in range(scorer.MAX_ATTEMPTS + 1):
        scorer.score_queued(sent.entrant_id)
    course.set(metric="accuracy")
    scorer.score_queued(sent.entrant_id)
    assert Submission.objects.get().released_score == 0.8


def test_the_preview_of_a_draft_has_a_students_tabs_and_a_way_back(course, organizer, browser_of):
    def links(page, where):
        soup = BeautifulSoup(browser_of(organizer).get(page).text, "html.parser")
        return {each.text: each["href"] for each in soup.select(f"{where} a")}

    course.set(is_draft=True)
    assert "Manage" in links(course.url("manage/"), "nav.tabs")
    tabs = links(links(course.url("manage/"), "main")["Preview as a student"], "nav.tabs")
    assert "Manage" not in tabs
    assert {links(tab, "main")["Back to the dashboard"] for tab in tabs.values()} == {course.url("manage/")}
    course.set(is_draft=False)
    assert "Manage" in links(course.url(), "nav.tabs")
