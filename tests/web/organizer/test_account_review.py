import pytest
from django.core import mail
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard import tasks
from leaderboard.domain.linking import background_review
from tests.support.forms import effects, form
from tests.support.linking import cases, decide, join, only_case, ring, score_all, statuses
from tests.support.pages import text


@pytest.fixture
def held(course):
    first, second = ring(course)
    course.submit(second, 250)
    background_review.finish(course.competition)
    return first, second


@pytest.fixture
def browser(organizer, browser_of):
    return browser_of(organizer)


def case_url(course, tail=""):
    return course.url(f"manage/cases/{only_case(course).pk}/{tail}")


def test_the_dashboard_counts_cases_and_the_queue_puts_the_strongest_first(
    course, held, student, classmate, browser
):
    browser.post(
        course.url("manage/cases/"), {"one": student.email, "other": classmate.email, "reason": "Told so."}
    )
    assert "Cases to decide 2" in text(browser.get(course.url("manage/")))
    queue = browser.get(course.url("manage/cases/")).text
    assert (
        queue.index("Strong")
        < queue.index("1 on hold")
        < queue.index("Some evidence")
        < queue.index(student.email)
    )


@pytest.mark.parametrize("tail", ["", "report/"])
def test_a_case_shows_its_evidence_and_viewing_it_is_on_record(course, held, organizer, browser, tail):
    page = browser.get(case_url(course, tail)).text
    for said in (
        "These two accounts may well belong to one person",
        "2 of 2 accounts used this browser",
        "borrow a laptop",
        "Same as",
    ):
        assert said in page
    opening = page[page.index('class="conclusion"') :].partition("<details")[0]
    assert "went 1 submission over the limit" in opening
    assert (opening.count("<svg"), "weigh" in opening) == (1, False)
    assert page.count('class="beyond"') == 1
    assert "a classmate could copy" not in page
    browser.get(case_url(course, tail))
    assert course.competition.audit.get(action="view_case").actor == organizer


def test_a_case_that_a_classmate_could_have_made_up_says_so(course, browser):
    join(course, "ab@gmail.com")
    join(course, "ab+2@gmail.com")
    cases(course)
    assert "rests only on things that a classmate could copy" in browser.get(case_url(course)).text


def test_a_decision_reaches_the_student_who_replies_and_sees_no_classmate(
    course, held, organizer, browser, browser_of
):
    first, second = held
    form = {
        "everyone": "on",
        "action": "pool",
        "reason": f"Same as {first.email}",
        "message": "<b>See me.</b>",
    }
    assert "Linked 2 accounts" in browser.post(case_url(course), form, follow=True).text
    assert course.competition.audit.get(action="pool").actor == organizer

    own = browser_of(second)
    assert "You now share a limit" in own.get(course.url()).text
    page = own.get(course.url("notices/")).text
    assert "&lt;b&gt;See me." in page
    assert first.email not in page
    assert "You now share a limit" not in own.get(course.url()).text

    notice = course.student(second).notices.latest("pk")
    browser_of(first).post(course.url(f"notices/{notice.pk}/reply/"), {"text": "Not mine to answer."})
    own.post(course.url(f"notices/{notice.pk}/reply/"), {"text": "It is my sister's laptop."})
    assert notice.replies.count() == 1
    assert "1 new reply" in browser.get(course.url("manage/")).text
    assert "has replied" in browser.get(course.url("manage/cases/")).text
    assert "my sister" in browser.get(case_url(course)).text
    assert "has replied" not in browser.get(course.url("manage/cases/")).text

    browser.post(course.url(f"manage/cases/decisions/{notice.decision_id}/undo/"), {"reason": "Sisters."})
    assert "no longer share a limit" in own.get(course.url()).text


def test_a_refused_decision_keeps_what_was_typed(course, held, browser):
    page = browser.post(
        case_url(course), {"accounts": course.student(held[0]).pk, "action": "pool", "reason": "A long story"}
    ).text
    assert "two or more accounts" in page
    assert 'value="A long story"' in page


def test_a_lab_is_marked_from_its_case_and_a_bad_range_is_refused(course, held, browser):
    form = {"browser": course.competition.similarities.get().browser, "name": "Library"}
    assert form["browser"] in browser.get(case_url(course)).text
    browser.post(course.url("manage/cases/shared-places/"), form)
    score_all(course)
    assert statuses(held[1]) == ["scored"]
    for network, refusal in [("campus", "Write a range like"), ("0.0.0.0/0", "too wide")]:
        answer = browser.post(
            course.url("manage/cases/shared-places/"), {"network": network, "name": "x"}, follow=True
        )
        assert refusal in answer.text


def test_a_notice_is_mailed_once_and_only_to_a_confirmed_address(course, settings):
    settings.HAS_MAIL = True
    join(course, "student+2@example.edu")
    student = course.enroll("student")
    cases(course)
    decide(course, "verify", *(entry.student.user for entry in course.competition.review_queue.all()))
    tasks.send_mail()
    tasks.send_mail()
    assert [(each.to, course.url("notices/") in each.body) for each in mail.outbox] == [
        ([student.email], True)
    ]


def test_the_queries_do_not_grow_with_the_accounts(course, held, browser):
    def count():
        url = case_url(course)
        browser.get(url)
        with CaptureQueriesContext(connection) as queries:
            browser.get(url)
            browser.get(course.url("manage/cases/"))
        return len(queries)

    few = count()
    for handle in ("cyd", "dot", "eve"):
        course.submit(join(course, handle, "one browser"), 200)
    assert count() == few


def test_taking_out_one_account_of_a_pool_warns_that_its_score_stays(course, held, browser):
    first, second = held
    decide(course, "pool", first, second)
    assert "the others keep the score" in browser.get(case_url(course)).text
    disqualify = form(browser, case_url(course), "Record the decision")
    exclude = form(browser, course.url(f"manage/entrants/{course.entrant(second).pk}/"), "Exclude")
    warning = f"stay on the leaderboard as “{course.entrant(first).name}”. They keep their score"
    assert warning in effects(
        disqualify.send(action="disqualify", accounts=course.student(second).pk, reason="Seen.")
    )
    assert warning in effects(exclude.send(reason="Seen."))
    both = disqualify.send(
        action="disqualify", accounts=[course.student(first).pk, course.student(second).pk], reason="Seen."
    )
    assert "They keep their score" not in effects(both)
