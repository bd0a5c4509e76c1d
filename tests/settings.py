"""The site's own settings, on a scratch data folder and with nothing from the developer's environment."""

import atexit
import os
import shutil
import tempfile

from tests.support import servers

for _name in [name for name in os.environ if name.startswith("LADDERBOARD_")]:
    del os.environ[_name]
os.environ["LADDERBOARD_DATA"] = tempfile.mkdtemp(prefix="ladderboard-tests-")
atexit.register(shutil.rmtree, os.environ["LADDERBOARD_DATA"], ignore_errors=True)
if servers.RUN_EVERYTHING_ON_THEM:
    os.environ["LADDERBOARD_DATABASE_URL"] = os.environ[servers.POSTGRES_URL]

from leaderboard.settings import *  # noqa: E402, F403

if not servers.RUN_EVERYTHING_ON_THEM:  # sqlite3 keeps 128 prepared, and the tests go round more than that
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 2000  # noqa: F405
# No worker runs beside the test client. test_background_scoring.py puts this back, and the live sites have it.
MIDDLEWARE = [each for each in MIDDLEWARE if not each.endswith(".leave_scoring_to_workers")]  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would index the static files
