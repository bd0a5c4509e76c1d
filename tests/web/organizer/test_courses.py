"""A course's own pages, through their forms."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from bs4 import BeautifulSoup
from django.utils import timezone

from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.courses import creation
from leaderboard.domain.grading.step4_mark import marks
from leaderboard.domain.people import staff
from leaderboard.models import Competition, Course, StaffRole
from tests.support.course import Course as Lone
from tests.support.course import account
from tests.support.ending import reveal
from tests.support.forms import agree, effects, form
from tests.support.pages import text
from tests.support.sheets import solution
from tests.support.terms import Term


@pytest.fixture
def term(organizer):
    return Term(by=organizer)


@pytest.fixture
def browser(organizer, browser_of):
    return browser_of(organizer)


def test_a_course_is_made_and_gets_a_competition_with_its_defaults(browser):
    asked = form(browser, "/courses/new/", "Create the course").send(title="ML 101", time_zone="Asia/Tokyo")
    assert asked.wsgi_request.path == "/courses/ml-101/people/import/"
    form(browser, "/courses/ml-101/settings/", "Save").send(limit="9")
    start = form(browser, "/competitions/new/?course=ml-101", "Continue")
    form(browser, start.send(kind="solution", file=("s.csv", solution())), "Create the draft").send(
        title="One"
    )
    made = Competition.objects.get()
    assert (made.course.slug, made.limit, made.time_zone, made.access) == (
        "ml-101",
        9,
        "Asia/Tokyo",
        "roster",
    )


def test_only_its_organizers_add_a_competition_to_a_course(term, browser_of):
    assert (
        browser_of(account("rival", can_organize=True)).get("/competitions/new/?course=term").status_code
        == 403
    )


def test_a_lone_competition_never_mentions_a_course(browser, organizer):
    lone = Lone("homework", by=organizer)
    for page in (
        "",
        "manage/",
        "manage/settings/",
        "manage/people/",
        "manage/staff/",
        "manage/people/import/",
        "manage/late-days/",
        "manage/teams/",
    ):
        assert "course" not in text(browser.get(lone.url(page))).lower(), page


@pytest.mark.parametrize(
    ("column", "shown"),
    [("Team", "Section Team Zed zed@example.edu A Owls"), ("Squad", "Section Zed zed@example.edu A")],
)
def test_the_preview_of_a_roster_shows_the_teams_that_new_people_get(term, browser, column, shown):
    listed = f"Name,Email,Section,{column}\nZed,zed@example.edu,A,Owls\n".encode()
    preview = form(browser, term.url("people/import/"), "Preview").send(file=("class.csv", listed))
    assert f"To add Name E-mail address {shown}" in text(preview)


def test_a_move_says_what_it_does_in_each_competition_and_asks(term, browser):
    homework = term.add("hw")
    homework.submit(term.user("ann"), 200)
    asked = form(browser, term.url("teams/"), "Move").send(people=term.place("bo").pk, team="")
    assert "Into no team: Bo Sample. In Hw, nothing changes for bo@example.edu" in effects(asked)
    assert term.place("bo").team == "Red"
    assert "Moved 1 student." in agree(asked).text
    assert homework.entrant(term.user("bo")) == homework.entrant(term.user("ann"))


def test_one_student_is_moved_and_moved_back_on_the_teams_page_and_is_told(term, browser, browser_of):
    hw, bo = term.add("hw"), term.place("bo")
    hw.submit(bo.user, 200)
    red, blue = hw.entrant(bo.user), hw.entrant(term.user("cy"))
    asked = form(browser, hw.url(f"manage/entrants/{red.pk}/"), "Show the move").send(
        student=bo.pk, to=blue.pk
    )
    sent = {"email": bo.email, "to": "cy@example.edu"}
    tried = browser.post(hw.api("manage/moves/?dry_run=true"), sent, "application/json").json()
    assert " ".join(tried["effects"]) == effects(asked)
    assert hw.entrant(bo.user) == red
    moved, own = agree(asked), browser_of(bo.user)
    assert hw.entrant(bo.user) == blue
    assert "The staff have moved you" in own.get(hw.url()).text
    assert "The staff have moved you" not in form(own, hw.url(), "Dismiss").send().text
    agree(form(browser, moved, "Move back to Red").send())
    assert hw.entrant(bo.user) == red


def test_the_settings_say_whom_the_courses_teams_reach(term, browser):
    hw = term.add("hw", uses_course_teams=False)
    hw.submit(term.user("ann"), 200)
    asked = form(browser, hw.url("manage/settings/"), "Save").send(uses_course_teams="on")
    assert "the team changes for cy@example.edu, di@example.edu" in effects(asked)
    assert "nothing changes for ann@example.edu, bo@example.edu" in effects(asked)


def test_the_draw_that_is_shown_is_the_one_that_counts(term, browser):
    asked = form(browser, term.url("teams/draw/"), "Show the draw").send(size="2", anew="on")
    agree(asked)
    for team in term.course.roster.values_list("team", flat=True).distinct():
        names = term.course.roster.filter(team=team).order_by("name").values_list("name", flat=True)
        assert f"Into “{team}”: {', '.join(names)}." in effects(asked)


def test_a_file_of_teams_is_kept_while_the_page_asks(term, browser):
    page = form(browser, term.url("teams/import/"), "Show the moves")
    assert "Line 2" in page.send(file=("t.csv", b"Email,Team\nzed@example.edu,Owls\n")).text
    page = form(browser, term.url("teams/import/"), "Show the moves")
    agree(page.send(file=("t.csv", b"Email,Team\ned@example.edu,Red\n")))
    assert term.place("ed").team == "Red"


def test_gathering_copying_and_deleting(term, browser, organizer):
    lone = Lone("homework", by=organizer)
    lone.enroll("zed")
    gather = term.url(f"gather/{lone.pk}/")
    assert f'href="{gather}"' in browser.get(term.url("settings/")).text
    preview = browser.get(gather)
    assert "zed@example.edu" in preview.text
    assert "is now part of the course" in form(browser, preview, "Bring it in").send().text
    form(browser, term.url("copy/"), "Make the copy").send(title="Next", starts="2031-01-06")
    assert Course.objects.get(slug="next").competitions.get().opens_at.year == 2031
    empty = Term("empty", by=organizer)
    agree(form(browser, empty.url("settings/"), "Delete the course").send())
    assert sorted(Course.objects.values_list("slug", flat=True)) == ["next", "term"]


def test_an_assistant_of_one_section_sees_and_touches_no_other(term, browser_of):
    homework, helper = term.add("hw"), account("helper")
    staff.appoint(term.course, helper, StaffRole.Role.ASSISTANT, sections=["A"], by=None)
    own, other = (homework.submit(term.user(who), misses) for who, misses in (("ann", 200), ("cy", 300)))
    client = browser_of(helper)
    lists = [term.url("people/"), term.url("teams/"), term.api("roster/")]
    for page in (*lists, homework.url("manage/people/"), homework.url("manage/submissions/")):
        shown = client.get(page).text.lower()
        assert ("ann" in shown, "cy sample" in shown or "cy@" in shown) == (True, False), page
    for submission, status in ((own, 200), (other, 404)):
        for page in (f"entrants/{submission.entrant_id}/", f"submissions/{submission.pk}/file/"):
            assert client.get(homework.url(f"manage/{page}")).status_code == status
    for deed in (f"entrants/{other.entrant_id}/grant/", "grants/", f"submissions/{other.pk}/refund/"):
        client.post(homework.url(f"manage/{deed}"))
    client.post(homework.url(f"manage/entrants/{other.entrant_id}/extend/"), {"until": "2031-01-01T00:00"})
    assert (
        homework.quota(term.user("cy")).remaining,
        homework.competition.participations.exclude(extended_until=None).count(),
    ) == (1, 0)
    client.post(homework.url(f"manage/entrants/{own.entrant_id}/grant/"))
    assert homework.quota(term.user("ann")).remaining == 2


@pytest.mark.parametrize(("sections", "is_offered"), [(["A"], False), ([], True)])
def test_a_slot_for_everyone_is_offered_only_to_those_who_may_grant_it(
    term, browser_of, sections, is_offered
):
    homework, helper = term.add("hw"), account("helper")
    staff.appoint(term.course, helper, StaffRole.Role.ASSISTANT, sections=sections, by=None)
    homework.submit(term.user("ann"), 200)
    assert ("Grant one to everyone" in text(browser_of(helper).get(homework.url("manage/")))) is is_offered


@pytest.mark.parametrize(
    ("access", "whom"), [("roster", "5 students."), ("link", "5 students and whoever joins.")]
)
def test_publishing_says_who_gets_in(term, browser, access, whom):
    homework = term.add("hw", is_draft=True, access=access)
    assert f"opens now, for {whom}" in effects(form(browser, homework.url("manage/"), "Publish").send())


def test_closing_does_not_call_an_accommodation_an_extension(term, browser):
    homework = term.add("hw", deadline=timezone.now() + timedelta(days=1))
    term.accommodate("ed", hours=2)
    asked = form(browser, homework.url("manage/results/"), "Close it now").send()
    assert "1 student with an extension, late days or an accommodation can go on." in effects(asked)


def test_a_made_up_choice_is_an_error_and_no_crash(term, browser):
    assert "valid choice" in browser.post(term.url("teams/move/"), {"people": "9" * 30, "team": "Red"}).text
    sent = '{"email": "ta@example.edu", "role": "\\ud800"}'
    assert browser.post(term.api("staff/"), sent, "application/json").json()["code"] == "invalid"


def test_a_student_who_joins_the_staff_cannot_mark_their_own_report(term):
    homework = term.add("hw")
    for who, misses in (("ann", 200), ("cy", 300)):
        homework.submit(term.user(who), misses)
    reveal(homework)
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        staff.appoint(term.course, term.user("bo"), StaffRole.Role.ASSISTANT, by=None)
    own = homework.entrant(term.user("bo")).pk
    every, theirs = (
        marks.list_team_work(homework.competition),
        marks.list_markable(Viewer(homework.competition, term.user("bo"))),
    )
    assert {paper.id for paper in every} - {paper.id for paper in theirs} == {own}


@pytest.mark.parametrize(("sections", "is_told"), [(["A"], False), (["A", "B"], True), ([], True)])
def test_a_question_tells_an_assistant_of_no_accommodation_outside_their_sections(
    term, browser_of, sections, is_told
):
    term.move(ed="Red")
    birds = term.add("birds", deadline=datetime(2099, 5, 1, 12, tzinfo=UTC))
    staff.appoint(
        term.course, helper := account("helper"), StaffRole.Role.ASSISTANT, sections=sections, by=None
    )
    page = birds.url(f"manage/entrants/{birds.entrant(term.user('ann')).pk}/")

    def seen():
        browser = browser_of(helper)
        return effects(form(browser, page, "Extend").send(until="2099-05-03T12:00")), text(browser.get(page))

    before = seen()
    assert "The deadline of 3 students changes" in before[0]
    term.accommodate("ed", hours=5)
    assert (seen() != before) == is_told


def test_a_team_that_was_emptied_still_shows_what_it_sent(term, browser):
    hw = term.add("hw")
    sent = hw.submit(term.user("ed"), 200, file_name="left-behind.csv")
    page = hw.url(f"manage/entrants/{sent.entrant_id}/")
    agree(form(browser, page, "Show the move").send(to=hw.entrant(term.user("ann")).pk))
    shown = browser.get(page).text
    assert "left-behind.csv" in shown
    assert "Grant an extra submission" not in shown


def test_the_sidebar_offers_only_what_the_course_can_use(organizer, browser):
    def menu(address):
        page = BeautifulSoup(browser.get(address).text, "html.parser")
        return [each.text for each in page.select("nav.menu a")]

    empty = creation.create_course(title="Empty", time_zone="UTC", by=organizer)
    always = menu(empty.get_absolute_url())
    assert always == ["Overview", "People", "Late days", "Staff", "Settings", "Audit log"]
    term = Term("full", by=organizer)
    term.add("full-hw")
    assert [each for each in menu(term.url()) if each not in always] == [
        "Teams",
        "Gradebook",
        "Copy to next term",
    ]
