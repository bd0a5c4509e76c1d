from argparse import ArgumentParser
from typing import Any

from leaderboard.domain.setup import deletion
from leaderboard.management.base import SiteCommand, find_competition


class Command(SiteCommand):
    help = "Delete a competition for good, with its files and its roster. Only until a student sends work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *args: Any, **options: Any) -> None:
        self.apply(deletion.plan_delete(find_competition(options["slug"]), by=None))
        self.note(f"Deleted {options['slug']}. The accounts stay.")
