"""Changing a whole class's rows while uploads wait."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import Model
from django.db.models.expressions import RawSQL

_AT_ONCE = 300


def update_each(model: type[Model], field: str, values: Mapping[int, int | str], **shared: object) -> None:
    """Give each row, by id, its own value. `bulk_update` takes ten times as long to write the same SQL."""
    _update(model, field, "id", values, shared)


def replace_ids(model: type[Model], field: str, new: Mapping[int, int]) -> None:
    """In a foreign key, wherever it has one of the old ones."""
    _update(model, field, f"{field}_id", new, {})


def _update(
    model: type[Model], field: str, key: str, values: Mapping[int, int | str], shared: Mapping[str, object]
) -> None:
    pairs = list(values.items())
    for start in range(0, len(pairs), _AT_ONCE):
        some = dict(pairs[start : start + _AT_ONCE])
        value = RawSQL(f"CASE {key} {'WHEN %s THEN %s ' * len(some)}END", list(chain(*some.items())))
        model._default_manager.filter(**{f"{key}__in": some}).update(**{field: value}, **shared)


def save_each(rows: Sequence[Model], fields: Sequence[str]) -> None:
    """Insert those that are new, and write these fields of the others."""
    if rows:
        manager = type(rows[0])._default_manager
        manager.bulk_create(rows, update_conflicts=True, unique_fields=["pk"], update_fields=fields)


def insert_each(
    like: Model,
    columns: Sequence[str],
    rows: Iterable[Sequence[int | None]],
    *,
    unique: Sequence[str],
    update: Sequence[str],
) -> None:
    """Rows that differ from `like` only in these columns of ids, without making an instance of each.

    Where a row is there already by the `unique` columns, those in `update` are written.
    """
    meta, quote = like._meta, connection.ops.quote_name
    fields: list[Any] = [
        each for each in meta.concrete_fields if not each.primary_key and each.column not in columns
    ]
    shared = [each.get_db_prep_save(getattr(like, each.attname), connection) for each in fields]
    names = [*columns, *(each.column for each in fields)]
    places, written = (
        ", ".join(["%s"] * len(names)),
        ", ".join(f"{each} = excluded.{each}" for each in update),
    )
    sql = (
        f"INSERT INTO {quote(meta.db_table)} ({', '.join(map(quote, names))}) VALUES ({places}) "
        f"ON CONFLICT ({', '.join(unique)}) DO UPDATE SET {written}"
    )
    with connection.cursor() as cursor:
        cursor.executemany(sql, [[*row, *shared] for row in rows])
