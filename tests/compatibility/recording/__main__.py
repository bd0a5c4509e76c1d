"""Records the commit that is checked out, into a new folder of `released/`.

To record the next release, check it out with no other change, on a machine that has PostgreSQL and Redis:

1. Bring the imports in `term.py` up to date, and add to its term whatever the release newly stores.
   Give it a visit in `visits/`. An older release's visit stays as it is.
2. Add any new variable to `surface/variables.py`.
3. Run `python -m tests.compatibility.recording`, and commit the folder. The tests find it by themselves.
"""

import gzip
import json
import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.compatibility import RELEASED, stored, surface
from tests.compatibility.surface import manual
from tests.compatibility.surface.variables import CLIENT, SITE
from tests.compatibility.visits import VISITS
from tests.compatibility.visits.asking import TODAY, set_clock
from tests.support import servers
from tests.support.site import ROOT, EmbeddedSite

SECRET_KEY = "made-up-key-of-a-site-that-exists-only-in-these-tests"


def main():
    assert not git("status", "--porcelain", "leaderboard", "mechanisms", "templates"), (
        "Record a clean commit."
    )
    text = manual.read(ROOT)
    documented = re.findall(r"LADDERBOARD_(\w*[^\W_])\b", text)
    assert not (unknown := set(documented) - {*SITE, *CLIENT}), f"Add {unknown} to surface/variables.py."
    release = RELEASED / git("rev-parse", "--short=7", "HEAD")
    release.mkdir(parents=True)
    write_lines(release / "surface.json", manual.keep_shown(surface.describe(), text))
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(3)]
        store_site(release, folders[0])
        dump_postgres(release, folders[1])
        with EmbeddedSite(folders[2]) as site:
            stored.open_folder(site, release)
            answers = json.dumps(VISITS[release.name](site), indent=1, ensure_ascii=False)
    (release / "answers.json").write_text(answers + "\n", "utf-8")


def git(*words):
    return subprocess.check_output(["git", *words], cwd=ROOT, text=True).strip()


def write_lines(path, described):
    """JSON with one subject a line."""
    lines = (f"{json.dumps(subject)}: {json.dumps(facts)}" for subject, facts in sorted(described.items()))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def store_site(release, folder):
    site, data = EmbeddedSite(folder), folder / "data"
    data.mkdir()
    (data / "secret_key").write_text(SECRET_KEY)
    set_clock(site, TODAY)
    site.run("migrate")
    site.run("shell", "--no-imports", "-c", "from tests.compatibility.recording.term import seed; seed()")
    site.run("backup", release / "backup.zip")
    with closing(sqlite3.connect(data / "ladderboard.sqlite3")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with ZipFile(release / "data-folder.zip", "w", ZIP_DEFLATED) as zipped:
        for path in sorted(data.rglob("*")):
            zipped.write(path, path.relative_to(data))


def dump_postgres(release, folder):
    with (
        servers.Postgres() as postgres,
        servers.Redis() as redis,
        stored.PostgresSite(folder, postgres.url, redis.url) as site,
    ):
        stored.restore_backup(site, release)
        words = [servers.postgres_program("pg_dump"), "--inserts", "--no-owner", site.database_url]
        dump = subprocess.check_output(words, env=os.environ | {"PGTZ": "UTC"})
    # Without psql's own commands, and the session's settings, which differ between PostgreSQL's versions.
    plain = re.sub(rb"(?m)^(\\(un)?restrict |SET \w+ = ).*\n", b"", dump)
    (release / "postgres.sql.gz").write_bytes(gzip.compress(plain, mtime=0))


if __name__ == "__main__":
    main()
