from argparse import ArgumentParser
from typing import Any

from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.plans.competitions import plan_settings
from leaderboard.management.base import SiteCommand, find_competition


class Command(SiteCommand):
    help = "Make a competition a draft, which only its staff can see. Only until a student sends work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *args: Any, **options: Any) -> None:
        self.apply(plan_settings(Viewer(find_competition(options["slug"]), None), {"is_draft": True}))
        self.note(f"{options['slug']} is a draft. An organizer can publish it on its dashboard.")
