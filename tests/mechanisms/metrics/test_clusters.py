"""Metrics of clusterings, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics as sk

from mechanisms import suggest_step
from mechanisms.metrics import Ragged, UndefinedMetric, get_metric
from mechanisms.metrics.clusters import gaps_within_clusters

REFERENCES = {"ari": sk.adjusted_rand_score, "nmi": sk.normalized_mutual_info_score}

for_each_metric = pytest.mark.parametrize("name", REFERENCES)


def clustered(rng, truth, right, clusters):
    return np.where(rng.random(len(truth)) < right, truth, rng.integers(-1, clusters, size=len(truth)))


def named(codes):
    return Ragged.from_texts([f"cluster {7 - code}" for code in codes.tolist()])


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("rows", [1, 2, 5, 300])
@for_each_metric
def test_values_are_those_of_scikit_learn_under_any_names(name, rows):
    rng, metric = np.random.default_rng(rows), get_metric(name)
    alone, together, some = np.arange(rows), np.zeros(rows, int), rng.integers(4, size=rows)
    sides = alone, together, some, clustered(rng, some, 0.7, 9), clustered(rng, some, 0, 2)
    for truth in sides:
        for predicted in sides:
            expected = pytest.approx(REFERENCES[name](truth, predicted), abs=1e-12)
            assert metric.value(truth, predicted) == expected
            assert metric.value(named(truth), named(predicted + 3)) == expected


@for_each_metric
def test_errors_are_within_a_tenth_of_those_between_samples(name):
    rng, metric = np.random.default_rng(0), get_metric(name)

    def sample():
        truth = rng.choice(4, 800, p=[0.1, 0.2, 0.3, 0.4])
        first = clustered(rng, truth, 0.7, 6)
        return [metric.score(named(truth), named(each)) for each in (first, clustered(rng, first, 0.8, 3))]

    samples = [sample() for _ in range(300)]
    values = np.array([[one.value, other.value] for one, other in samples])
    errors = np.mean([[one.standard_error, one.paired_error(other)] for one, other in samples], axis=0)
    assert errors == pytest.approx([values[:, 0].std(), np.diff(values).std()], rel=0.1)


@for_each_metric
def test_the_baseline_is_one_cluster_and_the_step_is_near_the_error(name):
    metric, truth = get_metric(name), named(np.random.default_rng(0).integers(5, size=500))
    baseline = metric.constant(truth, 500)
    assert metric.value(truth, baseline) == 0
    error = metric.score(truth, metric.typical(truth)).standard_error
    assert error / 6 < suggest_step(metric, truth, baseline) < 2 * error


@pytest.mark.parametrize("truth", [[1, 1, 1], [1, 2, 3]])
@for_each_metric
def test_a_holdout_without_clusters_to_find_is_refused(name, truth):
    with pytest.raises(UndefinedMetric, match="at least two clusters"):
        get_metric(name).check(np.array(truth))


def test_gaps_keep_the_clustering_and_lose_the_names():
    codes = np.array([5, 2, 5, 5, 9, 2])
    assert gaps_within_clusters(named(codes)).tolist() == [0, 0, 2, 1, 0, 4]
