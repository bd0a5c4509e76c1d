"""Forged requests, lockout, downloads, and text that must stay text, over every route there is."""

import re
from collections import defaultdict

import pytest
from django.core import mail
from django.test import Client

from leaderboard import tasks
from leaderboard.domain.accounts import tokens
from leaderboard.domain.oversight import announcements
from leaderboard.domain.scoring import scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import benchmarks, data_files
from leaderboard.domain.workflows import admission
from leaderboard.models import Entrant, Letter, Student, User
from leaderboard.web import charts
from leaderboard.web.markdown import to_html
from tests.support import ending
from tests.support.routes import routes, undone
from tests.support.sheets import predictions
from tests.support.signing_in import PASSWORD, give_mail, sign_in, who, with_password

MARKUP = "\"'><x-typed>&lt;"


def paths(course, ids=(1,), name="x"):
    texts = defaultdict(lambda: ["x"], slug=[course.slug], course=["term"], name=[name])
    for route in routes():
        wanted = re.findall(r"<(?:\w+:)?(\w+)>", route.pattern)
        yield from route.paths(ids, **{each: texts[each] for each in wanted})


def test_no_route_takes_a_post_from_another_site(course, organizer):
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(organizer)
    answers = {path: forged.generic("POST", path).status_code for path in paths(course)}
    assert len(answers) > 100
    # One is the API's "no such route", and the schema asks nobody who they are.
    # What an LMS posts to does not exist without one. It reads no session, and tests/lms/ tries it.
    of_an_lms = {path for path, status in answers.items() if status == 404 and path.startswith("/lti/")}
    taken = {path for path, status in answers.items() if status != 403}
    assert taken - of_an_lms <= {"/api/v1/", "/api/v1/schema/"}


def test_pages_allow_only_the_sites_own_code_and_send_no_path_onward(client, db):
    headers = client.get("/link/secret/").headers
    policy = dict(each.strip().split(" ", 1) for each in headers["Content-Security-Policy"].split(";"))
    assert {policy[name] for name in ("default-src", "base-uri", "frame-ancestors")} == {"'none'"}
    assert {policy[name] for name in ("script-src", "style-src", "form-action")} == {"'self'"}
    assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("strict-origin", "nosniff")


def guess(address, times, browser=None):
    for number in range(times):
        headers = {"Host": f"testserver:{8000 + number}"}
        (browser or Client()).post("/accounts/login/", {"login": address, "password": "no"}, headers=headers)


def test_ten_wrong_passwords_lock_one_account_and_not_its_address_or_its_own_browser(student, classmate):
    own = sign_in(with_password(student).email)
    own.post("/accounts/logout/")
    guess(student.email, 10)
    assert who(sign_in(student.email)) is None
    assert who(sign_in(with_password(classmate).email)) == classmate.email
    own.post("/accounts/login/", {"login": student.email, "password": PASSWORD})
    assert who(own) == student.email

    own.post("/accounts/logout/")
    guess(student.email, 10, own)
    own.post("/accounts/login/", {"login": student.email, "password": PASSWORD})
    assert who(own) is None


def test_no_limit_on_signing_in_counts_by_address():
    from allauth.account.app_settings import RATE_LIMITS
    from allauth.core.internal.ratelimit import parse_rates

    assert {rate.per for name in ("login", "login_failed") for rate in parse_rates(RATE_LIMITS[name])} == {
        "key"
    }


def test_a_stored_file_has_no_url_and_downloads_only_as_an_attachment(course, student, classmate, browser_of):
    upload = Upload(predictions(200), 'a"\r\nSet-Cookie: x=1; .html')
    submission = admission.submit(course.competition, student, upload).submission
    path = course.url(f"submissions/{submission.pk}/file/")
    own = browser_of(student).get(path)
    assert own["Content-Disposition"] == 'attachment; filename="a\\" Set-Cookie: x=1; .html"'
    assert (own["Content-Type"], own.getvalue()) == ("application/octet-stream", upload.data)
    assert "private" in own["Cache-Control"]
    assert (browser_of(classmate).get(path).status_code, Client().get(path).status_code) == (404, 302)
    for prefix in ("/", "/files/", "/media/", "/static/", "/static/../files/"):
        assert browser_of(student).get(prefix + submission.file_key).status_code == 404


@pytest.fixture
def typed_everywhere(course, organizer, student):
    """The ids of rows whose every name and note is markup."""
    course.set(title=MARKUP, description=MARKUP, max_team_size=2)
    User.objects.update(name=MARKUP, is_owner=True)
    Student.objects.update(name=MARKUP)
    Entrant.objects.update(name=MARKUP)
    competition = course.competition
    submission = admission.submit(competition, student, Upload(predictions(200), MARKUP, MARKUP)).submission
    scorer.score_queued(submission.entrant_id)
    announcements.post(competition, MARKUP, by=organizer)
    benchmarks.add(competition, f"{MARKUP} too", predictions(300), by=organizer)
    data_files.add(competition, MARKUP, b"data", by=organizer)
    tokens.issue(student, MARKUP)
    return {submission.pk, submission.entrant_id, competition.course.roster.get().pk}


@pytest.mark.parametrize("is_revealed", [False, True])
@pytest.mark.slow
def test_names_stay_text_on_every_page(course, typed_everywhere, organizer, student, browser_of, is_revealed):
    if is_revealed:
        ending.reveal(course)
    pages = {}
    for user in (organizer, student):
        browser = browser_of(user)
        for path in paths(course, typed_everywhere):
            if not path.startswith(("/api/", "/accounts/")) and (user is student) != ("/manage/" in path):
                with undone():
                    response = browser.get(path, {"q": MARKUP[:-4]})
                if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
                    pages[path] = response.text
    assert sum("&lt;x-typed" in page for page in pages.values()) > 20
    inline = re.compile(r"<x-typed|<style|<script(?![^>]* src=)|<[^>]+ (style|on\w+)=\"")
    assert {path: found[0] for path, page in pages.items() if (found := inline.search(page))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "<script>x</script>",
        "[a](javascript:x)",
        "[a](JaVa&#115;cript:x)",
        '![a](x "\\" onerror=\\"x")',
        "<a onclick=x>",
    ],
)
def test_markdown_carries_no_code(source):
    assert not re.search(r'<script|href="j|" onerror|<a onclick', to_html(source), re.IGNORECASE)


def test_names_stay_text_in_charts():
    words = {"x_title": MARKUP, "y_title": MARKUP, "description": MARKUP}
    drawn = charts.draw_xy([charts.Series(MARKUP, [(0, 0), (1, 1)])], **words) + charts.draw_bars(
        {MARKUP: 1}, **words
    )
    assert "<x-typed" not in drawn
    assert drawn.count("&lt;x-typed") >= 8


def test_a_title_adds_no_header_to_a_letter(course, student, settings):
    give_mail(settings)
    course.set(title="Tom & Co\nBcc: other@example.edu")
    Letter.objects.create(student=student.students.get(), kind="invitation", site_url="http://testserver")
    tasks.send_mail()
    (message,) = mail.outbox
    assert "Tom & Co" in message.subject
    assert (message.message()["Bcc"], message.recipients()) == (None, [student.email])
