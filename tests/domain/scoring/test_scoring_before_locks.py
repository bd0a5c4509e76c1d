"""A scoring file may take minutes, and on SQLite every upload waits for an open transaction."""

from contextlib import contextmanager
from unittest import mock

from django.db import connection

from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.linking import decisions
from leaderboard.domain.linking.decisions import Ruling
from leaderboard.domain.plans.account_review import plan_undo
from leaderboard.domain.setup import benchmarks, holdouts, rescoring
from leaderboard.models import Decision
from mechanisms.metrics import metric_types
from tests.support.course import refused
from tests.support.linking import decide
from tests.support.sheets import LABELS, predictions, solution


@contextmanager
def scoring_outside_transactions():
    metric, depths = metric_types()["accuracy"], set()

    def watch(method):
        return lambda *arguments: depths.add(len(connection.atomic_blocks)) or method(*arguments)

    with mock.patch.multiple(metric, score=watch(metric.score), value=watch(metric.value)):
        yield
    assert depths == {len(connection.atomic_blocks)}


def test_undoing_a_link(course, organizer, student, classmate):
    course.submit(student, 200), course.submit(classmate, 300), course.submit(classmate, 100)
    before = course.board()
    decisions.link_by_hand(course.competition, student.email, classmate.email, Ruling(None, "Told so."))
    decide(course, "pool", student, classmate)
    pool = Decision.objects.get(action=Decision.Action.POOL)
    assert len(course.board()) == 1
    with scoring_outside_transactions():
        plan_undo(Viewer(course.competition, organizer), pool, Ruling(organizer, "Two people.")).apply()
    assert course.board() == before


def test_changing_the_rule(course):
    benchmarks.add(course.competition, "Tree", predictions(250), by=None)
    with scoring_outside_transactions():
        holdouts.plan_change_rule(course.competition, "fixed_step", 0.07, by=None).apply()
    assert course.competition.benchmarks.get().release == 0.77


def test_a_rescore_stops_for_a_benchmark_that_is_added_meanwhile(course):
    def add_one(*_):
        benchmarks.add(course.competition, "Tree", predictions(250), by=None)
        return {}

    prepared = rescoring.prepare(course.competition, solution([1 - each for each in LABELS]))
    with mock.patch.object(benchmarks, "score_ahead", add_one), refused("benchmark_added"):
        rescoring.begin(course.competition, prepared, "Corrected.", grant_slot=False, by=None)
    assert course.competition.holdouts.count() == 1
