"""A competition on a tapered grid, from creation to the board."""

import pytest

from leaderboard import wording
from leaderboard.domain.scoring import explanations, public_facts
from leaderboard.domain.setup import benchmarks, holdouts, rescoring
from mechanisms import Band, Grid
from tests.support.course import Course
from tests.support.sheets import LABELS, predictions, solution

GRID = Grid(0.008, 1.0, (Band(0.2, 0.005), Band(0.03, 0.002), Band(0.02, 0.001)))


@pytest.fixture
def course(db, organizer):
    return Course(rule="tapered", limit=9, by=organizer)


def test_small_gains_climb_near_a_perfect_score_but_one_row_never_does(course, student):
    sent = [course.submit(student, misses) for misses in (63, 59, 28, 25, 4, 3, 0)]
    assert [each.released_score for each in sent] == [0.935, 0.935, 0.972, 0.976, 0.996, 0.996, 1.0]
    assert [each.least_gain for each in sent] == [0.008, 0.005, 0.005, 0.002, 0.002, 0.001, 0.001]
    assert "0.002" in explanations.explain(sent[2]).reason


def test_benchmarks_lie_on_the_same_grid(course):
    assert benchmarks.add(course.competition, "Forest", predictions(3), by=None).release == 0.997


def test_the_grid_is_published(course, student, organizer, browser_of):
    shown = browser_of(student).get(course.api()).json()
    assert (
        Grid(shown["step"], shown["perfect_score"], tuple(Band(**band) for band in shown["finer_steps"]))
        == GRID
    )
    assert "<td>0.970</td><td>0.002</td>" in browser_of(organizer).get(course.url("manage/scoring/")).text


def test_another_rule_or_step_makes_the_grid_again(course):
    holdouts.plan_change_rule(course.competition, "even_step", None, by=None).apply()
    assert course.competition.grid == Grid(0.008)
    holdouts.plan_change_rule(course.competition, "tapered", 0.002, by=None).apply()
    assert course.competition.grid == Grid(0.002, 1.0, (Band(0.1, 0.001),))


def test_a_corrected_solution_moves_the_baseline_but_not_the_grid(course, student):
    course.submit(student, 200)
    prepared = rescoring.prepare(course.competition, solution([*LABELS[:200], *[0] * 800, *LABELS[1000:]]))
    rescoring.begin(course.competition, prepared, "We fixed it.", grant_slot=False, by=None)
    assert public_facts.get_holdout(course.competition).baseline_release == 0.92
    assert public_facts.build_rule(course.competition).grid == GRID


def test_scores_are_written_with_the_digits_of_the_step_in_force():
    grid = Grid(0.01, 1.0, (Band(0.01, 0.00005),))
    assert [wording.score(each, grid) for each in (0.9, 0.998, 0.99985)] == ["0.90", "0.99800", "0.99985"]
    assert [wording.exact(each, grid) for each in (0.9, 0.99987654)] == ["0.9000", "0.9998765"]
    assert wording.gain(grid.step_at(1.0)) == "0.00005"


@pytest.mark.parametrize("beyond", [-1e-7, 0, 1e-10, 1e-7])
def test_pages_and_the_client_find_the_ladders_step_at_each_bands_edge(beyond):
    edges = [1 - band.within - beyond for band in GRID.bands]
    assert [wording.step_at(GRID, each) for each in edges] == [GRID.step_at(each) for each in edges]
