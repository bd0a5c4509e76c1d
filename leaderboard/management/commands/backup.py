import gc
import signal
import sys
from argparse import ArgumentParser
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from leaderboard.domain.core import audit
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.workflows import site_backups
from leaderboard.management.base import SiteCommand
from leaderboard.runtime import backups
from leaderboard.runtime.backups import daily
from leaderboard.runtime.backups.archive import Manifest
from leaderboard.runtime.backups.schema import Schema


class Command(SiteCommand):
    help = "Write the whole site to one archive, while it runs. It holds the solutions: keep it private."

    def add_arguments(self, parser: ArgumentParser) -> None:
        target = parser.add_mutually_exclusive_group(required=True)
        target.add_argument("file", nargs="?", help="a new ZIP file, or - for standard output")
        target.add_argument(
            "--daily", action="store_true", help="add one to the daily backups that `serve` keeps"
        )

    def prepare(self) -> None:
        """A backup migrates nothing: it may be the one before an upgrade."""

    def handle(self, *args: Any, **options: Any) -> None:
        gc.freeze()  # or each full collection walks every imported module
        before = signal.signal(signal.SIGTERM, lambda *_: sys.exit("No backup was made: it was stopped."))
        try:
            manifest = daily.make() if options["daily"] else _write(options["file"])
        except OSError as error:
            raise Refusal("no_backup", f"No backup was made: {error.strerror or error}.") from None
        finally:
            signal.signal(signal.SIGTERM, before)
        self.note(f"Backed up {manifest.summary()}.")
        if manifest.missing:
            detail = (
                f"The archive is usable, but the site has lost these files: {', '.join(manifest.missing)}"
            )
            raise Refusal("files_lost", detail)


def _write(name: str) -> Manifest:
    with nullcontext(sys.stdout.buffer) if name == "-" else backups.new_file(Path(name)) as target:
        manifest = backups.write(target)
    if Schema().is_current:  # a database that awaits an upgrade stays as it is
        with suppress(DatabaseError):  # the archive is good even if the site's own disk is full
            audit.record(None, None, site_backups.BACK_UP, "Made a backup with the command.")
    return manifest
