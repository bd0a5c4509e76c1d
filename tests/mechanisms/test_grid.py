import numpy as np
import pytest

from mechanisms import Band, Grid, suggest_grid
from mechanisms.choose_step import taper
from mechanisms.metrics import get_metric
from tests.mechanisms.metrics.cases import SHAPES, make_case

GRID = Grid(0.008, 1.0, (Band(0.2, 0.005), Band(0.03, 0.002), Band(0.008, 0.001)))


@pytest.mark.parametrize(
    ("score", "step", "release"),
    [
        (0.603, 0.008, 0.6),
        (0.799, 0.008, 0.8),
        (0.8, 0.005, 0.8),
        (0.9371, 0.005, 0.935),
        (0.97, 0.002, 0.97),
        (0.9769, 0.002, 0.976),
        (0.9971, 0.001, 0.997),
        (1.0, 0.001, 1.0),
    ],
)
def test_a_score_is_rounded_with_the_step_in_force_there(score, step, release):
    assert (GRID.step_at(score), GRID.round(score, higher_is_better=True)) == (step, release)


def test_half_way_goes_to_the_better_point():
    assert GRID.round(0.977, higher_is_better=True) == 0.978
    assert GRID.round(0.977, higher_is_better=False) == 0.976


def test_a_perfect_score_is_released_as_it_is_whatever_the_step():
    assert Grid(0.006).round(1.0) == 1.002
    assert Grid(0.006, 1.0).round(1.0) == Grid(0.003, 1.0).round(1.0) == 1.0


@pytest.mark.parametrize("step", [0.07, 0.03, 0.009, 0.006, 0.0125])
@pytest.mark.parametrize("perfect", [0.0, 1.0])
def test_rounding_keeps_order_stays_near_and_lands_on_few_points(step, perfect):
    grid = taper(step, baseline=0.45, perfect=perfect, limit=0.0005)
    scores = np.linspace(0, 1, 3001)
    releases = [grid.round(score, higher_is_better=bool(perfect)) for score in scores]
    assert releases == sorted(releases)
    assert all(
        abs(new - old) <= grid.step_at(old) * 0.5001 for old, new in zip(scores, releases, strict=True)
    )
    points = set(releases)
    assert all(grid.round(point) == point for point in points)
    assert len(points) <= grid.size() <= len(points) + 5 * (len(grid.bands) + 1)


def test_the_grid_of_a_thousand_rows_ends_at_one_row():
    assert suggest_grid(get_metric("accuracy"), np.arange(1000) % 2, np.zeros(1000, int)) == Grid(
        0.008, 1.0, (Band(0.2, 0.005), Band(0.04, 0.002), Band(0.02, 0.001))
    )


def test_a_grid_tells_only_the_first_digit_of_the_number_of_rows():
    accuracy = get_metric("accuracy")
    grids = {
        suggest_grid(accuracy, np.arange(n) % 2, np.zeros(n, int), step=0.008) for n in (998, 1000, 1002)
    }
    assert len(grids) == 1


def test_a_grid_tells_no_more_of_the_baseline_than_its_release():
    grids = {taper(0.008, baseline=baseline, perfect=1.0) for baseline in np.linspace(0.6121, 0.6199, 50)}
    assert len(grids) == 1


@pytest.mark.parametrize(("name", "classes"), SHAPES)
def test_every_metric_gets_finer_steps_under_the_tapered_rule_alone(name, classes):
    metric, truth, _ = make_case(name, classes, rows=2000)
    given = metric, truth, metric.constant(truth, len(truth))
    grid = suggest_grid(*given)
    assert grid.step_at(metric.perfect) <= grid.step / 4
    assert suggest_grid(*given, rule="even_step") == Grid(grid.step)


def test_a_metric_that_names_no_perfect_score_keeps_an_even_grid():
    metric, truth, predicted = make_case("mae")
    metric.perfect = None
    assert suggest_grid(metric, truth, predicted, step=0.5) == Grid(0.5)


@pytest.mark.parametrize("baseline", [1.0, 0.9999, float("nan")])
def test_a_baseline_with_no_room_above_it_gets_no_bands(baseline):
    assert taper(0.01, baseline=baseline, perfect=1.0) == Grid(0.01, 1.0)


@pytest.mark.parametrize(
    ("perfect", "bands"),
    [
        (None, [(0.1, 0.005)]),
        (float("nan"), []),
        (1.0, [(0.1, 0.02)]),
        (1.0, [(0.1, 0.005), (0.2, 0.002)]),
        (1.0, [(0.1, 0.0)]),
    ],
)
def test_a_grid_that_makes_no_sense_is_refused(perfect, bands):
    with pytest.raises(ValueError, match="must be"):
        Grid(0.01, perfect, tuple(Band(*band) for band in bands))
