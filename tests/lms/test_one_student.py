"""A launch proves who someone is: one student in every order, and no role of the site's overruled."""

from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest
from django.test import Client
from django.utils import timezone

from leaderboard.domain.core import permissions
from leaderboard.domain.lms import class_lists
from leaderboard.domain.people import enrollment, one_time_links, staff
from leaderboard.models import StaffRole, User
from tests.lms.test_people import ANN, role, take
from tests.support.course import account
from tests.support.forms import agree, form
from tests.support.launching import TEACHER, launch, press, user_of
from tests.support.lms import ADMINISTRATOR, ASSISTANT, INSTRUCTOR, LEARNER, ROLE, Person
from tests.support.pages import browser_of, text
from tests.support.routes import undone
from tests.support.signing_in import squat
from tests.support.terms import Term

HELPER = Person("a1", "Al", "al@example.edu", roles=ASSISTANT)


@pytest.mark.parametrize("is_confirmed", [True, False])
@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.slow
def test_in_every_order_there_is_one_student(lms, term, is_confirmed, has_id):
    cats = term.add("cats", access="open", limit=9)
    lms.people = [ann := ANN if has_id else replace(ANN, number="")]

    def upload(user):
        state["sent"] += bool(cats.submit(user, 100 - 10 * state["sent"]))

    def make_account():
        """And use it, in this course if nothing else is hers there yet."""
        if is_confirmed or User.objects.filter(email=ann.email).exists():
            enrollment.confirm_address(ann.email)
        else:
            squat(ann.email)
        state["browser"] = browser_of(own := User.objects.get(email=ann.email))
        if not term.course.students.exists():
            cats.admit(own)
            upload(own)

    def come_in():
        page = launch(lms, ann, state["browser"] or Client())
        if state["browser"] and "Use this account" in page.text:
            page = press(page, "Use this account")
        upload(user_of(page))

    steps = {
        "account": make_account,
        "roster": lambda: take(term, f"Name,Email,ID number,Team\n{ann.name},{ann.email},{ann.number},Red"),
        "list": lambda: class_lists.read_class_list(term.connection, by=None),
        "launch": come_in,
    }
    for order in permutations(steps):
        state = {"browser": None, "sent": 0}
        with undone():
            for step in (*order, "launch", "list"):
                steps[step]()
            own, (student,) = User.objects.get(email=ann.email), term.course.students.all()
            assert (student.user, student.lms_member.subject, student.team) == (own, ann.id, "Red"), order
            assert (user_of(launch(lms, ann)), cats.quota(own).used) == (own, state["sent"]), order


@pytest.mark.parametrize("is_listed", [False, True])
def test_someone_who_is_signed_out_is_asked_once_for_the_account_at_their_address(lms, term, is_listed):
    browser_of(own := account("ann"))
    lms.people = [ANN]
    if is_listed:
        class_lists.read_due()
    asked = launch(lms, ANN)
    assert "Sign in to my account" in text(asked)
    assert user_of(asked.client.post(asked.wsgi_request.path, {"join": ""})) is None
    made = user_of(press(asked, "No, just continue"))
    assert own != made == user_of(launch(lms, ANN))
    assert not own.students.exists()
    assert not own.lms_identities.exists()


def test_joining_brings_along_what_the_lms_gave_in_every_course(lms, term, cats):
    other = Term("other", by=term.by, people=None)
    lms.platform.courses.create(course=other.course, deployment="1", context="c2")
    cats.submit(made := user_of(launch(lms, ANN)), 100)
    launch(lms, replace(ANN, roles=ASSISTANT), context="c2")
    own = user_of(press(launch(lms, ANN, browser_of(account("private"))), "Use this account"))
    assert (own.email, cats.quota(own).used, role(other, own)) == ("private@example.edu", 1, "assistant")
    assert not made.students.exists()
    assert not made.staff_roles.exists()


def test_an_assistant_who_is_enrolled_as_a_student_stays_an_assistant(lms, term):
    staff.appoint(term.course, own := account("private"), StaffRole.Role.ASSISTANT, by=term.by)
    lms.people = [ANN]
    class_lists.read_due()
    press(launch(lms, ANN, browser_of(own)), "Use this account")
    class_lists.read_class_list(term.connection, by=None)
    assert (user_of(launch(lms, ANN)), role(term, own)) == (own, "assistant")
    assert not term.course.roster.current().exists()


def test_a_class_list_opens_no_account_to_an_organizer_or_the_lms(lms, term):
    elsewhere = Term("elsewhere", by=account("rival", can_organize=True))
    lms.people = [ANN]
    class_lists.read_class_list(term.connection, by=term.by)
    made = term.user("ann")
    assert made != elsewhere.user("ann")
    assert not one_time_links.can_set_password(term.by, made)
    assert not permissions.can_issue_sign_in_link(term.by, elsewhere.user("ann"))
    assert (user_of(launch(lms, ANN)), role(elsewhere, made)) == (made, "outsider")


def test_a_role_that_the_lms_gave_follows_it(lms, term):
    user = user_of(launch(lms, HELPER))
    for roles, ours in ((INSTRUCTOR, "organizer"), (LEARNER, "outsider"), (ASSISTANT, "assistant")):
        launch(lms, replace(HELPER, roles=roles))
        assert role(term, user) == ours
    assert "cannot sign in here" in text(launch(lms, Person("o1", roles=[f"{ROLE}#Mentor"])))
    assert not term.course.roster.exists()


@pytest.mark.parametrize("change", ["promoted", "limited", "dismissed"])
def test_no_launch_overrules_a_role_that_was_set_here(lms, term, change):
    term.take({"bo": ("A", "")})
    user = user_of(launch(lms, HELPER))
    if change == "dismissed":
        staff.dismiss(user.staff_roles.get(), by=term.by)
    elif change == "limited":
        staff.appoint(term.course, user, StaffRole.Role.ASSISTANT, sections=["A"], by=term.by)
    else:
        staff.appoint(term.course, user, StaffRole.Role.ORGANIZER, by=term.by)
    before = list(StaffRole.objects.values())
    for roles in (LEARNER, INSTRUCTOR, ASSISTANT, [], INSTRUCTOR):
        launch(lms, replace(HELPER, roles=roles))
        assert list(StaffRole.objects.values()) == before


def test_another_account_does_not_undo_a_dismissal(lms, term):
    staff.dismiss(user_of(launch(lms, HELPER)).staff_roles.get(), by=term.by)
    browser = browser_of(own := account("private"))
    press(launch(lms, HELPER, browser), "Use this account")
    assert role(term, own) == "outsider"
    agree(form(browser, "/account/", "Stop signing in from there").send())
    assert role(term, user_of(launch(lms, HELPER))) == "outsider"


def test_an_administrator_is_asked_before_joining_the_staff(lms, term, cats):
    admin = Person("root", "Admin", roles=[*INSTRUCTOR, ADMINISTRATOR])
    assert "not set up for you" in text(launch(lms, admin, picking=True))
    asked = launch(lms, admin)
    assert (user_of(asked), term.course.staff.count()) == (None, 1)
    user = user_of(press(asked, "Join the staff"))
    assert (role(term, user), user_of(launch(lms, admin))) == ("organizer", user)


def test_a_launchs_session_is_short_and_one_from_a_password_is_left_alone(lms, term):
    def hours_left(page):
        return round((page.client.session.get_expiry_date() - timezone.now()) / timedelta(hours=1))

    page = launch(lms, ANN)
    assert hours_left(page) == 4
    session = page.client.session
    session.set_expiry(60)
    session.save()
    assert hours_left(launch(lms, ANN, page.client)) == 4
    assert hours_left(launch(lms, TEACHER, browser_of(term.by))) == 14 * 24
