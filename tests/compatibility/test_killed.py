"""An upgrade or a restore that is killed leaves the database as it was, and an upgrade leaves a way back."""

import json
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from unittest import mock
from zipfile import ZipFile

import psycopg
import pytest

from tests.compatibility import RELEASED, RELEASES, stored
from tests.compatibility.comparing import changes
from tests.compatibility.visits import DIFFERENCES_ON_PURPOSE
from tests.compatibility.visits.asking import TODAY, run_commands, set_clock
from tests.support.site import ROOT, EmbeddedSite

pytestmark = pytest.mark.slow

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)

RECORDING = 'INSERT INTO "django_migrations"'
LAST = max(path.stem for path in ROOT.glob("leaderboard/migrations/0*.py"))
# By the last record, all the work is done.
FIRST_RECORD, LAST_RECORD = RECORDING, f"{RECORDING}.*{LAST}"
A_STORED_FILE, NAMING_THE_BACKUP = r"^open .*/files/uploads/", r"^os\.rename .*before-upgrade"


def kill_at(site, step, *words):
    with mock.patch.object(site, "manage", (sys.executable, "-m", "tests.compatibility.killed", step)):
        done = site.run(*words, check=False)
    assert done.returncode == -signal.SIGKILL, f"{step} was not reached: {done.stderr}"


def contents(site):
    """Every table's columns and rows."""
    if isinstance(site, stored.PostgresSite):
        database, tables = (
            psycopg.connect(site.database_url),
            "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
        )
    else:
        database = sqlite3.connect(site.folder / "data/ladderboard.sqlite3")
        tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
    with closing(database):
        read = {
            name: database.execute(f'SELECT * FROM "{name}"')
            for (name,) in database.execute(tables).fetchall()
        }
        return {
            name: ([column[0] for column in rows.description], sorted(map(repr, rows)))
            for name, rows in read.items()
        }


def assert_whole(site, release):
    recorded = json.loads((release / "answers.json").read_bytes())
    found = run_commands(site, "verify --all", "export rents")
    differences = changes({"export rents": recorded["export rents"]}, {"export rents": found["export rents"]})
    assert set(differences) <= set(DIFFERENCES_ON_PURPOSE[release.name])


def members(path):
    with ZipFile(path) as zipped:
        found = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(found.pop("manifest.json")) | {"made_at": None}
    for name, table in manifest.pop("tables").items():  # a restore takes columns in any order
        lines = found.pop(f"tables/{name}.jsonl").splitlines()
        found[name] = (
            table["rows"],
            [dict(zip(table["columns"], json.loads(line), strict=True)) for line in lines],
        )
    return found | manifest


def test_a_killed_migrate_changes_nothing_and_can_be_run_again(site):
    release = RELEASED / "b1a457d"  # the oldest, so that every migration runs
    stored.open_in_place(site, release)
    before = contents(site)
    kill_at(site, LAST_RECORD, "migrate")
    assert contents(site) == before
    site.run("migrate")
    assert_whole(site, release)


@each_release
def test_an_upgrade_that_was_killed_ends_with_one_backup_that_its_release_could_have_made(tmp_path, release):
    site, data = EmbeddedSite(tmp_path), tmp_path / "data"
    set_clock(site, TODAY)
    stored.open_folder(site, release)
    before = contents(site)
    for step in (A_STORED_FILE, FIRST_RECORD, NAMING_THE_BACKUP):
        kill_at(site, step, "verify")
        assert contents(site) == before, step
        assert not list(data.glob("backups/before-upgrade-*")), step
    assert_whole(site, release)

    for store in ("files", "sealed"):  # whatever the newer site goes on to delete
        shutil.rmtree(data / store)
    (backup,) = [*data.glob("backups/before-upgrade-*"), *data.glob("backups/.backup-*")]
    assert members(backup) == members(release / "backup.zip")


def test_without_room_for_its_backup_an_upgrade_changes_nothing(tmp_path):
    site = EmbeddedSite(tmp_path)
    stored.open_folder(site, RELEASES[0])
    before = contents(site)
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    site.manage = (sys.executable, "-B", "-c", f"{limited}; from leaderboard.cli import main; main()")
    done = site.run("verify", check=False)
    assert (done.returncode, "Free some space" in done.stderr) == (1, True), done.stderr
    assert contents(site) == before
    assert not [*tmp_path.glob("data/backups/before-upgrade-*"), *tmp_path.glob("data/backups/.backup-*")]


def test_a_killed_restore_leaves_no_table_and_can_be_run_again(site):
    release = RELEASED / "6eed497"
    for step in (A_STORED_FILE, LAST_RECORD):
        kill_at(site, step, "restore", release / "backup.zip")
        assert contents(site) == {}, step
    stored.restore_backup(site, release)
    assert_whole(site, release)


def test_an_old_backup_is_restored_where_a_site_was_started_and_never_used(site):
    site.run("migrate")
    stored.restore_backup(site, RELEASED / "6eed497")
    assert_whole(site, RELEASED / "6eed497")
