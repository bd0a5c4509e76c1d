"""64 bits that stand for a text, a code or a whole row, so that numpy can compare and sort them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ragged import Ragged, blocks

Keys = NDArray[np.uint64]

_CACHED_ITEMS = 2**15
_STIR, _FINISH = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


def fingerprints(items: Any) -> Keys:
    """For each text of a Ragged, or each code of an array; 0 for an empty text or for -1.

    Linking's stored sketches depend on these values.
    """
    if not isinstance(items, Ragged):
        return _stirred((items.astype(np.int64) + 1).view(np.uint64)) * _FINISH
    found = np.empty(len(items), np.uint64)
    for start in range(0, len(items), _CACHED_ITEMS):
        rows = slice(start, start + _CACHED_ITEMS)
        found[rows] = _of_texts(items[rows])
    return found


def item_fingerprints(lists: Ragged) -> Ragged:
    """The same lists, with a fingerprint in the place of each item."""
    if "items" not in lists.remembered:
        sizes = lists.sizes
        found = Ragged.from_sizes(np.empty(sizes.sum(), np.uint64), sizes)
        for rows in blocks(sizes, _CACHED_ITEMS):
            found.content[found.starts[rows.start] : found.ends[rows.stop - 1]] = fingerprints(
                lists[rows].values()
            )
        lists.remembered["items"] = found
    return lists.remembered["items"]


def row_fingerprints(rows: Ragged) -> Keys:
    """Equal rows have equal ones."""
    if rows.is_text:
        return fingerprints(rows)
    found = np.empty(len(rows), np.uint64)
    for some in blocks(rows.sizes, _CACHED_ITEMS):
        items = item_fingerprints(rows[some])
        places = np.arange(len(items.content)) - items.starts.repeat(items.sizes)
        sums = np.zeros(len(places) + 1, np.uint64)
        _stirred(items.content ^ fingerprints(places)).cumsum(out=sums[1:])
        found[some] = sums[items.ends] - sums[items.starts]
    return found


def are_all_equal(rows: Ragged) -> bool:
    """The sizes, or a few rows, nearly always tell."""
    return not np.ptp(rows.sizes) and not any(np.ptp(row_fingerprints(some)) for some in (rows[:20], rows))


def _stirred(keys: Keys) -> Keys:
    """In place. Zero stays zero."""
    keys *= _STIR
    keys ^= keys >> np.uint64(32)
    return keys


def _of_texts(texts: Ragged) -> Keys:
    """Stirs in eight bytes at a time, from each text's end."""
    starts, sizes, content = texts.starts.astype(np.intp), texts.sizes.astype(np.intp), texts.content
    shortest, longest = (max(0, int(size) - 1) // 8 for size in (sizes.min(), sizes.max()))
    order: Any = slice(None)
    reaching = [len(sizes)]  # how many texts take part in each round
    if longest > shortest + 1:  # the longest begin alone, and the others join them
        spared = longest - (np.maximum(sizes - 1, 0) >> 3)
        order = spared.astype(np.min_scalar_type(longest)).argsort(kind="stable")
        starts, sizes, reaching = starts[order], sizes[order], np.bincount(spared).cumsum().tolist()
    if texts.ends.max() + 16 > len(content):
        first = starts.min()
        starts, content = starts - first, np.concatenate([content[first:], np.zeros(16, np.uint8)])
    word_at = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))
    keys = np.zeros(len(sizes), np.uint64)
    for word in range(longest, -1, -1):
        count = reaching[min(longest - word, len(reaching) - 1)]
        words = word_at[8 * word :][starts[:count]]
        if word >= shortest:
            words &= _FIRST_BYTES.take(sizes[:count] - 8 * word, mode="clip")
        keys[:count] ^= words
        _stirred(keys[:count])
    found = np.empty_like(keys)
    found[order] = keys * _FINISH
    return found
