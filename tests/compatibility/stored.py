"""The ways in which a released site reaches this version."""

import gzip
import shutil

import psycopg

from tests.support.site import EmbeddedSite, ServerSite


class PostgresSite(ServerSite):
    """`ladderboard serve` on a database that starts with no tables. One process starts sooner than four."""

    roles = EmbeddedSite.roles

    def __init__(self, folder, postgres_url, redis_url):
        super().__init__(folder, postgres_url, redis_url)
        del self.env["LADDERBOARD_BROKER_URL"]

    def migrate(self):
        pass


def open_folder(site, release):
    shutil.unpack_archive(release / "data-folder.zip", site.folder / "data")


def restore_backup(site, release):
    site.run("restore", release / "backup.zip")


def open_in_place(site, release):
    """The tables are as the release's own migrations built them, and its files are in the data folder."""
    open_folder(site, release)
    if isinstance(site, PostgresSite):
        (site.folder / "data/ladderboard.sqlite3").unlink()
        with psycopg.connect(site.database_url) as connection:
            connection.execute(gzip.decompress((release / "postgres.sql.gz").read_bytes()))


def upgrade_in_place(site, release):
    """An embedded site is upgraded by its next command."""
    open_in_place(site, release)
    if isinstance(site, PostgresSite):
        site.run("migrate")
