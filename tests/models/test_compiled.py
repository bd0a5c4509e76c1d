from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection, connections, transaction
from django.db.models import F
from django.db.transaction import TransactionManagementError
from django.test.utils import CaptureQueriesContext

from leaderboard.domain.core import locks
from leaderboard.models import Charge, Submission
from leaderboard.models.compiled_queries import compiled, compiled_delete, compiled_update, insert
from tests.support.course import OPENING


@pytest.fixture(autouse=True)
def _compiling(monkeypatch):
    monkeypatch.setattr("leaderboard.models.compiled_queries.ENABLED", True)


def sent_since(senders, start, name):
    found = Submission.objects.filter(sender__in=senders, received_at__gte=start, status="scored")
    return found.exclude(file_name=name).select_related("competition").order_by("-pk")


def test_it_answers_as_its_queryset_would_whatever_the_arguments(course, student, classmate):
    for day, user in enumerate([student, classmate, student]):
        course.submit(user, 300 - 50 * day, at=OPENING + timedelta(days=day))
    student, classmate = map(course.student, (student, classmate))
    fetch, sizes = compiled(sent_since), set()
    for senders in ([], [student], [classmate.pk], [student, classmate]):
        for start in (OPENING, (OPENING + timedelta(days=1)).astimezone(ZoneInfo("Asia/Tokyo"))):
            for name in ("submission.csv", "' OR '%s"):
                found, expected = fetch(senders, start, name), sent_since(senders, start, name)
                assert [(row.pk, row.received_at, row.notes, row.climbed) for row in found] == list(
                    expected.values_list("pk", "received_at", "notes", "climbed")
                )
                sizes.add(len(found))
    assert sizes == {0, 1, 2, 3}


def test_it_builds_once_and_keeps_no_rows(course, student, django_assert_num_queries):
    built, sender = [], course.student(student)
    fetch = compiled(lambda *arguments: built.append(1) or sent_since(*arguments))
    assert fetch([sender], OPENING, "") == []
    submission = course.submit(student, 200)
    with django_assert_num_queries(1):
        (found,) = fetch([sender], OPENING, "")
        assert (found, found.competition.slug) == (submission, course.slug)
    assert len(built) == 1


def test_none_is_refused_since_it_would_match_nothing(db):
    with pytest.raises(TypeError, match="None"):
        compiled(sent_since)([1], OPENING, None)


LOOKS = {
    "truth": lambda value: value,
    "equality": lambda value: value == 1,
    "inequality": lambda value: value != 1,
    "order": lambda value: value > 0,
    "membership": lambda value: value in {1, 2},
    "contents": lambda value: 1 in value,
    "attribute": lambda value: value.pk,
    "optional attribute": lambda value: getattr(value, "pk", None),
    "length": len,
    "iteration": list,
    "item": lambda value: value[0],
    "type": lambda value: isinstance(value, int),
    "text": lambda value: f"{value}",
}


@pytest.mark.parametrize("argument", [1, [1]])
@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_a_function_that_looks_at_its_argument_raises(look, argument):
    fetch = compiled(lambda value: Submission.objects.filter(pk=1 if look(value) else 2))
    with pytest.raises(TypeError, match="only hand its arguments to filters"):
        fetch(argument)


def test_a_branch_for_none_is_never_wrongly_passed_over(db):
    fetch = compiled(
        lambda value: Submission.objects.all() if value is not None else Submission.objects.none()
    )
    with pytest.raises(TypeError, match="None"):
        fetch(None)


@pytest.mark.parametrize("huge", [2**63, -(2**63) - 1, 10**400], ids=["above", "below", "far above"])
def test_an_integer_out_of_range_equals_nothing(course, student, huge):
    submission = course.submit(student, 200)
    assert compiled(lambda pk: Submission.objects.filter(pk=pk))(huge) == []
    assert compiled(lambda pks: Submission.objects.filter(pk__in=pks))([huge, submission.pk]) == [submission]
    assert compiled(lambda pk: Submission.objects.filter(pk__lt=pk))(huge) == [submission] * (huge > 0)


def test_a_lock_needs_a_transaction_each_time(db, monkeypatch):
    lock = compiled(lambda pk: Submission.objects.filter(pk=pk).select_for_update())
    assert lock(1) == []
    with monkeypatch.context() as outside:
        outside.setattr(connections["default"], "in_atomic_block", False)
        with pytest.raises(TransactionManagementError):
            lock(1)


def test_writes_store_what_django_would(course, student):
    first, second = course.upload(student, 200), course.upload(student, 300)
    at = OPENING.astimezone(ZoneInfo("Asia/Tokyo"))
    change = compiled_update(lambda pks, status: Submission.objects.filter(pk__in=pks, status=status))
    for values in (
        {"notes": ["%s", "'"], "scored_at": at, "climbed": True},
        {"notes": [], "scored_at": None},
    ):
        assert change([first.pk], "queued", attempts=F("attempts") + 1, **values) == 1
        assert Submission.objects.values(*values).get(pk=first.pk) == values
    assert change([first.pk, second.pk], "scored", message="none") == 0
    assert list(Submission.objects.order_by("pk").values_list("attempts", "message")) == [(2, ""), (0, "")]

    expected = Submission.objects.values().get(pk=second.pk)
    insert(copy := Submission(**expected | {"id": None}))
    assert Submission.objects.values().get(pk=copy.pk) == expected | {"id": copy.pk}
    assert copy.pk > second.pk


def test_a_deletion_takes_only_its_rows_and_refuses_to_skip_a_cascade(course, student):
    first, second = course.upload(student, 200), course.upload(student, 300)
    compiled_delete(lambda pk: Charge.objects.filter(submission=pk))(first.pk)
    assert Charge.objects.get().submission == second
    with pytest.raises(TypeError, match="cascade"):
        compiled_delete(lambda pk: Submission.objects.filter(pk=pk))(first.pk)


def test_switched_off_it_runs_the_function_on_its_arguments(db, monkeypatch):
    monkeypatch.setattr("leaderboard.models.compiled_queries.ENABLED", False)
    seen = []
    fetch = compiled(lambda pk: seen.append(pk) or Submission.objects.filter(pk=pk))
    assert (fetch(1), fetch(2), seen) == ([], [], [1, 2])


def test_a_lock_is_still_taken(course, student):
    entrant = course.entrant(student)
    with transaction.atomic(), CaptureQueriesContext(connection) as made:
        locks.lock_pools(entrant.pk)
        locks.lock_pool(course.competition, course.student(student))
    assert sum("FOR NO KEY UPDATE" in each["sql"] for each in made) == 2 * (connection.vendor == "postgresql")
