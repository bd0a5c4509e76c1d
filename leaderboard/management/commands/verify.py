import gc
from argparse import ArgumentParser
from typing import Any

import pyarrow

from leaderboard import wording
from leaderboard.domain.core.snapshots import snapshot
from leaderboard.domain.workflows.verification import Check, verify
from leaderboard.management.base import SiteCommand, find_competition
from leaderboard.models import Competition

SHOWN = 20


class Command(SiteCommand):
    help = (
        "Score every stored submission again, and check the scores, the leaderboard, the final results and the "
        "limits against the record. It changes nothing. The report may show exact and private scores."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", nargs="?", help="without one, every competition")
        parser.add_argument(
            "--all", action="store_true", help=f"list more than {SHOWN} discrepancies a check"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        every = Competition.objects.order_by("slug").values_list("slug", flat=True)
        slugs = [options["slug"]] if options["slug"] else list(every)
        if not slugs:
            raise SystemExit("This site has no competition. Check LADDERBOARD_DATA and _DATABASE_URL.")
        gc.freeze()  # or each full collection walks every imported module
        pyarrow.enable_signal_handlers(False)  # or it starts a thread for each file that it reads
        found = 0
        for slug in slugs:
            with snapshot():
                report = verify(find_competition(slug))
            self.stdout.write(slug)
            for check in report.checks:
                self._show(check, None if options["all"] else SHOWN)
            found += len(report.problems)
        if found:
            raise SystemExit(f"Found {found:,} {'discrepancy' if found == 1 else 'discrepancies'}.")
        self.stdout.write(f"No discrepancy in {wording.count(len(slugs), 'competition')}.")

    def _show(self, check: Check, most: int | None) -> None:
        verdict, shown = "FAILED" if check.problems else "ok", check.problems[:most]
        self.stdout.write(f"  {verdict:<8}{check.title}: {wording.count(check.examined, check.noun)}")
        left = len(check.problems) - len(shown)
        for line in [*shown, *([f"And {left:,} more; --all lists them."] if left else []), *check.notes]:
            self.stdout.write(f"            {line}")
