import json
import sqlite3
from contextlib import closing

from tests.compatibility import RELEASED, stored
from tests.support.site import EmbeddedSite


def test_stored_reports_and_a_courses_default_become_the_hand_in_report(tmp_path):
    site = EmbeddedSite(tmp_path)
    stored.open_folder(site, RELEASED / "6eed497")
    with closing(sqlite3.connect(tmp_path / "data/ladderboard.sqlite3")) as database:
        database.executescript("""UPDATE leaderboard_course SET defaults = '{"asks_for_report": true}'""")
        site.run("migrate")
        assert database.execute("SELECT DISTINCT name FROM leaderboard_handin").fetchall() == [("Report",)]
        for (defaults,) in database.execute("SELECT defaults FROM leaderboard_course").fetchall():
            assert json.loads(defaults) == {"asks_for": ["Report"]}
