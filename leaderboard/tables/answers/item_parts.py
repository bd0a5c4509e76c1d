"""Signs, within one file, that what was read as an item is several, or has a score attached."""

import re
from collections.abc import Iterable

WITH_SCORE = r".+[:=] ?-?[0-9]{1,3}\.[0-9]+(?:e-[0-9]+)?"  # d1:0.9, but not arXiv:1502.04585
_JOINTS = r"\s*[/\\+&~^>]+\s*"  # not hyphens, points or colons, which many names hold


def find_joined_item(rows: list[list[str]]) -> str | None:
    """An item like `joy/love` or `<joy><love>`, if no row has several."""
    if any(len(row) > 1 for row in rows):
        return None
    items = dict.fromkeys(row[0] for row in rows if row)
    tagged = (item for item in items if re.fullmatch(r"(?:<[^<>]+>){2,}", item))
    parts = {item: [part for part in re.split(_JOINTS, item) if part] for item in items}
    mixed = find_mixed(parts.values())
    if len(mixed) > max(
        1, sum(len(each) > 1 for each in parts.values()) / 2
    ):  # one may be chance, as AC/DC is
        return next(item for item in items if parts[item] == mixed[0])
    return next(tagged, None)


def find_mixed(rows: Iterable[list[str]]) -> list[list[str]]:
    """The rows with a later part that comes first elsewhere.

    Items of lists move about. The parts of one name, as in `big cat` or `sport/golf`, keep their places.
    """
    rows = [row for row in rows if row]
    firsts = {row[0] for row in rows}
    return [row for row in rows if not firsts.isdisjoint(set(row) - {row[0]})]
