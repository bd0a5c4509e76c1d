"""Account review: its queues, and all else that its first page shows."""

from dataclasses import dataclass
from enum import StrEnum

from django.db.models import Count, OuterRef, QuerySet

from leaderboard.domain.core import participation
from leaderboard.domain.linking import cases, detection_limits, holds
from leaderboard.domain.linking.cases import Case
from leaderboard.domain.linking.evidence import KINDS
from leaderboard.domain.linking.link_states import Ties
from leaderboard.models import Competition, Link, Reply, SharedPlace, Signal, Student

# With fewer accounts, one address for all is just a seminar room.
LEAST_FOR_WARNING = 10


class Queue(StrEnum):
    MAIN = "main"
    QUIET = "quiet"  # possible sharing between people who are known to be distinct
    DECIDED = "decided"

    @classmethod
    def from_case(cls, case: Case) -> "Queue":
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
    queues: dict[Queue, list[Case]]
    cases: dict[str, int]  # in each queue
    unread_replies: int
    replied: list[Case]  # with an unread reply
    warning: str
    shared_places: QuerySet[SharedPlace]
    reach: detection_limits.DetectionLimits


def list_queue(competition: Competition, which: Queue) -> list[Case]:
    """The strongest first."""
    return [case for case in cases.list_cases(competition) if Queue.from_case(case) == which]


def get_state(competition: Competition) -> State:
    found = cases.list_cases(competition)
    queues = {which: [case for case in found if Queue.from_case(case) == which] for which in Queue}
    repliers = list(list_unread_replies(competition).values_list("notice__decision__student", flat=True))
    return State(
        holds=Ties(competition).holds_are_on,
        queues=queues,
        cases={which.value: len(listed) for which, listed in queues.items()},
        unread_replies=len(repliers),
        replied=[case for case in found if case.accounts.intersection(repliers)],
        warning=get_address_warning(
            Signal.objects.filter(user__students__review_queue__competition=competition)
        ),
        shared_places=competition.course.shared_places.order_by("pk"),
        reach=detection_limits.get_limits(competition),
    )


def build_entries(competition: Competition, listed: list[Case]) -> list[Entry]:
    held = dict(holds.list_held(competition).values_list("sender").annotate(Count("pk")).order_by())
    students, made = participation.load_students(each for case in listed for each in case.accounts), []
    for case in listed:
        accounts = sorted((students[each] for each in case.accounts), key=lambda each: each.user_id or 0)
        kinds = {finding.kind for tie in case.ties for finding in tie.findings if finding.weight >= 0}
        grounds = sorted({_GROUNDS[tie.ground] for tie in case.ties if tie.ground})
        titles = dict.fromkeys([*grounds, *(each.title for kind, each in KINDS.items() if kind in kinds)])
        made.append(Entry(case, accounts, list(titles), sum(held.get(user.pk, 0) for user in accounts)))
    return made


_GROUNDS: dict[str, str] = {
    Link.Ground.MAILBOX: "Same e-mail address",
    Link.Ground.ROSTER: "Same person on the roster",
    Link.Ground.DECLARED: "Declared by the student",
    Link.Ground.COURSE: "Linked elsewhere in the course",
    Link.Ground.HOLD: "Same browser",
    Link.Ground.BY_HAND: "Opened by an organizer",
}


def list_unread_replies(competition: Competition | OuterRef) -> QuerySet[Reply]:
    return Reply.objects.filter(notice__competition=competition, is_read=False)


def get_address_warning(signals: QuerySet[Signal]) -> str:
    """Empty unless these signals show many accounts at one address."""
    seen = signals.filter(kind=Signal.Kind.ADDRESS)
    found = seen.aggregate(accounts=Count("user", distinct=True), addresses=Count("digest", distinct=True))
    if found["addresses"] != 1 or found["accounts"] < LEAST_FOR_WARNING:
        return ""
    return (
        f"All {found['accounts']:,} accounts seen so far came from one network address, so addresses tell nothing "
        "and everyone shares one limit on signing up. If the site is behind a proxy, whoever runs it should name "
        "that proxy in LADDERBOARD_TRUSTED_PROXIES."
    )
