"""Changing a whole class's rows while uploads wait."""

from collections.abc import Mapping
from itertools import chain

from django.db.models import Model
from django.db.models.expressions import RawSQL

_AT_ONCE = 300


def update_each(model: type[Model], field: str, values: Mapping[int, int | str], **shared: object) -> None:
    """Give each row, by id, its own value. `bulk_update` takes ten times as long to write the same SQL."""
    pairs = list(values.items())
    for start in range(0, len(pairs), _AT_ONCE):
        some = dict(pairs[start : start + _AT_ONCE])
        value = RawSQL(f"CASE id {'WHEN %s THEN %s ' * len(some)}END", list(chain(*some.items())))
        model._default_manager.filter(pk__in=some).update(**{field: value}, **shared)
