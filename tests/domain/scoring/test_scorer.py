import time
from datetime import timedelta
from unittest import mock

import numpy as np
import pytest
import time_machine
from django.conf import settings
from django.db import connection
from django.utils import timezone

from leaderboard.domain.core import background_work
from leaderboard.domain.scoring import explanations, public_facts, scorer
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.scoring.replay import Replay
from leaderboard.domain.setup import holdouts
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import recovery_sweep
from leaderboard.models import Arrival, LadderEvent, Submission
from leaderboard.models.sealed import SealedScore
from leaderboard.tables import write_predictions
from mechanisms import RECOMMENDED_RULE, Ladder
from mechanisms.metrics import Kind, Score, metric_types
from tests.support.course import Course
from tests.support.sheets import LABELS, PUBLIC, predictions, table


class Killed(BaseException):
    """Stands in for kill -9: nothing catches it."""


def results(*submissions):
    rows = Submission.objects.filter(pk__in=[each.pk for each in submissions]).order_by("pk")
    return list(rows.values_list("status", "climbed", "released_score"))


def test_the_site_scores_through_the_librarys_ladder(course, student):
    course.set(limit=20)
    holdouts.plan_change_rule(course.competition, RECOMMENDED_RULE, None, by=None).apply()
    wrongs = [420, 395, 330, 326, 340, 301, 299, 210, 31, 27, 7, 2]
    library = Ladder(baseline=np.array(LABELS[:PUBLIC], float))
    expected = [1 - library.submit((np.arange(PUBLIC) < wrong).astype(float)) for wrong in wrongs]
    assert [course.submit(student, wrong).released_score for wrong in wrongs] == pytest.approx(expected)
    assert len(set(expected)) == 8


def test_exact_scores_are_kept_under_seal(course, student):
    submission = course.submit(student, predictions(203, 311))
    assert submission.released_score == 0.8
    assert list(SealedScore.objects.values_list("public", "private")) == [(0.797, 0.689)]


def test_a_queue_is_scored_in_order_of_receipt_and_once_however_often_the_message_comes(course, student):
    first, second = course.upload(student, 200), course.upload(student, 300)
    for _ in range(3):
        scorer.score_queued(second.entrant_id)
    assert results(first, second) == [("scored", True, 0.8), ("scored", False, 0.8)]
    assert list(LadderEvent.objects.order_by("pk").values_list("submission", flat=True)) == [
        first.pk,
        second.pk,
    ]


def test_a_slow_worker_whose_claim_ran_out_records_nothing_twice(course, student):
    submission, judge = course.upload(student, 200), Judge.judge

    def overtaken(*arguments):
        verdict = judge(*arguments)
        with mock.patch.object(Judge, "judge", judge):
            Submission.objects.update(claimed_until=timezone.now())
            scorer.score_queued(submission.entrant_id)
        return verdict

    with mock.patch.object(Judge, "judge", overtaken):
        scorer.score_queued(submission.entrant_id)
    assert results(submission) == [("scored", True, 0.8)]
    assert course.entrant(student).ladder.submissions == LadderEvent.objects.count() == 1


def test_after_a_kill_the_sweep_waits_out_the_claim_and_then_wakes_a_worker(course, student):
    submission = course.upload(student, 200)
    with mock.patch.object(Judge, "judge", side_effect=Killed), pytest.raises(Killed):
        scorer.score_queued(submission.entrant_id)
    with mock.patch.object(background_work, "wake_scorer", side_effect=scorer.score_queued):
        recovery_sweep.run_sweep()
        assert results(submission)[0][0] == "queued"
        with time_machine.travel(timezone.now() + timedelta(seconds=settings.CLAIM_SECONDS)):
            recovery_sweep.run_sweep()
    assert results(submission) == [("scored", True, 0.8)]
    assert course.quota(student).used == 1


def test_a_submission_that_keeps_killing_its_worker_fails_is_refunded_and_blocks_nobody(course, student):
    poison, behind = course.upload(student, 100), course.upload(student, 200)
    for _ in range(scorer.MAX_ATTEMPTS):
        with mock.patch.object(Judge, "judge", side_effect=Killed), pytest.raises(Killed):
            scorer.score_queued(poison.entrant_id)
        recovery_sweep.release_all_claims()
    scorer.score_queued(poison.entrant_id)
    assert results(poison, behind) == [("failed", None, None), ("scored", True, 0.8)]
    assert course.quota(student).used == 1
    assert course.submit(student, 100).climbed  # the same predictions count as new


def test_a_passing_fault_is_tried_again(course, student):
    submission = course.upload(student, 200)
    with mock.patch.object(Judge, "judge", side_effect=OSError):
        scorer.score_queued(submission.entrant_id)
    assert results(submission)[0][0] == "queued"
    scorer.score_queued(submission.entrant_id)
    assert results(submission)[0][0] == "scored"


def test_an_undefined_score_is_a_charged_stay(course, student):
    with mock.patch.object(
        Judge, "public", side_effect=[Score.undefined(PUBLIC), Score.from_losses([0.6] * PUBLIC)]
    ):
        submission = course.submit(student, 100)
    assert results(submission) == [("scored", False, 0.6)]
    assert (SealedScore.objects.get().public, course.quota(student).used) == (None, 1)


def test_the_sweep_forgets_only_abandoned_arrivals(course):
    for age in (timedelta(seconds=5), timedelta(hours=1)):
        Arrival.objects.create(competition=course.competition, received_at=timezone.now() - age)
    recovery_sweep.run_sweep()
    assert Arrival.objects.get().received_at > timezone.now() - timedelta(minutes=1)


def test_a_stay_at_the_baseline_is_not_passed_off_as_the_students_score(course, student):
    headlines = [explanations.explain(course.submit(student, wrong)).headline for wrong in (500, 200)]
    assert headlines == ["Has not beaten the baseline yet", "Score improved to 0.800"]


@pytest.mark.parametrize(
    ("name", "rule"),
    [*((name, "even_step") for name in metric_types()), ("auc", "fixed_step"), ("mae", "parameter_free")],
)
@pytest.mark.slow
def test_every_metric_and_rule_climbs_stays_and_replays(db, name, rule):
    rng, metric = np.random.default_rng(0), metric_types()[name]
    classes = ["no", "yes"] if metric.binary_only else ["cat", "dog", "eel"]
    classes = {
        Kind.MASKS: ["1 5", "11 5", "21 5"],
        Kind.TAGS: ["B-cat O", "O B-dog", "B-eel I-eel"],
        Kind.TEXT: ["cats sit on mats", "dogs run in parks", "eels swim up rivers"],
    }.get(metric.kind, classes)
    codes = rng.integers(len(classes), size=600)
    targets = (
        (10 + 5 * codes + rng.random(600)).tolist()
        if metric.kind is Kind.NUMBERS
        else np.take(classes, codes)
    )
    options = {"k": 1} if "k" in metric.uses else {}  # or the baseline would list all three classes
    course = Course(
        metric=name, metric_options=options, rule=rule, files=SolutionFiles(table("id,y", enumerate(targets)))
    )
    competition, student = course.competition, course.enroll("student")
    holdout = public_facts.get_holdout(competition)

    def model(share_right):
        guess = np.where(rng.random(600) < share_right, codes, rng.integers(len(classes), size=600))
        if metric.kind.is_open:
            return table("id,y", enumerate(np.take(classes, guess)))
        chances = np.eye(len(classes))[guess] * (1 - 0.1 * len(classes)) + 0.1
        by_kind = {Kind.LABELS: guess, Kind.NUMBERS: 10.5 + 5 * guess}
        return write_predictions(
            public_facts.get_layout(holdout),
            by_kind.get(metric.kind, chances[:, 1] if len(classes) == 2 else chances),
        )

    good, poor = course.submit(student, model(0.95)), course.submit(student, model(0.4))
    assert (good.climbed, poor.climbed, poor.released_score) == (True, False, good.released_score)
    assert good.released_score == pytest.approx(
        SealedScore.objects.get(submission=good).public, abs=competition.step / 2 + 1e-9
    )
    ladder = course.entrant(student).ladder
    assert Replay(competition, Judge(competition, holdout)).position(ladder.pk) == Position.from_row(ladder)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="an embedded scorer cannot hang by itself")
@pytest.mark.django_db(transaction=True)
def test_a_scorer_that_hangs_under_the_lock_loses_it_and_nothing_else(course, student, settings, monkeypatch):
    queued = course.upload(student, 200)
    settings.CLAIM_SECONDS = 0.2
    with monkeypatch.context() as patch:
        patch.setattr(scorer.standings, "refresh", lambda *_: time.sleep(1))
        scorer.score_queued(queued.entrant_id)
    assert not queued.events.exists()
    settings.CLAIM_SECONDS = 60
    Submission.objects.update(claimed_until=None)
    scorer.score_queued(queued.entrant_id)
    assert (queued.events.count(), Submission.objects.get().released_score) == (1, 0.8)
