import csv
import html
import io
import re
from urllib.parse import urlencode

import pytest

from leaderboard.domain import studies
from leaderboard.models import Study
from leaderboard.simulations.lab.presets import PRESETS
from tests.support.course import account
from tests.support.studies import work_through

SMALL = {"mechanism": "tapered", "analyst": "majority_vote", "rows": 200, "queries": 40, "seed": 3}


@pytest.fixture
def browser(outsider, browser_of):
    return browser_of(outsider)


def link(setup, route="/lab/run/"):
    return f"{route}?{urlencode(setup)}"


def finished(browser, setup):
    browser.post("/lab/run/", setup)
    work_through()
    return browser.get(link(setup)).text


def test_the_lab_is_for_anyone_signed_in(client, browser):
    for address in ["/lab/", link(SMALL), link(SMALL, "/lab/run.csv")]:
        assert client.get(address).url.startswith("/accounts/login/")
    assert client.post("/lab/run/", SMALL).url.startswith("/accounts/login/")
    assert 'href="/lab/"' in browser.get("/").text
    assert all(preset.title in browser.get("/lab/").text for preset in PRESETS)
    assert not Study.objects.exists()


def test_opening_a_link_starts_nothing(browser):
    assert "Can coin flips rise" in browser.get(link(SMALL)).text
    assert browser.get(link(SMALL, "/lab/run.csv")).status_code == 409
    assert not Study.objects.exists()


def test_a_run_shows_its_progress_and_then_its_result_to_anyone_with_the_link(browser, browser_of):
    address = browser.post("/lab/run/", SMALL).url
    Study.objects.update(progress=0.4)
    assert 'http-equiv="refresh"' in browser.get(address).text
    assert 'value="40"' in browser.get(f"{address}&poll=1").text
    work_through()
    assert browser.get(f"{address}&poll=1").headers["HX-Refresh"] == "true"
    page = browser_of(account("friend")).get(address).text
    chart = re.search(r"<svg.*</svg>", page, re.S)[0]
    assert all(
        label in chart for label in [">Submissions<", ">Accuracy<", "Bonferroni band", "True accuracy"]
    )
    assert re.search(r'aria-label="[^"]*True accuracy: 50.0%', chart)
    assert not re.search(r"<script|<style|style=|href=", chart)
    assert 'http-equiv="refresh"' not in page


@pytest.mark.parametrize(
    ("mechanism", "analyst"),
    [
        *((preset.setup.mechanism, preset.setup.analyst) for preset in PRESETS),
        ("parameter_free", "hill_climb"),
        ("exact", "boosting"),
        ("gaussian", "tune_classifier"),
        ("reusable_holdout", "majority_vote"),
    ],
)
def test_the_code_on_the_page_prints_the_numbers_in_the_csv(browser, capsys, mechanism, analyst):
    setup = SMALL | {"mechanism": mechanism, "analyst": analyst, "queries": 45}
    code = html.unescape(re.search(r"<pre[^>]*><code>(.*?)</code>", finished(browser, setup), re.S)[1])
    exec(code, {})
    printed = [[float(word) for word in line.split()] for line in capsys.readouterr().out.splitlines()]
    rows = list(csv.DictReader(io.StringIO(browser.get(link(setup, "/lab/run.csv")).getvalue().decode())))
    assert len(printed) == len(rows) > 1
    for line, row in zip(printed, rows, strict=True):
        cells = [
            cell for name, cell in row.items() if name not in ("mechanism", "features", "most_corrections")
        ]
        assert line == [float(cell or 0) for cell in cells][: len(line)]
        assert len(line) >= len([cell for cell in cells if cell])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mechanism": "median"}, "does not work with that protection"),
        ({"rows": 100_000, "queries": 10_000}, "up to 1,000 queries"),
        ({"analyst": "membership", "mechanism": "exact", "rows": 5000}, "rows is from 100 to 1,000"),
        ({"rows": 10**9}, "less than or equal to 100000"),
        ({"seed": "<b>"}, "Enter a whole number"),
    ],
)
def test_a_setup_beyond_the_limits_is_explained(browser, change, reason):
    for response in (browser.post("/lab/run/", SMALL | change), browser.get(link(SMALL | change))):
        assert (response.status_code, reason in response.text) == (400, True)
    assert not Study.objects.exists()


def test_a_throttled_run_keeps_what_was_typed(browser):
    answers = [
        browser.post("/lab/run/", SMALL | {"seed": 70 + n}) for n in range(studies.MOST_WAITING_EACH + 1)
    ]
    assert answers[-1].status_code == 429
    assert "runs waiting" in answers[-1].text
    assert 'value="72"' in answers[-1].text


def test_a_run_with_nothing_to_draw_says_why(browser):
    setup = SMALL | {"mechanism": "exact", "analyst": "select_variables", "queries": 20}
    pages = (finished(browser, setup | {"seed": seed}) for seed in range(studies.RUNS.per_minute))
    assert "<svg" not in next(page for page in pages if "there was no vote" in page)
