"""How many slots a pool has left. Every door counts them here."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from leaderboard.domain.core import periods, pools
from leaderboard.models import Competition, Entrant, GrantHolder, Submission
from leaderboard.models.compiled import compiled


@dataclass(frozen=True)
class Quota:
    limit: int
    used: int
    regular: int  # slots left within the limit
    grants: tuple[int, ...]  # ids of unused grants; each is one more slot
    resets_at: datetime | None  # None where a rolling period has nothing in it

    @property
    def remaining(self) -> int:
        return self.regular + len(self.grants)


def quota(competition: Competition, entrant: Entrant, at: datetime, people: list[int] | None = None) -> Quota:
    """The quota of the entrant's pool. It is only advice unless the caller holds the pool's lock."""
    people = people or pools.people(entrant.ladder_id)
    used, resets_at = _usage(competition, people, at)
    regular = max(0, competition.limit - used)
    if entrant.no_slots_until and at < entrant.no_slots_until:
        regular, resets_at = 0, entrant.no_slots_until
    return Quota(competition.limit, used, regular, _unused_grants(competition, people), resets_at)


def counted(competition: Competition, student_ids: list[int]) -> QuerySet[Submission]:
    """The submissions that cost these people a slot, each once."""
    return pools.submissions_of(competition, student_ids).filter(
        status__in=Submission.COUNTED, refunded_at=None
    )


def fits(competition: Competition, spent: Sequence[datetime], at: datetime) -> bool:
    """Whether a slot at `at` keeps every period within the limit, beside slots spent at these sorted times."""
    later = spent[bisect_right(spent, at) : bisect_left(spent, periods.next_start(competition, at))]
    return all(
        bisect_right(spent, end) - bisect_left(spent, periods.counted_since(competition, end))
        < competition.limit
        for end in (at, *later)
    )


def _usage(competition: Competition, people: list[int], at: datetime) -> tuple[int, datetime | None]:
    times = _spent_since(competition, people, periods.counted_since(competition, at))
    if not competition.is_rolling:
        end = periods.next_start(competition, at)
        return bisect_left(times, end), end
    # No upper bound: a file received just after this one may have been admitted before it.
    if not times:
        return 0, None
    return len(times), periods.next_start(competition, times[max(0, len(times) - competition.limit)])


@compiled
def _spent_since(
    competition: Competition, people: list[int], start: datetime
) -> QuerySet[Submission, datetime]:
    """When each regular slot was spent, in order."""
    regular = counted(competition, people).filter(grant=None, received_at__gte=start)
    return regular.order_by("received_at").values_list("received_at", flat=True)


def _unused_grants(competition: Competition, people: list[int]) -> tuple[int, ...]:
    held = set(_held_grants(competition, people))
    if held:
        held -= set(_spent_grants(competition, people))
    return tuple(sorted(held))


@compiled
def _spent_grants(competition: Competition, people: list[int]) -> QuerySet[Submission, int]:
    return counted(competition, people).exclude(grant=None).values_list("grant", flat=True)


@compiled
def _held_grants(competition: Competition, people: list[int]) -> QuerySet[GrantHolder, int]:
    live = GrantHolder.objects.filter(grant__competition=competition, grant__revoked_at=None)
    return live.filter(student__in=people).values_list("grant", flat=True)
