"""Carrying pools and dismissals into the other competitions of a course, until their reveal.

Each gets a decision of its own, which names the first as its `origin`. Undoing any of them ends them all.
"""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.grouping import groups
from leaderboard.domain.linking import cases, certain_links, holds, identities, link_states
from leaderboard.models import Competition, Course, Decision, Link, Student
from leaderboard.models.compiled import compiled

Action = Decision.Action
Ground = Link.Ground
State = Link.State
Pair = tuple[int, int]


@dataclass(frozen=True)
class _Dismissal:
    decision: Decision
    pair: Pair
    kinds: set[str]


@dataclass(frozen=True)
class _Union:
    """Two accounts that are one person's."""

    competition_id: int
    account: int
    other: int
    ground: Link.Ground
    decision: Decision | None  # None while a declaration waits for an organizer


@transaction.atomic
def spread(course: Course) -> None:
    """Call after a decision, which should have taken the course's lock first."""
    for competition in locks.competitions_of(course):
        _follow(competition)


def entered(competition: Competition, student_ids: Collection[int]) -> None:
    """Bring in what the course knows of these newcomers. The caller holds the competition's lock."""
    if _known_elsewhere(competition, competition.course_id, list(student_ids)):
        _follow(competition)


@compiled
def _known_elsewhere(competition: Competition, course_id: int, student_ids: list[int]) -> QuerySet[Link, int]:
    links = Link.objects.filter(
        Q(first__in=student_ids) | Q(second__in=student_ids), competition__course=course_id
    )
    return links.exclude(competition=competition).values_list("pk", flat=True)[:1]


def kin(decision: Decision) -> list[Decision]:
    """The standing decisions in other competitions that say the same as this one, and can still be undone."""
    root = decision.origin_id or decision.pk
    same = Q(pk=root) | Q(origin=root)
    found = Decision.objects.filter(
        competition__course=decision.competition.course_id, action=decision.action, undo=None
    ).exclude(competition=decision.competition_id)
    if decision.action == Action.POOL:  # each may have pooled one mailbox by itself
        pair = [decision.account_id, decision.other_id]
        same |= Q(account__in=pair, other__in=pair)
        found = found.filter(competition__revealed_at=None)
    return list(found.filter(same).order_by("competition_id", "pk"))


def _follow(competition: Competition) -> None:
    if competition.revealed_at or competition.course.is_lone:
        return
    in_course = Decision.objects.filter(competition__course=competition.course_id)
    undos = list(in_course.filter(action=Action.UNDO).select_related("undoes"))
    ended = {each.undoes.origin_id or each.undoes.pk for each in undos if each.undoes}
    standing = list(
        in_course.filter(action__in=[Action.POOL, Action.DISMISS, Action.UNDO], origin=None)
        .exclude(pk__in=ended)
        .select_related("competition")
        .prefetch_related("links")
        .order_by("pk")
    )
    dismissals = [each for decision in standing for each in _dismissals(decision)]
    unions = _unions(competition, standing, dismissals, undos)
    named = {student for each in dismissals for student in each.pair}
    named |= {student for each in unions for student in (each.account, each.other)}
    present = set(cases.ladders_of(competition, named)) - identities.staff(competition)
    for each in dismissals:
        if each.decision.competition_id != competition.pk and present.issuperset(each.pair):
            _dismiss(competition, each)
    _withdraw_all_but(competition, _unite(competition, unions, present))
    holds.lift_groundless(competition)


def _dismissals(decision: Decision) -> list[_Dismissal]:
    """Undoing a pool dismisses its certain links."""
    if decision.action == Action.POOL:
        return []
    return [
        _Dismissal(decision, link.pair, kinds)
        for link in decision.links.all()
        if (kinds := set(link.dismissed_kinds) & set(link_states.kinds_found(decision, link)))
    ]


def _unions(
    competition: Competition, standing: list[Decision], dismissals: list[_Dismissal], undos: list[Decision]
) -> list[_Union]:
    """The course's latest word on two accounts holds."""
    partings = [(each.decision.pk, each.pair) for each in dismissals]
    partings += [(each.pk, _pair(each.account_id, each.other_id)) for each in undos if each.other_id]
    parted_by = {pair: pk for pk, pair in sorted(partings)}
    found = []
    for pool in standing:
        if pool.action == Action.POOL and pool.other_id:
            pair = _pair(pool.account_id, pool.other_id)
            # A ground that was dismissed here is dismissed everywhere, so only the decision itself can carry.
            sure = [
                link.ground
                for link in pool.links.all()
                if link.pair == pair and link.ground in Link.CERTAIN and not link.has_dismissed_ground
            ]
            if parted_by.get(pair, 0) < pool.pk:
                ground = Ground(sure[0]) if sure else Ground.COURSE
                found.append(_Union(pool.competition_id, pool.account_id, pool.other_id, ground, pool))
    waiting = Link.objects.filter(
        competition__course=competition.course_id, ground=Ground.DECLARED, state=State.OPEN
    )
    return found + [_Union(link.competition_id, *link.pair, Ground.DECLARED, None) for link in waiting]


def _dismiss(competition: Competition, dismissal: _Dismissal) -> None:
    """A link with a further kind of evidence stays open."""
    origin, (first, second) = dismissal.decision, dismissal.pair
    here = competition.links.filter(first=first, second=second)
    if (
        not (kinds := dismissal.kinds - {Ground.COURSE.value})
        or here.filter(decisions__origin=origin).exists()
    ):
        return
    link = here.first() or competition.links.create(first_id=first, second_id=second, state=State.DISMISSED)
    copy, is_new = competition.decisions.get_or_create(
        origin=origin,
        action=Action.DISMISS,
        defaults={
            "account_id": origin.account_id if origin.account_id in dismissal.pair else first,
            "reason": f"As decided in “{origin.competition}”.",
            "at": origin.at,
        },
    )
    if is_new:
        template = "Dismissed: {student}. {why}"
        audit.record(competition, None, "case_dismiss", template, copy.account, copy.reason)
    link_states.note(copy, [link], kinds)
    link.dismissed_kinds = sorted({*link.dismissed_kinds, *kinds})
    if link.state == State.OPEN and cases.kinds(link).issubset(link.dismissed_kinds):
        link.state = State.DISMISSED
    link.save()
    cases.regroup(competition, link.pair)


def _unite(competition: Competition, unions: list[_Union], present: set[int]) -> set[Pair]:
    """An account that is not here is stood in for by another of its person's. Returns the pairs that result."""
    group_of = groups((each.account, each.other) for each in unions)
    stand_in = {group_of[student]: student for student in sorted(present & group_of.keys(), reverse=True)}
    students, pairs = Student.objects.in_bulk(present), set()
    for each in unions:
        if each.competition_id == competition.pk or group_of[each.account] not in stand_in:
            continue
        one, other = (
            student if student in present else stand_in[group_of[student]]
            for student in (each.account, each.other)
        )
        first, second = pair = _pair(one, other)
        pairs.add(pair)
        if not competition.links.filter(first=first, second=second, state=State.DISQUALIFIED).exists():
            certain_links.unite(
                competition, students[one], [students[other]], each.ground, origin=each.decision
            )
    return pairs


def _withdraw_all_but(competition: Competition, pairs: set[Pair]) -> None:
    for link in competition.links.filter(ground=Ground.COURSE, state=State.OPEN):
        if link.pair not in pairs:
            link_states.withdraw_ground(link)
            cases.regroup(competition, link.pair)


def _pair(one: int, other: int) -> Pair:
    return min(one, other), max(one, other)
