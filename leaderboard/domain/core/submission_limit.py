"""How many slots a pool has left. Every door counts them here."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from leaderboard.domain.core import periods, pools
from leaderboard.models import Competition, Entrant, GrantHolder, Submission
from leaderboard.models.compiled_queries import compiled


@dataclass(frozen=True)
class Quota:
    limit: int
    used: int
    regular: int  # slots left within the limit
    grants: tuple[int, ...]  # ids of unused grants; each is one more slot
    resets_at: datetime | None  # None where no slot is due to come back

    @property
    def remaining(self) -> int:
        return self.regular + len(self.grants)


def get_quota(
    competition: Competition, entrant: Entrant, at: datetime, people: list[int] | None = None
) -> Quota:
    """The quota of the entrant's pool. It is only advice unless the caller holds the pool's lock."""
    people = people or pools.list_student_ids(entrant.ladder_id)
    times = _spent_since(competition, people, periods.get_counting_start(competition, at))
    return _quota(competition, entrant.no_slots_until, times, _unused_grants(competition, people), at)


def _quota(
    competition: Competition,
    no_slots_until: datetime | None,
    times: Sequence[datetime],
    grants: tuple[int, ...],
    at: datetime,
) -> Quota:
    used, resets_at = _usage(competition, times, at)
    regular = max(0, competition.limit - used)
    if no_slots_until and at < no_slots_until:
        regular, resets_at = 0, no_slots_until
    return Quota(competition.limit, used, regular, grants, None if resets_at == periods.NEVER else resets_at)


def preview_refund(
    competition: Competition, entrant: Entrant, submission: Submission, refunded: bool, at: datetime
) -> Quota:
    """The quota as it would be with this submission refunded, or charged again."""
    people = pools.list_student_ids(entrant.ladder_id)
    others = list_counted_submissions(competition, people).exclude(pk=submission.pk)
    charged = others if refunded else others | Submission.objects.filter(pk=submission.pk)
    times = list(
        _regular(charged, periods.get_counting_start(competition, at)).values_list("received_at", flat=True)
    )
    grants = set(_held_grants(competition, people)).difference(charged.values_list("grant", flat=True))
    return _quota(competition, entrant.no_slots_until, times, tuple(grants), at)


def count_left_by_student(competition: Competition, at: datetime) -> dict[int, int]:
    """The slots that everyone has left within the limit, in two queries."""
    members = competition.participations.entered().values_list(
        "student", "entrant__ladder", "entrant__no_slots_until"
    )
    ladder_of = {student: ladder for student, ladder, _ in members}
    regular = _regular(_charged(competition.submissions.all()), periods.get_counting_start(competition, at))
    spent = defaultdict[int | None, dict[int, datetime]](dict)
    for student, pk, received_at in regular.values_list("charges__student", "pk", "received_at"):
        spent[ladder_of.get(student)][pk] = received_at
    return {
        student: _quota(competition, until, list(spent[ladder].values()), (), at).regular
        for student, ladder, until in members
    }


def list_counted_submissions(competition: Competition, student_ids: list[int]) -> QuerySet[Submission]:
    """The submissions that cost these people a slot, each once."""
    return _charged(pools.list_submissions(competition, student_ids))


def _charged(among: QuerySet[Submission]) -> QuerySet[Submission]:
    return among.filter(status__in=Submission.COUNTED, refunded_at=None)


def _regular(charged: QuerySet[Submission], start: datetime) -> QuerySet[Submission]:
    return charged.filter(grant=None, received_at__gte=start).order_by("received_at")


def is_within_limit(competition: Competition, spent: Sequence[datetime], at: datetime) -> bool:
    """Whether a slot at `at` keeps every period within the limit, beside slots spent at these sorted times."""
    later = spent[bisect_right(spent, at) : bisect_left(spent, periods.get_next_start(competition, at))]
    return all(
        bisect_right(spent, end) - bisect_left(spent, periods.get_counting_start(competition, end))
        < competition.limit
        for end in (at, *later)
    )


def _usage(competition: Competition, times: Sequence[datetime], at: datetime) -> tuple[int, datetime | None]:
    if not competition.is_rolling:
        end = periods.get_next_start(competition, at)
        return bisect_left(times, end), end
    # No upper bound: a file received just after this one may have been admitted before it.
    if not times:
        return 0, None
    return len(times), periods.get_next_start(competition, times[max(0, len(times) - competition.limit)])


@compiled
def _spent_since(
    competition: Competition, people: list[int], start: datetime
) -> QuerySet[Submission, datetime]:
    """When each regular slot was spent, in order."""
    return _regular(list_counted_submissions(competition, people), start).values_list(
        "received_at", flat=True
    )


def _unused_grants(competition: Competition, people: list[int]) -> tuple[int, ...]:
    held = set(_held_grants(competition, people))
    if held:
        held -= set(_spent_grants(competition, people))
    return tuple(sorted(held))


@compiled
def _spent_grants(competition: Competition, people: list[int]) -> QuerySet[Submission, int]:
    return list_counted_submissions(competition, people).exclude(grant=None).values_list("grant", flat=True)


@compiled
def _held_grants(competition: Competition, people: list[int]) -> QuerySet[GrantHolder, int]:
    live = GrantHolder.objects.filter(grant__competition=competition, grant__revoked_at=None)
    return live.filter(student__in=people).values_list("grant", flat=True)
