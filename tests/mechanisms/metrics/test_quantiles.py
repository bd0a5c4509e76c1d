"""The pinball loss over several quantiles, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

from mechanisms import suggest_step
from mechanisms.metrics import Annotated, Choice, annotate, get_metric

LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)


@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_the_mean_over_the_quantiles(seed):
    rng, metric = np.random.default_rng(seed), get_metric("pinball", quantile=LEVELS)
    truth, predicted, weights = rng.normal(size=99), rng.normal(size=(99, 5)), rng.random(99)
    for given in None, weights:
        losses = [
            mean_pinball_loss(truth, column, alpha=level, sample_weight=given)
            for level, column in zip(LEVELS, predicted.T, strict=True)
        ]
        value = Annotated(metric).value(annotate(truth, weights=given), predicted)
        assert value == pytest.approx(np.mean(losses))


def test_the_baseline_is_each_quantile_of_the_targets():
    metric, truth = get_metric("pinball", quantile=LEVELS), np.arange(1.0, 201)
    baseline = metric.constant(truth, 200)
    assert baseline[7].tolist() == [5, 50, 100, 150, 195]
    error = metric.score(truth, metric.typical(truth)).standard_error
    assert error / 6 < suggest_step(metric, truth, baseline) < 2 * error


def test_quantiles_are_kept_in_order_and_one_stands_alone():
    choice = Choice(("pinball",), {"quantile": [0.9, 0.1, 0.9]})
    assert (choice.parameters, choice.title) == ({"quantile": (0.1, 0.9)}, "Pinball loss at 0.1, 0.9")
    assert choice.summary.endswith("predict the quantiles 0.1, 0.9.")
    assert Choice(("pinball",), {"quantile": [0.9]}).parameters == {"quantile": 0.9}
    with pytest.raises(ValueError, match="and one target"):
        choice.for_columns(2)
    with pytest.raises(ValueError, match="not 90"):
        Choice(("pinball",), {"quantile": [0.1, 90]})
