from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import pytest
from django.core.cache import caches

from leaderboard.celery import RESULTS_TASK
from leaderboard.domain.core import background_work
from leaderboard.domain.grading.step2_rank import background_scoring, closing, results
from leaderboard.domain.scoring import organizer_access
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.setup import benchmarks
from leaderboard.processes.persistent_child import Fault, Unavailable
from tests.support.ending import end, exported, final_entry
from tests.support.sheets import predictions


@pytest.fixture
def worker(monkeypatch):
    """Does the work that was asked for, as another process would, and says whether there was any."""
    woken = []
    monkeypatch.setattr(background_work, "wake", lambda task, *ids, **_: woken.append((task, ids)))

    def work():
        background_scoring.sweep()
        due = {ids for task, ids in woken if task == RESULTS_TASK}
        woken.clear()
        for ids in due:
            background_scoring.run(*ids)
        caches["process"].clear()
        return bool(due)

    return work


@pytest.fixture
def staff(course, organizer, student, classmate, browser_of):
    course.submit(student, 100), course.submit(classmate, 101), course.submit(course.enroll("last"), 400)
    organizer_access.open_private_scores(course.competition, by=organizer)
    return browser_of(organizer)


@contextmanager
def scoring_nothing():
    with mock.patch.object(Judge, "on", side_effect=AssertionError("A file was scored.")):
        yield


def shown(course, staff):
    return [row.level_with for row in staff.get(course.url("manage/results/")).context["table"].rows]


def test_no_page_scores_a_file_while_the_competition_is_open(course, staff, student, worker):
    assert worker()
    for add in (
        lambda: final_entry(course, student, 50),
        lambda: benchmarks.add(course.competition, "Tree", predictions(280), by=None),
    ):
        assert not worker()
        add()
        assert worker()
        with scoring_nothing():
            assert shown(course, staff) == [None] * 3
            assert staff.get(course.url("manage/grades/")).status_code == 200


def test_the_page_the_export_and_the_reveal_take_the_ties_from_the_worker(course, staff, worker):
    worker()
    with end(course):
        competition = course.competition
        tested = results.group_statistical_ties(competition, results.compute_provisional(competition))
        with scoring_nothing():
            assert shown(course, staff) == [None] * 3
        assert worker()
        with scoring_nothing():
            assert shown(course, staff) == [row.level_with for row in tested] == [1, 1, 3]
            assert exported(course)["last"]["level_with_rank"] == "3"
            closing.reveal(course.competition, by=None)
        assert results.get_results(course.competition) == tested


def test_ties_that_were_found_for_other_results_are_not_used(course, staff, student, worker):
    with end(course):
        worker()
        assert shown(course, staff) == [1, 1, 3]
        course.drop(student)
        assert shown(course, staff) == [None] * 2
        closing.reveal(course.competition, by=None)
        assert shown(course, staff) == [1, 2]


def test_a_metric_that_fails_is_left_alone_for_a_while(course, staff, worker):
    with mock.patch.object(Judge, "on", side_effect=Unavailable(Fault("It hangs."))):
        assert worker()
    assert not worker()
    with end(course, timedelta(seconds=background_scoring.CLAIM_SECONDS + 1)):
        assert worker()
