"""Signs, within one file, that what was read as an item is several, or has a score attached."""

import re
from collections.abc import Iterable

WITH_SCORE = r".+[:=] ?-?[0-9]{1,3}\.[0-9]+(?:e-[0-9]+)?"  # d1:0.9, but not arXiv:1502.04585
_JOINTS = r"\s*[/\\+&~^>]+\s*"  # not hyphens, points or colons, which many names hold


def find_joined_item(rows: list[list[str]]) -> str | None:
    """An item like `joy/love`, `<joy><love>` or a quoted `joy love`, if no row has several."""
    if any(len(row) > 1 for row in rows):
        return None
    items = dict.fromkeys(row[0] for row in rows if row)
    parts = {item: [part for part in re.split(_JOINTS, item) if part] for item in items}
    mixed = set(map(tuple, find_mixed(parts.values())))
    marked = {item: tuple(each) in mixed for item, each in parts.items() if len(each) > 1}
    # Phrases share words by chance, so each word must be an item too.
    spaced = {item: items.keys() >= set(item.split()) for item in items if " " in item}
    for is_joined in marked, spaced:
        if sum(is_joined.values()) > max(1, len(is_joined) / 2):  # one may be chance, as AC/DC beside DC is
            return next(filter(is_joined.get, is_joined))
    return next((item for item in items if re.fullmatch(r"(?:<[^<>]+>){2,}", item)), None)


def find_mixed(rows: Iterable[list[str]]) -> list[list[str]]:
    """The rows with a later part that comes first elsewhere.

    Items of lists move about. The parts of one name, as in `big cat` or `sport/golf`, keep their places.
    """
    rows = [row for row in rows if row]
    firsts = {row[0] for row in rows}
    return [row for row in rows if not firsts.isdisjoint(set(row) - {row[0]})]
