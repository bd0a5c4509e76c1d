"""What is offered to programs, as subjects with a list of facts each. `manual` picks those that are promised.

A fact is something offered, and must stay. One that begins with "needs" is something demanded of the caller:
it may go, and none may be added.
"""

import json
import os
import subprocess
import sys
import tempfile

from tests.support.site import ROOT


def describe(recorded=()):
    """What is offered now. Subjects in `recorded` are looked for too, since a name need only still work."""
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("LADDERBOARD_")}
        env |= dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], home)
        env["DJANGO_SETTINGS_MODULE"] = "leaderboard.settings"
        subjects = json.dumps(list(recorded))
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            input=subjects,
            env=env,
            cwd=ROOT,
            capture_output=True,
            text=True,
        )
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def breaks(old, new):
    for subject, facts in old.items():
        if subject not in new:
            yield f"{subject} is gone"
            continue
        for fact in facts:
            if fact not in new[subject] and not fact.startswith("needs "):
                yield f"{subject} has lost: {fact}"
        for fact in new[subject]:
            if fact not in facts and fact.startswith("needs "):
                yield f"{subject} now {fact}"
