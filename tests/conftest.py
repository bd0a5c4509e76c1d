"""The cast that tests share."""

import gc
import os
from functools import cache, partial

import pytest
from django.core.cache import caches
from django.db import connection
from django.db.backends.sqlite3.base import SQLiteCursorWrapper
from django.test import Client

from leaderboard.domain.accounts import tokens
from leaderboard.domain.people import staff
from leaderboard.models import StaffRole, compiled_queries
from leaderboard.processes import persistent_child
from tests.support import pages
from tests.support.course import Course, account
from tests.support.signing_in import give_mail

compiled_queries.ENABLED = not os.environ.get("TEST_UNCOMPILED")
# Each of these would take a twentieth of the tests' time. The live sites go without them.
os.fsync = lambda _: None
SQLiteCursorWrapper.convert_query = staticmethod(cache(partial(SQLiteCursorWrapper.convert_query, None)))


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all that the tests have imported
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """No student has the id of an account, so that taking one for the other fails."""
    with django_db_blocker.unblock(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("INSERT INTO sqlite_sequence VALUES ('leaderboard_student', 1000000)")
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence('leaderboard_student', 'id'), 1000000)")


@pytest.fixture
def db(db):
    """Nothing else empties the caches after a test that commits."""
    for each in caches.all():
        each.clear()


@pytest.fixture
def organizer(db):
    return account("organizer", can_organize=True)


@pytest.fixture
def course(organizer):
    return Course(by=organizer)


@pytest.fixture
def assistant(course, organizer):
    user = account("assistant")
    staff.appoint(course.competition, user, StaffRole.Role.ASSISTANT, by=organizer)
    return user


@pytest.fixture
def student(course, organizer):
    return course.enroll("student", by=organizer)


@pytest.fixture
def classmate(course, organizer):
    return course.enroll("classmate", by=organizer)


@pytest.fixture
def outsider(db):
    return account("outsider")


@pytest.fixture
def browser_of():
    return pages.browser_of


@pytest.fixture
def api_of():
    """A test client that sends someone's token."""
    return lambda user: Client(headers={"Authorization": f"Bearer {tokens.issue(user, 'test')}"})


@pytest.fixture(autouse=True, scope="module")
def _no_scorer_outlives_its_tests():
    yield
    persistent_child.close_idle()


@pytest.fixture
def relay(db, settings):
    """A real mail server on loopback, which the site is set to use."""
    from tests.support.relay import Relay

    with Relay() as server:
        give_mail(settings)
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        yield server
