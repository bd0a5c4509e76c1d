"""Rows that format 2 could hold, and its recorded site does not."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.compatibility import RELEASED, stored
from tests.support.site import EmbeddedSite

pytestmark = pytest.mark.slow

REPORTS = """UPDATE leaderboard_course SET defaults = '{"asks_for_report": true}';"""
# That release's form stored a beta under any metric.
BETAS = """
UPDATE leaderboard_competition SET beta = 2, metric = 'accuracy', metric_options = '{}';
UPDATE leaderboard_competition SET metric = 'fbeta' WHERE id = (SELECT min(id) FROM leaderboard_competition);
"""
# One of each, as that release left them while its mail server was slow.
WAITING = """
DELETE FROM leaderboard_letter; DELETE FROM leaderboard_bulletin; DELETE FROM leaderboard_announcement;
UPDATE leaderboard_notice SET needs_mail = (id = (SELECT min(id) FROM leaderboard_notice));
CREATE TEMP TABLE one AS SELECT competition_id, user_id FROM leaderboard_membership LIMIT 1;
INSERT INTO leaderboard_announcement (id, competition_id, text, posted_at, needs_mail)
    SELECT 1, competition_id, 'Half sent', '2026-01-01', 0 FROM one
    UNION SELECT 2, competition_id, 'Not begun', '2026-01-01', 1 FROM one;
INSERT INTO leaderboard_bulletin
    (competition_id, user_id, announcement_id, deadline, due_at, sent_at, attempts, failure)
    SELECT competition_id, user_id, 1, NULL, '2026-01-01', NULL, 2, 'Busy' FROM one
    UNION SELECT competition_id, user_id, NULL, '2026-01-02', NULL, '2026-01-01', 1, '' FROM one;
INSERT INTO leaderboard_letter (place_id, kind, site_url, due_at, attempts, failure)
    SELECT min(id), 'invitation', 'https://board.example.edu', '2026-01-01', 3, '' FROM leaderboard_rosterplace;
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    site = EmbeddedSite(tmp_path_factory.mktemp("site"))
    stored.open_folder(site, RELEASED / "6eed497")
    with closing(sqlite3.connect(site.folder / "data/ladderboard.sqlite3")) as opened:
        opened.executescript(REPORTS + BETAS + WAITING)
        site.run("migrate")
        yield opened


def test_stored_reports_and_a_courses_default_become_the_hand_in_report(database):
    assert database.execute("SELECT DISTINCT name FROM leaderboard_handin").fetchall() == [("Report",)]
    for (defaults,) in database.execute("SELECT defaults FROM leaderboard_course").fetchall():
        assert json.loads(defaults) == {"asks_for": ["Report"]}


def test_a_stored_beta_becomes_a_parameter_of_the_metrics_that_use_it(database):
    found = database.execute("SELECT DISTINCT metric, metric_options FROM leaderboard_competition")
    assert {metric: json.loads(options) for metric, options in found} == {
        "fbeta": {"beta": 2},
        "accuracy": {},
    }


def test_letters_that_wait_survive_the_upgrade_and_sent_ones_stay_sent(database):
    found = database.execute(
        "SELECT DISTINCT kind, announcement_id, due_at < expires_at, sent_at IS NOT NULL FROM leaderboard_letter"
    )
    assert set(found) == {
        ("announcement", 1, True, False),
        ("announcement", 2, True, False),
        ("invitation", None, True, False),
        ("notice", None, True, False),
        ("reminder", None, None, True),
    }
