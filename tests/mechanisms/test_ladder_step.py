import math

import numpy as np
import pytest

from mechanisms import RULES, suggest_step
from mechanisms.metrics import get_metric

from .metrics.cases import SHAPES, make_case

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::DeprecationWarning", "error::FutureWarning"
)


def from_constant(metric, truth, **options):
    return suggest_step(metric, truth, metric.constant(truth, len(truth)), **options)


def test_accuracy_takes_half_the_baselines_error():
    assert from_constant(get_metric("accuracy"), (np.arange(209) < 84).astype(np.int8)) == 0.02


@pytest.mark.parametrize(("name", "classes"), SHAPES)
def test_a_constant_baseline_gives_a_step_near_half_a_real_models_error(name, classes):
    metric, truth, predicted = make_case(name, classes, rows=2_000)
    assert 0.2 < from_constant(metric, truth) / metric.score(truth, predicted).standard_error < 1.25


@pytest.mark.parametrize(("name", "classes"), SHAPES)
@pytest.mark.parametrize("rows", [4, 300])
def test_every_step_is_positive_with_one_digit(name, classes, rows):
    metric, truth, _ = make_case(name, classes, rows)
    for rule in RULES:
        step = from_constant(metric, truth, rule=rule)
        assert 0 < step == float(f"{step:.0e}") < math.inf


@pytest.mark.parametrize("name", ["log_loss", "brier"])
def test_balanced_classes_do_not_shrink_the_step(name):
    even, uneven = ((np.arange(1_000) < count).astype(np.int8) for count in (501, 400))
    assert from_constant(get_metric(name), even) >= from_constant(get_metric(name), uneven) / 2


def test_a_wild_baseline_is_ignored_and_a_strong_one_is_followed():
    metric, truth, predicted = make_case("rmse", rows=1_000)
    usual = from_constant(metric, truth)
    assert suggest_step(metric, truth, predicted * 1e6) == usual
    assert suggest_step(metric, truth, truth) == usual
    assert suggest_step(metric, truth, truth + (predicted - truth) / 100) < usual / 20


@pytest.mark.parametrize(("name", "truth"), [("accuracy", [1]), ("rmse", [3.0, 3.0]), ("auc", [1, 1])])
def test_a_degenerate_holdout_still_gets_a_step(name, truth):
    assert 0 < from_constant(get_metric(name), np.array(truth)) < 1


def test_the_published_rules_take_their_steps_from_n_and_k():
    metric, truth = get_metric("accuracy"), np.arange(10_000) % 2
    assert from_constant(metric, truth, rule="fixed_step", submissions=20) == 0.05
    assert from_constant(metric, truth, rule="fixed_step", submissions=50_000) == 0.06
    assert from_constant(metric, truth, rule="parameter_free") == 1 / 10_000
    with pytest.raises(ValueError, match="at least 1"):
        from_constant(metric, truth, submissions=0)
