from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
import time_machine
from django.db import IntegrityError
from django.utils import timezone
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from leaderboard.domain.core import periods, pools
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.submission_limit import get_quota
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import pseudonyms, team_invitations, team_moves, teams
from leaderboard.domain.scoring import ladders, public_facts
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.scoring.replay import Replay
from leaderboard.domain.workflows.verification import verify
from leaderboard.models import Participation
from tests.support.course import refused, team_up
from tests.support.routes import undone

WEEK = timedelta(days=7)


@pytest.fixture(autouse=True)
def _teams_of_three(course):
    course.set(max_team_size=3)


def test_a_team_has_one_row_one_ladder_and_what_both_have_spent(course, student, classmate):
    course.submit(student, 300)
    best = course.submit(classmate, 200)
    name = course.entrant(student).name
    assert team_up(course, student, classmate)
    ladder = course.entrant(classmate).ladder
    assert (ladder.leader, ladder.submissions, ladder.climbs) == (best, 2, 1)
    assert course.board() == [(1, name, 0.8)]
    with refused("quota_exceeded"):
        course.upload(student, 100)
    assert course.upload(student, 200) == best


def test_on_a_tie_the_earlier_leads_whatever_the_exact_scores(course, student, classmate):
    earlier = course.submit(classmate, 203)
    course.submit(student, 197)
    team_up(course, student, classmate)
    assert course.entrant(student).ladder.leader == earlier


def test_leaving_gives_a_copy_of_the_ladder_and_no_slot_until_the_next_week(course, student, classmate):
    team_up(course, student, classmate)
    course.submit(student, 200)
    teams.leave(course.competition, classmate)
    assert [score for _, _, score in course.board()] == [0.8, 0.8]
    assert [course.quota(student).remaining, course.quota(classmate).remaining] == [1, 0]
    assert not course.submit(classmate, 199, timezone.now() + WEEK).climbed
    assert course.part(classmate).former_memberships.count() == 2


def test_whoever_stays_behind_keeps_the_leavers_charges(course, student, classmate):
    course.submit(student, 300)
    course.submit(student, 200)
    team_up(course, student, classmate)
    teams.leave(course.competition, student)
    assert course.quota(classmate).remaining == 0


def test_merging_past_one_entrants_allowance_waits_for_an_organizer(course, organizer, student, classmate):
    course.set(opens_at=periods.get_period_at(course.competition, timezone.now()).start)
    for user, wrong in [(student, 300), (student, 250), (classmate, 200)]:
        course.submit(user, wrong)
    assert not team_up(course, student, classmate)
    assert len(course.board()) == 2
    offer = team_invitations.list_awaiting_approval(course.competition).get()
    assert "made 3 submissions, and one team is allowed 2" in offer.needs_approval_for
    team_invitations.decide(course.competition, offer.pk, True, by=organizer)
    assert len(course.board()) == 1
    assert course.competition.audit.filter(action="approve_merge", actor=organizer).exists()


def test_merging_past_this_weeks_limit_waits_for_an_organizer(course, student, classmate):
    for user, wrong in [(student, 300), (student, 250), (classmate, 200)]:
        course.submit(user, wrong)
    assert not team_up(course, student, classmate)
    assert (
        "3 submissions this week"
        in team_invitations.list_awaiting_approval(course.competition).get().needs_approval_for
    )


def test_an_extension_does_not_spread_without_an_organizer(course, student, classmate):
    course.set(deadline=timezone.now() + WEEK)
    adjustments.extend(course.entrant(student), timezone.now() + 2 * WEEK, by=None)
    assert not team_up(course, student, classmate)


def test_only_the_invited_can_accept(course, student, classmate):
    offer = team_invitations.invite(course.competition, student, course.entrant(classmate).name.upper())
    for user in (student, course.enroll("third")):
        with refused("not_found"):
            team_invitations.accept(course.competition, user, offer.pk)


def test_the_size_cap_is_checked_again_on_accepting(course, student, classmate):
    course.set(max_team_size=2)
    third = course.enroll("third")
    offer = team_invitations.invite(course.competition, student, course.entrant(third).name)
    team_up(course, student, classmate)
    with refused("team_too_large"):
        team_invitations.accept(course.competition, third, offer.pk)


def test_after_the_merge_deadline_only_an_organizer_changes_a_team(course, organizer, student, classmate):
    team_up(course, student, classmate)
    course.set(merge_deadline=timezone.now())
    with refused("teams_frozen"):
        team_up(course, student, course.enroll("third"))
    with refused("teams_frozen"):
        teams.leave(course.competition, student)
    team_moves.plan_move(course.competition, course.student(student), None, by=organizer).apply()
    assert course.entrant(student) != course.entrant(classmate)


def test_staff_the_excluded_and_those_with_a_queued_upload_cannot_team_up(
    course, assistant, student, classmate
):
    course.enroll("assistant")
    with refused("team_locked"):
        team_up(course, student, assistant)
    course.upload(classmate, 200)
    with refused("uploads_pending"):
        team_up(course, student, classmate)
    adjustments.exclude(course.entrant(classmate), "Copied", by=None)
    with refused("team_locked"):
        team_up(course, student, classmate)


def test_the_database_keeps_a_person_to_one_team(course, student, classmate):
    with pytest.raises(IntegrityError):
        Participation.objects.create(
            competition=course.competition, student=course.student(student), entrant=course.entrant(classmate)
        )


@pytest.mark.parametrize("rolling", [False, True])
@pytest.mark.slow
def test_no_sequence_of_team_changes_yields_a_fresh_slot_or_ladder(course, rolling):
    course.set(is_rolling=rolling)
    people, happened = [course.enroll(name) for name in "abc"], set()
    competition, someone = course.competition, st.sampled_from(people)

    def positions():
        entrants = {user: course.entrant(user) for user in people}
        slots = {
            entrant: get_quota(competition, entrant, timezone.now()).regular
            for entrant in set(entrants.values())
        }
        return {user: (slots[entrant], entrant) for user, entrant in entrants.items()}

    def slots_in_class(found):
        return sum({entrant: slots for slots, entrant in found.values()}.values())

    class Class(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.stack = ExitStack()
            self.stack.enter_context(undone())
            self.clock = self.stack.enter_context(time_machine.travel(datetime(2099, 1, 5, tzinfo=UTC)))

        @rule(user=someone, wrong=st.integers(50, 450))
        def submit(self, user, wrong):
            with suppress(Refusal):
                course.submit(user, wrong)
                happened.add("submit")

        @rule(days=st.sampled_from([2, 7]))
        def wait(self, days):
            self.clock.shift(timedelta(days=days))

        @rule(pair=st.sampled_from(list(permutations(people, 2))))
        def merge_or_leave(self, pair):
            if course.entrant(pair[0]) == course.entrant(pair[1]):
                self.change("leave", lambda: teams.leave(competition, pair[0]))
            else:
                self.change("merge", lambda: team_up(course, *pair))

        def change(self, name, action):
            before = positions()
            old = {user: Position.from_row(entrant.ladder).state for user, (_, entrant) in before.items()}
            try:
                action()
            except Refusal:
                return
            happened.add(name)
            after = positions()
            assert slots_in_class(after) <= slots_in_class(before)
            for user, (_, entrant) in after.items():
                new = Position.from_row(entrant.ladder).state
                assert new.release >= old[user].release
                assert new.submissions >= old[user].submissions
                assert new.climbs >= old[user].climbs
                own = set(pools.list_submissions(competition, [course.student(user).pk]))
                assert own == set(pools.list_submissions(competition, pools.list_member_ids(entrant)))

        def teardown(self):
            with self.stack:
                replay = Replay(competition, Judge(competition, public_facts.get_holdout(competition)))
                for ladder in {course.entrant(user).ladder for user in people}:
                    assert replay.position(ladder.pk) == Position.from_row(ladder)

    quick = {"max_examples": 5, "stateful_step_count": 14, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(
        Class, settings=settings(derandomize=True, database=None, deadline=None, **quick)
    )
    assert happened == {"submit", "merge", "leave"}


def test_leaving_and_returning_counts_no_submission_twice(
    course, student, classmate, django_assert_max_num_queries
):
    rounds = 8
    course.submit(student, 200)
    for _ in range(rounds):
        team_up(course, student, classmate)
        teams.leave(course.competition, classmate)
    competition, ladder = course.competition, course.entrant(classmate).ladder
    assert ladder.submissions == 1
    replay = Replay(competition, Judge(competition, ladder.holdout))
    with django_assert_max_num_queries(3 * rounds):
        assert replay.position(ladder.pk) == ladders.Position.from_row(ladder)


def test_a_merge_that_format_1_counted_twice_still_verifies(course, student, classmate, monkeypatch):
    course.submit(student, 200)
    team_up(course, student, classmate)
    teams.leave(course.competition, classmate)
    with monkeypatch.context() as patch:
        patch.setattr(ladders, "count_shared_submissions", lambda *_: 0)
        team_up(course, student, classmate)
    assert course.entrant(student).ladder.submissions == 2
    assert verify(course.competition).problems == []


@pytest.mark.parametrize("team_name", ["Bob", "Owls"])
@pytest.mark.parametrize("leaver", [0, 1])
def test_each_gets_their_name_back_on_a_leave_and_is_told(course, student, classmate, leaver, team_name):
    both = student, classmate
    for user, name in zip(both, ["Bob", "Cat"], strict=True):
        pseudonyms.rename(course.competition, user, name)
    course.submit(student, 200)
    team_up(course, student, classmate)
    pseudonyms.rename(course.competition, classmate, team_name)
    teams.leave(course.competition, both[leaver])
    assert [course.entrant(user).name for user in both] == ["Bob", "Cat"]
    assert sorted(name for _, name, _ in course.board()) == ["Bob", "Cat"]
    assert "You have left" in course.part(both[leaver]).team_notice
    assert "A member has left" in course.part(both[1 - leaver]).team_notice


def test_a_team_gives_up_a_leavers_name_even_if_its_own_are_taken(course, student, classmate):
    names = [course.entrant(user).name for user in (student, classmate)]
    team_up(course, student, classmate)
    pseudonyms.rename(course.competition, course.enroll("third"), names[1])
    teams.leave(course.competition, student)
    assert course.entrant(student).name == names[0]
    assert course.entrant(classmate).name not in names


def test_a_declined_invitation_or_merge_is_told(course, student, classmate):
    offer = team_invitations.invite(course.competition, student, course.entrant(classmate).name)
    team_invitations.withdraw(course.competition, classmate, offer.pk)
    assert "was declined" in course.part(student).team_notice
    for user, wrong in [(student, 300), (student, 250), (classmate, 200)]:
        course.submit(user, wrong)
    team_up(course, student, classmate)
    offer = team_invitations.list_awaiting_approval(course.competition).get()
    team_invitations.decide(course.competition, offer.pk, False, by=None)
    assert all("organizer has declined" in course.part(user).team_notice for user in (student, classmate))
