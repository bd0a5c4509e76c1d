"""Thirty accounts try 200 submissions against a limit of two a week, through the site's pages and API."""

from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
import time_machine
from django.test import Client

from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import User
from tests.support.course import OPENING, Course
from tests.support.linking import cases, post_file, sign_up_and_join
from tests.support.sheets import table

pytestmark = pytest.mark.slow

ROWS, ACCOUNTS, TRIES = 300, 30, 200
ADDRESSES = [f"{one}{other}{one}@example.org" for one in "abcdef" for other in "uvwxy"]


@pytest.fixture
def course(db):
    return Course(
        files=SolutionFiles(table("id,target,Usage", ((row, row % 2, "Public") for row in range(ROWS))))
    )


def probe(number, model=0):
    """One model's errors, with a few rows changed."""
    flips = np.random.default_rng(model).random(ROWS) < 0.25
    flips ^= np.random.default_rng(1000 + number).random(ROWS) < 0.02
    return table("id,target", ((row, row % 2 ^ flip) for row, flip in enumerate(flips.tolist())))


@pytest.mark.parametrize("first_goes_first", [True, False])
def test_one_browser_gets_one_quota(course, api_of, first_goes_first):
    browser = Client()
    for address in ADDRESSES:
        sign_up_and_join(course, address, browser)
    users = list(User.objects.order_by("pk" if first_goes_first else "-pk"))
    answers = Counter()
    for place, user in enumerate(users):
        # Half the accounts upload with a token, which carries no cookie.
        sender = api_of(user) if place % 2 else browser
        browser.force_login(user)
        for number in range(place, TRIES, ACCOUNTS):
            answer = post_file(course, sender, probe(number)).json()
            answers[answer.get("status") or answer["code"]] += 1
    assert answers == {
        "queued": 2,
        "on_hold": 2 * ACCOUNTS - 2,
        "quota_exceeded": TRIES - 2 * ACCOUNTS,
    }
    assert cases(course) == [ADDRESSES]


@pytest.mark.parametrize(("classmates", "in_turns"), [(0, False), (12, True)])
def test_with_a_fresh_browser_each_they_reach_the_desk_as_one_case(course, classmates, in_turns):
    """Either each account spends both slots in its turn, or they go round one upload at a time."""
    with time_machine.travel(OPENING + timedelta(days=2), tick=False) as clock:
        for number in range(classmates):
            browser = sign_up_and_join(course, f"s10{number:03}@example.org")
            post_file(course, browser, probe(number, model=number + 1))
        browsers = [sign_up_and_join(course, address) for address in ADDRESSES]
        for number in range(TRIES):
            clock.shift(timedelta(minutes=1))
            post_file(course, browsers[(number // 2 if in_turns else number) % ACCOUNTS], probe(number))
        assert course.competition.submissions.count() == classmates + 2 * ACCOUNTS
        assert cases(course) == [ADDRESSES]
