"""The first release could lose a pick, a final entry or a report. Its open competitions get them back."""

import sqlite3
from contextlib import closing

import pytest

from tests.compatibility import RELEASED, stored
from tests.support.site import EmbeddedSite

pytestmark = pytest.mark.slow

ID = "(SELECT id FROM leaderboard_submission WHERE file_name = '{}.csv' ORDER BY id DESC LIMIT 1)".format
USER = "(SELECT id FROM leaderboard_user WHERE email = '{}@example.edu')".format
OPEN = "(SELECT id FROM leaderboard_competition WHERE slug = 'rents')"
MISHAPS = f"""
    -- Ben resent a file, which pushed out the final entry of his teammate Cleo.
    UPDATE leaderboard_submission SET last_sent_at = '2024-04-20 00:00:00' WHERE id = {ID("ben-140")};
    -- Gus has one pick more than the limit, as after a merge.
    INSERT INTO leaderboard_pick (user_id, submission_id) VALUES ({USER("gus")}, {ID("gus-180")});
    -- Cleo's report is from before the team formed.
    INSERT INTO leaderboard_report (competition_id, user_id, file_name, "key", size, received_at)
    VALUES ({OPEN}, {USER("cleo")}, 'work.pdf', 'reports/made-up', 1, '2024-04-01 00:00:00');
"""


def test_nobody_loses_a_pick_a_final_entry_or_a_report(tmp_path):
    site = EmbeddedSite(tmp_path)
    stored.open_folder(site, RELEASED / "b1a457d")
    with closing(sqlite3.connect(tmp_path / "data/ladderboard.sqlite3")) as database:
        database.executescript(MISHAPS)
        site.run("migrate")

        def names(table, handle):
            students = f"SELECT id FROM leaderboard_student WHERE user_id = {USER(handle)}"
            own = f"SELECT file_name FROM {table} WHERE own.competition_id = {OPEN} AND student_id IN ({students})"
            return {name for (name,) in database.execute(own)}

        finals = "leaderboard_final own JOIN leaderboard_submission sent ON sent.id = submission_id"
        assert names(finals, "ben") == names(finals, "cleo") == {"ben-140.csv", "cleo-110.csv", "cleo-50.csv"}
        assert names(finals, "gus") == {"gus-260.csv", "gus-180.csv", "gus-80.csv"}
        assert names("leaderboard_handin own", "ben") == {"work.pdf"}
