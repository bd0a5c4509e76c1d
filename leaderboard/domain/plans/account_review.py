"""Plans for account review. Each supposes its change in the `Ties` of every competition that it reaches."""

import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from leaderboard import wording
from leaderboard.domain.core import audit, locks, phases, pools, request_origins
from leaderboard.domain.core.changes import Change, FileChange, describe_students
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.grading.step3_compute_points import grade_effects
from leaderboard.domain.linking import background_review, decisions, holds, pooling, unpooling
from leaderboard.domain.linking.cases import Case
from leaderboard.domain.linking.decisions import Action, Ruling
from leaderboard.domain.linking.link_states import Ties, list_affected_competitions
from leaderboard.models import Competition, Decision, Desk, Entrant, Link, SharedPlace, Signal

_NEXT = sys.maxsize  # stands for the id of a decision that is yet to be made


def plan_decide(
    viewer: Viewer, case: Case, action: Action, student_ids: list[int], ruling: Ruling
) -> Change[list[Decision]]:
    here = case.competition
    chosen, said = decisions.get_chosen_students(case, action, student_ids), []
    if action is Action.POOL:
        ordered = [Decision(pk=_NEXT - each.pk, student=each, other=chosen[0]) for each in chosen[1:]]

        def pool(ties: Ties) -> None:
            ties.pools += ordered
            if ties.competition == here:
                ties.decided.update(student_ids, *(moving for _, moving in ties.join_pools(ordered)))

        said = _following(list_affected_competitions(here), pool)
    elif action is Action.DISMISS:
        own = {tie.link: tie.kinds for tie in case.undecided if {*tie.link.pair} & {*student_ids}}
        said = _following(list_affected_competitions(here), lambda ties: _dismiss(ties, own))
    elif action is Action.DISQUALIFY:
        entrants = [pools.require_entrant(here, each) for each in chosen]
        members = {student for entrant in entrants for student in pools.list_member_ids(entrant)}

        def disqualify(ties: Ties) -> None:
            ties.reseat(members, is_excluded=True)
            ties.decided.update(members)

        said = [*describe_exclusion(viewer, entrants), *_following([here], disqualify)]
    return Change(said, lambda: decisions.decide(case, action, student_ids, ruling))


def plan_undo(viewer: Viewer, decision: Decision, ruling: Ruling) -> Change[Decision]:
    here = viewer.competition
    undoing = decisions.UndoPlan.from_decision(decision, here)

    def undo(ties: Ties) -> None:
        competition = ties.competition
        _hold_again(ties, undoing.undone, undoing.reinstated)
        _dismiss(ties, undoing.dismissed)
        if decision.action == Action.DISMISS:
            decisions.withdraw_dismissal(decision, ties.links.values())
        elif decision.action == Action.POOL:
            ties.pools, ended = (
                undoing.standing_pools,
                unpooling.list_ending_poolings(competition, undoing.standing_pools),
            )
            pooled = ties.seats.keys() & {each.student_id for each in ended}
            for ladder in {ties.seats[each].ladder for each in pooled}:
                for part in unpooling.group_entrants(competition, ladder, ended):
                    members = [each for each, seat in ties.seats.items() if seat.entrant in part]
                    ties.reseat(members, ladder=-part[0])
        elif undoing.reinstated and competition == here:
            ties.reseat(pools.list_member_ids(undoing.reinstated), is_excluded=False)

    said = _of_reinstating(viewer, undoing.reinstated) if undoing.reinstated else []
    said += _following(list_affected_competitions(here), undo)
    return FileChange(said, lambda: decisions.undo(decision, ruling, here))


def plan_reinstate(viewer: Viewer, entrant: Entrant) -> Change[None]:
    phases.require_unrevealed(viewer.competition)

    def reinstate(ties: Ties) -> None:
        _hold_again(ties, decisions.list_disqualifications(entrant), entrant)
        ties.reseat(pools.list_member_ids(entrant), is_excluded=False)

    said = [*_of_reinstating(viewer, entrant), *_following([viewer.competition], reinstate)]
    return Change(said, lambda: decisions.reinstate(entrant, by=viewer.user))


def plan_holds(viewer: Viewer, are_on: bool) -> Change[None]:
    """Switching them off lets every held upload go."""
    here = viewer.competition

    def work() -> None:
        locks.lock_competition(here)
        Desk.objects.update_or_create(competition=here, defaults={"holds": are_on})
        pooling.update_pools(here)
        audit.record(here, viewer.user, "set_holds", "Switched holds {state}.", "on" if are_on else "off")

    return Change(_following([here], lambda ties: setattr(ties, "holds_are_on", are_on)), work)


def plan_mark_shared_place(
    viewer: Viewer, name: str, *, browser: str = "", network: str = ""
) -> Change[SharedPlace]:
    """A lab machine, by the hash that a case gives, or else a campus range. What was held on the machine is let go."""
    here, course = viewer.competition, viewer.course
    used = Signal.objects.filter(kind=Signal.Kind.BROWSER, user__students__review_queue__competition=here)
    if browser and not (browser.isascii() and browser.isalnum() and used.filter(digest=browser).exists()):
        raise Refusal("bad_browser", "Nobody in this competition has used that browser.")
    network = "" if browser else str(request_origins.parse_range(network))
    if not (name := wording.one_line(name, 80)):
        raise Refusal("no_name", "Say what place this is, for the record.")

    def require_unmarked() -> None:
        if course.shared_places.filter(browser=browser, network=network).exists():
            raise conflict("marked", "That is marked as shared already.")

    def forget_holds(ties: Ties) -> None:
        for row in ties.similarities.values():
            row.has_held &= row.browser != browser

    def work() -> SharedPlace:
        locks.lock_course_and_competitions(course)
        locks.lock_competition(here)  # it may have been revealed since
        require_unmarked()
        place = course.shared_places.create(name=name, browser=browser, network=network)
        for each in list_affected_competitions(here):
            background_review.queue_whole_class(each)
            if browser:
                each.similarities.filter(browser=browser).update(has_held=False, browser="")
                pooling.update_pools(each)
        audit.record(course, viewer.user, "mark_shared", "Marked {place} as shared.", _described(place))
        return place

    require_unmarked()
    return Change(_following(list_affected_competitions(here), forget_holds) if browser else [], work)


def plan_unmark_shared_place(viewer: Viewer, place: SharedPlace) -> Change[None]:
    def work() -> None:
        template = "Took back the mark on {place}."
        audit.record(place.course, viewer.user, "unmark_shared", template, _described(place))
        for each in list_affected_competitions(viewer.competition):
            background_review.queue_whole_class(each)
        place.delete()

    return Change([f"“{place.name}” will count as evidence again."], work)


def _described(place: SharedPlace) -> str:
    return f"{place.network or 'a lab machine'} (“{place.name}”)"


def describe_exclusion(viewer: Viewer, entrants: list[Entrant]) -> list[str]:
    members = {student for entrant in entrants for student in pools.list_member_ids(entrant)}
    facts = grade_effects.read_facts(viewer.competition, viewer, members)
    said = grade_effects.describe_changes(facts, replace(facts, ranked=facts.ranked - members))
    staying = Entrant.objects.filter(
        ladder__in=[each.ladder_id for each in entrants], merged_into=None, excluded_at=None
    ).exclude(pk__in=[each.pk for each in entrants])
    if names := ", ".join(f"“{each.name}”" for each in staying.order_by("pk")):
        warning = (
            f"The linked accounts stay on the leaderboard as {names}. They keep their score, even if the "
            "disqualified account earned it. To take that score away, undo the link first."
        )
        return [warning, *said]
    return said


def _of_reinstating(viewer: Viewer, entrant: Entrant) -> list[str]:
    members = pools.list_member_ids(entrant)
    facts = grade_effects.read_facts(viewer.competition, viewer, members)
    return grade_effects.describe_changes(
        facts, replace(facts, ranked=facts.ranked | (facts.in_gradebook & {*members}))
    )


def _hold_again(ties: Ties, undone: Collection[Decision], reinstated: Entrant | None) -> None:
    ties.held += holds.filter_with_free_slot(
        ties.competition, decisions.list_unscored_uploads(ties.competition, undone, reinstated)
    )


def _dismiss(ties: Ties, kinds_of: dict[Link, set[str]]) -> None:
    for link, kinds in kinds_of.items():
        ties.links.setdefault(link.pair, link).dismissals[str(_NEXT)] = sorted(kinds)


def _following(competitions: Iterable[Competition], suppose: Callable[[Ties], None]) -> list[str]:
    """Who shares a ladder, and what becomes of held uploads, once each competition has followed the change."""
    said = []
    for competition in competitions:
        before, after = Ties(competition), Ties(competition)
        suppose(after)
        after.join_pools()
        prefix = "" if competition.course.is_lone else f"{competition}: "
        said += [prefix + each for each in (*_of_pools(before, after), *_of_holds(before, after))]
    return said


def _of_pools(before: Ties, after: Ties) -> list[str]:
    moved = [each for each, seat in after.seats.items() if before.seats.get(each, seat).ladder != seat.ladder]
    sizes = {each: len(after.pool_of(each)) - len(before.pool_of(each)) for each in after.pool_of(*moved)}
    waiting = [pair for pair in after.unions().keys() - before.unions().keys() if after.are_apart(pair)]
    students = before.competition.course.students

    def named(sentence: str, ids: Collection[int]) -> list[str]:
        return describe_students(sentence, {each.email: "" for each in students.filter(pk__in=ids)})

    return [
        *named(
            "From now on {} share one limit and one score, and one grade unless the roster tells them apart",
            [each for each, more in sizes.items() if more > 0],
        ),
        *named(
            "Unlinking gives each of {} a separate limit, score and grade",
            [each for each, more in sizes.items() if more < 0],
        ),
        *named("A case on {} opens, for you to decide", {each for pair in waiting for each in pair}),
    ]


def _of_holds(before: Ties, after: Ties) -> list[str]:
    fits = holds.decide_held_uploads(after, after.freed())
    held = {each: fits.get(each) for each in after.held}
    counts = {
        "on hold will be scored. A score that a student has seen cannot be taken back": sum(
            map(bool, held.values())
        ),
        "on hold will get no score": sum(held.get(each) is False for each in before.held),
        "will be on hold": sum(held[each] is None for each in held.keys() - {*before.held}),
    }
    return [f"{wording.count(count, 'submission')} {what}." for what, count in counts.items() if count]
