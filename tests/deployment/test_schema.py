"""schemathesis against a live site's own schema, while a competition is open and after its reveal.

It never reaches scoring.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.sheets import predictions

pytestmark = pytest.mark.deployment

CHECKS = """
    not_a_server_error status_code_conformance content_type_conformance response_headers_conformance
    response_schema_conformance
"""
# Generated slugs and ids would all be 404s, so later runs are given real ones.
REAL = '[parameters]\n"path.slug" = "course"\n"path.id" = 1\n"path.name" = "sample_submission.csv"\n'
ISSUE_TOKEN = """
from leaderboard.domain import accounts
from leaderboard.domain.accounts import tokens
print(tokens.issue(accounts.find_account("organizer@example.edu"), "test"))
"""
# A quick machine would meet the throttle on reads, and then fuzz nothing else.
UNTHROTTLED = "from leaderboard.settings import *\nREST_FRAMEWORK['DEFAULT_THROTTLE_CLASSES'] = []\n"


def unthrottle(site):
    (site.folder / "unthrottled.py").write_text(UNTHROTTLED)
    site.env["PYTHONPATH"] += f"{os.pathsep}{site.folder}"
    site.env["DJANGO_SETTINGS_MODULE"] = "unthrottled"


def fuzz(site, token, config, examples, *more):
    (site.folder / "schemathesis.toml").write_text(config)
    words = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/schema/"]
    words += ["--header", f"Authorization: Bearer {token}", "--checks", ",".join(CHECKS.split())]
    words += f"--seed 1 --max-examples {examples} --phases coverage,fuzzing --max-redirects 0".split()
    words += ["--generation-database", "none", "--suppress-health-check", "all", "--no-color", *more]
    env = site.env | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(words, cwd=site.folder, env=env, capture_output=True, text=True, timeout=900)
    print(done.stdout)
    assert done.returncode == 0, done.stderr + site.log("web")


def test_no_request_brings_a_500_or_an_answer_outside_the_schema(new_server_site):
    with new_server_site() as site:  # PostgreSQL is stricter than SQLite about what it stores
        unthrottle(site)
        site.create("course")
        (token,) = site.start("web", "worker").enroll("course", 1)
        site.result(token, site.upload("course", token, predictions(200)).json()["id"])
        fuzz(site, token, "", examples=15)
        fuzz(site, token, REAL, examples=40)
        site.run("close", "course")
        fuzz(site, token, REAL, examples=10)


def test_nor_does_an_organizers(new_server_site):
    with new_server_site() as site:
        unthrottle(site)
        site.configure(PLUS_DOMAINS="example.edu")
        site.create("course", "--organizer", "organizer@example.edu")
        site.run("enroll", "course", "twin@example.edu", "twin+2@example.edu")  # which opens a case
        token = site.run("shell", "-v0", "-c", ISSUE_TOKEN).stdout.strip()
        assert site.start("web").get("competitions/course/cases/1/", token)["id"] == 1
        fuzz(site, token, REAL, 30, "--include-path-regex", "cases|decisions|desk|shared-places")
