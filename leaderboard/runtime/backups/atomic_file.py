"""Writing an archive so that nobody finds half of one, and none takes the place of another file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from filelock import FileLock

from leaderboard.domain.core.errors import Refusal


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """It gets its name only once it is whole and on the disk."""
    _require_free(path)
    _remove_abandoned_drafts(path.parent)
    with TemporaryDirectory(prefix=".backup-", dir=path.parent) as scratch, FileLock(Path(scratch, "lock")):
        draft = Path(scratch, "draft")
        draft.touch(0o600)
        with draft.open("wb", buffering=2**20) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _require_free(path)  # again, since a backup can take minutes
        draft.rename(path)


def _require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise Refusal("exists", f"{path} exists, and a backup overwrites nothing. Name a new file.")


def _remove_abandoned_drafts(folder: Path) -> None:
    """Those of backups that were killed. A running one holds its lock."""
    for draft in list(folder.glob(".backup-*/draft")):
        with suppress(OSError):  # which includes the lock's Timeout
            with FileLock(lock := draft.with_name("lock"), blocking=False):
                draft.unlink()
            lock.unlink(missing_ok=True)
            draft.parent.rmdir()
