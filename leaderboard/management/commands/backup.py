import signal
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from leaderboard.domain.core.errors import Refusal
from leaderboard.management.base import SiteCommand
from leaderboard.runtime import backups


class Command(SiteCommand):
    help = "Write the whole site to one archive, while it runs. It holds the solutions: keep it private."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a new ZIP file, or - for standard output")

    def prepare(self) -> None:
        """A backup migrates nothing: it may be the one before an upgrade."""

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["file"]
        before = signal.signal(signal.SIGTERM, lambda *_: sys.exit("No backup was made: it was stopped."))
        try:
            with nullcontext(sys.stdout.buffer) if name == "-" else backups.new_file(Path(name)) as target:
                manifest = backups.write(target)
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
