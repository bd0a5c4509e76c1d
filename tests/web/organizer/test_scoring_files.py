"""A browser chooses among the scoring files of the site's folder, and can never bring one."""

import pytest

from leaderboard.models import Competition
from tests.support.forms import agree, form
from tests.support.pages import file, text
from tests.support.scoring_files import ACCURACY, saved
from tests.support.sheets import solution
from tests.web.organizer.test_split import create


@pytest.fixture
def browser(browser_of, organizer, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (tmp_path / "scorers").mkdir()
    saved(tmp_path / "scorers", "share_right.py", ACCURACY)
    saved(tmp_path / "scorers", "broken.py", "def score_row(")
    saved(tmp_path, "outside.py", ACCURACY)
    return browser_of(organizer)


def describe(browser, query=""):
    page = browser.post(
        f"/competitions/new/{query}", {"kind": "solution", "file": file(solution())}, follow=True
    )
    return form(browser, page, "Create the draft")


def test_a_file_of_the_folder_is_tried_and_then_kept_without_it(browser, tmp_path):
    assert "share_right.py gave the baseline 0.6" in text(
        describe(browser).send(title="Own", metric="share_right.py")
    )
    (tmp_path / "scorers/share_right.py").unlink()
    another = form(browser, "/competitions/own/manage/another/", "Create the draft")
    another.send(title="Next", file=("new.csv", solution()))
    replacing = form(browser, "/competitions/own/manage/scoring/", "Replace the solution")
    assert "The solution is replaced." in text(agree(replacing.send(solution=("new.csv", solution()))))
    assert [each.scoring.file.source for each in Competition.objects.all()] == [ACCURACY] * 2

    replacing = form(browser, "/competitions/own/manage/scoring/", "Replace the solution")
    agree(replacing.send(solution=("new.csv", solution()), metric="accuracy"))
    assert Competition.objects.get(slug="own").scoring_file is None


def test_a_data_set_is_split_for_one(browser):
    assert create(browser, metric="share_right.py").scoring.title == "Share right"


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("broken.py", "broken.py has a syntax error on line 1"),
        ("../outside.py", "Select a valid choice"),
        ("scoring_file", "Select a valid choice"),
    ],
)
def test_nothing_else_is_run(browser, name, told):
    staged = browser.post("/competitions/new/", {"kind": "solution", "file": file(solution())}, follow=True)
    values = form(browser, staged, "Create the draft").values
    sent = values | {"title": "Own", "metric": name, "scoring_file": ACCURACY}
    assert told in text(browser.post(staged.redirect_chain[-1][0], sent))
    assert not Competition.objects.exists()
