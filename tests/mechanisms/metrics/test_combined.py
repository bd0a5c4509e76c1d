"""Parameters, several columns, weights, groups, and metrics in Kaggle's form."""

import math

import numpy as np
import pytest
from sklearn import metrics as sk

from mechanisms import suggest_step
from mechanisms.metrics import Annotated, Choice, KaggleMetric, Kind, Target, annotate, get_metric
from mechanisms.metrics.regression import MeanAbsoluteError

from .cases import SHAPES, make_case, make_predictions, scikit_learn

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::DeprecationWarning", "error::FutureWarning"
)


@pytest.mark.parametrize(("name", "classes"), SHAPES)
def test_weights_count_as_in_scikit_learn_and_influences_follow(name, classes):
    metric, truth, predicted = make_case(name, classes, rows=30)
    predicted[20:] = predicted[:10]  # ties
    weights = np.random.default_rng(0).choice([0, 1, 1, 3, 7], 30)
    weights[:4] = 2
    weighted, rows = Annotated(metric), annotate(truth, weights=weights / 10)
    score = weighted.score(rows, predicted)
    assert score.value == pytest.approx(
        scikit_learn(metric, truth, predicted, sample_weight=weights), abs=1e-9
    )
    nudged = (annotate(truth, weights=weights * (1 + 1e-6 * (np.arange(30) == row))) for row in range(30))
    effects = [(weighted.value(each, predicted) - score.value) * 30e6 for each in nudged]
    assert score.influence == pytest.approx(effects, abs=1e-3 * np.abs(effects).max())


@pytest.mark.parametrize("name", ["accuracy", "macro_f1", "auc", "rmse", "spearman"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_errors_are_within_a_tenth_of_a_bootstrap_of_groups(name, is_weighted):
    metric, truth, first = make_case(name, rows=300)
    rng = np.random.default_rng(1)
    second, groups = (
        make_predictions(metric, rng, truth, skill=1),
        np.repeat(np.arange(300), rng.integers(1, 7, 300)),
    )
    weights = rng.uniform(0.5, 3, len(groups)) if is_weighted else None
    rows, models = annotate(truth[groups], weights=weights, groups=groups), (first[groups], second[groups])
    metric, places = Annotated(metric), np.arange(len(groups))
    resamples = (places.repeat(rng.multinomial(300, [1 / 300] * 300)[groups]) for _ in range(400))
    values = np.array([[metric.value(rows[r], model[r]) for model in models] for r in resamples])
    one, other = (metric.score(rows, model) for model in models)
    assert one.standard_error == pytest.approx(values[:, 0].std(), rel=0.1)
    assert one.paired_error(other) == pytest.approx(np.diff(values).std(), rel=0.1)


def test_copies_of_a_row_in_one_group_shrink_neither_the_error_nor_the_step():
    metric, truth, predicted = make_case("auc", rows=500)
    copies = np.repeat(np.arange(500), 10)
    grouped, rows = Annotated(metric), annotate(truth[copies], groups=copies)
    error = grouped.score(rows, predicted[copies]).standard_error
    assert error == pytest.approx(metric.score(truth, predicted).standard_error)
    step = suggest_step(metric, truth, metric.constant(truth, 500))
    assert suggest_step(grouped, rows, grouped.constant(rows, 5000)) == pytest.approx(step, rel=0.3)


def test_the_baseline_follows_the_weights():
    weights = np.array([1.0, 1, 8])
    assert Annotated(get_metric("accuracy")).best_guess(annotate(np.array([0, 0, 1]), weights=weights)) == 1
    mean = Annotated(get_metric("rmse")).best_guess(annotate(np.array([0.0, 10, 20]), weights=weights))
    assert mean == pytest.approx(17, rel=1e-4)


def test_several_columns_give_the_mean_of_their_metrics():
    (auc, sick, risk), (r2, age, guess) = make_case("auc"), make_case("r2")
    metric = Choice(("auc", "r2")).build([Target("sick", ("0", "1")), Target("age")])
    score = metric.score(np.column_stack([sick, age]), np.column_stack([risk, guess]))
    assert score.value == pytest.approx((sk.roc_auc_score(sick, risk) + sk.r2_score(age, guess)) / 2)
    assert score.influence == pytest.approx(
        (auc.score(sick, risk).influence + r2.score(age, guess).influence) / 2
    )


def test_a_choice_is_named_with_its_parameters():
    assert Choice(("top_k_accuracy",)).title == "Top-5 accuracy"
    assert Choice(("pinball",), {"quantile": 0.9}).title == "Pinball loss at 0.9"
    assert Choice(("auc", "auc", "r2")).title == "ROC AUC and R², averaged over 3 columns"


@pytest.mark.parametrize(
    ("names", "parameters", "message"),
    [
        (("auc", "rmse"), {}, "point the same way"),
        (("accuracy",), {"k": 5}, "has no k"),
        (("map_at_k",), {"k": 2.5}, "whole number from 1 to 1,000"),
        (("pinball",), {"quantile": math.nan}, "from 0.001 to 0.999"),
    ],
)
def test_a_choice_that_does_not_fit_is_explained(names, parameters, message):
    with pytest.raises(ValueError, match=message):
        Choice(names, parameters)


def test_a_subclass_with_a_value_of_its_own_does_not_inherit_weights():
    class Doubled(MeanAbsoluteError):
        def value(self, truth, predicted):
            return 2 * super().value(truth, predicted)

    assert (MeanAbsoluteError().takes_weights, Doubled().takes_weights) == (True, False)


def in_kaggles_form(kind, function, *targets):
    def score(solution, submission, row_id_column_name):
        del solution[row_id_column_name], submission[row_id_column_name]
        return function(solution, submission)

    facts = {"name": "own", "title": "Own", "kind": kind, "higher_is_better": False, "function": score}
    metric = type("Own", (KaggleMetric,), facts)(classes=len(targets[0].classes))
    metric.targets = targets
    return metric


@pytest.mark.parametrize(
    ("kind", "classes", "truth", "predicted", "frames"),
    [
        (Kind.LABELS, ("3", "7"), [1], [0], ({"y": [7]}, {"y": [3]})),
        (Kind.PROBABILITIES, ("no", "yes"), [1], [0.2], ({"y": [1]}, {"y": [0.2]})),
        (
            Kind.SCORES,
            tuple("abc"),
            [2],
            [[4, 5, 6]],
            ({"a": [0], "b": [0], "c": [1]}, {"a": [4], "b": [5], "c": [6]}),
        ),
        (Kind.TEXT, (), [b"007"], ["é".encode()], ({"y": ["007"]}, {"y": ["é"]})),
        (Kind.SETS, (), [[b"a", b"b"]], [[b"c", b""]], ({"y": ["a b"]}, {"y": ["c"]})),
        (Kind.MASKS, (), [[1, 3, 0, 0]], [[0, 0]], ({"y": ["1 3"]}, {"y": [""]})),
    ],
)
def test_kaggles_form_gets_the_frames_that_it_expects(kind, classes, truth, predicted, frames):
    metric = in_kaggles_form(
        kind, lambda *both: frames == tuple(each.to_dict("list") for each in both), Target("y", classes)
    )
    assert metric.value(np.array(truth), np.array(predicted)) == 1


def test_kaggles_form_has_errors_by_group_and_no_value_where_it_raises():
    mae, truth, predicted = make_case("mae", rows=120)
    metric = in_kaggles_form(Kind.NUMBERS, lambda right, given: abs(right.y - given.y).mean(), Target("y"))
    copies = np.repeat(np.arange(120), 4)
    score = Annotated(metric).score(annotate(truth[copies], groups=copies), predicted[copies])
    assert score.value == pytest.approx(mae.value(truth, predicted))
    assert score.standard_error == pytest.approx(metric.score(truth, predicted).standard_error)
    assert math.isnan(in_kaggles_form(Kind.NUMBERS, lambda *_: 1 / 0, Target("y")).value(truth, predicted))
