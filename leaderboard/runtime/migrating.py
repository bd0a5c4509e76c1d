"""Changing the database's tables: by one process at a time, and whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock, Timeout

from leaderboard.domain.core.errors import conflict
from leaderboard.models import User

_ADVISORY_LOCK = int.from_bytes(b"ladder")


@contextmanager
def migration_lock() -> Iterator[None]:
    """Processes that start together take turns, whichever machines they are on."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])


@contextmanager
def no_site_running() -> Iterator[None]:
    try:
        held = FileLock(settings.DATA_DIR / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise conflict(
            "running", f"A site is already running on {settings.DATA_DIR}. Stop it first."
        ) from None
    with held:
        yield


@contextmanager
def one_transaction() -> Iterator[None]:
    """Around any number of migrations, so that a kill leaves the database as it was.

    Django commits each by itself, and records some only afterwards: killed in between, that one can never run again.
    SQLite alters a table only with its foreign keys off, which cannot be set inside a transaction. Each migration
    checks them as it ends, and whoever else writes here must call `connection.check_constraints`.
    """
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def check_deferred_constraints(*_: object) -> None:
    """Between migrations, in the place of a commit: PostgreSQL alters no table whose rows await a check."""
    if connection.vendor == "postgresql":
        connection.check_constraints()


def create_tables_if_new() -> None:
    """Straight from the models, since replaying the migrations takes many times as long and has no rows to move."""
    recorder = MigrationRecorder(connection)
    if recorder.applied_migrations() or User._meta.db_table in connection.introspection.table_names():
        return
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
    call_command("createcachetable", verbosity=0)
    recorder.ensure_schema()
    known = sorted(MigrationLoader(None).graph.nodes)
    recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in known)
