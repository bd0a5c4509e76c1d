"""Assigned teams that change while someone is dropped, or change again and again."""

import pytest

from leaderboard.domain.people import roster
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.scoring.replay import Replay
from tests.support.terms import CLASS, Term


@pytest.fixture
def term(organizer):
    return Term(by=organizer)


def test_one_who_is_now_in_no_team_does_not_stay_in_their_old_one(term):
    birds = term.add("birds", uses_course_teams=True)
    birds.submit(term.user("ann"), 200)
    roster.drop(term.place("bo"), by=None)
    term.move(bo="")
    roster.restore(term.place("bo"), by=None)
    assert birds.entrant(term.user("bo")) != birds.entrant(term.user("ann"))


def test_an_import_takes_nobody_through_a_team_that_it_does_not_put_them_in(term):
    birds = term.add("birds", uses_course_teams=True)
    own = birds.submit(term.user("ann"), 200)
    birds.submit(term.user("cy"), 100)
    for handle in ("ann", "bo"):
        roster.drop(term.place(handle), by=None)
    term.take(CLASS | {"ann": ("A", "Blue")})
    assert birds.entrant(term.user("ann")) == birds.entrant(term.user("cy"))
    assert [final.submission for final in birds.competition.finals.filter(student=term.place("bo"))] == [own]


def test_replaying_a_team_that_has_often_changed_reads_each_change_once(term, django_assert_max_num_queries):
    birds, rounds = term.add("birds", uses_course_teams=True), 8
    birds.submit(term.user("ann"), 200)
    for _ in range(rounds):
        term.move(bo=""), term.move(bo="Red")
    competition, ladder = birds.competition, birds.entrant(term.user("bo")).ladder
    replay = Replay(competition, Judge(competition, ladder.holdout))
    with django_assert_max_num_queries(3 * rounds):
        assert replay.position(ladder.pk) == Position.of(ladder)
