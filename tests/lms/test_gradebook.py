"""What the LMS's gradebook holds: one column for a competition, read back, with nothing typed there lost."""

from datetime import UTC, datetime

import pytest
from django.test import Client

from leaderboard.domain.courses import copying
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step3_compute_points.point_scales import Level, Scale
from leaderboard.domain.grading.step5_publish import publishing
from leaderboard.domain.lms import class_lists, grade_passback, http_requests, members
from leaderboard.models import LmsColumn, Publication
from tests.lms.test_grades import RIGHT, by_hand, column_page, scores, states
from tests.lms.test_people import lms_page
from tests.support import ending
from tests.support.forms import agree
from tests.support.launching import TEACHER, launch, pick, press, publish, user_of
from tests.support.lms import CLAIM, GRADES, Person
from tests.support.pages import browser_of, text

THROTTLED = ("403 Forbidden (Rate Limit Exceeded)\n", 403)
AS_MOODLE = {f"{CLAIM}tool_platform": {"product_family_code": "moodle"}}


@pytest.fixture
def sent(played, later):
    publish(played)
    later()
    return played


@pytest.fixture
def unlinked(lms, term, cats, later):
    """Ann's grade is in a column that the site made."""
    lms.people = [Person("ann", "Ann")]
    cats.submit(user_of(launch(lms, lms.people[0])), 0)
    press(lms_page(term), "Add a column")
    cats.set(deadline=datetime(2099, 3, 1, tzinfo=UTC))
    publish(cats)
    later()
    assert lms.gradebook() == {"ann": 10}
    return cats


@pytest.fixture(params=["moodle", "canvas"])
def product(request, lms, term):
    lms.product, term.connection.is_canvas = request.param, request.param == "canvas"
    term.connection.save()
    return request.param


def withdraw(competition):
    change = publishing.plan_withdraw(competition.competition, by=None)
    change.apply()
    return " ".join(change.effects)


def comment_on(competition, who, comment):
    parts = competition.competition.participations.filter(student__email=f"{who}@example.edu")
    parts.update(mark=1, mark_comment=comment)


def publish_with_reports(competition):
    ending.reveal(competition)
    scale_changes.save_scale(
        competition.competition, Scale("tiers", [Level(0.9, 10)], floor=4, report_weight=1), by=None
    )
    publishing.plan_publish(competition.competition, by=None, despite_unmarked=True).apply()


@pytest.mark.parametrize("is_opened", [True, False])
def test_the_sites_column_gives_way_to_an_assignment(lms, term, unlinked, later, is_opened):
    assert lms.columns["1"]["endDateTime"] == unlinked.competition.deadline.isoformat()
    chosen = press(launch(lms, TEACHER, picking=True), "Add the competition", competition="cats")
    later()
    assert list(lms.columns) == ["1"]
    link = lms.take_links(chosen.context["token"])
    if is_opened:
        launch(lms, TEACHER, link=link)
    later(1 if is_opened else 301)
    assert (list(lms.columns), lms.gradebook("2"), states(term)) == (["2"], {"ann": 10}, {"Ann": "Sent"})


@pytest.mark.parametrize("typed", [{"share": 0.5}, {"comment": "See me"}])
def test_a_column_that_was_typed_into_is_kept_and_the_assignment_stays_empty(
    lms, term, unlinked, later, typed
):
    lms.type_in("ann", **typed)
    launch(lms, TEACHER, link=pick(lms, "cats"))
    later()
    assert (list(lms.columns), lms.gradebook("2")) == (["1", "2"], {})
    assert "a second column for this competition" in text(column_page(term))
    assert "Two columns" in text(lms_page(term))
    del lms.columns["1"]
    later(301)
    assert lms.gradebook("2") == {"ann": 10}
    assert "Two columns" not in text(lms_page(term))


def test_of_two_assignments_one_has_the_grades(lms, term, sent, later):
    launch(lms, TEACHER, link=pick(lms, "cats"))
    by_hand(sent, "bo", 6)
    later()
    assert (lms.gradebook("1"), lms.gradebook("2")) == (RIGHT | {"bo": 6}, {})


def test_a_deleted_assignment_is_noticed_and_the_next_gets_every_grade(lms, term, sent, later):
    del lms.columns["1"]
    lms.asked.clear()
    later(301)
    assert "0 sent, 3 waiting" in text(lms_page(term))
    assert "or was deleted" in text(column_page(term))
    assert (lms.columns, [each for each in lms.asked if "scores" in each]) == ({}, [])
    pick(lms, "cats")
    later()
    assert (lms.gradebook("2"), LmsColumn.objects.get().failure) == (RIGHT, "")


def test_a_link_that_is_pointed_at_another_competition_stops_taking_the_firsts_grades(lms, term, sent, later):
    term.add("dogs")
    launch(lms, TEACHER, link=lms.links[0] | {"custom": {"competition": "dogs"}})
    by_hand(sent, "bo", 6)
    later()
    assert lms.gradebook() == RIGHT
    assert "has no assignment" in LmsColumn.objects.get(competition__slug="cats").failure


def test_a_tool_that_may_not_manage_columns_still_fills_its_assignment(lms, played, later):
    lms.withheld = {f"{GRADES}lineitem"}
    publish(played)
    later()
    assert lms.gradebook() == RIGHT


def test_a_grade_that_moodle_caps_is_shown_and_still_corrected(lms, term, sent, later):
    by_hand(sent, "bo", 14)
    later()
    assert "Bo 14 The LMS has 10 of 10 The LMS allows no more" in text(column_page(term))
    assert "2 sent, 1 different in the LMS" in text(lms_page(term))
    by_hand(sent, "bo", 7)
    later()
    assert (lms.gradebook()["bo"], states(term)["Bo"]) == (7, "Sent")


def test_a_correction_that_an_override_hides_is_shown_and_not_sent_for_ever(lms, term, sent, later):
    lms.type_in("bo", comment="Good effort")
    by_hand(sent, "bo", 7)
    later()
    later(3600)
    assert "Bo 7 The LMS has 4 of 10 The LMS took the grade, and shows another" in text(column_page(term))
    assert len(lms.received) == 4


def test_a_teacher_whom_the_reveal_took_for_a_student_gets_no_grade_as_an_assistant(lms, term, played, later):
    lms.people.append(Person("hal", "Hal", "hal@example.edu", is_graded=False))
    class_lists.read_class_list(term.connection, by=None)
    publish(played)
    later()
    assert "If they are a teacher, make them an assistant" in text(column_page(term))
    members.make_assistant(term.connection.members.get(subject="hal"), by=term.by)
    later()
    later()
    assert (states(term), lms.gradebook()) == ({"Ann": "Sent", "Bo": "Sent", "Cy": "Sent"}, RIGHT)


def test_a_typed_grade_outlasts_corrections_and_withdrawal(lms, term, product, sent, later):
    lms.type_in("bo", share=0.55)
    assert "Bo 4 The LMS has 5.5 of 10 Someone typed this" in text(press(column_page(term), "Compare now"))
    by_hand(sent, "bo", 7)
    later()
    assert "sent to the LMS are removed there" in withdraw(sent)
    later()
    assert lms.gradebook() == {"ann": None, "bo": 5.5, "cy": None}
    assert states(term) == {"Ann": "Removed", "Bo": "The LMS has 55%", "Cy": "Removed"}
    assert "Removed 2 Waiting 0" in text(column_page(term))


@pytest.mark.parametrize("cure", ["send again", "remove it"])
def test_a_correction_goes_once_the_typed_grade_is_out_of_its_way(lms, term, unlinked, later, cure):
    lms.type_in("ann", share=0.5)
    unlinked.competition.participations.update(override_points=8)
    later()
    assert lms.gradebook() == {"ann": 5}
    if cure == "send again":
        agree(press(column_page(term), "Send all again"))
    else:
        lms.type_in("ann", share=None)
    later(301)
    later()
    assert (lms.gradebook(), states(term)) == ({"ann": 8}, {"Ann": "Sent"})


def test_a_student_whom_the_class_list_drops_keeps_the_grade_that_was_sent(lms, term, sent, later):
    lms.people[1].status = "Inactive"
    class_lists.read_class_list(term.connection, by=None)
    later()
    assert term.course.roster.get(name="Bo").dropped_at
    assert (lms.gradebook(), states(term)["Bo"]) == (RIGHT, "Sent")


def test_a_settled_column_is_read_ever_less_often_and_daily_in_the_end(lms, term, sent, later):
    lms.asked.clear()
    for _ in range(24):
        later(300)
    assert lms.asked.count("GET /c1/columns/1/results") == 5
    later(86400 * 30)
    lms.type_in("bo", share=None)
    later(86401)
    assert states(term)["Bo"] == "The LMS has no grade"


def test_without_the_right_to_read_grades_go_and_none_is_removed(lms, term, played, later):
    lms.withheld = {f"{GRADES}result.readonly"}
    publish(played)
    later()
    assert "may show other numbers" in text(column_page(term))
    withdraw(played)
    later()
    assert lms.gradebook() == RIGHT
    assert "Remove this grade in the LMS" in text(column_page(term))


def test_a_reports_comment_goes_with_its_grade_and_follows_changes(lms, term, product, played, later):
    comment_on(played, "ann", "Clear <plots> & a fair test.\nÇok iyi")
    publish_with_reports(played)
    later()
    assert [lms.cells["1", who].comment for who in ("ann", "bo")] == [
        "Clear <plots> & a fair test.\nÇok iyi",
        "",
    ]
    comment_on(played, "ann", "Clear plots.")
    later()
    by_hand(played, "ann", 9)
    later()
    assert (lms.cells["1", "ann"].comment, states(term)["Ann"]) == ("Clear plots.", "Sent")
    # Canvas would show it twice.
    assert ("comment" in lms.received[-1]) == (product == "moodle")


def test_grades_that_an_earlier_release_published_get_no_comments(lms, played, later):
    comment_on(played, "ann", "Clear plots.")
    publish_with_reports(played)
    Publication.objects.update(sends_zeros=False)
    later()
    assert lms.cells["1", "ann"].comment == ""


def test_a_typed_comment_outlasts_corrections_and_withdrawal(lms, term, unlinked, later):
    lms.type_in("ann", comment="See me")
    unlinked.competition.participations.update(override_points=8)
    later()
    assert (lms.gradebook(), lms.cells["1", "ann"].comment) == ({"ann": 8}, "See me")
    withdraw(unlinked)
    later()
    assert (lms.gradebook(), lms.cells["1", "ann"].comment) == ({"ann": None}, "See me")


def test_a_locked_grade_is_named_so_and_arrives_once_it_is_unlocked(lms, term, sent, later):
    lms.cells["1", "bo"].is_locked = True
    by_hand(sent, "bo", 7)
    later()
    assert "Bo 7 Will be tried again The LMS could not save this grade" in text(column_page(term))
    lms.cells["1", "bo"].is_locked = False
    later()
    assert lms.gradebook()["bo"] == 7


@pytest.mark.parametrize(
    ("path", "answer", "said"),
    [
        ("/token", ("", 503), "is down"),
        ("/token", ("", 500), "is down"),
        ("/token", THROTTLED, "is busy"),
        ("/token", ("", 400), "can reach this site"),
        ("/c1/columns/1/scores", THROTTLED, "is busy"),
        ("/c1/columns/1/scores", ("This assignment is still unpublished", 422), "Publish it there"),
    ],
)
@pytest.mark.slow
def test_trouble_with_the_whole_column_is_named_and_waited_out(lms, term, played, later, path, answer, said):
    publish(played)
    lms.interfere = lambda request: answer if request.path == path else None
    later()
    assert said in LmsColumn.objects.get().failure
    assert set(states(term).values()) == {"Waiting"}
    lms.interfere = scores(lambda _: None)
    later()
    assert lms.gradebook() == RIGHT


def test_a_throttled_class_list_is_asked_for_again(lms, term, monkeypatch):
    monkeypatch.setattr(http_requests, "THROTTLE_WAITS", (0, 0))
    lms.people, answers = [Person("ann", "Ann")], [THROTTLED] * 5
    lms.interfere = lambda request: answers.pop() if answers and request.path == "/c1/members" else None
    with pytest.raises(http_requests.RequestFailed, match="is busy"):
        class_lists.read_class_list(term.connection, by=None)
    class_lists.read_class_list(term.connection, by=None)
    assert term.course.roster.get().name == "Ann"


@pytest.mark.parametrize(("own", "offered"), [(150, 100), (12.5, 100), (12, 12)])
def test_moodle_is_offered_points_that_its_form_takes(lms, cats, own, offered):
    scale_changes.save_scale(cats.competition, Scale("tiers", [Level(0.9, own)]), by=None)
    picker = launch(lms, TEACHER, picking=True, claims=AS_MOODLE)
    assert "whole number" in text(press(picker, "Add the competition", competition="cats", points="2.5"))
    token = press(picker, "Add the competition", competition="cats").context["token"]
    assert lms.take_links(token)["lineItem"]["scoreMaximum"] == offered
    assert pick(lms, "cats")["lineItem"]["scoreMaximum"] == own


def test_links_and_columns_of_a_copied_course_find_the_copied_competitions(lms, term, cats, later):
    link = pick(lms, "cats") | {"column": None}  # so that only its id can lead to the column
    page = launch(lms, TEACHER, browser_of(term.by), link=link, context="c2")
    assert "Copy that course to the new term" in text(page)
    between = copying.copy_course(term.course, "Autumn", starts=None, with_staff=False, by=term.by)
    course = copying.copy_course(between, "Spring", starts=None, with_staff=False, by=term.by)
    copy = course.competitions.get()
    copying.copy_competition(copy, "More cats", starts=None, solution=None, by=term.by)
    agree(press(launch(lms, TEACHER, browser_of(term.by), link=link, context="c2"), "Connect the course"))
    page = launch(lms, TEACHER, Client(), link=link, context="c2")
    assert page.redirect_chain[-1][0] == f"/competitions/{copy.slug}/"

    column = course.lms.columns.create(competition=copy)
    column.grades.create(member=course.lms.members.get())
    grade_passback.check_now(column)
    assert (len(lms.columns), course.lms.columns.get().url) == (1, lms.columns["1"]["id"])
