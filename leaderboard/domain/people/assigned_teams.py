"""Teams that staff assign for a course, and keeping its competitions in step with them.

A move is a leave and a merge, by their usual rules. It reaches the competitions whose teams can still change: one
that has closed or frozen its teams keeps them, so that new teams for the next homework move no grade in the last.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction
from django.db.models import Count

from leaderboard import wording
from leaderboard.domain.core import audit, locks, participation
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.people import pseudonyms, teams
from leaderboard.domain.scoring import ladders, public_facts
from leaderboard.models import Charge, Competition, Course, Entrant, GrantHolder, Student, User

MAX_NAME = 150
MAX_SIZE = 50

_Wanted = dict[int, str | int]  # by account, its team's key, or its own id if it is to be alone
_is_put_off = ContextVar("is_put_off", default=False)


def key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def spellings(course: Course) -> dict[str, str]:
    """The names of its teams, by key."""
    return {key(name): name for name in course.roster.values_list("team", flat=True).distinct()}


def in_order(name: str) -> str:
    """A key that sorts Team 2 before Team 10."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(12), key(name))


def apply_to(competition: Competition) -> bool:
    return competition.uses_course_teams and teams.are_open(competition)


def following(course: Course) -> list[Competition]:
    """Those that a move reaches."""
    return [each for each in course.competitions.order_by("opens_at", "pk") if apply_to(each)]


def frozen(course: Course) -> list[Competition]:
    """Those that took the course's teams, are not yet revealed, and follow them no longer."""
    using = course.competitions.filter(uses_course_teams=True, revealed_at=None).order_by("pk")
    return [each for each in using if not teams.are_open(each)]


@transaction.atomic
def assign(course: Course, names: Mapping[Student, str], *, by: User | None) -> list[str]:
    """Put each in the named team, or with a blank name in none. Returns sentences on the moves that must wait."""
    locks.course_row(course)
    fresh = course.roster.in_bulk([student.pk for student in names])
    spelled, moved, told = spellings(course), [], []
    for student, name in names.items():
        name = wording.one_line(name, MAX_NAME)
        student.team, old = spelled.setdefault(key(name), name), fresh[student.pk].team
        if student.team != old:
            moved.append(student)
            told.append(
                audit.phrase("{student} from {old} to {new}", student, _named(old), _named(student.team))
            )
    if not moved:
        return []
    Student.objects.bulk_update(moved, ["team"], batch_size=200)
    _require_sizes(Counter(map(key, course.roster.current().values_list("team", flat=True))), spelled)
    audit.record(course, by, "assign_teams", "Moved {moves}.", told)
    return follow_all(course)


@contextmanager
def put_off() -> Iterator[None]:
    """For many changes of the roster that end in `follow_all`.

    Following each would take people through teams that nobody has put them in, and they would keep those teams' work.
    """
    token = _is_put_off.set(True)
    try:
        yield
    finally:
        _is_put_off.reset(token)


def follow_all(course: Course) -> list[str]:
    return [
        f"In {each}, a move waits: {why}" for each in locks.competitions_of(course) for why in follow(each)
    ]


def _require_sizes(sizes: Counter[str], spelled: Mapping[str, str]) -> None:
    for team, size in sizes.items():
        if team and size > MAX_SIZE:
            raise conflict(
                "team_too_large",
                f"“{spelled[team]}” would have {size:,} members. A team has at most {MAX_SIZE}.",
            )


def _named(team: str) -> str:
    return f"“{team}”" if team else "no team"


def catch_up() -> None:
    """For the sweep: try again the moves that have had to wait."""
    for competition in Competition.objects.filter(teams_lag=True):
        with transaction.atomic():
            locks.competition_row(competition)
            follow(competition)


def follow(competition: Competition) -> list[str]:
    """Make the entrants what the roster says. Returns why some cannot be yet. Call under its lock."""
    if _is_put_off.get():
        return []
    waits: list[str] = []
    if apply_to(competition) and _is_out_of_step(wanted := _wanted(competition), _members(competition)):
        locks.every_pool(competition)
        _deal_out_the_idle(competition, wanted)
        _take_apart(competition, wanted, waits)
        _put_together(competition, wanted, waits)
    if competition.teams_lag != bool(waits):
        competition.teams_lag = bool(waits)
        competition.save(update_fields=["teams_lag"])
    return list(dict.fromkeys(waits))


def disband(competition: Competition) -> None:
    """For a competition that gives up the course's teams: everyone is alone again, unless teams have frozen."""
    waits: list[str] = []
    if teams.are_open(competition):
        locks.every_pool(competition)
        alone: _Wanted = {person: person for person in _members(competition)}
        _deal_out_the_idle(competition, alone)
        _take_apart(competition, alone, waits)
    if waits:
        raise conflict("team_locked", f"The teams cannot be taken apart now. {waits[0]}")


def _wanted(competition: Competition) -> _Wanted:
    """Someone who is dropped is left where they are, for when they come back. So is an erased account."""
    staff = set(participation.unranked_staff(competition).values_list("user", flat=True))
    people = participation.active().filter(competition=competition)
    people = people.exclude(student__is_listed=False, student__user__is_active=False)
    return {
        person: ("" if account in staff else key(team)) or person
        for person, account, team in people.values_list("student", "student__user", "student__team")
    }


def _members(competition: Competition) -> dict[int, int]:
    return dict(
        competition.participations.entered()
        .order_by("entrant", "joined_at", "pk")
        .values_list("student", "entrant")
    )


def _is_out_of_step(wanted: _Wanted, entrant_of: Mapping[int, int]) -> bool:
    pairs = {(team, entrant_of[person]) for person, team in wanted.items()}
    return not len(pairs) == len({team for team, _ in pairs}) == len({entrant for _, entrant in pairs})


def _grouped(groups: Mapping[int, str | int]) -> dict[str | int, list[int]]:
    found = defaultdict(list)
    for person, group in groups.items():
        found[group].append(person)
    return found


def _deal_out_the_idle(competition: Competition, wanted: _Wanted) -> None:
    """Entrants that have nothing to carry over are regrouped in a few queries, as a whole class is at a draw."""
    entrant_of = _members(competition)
    busy = _busy(competition, entrant_of, wanted)
    idle = {person: wanted[person] for person, entrant in entrant_of.items() if entrant not in busy}
    kept: dict[int, list[int]] = {}
    homeless = []
    for people in sorted(_grouped(idle).values(), key=len, reverse=True):
        own = Counter(entrant_of[person] for person in people if entrant_of[person] not in kept)
        if own:
            kept[own.most_common(1)[0][0]] = people
        else:
            homeless.append(people)
    started = ladders.create_many(competition, public_facts.holdout(competition), len(homeless))
    founded = pseudonyms.found_entrants(competition, started)
    kept |= {entrant.pk: people for entrant, people in zip(founded, homeless, strict=True)}
    for to, people in kept.items():
        if moving := [person for person in people if entrant_of[person] != to]:
            teams.move_members(competition.participations.filter(student__in=moving), Entrant(pk=to))


def _busy(competition: Competition, entrant_of: Mapping[int, int], wanted: _Wanted) -> set[int]:
    owners = (
        Charge.objects.filter(submission__competition=competition),
        GrantHolder.objects.filter(grant__competition=competition),
        competition.reports.all(),
    )
    people = {person for rows in owners for person in rows.values_list("student", flat=True).distinct()}
    entrants = competition.entrants.filter(merged_into=None)
    pooled = entrants.values("ladder").annotate(sharing=Count("pk")).filter(sharing__gt=1).values("ladder")
    marked = entrants.exclude(excluded_at=None, no_slots_until=None) | entrants.filter(ladder__in=pooled)
    return {
        *(entrant for person, entrant in entrant_of.items() if person in people or person not in wanted),
        *marked.values_list("pk", flat=True),
    }


def _take_apart(competition: Competition, wanted: _Wanted, waits: list[str]) -> None:
    """The largest part of a team stays, and of equal parts a named team before someone alone."""
    for members in _grouped(_members(competition)).values():
        parts = _grouped({person: wanted[person] for person in members if person in wanted})
        staying = max(parts, key=lambda team: (len(parts[team]), isinstance(team, str)), default=None)
        for person in (person for team in parts if team != staying for person in parts[team]):
            with _or_wait(waits):
                teams.part(competition, Student.objects.get(pk=person))


def _put_together(competition: Competition, wanted: _Wanted, waits: list[str]) -> None:
    entrant_of = _members(competition)
    members = _grouped(entrant_of)
    # In a fixed order, since a merge makes its graded files the most recent.
    for team, people in sorted(_grouped(wanted).items(), key=lambda each: str(each[0])):
        sizes = Counter(entrant_of[person] for person in people)
        # One that could not be taken apart would bring people who belong elsewhere.
        whole = [
            entrant
            for entrant in sorted(sizes, key=lambda entrant: (-sizes[entrant], entrant))
            if all(wanted.get(person, team) == team for person in members[entrant])
        ]
        free = []
        for entrant in locks.pools_of(*whole) if len(whole) > 1 else ():
            with _or_wait(waits):
                teams.require_settled(entrant)
                free.append(entrant.pk)
        for other in free[1:]:
            teams.merge(competition, *locks.pools_of(free[0], other))


@contextmanager
def _or_wait(waits: list[str]) -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except Refusal as refusal:
        waits.append(refusal.detail)
