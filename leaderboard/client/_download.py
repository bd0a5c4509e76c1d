"""Fetching a file, going on from where an earlier attempt broke off, and noticing that the site has a newer one."""

import filecmp
import hashlib
import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from http import HTTPStatus
from pathlib import Path

import requests

from ._errors import ClientError
from ._http import Connection
from ._records import strange_answer

PAUSES = (1, 2, 4, 8, 15)  # seconds before each further attempt, while none brings a byte
_VERSION = re.compile(r'"([0-9a-f]{1,64})"')


@dataclass(frozen=True)
class _Origin:
    """Where a file came from, and how it looked then."""

    address: str
    version: str
    size: int
    modified: int


class Fetching:
    """Two hidden files lie beside the target: its origin, and a draft with what has come so far."""

    def __init__(self, site: Connection, route: str, path: Path, report: Callable[[int, int | None], None]):
        self._site, self._route, self._path, self._report = site, route, path, report
        self._stem = f".{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}-"
        self._address, self._origin_path = f"{site.login.url}/{route}", path.with_name(f"{self._stem}origin")

    def run(self, *, force: bool) -> bool:
        """False if another file is in the way: one that is neither the site's nor an untouched older download."""
        origin = None if force else self._origin()
        try:
            version = self._fetch(origin.version if origin else "")
            if version is None:
                return True
            is_ours = origin is not None and origin == self._as_it_is(origin.version)
            if force or is_ours or not os.path.lexists(self._path):
                # Renaming leaves no half a file, and replaces a symbolic link instead of writing through it.
                self._draft(version).replace(self._path)
            else:
                is_same = self._path.is_file() and filecmp.cmp(
                    self._draft(version), self._path, shallow=False
                )
                self._draft(version).unlink()
                if not is_same:
                    return False
        finally:
            self._draft("").unlink(missing_ok=True)  # without a version, nothing can be added to it
        self._origin_path.unlink(missing_ok=True)
        with self._origin_path.open("x") as file:
            json.dump(asdict(self._as_it_is(version)), file)
        return True

    def _origin(self) -> _Origin | None:
        """None unless the file is there, and came from this address."""
        try:
            origin = _Origin(**json.loads(self._origin_path.read_text()))
        except (OSError, ValueError, TypeError):
            return None
        return origin if origin.address == self._address and self._path.is_file() else None

    def _as_it_is(self, version: str) -> _Origin:
        found = self._path.lstat()
        return _Origin(self._address, version, found.st_size, found.st_mtime_ns)

    def _fetch(self, unless: str) -> str | None:
        """The version that now lies whole in its draft, or None if the site still has the version `unless`."""
        pauses = iter(PAUSES)
        while True:
            _, before = self._kept()
            try:
                return self._attempt(unless)
            except ClientError as error:
                _, size = self._kept()
                pauses = iter(PAUSES) if size > before else pauses
                if error.code != "unreachable" or not size or (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)

    def _attempt(self, unless: str) -> str | None:
        version, size = self._kept()
        # The last byte is asked for again, since a draft that is whole would leave no range to ask for.
        start = max(0, size - 1)
        resuming = {"Range": f"bytes={start}-", "If-Range": f'"{version}"'} if start else {}
        headers = {"Accept-Encoding": "identity", **resuming} | (
            {"If-None-Match": f'"{unless}"'} if unless else {}
        )
        with self._site.call("GET", self._route, stream=True, headers=headers) as answer:
            if answer.status_code == HTTPStatus.NOT_MODIFIED:
                return None
            if answer.status_code != HTTPStatus.PARTIAL_CONTENT:
                for stale in self._drafts():
                    stale.unlink()
                version, start = _version(answer), 0
            elif not (start and answer.headers.get("Content-Range", "").startswith(f"bytes {start}-")):
                raise strange_answer()
            length = answer.headers.get("Content-Length", "")
            is_known = length.isdecimal() and "Content-Encoding" not in answer.headers
            with self._draft(version).open("r+b" if start else "xb") as file:
                file.seek(start)
                for block in answer.iter_content(2**16):
                    file.write(block)
                    self._report(file.tell(), start + int(length) if is_known else None)
        return version

    def _kept(self) -> tuple[str, int]:
        """The version and size of a draft that can be added to."""
        for draft in self._drafts():
            version = draft.stem.removeprefix(self._stem)
            if _VERSION.fullmatch(f'"{version}"') and not draft.is_symlink():
                return version, draft.stat().st_size
        return "", 0

    def _drafts(self) -> list[Path]:
        return list(self._path.parent.glob(f"{self._stem}*.part"))

    def _draft(self, version: str) -> Path:
        return self._path.with_name(f"{self._stem}{version}.part")


def _version(answer: requests.Response) -> str:
    match = _VERSION.fullmatch(answer.headers.get("ETag", ""))
    return match[1] if match and "Content-Encoding" not in answer.headers else ""
