"""What was released keeps working: programs that follow its manual, and sites that it stored.

Each folder of `released/` was written by the commit that it is named after (see `recording/__main__.py`).
Never record one again to make a test pass: write a migration, or keep the name. To break a program where its
users gain, put the upgrade step in CHANGELOG.md, and delete just that fact from `surface.json`.
"""

from pathlib import Path

RELEASED = Path(__file__).parent / "released"
RELEASES = sorted(RELEASED.glob("[0-9a-f]*"))
