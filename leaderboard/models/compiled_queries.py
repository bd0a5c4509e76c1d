"""Queries whose SQL is written once.

Django takes several times longer to turn a queryset into SQL than the database takes to answer it, and an upload
needs some thirty queries. Keep this for what a whole class does at once: an upload, its scoring, the leaderboard
and a student's home. Use plain Django everywhere else.
Their writes go through `compiled_update`, `compiled_delete` and `insert`.
"""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache, wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql import DeleteQuery, UpdateQuery
from django.db.transaction import TransactionManagementError, mark_for_rollback_on_error

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

Shape = tuple[int | None, ...]  # of the arguments: a list's length, or None for a single value

ENABLED = True  # tests turn it off, to show that compiling changes no answer

_results: ContextVar[list[tuple[Any, ...]]] = ContextVar("results")  # threads share a compiler


@dataclass(frozen=True)
class _Blank:
    place: int


class _StandIn:
    """Takes an argument's place in a filter. Any other use would be decided once for all arguments, so it raises."""

    def __init__(self, blanks: list[_Blank]) -> None:
        self.resolve_expression = RawSQL(", ".join(["%s"] * len(blanks)) or "NULL", blanks).resolve_expression

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(
            "A compiled query may only hand its arguments to filters. Look at them in its caller."
        )

    __bool__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _refuse
    __getattr__ = __len__ = __iter__ = __contains__ = __getitem__ = __repr__ = _refuse
    __class__ = property(_refuse)  # which isinstance() asks for


def compiled(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Make a function that returns a queryset return its rows instead.

    It is called once, with stand-ins for its arguments, so it may only hand them to filters. They are numbers,
    strings, times or saved rows, or lists of those for `__in`; never None.
    """

    @lru_cache(maxsize=64)
    def prepare(shape: Shape) -> _Select:
        return _Select(build(*_stand_ins(shape)))  # type: ignore[call-arg, arg-type]

    @wraps(build)
    def fetch(*arguments: Any) -> list[Row]:
        if not ENABLED:
            return list(build(*arguments))  # type: ignore[call-arg]
        return prepare(_shape(arguments)).rows(arguments)

    return fetch  # type: ignore[return-value]


class _Select:
    """Django builds the rows as ever, from results that its compiler is handed instead of fetching."""

    def __init__(self, template: QuerySet[Any, Any]) -> None:
        self._template = template = template.using(DEFAULT_DB_ALIAS)
        compiler: Any = template.query.get_compiler(connection=connection)
        compiler.using = DEFAULT_DB_ALIAS
        self._sql, self._parameters = compiler.as_sql()
        self._width = compiler.col_count
        converters = compiler.get_converters([each[0] for each in compiler.select[: self._width]])
        compiler.get_converters = lambda _: converters
        compiler.execute_sql = lambda *_, **__: [_results.get()]
        template.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]

    def rows(self, arguments: tuple[Any, ...]) -> list[Any]:
        database = connections[DEFAULT_DB_ALIAS]
        if self._template.query.select_for_update and not database.in_atomic_block:
            raise TransactionManagementError("A lock needs a transaction.")
        with database.cursor() as cursor:
            cursor.execute(self._sql, _filled(self._parameters, arguments))
            results = [row[: self._width] for row in cursor.fetchall()]
        if not results:
            return []
        mark = _results.set(results)
        try:
            return list(self._template._iterable_class(self._template))  # type: ignore[call-overload]
        finally:
            _results.reset(mark)


def compiled_update(build: Callable[..., QuerySet[Any]]) -> Callable[..., int]:
    """Make `build(*arguments).update(**values)` one call. The values are plain, or expressions that never vary."""

    @lru_cache(maxsize=64)
    def prepare(shape: Shape, plain: tuple[str, ...], fixed: tuple[tuple[str, Any], ...]) -> Any:
        template = build(*_stand_ins(shape))
        query: Any = template.query.chain(UpdateQuery)
        query.add_update_values({name: RawSQL("%s", [name]) for name in plain} | dict(fixed))
        sql, parameters = query.get_compiler(connection=connection).as_sql()
        return sql, parameters[len(plain) :], [template.model._meta.get_field(name) for name in plain]

    @wraps(build)
    def update(*arguments: Any, **values: Any) -> int:
        if not ENABLED:
            return build(*arguments).update(**values)
        fixed = tuple(each for each in values.items() if hasattr(each[1], "resolve_expression"))
        plain = {name: value for name, value in values.items() if not hasattr(value, "resolve_expression")}
        sql, parameters, fields = prepare(_shape(arguments), tuple(plain), fixed)
        database = connections[DEFAULT_DB_ALIAS]
        stored = [
            field.get_db_prep_save(value, database)
            for field, value in zip(fields, plain.values(), strict=True)
        ]
        with mark_for_rollback_on_error(), database.cursor() as cursor:
            cursor.execute(sql, [*stored, *_filled(parameters, arguments)])
            return cursor.rowcount

    return update


def compiled_delete(build: Callable[..., QuerySet[Any]]) -> Callable[..., None]:
    """Make `build(*arguments).delete()` one call, for a model that no other refers to."""

    @lru_cache(maxsize=64)
    def prepare(shape: Shape) -> Any:
        template = build(*_stand_ins(shape))
        if template.model._meta._relation_tree:
            raise TypeError("A compiled query deletes nothing in cascade. Use a plain queryset.")
        return template.query.chain(DeleteQuery).get_compiler(connection=connection).as_sql()

    @wraps(build)
    def delete(*arguments: Any) -> None:
        if not ENABLED:
            build(*arguments).delete()
            return
        sql, parameters = prepare(_shape(arguments))
        with mark_for_rollback_on_error(), connection.cursor() as cursor:
            cursor.execute(sql, _filled(parameters, arguments))

    return delete


def insert(*rows: Model) -> None:
    """`bulk_create` for a few new rows of one model, which get their ids. They must refer only to saved rows."""
    if not (ENABLED and rows):
        for row in rows:
            row.save(force_insert=True)
        return
    database, (sql, fields) = connections[DEFAULT_DB_ALIAS], _insertion(type(rows[0]))
    with mark_for_rollback_on_error(), database.cursor() as cursor:
        for row in rows:
            cursor.execute(
                sql, [each.get_db_prep_save(each.pre_save(row, True), database) for each in fields]
            )
            if row.pk is None:
                row.pk = cursor.fetchone()[0] if cursor.description else cursor.lastrowid
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insertion(model: type[Model]) -> tuple[str, list[Any]]:
    meta, quote = model._meta, connection.ops.quote_name
    fields: list[Any] = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, places = ", ".join(quote(each.column) for each in fields), ", ".join(["%s"] * len(fields))
    returning = f" RETURNING {quote(str(meta.pk.column))}" if connection.vendor == "postgresql" else ""
    return f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES ({places}){returning}", fields


def _shape(arguments: tuple[Any, ...]) -> Shape:
    return tuple(len(each) if isinstance(each, list) else None for each in arguments)


def _filled(parameters: Sequence[Any], arguments: tuple[Any, ...]) -> list[Any]:
    values = [value for each in arguments for value in (each if isinstance(each, list) else [each])]
    if any(value is None for value in values):
        raise TypeError("A compiled query cannot compare with None.")
    return [_stored(values[each.place]) if isinstance(each, _Blank) else each for each in parameters]


def first(rows: list[Row]) -> Row | None:
    return rows[0] if rows else None


def _stand_ins(shape: Shape) -> list[_StandIn]:
    made, place = [], 0
    for length in shape:
        blanks = [_Blank(place + step) for step in range(1 if length is None else length)]
        made.append(_StandIn(blanks))
        place += len(blanks)
    return made


def _stored(value: object) -> object:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return math.inf if value > 0 else -math.inf  # compares alike with any column, and SQLite can take it
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return value.pk if isinstance(value, Model) else value
