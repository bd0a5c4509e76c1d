"""The LADDERBOARD_* variables that are really read: leaving one out makes a difference.

The values are valid, and none is a default. Nothing connects to the addresses.
"""

import importlib
import json
import os
import sys
from pathlib import Path
from unittest import mock

from django.core.exceptions import ImproperlyConfigured

SITE = {
    "BROKER_URL": "redis://127.0.0.1:1/0",
    "CLAIM_SECONDS": "7.5",
    "DATA": "~/chosen",
    "DATABASE_URL": "postgres://someone:made-up@127.0.0.1:1/site",
    "EMAIL_FROM": "sender@example.edu",
    "EMAIL_URL": "smtp+tls://someone:made-up@127.0.0.1:1",
    "LOG_FORMAT": "json",
    "LOG_LEVEL": "error",
    "MAX_DATA_MB": "7",
    "MAX_UPLOAD_MB": "7",
    "METRICS_TOKEN": "made-up-" * 3,
    "MIN_FREE_MB": "7",
    "OIDC_CLIENT_ID": "made-up",
    "OIDC_CLIENT_SECRET": "made-up",
    "OIDC_ISSUER": "https://127.0.0.1:1",
    "OIDC_NAME": "Campus",
    "OIDC_TRUSTED_DOMAINS": "example.edu",
    "PLUS_DOMAINS": "example.edu,example.org",
    "RETENTION_DAYS": "7",
    "S3_ACCESS_KEY": "made-up",
    "S3_BUCKET": "made-up",
    "S3_ENDPOINT": "https://127.0.0.1:1",
    "S3_REGION": "made-up",
    "S3_SECRET_KEY": "made-up",
    "SECRET_KEY": "made-up-" * 7,
    "SPARE_ROOM_MB": "7",
    "SWEEP_SECONDS": "7.5",
    "TIME_ZONE": "Europe/Berlin",
    "TRUSTED_PROXIES": "127.0.0.1,192.0.2.0/24",
    "URL": "https://board.example.edu",
    "WARN_FREE_MB": "77",
}
CLIENT = ["LOGIN_FILE", "TOKEN", "URL"]


def describe():
    login = Path.home() / "saved.json"
    login.write_text(json.dumps({"url": "https://127.0.0.1:1", "token": "lb_made-up"}))
    for reader, read, values in [
        ("the client", _client, {"LOGIN_FILE": str(login)}),
        ("the client", _client, {"URL": "https://127.0.0.1:1", "TOKEN": "lb_made-up"}),
        ("the site", _settings, SITE),
    ]:
        whole = _with(values, read)
        assert whole, f"{reader} refuses {values}"
        assert whole == _with(values, read), f"{reader} differs with no cause, which hides an unread variable"
        for name in values:
            if _with({each: value for each, value in values.items() if each != name}, read) != whole:
                yield f"variable LADDERBOARD_{name} of {reader}", []


def _with(values, read):
    with mock.patch.dict(os.environ, {f"LADDERBOARD_{name}": value for name, value in values.items()}):
        return read()


def _client():
    client = importlib.import_module("leaderboard.client")
    try:
        return repr(client.Client())
    except client.ClientError:
        return None


def _settings():
    for name in [name for name in sys.modules if name.partition(".")[0] == "leaderboard"]:
        del sys.modules[name]
    try:
        settings = importlib.import_module("leaderboard.settings")
    except ImproperlyConfigured:
        return None
    return {name: repr(value) for name, value in vars(settings).items() if name.isupper()}
