"""What an organizer can do about a case. Each action needs a reason, is on record, and can be undone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks, phases, pools, student_matching
from leaderboard.domain.core.errors import Refusal, conflict, require_reason
from leaderboard.domain.core.grouping import group_pairs
from leaderboard.domain.linking import (
    cases,
    client_signals,
    holds,
    links,
    notices,
    pooling,
    similarities,
    unpooling,
)
from leaderboard.domain.linking.cases import Case
from leaderboard.domain.linking.link_states import Ties, list_affected_competitions, list_decisions
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.scoring.judging import Judge
from leaderboard.models import Competition, Decision, Entrant, Link, Student, Submission, User

Action = Decision.Action

ON_ACCOUNTS = (Action.VERIFY, Action.DISMISS, Action.POOL, Action.DISQUALIFY)
_MOVE_STANDINGS = (Action.POOL, Action.DISQUALIFY)


@dataclass
class Ruling:
    by: User | None
    reason: str  # for the record
    message: str = ""  # for the students whom it affects

    def __post_init__(self) -> None:
        self.reason, self.message = require_reason(self.reason, 500), notices.clean_text(self.message)


def _lock_course(competition: Competition) -> None:
    locks.lock_course_and_competitions(competition.course)
    locks.lock_competition(competition)


def get_chosen_students(case: Case, action: Action, student_ids: Collection[int]) -> list[Student]:
    """In the order of joining; or a refusal. Of those to pool, one from each ladder."""
    competition = case.competition
    if not student_ids or not case.accounts.issuperset(student_ids):
        raise Refusal("bad_accounts", "Choose one or more of this case's accounts.")
    parts = competition.participations.filter(student__in=student_ids).select_related("student", "entrant")
    if action in _MOVE_STANDINGS:
        phases.require_unrevealed(competition)
    chosen: dict[int, Student] = {}
    for part in parts.order_by("pk"):
        student, entrant = part.student, part.entrant
        assert entrant is not None
        if action is Action.DISMISS and student.pk not in cases.collect_accounts(case.undecided):
            raise conflict("decided", f"Nothing about {student.email} is open in this case.")
        if (
            action is Action.DISQUALIFY
            and entrant.excluded_at
            and list_disqualifications(entrant).filter(student=student)
        ):
            raise conflict("decided", f"{student.email} is disqualified already.")
        chosen.setdefault(entrant.ladder_id if action is Action.POOL else student.pk, student)
    if action is Action.POOL and len(chosen) < 2:
        raise conflict("nothing_to_pool", "Choose two or more accounts that are not linked yet.")
    return list(chosen.values())


@transaction.atomic
def decide(case: Case, action: Action, student_ids: list[int], ruling: Ruling) -> list[Decision]:
    """Act on these accounts of a case, all or none. To pool is to put them with the one that joined first."""
    competition = case.competition
    _lock_course(competition)
    case, now, made = cases.get_case(competition, case.pk), timezone.now(), []
    chosen = get_chosen_students(case, action, student_ids)
    decided: list[int] = []
    if action is Action.POOL:
        for student in chosen[1:]:
            made.append(
                competition.decisions.create(action=action, student=student, other=chosen[0], **vars(ruling))
            )
            made[-1].links.add(links.get_or_create_link(student.pk, chosen[0].pk))
        pooling.update_pools(competition, ordered=made, decided=student_ids, cause=made[-1])
    else:
        for student in chosen:
            made.append(decision := _record(competition, action, student, ruling, at=now))
            own = [tie for tie in case.undecided if student.pk in tie.link.pair]
            decision.links.add(*(tie.link for tie in own))
            if action is Action.DISMISS:
                _dismiss(decision, {tie.link: tie.kinds for tie in own})
            if action is Action.DISQUALIFY:
                decided += (members := _disqualify(competition, decision))
                notices.notify_students(competition, decision, members)
            # Someone who never knew of the case is spared the news of its dismissal.
            elif action is Action.VERIFY or ruling.message or student.notices.filter(competition=competition):
                notices.notify_students(competition, decision, [student.pk])
        told = {} if action is Action.VERIFY else _told(competition, made)
        pooling.update_pools(competition, decided=decided, told=told, cause=made[-1])
    for other in list_affected_competitions(competition)[1:]:
        pooling.update_pools(other, cause=made[-1])
    return made


def _dismiss(decision: Decision, kinds_of: dict[Link, set[str]]) -> None:
    for link, kinds in kinds_of.items():
        link.dismissals[str(decision.pk)] = sorted(kinds)
        link.save(update_fields=["dismissals"])


def _disqualify(competition: Competition, decision: Decision) -> list[int]:
    """Returns the members of the entrant."""
    entrant = pools.require_entrant(competition, decision.student)
    is_its_cause = not entrant.excluded_at or _behind_exclusion(entrant).exists()  # a teammate's, too
    if not entrant.excluded_at:
        adjustments.exclude(entrant, decision.reason, by=decision.by)
    decision.excluded_at = entrant.excluded_at if is_its_cause else None
    decision.save(update_fields=["excluded_at"])
    return pools.list_member_ids(entrant)


def list_disqualifications(entrant: Entrant) -> QuerySet[Decision]:
    standing = entrant.competition.decisions.filter(action=Action.DISQUALIFY, undo=None)
    return standing.filter(student__in=pools.list_member_ids(entrant)).order_by("pk")


def _behind_exclusion(entrant: Entrant) -> QuerySet[Decision]:
    return list_disqualifications(entrant).filter(excluded_at=entrant.excluded_at)


@transaction.atomic
def link_by_hand(competition: Competition, address: str, other_address: str, ruling: Ruling) -> Case:
    """Open a case on two accounts. It changes nothing for them, and they are not told."""
    locks.lock_competition(competition)
    phases.require_unrevealed(competition)
    ties = Ties(competition)
    joined = competition.course.students.filter(pk__in=competition.participations.entered().values("student"))
    one, other = (
        student_matching.find_student_by_address(joined, accounts.clean_address(each))
        for each in (address, other_address)
    )
    if one is None or other is None or len(ties.seats.keys() & {one.pk, other.pk}) < 2:
        raise Refusal(
            "bad_accounts", "Give the e-mail addresses of two different students in this competition."
        )
    if not ties.are_apart((one.pk, other.pk)):
        raise conflict("pooled", "These two accounts share a limit already.")
    link = similarities.link_students(competition, one.pk, other.pk)
    _record(competition, Action.LINK, one, ruling, other=other).links.add(link)
    client_signals.queue_for_review(*link.pair)  # so that the review writes down what they have in common
    return cases.get_case(competition, link.pk)


def list_undoable(competition: Competition) -> QuerySet[Decision]:
    return list_decisions(competition).filter(action__in=ON_ACCOUNTS, undo=None)


def list_possible_actions(competition: Competition) -> list[Action]:
    """What can be decided or undone. The reveal has fixed the standings, so nothing that would move them."""
    return [each for each in ON_ACCOUNTS if not (competition.revealed_at and each in _MOVE_STANDINGS)]


@dataclass(frozen=True)
class UndoPlan:
    """All that it takes to undo one decision, found by reading."""

    undone: list[Decision]
    standing_pools: list[Decision]
    dismissed: dict[Link, set[str]]  # or the next upload would pool them again
    reinstated: Entrant | None = None

    @classmethod
    def from_decision(cls, decision: Decision, competition: Competition) -> "UndoPlan":
        if not list_undoable(competition).filter(pk=decision.pk).exists():
            raise conflict("not_undoable", "That decision is undone already, or cannot be undone.")
        if decision.action in _MOVE_STANDINGS:
            phases.require_unrevealed(competition)
        before = Ties(competition).pools
        if decision.action == Action.DISQUALIFY:  # an exclusion that has another cause stands
            entrant = pools.require_entrant(competition, decision.student)
            is_the_cause = entrant.excluded_at and list(_behind_exclusion(entrant)) == [decision]
            return cls([decision], before, {}, entrant if is_the_cause else None)
        if decision.action != Action.POOL:
            return cls([decision], before, {})
        again = [pool for pool in before if {*pool.pair} == {*decision.pair} and pool != decision]
        undone = [decision, *again]
        standing = [pool for pool in before if pool not in undone]
        is_the_sites = any(pool.by_id is None for pool in undone)
        return cls(undone, standing, _parted(competition, before, standing) if is_the_sites else {})


def _parted(competition: Competition, before: list[Decision], after: list[Decision]) -> dict[Link, set[str]]:
    """The certain links whose two sides are no longer joined, with all kinds of evidence that they have."""

    def are_joined(link: Link, pools: list[Decision]) -> bool:
        group_of = group_pairs(pool.pair for pool in pools)
        return group_of.get(link.first_id, 0) == group_of.get(link.second_id)

    found: dict[Link, set[str]] = {}
    for tie in (tie for each in list_affected_competitions(competition) for tie in Ties(each).all()):
        if tie.link.is_certain and are_joined(tie.link, before) and not are_joined(tie.link, after):
            found.setdefault(tie.link, set()).update(tie.kinds)
    return found


def withdraw_dismissal(decision: Decision, among: Iterable[Link]) -> list[Link]:
    """In memory. Accounts that were dismissed together need only one undo. Returns the links that change."""
    together = Decision.objects.filter(
        action=Action.DISMISS, at=decision.at, competition=decision.competition_id
    )
    keys = {str(pk) for pk in together.values_list("pk", flat=True)}
    changed = [link for link in among if str(decision.pk) in link.dismissals]
    for link in changed:
        link.dismissals = {key: kinds for key, kinds in link.dismissals.items() if key not in keys}
    return changed


def undo(decision: Decision, ruling: Ruling, competition: Competition | None = None) -> Decision:
    """Take back what this decision changed, in the whole course. Only what has been scored since stays scored.

    `competition` is where the organizer is, if not where it was made.
    """
    competition = competition or decision.competition
    assert competition is not None
    judges: dict[int, Judge] = {}
    if decision.action == Action.POOL:
        standing = UndoPlan.from_decision(decision, competition).standing_pools
        for each in list_affected_competitions(competition):
            judges |= unpooling.score_ahead(each, unpooling.list_ending_poolings(each, standing))
    return _undo(decision, ruling, competition, judges)


@transaction.atomic
def _undo(decision: Decision, ruling: Ruling, competition: Competition, judges: dict[int, Judge]) -> Decision:
    _lock_course(competition)
    undoing = UndoPlan.from_decision(decision, competition)
    made, *_ = [
        _record(competition, Action.UNDO, each.student, ruling, other=each.other, undoes=each)
        for each in undoing.undone
    ]
    made.links.add(*undoing.dismissed)
    _dismiss(made, undoing.dismissed)
    if decision.action == Action.DISMISS:
        Link.objects.bulk_update(withdraw_dismissal(decision, decision.links.all()), ["dismissals"])
    if undoing.reinstated:
        adjustments.reinstate(undoing.reinstated, by=ruling.by)
    for each in list_affected_competitions(competition):
        told = set(_told(each, undoing.undone))
        if decision.action == Action.POOL:
            ended = unpooling.list_ending_poolings(each, undoing.standing_pools)
            told |= unpooling.split_pools(each, ended, judges)
        holds.hold_again(each, list_unscored_uploads(each, undoing.undone, undoing.reinstated))
        notices.notify_students(each, made, told)
        pooling.update_pools(each, told=dict.fromkeys(told, made), cause=made)
    client_signals.queue_for_review(decision.student_id)
    return made


def list_unscored_uploads(
    competition: Competition, undone: Collection[Decision], reinstated: Entrant | None
) -> QuerySet[Submission]:
    """The uploads whose hold ended without a score, by these decisions or because this entrant was excluded."""
    theirs = Q(pk__in=Decision.unscored.through.objects.filter(decision__in=undone).values("submission"))
    if reinstated:
        pooled = Decision.objects.filter(action=Action.POOL, undo=None, unscored__entrant=reinstated)
        theirs |= Q(entrant=reinstated, kind=Submission.Kind.REGULAR) & ~Q(pk__in=pooled.values("unscored"))
    return competition.submissions.filter(theirs)


@transaction.atomic
def reinstate(entrant: Entrant, *, by: User | None) -> None:
    """End an exclusion, and with it the disqualifications of the entrant's members."""
    competition = entrant.competition
    _lock_course(competition)
    undone, told = list(list_disqualifications(entrant)), dict[int, Decision]()
    adjustments.reinstate(entrant, by=by)
    for decision in undone:
        made = _record(competition, Action.UNDO, decision.student, Ruling(by, "Reinstated."), undoes=decision)
        told |= dict.fromkeys(members := _told(competition, [decision]), made)
        notices.notify_students(competition, made, members)
    holds.hold_again(competition, list_unscored_uploads(competition, undone, entrant))
    pooling.update_pools(competition, told=told)


def _told(competition: Competition, made: list[Decision]) -> dict[int, Decision]:
    told = competition.notices.filter(decision__in=made).select_related("decision")
    return {notice.student_id: notice.decision for notice in told}


def _record(
    competition: Competition, action: Action, student: Student, ruling: Ruling, **more: Any
) -> Decision:
    made = competition.decisions.create(action=action, student=student, **vars(ruling), **more)
    what = f"Undid “{made.undoes.get_action_display()}”" if made.undoes else action.label
    whom = [student, made.other] if made.other else [student]
    template = "{what}: {students}. {reason}"
    audit.record(competition, ruling.by, f"case_{action}", template, what, whom, ruling.reason)
    return made
