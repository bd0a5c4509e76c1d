import re
from datetime import UTC, datetime
from unittest import mock

import pytest
import time_machine
from django.db import OperationalError

from leaderboard.domain.oversight import announcements
from leaderboard.domain.people import pseudonyms
from leaderboard.domain.scoring import standings
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import benchmarks
from leaderboard.domain.workflows import admission
from leaderboard.models import Competition, Submission
from tests.support.course import Course
from tests.support.pages import file, queries, text
from tests.support.sheets import predictions, table


@pytest.fixture
def browser(browser_of, student):
    return browser_of(student)


@time_machine.travel(datetime(2027, 3, 3, 12, tzinfo=UTC))
def test_the_first_screen_has_standing_slots_deadline_and_the_upload(course, student, classmate, browser_of):
    course.set(time_zone="Europe/Berlin", deadline=datetime(2027, 4, 2, 15, tzinfo=UTC))
    assert "2 of 2 Use them before Fri 5 Mar 2027" in text(browser_of(student).get(course.url()))
    course.submit(classmate, 100)
    course.submit(student, 200)
    shown = text(browser_of(student).get(course.url()))
    for fact in (
        "2nd of 2",
        "score 0.800",
        "1 of 2 You get more on Fri 5 Mar 2027, 17:00 CET",
        "Fri 2 Apr 2027, 17:00 CEST",
        "Choose your file",
    ):
        assert fact in shown


@pytest.mark.parametrize("tail", ["", "leaderboard/", "submissions/"])
def test_before_a_first_climb_the_baselines_score_is_not_the_students(course, student, browser, tail):
    course.submit(student, 500)
    shown, name = text(browser.get(course.url(tail))), course.entrant(student).name
    assert ("baseline not beaten" if tail == "leaderboard/" else "has not beaten the baseline yet") in shown
    assert not any(claim in shown for claim in (f"{name}, score", "You 0.600", "still 0.600"))


@mock.patch.object(standings, "PAGE_SIZE", 2)
def test_ones_own_row_is_marked_and_reachable_on_a_later_page(course, student, browser):
    for number in range(3):
        course.submit(course.enroll(f"s{number}"), 100)
    course.submit(student, 200)
    benchmarks.add(course.competition, "Tree", predictions(280), by=None)
    assert 'href="?page=2#me"' in browser.get(course.url("leaderboard/")).text
    for page in ("2", "99"):
        assert f"4 {course.entrant(student).name} You 0.800 1 Tree Benchmark 0.720" in text(
            browser.get(course.url(f"leaderboard/?page={page}"))
        )


def test_pages_take_the_same_queries_with_more_rows(course, student, browser):
    course.set(limit=9)
    course.submit(student, 300)
    urls = [course.url(tail) for tail in ("", "leaderboard/", "submissions/")]
    before = [queries(browser, url) for url in urls]
    for number in range(3):
        course.submit(course.enroll(f"s{number}"), 100)
        course.submit(student, 250 - number)
    assert [queries(browser, url) for url in urls] == before


def test_an_idle_poll_of_the_board_gets_a_304(course, student, browser):
    url = course.url("leaderboard/rows/")
    tag = {"If-None-Match": browser.get(url)["ETag"]}
    assert browser.get(url, headers=tag).status_code == 304
    course.submit(student, 200)
    assert "0.800" in browser.get(url, headers=tag).text


def test_each_submission_has_its_sentence_and_a_point_on_the_chart(course, student, browser):
    course.submit(student, 200)
    course.submit(student, 198)
    response = browser.get(course.url("submissions/"))
    assert "Score improved to 0.800" in text(response)
    assert "Score did not improve: still 0.800" in text(response)
    assert "This submission was not clearly better than your best" in text(response)
    assert response.text.count("<circle") == 2
    assert "Your score over 2 submissions: from the baseline's 0.600 to 0.800" in response.text


def test_the_explainer_gives_the_least_gain_and_says_what_counts(course, student, browser):
    course.submit(student, 200)
    shown = text(browser.get(course.url("how-scores-work/")))
    assert (
        "more than 0.008 higher than that of your best submission. Rounded, that submission scores 0.800"
        in shown
    )
    assert "did not improve your leaderboard score can still win" in shown


def test_the_plain_form_leads_to_the_result_and_keeps_the_note_on_a_refusal(course, browser):
    refusal = browser.post(course.url("submit/"), {"file": file(b"id,target\n1,0\n"), "message": "my note"})
    assert (refusal.status_code, 'value="my note"' in refusal.text) == (400, True)
    assert "Choose a file first" in text(browser.post(course.url("submit/")))
    result = browser.post(course.url("submit/"), {"file": file(predictions(200))}, follow=True)
    assert "Received, being scored" in text(result)
    assert f'http-equiv="refresh" content="1; url={result.request["PATH_INFO"]}"' in result.text
    assert browser.get(result.request["PATH_INFO"] + "file/").getvalue() == predictions(200)


def test_a_probable_slip_spends_a_slot_only_once_confirmed(course, browser):
    constant = table("id,target", ((row, 1) for row in range(1, 2001)))
    assert "may have a mistake" in text(browser.post(course.url("submit/"), {"file": file(constant)}))
    assert not Submission.objects.exists()
    browser.post(course.url("submit/"), {"file": file(constant), "intent": "anyway"})
    assert Submission.objects.count() == 1


def test_a_classmates_submission_is_not_found(course, classmate, browser):
    theirs = course.submit(classmate, 200)
    assert {
        browser.get(course.url(f"submissions/{theirs.pk}/{tail}")).status_code
        for tail in ("", "status/", "file/")
    } == {404}


def test_users_text_stays_text(course, organizer, student, browser, browser_of):
    attack = '<img src=x onerror="f()">'
    course.set(title=attack, description=f"# Task\n\n{attack} [a](javascript:f()) **bold**")
    announcements.post(course.competition, attack, by=organizer)
    benchmarks.add(course.competition, f"{attack} 2", predictions(280), by=organizer)
    pseudonyms.rename(course.competition, student, attack)
    admission.submit(course.competition, student, Upload(predictions(300), attack, attack))
    course.submit(student, 200)
    pages = [browser.get(course.url(tail)) for tail in ("", "leaderboard/", "submissions/", "team/")]
    pages += [
        browser_of(organizer).get(course.url(f"manage/{tail}/"))
        for tail in ("submissions", "record", "scoring")
    ]
    for page in pages:
        assert "&lt;img src=x" in page.text
        assert "<img src=x" not in page.text
    assert 'href="javascript' not in pages[0].text
    assert "<h2>Task</h2>" in pages[0].text
    assert "<strong>bold</strong>" in pages[0].text


def test_the_list_has_ones_own_and_the_open_competitions_only(course, browser, client):
    Course("secret")
    Course("public", access="open", board_is_public=True)
    Course("unready", access="open", is_draft=True)
    for who, slugs in ((browser, ["course", "public"]), (client, ["public"])):
        assert re.findall(r'href="/competitions/([\w-]+)/"', who.get("/").text) == slugs


def test_two_students_team_up_and_part_through_the_pages(course, student, classmate, browser, browser_of):
    course.set(max_team_size=2)
    other = browser_of(classmate)
    assert "Nobody else here has that name" in text(
        browser.post(course.url("team/invitations/"), {"invitee": "?"}, follow=True)
    )
    browser.post(course.url("team/invitations/"), {"invitee": course.entrant(classmate).name})
    (offer,) = other.get(course.url("team/")).context["offers"]
    assert "Members Classmate Student" in text(
        other.post(course.url(f"team/invitations/{offer.pk}/accept/"), follow=True)
    )
    other.post(course.url("team/leave/"))
    assert "0 of 2" in text(other.get(course.url()))


def test_healthz_follows_the_database(client, db):
    assert client.get("/healthz").status_code == 200
    with mock.patch.object(Competition.objects, "exists", side_effect=OperationalError):
        assert client.get("/healthz").status_code == 503
