"""Putting accounts on one quota and one ladder, wherever the course's links and decisions call for it."""

from collections.abc import Collection, Mapping

from leaderboard.domain.core import audit, locks, pools
from leaderboard.domain.linking import holds, links, notices
from leaderboard.domain.linking.ties import Ties, Union
from leaderboard.domain.scoring import ladders
from leaderboard.models import Competition, Course, Decision, Entrant, Link

# Not DECLARED: two classmates could say so of each other to share a grade.
_ONE_IDENTITY = (Link.Ground.MAILBOX, Link.Ground.ROSTER)


def follow_in_course(course: Course) -> None:
    for competition in locks.competitions_of(course):
        follow(competition)


def follow(
    competition: Competition,
    *,
    ordered: Collection[Decision] = (),
    decided: Collection[int] = (),
    told: Mapping[int, Decision] = {},
    cause: Decision | None = None,
) -> None:
    """Make the pools that are due, and lift the holds that are over. The caller holds the competition's lock.

    An organizer has `ordered` some pools here, or `decided` some holds. The rest is as for `holds.lift_groundless`.
    """
    ties, told, decided = Ties(competition), dict(told), set(decided)
    for pair, (_, _, pool) in ties.unions().items():
        if pool and ties.are_apart(pair):  # a stand-in may have no link yet
            pool.links.add(links.between(*pair))
    for union, moving in ties.join_pools(ordered):
        decision, everyone = _pool(ties, union)
        told = dict.fromkeys(everyone, decision) | told | dict.fromkeys(moving, decision)
        if decision in ordered:
            decided.update(moving)
    holds.lift_groundless(competition, decided=decided, told=told, cause=cause)


def _pool(ties: Ties, union: Union) -> tuple[Decision, list[int]]:
    """No past release changes. Returns the decision, and everyone in the pool."""
    competition, decision = ties.competition, union.decision
    if decision is None:
        link = ties.links[links.pair(union.student, union.other)]
        decision = competition.decisions.create(
            action=Decision.Action.POOL,
            student_id=union.student,
            other_id=union.other,
            reason=link.get_ground_display(),
        )
        decision.links.add(link)
    joining, staying = locks.pools_of(ties.seats[union.student].entrant, ties.seats[union.other].entrant)
    ladders.absorb(competition, staying.ladder, joining.ladder)
    made = competition.poolings.create(decision=decision, student_id=union.student, other_id=union.other)
    everyone = pools.people(staying.ladder_id)
    competition.doubles.add(
        *Link.objects.filter(first__in=everyone, second__in=everyone, ground__in=_ONE_IDENTITY)
    )
    notices.tell(competition, decision, everyone)
    is_from_here = decision.competition_id == competition.pk
    by, reason = (decision.by, decision.reason) if is_from_here else (None, Link.Ground.COURSE.label)
    audit.record(
        competition, by, "pool", "Pooled {account} with {other}: {reason}", made.student, made.other, reason
    )
    return decision, everyone


def warning_on_excluding(entrants: list[Entrant]) -> str:
    """Empty, unless these leave a pool behind that keeps what they have released."""
    staying = Entrant.objects.filter(
        ladder__in=[each.ladder_id for each in entrants], merged_into=None, excluded_at=None
    ).exclude(pk__in=[each.pk for each in entrants])
    if not (
        names := ", ".join(f"“{name}”" for name in staying.order_by("pk").values_list("name", flat=True))
    ):
        return ""
    return (
        f"The pool stays on the board as {names}, and keeps its score even if that was released to an account "
        "that now leaves. To take that score away, undo the pooling first."
    )
