"""Rosters that are imported at once. Only PostgreSQL lets them overlap."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest
from django.db import connection

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.people import roster_import
from leaderboard.models import User
from tests.support.terms import Term

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "postgresql", reason="`make test-servers` runs it"),
]
PEOPLE = range(40)


def import_at_once(*lists):
    ready = Barrier(len(lists), timeout=30)

    def take(term, name, order):
        try:
            rows = [f"{name} {n},p{n}@example.edu" for n in order]
            plan = roster_import.compare(term.course, "\n".join(["Name,Email", *rows]).encode())
            ready.wait()
            with suppress(Refusal):  # the other has changed the roster first
                roster_import.plan_import(plan, drop=False, by=None).apply()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(lists)) as threads:
        list(threads.map(lambda each: take(*each), lists))


def test_the_same_new_people_come_to_two_courses_and_are_renamed_twice():
    one, other = Term("one", people={}), Term("other", people={})
    first, second = one.add("first"), other.add("second")
    import_at_once((one, "Old", PEOPLE), (other, "Old", PEOPLE[::-1]))
    assert (
        User.objects.count()
        == first.competition.participations.count()
        == second.competition.participations.count()
        == 40
    )
    import_at_once((one, "Up", PEOPLE), (one, "Down", PEOPLE[::-1]))
    assert {each.name.split()[0] for each in one.course.roster} in ({"Up"}, {"Down"})


def test_the_same_list_is_imported_twice_at_once():
    term = Term(people={})
    homework = term.add("hw")
    import_at_once((term, "Same", PEOPLE), (term, "Same", PEOPLE))
    assert term.course.roster.count() == homework.competition.participations.count() == 40
