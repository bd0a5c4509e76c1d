from itertools import pairwise
from unittest import mock

import numpy as np
import pytest

from mechanisms.metrics import Metric

from .cases import SHAPES, make_case, make_predictions


@pytest.mark.parametrize(("name", "classes"), SHAPES)
def test_errors_are_within_a_tenth_of_a_paired_bootstrap(name, classes):
    metric, truth, first = make_case(name, classes, rows=1_000)
    rng = np.random.default_rng(1)
    second = first.copy()
    second[:400] = make_predictions(metric, rng, truth, skill=1)[:400]
    resamples = rng.integers(1_000, size=(400, 1_000))
    values = np.array([[metric.value(truth[r], model[r]) for model in (first, second)] for r in resamples])
    one, other = metric.score(truth, first), metric.score(truth, second)
    assert one.standard_error == pytest.approx(values[:, 0].std(), rel=0.1)
    assert one.paired_error(other) == pytest.approx(np.diff(values).std(), rel=0.1)


@pytest.mark.parametrize(("name", "classes"), SHAPES)
def test_an_influence_is_the_effect_of_one_more_copy_of_the_row(name, classes):
    metric, truth, predicted = make_case(name, classes, rows=24)
    predicted[12:] = predicted[:12]  # ties
    score, many = metric.score(truth, predicted), np.tile(np.arange(24), 100)
    longer = (np.append(many, row) for row in range(24))
    effects = [(metric.value(truth[rows], predicted[rows]) - score.value) * len(rows) for rows in longer]
    assert score.influence == pytest.approx(effects, abs=0.02 * np.abs(effects).max())


@pytest.mark.parametrize("name", ["rmse", "rmsle", "r2", "mcc", "qwk", "macro_f1"])
def test_a_perfect_prediction_has_no_error(name):
    metric, truth, _ = make_case(name)
    assert metric.score(truth, truth).standard_error == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("rows", [150, 1_000, 5_000, 40_000])
def test_blocks_pair_scores_that_were_computed_apart(rows):
    metric, truth, first = make_case("mae", rows=rows)
    models = first + np.random.default_rng(1).normal(0, 0.1, (20, rows))
    exact, drawn = (
        [score(metric, truth, each) for each in models] for score in (type(metric).score, Metric.score)
    )
    assert drawn[0].value == pytest.approx(exact[0].value)
    errors = [np.mean([one.paired_error(other) for one, other in pairwise(each)]) for each in (exact, drawn)]
    assert errors[1] == pytest.approx(errors[0], rel=0.1)


def test_blocks_without_a_value_are_left_out():
    metric, _, predicted = make_case("auc", rows=40)
    one_positive = (np.arange(40) == predicted.argsort()[20]).astype(int)
    assert 0 < Metric.score(metric, one_positive, predicted).standard_error < 0.2


def test_blocks_cost_one_more_value_on_many_rows_and_are_right_on_average():
    metric, truth, _ = make_case("mae", rows=20_000)
    models = truth + np.random.default_rng(1).normal(size=(30, len(truth)))
    ratios = [
        Metric.score(metric, truth, each).standard_error / metric.score(truth, each).standard_error
        for each in models
    ]
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)
    with mock.patch.object(metric, "value", wraps=metric.value) as value:
        Metric.score(metric, truth, models[0])
    assert sum(len(call.args[0]) for call in value.call_args_list) == 2 * len(truth)
