from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from leaderboard.domain.setup import holdout_warnings, rescoring
from leaderboard.management.arguments import (
    add_content_arguments,
    benchmark_files,
    file_bytes,
    opened_by_name,
)
from leaderboard.management.base import SiteCommand, find_competition
from leaderboard.tables import Lists


class Command(SiteCommand):
    help = "Supply or correct a competition's answers, or add private rows. The class is told."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--solution", type=Path, required=True, metavar="FILE", help="all of it; mark added rows Private")
        add(
            "--baseline",
            type=Path,
            metavar="FILE",
            help="needed with added rows, if the baseline came from a file",
        )
        add_content_arguments(parser)
        add("--lists", type=Lists, choices=list(Lists), metavar="HOW", help="as for create_competition")
        add("--notice", metavar="TEXT", help="to the class, in Markdown; default: what has changed")
        add("--extra-submission", action="store_true", help="give everyone one more submission")
        add(
            "--new-step",
            action="store_true",
            help="choose the step again, if the present one no longer suits",
        )
        add("--dry-run", action="store_true", help="only say what would change")

    def handle(self, *args: Any, **options: Any) -> None:
        competition, references = find_competition(options["slug"]), benchmark_files(options)
        prepared = rescoring.prepare(
            competition,
            file_bytes(options["solution"]),
            options["lists"],
            baseline=file_bytes(options["baseline"]) if options["baseline"] else None,
            answers_later=options["answers_later"],
        )
        grid = rescoring.suggest_grid(competition, prepared)
        with opened_by_name(options["data"]) as data:
            change = rescoring.plan_update(
                competition,
                prepared,
                options["notice"],
                data=data,
                references=references,
                grant_slot=options["extra_submission"],
                grid=grid if options["new_step"] else None,
                by=None,
            )
            for note in (*prepared.notes, *change.effects):
                self.note(note)
            if grid:
                advice = "" if options["new_step"] else " It is kept unless you give --new-step."
                self.note(
                    f"The step is {competition.step:g}, and this solution calls for {grid.step:g}.{advice}"
                )
            if options["dry_run"]:
                return
            change.apply()
        rescoring.move_ladders()  # the sweep, or `close`, finishes what this leaves
        for caution in holdout_warnings.list_warnings(competition):
            self.note(caution)
        self.stdout.write(f"Updated the solution of {competition.slug}, and told the class.")
