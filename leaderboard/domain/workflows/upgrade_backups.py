"""The backups that an embedded site makes of itself before an upgrade.

Nobody asked for them, and they hold whatever is erased later, so they are not kept for good.
"""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

KEPT = timedelta(days=30)


def new_path() -> Path:
    return Path(settings.DATA_DIR, f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.zip")


def delete_expired() -> None:
    """One that has been given another name is its owner's."""
    for path in settings.DATA_DIR.glob("before-upgrade-????????-??????.zip"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < (timezone.now() - KEPT).timestamp():
                path.unlink()
