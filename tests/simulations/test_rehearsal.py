import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leaderboard.simulations import rehearsal, standins
from leaderboard.simulations.rehearsal import Cast, Facts, Rehearsal
from mechanisms import Band, Grid
from mechanisms.metrics import Choice, Kind, get_metric, metric_types
from tests.support.studies import calculate

CAST = Cast(submissions=12, accounts=4, students=10)
FACTS = Facts(Choice(("accuracy",)), 2, 1, 1000, "even_step", Grid(0.008), 0.6, True, CAST)


@cache
def played(**changes):
    return calculate(rehearsal.run, replace(FACTS, **changes), Rehearsal)


def test_the_ladder_gives_a_prober_less_than_exact_scores_and_accounts_give_some_back():
    gains = played().gains
    assert gains[-1].submissions == 12
    assert gains[0].exact < gains[-1].exact
    assert 0 < gains[-1].ladder < gains[-1].unlinked
    assert gains[-1].ladder < 0.7 * gains[-1].exact


def test_the_gain_under_exact_scores_is_what_theory_gives():
    # A vote after k probes on m disputed rows of n gains about sqrt(k m / 2π) / n.
    shape = standins.Shape(share=0.41)
    drawn = standins.StandIn(get_metric("accuracy"), shape, 100_000, np.random.default_rng(0))
    disputed = 1000 * np.mean(drawn.model(0.65) != drawn.model(0.65))
    assert played().gains[-1].exact == pytest.approx(
        math.sqrt(11 * disputed / (2 * math.pi)) / 1000, rel=0.25
    )


def test_scaling_from_fewer_rows_agrees_with_playing_them_all(monkeypatch):
    whole = played()
    monkeypatch.setattr(rehearsal, "MOST_ROWS", 250)
    scaled = calculate(rehearsal.run, FACTS, Rehearsal)
    assert (scaled.rows, whole.rows) == (250, 1000)
    assert scaled.gains[-1].exact == pytest.approx(whole.gains[-1].exact, rel=0.3)
    assert scaled.last_need == pytest.approx(whole.last_need, rel=0.3)


def test_a_coarse_step_hides_more_and_ties_more():
    fine, coarse = played(), played(grid=Grid(0.1))
    assert 0.008 <= fine.first_need <= fine.last_need < fine.sure_need < coarse.first_need == 0.1
    assert coarse.ties.students > fine.ties.students
    assert coarse.ties.scores <= 3 < fine.ties.scores


@pytest.mark.parametrize(
    ("name", "classes", "release", "is_constant"),
    [
        ("accuracy", 2, 0.9, True),
        ("accuracy", 4, 0.7, False),
        ("f1", 2, 0.2, True),
        ("log_loss", 3, 0.8, True),
        ("auc", 2, 0.8, False),
        ("rmse", 2, 81_000, True),
        ("mae", 2, 0.03, False),
        ("rmsle", 2, 1.4, True),
        ("r2", 2, 0.7, False),
    ],
)
def test_a_stand_in_has_the_published_baseline(name, classes, release, is_constant):
    metric = get_metric(name, classes=classes)
    shape = standins.fit(metric, release=release, step=release / 1000, is_constant=is_constant)
    drawn = standins.StandIn(metric, shape, 20_000, np.random.default_rng(1))
    assert metric.value(drawn.truth, drawn.baseline()) == pytest.approx(release, rel=0.1)


@pytest.mark.parametrize("rows", [1, 60])
@pytest.mark.parametrize("name", metric_types())
def test_every_metric_can_be_rehearsed_at_any_size(monkeypatch, name, rows):
    monkeypatch.setattr(rehearsal, "_ALL_PROBES", 0)
    kind = metric_types()[name]
    classes = 0 if kind.kind is Kind.NUMBERS else 2 if kind.binary_only else 12
    facts = replace(
        FACTS,
        choice=Choice((name,)),
        classes=classes,
        rows=rows,
        grid=Grid(10),
        cast=Cast(1 + rows // 30, 2, 2),
    )
    result = calculate(rehearsal.run, facts, Rehearsal)
    assert all(math.isfinite(each) and each >= 0 for each in vars(result.gains[-1]).values())
    assert facts.grid.step <= result.last_need <= 10 * facts.grid.step


def test_finer_steps_where_the_class_ends_part_it_and_let_less_climb():
    even = played(rule="tapered", grid=Grid(0.1))
    tapered = played(rule="tapered", grid=Grid(0.1, 1.0, (Band(0.35, 0.005),)))
    assert tapered.ties.scores > even.ties.scores
    assert tapered.first_need < even.first_need == 0.1
