from datetime import timedelta

from bs4 import BeautifulSoup
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from leaderboard.domain.courses import creation
from leaderboard.domain.grading.step2_rank import closing
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step5_publish import publishing
from leaderboard.domain.linking import decisions
from leaderboard.domain.oversight import adjustments, announcements
from leaderboard.domain.people import late_days, roster, staff, team_invitations
from leaderboard.models import Decision, PointScale, StaffRole, Submission
from tests.support import pages
from tests.support.course import Course, account


def text(response):
    return " ".join(BeautifulSoup(response.text, "html.parser").main.get_text(" ").split())


def rows(response):
    found = BeautifulSoup(response.text, "html.parser").select("tbody tr")
    return [" ".join(row.get_text(" ").split()) for row in found]


def test_a_student_sees_their_own_state_in_every_competition(term, birds, due, clock, browser_of, api_of):
    ann, cy = term.user("ann"), term.user("cy")
    over = term.add("over")
    term.add("next", opens_at=due, deadline=due + timedelta(days=14), time_zone="Asia/Tokyo")
    term.add("hidden", is_draft=True)
    for competition in (over, birds):
        competition.submit(ann, 200), competition.submit(cy, 100)
    closing.close(over.competition, by=None)
    clock.shift(timedelta(minutes=1))
    closing.reveal(over.competition, by=None)
    late_days.spend(birds.competition, term.user("bo"), 1)
    term.accommodate("ann", hours=2)
    adjustments.grant_slot(birds.competition, None, by=None)
    announcements.post(birds.competition, "Mind the <labels>", by=None)

    for path in ("/", term.url()):
        page = browser_of(ann).get(path)
        running, upcoming, finished = rows(page)
        assert (
            "Your deadline: Mon 2 Mar 2099, 14:00 UTC, with 1 late day 1 of 2 submissions left, and 1 extra"
            in running
        )
        assert running.endswith("2nd of 2 Score 0.800")
        assert "Opens Sun 1 Mar 2099, 21:00 JST" in upcoming
        assert "2nd of 2 Final score" in finished
        assert "Birds : Mind the <labels> 2 of 3 late days left" in text(page)
        assert "2 hours more on every deadline" in text(page)
    (part,) = api_of(ann).get("/api/v1/home/").json()
    assert part == api_of(ann).get(term.api("home/")).json()
    assert (part["course"], part["late_days"]["left"], part["staffed"]) == ("term", 2, [])
    first = part["competitions"][0]
    assert (first["deadline"], first["quota"]["remaining"]) == ("2099-03-02T14:00:00Z", 2)
    assert first["standing"] == {"rank": 2, "of": 2, "score": 0.8, "is_final": False}
    clock.move_to(due + timedelta(hours=1))
    assert "Open for you" in rows(browser_of(ann).get("/"))[0]


def test_notices_and_invitations_stay_until_they_are_dealt_with(term, browser_of):
    free, ann, bo = (
        term.add("free", uses_course_teams=False, max_team_size=2),
        term.user("ann"),
        term.user("bo"),
    )
    team_invitations.invite(free.competition, term.user("cy"), free.entrant(ann).name)
    ruling = decisions.Ruling(None, "For the test")
    case = decisions.link_by_hand(free.competition, ann.email, bo.email, ruling)
    decisions.decide(case, Decision.Action.VERIFY, [ann.students.get().pk], ruling)
    browser = browser_of(ann)
    assert "Please confirm who you are" in text(browser.get("/"))
    browser.get(free.url("notices/"))
    shown = text(browser.get("/"))
    assert "Please confirm" not in shown
    assert "invites you to form a team" in shown


def test_lone_and_open_competitions_have_their_place(term, birds, browser_of):
    Course("lone").enroll("ann")
    Course("public", access="open", board_is_public=True)
    Course("secret")
    shown = text(browser_of(term.user("ann")).get("/"))
    assert (
        shown.index("Birds") < shown.index("Other competitions") < shown.index("Lone") < shown.index("Public")
    )
    assert "Secret" not in shown
    assert "Public" in text(Client().get("/"))
    roster.drop(term.place("ann"), by=None)
    assert "Birds" not in text(browser_of(term.user("ann")).get("/"))


def test_staff_see_who_has_not_started_and_what_awaits_them(term, birds, organizer, browser_of, api_of):
    helper, cy = account("helper"), term.user("cy")
    staff.appoint(term.course, helper, StaffRole.Role.ASSISTANT, sections=["A"], by=organizer)
    birds.upload(cy, 200)
    Submission.objects.update(status=Submission.Status.ON_HOLD)
    decisions.link_by_hand(birds.competition, cy.email, "ed@example.edu", decisions.Ruling(None, "Alike"))
    closing.close(birds.competition, by=None)

    page = browser_of(organizer).get(term.url())
    assert rows(page) == rows(browser_of(organizer).get("/"))
    assert rows(page)[0].endswith(
        "3 with no submission yet 1 submission on hold 1 case to review Results not revealed"
    )
    assert "Ann Sample , Bo Sample , Ed Sample" in text(page)
    page = browser_of(helper).get(term.url())
    assert rows(page)[0].endswith("2 with no submission yet Nothing to decide")
    assert "Ed Sample" not in text(page)
    absent = api_of(helper).get(birds.api("manage/not-started/")).json()
    assert [each["email"] for each in absent] == ["ann@example.edu", "bo@example.edu"]
    (staffed,) = api_of(organizer).get(term.api("home/")).json()["staffed"]
    assert [each["code"] for each in staffed["awaited"]] == ["on_hold", "cases", "reveal"]


def test_a_running_competition_adds_one_query_to_an_organizers_home(term, birds, organizer, browser_of):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert "with no submission yet" in text(browser.get("/"))
        return len(made)

    browser = browser_of(organizer)
    with_one = queries()
    term.add("second"), term.add("third")
    assert queries() == with_one + 2


def test_finished_courses_are_only_named_and_add_no_query_to_an_organizers_home(organizer, browser_of):
    def add(slug, **settings):
        course = creation.create_course(slug.title(), slug=slug, by=organizer)
        Course(f"{slug}-homework", by=organizer, course=course).set(**settings)

    browser, now = browser_of(organizer), timezone.now()
    add("old", revealed_at=now)
    add("running")
    add("ungraded", revealed_at=now, shows_points=True)
    add("latest", revealed_at=now)
    page = browser.get("/")
    assert [row.split("-")[0] for row in rows(page)] == ["Latest", "Ungraded", "Running"]
    assert "1 finished course Old" in text(page)
    assert rows(browser.get("/courses/old/"))[0].startswith("Old-homework")

    with_one = pages.queries(browser, "/")
    add("later", revealed_at=now), add("last", revealed_at=now)
    assert pages.queries(browser, "/") == with_one
    assert "3 finished courses Later Latest Old" in text(browser.get("/"))


def test_grades_that_students_expect_await_the_organizer_after_the_reveal(term, clock, organizer, browser_of):
    def awaited():
        return rows(browser_of(organizer).get("/"))[0]

    homework = term.add("homework")
    homework.submit(term.user("ann"), 200)
    closing.close(homework.competition, by=None)
    clock.shift(timedelta(minutes=1))
    closing.reveal(homework.competition, by=None)
    scale = scale_changes.Scale(PointScale.Shape.TIERS, [scale_changes.Level(0.7, 10)])
    scale_changes.save_scale(homework.competition, scale, by=None, is_shown=False)
    assert awaited().endswith("Nothing to decide")
    scale_changes.save_scale(homework.competition, scale, by=None)
    assert awaited().endswith("Grades not published")
    assert homework.url("manage/grades/") in browser_of(organizer).get("/").text
    publishing.plan_publish(homework.competition, by=None).apply()
    assert awaited().endswith("Nothing to decide")
