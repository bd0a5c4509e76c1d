import re
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from unittest import mock

import pytest
from django.db import connection

from leaderboard import settings as site_settings
from leaderboard.celery import RESULTS_TASK
from leaderboard.domain.core import background_work
from leaderboard.domain.core.permissions import Action, get_viewer
from leaderboard.domain.grading.step2_rank import background_scoring, closing, results
from leaderboard.domain.grading.step4_mark import reproductions
from leaderboard.domain.scoring import organizer_access, score_jobs
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.setup import benchmarks, rescoring
from leaderboard.models.sealed import ReferenceScore
from leaderboard.processes.persistent_child import Fault, Unavailable
from leaderboard.web import middleware
from mechanisms.metrics import metric_types
from tests.support import grading
from tests.support.ending import end, exported, final_entry, reveal
from tests.support.pages import file, text
from tests.support.routes import routes, undone
from tests.support.sheets import LABELS, predictions, solution
from tests.support.terms import Term


@pytest.fixture
def woken(monkeypatch, settings):
    settings.MIDDLEWARE = site_settings.MIDDLEWARE
    jobs = []
    monkeypatch.setattr(
        background_work, "wake", lambda task, *ids, **_: jobs.append(ids) if task == RESULTS_TASK else None
    )
    return jobs


@pytest.fixture
def worker(woken):
    """Does the work that was asked for, as another process would, and says whether there was any."""

    def work(*, sweep=True):
        if sweep:
            background_scoring.sweep()
        due = set(woken)
        woken.clear()
        for ids in due:
            score_jobs.run(*ids)
        return bool(due)

    return work


@pytest.fixture
def staff(woken, course, organizer, student, classmate, browser_of):
    course.submit(student, 100), course.submit(classmate, 101), course.submit(course.enroll("last"), 400)
    organizer_access.open_private_scores(course.competition, by=organizer)
    return browser_of(organizer)


@contextmanager
def scoring_nothing():
    def refuse(*_, **__):
        pytest.fail("A metric was called.")

    with ExitStack() as stack:
        for name in ("accuracy", "balanced_accuracy"):
            stack.enter_context(mock.patch.multiple(metric_types()[name], score=refuse, value=refuse))
        yield


def shown(course, staff):
    return [row.level_with for row in staff.get(course.url("manage/results/")).context["table"].rows]


@pytest.mark.parametrize("is_revealed", [False, True])
def test_no_route_calls_a_metric_for_a_get(organizer, browser_of, api_of, worker, is_revealed):
    term = Term(by=organizer)
    hw, ann = grading.homework(term), term.user("ann")
    hw.set(further_metrics=["balanced_accuracy"], final_picks=1)
    replaced, _ = final_entry(hw, ann, 50), final_entry(hw, ann, 60)
    viewer, team = get_viewer(hw.slug, organizer, Action.ORGANIZE), hw.entrant(ann)
    reproductions.plan_upload_run(viewer, team.pk, predictions(70)).apply()
    organizer_access.open_private_scores(hw.competition, by=organizer)
    if is_revealed:
        reveal(hw)
        ReferenceScore.objects.all().delete()  # as after an upgrade
    known, waited = {"slug": hw.slug, "course": term.course.slug, "name": "sample_submission.csv"}, set()
    clients = {user: (browser_of(user), api_of(user)) for user in (organizer, ann)}
    for route in routes():
        texts = {name: [known.get(name, "x")] for name in re.findall(r"(\w+)>", route.pattern)}
        user = organizer if route.action in (Action.ASSIST, Action.ORGANIZE) else ann
        for path in route.paths({team.pk, replaced.pk}, **texts):
            with undone():
                for _ in range(4):
                    with scoring_nothing():
                        answer = clients[user][path.startswith("/api/")].get(path)
                        body = answer.getvalue()
                    if b"still scoring" not in body:
                        break
                    assert worker(sweep=False), path
                    waited.add(route.name)
                else:
                    pytest.fail(f"{path} never stops waiting.")
    assert waited >= {"manage_results", "grades", *(["submission", "results"] if is_revealed else [])}


def test_a_page_says_how_many_files_are_left_and_reloads(course, staff, student, classmate, worker):
    worker()
    final_entry(course, student, 50), final_entry(course, classmate, 60)
    waiting = staff.get(course.url("manage/results/"))
    assert (waiting.status_code, waiting["Refresh"]) == (202, "3")
    assert "with 2 files left" in text(waiting)
    assert worker(sweep=False)
    assert shown(course, staff) == [None] * 3


@pytest.mark.django_db(transaction=True)
def test_a_program_waits_for_the_worker(course, staff, student, organizer, api_of, worker):
    final_entry(course, student, 50)
    client = api_of(organizer)

    def work():
        worker(sweep=False)
        connection.close()

    def sleep(_):
        (thread := threading.Thread(target=work)).start()
        thread.join()

    with mock.patch.object(middleware, "WAIT_SECONDS", 0):
        late = client.get(course.api("grades/"))
    assert (late.status_code, late.json()["code"], late["Retry-After"]) == (503, "still_scoring", "3")
    with mock.patch.object(score_jobs.time, "sleep", sleep):
        assert client.get(course.api("grades/")).status_code == 200


def test_the_sweep_scores_ahead_of_any_request(course, staff, student, worker):
    assert worker()
    for add in (
        lambda: final_entry(course, student, 50),
        lambda: benchmarks.add(course.competition, "Tree", predictions(280), by=None),
    ):
        assert not worker()
        add()
        assert worker()
        assert shown(course, staff) == [None] * 3


def test_the_page_the_export_and_the_reveal_take_the_ties_from_the_worker(course, staff, worker):
    worker()
    with end(course):
        competition = course.competition
        tested = results.group_statistical_ties(competition, results.compute_provisional(competition))
        with scoring_nothing():
            assert shown(course, staff) == [None] * 3
            assert staff.post(
                course.url("manage/grades/export/"), {"layout": "full"}, follow=True
            ).text.count("3 files left")
            answer = staff.post(course.url("manage/results/reveal/"), {"final": "on"}, follow=True)
        assert "with 3 files left" in text(answer)
        assert not course.competition.revealed_at
        assert worker()
        with scoring_nothing():
            assert shown(course, staff) == [row.level_with for row in tested] == [1, 1, 3]
            assert exported(course)["last"]["level_with_rank"] == "3"
            staff.post(course.url("manage/results/reveal/"), {"final": "on"})
        assert course.competition.revealed_at
        assert results.get_results(course.competition) == tested


def test_ties_that_were_found_for_other_results_are_not_used(course, staff, student, worker):
    with end(course):
        worker(), shown(course, staff), worker()
        assert shown(course, staff) == [1, 1, 3]
        course.drop(student)
        assert shown(course, staff) == [None] * 2
        closing.reveal(course.competition, by=None)
        assert shown(course, staff) == [1, 2]


def test_a_worker_tries_a_correction_on_everyones_file_and_a_rescore_is_not_done_twice(course, staff, worker):
    corrected = file(solution([1 - LABELS[0], 1 - LABELS[1], *LABELS[2:]]))
    preview = staff.post(course.url("manage/scoring/correct/"), {"solution": corrected}).url
    assert "with 3 files left" in text(staff.get(preview))
    worker()
    assert "would score better" in text(staff.get(preview))
    staff.post(preview, {"notice": "Corrected."})
    for _ in range(2):
        assert "with 3 files left" in text(staff.get(course.url("manage/results/")))
        worker()
    rescoring.move_ladders()
    assert shown(course, staff) == [None] * 3


def test_a_metric_that_fails_is_left_alone_until_a_request_needs_it(course, staff, worker):
    def fail():
        with mock.patch.object(Judge, "on", side_effect=Unavailable(Fault("It hangs."))):
            assert worker()

    fail()
    assert not worker()
    with end(course, timedelta(seconds=score_jobs.REST_SECONDS + 1)):
        fail()
        assert "could not be scored" in text(staff.get(course.url("manage/results/")))
        assert worker()
        assert len(shown(course, staff)) == 3
