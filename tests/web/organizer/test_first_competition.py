"""What a new organizer meets: few controls, a split that draws no warning, and a menu of what they can use."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from leaderboard.domain.scoring import holdout_labels, public_facts
from leaderboard.domain.setup import competitions, holdout_warnings
from leaderboard.models import Competition, PointScale
from mechanisms import RULES
from tests.support.forms import agree, effects, form
from tests.support.pages import file, text
from tests.support.sheets import predictions, table
from tests.web.organizer import test_split
from tests.web.organizer.test_split import split, upload

browser, in_this_process = test_split.browser, test_split.in_this_process

pytestmark = pytest.mark.usefixtures("in_this_process")


def last_step(browser, kind, rows):
    if kind == "solution":
        data = table("id,kind", ((n, ["oak", "fir"][n * n % 7 % 2]) for n in range(rows)))
        return browser.post("/competitions/new/", {"kind": kind, "file": file(data)}, follow=True)
    cells = ((n * 37 % 10007 / 10, n // 7, ["oak", "fir"][n * n % 7 % 2]) for n in range(rows))
    return split(browser, upload(browser, table("height,plot,kind", cells)))


def sizes():
    sealed = holdout_labels.get_sealed_holdout(public_facts.get_holdout(Competition.objects.get()))
    return sealed.public_rows, sealed.private_rows


def menu(browser, course):
    soup = BeautifulSoup(browser.get(course.url("manage/")).text, "html.parser")
    return {link.text for link in soup.select(".menu a")}


def count_controls(page):
    main = BeautifulSoup(page.text, "html.parser").main
    for folded in main.select("details:not([open]) > :not(summary), [hidden]"):
        folded.decompose()
    return len(main.select("input:not([type=hidden]), select, textarea, button, summary"))


@pytest.mark.parametrize("kind", ["data set", "solution"])
def test_the_last_step_shows_at_most_eight_controls(browser, kind):
    assert 4 <= count_controls(last_step(browser, kind, 400)) <= 8


@pytest.mark.parametrize(
    ("header", "first", "answers"),
    [
        ("id,genres", "{}", [{"lists": "bars"}]),
        (
            "film,genres",
            "The film {0} of {0}",
            [{"id_column": "film", "target_column": "genres"}, {"lists": "bars"}],
        ),
    ],
)
def test_each_doubt_about_a_solution_is_settled_before_the_last_step(browser, header, first, answers):
    data = table(header, ((first.format(n), f"Film Noir|G{n % 9}|H{n % 4}|K{n}") for n in range(80)))
    page = browser.post("/competitions/new/", {"kind": "solution", "file": file(data)}, follow=True)
    for answer in answers:
        assert count_controls(page) <= 8
        assert "Create the draft" not in text(page)
        page = form(browser, page, "Continue").send(metric="samples_f1", **answer)
    assert count_controls(page) <= 8
    assert "data-guess-zone" in page.text
    form(browser, page, "Create the draft").send(title="Films")
    assert (
        public_facts.get_layout(public_facts.get_holdout(Competition.objects.get())).answer.separators
        == ",;|"
    )


def test_a_question_that_comes_late_keeps_the_title_and_the_baseline(browser):
    data = table("id,genres", ((n, f"Film Noir|G{n % 9}|H{n % 4}") for n in range(80)))
    page = browser.post("/competitions/new/", {"kind": "solution", "file": file(data)}, follow=True)
    baseline = table("id,genres", ((n, f"Film Noir|G{n % 9}") for n in range(80)))
    page = form(browser, page, "Continue").send(lists="bars", baseline=("start.csv", baseline))
    page = form(browser, page, "Create the draft").send(title="Films", lists="")
    form(browser, form(browser, page, "Continue").send(lists="bars"), "Create the draft").send()
    assert Competition.objects.get().title == "Films"
    assert not public_facts.get_holdout(Competition.objects.get()).baseline_is_constant


@pytest.mark.parametrize(
    ("kind", "rows", "public", "private"),
    [
        ("data set", 100, 23, 22),
        ("data set", 3000, 700, 700),
        ("data set", 3200, 1005, 495),
        ("data set", 5000, 1200, 1200),
        ("solution", 1000, 450, 450),
        ("solution", 1600, 1005, 495),
        ("solution", 2000, 1007, 893),
        ("solution", 3000, 1450, 1450),
    ],
)
@pytest.mark.slow
def test_the_default_split_has_enough_public_rows_or_says_so_first(browser, kind, rows, public, private):
    page = last_step(browser, kind, rows)
    dashboard = form(browser, page, "Create the draft").send(title="Trees")
    assert sizes() == pytest.approx((public, private), abs=2)
    if kind == "data set":
        assert f"train.csv has {rows // 2:,} rows" in text(page)
    is_few = public < 1000
    assert (sizes()[0] < 1000) == is_few
    assert (holdout_warnings.FEW_ROWS_ADVICE in text(page)) == is_few
    assert "notice warning" not in page.text + dashboard.text
    scoring = browser.get("/competitions/trees/manage/scoring/")
    assert (holdout_warnings.FEW_ROWS_ADVICE in text(scoring)) == is_few
    assert rows == 100 or "notice warning" not in scoring.text


def test_the_menu_follows_the_phase_and_the_settings(course, browser):
    now, day = timezone.now(), timedelta(days=1)
    draft = {"Dashboard", "People", "Grades", "Staff", "Settings", "Scoring", "Data files", "Audit log"}
    course.set(is_draft=True, deadline=None)
    assert menu(browser, course) == {*draft, "Rehearsal"}
    course.set(is_draft=False, opens_at=now - 9 * day)
    running = {*draft, "All submissions", "Account review", "Results", "Announcements"}
    assert menu(browser, course) == {*running, "Rehearsal"}
    course.set(deadline=now - day, max_team_size=2, asks_for=["Report"])
    assert menu(browser, course) == {*running, "Post-mortem", "Teams", "Late days", "Hand-ins"}


def test_the_dashboard_leads_to_a_first_score(course, browser):
    def link():
        soup = BeautifulSoup(browser.get(course.url("manage/")).text, "html.parser")
        return soup.find("a", string="Make a test submission")

    page = form(browser, link()["href"], "Join").send()
    assert link()["href"] == page.wsgi_request.path
    form(browser, page, "Submit").send(file=("model.csv", predictions(100)))
    assert (course.competition.submissions.count(), link()) == (1, None)


def test_a_report_on_paper_can_be_marked_from_the_menu(course, browser):
    assert "Hand-ins" not in menu(browser, course)
    PointScale.objects.create(
        competition=course.competition, shape="tiers", floor=0, late_penalty=0, report_weight=5
    )
    assert "Hand-ins" in menu(browser, course)


def test_only_a_competition_that_has_the_even_step_rule_can_choose_it(course, browser):
    url = course.url("manage/scoring/")
    course.set(rule="even_step")
    agree(form(browser, url, "Save the rule").send(step=0.02))
    form(browser, course.url("manage/settings/"), "Save").send(title="Kept")
    kept = course.competition
    assert (kept.rule, kept.step, kept.title) == ("even_step", 0.02, "Kept")
    agree(form(browser, url, "Save the rule").send(rule="tapered"))
    assert "even_step" not in browser.get(url).text
    assert "Select a valid choice" in text(form(browser, url, "Save the rule").send(rule="even_step"))


def test_a_rules_warning_shows_only_when_it_is_chosen(course, browser):
    url, warning = course.url("manage/scoring/"), RULES["parameter_free"].warning
    assert warning not in text(browser.get(url))
    asked = form(browser, url, "Save the rule").send(rule="parameter_free")
    assert warning in effects(asked)
    assert warning in text(agree(asked))


@pytest.mark.parametrize(
    ("title", "address"),
    [
        (
            "Predicting house prices in the city of Ames, 2028",
            "predicting-house-prices-in-the-city-of-ames-2028",
        ),
        (
            "Predicting the house prices in the city of Ames, 2028",
            "predicting-the-house-prices-in-the-city-of-2028",
        ),
        (
            "Predicting house prices in the city of Ames, 2027-28",
            "predicting-house-prices-in-the-city-of-2027-28",
        ),
        ("x" * 70, "x" * 50),
    ],
)
def test_a_long_title_loses_words_but_not_its_year(db, title, address):
    assert competitions.find_free_slug(Competition, title) == address
