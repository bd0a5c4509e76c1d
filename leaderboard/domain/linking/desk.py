"""The review desk: its queues, its switch for holds, and the places that it knows to be shared."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction
from django.db.models import Count, QuerySet

from leaderboard import wording
from leaderboard.domain.core import audit, locks, origins, participation
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.linking import cases, holds, reach, review
from leaderboard.domain.linking.cases import Case
from leaderboard.domain.linking.evidence import KINDS
from leaderboard.domain.linking.ties import Ties, reached_from
from leaderboard.models import Competition, Desk, Link, Reply, SharedPlace, Signal, Student, User

# With fewer accounts, one address for all is just a seminar room.
LEAST_FOR_WARNING = 10


class Queue(StrEnum):
    MAIN = "main"
    QUIET = "quiet"  # possible sharing between people who are known to be distinct
    DECIDED = "decided"

    @classmethod
    def of(cls, case: Case) -> "Queue":
        return cls.DECIDED if not case.is_open else cls.QUIET if case.is_quiet else cls.MAIN


@dataclass(frozen=True)
class Entry:
    """A case as a queue lists it."""

    case: Case
    accounts: list[Student]
    evidence: list[str]
    held: int


@dataclass(frozen=True)
class State:
    holds: bool
    cases: dict[str, int]  # in each queue
    unread_replies: int
    warning: str
    shared_places: QuerySet[SharedPlace]
    reach: reach.Reach


def queue(competition: Competition, which: Queue) -> list[Case]:
    """The strongest first."""
    return [case for case in cases.of(competition) if Queue.of(case) == which]


def state(competition: Competition) -> State:
    queues = [Queue.of(case) for case in cases.of(competition)]
    return State(
        holds=Ties(competition).holds_are_on,
        cases={which.value: queues.count(which) for which in Queue},
        unread_replies=unread_replies(competition).count(),
        warning=_address_warning(competition),
        shared_places=competition.course.shared_places.order_by("pk"),
        reach=reach.of(competition),
    )


def entries(competition: Competition, listed: list[Case]) -> list[Entry]:
    held = dict(holds.held(competition).values_list("sender").annotate(Count("pk")).order_by())
    students, made = participation.students_by_id(each for case in listed for each in case.accounts), []
    for case in listed:
        accounts = sorted((students[each] for each in case.accounts), key=lambda each: each.user_id or 0)
        kinds = {finding.kind for tie in case.ties for finding in tie.findings if finding.weight >= 0}
        grounds = sorted({_GROUNDS[tie.ground] for tie in case.ties if tie.ground})
        titles = dict.fromkeys([*grounds, *(each.title for kind, each in KINDS.items() if kind in kinds)])
        made.append(Entry(case, accounts, list(titles), sum(held.get(user.pk, 0) for user in accounts)))
    return made


_GROUNDS: dict[str, str] = {
    Link.Ground.MAILBOX: "Same mailbox",
    Link.Ground.ROSTER: "Same roster identity",
    Link.Ground.DECLARED: "Declared",
    Link.Ground.COURSE: "Pooled elsewhere in the course",
    Link.Ground.HOLD: "Browser",
    Link.Ground.BY_HAND: "Linked by hand",
}


def unread_replies(competition: Competition) -> QuerySet[Reply]:
    return Reply.objects.filter(notice__competition=competition, is_read=False)


def cases_with_replies(competition: Competition) -> list[Case]:
    about = set(unread_replies(competition).values_list("notice__decision__student", flat=True))
    return [case for case in cases.of(competition) if case.accounts & about] if about else []


def _address_warning(competition: Competition) -> str:
    seen = Signal.objects.filter(
        kind=Signal.Kind.ADDRESS, user__students__review_queue__competition=competition
    )
    found = seen.aggregate(accounts=Count("user", distinct=True), addresses=Count("digest", distinct=True))
    if found["addresses"] != 1 or found["accounts"] < LEAST_FOR_WARNING:
        return ""
    return (
        f"All {found['accounts']:,} accounts seen so far came from one network address, so addresses tell nothing "
        "and everyone shares one limit on signing up. If the site is behind a proxy, whoever runs it should name "
        "that proxy in LADDERBOARD_TRUSTED_PROXIES."
    )


@transaction.atomic
def set_holds(competition: Competition, are_on: bool, *, by: User | None) -> None:
    """Switching them off lets every held upload go."""
    locks.competition_row(competition)
    Desk.objects.update_or_create(competition=competition, defaults={"holds": are_on})
    holds.lift_groundless(competition)
    audit.record(competition, by, "set_holds", "Switched holds {state}.", "on" if are_on else "off")


def new_place(competition: Competition, name: str, *, browser: str = "", network: str = "") -> SharedPlace:
    """Unsaved: a lab machine, by the hash that a case gives, or else a campus range."""
    used = Signal.objects.filter(
        kind=Signal.Kind.BROWSER, user__students__review_queue__competition=competition
    )
    if browser and not (browser.isascii() and browser.isalnum() and used.filter(digest=browser).exists()):
        raise Refusal("bad_browser", "Nobody in this competition has used that browser.")
    network = "" if browser else str(origins.parse_range(network))
    if not (name := wording.one_line(name, 80)):
        raise Refusal("no_name", "Say what place this is, for the record.")
    place = SharedPlace(course=competition.course, name=name, browser=browser, network=network)
    _require_unmarked(place)
    return place


def _require_unmarked(place: SharedPlace) -> None:
    if place.course.shared_places.filter(browser=place.browser, network=place.network).exists():
        raise conflict("marked", "That is marked as shared already.")


@transaction.atomic
def mark(competition: Competition, place: SharedPlace, *, by: User | None) -> SharedPlace:
    """Uploads that were held on a lab machine are let go."""
    locks.competitions_of(place.course)
    _require_unmarked(place)
    place.save()
    for each in reached_from(competition):
        review.weigh_again(each)
        if place.browser:
            each.likenesses.filter(browser=place.browser).update(has_held=False, browser="")
            holds.lift_groundless(each)
    audit.record(place.course, by, "mark_shared", "Marked {place} as shared.", _described(place))
    return place


@transaction.atomic
def unmark(competition: Competition, place: SharedPlace, *, by: User | None) -> None:
    audit.record(place.course, by, "unmark_shared", "Took back the mark on {place}.", _described(place))
    for each in reached_from(competition):
        review.weigh_again(each)
    place.delete()


def _described(place: SharedPlace) -> str:
    return f"{place.network or 'a lab machine'} (“{place.name}”)"
