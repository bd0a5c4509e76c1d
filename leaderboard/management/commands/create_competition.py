from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from django.conf import settings

from leaderboard import wording
from leaderboard.domain import accounts
from leaderboard.domain.core import hand_in_names
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.site_address import site_url
from leaderboard.domain.courses import creation
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.setup import cautions, competitions, data_files, offers
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.management import people
from leaderboard.management.arguments import (
    add_solution_arguments,
    chosen_metric,
    file_bytes,
    needless,
    opened,
    positive,
    zone,
)
from leaderboard.management.base import SiteCommand, find_course
from leaderboard.models import Competition
from mechanisms import RECOMMENDED_RULE, RULES

WEEKDAYS = [day.lower() for day in Competition.Weekday.labels]


class Command(SiteCommand):
    help = "Create a competition. It is open now and has no deadline, unless you say otherwise."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the competition's name in addresses")
        add_solution_arguments(parser)
        add = parser.add_argument
        add("--course", help="it takes the course's people, staff, teams, time zone and defaults")
        add("--baseline", type=Path, metavar="FILE", help="default: the best constant prediction")
        add(
            "--public-share",
            type=float,
            default=0.5,
            metavar="SHARE",
            help="with no Usage column; default 0.5",
        )
        practice = parser.add_mutually_exclusive_group().add_argument
        for option, is_wanted, purpose in [
            (
                "--practice-rows",
                True,
                "set a few rows aside for free exact scores; usual with no Usage column",
            ),
            ("--no-practice-rows", False, "set none aside"),
        ]:
            practice(option, dest="practice_rows", action="store_const", const=is_wanted, help=purpose)
        add("--rule", choices=list(RULES), default=RECOMMENDED_RULE)
        add("--step", type=float, help="default: suggested from the holdout")
        add("--title")
        add("--description", type=Path, metavar="FILE", help="in Markdown")
        for option, purpose in [
            ("--data", "to offer for download; one that seems to hold the answers is held back"),
            ("--data-anyway", "to offer even so"),
        ]:
            add(option, type=Path, nargs="+", action="extend", default=[], metavar="FILE", help=purpose)
        add("--limit", type=int, help="scored submissions a period; default 2")
        add(
            "--period",
            choices=Competition.Period.values,
            help="default: week; total is the whole competition",
        )
        add("--rolling", action="store_true", help="count the last 7 days or 24 hours, not calendar periods")
        add("--reset-day", type=str.lower, choices=WEEKDAYS, help="default: the deadline's, or Monday")
        add("--reset-time", type=_clock, metavar="HH:MM", help="default: the deadline's, or 00:00")
        add("--time-zone", type=zone, metavar="ZONE", help=f"default: {settings.TIME_ZONE}")
        add("--opens", type=_moment, metavar="TIME", help="for instance 2027-03-01T09:00, in the time zone")
        add("--deadline", type=_moment, metavar="TIME")
        add("--access", choices=Competition.Access.values, help="default: link")
        add("--domains", nargs="+", action="extend", default=[], metavar="DOMAIN", help="for --access domain")
        add("--teams", type=_teams, metavar="SIZE", help="how large students' own teams may be, or: course")
        add(
            "--hand-in",
            action="append",
            metavar="NAME",
            help="ask for this too, such as Report or Code; repeat it",
        )
        add("--organizer", metavar="EMAIL", help="default: the site's owner")

    def handle(self, *args: Any, **options: Any) -> None:
        competition = _competition(options)
        competition.scoring = chosen_metric(options)
        if options["domains"] and competition.access != Competition.Access.DOMAIN:
            raise needless("--domains", "--access domain")
        offered = {name: opened(path) for name, path in _data_paths(options).items()}
        organizer = people.checked_organizer(options["organizer"])
        notes = competitions.create(competition, _solution_files(options), step=options["step"], by=None)
        if organizer or not options["course"]:
            people.appoint_organizer(competition, organizer, self.note)
        data_files.add_all(competition, offered, by=None)
        for file in offered.values():
            file.close()
        insisted = competition.data_files.filter(name__in=[path.name for path in options["data_anyway"]])
        for status in offers.statuses(insisted):
            if status.reasons:
                self.apply(data_files.plan_let_through(status.file, by=None))
        for note in (*notes, *_unused(competition, options), *cautions.about(competition)):
            self.note(note)
        baseline = wording.score(public_facts.holdout(competition).baseline_release, competition.grid)
        self.stdout.write(f"Created {competition.slug}: step {competition.step:g}, baseline {baseline}.")
        if competition.access == Competition.Access.LINK:
            self.stdout.write(f"Students join at {site_url('join', competition.slug, competition.join_code)}")


def _competition(options: dict[str, Any]) -> Competition:
    """What the command line leaves open is as the course has it."""
    if options["course"]:
        competition = creation.blank_competition(find_course(options["course"]))
    else:
        competition = Competition(time_zone=settings.TIME_ZONE)
    local, description = options["time_zone"] or competition.zone, options["description"]

    def aware(at: datetime | None) -> datetime | None:
        return at.replace(tzinfo=local) if at and at.tzinfo is None else at

    given = {
        "slug": options["slug"],
        "title": options["title"] or options["slug"],
        "description": file_bytes(description).decode("utf-8-sig", "replace") if description else "",
        "rule": options["rule"],
        "time_zone": local.key,
        "opens_at": aware(options["opens"]),
        "deadline": aware(options["deadline"]),
        "limit": options["limit"],
        "period": options["period"],
        "is_rolling": options["rolling"] or None,
        "reset_weekday": WEEKDAYS.index(options["reset_day"]) if options["reset_day"] else None,
        "reset_time": options["reset_time"],
        "access": options["access"],
        "email_domains": accounts.clean_domains(" ".join(options["domains"])) or None,
        "asks_for": options["hand_in"] and hand_in_names.split(",".join(options["hand_in"])),
        **(options["teams"] or {}),
    }
    for name, value in given.items():
        if value is not None:
            setattr(competition, name, value)
    return competition


def _unused(competition: Competition, options: dict[str, Any]) -> Iterator[str]:
    if options["reset_day"] and (competition.is_rolling or competition.period != Competition.Period.WEEK):
        yield "--reset-day was not used: only a limit by calendar weeks has one."
    if options["reset_time"] and competition.is_rolling:
        yield "--reset-time was not used: a rolling limit has none."


def _data_paths(options: dict[str, Any]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in (*options["data"], *options["data_anyway"]):
        if (other := paths.setdefault(path.name, path)).resolve() != path.resolve():
            raise Refusal("bad_option", f"{other} and {path} would be offered under one name. Rename one.")
    return paths


def _teams(text: str) -> dict[str, Any]:
    if text == "course":
        return {"uses_course_teams": True}
    return {"uses_course_teams": False, "max_team_size": positive(text)}


def _solution_files(options: dict[str, Any]) -> SolutionFiles:
    return SolutionFiles(
        solution=file_bytes(options["solution"]),
        baseline=file_bytes(options["baseline"]) if options["baseline"] else None,
        public_share=options["public_share"],
        adds_practice_rows=options["practice_rows"],
        id_column=options["id_column"],
        target_column=options["target_column"],
        positive=options["positive"],
        group_column=options["group_column"],
        header_line=options["header_line"],
        lists=options["lists"],
        by_line=options["by_line"],
        shows_rows=True,
    )


def _moment(text: str) -> datetime:
    try:
        if ":" in text:  # a date alone leaves students to guess the hour
            return datetime.fromisoformat(text)
    except ValueError:
        pass
    raise ArgumentTypeError("give a date and a time of day, for instance 2027-03-01T17:00")


def _clock(text: str) -> time:
    try:
        return time.fromisoformat(text.zfill(5)).replace(tzinfo=None)
    except ValueError:
        raise ArgumentTypeError("give a time of day, for instance 09:00") from None
