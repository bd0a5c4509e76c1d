"""Every notice is true when it is read, and can be found again."""

import pytest
from bs4 import BeautifulSoup
from django.core import mail

from leaderboard import tasks
from leaderboard.domain.core import site_address
from leaderboard.domain.linking import notices
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import enrollment, student_accounts
from tests.support.ending import reveal
from tests.support.linking import cases, decide, ring, statuses, switch_holds_off, undo
from tests.support.pages import text


def told(course, user):
    return [
        f"{each.wording.headline}. {each.wording.detail}"
        for each in notices.list_worded(course.competition, user)
    ]


def test_undoing_one_pooling_of_two_tells_each_account_how_it_stands(course):
    first, second, third = ring(course, 3)
    cases(course)
    pooled = decide(course, "pool", first, second)
    decide(course, "pool", first, third)
    undo(course, pooled)
    for user in (first, third):
        assert "still shares a limit" in told(course, user)[0]
    assert "no longer share a limit" in told(course, second)[0]
    assert not any("now share" in each for each in told(course, second))


@pytest.mark.parametrize("action", ["pool", "disqualify"])
def test_an_undo_says_that_an_upload_is_on_hold_again_for_as_long_as_it_is(course, action):
    first, second = ring(course)
    course.submit(second, 200)
    made = decide(course, action, *([first, second] if action == "pool" else [second]))
    assert "That hold is over" in told(course, second)[-1]
    undo(course, made)
    assert "on hold again" in told(course, second)[0]
    decide(course, "dismiss", second)
    assert not any("To have it scored" in each for each in told(course, second))


def test_a_disqualification_reads_as_the_entry_stands(course):
    _, second = ring(course)
    cases(course)
    out = decide(course, "disqualify", second)
    assert told(course, second)[0].startswith("You are disqualified")
    adjustments.reinstate(course.entrant(second), by=None)
    assert told(course, second)[0].startswith("You were disqualified")
    adjustments.exclude(course.entrant(second), "Left.", by=None)
    undo(course, out)
    assert "still keeps you off the leaderboard" in told(course, second)[0]


@pytest.mark.parametrize("action", ["pool", "disqualify"])
def test_after_the_reveal_no_notice_offers_an_undo(course, action):
    first, second = ring(course)
    cases(course)
    decide(course, action, *([first, second] if action == "pool" else [second]))
    assert told(course, second)[0].endswith("it can be undone.")
    reveal(course)
    assert "this is final" in told(course, second)[0]
    assert "can be undone" not in told(course, second)[0]


@pytest.mark.parametrize("is_dismissed", [True, False])
def test_a_hold_that_ended_without_a_score_promises_none(course, is_dismissed):
    _, second = ring(course)
    course.submit(second, 200)
    adjustments.exclude(course.entrant(second), "Left.", by=None)
    if is_dismissed:
        decide(course, "dismiss", second)
    else:
        switch_holds_off(course)
    assert statuses(second) == ["unscored"]
    assert "shows what became of each" in told(course, second)[0]


def test_a_request_to_verify_asks_only_for_what_is_missing(course):
    _, second = ring(course)
    cases(course)
    decide(course, "verify", second)
    assert "Open your invitation to the course" in told(course, second)[0]
    student_accounts.set_account(course.competition.course.students.create(email=second.email), second)
    assert "The site knows you from the roster" in told(course, second)[0]
    decide(course, "dismiss", second)
    assert "no longer need to answer" in told(course, second)[1]


def test_a_request_to_verify_during_a_hold_says_once_what_to_do(course):
    _, second = ring(course)
    course.upload(second, 100)
    course.upload(second, 95)
    decide(course, "verify", second)
    assert told(course, second)[0].lower().count("open your invitation to the course") == 1
    assert "is on hold. Do the same to have it scored" in told(course, second)[0]


def test_every_tab_shows_an_unread_notice_and_one_leads_to_the_read_ones(course, browser_of):
    _, second = ring(course)
    course.submit(second, 200)
    browser = browser_of(second)
    tabs = BeautifulSoup(browser.get(course.url()).text, "html.parser").select("nav.tabs a")
    others = {tab.text: tab["href"] for tab in tabs}
    page = course.url("notices/")
    assert {"Leaderboard", "My submissions"} <= others.keys()
    assert all("Read the notice" in browser.get(each).text for each in others.values())
    browser.get(page)
    assert "Read the notice" not in browser.get(others["Leaderboard"]).text
    assert page in browser.get(others["Name"]).text
    assert "A submission of yours was put on hold" in text(browser.get(page))


def test_a_mailed_notice_has_a_whole_link_where_no_address_is_set(course, settings, tmp_path):
    settings.HAS_MAIL, settings.DATA_DIR = True, tmp_path
    site_address.remember("http://127.0.0.1:8123")
    for address in ("ab@gmail.com", "a.b@gmail.com"):
        enrollment.enroll(course.competition, address, by=None)
    tasks.send_mail()
    assert len(mail.outbox) == 2
    assert "http://127.0.0.1:8123/competitions/course/notices/" in mail.outbox[0].body
