"""Teams that staff assign, and what a move does in each competition."""

from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.domain.core import pools
from leaderboard.domain.ending import results
from leaderboard.domain.people import assigned_teams, merge_offers, team_plans, teams
from leaderboard.domain.scoring import ladders, scorer, standings
from leaderboard.domain.setup import competitions
from leaderboard.domain.workflows import recovery
from leaderboard.domain.workflows.verification import verify
from tests.support.course import refused
from tests.support.ending import reveal
from tests.support.terms import Term


@pytest.fixture
def term(organizer):
    return Term(by=organizer)


def lineup(course):
    found = {}
    for entrant, address in course.competition.participations.entered().values_list(
        "entrant", "student__email"
    ):
        found.setdefault(entrant, []).append(address.partition("@")[0])
    return sorted(" ".join(sorted(people)) for people in found.values())


def test_each_competition_has_the_courses_teams_or_none_or_the_students_own(term):
    assigned, alone = term.add("assigned"), term.add("alone", uses_course_teams=False)
    own = term.add("own", uses_course_teams=False, max_team_size=2)
    assert lineup(assigned) == ["ann bo", "cy di", "ed"]
    assert lineup(alone) == lineup(own) == ["ann", "bo", "cy", "di", "ed"]
    merge_offers.invite(own.competition, term.user("ann"), own.entrant(term.user("ed")).name)
    with refused("teams_assigned"):
        merge_offers.invite(assigned.competition, term.user("ed"), assigned.entrant(term.user("ann")).name)
    with refused("teams_assigned"):
        teams.leave(assigned.competition, term.user("ann"))


def test_a_move_yields_no_fresh_slot_and_loses_no_score(term):
    homework = term.add("hw")
    ann, bo, cy = map(term.user, ["ann", "bo", "cy"])
    homework.submit(ann, 200)
    homework.submit(bo, 300)
    assert term.move(bo="blue") == []
    assert (lineup(homework), term.place("bo").team) == (["ann", "bo cy di", "ed"], "Blue")
    assert [homework.quota(each).remaining for each in (ann, bo, cy)] == [0, 0, 0]
    assert [score for _, _, score in homework.board()] == [0.8, 0.8]


def test_moving_those_who_have_sent_nothing_costs_nobody_a_slot(term):
    homework = term.add("hw")
    term.move(bo="", ed="Red", cy="Green")
    assert lineup(homework) == ["ann ed", "bo", "cy", "di"]
    assert {homework.quota(term.user(each)).remaining for each in ("ann", "bo", "cy", "di", "ed")} == {2}


def test_moving_to_and_fro_counts_no_submission_twice(term):
    homework = term.add("hw")
    homework.submit(term.user("ann"), 200)
    homework.submit(term.user("cy"), 300)
    for _ in range(3):
        term.move(bo="Blue", di="Red")
        term.move(bo="Red", di="Blue")
    assert [row.submissions for row in standings.page(homework.competition, 1).rows] == [2, 2]
    assert verify(homework.competition).problems == []


def test_a_merge_that_format_1_counted_twice_still_verifies(term, monkeypatch):
    homework = term.add("hw")
    homework.submit(term.user("ann"), 200)
    term.move(bo="")
    with monkeypatch.context() as patch:
        patch.setattr(ladders, "in_common", lambda *_: 0)
        term.move(bo="Red")
    assert homework.entrant(term.user("bo")).ladder.submissions == 2
    assert verify(homework.competition).problems == []


def test_a_part_of_a_team_that_must_wait_holds_up_no_other(term):
    homework = term.add("hw")
    homework.upload(term.user("ann"), 200)
    homework.submit(term.user("ed"), 300)
    term.move(cy="Red", di="Red", ed="Red")
    assert lineup(homework) == ["ann bo", "cy di ed"]


def test_a_move_waits_for_an_upload_to_be_scored(term):
    homework = term.add("hw")
    queued = homework.upload(term.user("ann"), 200)
    (wait,) = term.move(bo="Blue")
    assert "not scored yet" in wait
    assert lineup(homework) == ["ann bo", "cy di", "ed"]
    scorer.score_queued(queued.entrant_id)
    recovery.sweep()
    assert (lineup(homework), homework.competition.teams_lag) == (["ann", "bo cy di", "ed"], False)


def test_a_move_reaches_no_competition_that_is_revealed_or_frozen(term):
    over, frozen, running = map(term.add, ["over", "frozen", "running"])
    over.submit(term.user("ann"), 200)
    reveal(over)
    before = results.final(over.competition)
    frozen.set(merge_deadline=timezone.now() - timedelta(hours=1))
    term.move(bo="Blue")
    assert results.final(over.competition) == before
    assert lineup(over) == lineup(frozen) == ["ann bo", "cy di", "ed"]
    assert lineup(running) == ["ann", "bo cy di", "ed"]
    assert assigned_teams.frozen(term.course) == [frozen.competition]


def test_a_competition_can_take_up_the_teams_and_give_them_up(term):
    homework = term.add("hw", uses_course_teams=False)
    homework.submit(term.user("ann"), 200)
    competitions.update(homework.competition, {"uses_course_teams": True}, by=None)
    assert lineup(homework) == ["ann bo", "cy di", "ed"]
    competitions.update(homework.competition, {"uses_course_teams": False}, by=None)
    assert lineup(homework) == ["ann", "bo", "cy", "di", "ed"]
    assert homework.quota(term.user("ann")).remaining <= 1


def test_an_add_and_a_drop_reach_every_competition_until_its_reveal(term):
    over, running = term.add("over"), term.add("running")
    over.submit(term.user("cy"), 200)
    reveal(over)
    term.take({"ann": ("A", "Red"), "bo": ("A", "Red"), "di": ("B", "Blue"), "flo": ("B", "Blue")}, drop=True)
    assert pools.entrant_of(over.competition, term.user("flo")) is None
    assert running.entrant(term.user("flo")) == running.entrant(term.user("di"))
    assert (
        over.competition.participations.dropped().count(),
        running.competition.participations.dropped().count(),
    ) == (0, 2)
    assert [len(row.people) for row in results.final(over.competition)] == [2]


CANVAS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Sample, Ann",101,0007,ann,A,Owls,55,
"Sample, Bo",102,,b.sample,A,Owls,55,
"Sample, Cy",103,,cy@example.edu,B,,,
"""
MOODLE = """Grouping,Group,"First name","Last name","Email address"
Project,Owls,Ann,Sample,ann@example.edu
Project,Owls,Bo,Sample,BO@example.edu
Project,Larks,,,
Project,Owls,Organizer,Sample,organizer@example.edu
"Not in a group","No group",Cy,Sample,cy@example.edu
"""


@pytest.mark.parametrize(
    "text", [CANVAS, MOODLE, "Team;E-mail\nOwls;ann@example.edu\nOwls;bo@example.edu\n;cy@example.edu"]
)
def test_a_group_export_is_matched_by_address_login_or_id(term, text):
    term.course.roster.filter(email="bo@example.edu").update(
        identifiers={"Student": "Sample, Bo", "ID": "102"}
    )
    plan = team_plans.from_file(term.course, text.encode())
    assert {place.email[:2]: team for place, team in plan.items()} == {"an": "Owls", "bo": "Owls", "cy": ""}


def test_a_faulty_list_of_teams_is_refused_whole_with_its_lines(term):
    term.course.roster.filter(email="bo@example.edu").update(identifiers={"ID number": "77"})
    rows = ["ann@example.edu,,A", "zed@example.edu,,A", "ann@example.edu,,B", "cy@example.edu,77,A"]
    with refused("bad_file") as raised:
        team_plans.from_file(term.course, "\n".join(["Email,ID number,Team", *rows]).encode())
    assert [problem.line for problem in raised.value.problems] == [3, 4, 5]
    with refused("bad_file") as raised:
        team_plans.from_file(term.course, b"Email,Name\nann@example.edu,Ann\n")
    assert '"Team"' in str(raised.value)


def test_a_draw_keeps_within_sections_and_is_even(organizer):
    term = Term(by=organizer, people={f"p{n}": ("AB"[n < 7], "Team 1" if n == 16 else "") for n in range(17)})
    plan = team_plans.drawn(term.course, 3, anew=False, seed=1)
    drawn = {team: [place.section for place, to in plan.items() if to == team] for team in plan.values()}
    assert sorted(map("".join, drawn.values())) == ["AAA", "AAA", "AAA", "BB", "BB", "BBB"]
    assert "Team 1" not in drawn
    assert (
        plan
        == team_plans.drawn(term.course, 3, anew=False, seed=1)
        != team_plans.drawn(term.course, 3, anew=False, seed=2)
    )
    assert len(team_plans.drawn(term.course, 3, anew=True, seed=1)) == 17
