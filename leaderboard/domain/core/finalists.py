"""Who shares one deadline, one set of finals and one row of the final standings.

That is a pool, unless it holds several entrants from the roster: an organizer has vouched for those as
different people, so each is a finalist of its own, and the oldest also takes those who are not on it.
Two students with one mailbox, or with the same name and ids, are one person and stay together.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from leaderboard.domain.core import extra_time, participation
from leaderboard.domain.core.grouping import group_pairs
from leaderboard.models import Charge, Competition, Entrant, Link, Participation, Student
from leaderboard.models.compiled_queries import compiled


class Finalist(NamedTuple):
    entrant_id: int  # the oldest of its entrants, whose name it goes by
    name: str
    ladder_id: int
    leader_id: int | None
    release: float
    people: tuple[int, ...]
    is_pool: bool  # of several entrants
    extended_until: datetime | None = None
    late_days: int = 0
    extra_hours: tuple[tuple[int, int], ...] = ()  # by person; not for their teammates' eyes

    @property
    def has_more_time(self) -> bool:
        return bool(self.extended_until or self.late_days or self.extra_hours)


class _Member(NamedTuple):
    entrant_id: int
    name: str
    ladder_id: int
    leader_id: int | None
    release: float
    student_id: int


_Row = tuple[int, str, int, int | None, float, int]


def list_ranked(competition: Competition) -> list[Finalist]:
    return list(_finalists(competition, _ranked(competition), extra_time.load_for_class(competition)))


def group_into_finalists(
    competition: Competition, people: Collection[int], held: extra_time.ByPerson
) -> list[Finalist]:
    """As they would be if, in their pools, just these people were ranked, and held this time."""
    members = competition.participations.entered().filter(student__in=people)
    return list(_finalists(competition, _rows(members), held))


def list_dropped(competition: Competition) -> list[Finalist]:
    """Each dropped student who has work, alone, with the deadline that they would have if they came back."""
    sent = Charge.objects.filter(student=OuterRef("student"), submission__competition=competition)
    gone = competition.participations.dropped().filter(Exists(sent))
    held, found = extra_time.load_for_class(competition), []
    for own in map(_Member._make, _rows(participation.filter_rankable(gone))):
        pool = sorted([own, *_ranked_in(own.ladder_id)])
        back = next(each for each in _finalists(competition, pool, held) if own.student_id in each.people)
        found.append(
            back._replace(entrant_id=own.entrant_id, name=own.name, people=(own.student_id,), is_pool=False)
        )
    return found


def list_extended(competition: Competition) -> list[Finalist]:
    """Those with more time of any kind, whether or not it is over."""
    if not (held := extra_time.load_for_class(competition)):
        return []
    return [
        each for each in _finalists(competition, _near_extensions(competition), held) if each.has_more_time
    ]


def get_finalist(competition: Competition, entrant: Entrant) -> Finalist:
    """One that cannot be ranked, such as an assistant, is a finalist by itself."""
    return _of(competition, entrant, extra_time.load_for_pool(entrant))


def find_if_extended(competition: Competition, entrant: Entrant) -> Finalist | None:
    """As `get_finalist`, but None after a single query where nobody in the pool has more time."""
    held = extra_time.load_for_pool(entrant)
    return _of(competition, entrant, held) if held else None


def _of(competition: Competition, entrant: Entrant, held: extra_time.ByPerson) -> Finalist:
    in_pool = _ranked_in(entrant.ladder_id)
    own = {member.student_id for member in map(_Member._make, in_pool) if member.entrant_id == entrant.pk}
    if not own:
        return next(_finalists(competition, _rows(entrant.members.all()), held))
    return next(each for each in _finalists(competition, in_pool, held) if own.intersection(each.people))


def _rows(members: QuerySet[Participation]) -> QuerySet[Participation, _Row]:
    ladder = ("entrant__ladder", "entrant__ladder__leader", "entrant__ladder__release")
    return members.order_by("entrant_id", "student_id").values_list(
        "entrant", "entrant__name", *ladder, "student"
    )


def _ranked(competition: Competition) -> QuerySet[Participation, _Row]:
    return _rows(participation.list_ranked().filter(competition=competition))


def _near_extensions(competition: Competition) -> QuerySet[Participation, _Row]:
    pools = extra_time.list_holders().filter(competition=competition)
    return _rows(participation.list_ranked().filter(entrant__ladder__in=pools.values("entrant__ladder")))


def _listed(people: list[int]) -> QuerySet[Student, int]:
    return Student.objects.filter(Q(is_listed=True) | Q(was_listed=True), pk__in=people).values_list(
        "pk", flat=True
    )


def _doubles(competition: Competition) -> QuerySet[Link, tuple[int, int]]:
    return Link.objects.filter(graded_as_one_in=competition).values_list("first", "second")


@compiled
def _ranked_in(ladder_id: int) -> QuerySet[Participation, _Row]:
    return _rows(participation.list_ranked().filter(entrant__ladder=ladder_id))


def _finalists(
    competition: Competition, rows: Iterable[_Row], held: extra_time.ByPerson
) -> Iterator[Finalist]:
    pools: defaultdict[int, list[_Member]] = defaultdict(list)
    for member in map(_Member._make, rows):
        pools[member.ladder_id].append(member)
    linked = [each.student_id for pool in pools.values() if _is_pool(pool) for each in pool]
    listed = set(_listed(linked)) if linked else set()
    identity_of = group_pairs(_doubles(competition)) if len(listed) > 1 else {}
    for pool in pools.values():
        for members in _split(pool, listed, identity_of) if _is_pool(pool) else [pool]:
            people = tuple([member.student_id for member in members])
            yield _with_more_time(Finalist(*members[0][:5], people, _is_pool(members)), held)


def preview_merge(competition: Competition, sides: list[Finalist], held: extra_time.ByPerson) -> Finalist:
    """What a merge would make of them."""
    best = (max if competition.scoring.higher_is_better else min)(sides, key=lambda each: each.release)
    team = best._replace(people=tuple(person for each in sides for person in each.people))
    return _with_more_time(team, held)


def _with_more_time(finalist: Finalist, held: extra_time.ByPerson) -> Finalist:
    if held.keys().isdisjoint(finalist.people):
        return finalist
    own = {person: held[person] for person in finalist.people if person in held}
    return finalist._replace(
        extended_until=max((each.until for each in own.values() if each.until), default=None),
        late_days=max(each.late_days for each in own.values()),
        extra_hours=tuple((person, each.extra_hours) for person, each in own.items() if each.extra_hours),
    )


def _is_pool(members: list[_Member]) -> bool:
    return members[0].entrant_id != members[-1].entrant_id


def _split(pool: list[_Member], listed: set[int], identity_of: dict[int, int]) -> Iterable[list[_Member]]:
    oldest: dict[int, int] = {}  # by identity, its first entrant
    same = group_pairs(
        (
            member.entrant_id,
            oldest.setdefault(identity_of.get(member.student_id, member.student_id), member.entrant_id),
        )
        for member in pool
    )
    apart = sorted({same[member.entrant_id] for member in pool if member.student_id in listed})[1:]
    parts: defaultdict[int | None, list[_Member]] = defaultdict(list)
    for member in pool:
        parts[same[member.entrant_id] if same[member.entrant_id] in apart else None].append(member)
    return parts.values()
