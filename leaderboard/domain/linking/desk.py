"""The review desk: its queues, its switch for holds, and the places that it knows to be shared."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction
from django.db.models import Count, Prefetch, Q, QuerySet

from leaderboard import wording
from leaderboard.domain.core import audit, locks, origins
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.linking import cases, holds, link_states, reach, review, shared_places
from leaderboard.domain.linking.evidence import KINDS
from leaderboard.models import Case, Competition, Desk, Link, Reply, SharedPlace, Signal, Student, User

# With fewer accounts, one address for all is just a seminar room.
LEAST_FOR_WARNING = 10


class Queue(StrEnum):
    MAIN = "main"
    QUIET = "quiet"  # possible sharing between people who are known to be distinct
    DECIDED = "decided"


_IN_QUEUE = {
    Queue.MAIN: Q(is_open=True, is_quiet=False),
    Queue.QUIET: Q(is_open=True, is_quiet=True),
    Queue.DECIDED: Q(is_open=False),
}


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


def queue(competition: Competition, which: Queue) -> QuerySet[Case]:
    """The strongest first."""
    links = Prefetch("links", Link.objects.select_related("first__user", "second__user"))
    listed = competition.cases.filter(_IN_QUEUE[which]).prefetch_related(links)
    return listed.order_by("-strength", "-weight", "pk")


def state(competition: Competition) -> State:
    in_queues = {which.value: Count("pk", filter=rule) for which, rule in _IN_QUEUE.items()}
    return State(
        holds=holds.are_on(competition),
        cases=competition.cases.aggregate(**in_queues),
        unread_replies=unread_replies(competition).count(),
        warning=_address_warning(competition),
        shared_places=shared_places.of(competition),
        reach=reach.of(competition),
    )


def entries(competition: Competition, listed: list[Case]) -> list[Entry]:
    held = dict(holds.held(competition).values_list("sender").annotate(Count("pk")).order_by())
    made = []
    for case in listed:
        links = case.links.all()
        accounts = sorted(
            {user for link in links for user in (link.first, link.second)}, key=lambda each: each.user_id or 0
        )
        kinds = {finding.kind for link in links for finding in cases.findings(link) if finding.weight >= 0}
        grounds = sorted({_GROUNDS[link.ground] for link in links if link.ground})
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
    return Reply.objects.filter(notice__decision__competition=competition, is_read=False)


def cases_with_replies(competition: Competition) -> QuerySet[Case]:
    about = unread_replies(competition).values("notice__decision__account")
    return (
        competition.cases.filter(Q(links__first__in=about) | Q(links__second__in=about))
        .distinct()
        .order_by("pk")
    )


def _address_warning(competition: Competition) -> str:
    seen = Signal.objects.filter(kind=Signal.Kind.ADDRESS, user__students__trails__competition=competition)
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


@transaction.atomic
def mark_lab(competition: Competition, browser: str, name: str, *, by: User | None) -> SharedPlace:
    """`browser` is the hash that a case gives. Uploads that were held on that machine are let go."""
    competitions = locks.competitions_of(competition.course)
    is_hash = len(browser) == 32 and browser.isascii() and browser.isalnum()
    if not (
        is_hash
        and Signal.objects.filter(
            kind=Signal.Kind.BROWSER, digest=browser, user__students__trails__competition=competition
        ).exists()
    ):
        raise Refusal("bad_browser", "Nobody in this competition has used that browser.")
    place = _mark(competition, name, by, browser=browser)
    for each in competitions:
        if each == competition or not each.revealed_at:
            _forget_holds_in(each, browser)
    return place


def _forget_holds_in(competition: Competition, browser: str) -> None:
    for link in competition.links.filter(browser=browser):
        link.browser = ""
        if link.ground == Link.Ground.HOLD and link.state == Link.State.OPEN:
            link_states.withdraw_ground(link)
        elif link.ground == Link.Ground.HOLD:
            link.ground = ""
        link.save()
        cases.regroup(competition, link.pair)
    holds.lift_groundless(competition)


@transaction.atomic
def mark_range(competition: Competition, text: str, name: str, *, by: User | None) -> SharedPlace:
    locks.competitions_of(competition.course)
    return _mark(competition, name, by, network=str(origins.parse_range(text)))


def _mark(competition: Competition, name: str, by: User | None, **what: str) -> SharedPlace:
    if not (name := wording.one_line(name, 80)):
        raise Refusal("no_name", "Say what place this is, for the record.")
    if shared_places.of(competition).filter(**what).exists():
        raise conflict("marked", "That is marked as shared already.")
    place = competition.shared_places.create(name=name, **what)
    _weigh_course_again(competition)
    audit.record(competition.course, by, "mark_shared", "Marked {place} as shared.", _described(place))
    return place


@transaction.atomic
def unmark(place: SharedPlace, *, by: User | None) -> None:
    template = "Took back the mark on {place}."
    audit.record(place.competition.course, by, "unmark_shared", template, _described(place))
    _weigh_course_again(place.competition)
    place.delete()


def _weigh_course_again(competition: Competition) -> None:
    for each in competition.course.competitions.filter(Q(revealed_at=None) | Q(pk=competition.pk)):
        review.weigh_again(each)


def _described(place: SharedPlace) -> str:
    return f"{place.network or 'a lab machine'} (“{place.name}”)"
