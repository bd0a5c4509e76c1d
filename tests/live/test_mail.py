"""A class's announcement through a slow mail server. `TEST_SLOW_MAIL=1` runs it at Microsoft 365's real pace."""

import os
import re
import time
from collections import Counter

import pytest
import requests

from tests.support.relay import Relay
from tests.support.site import EmbeddedSite

pytestmark = pytest.mark.slow

STUDENTS, LIMIT, WINDOW = (300, 30, 60) if os.environ.get("TEST_SLOW_MAIL") else (24, 4, 1.5)
TOKEN = (
    "from leaderboard.domain.accounts import tokens; from leaderboard.models import User; "
    "print(tokens.issue(User.objects.get(email='organizer@example.edu'), 'test'))"
)


def wait_until(condition):
    patience = time.monotonic() + 20 * WINDOW + 120
    while not condition():
        assert time.monotonic() < patience
        time.sleep(WINDOW / 60)


def ask_for_reset(site, address):
    with requests.Session() as browser:
        browser.trust_env, page = False, f"{site.url}/accounts/password/reset/"
        key = re.search(r'name="csrfmiddlewaretoken" value="([^"]+)"', browser.get(page).text)[1]
        assert browser.post(page, {"email": address, "csrfmiddlewaretoken": key}).ok


def test_every_letter_arrives_across_a_kill_and_a_reset_goes_first(tmp_path):
    with (
        Relay(LIMIT, WINDOW) as relay,
        EmbeddedSite(tmp_path, EMAIL_URL=f"smtp://127.0.0.1:{relay.port}", SWEEP_SECONDS=WINDOW / 6) as site,
    ):
        site.create("birds", "--organizer", "organizer@example.edu")
        site.enroll("birds", STUDENTS)
        token = site.run("shell", "-c", TOKEN).stdout.split()[-1]
        site.start()
        began, path = time.time(), "competitions/birds/manage/announcements/"
        assert site.request("POST", f"/api/v1/{path}", token, json={"text": "News"}).status_code == 201

        wait_until(lambda: len(relay.letters) >= STUDENTS / 3)
        asked_at, ahead = time.time(), len(relay.letters)
        ask_for_reset(site, "organizer@example.edu")
        wait_until(lambda: "organizer@example.edu" in relay.recipients)
        place = relay.recipients.index("organizer@example.edu")
        site.kill()
        assert place - ahead <= LIMIT
        assert len(relay.letters) < STUDENTS

        site.start()
        wait_until(lambda: len(set(relay.recipients)) == STUDENTS + 1)
        wait_until(lambda: not site.get(path, token)[0]["letters"]["waiting"])
        assert site.get(path, token)[0]["letters"] == {
            "total": STUDENTS,
            "sent": STUDENTS,
            "waiting": 0,
            "given_up": 0,
        }
        twice = [address for address, count in Counter(relay.recipients).items() if count > 1]
        assert len(twice) <= 1  # the kill may fall between the server's yes and its record
        assert relay.busy_answers
        assert "Traceback" not in site.log()
        print(
            f"{STUDENTS} sent in {relay.times[-1] - began:.0f} s, {len(twice)} twice, with {relay.busy_answers} "
            f"answers of 421. The reset took {relay.times[place] - asked_at:.1f} s."
        )
