"""No page leads to a dead end, with a mail server or without."""

import re

import pytest
from django.core import mail
from django.test import Client

from leaderboard.domain.people import one_time_links
from leaderboard.domain.setup import competitions
from tests.support.course import account, refused
from tests.support.forms import form
from tests.support.linking import join
from tests.support.pages import text
from tests.support.signing_in import OTHER_PASSWORD, PASSWORD, give_mail, open_link, sign_in, squat, who

BY_DOMAIN = {"access": "domain", "email_domains": "example.edu"}


@pytest.fixture
def owner(db):
    return account("owner", is_owner=True)


def test_access_by_domain_needs_a_way_to_confirm_an_address(course, organizer, browser_of, settings):
    page = form(browser_of(organizer), course.url("manage/settings/"), "Save").send(**BY_DOMAIN)
    assert "needs a mail server or single sign-on, and this site has neither" in text(page)
    with refused("bad_setting"):
        competitions.update(course.competition, BY_DOMAIN, by=None)
    give_mail(settings)
    competitions.update(course.competition, BY_DOMAIN, by=None)
    assert course.competition.access == "domain"


def test_a_competition_that_is_by_domain_already_can_be_changed_and_tells_a_student_the_way_in(course):
    course.set(**BY_DOMAIN)
    competitions.update(course.competition, {"limit": 3}, by=None)
    _, browser = squat("ada@example.edu")
    assert "put you on the roster" in text(browser.post(course.url("join/")))


def test_student_and_organizer_are_both_told_who_can_reset_a_password(course, organizer, owner, browser_of):
    student = join(course, "ada")
    page = text(Client().get("/accounts/password/reset/"))
    assert "If you signed up yourself, ask the site’s owner" in page
    assert owner.email not in page
    staff_page = browser_of(organizer).get(course.url(f"manage/people/{course.student(student).pk}/"))
    assert f"For a new password, ask the site’s owner ({owner.email})" in text(staff_page)


def test_signing_up_under_a_roster_address_leads_to_that_account(student, settings):
    give_mail(settings)
    browser, values = Client(), {"name": "Made Up", "email": student.email, "password1": PASSWORD}
    assert "the e-mail has no code" in text(browser.post("/accounts/signup/", values, follow=True))
    for _ in ("the page for a forgotten password", "the link that it sends"):
        (link,) = re.findall(r"http://testserver(/accounts/\S+)", mail.outbox[-1].body)
        page = browser.get(link, follow=True)
        typed = {"email": student.email, "password1": PASSWORD, "password2": PASSWORD}
        browser.post(page.wsgi_request.path, typed)
    assert who(sign_in(student.email)) == student.email


def test_two_factor_sign_in_names_a_way_to_confirm_an_address_that_works(owner):
    user, browser = squat("ada@example.org")
    page = text(browser.get("/accounts/2fa/totp/activate/", follow=True))
    assert "ask the site’s owner for a one-time link" in page
    assert "Turn it on" not in page
    open_link(one_time_links.issue_sign_in(user, by=owner))
    browser = sign_in(user.email, OTHER_PASSWORD)
    browser.post("/accounts/reauthenticate/", {"password": OTHER_PASSWORD})
    assert browser.get("/accounts/2fa/totp/activate/").status_code == 200


def test_allauths_forms_use_the_sites_words(db, settings, browser_of):
    give_mail(settings)
    pages = [Client().get(f"/accounts/{tail}/") for tail in ("login", "signup", "password/reset")]
    pages.append(Client().post("/accounts/login/", {"login": "x@example.edu", "password": "x"}))
    for page in pages:
        assert "E-mail address" in text(page)
        assert "email" not in text(page).lower()
        assert "placeholder" not in page.text


def test_someone_with_no_password_can_choose_one(db, browser_of):
    user = account("ada")
    browser = browser_of(user)
    page = browser.get("/accounts/password/change/", follow=True)
    assert "Current password" not in text(page)
    form(browser, page, "Save").send(password1=PASSWORD, password2=PASSWORD)
    assert who(sign_in(user.email)) == user.email
