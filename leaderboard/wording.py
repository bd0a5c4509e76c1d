"""How times, scores and people's own text are written, wherever they appear."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any, ClassVar, Protocol, TypeVar

_SLACK = 1e-6  # of a step, at a band's edge


class Grid(Protocol):
    """What is needed of `mechanisms.Grid`, which the client cannot import."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def step(self) -> float: ...

    @property
    def bands(self) -> Sequence[Any]: ...

    @property
    def rows(self) -> int | None: ...

    @property
    def perfect(self) -> float | None: ...


_AnyGrid = TypeVar("_AnyGrid", bound=Grid)


def moment(at: datetime, zone: tzinfo) -> str:
    """For instance 'Mon 4 Jan 2027, 09:00 CET'."""
    local = at.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def duration(length: timedelta) -> str:
    """For instance '2 hours and 5 minutes'."""
    hours, minutes = divmod(round(length.total_seconds() / 60), 60)
    parts = [count(hours, "hour")] * bool(hours) + [count(minutes, "minute")] * bool(minutes or not hours)
    return " and ".join(parts)


def score(value: float, grid: Grid) -> str:
    """With the decimals of the competition's steps: more would claim a precision that a release lacks."""
    return f"{value:,.{max(_decimals(_choose_step(grid, [value])), 2 if grid.rows else 0)}f}"


def exact(value: float | None, grid: Grid) -> str:
    """An exact score, with two more digits than a release has there."""
    if value is None:
        return "undefined"
    return f"{value:,.{max(0, 2 - Decimal(repr(_choose_step(grid, [value]))).adjusted())}f}"


def gain(value: float) -> str:
    """A step or a least gain, in full: 0.00005, never 5e-05."""
    return f"{value:,.{_decimals(value)}f}"


def for_column(grid: _AnyGrid, scores: Iterable[float | None]) -> _AnyGrid:
    """A grid on which all of these scores are written with the same decimals."""
    known = [each for each in scores if each is not None]
    return replace(grid, step=_choose_step(grid, known), bands=()) if known else grid


def _choose_step(grid: Grid, scores: Sequence[float]) -> float:
    """The step whose decimals these scores get.

    It is one for the whole competition, so that its pages agree, but for scores that are very near to perfect.
    """
    usual = min([grid.step, *(band.step for band in grid.bands if band.step * 5 >= grid.step)])
    in_force = {step_at(grid, each) for each in scores}
    return max(sorted(in_force | {min(each, usual) for each in in_force}), key=_decimals)


def step_at(grid: Grid, score: float) -> float:
    """As `mechanisms.Grid.step_at`."""
    away = math.inf if grid.perfect is None else abs(score - grid.perfect)
    return min(
        (band.step for band in grid.bands if away <= band.within + _SLACK * band.step), default=grid.step
    )


def _decimals(number: float) -> int:
    exponent = Decimal(repr(float(number))).normalize().as_tuple().exponent
    return max(0, -exponent) if isinstance(exponent, int) else 0


def points(value: float) -> str:
    """7, 7.5, 7.25. A grade has two decimals at most, and a part of one has four."""
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """For instance 'a, b and 3 more'."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def one_line(text: str, length: int) -> str:
    """Text without line breaks, control characters or direction overrides, cut to `length`."""
    kept = (" " if unicodedata.category(character) in {"Cc", "Cs"} else character for character in text)
    return " ".join("".join(kept).translate(_DIRECTION_OVERRIDES).split())[:length]


_DIRECTION_OVERRIDES = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])
