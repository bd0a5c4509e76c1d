"""`ladderboard demo`: a made-up class, in a temporary data folder."""

import os
import sys
import tempfile

from leaderboard.domain.core.errors import Refusal
from leaderboard.management.arguments import port
from leaderboard.options import Parser

HOST = "127.0.0.1"


def main(words: list[str]) -> None:
    parser = Parser("ladderboard demo", description="Serve a made-up class on this machine only.")
    parser.add_argument("--port", type=port, default=8000)
    options = parser.parse_args(words)
    with tempfile.TemporaryDirectory(prefix="ladderboard-demo-", ignore_cleanup_errors=True) as folder:
        isolate(folder)
        try:
            _serve(options.port)
        except Refusal as refusal:
            sys.exit(str(refusal))


def isolate(folder: str) -> None:
    """Made-up students must never reach a real site's database, broker or mail server."""
    for name in [name for name in os.environ if name.startswith("LADDERBOARD_")]:
        del os.environ[name]
    os.environ.update(LADDERBOARD_DATA=folder, DJANGO_SETTINGS_MODULE="leaderboard.settings")


def _serve(port: int) -> None:
    import django

    django.setup()
    from leaderboard.demo.term import seed
    from leaderboard.runtime import database
    from leaderboard.runtime.embedded.server import Site

    with Site(HOST, port) as site:
        print("Making up a class...", flush=True)
        database.prepare()
        site.run(seed().greeting(site.url))
