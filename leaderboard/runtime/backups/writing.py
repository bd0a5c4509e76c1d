"""Backing up a running site: one snapshot of the database, and then the files that its rows refer to.

A file is written before its row and never changes, so the snapshot's files are all there, unless one is deleted
meanwhile. Then the snapshot is taken again.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile

import msgspec
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Model
from django.utils import timezone

from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.snapshots import snapshot
from leaderboard.runtime.backups import archive, rows
from leaderboard.runtime.backups.archive import Manifest, Table
from leaderboard.runtime.backups.schema import Schema, has_site
from leaderboard.settings.stores import FOLDERS
from leaderboard.storage import KEY, Store, zips

MAX_SNAPSHOTS = 3
_QUOTED_KEY = re.compile(f'"({KEY.pattern})"'.encode())
_LONGEST_KEY = 80  # as its columns are


def write(
    target: IO[bytes],
    *,
    keep_file: Callable[[str], str | None] | None = None,
    require_room: Callable[[int], None] = lambda size: None,
) -> Manifest:
    """`keep_file` takes the place of `_copy`, for files that go beside the archive."""
    if not has_site():
        raise conflict(
            "no_site", "There is no site here to back up. Check LADDERBOARD_DATA and _DATABASE_URL."
        )
    schema = Schema()
    models = schema.tables()
    del models[Session._meta.db_table]  # its keys would sign a reader in
    with (
        TemporaryFile(dir=settings.DATA_DIR) as scratch,  # which has no name, so no crash leaves it behind
        zips.new_archive(target) as zipped,
    ):
        copied: dict[str, str | None] = {}  # a key's store, or None where it was not found
        for _ in range(MAX_SNAPSHOTS):
            made_at, keys = timezone.now(), dict[str, bool]()
            scratch.seek(0)
            with snapshot():
                tables = {name: _dump(model, scratch, keys, require_room) for name, model in models.items()}
            new = {
                key: keep_file(key) if keep_file else _copy(key, zipped)
                for key in sorted(keys.keys() - copied.keys())
            }
            copied |= new
            if all(alias or not keys[key] for key, alias in new.items()):
                break
        require_room(scratch.tell())
        scratch.seek(0)
        for name, table in tables.items():
            with zips.new_member(zipped, archive.table_member(name)) as member:
                member.writelines(map(b"".join, rows.in_batches(islice(scratch, table.rows))))
        manifest = Manifest(
            format=archive.FORMAT,
            made_at=made_at,
            secret_key=settings.SECRET_KEY,
            migrations=sorted(schema.applied),
            tables=tables,
            files=[(alias, key) for key, alias in copied.items() if alias and key in keys],
            missing=sorted(key for key, is_certain in keys.items() if is_certain and not copied[key]),
        )
        with zips.new_member(zipped, archive.MANIFEST) as member:  # last, so a cut archive has none
            member.write(msgspec.json.encode(manifest))
    return manifest


def _dump(
    model: type[Model], file: IO[bytes], keys: dict[str, bool], require_room: Callable[[int], None]
) -> Table:
    """Also notes whatever looks like a file's key, in any column. In one named `key` or `*_key` it certainly is."""
    table = Table(list(rows.get_fields(model)), rows=0)
    holding_keys = [index for index, name in enumerate(table.columns) if name.rpartition("_")[2] == "key"]
    for batch in rows.in_batches(rows.read(model)):
        lines = rows.to_lines(model, batch)
        require_room(len(lines))
        file.write(lines)
        certain = {row[index] for index in holding_keys for row in batch}
        for key in map(bytes.decode, _QUOTED_KEY.findall(lines)):
            if len(key) <= _LONGEST_KEY:
                keys[key] = keys.get(key) or key in certain
        table.rows += len(batch)
    return table


def _copy(key: str, zipped: ZipFile) -> str | None:
    """The alias of the store that had it."""
    for alias in FOLDERS:
        with suppress(FileNotFoundError), Store(alias).open_unbuffered(key) as file:
            zips.add_file(zipped, archive.file_member(alias, key), file)
            return alias
    return None
