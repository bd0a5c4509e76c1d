"""What the commands share. They act as the site's owner."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any, TypeVar

from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError
from django.db.models import QuerySet

from leaderboard.domain.core import site_address
from leaderboard.domain.core.changes import Change, Result
from leaderboard.domain.core.errors import Refusal
from leaderboard.models import Competition, Course
from leaderboard.options import refuse_repeats
from leaderboard.processes.persistent_child import Unavailable
from leaderboard.runtime import database, startup_checks
from leaderboard.storage import StoreUnavailable

_Named = TypeVar("_Named", Competition, Course)


class SiteCommand(BaseCommand):
    """Readies the database first, and turns a refusal into a plain message."""

    requires_system_checks: list[str] = []  # they import every view, which would double the time to start

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # Django has no step between making its parser and adding a command's arguments.
        parser = BaseCommand().create_parser(prog_name, subcommand, **kwargs)
        parser.description = self.help
        parser.called_from_command_line = self._called_from_command_line  # type: ignore[attr-defined]
        refuse_repeats(parser)
        self.add_arguments(parser)
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            self.prepare()
            return super().execute(*args, **options)
        except (Refusal, StoreUnavailable, Unavailable) as refusal:
            raise SystemExit(str(refusal)) from None
        except OperationalError as error:
            raise SystemExit(f"The database cannot be used: {error}") from None

    def prepare(self) -> None:
        database.prepare()

    def note(self, text: str) -> None:
        self.stderr.write(text, style_func=str)

    def warn_about_links(self) -> None:
        """Call after printing links that are meant for students."""
        if warning := site_address.get_link_warning(site_address.get_root_url()):
            self.note(warning)

    def apply(self, change: Change[Result]) -> Result:
        result = change.apply()
        for effect in change.effects:
            self.note(effect)
        return result


class QueueCommand(SiteCommand):
    """A process that lives on the broker, and so has no port to show its health on."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--alive-file", type=Path, metavar="FILE", help="touched while this process works"
        )

    def prepare(self) -> None:
        startup_checks.require_servers()
        startup_checks.require_store()
        database.prepare(migrate_server=True)  # whichever process starts first


def find_competition(slug: str) -> Competition:
    return _find(Competition.objects.all(), slug)


def find_course(slug: str) -> Course:
    return _find(Course.objects.exclude(slug=None), slug)


def _find(rows: QuerySet[_Named], slug: str) -> _Named:
    found = rows.filter(slug=slug).first()
    if found is None:
        known = ", ".join(str(each.slug) for each in rows.order_by("slug").only("slug")) or "none yet"
        raise Refusal(
            "not_found", f"There is no {rows.model._meta.verbose_name} {slug!r}. This site has: {known}."
        )
    return found
