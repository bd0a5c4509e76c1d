"""Changing teams through the API."""

import pytest

from tests.support.course import team_up
from tests.support.terms import Term, lineup


@pytest.fixture
def term(organizer):
    return Term(by=organizer)


@pytest.fixture
def client(organizer, browser_of):
    return browser_of(organizer)


def post(client, url, **sent):
    return client.post(url, sent, "application/json").json()


def test_a_dry_run_shows_the_draw_that_its_seed_makes(term, client):
    term.add("hw").submit(term.user("ann"), 200)
    tried = post(client, term.api("teams/draw/?dry_run=true"), size=2, anew=True, seed=7)
    assert term.place("ann").team == "Red"
    done = post(client, term.api("teams/draw/"), size=2, anew=True, seed=7)
    assert tried["effects"] == done["effects"]
    assert done["waits"] == [each for each in done["effects"] if "nothing changes for ann@" in each] != []


def test_a_student_is_moved_to_a_team_to_none_and_back(term, client):
    hw = term.add("hw")

    def move(to):
        return post(client, hw.api("manage/moves/"), email="Bo@example.edu", to=to)

    assert [move(to)["code"] for to in ("back", "zed@example.edu")] == ["no_move", "unknown_person"]
    assert move("ed@example.edu")["is_done"]
    move("alone")
    assert lineup(hw) == ["ann", "bo", "cy di", "ed"]
    move("back")
    assert lineup(hw) == ["ann", "bo ed", "cy di"]


def test_a_merge_that_waits_is_listed_and_approved(term, client):
    hw = term.add("hw", uses_course_teams=False, max_team_size=2)
    for who, wrong in [("ann", 300), ("ann", 250), ("bo", 200)]:
        hw.submit(term.user(who), wrong)
    team_up(hw, term.user("ann"), term.user("bo"))
    (offer,) = client.get(hw.api("manage/merges/")).json()
    done = post(client, hw.api(f"manage/merges/{offer['id']}/"), approve=True)
    assert "bo@example.edu (1 to 0)" in " ".join(done["effects"])
    assert "ann bo" in lineup(hw)
