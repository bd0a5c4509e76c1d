import pytest
import time_machine
from cryptography.hazmat.primitives import serialization
from django.utils import timezone

from leaderboard.domain.lms import grade_passback
from leaderboard.models import LmsKey
from tests.support import launching
from tests.support.lms import Lms, Person, Server, key_pair
from tests.support.terms import Term


@pytest.fixture
def key(db):
    """Making one for each test would take most of its time."""
    private, public = key_pair("site")
    pem = private.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return LmsKey.objects.create(private=pem.decode(), public=public)


@pytest.fixture
def lms(key):
    with Lms() as running:
        running.platform = launching.register(running)
        yield running


@pytest.fixture
def other_lms(key):
    with Lms(key="other") as running:
        running.platform = launching.register(running)
        yield running


@pytest.fixture
def stranger():
    """A server on loopback that nobody has registered."""
    with Server() as running:
        yield running


@pytest.fixture
def term(lms, organizer):
    """Connected, with nobody on the roster."""
    made = Term(by=organizer, people=None)
    organizer.lms_identities.create(issuer=lms.url, subject=launching.TEACHER.id)
    urls = {"members_url": f"{lms.url}/c1/members", "columns_url": f"{lms.url}/c1/columns"}
    made.connection = lms.platform.courses.create(course=made.course, deployment="1", context="c1", **urls)
    return made


@pytest.fixture
def cats(term):
    return term.add("cats")


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


@pytest.fixture
def later(clock):
    """Lets time pass, and gives the worker a turn."""

    def turn(seconds=31):
        clock.shift(seconds)
        grade_passback.send_due()

    return turn


@pytest.fixture
def played(lms, term, cats, clock):
    """Ann did well, Bo badly, and Cy handed nothing in."""
    link = launching.pick(lms, "cats")
    lms.people = [Person(who, who.title(), f"{who}@example.edu") for who in ("ann", "bo", "cy")]
    ann, bo, _ = (launching.user_of(launching.launch(lms, each, link=link)) for each in lms.people)
    cats.submit(ann, 0)
    cats.submit(bo, 500)
    return cats
