"""Stored files. Each is written once, under a key that says nothing, and has no URL."""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, storages

from leaderboard.storage import arrays
from mechanisms.metrics.base import Answers

KEY = re.compile(r"[a-z][a-z0-9_-]*/[0-9a-f]{32}")


class StoreUnavailable(OSError):
    """The store is full or out of reach. That is no one file's fault."""


class DurableStorage(FileSystemStorage):
    """A folder whose files are on the disk, not just in its cache, once `save` returns."""

    def _save(self, name: str, content: Any) -> str:
        require_room(self.existing_folder(), content.size)
        path = Path(self.path(name))
        new_folders = [folder for folder in path.parents[:2] if not folder.exists()]
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            _sync(path, os.O_RDWR)
            sync_folders(entry.parent for entry in (path, *new_folders))
        except OSError as error:
            with suppress(OSError):
                path.unlink()
            raise StoreUnavailable(f"Cannot write to {path.parent}: {error.strerror or error}.") from error
        return name

    def path(self, name: str) -> str:
        """A key cannot lead out of the folder, and Django's check of that costs more than reading a small file."""
        return f"{self.location}{os.sep}{name}" if KEY.fullmatch(name) else super().path(name)

    def put_back(self, name: str, content: IO[bytes], size: int) -> None:
        """Not on the disk until `sync_files`."""
        path = Path(self.path(name))
        if not path.parent.is_dir():
            for folder in reversed(path.parents[:2]):
                folder.mkdir(self.directory_permissions_mode or 0o777, exist_ok=True)
        require_room(path.parent, size)
        path.unlink(missing_ok=True)  # and not written over, since a backup may have a link to it
        with open(path, "xb", opener=partial(os.open, mode=self.file_permissions_mode or 0o666)) as file:
            shutil.copyfileobj(content, file)

    def open_from(self, name: str, start: int) -> IO[bytes]:
        file = self.open(name)
        file.seek(start)
        return file

    def existing_folder(self) -> Path:
        folder = Path(self.location)
        return folder if folder.exists() else folder.parent


def free_bytes() -> int | None:
    """None for a bucket, which does not tell."""
    store = storages["default"]
    return shutil.disk_usage(store.existing_folder()).free if isinstance(store, DurableStorage) else None


def has_room() -> bool:
    free = free_bytes()
    return free is None or free >= settings.MIN_FREE_MB * 2**20


def require_room(folder: str | Path, size: int) -> None:
    """Files leave a reserve, so that a database on the same disk can go on writing."""
    if shutil.disk_usage(folder).free - size < settings.MIN_FREE_MB * 2**20:
        raise StoreUnavailable(
            f"The disk of {folder} is down to its last {settings.MIN_FREE_MB} MB. Free some space."
        )


def sync_files(stored: Iterable[tuple[str, str]]) -> None:
    """Wait until the disk has the files that were put back. Each is a store's alias and a key."""
    if sys.platform == "linux":  # elsewhere this call does not wait, or does not exist
        os.sync()
        return
    local = ((storages[alias], key) for alias, key in stored)
    paths = [Path(store.path(key)) for store, key in local if isinstance(store, DurableStorage)]
    for path in paths:
        _sync(path, os.O_RDWR)
    sync_folders({folder for path in paths for folder in path.parents[:3]})


def sync_folders(folders: Iterable[Path]) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        for folder in folders:
            _sync(folder, os.O_RDONLY)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Store:
    """One of Django's storages, as a map from keys to bytes or arrays."""

    alias: str

    def put(self, folder: str, data: bytes | IO[bytes]) -> str:
        content = ContentFile(data) if isinstance(data, bytes) else File(data)
        return storages[self.alias].save(f"{folder}/{uuid.uuid4().hex}", content)

    def put_back(self, key: str, content: IO[bytes], size: int) -> None:
        """For a restore, which must keep the keys that its rows refer to. Call `sync_files` after the last."""
        storages[self.alias].put_back(key, content, size)  # type: ignore[attr-defined]

    def open(self, key: str) -> IO[bytes]:
        return storages[self.alias].open(key)

    def open_unbuffered(self, key: str) -> IO[bytes]:
        """For reading many files in large pieces. A buffer and Django's wrapper cost more than a small file does."""
        store = storages[self.alias]
        return FileIO(store.path(key)) if isinstance(store, DurableStorage) else store.open(key)

    def open_from(self, key: str, start: int) -> IO[bytes]:
        """To be read once, from that byte on. A bucket's file is fetched only as it is read."""
        return storages[self.alias].open_from(key, start)  # type: ignore[attr-defined]

    def get(self, key: str) -> bytes:
        with self.open(key) as file:
            return file.read()

    def delete(self, *keys: str) -> None:
        for key in keys:
            storages[self.alias].delete(key)

    def put_array(self, folder: str, array: Answers) -> str:
        return self.put(folder, arrays.to_bytes(array))

    def get_array(self, key: str) -> Answers:
        return arrays.from_bytes(self.get(key))


files = Store("default")
