"""What an organizer can do about a case. Each action needs a reason, is on record, and can be undone."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks, matching, phases, pools
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.linking import (
    carrying,
    cases,
    holds,
    identities,
    link_states,
    notices,
    pooling,
    signals,
    splitting,
)
from leaderboard.domain.oversight import adjustments
from leaderboard.models import Case, Competition, Decision, Entrant, Link, Notice, Student, User

Action = Decision.Action
State = Link.State

ON_ACCOUNTS = (Action.VERIFY, Action.DISMISS, Action.POOL, Action.DISQUALIFY)


@dataclass(frozen=True)
class Ruling:
    by: User | None
    reason: str  # for the record
    message: str = ""  # for the students whom it affects

    def cleaned(self) -> "Ruling":
        if not (reason := wording.one_line(self.reason, 500)):
            raise Refusal("no_reason", "Give a reason, for the record.")
        return Ruling(self.by, reason, notices.clean_text(self.message))


@transaction.atomic
def decide(case: Case, action: Action, account_ids: list[int], ruling: Ruling) -> list[Decision]:
    """Act on these accounts of a case, all or none. To pool is to put them with the one that joined first."""
    competition, ruling = case.competition, ruling.cleaned()
    _lock_course(competition)
    made = _decide(case, action, account_ids, ruling)
    carrying.spread(competition.course)
    return made


def _lock_course(competition: Competition) -> None:
    locks.competitions_of(competition.course)
    locks.competition_row(competition)


def _decide(case: Case, action: Action, account_ids: list[int], ruling: Ruling) -> list[Decision]:
    competition = case.competition
    links = Link.objects.filter(case=case)
    in_case = cases.accounts_in(links)
    if not in_case:
        raise not_found("case")
    if not account_ids or not in_case.issuperset(account_ids):
        raise Refusal("bad_accounts", "Choose one or more of this case's accounts.")
    joined = (
        competition.participations.filter(student__in=account_ids).order_by("pk").select_related("student")
    )
    chosen = list(dict.fromkeys(membership.student for membership in joined))
    if action is Action.POOL:
        return _pool(competition, chosen, ruling)
    act = {Action.VERIFY: _verify, Action.DISMISS: _dismiss, Action.DISQUALIFY: _disqualify}[action]
    # Taken first, so that a link between two of the chosen belongs to both decisions.
    undecided = list(links.filter(state=State.OPEN))
    made, now = [], timezone.now()
    for account in chosen:
        decision = _record(competition, action, account, ruling, at=now)
        link_states.note(decision, (link for link in undecided if account.pk in link.pair))
        act(decision)
        made.append(decision)
    made[-1].unscored.add(
        *holds.lift_groundless(competition, told=[] if action is Action.VERIFY else _told(*made))
    )
    cases.regroup(competition, in_case)
    return made


def _pool(competition: Competition, chosen: list[Student], ruling: Ruling) -> list[Decision]:
    phases.require_unrevealed(competition)
    first, *others = chosen
    made = []
    for account in others:
        ladder_of = cases.ladders_of(competition, [first.pk, account.pk])
        if ladder_of[first.pk] != ladder_of[account.pk]:
            joining = pools.people(ladder_of[account.pk])
            made.append(
                pooling.pool(competition, account, first, ruling.reason, ruling.message, by=ruling.by)
            )
            made[-1].unscored.add(*holds.settle_pooled(competition, joining))
    if not made:
        raise conflict("nothing_to_pool", "Choose two or more accounts that do not share a ladder yet.")
    made[-1].unscored.add(*holds.settle_pooled(competition, [account.pk for account in chosen]))
    return made


def _verify(decision: Decision) -> None:
    notices.tell(decision, [decision.account_id])


def _dismiss(decision: Decision) -> None:
    links = list(decision.links.all())
    if not links:
        raise conflict("decided", f"Nothing about {decision.account.email} is open in this case.")
    for link in links:
        link_states.dismiss(decision, link)
    # Someone who never knew of the case is spared the news that there was one.
    if decision.message or decision.account.notices.filter(decision__competition=decision.competition):
        notices.tell(decision, [decision.account_id])


def _disqualify(decision: Decision) -> None:
    competition, account = decision.competition, decision.account
    entrant = pools.require_entrant(competition, account)
    standing = competition.decisions.filter(action=Action.DISQUALIFY, undo=None).exclude(pk=decision.pk)
    if not entrant.excluded_at:
        adjustments.exclude(entrant, decision.reason, by=decision.by)
        decision.excluded_at = entrant.excluded_at
    elif standing.filter(account=account).exists():
        raise conflict("decided", f"{account.email} is disqualified already.")
    elif _behind_exclusion(entrant).exists():  # a teammate's
        decision.excluded_at = entrant.excluded_at
    decision.save(update_fields=["excluded_at"])
    members = pools.members(entrant)
    decision.unscored.set(holds.settle(competition, members))
    # An account with uploads on hold needs a decision of its own.
    waiting = holds.held(competition).values("sender")
    decision.links.exclude(first__in=waiting).exclude(second__in=waiting).update(state=State.DISQUALIFIED)
    notices.tell(decision, members)


@transaction.atomic
def link_by_hand(competition: Competition, address: str, other_address: str, ruling: Ruling) -> Case:
    """Open a case on two accounts. It changes nothing for them, and they are not told."""
    ruling = ruling.cleaned()
    locks.competition_row(competition)
    joined = competition.course.students.filter(pk__in=competition.participations.entered().values("student"))
    one, other = (
        matching.student_at(joined, accounts.clean_address(each)) for each in (address, other_address)
    )
    ladder_of = cases.ladders_of(
        competition, {each.pk for each in (one, other) if each} - identities.staff(competition)
    )
    if one is None or other is None or len(ladder_of) < 2:
        raise Refusal("bad_accounts", "Give the addresses of two different participants of this competition.")
    if len(set(ladder_of.values())) == 1:
        raise conflict("pooled", "These two already share a quota and a ladder.")
    link = cases.establish(competition, one.pk, other.pk, Link.Ground.BY_HAND)
    _record(competition, Action.LINK, one, ruling, other=other).links.add(link)
    cases.regroup(competition, link.pair)
    signals.note_change(*link.pair)  # so that the review writes down what they have in common
    return Case.objects.get(links=link)


def undoable(competition: Competition) -> QuerySet[Decision]:
    """An undo is not, and so neither is the dismissal that it has carried here."""
    return competition.decisions.filter(action__in=ON_ACCOUNTS, undo=None).exclude(origin__action=Action.UNDO)


@transaction.atomic
def undo(decision: Decision, ruling: Ruling) -> Decision:
    """Take back what this decision changed, in the whole course. Only what has been scored since stays scored."""
    competition, ruling = decision.competition, ruling.cleaned()
    _lock_course(competition)
    if not undoable(competition).filter(pk=decision.pk).exists():
        raise conflict("not_undoable", "That is undone already, or is nothing that can be undone.")
    made = _undo(decision, ruling)
    for same in carrying.kin(decision):
        _undo(same, ruling, origin=made)
    carrying.spread(competition.course)
    return made


def _undo(decision: Decision, ruling: Ruling, origin: Decision | None = None) -> Decision:
    competition = decision.competition
    made = _record(
        competition,
        Action.UNDO,
        decision.account,
        ruling,
        other=decision.other,
        undoes=decision,
        origin=origin,
    )
    told = _told(decision)
    if decision.action == Action.POOL:
        told |= _unpool(decision, made)
    elif decision.action == Action.DISQUALIFY:
        _requalify(decision, ruling.by)
    elif decision.action == Action.DISMISS:
        link_states.undo_dismissal(decision)
    if not competition.revealed_at:
        holds.hold_again(competition, decision.unscored.all())
    made.unscored.set(holds.lift_groundless(competition, told=told))
    cases.regroup(competition, {decision.account_id, *told, *cases.accounts_in(decision.links.all())})
    notices.tell(made, told)
    return made


def _unpool(decision: Decision, undoing: Decision) -> set[int]:
    """Returns all who were in the pool."""
    competition = decision.competition
    phases.require_unrevealed(competition)
    people = pools.people(pools.require_entrant(competition, decision.account).ladder_id)
    splitting.split(competition, decision.account)
    ladder_of = cases.ladders_of(competition, people)
    for link in competition.links.filter(state=State.POOLED, first__in=people, second__in=people):
        if ladder_of[link.first_id] != ladder_of[link.second_id]:
            link_states.unpool(undoing, link)
    return set(people)


def _requalify(decision: Decision, by: User | None) -> None:
    """An exclusion that has another cause stands."""
    phases.require_unrevealed(decision.competition)
    entrant = pools.require_entrant(decision.competition, decision.account)
    is_its_own = entrant.excluded_at and entrant.excluded_at == decision.excluded_at
    if is_its_own and not _behind_exclusion(entrant).exists():
        adjustments.reinstate(entrant, by=by)
    link_states.undo_disqualification(decision)


def _behind_exclusion(entrant: Entrant) -> QuerySet[Decision]:
    """The standing disqualifications that keep an excluded entrant out."""
    return Decision.objects.filter(
        competition=entrant.competition_id,
        account__in=pools.members(entrant),
        excluded_at=entrant.excluded_at,
        undo=None,
    )


def _told(*made: Decision) -> set[int]:
    return set(Notice.objects.filter(decision__in=made).values_list("student", flat=True))


def _record(
    competition: Competition, action: Action, account: Student, ruling: Ruling, **more: Any
) -> Decision:
    made = competition.decisions.create(action=action, account=account, **vars(ruling), **more)
    what = f"Undid “{made.undoes.get_action_display()}”" if made.undoes else action.label
    whom = [account, made.other] if made.other else [account]
    template = "{what}: {students}. {reason}"
    audit.record(competition, ruling.by, f"case_{action}", template, what, whom, ruling.reason)
    return made
