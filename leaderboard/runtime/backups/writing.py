"""Backing up a running site: one snapshot of the database, and then the files that its rows refer to.

A file is written before its row and never changes, so the snapshot's files are all there, unless one is deleted
meanwhile. Then the snapshot is taken again.
"""

import re
import shutil
from contextlib import suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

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
from leaderboard.storage import KEY, Store

MAX_SNAPSHOTS = 3
_QUOTED_KEY = re.compile(f'"(?=[^"]{{0,80}}")({KEY.pattern})"')  # and no longer than a key's column


def write(target: IO[bytes]) -> Manifest:
    if not has_site():
        raise conflict(
            "no_site", "There is no site here to back up. Check LADDERBOARD_DATA and _DATABASE_URL."
        )
    schema = Schema()
    models = schema.tables()
    del models[Session._meta.db_table]  # its keys would sign a reader in
    with (
        TemporaryFile(dir=settings.DATA_DIR) as scratch,  # which has no name, so no crash leaves it behind
        ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as zipped,
    ):
        copied: dict[str, str | None] = {}  # a key's store, or None where it was not found
        for _ in range(MAX_SNAPSHOTS):
            made_at, keys = timezone.now(), dict[str, bool]()
            scratch.seek(0)
            with snapshot():
                tables = {name: _dump(model, scratch, keys) for name, model in models.items()}
            new = {key: _copy(key, zipped) for key in sorted(keys.keys() - copied.keys())}
            copied |= new
            if all(alias or not keys[key] for key, alias in new.items()):
                break
        scratch.seek(0)
        for name, table in tables.items():
            with zipped.open(archive.table_member(name), "w", force_zip64=True) as member:
                member.writelines(islice(scratch, table.rows))
        manifest = Manifest(
            format=archive.FORMAT,
            made_at=made_at,
            secret_key=settings.SECRET_KEY,
            migrations=sorted(schema.applied),
            tables=tables,
            files=[(alias, key) for key, alias in copied.items() if alias and key in keys],
            missing=sorted(key for key, is_certain in keys.items() if is_certain and not copied[key]),
        )
        zipped.writestr(archive.MANIFEST, msgspec.json.encode(manifest))  # last, so a cut archive has none
    return manifest


def _dump(model: type[Model], file: IO[bytes], keys: dict[str, bool]) -> Table:
    """Also notes whatever looks like a file's key, in any column. In one named `key` or `*_key` it certainly is."""
    table = Table(list(rows.fields(model)), rows=0)
    holding_keys = [index for index, name in enumerate(table.columns) if name.rpartition("_")[2] == "key"]
    for row in rows.read(model):
        line = rows.line(row)
        file.write(line.encode("ascii"))
        for key in _QUOTED_KEY.findall(line):
            keys[key] = keys.get(key) or any(row[index] == key for index in holding_keys)
        table.rows += 1
    return table


def _copy(key: str, zipped: ZipFile) -> str | None:
    """The alias of the store that had it."""
    for alias in FOLDERS:
        with suppress(FileNotFoundError), Store(alias).open(key) as file:
            with zipped.open(archive.file_member(alias, key), "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)
            return alias
    return None
