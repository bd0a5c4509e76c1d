"""Metrics of run-length masks."""

import numpy as np

from .base import Answers, Array, Kind, RowMean, ZeroToOne, share
from .padding import as_ragged
from .ragged import Ragged, blocks

_ROW_BITS = 33  # a start and a length are each below 2³¹
_CACHED_NUMBERS = 2**16


class Dice(ZeroToOne, RowMean):
    name = "dice"
    title = "Dice coefficient"
    summary = "Twice the pixels that your mask shares with the true one, over the pixels of both, averaged."
    kind = Kind.MASKS
    takes_ragged = True

    def per_row(self, truth: Answers, predicted: Answers) -> Array:
        truth, predicted = as_ragged(self.kind, truth), as_ragged(self.kind, predicted)
        values = np.empty(len(truth))
        for rows in blocks(truth.sizes + predicted.sizes, _CACHED_NUMBERS):
            values[rows] = _dice(truth[rows], predicted[rows])
        return values


def _dice(truth: Ragged, predicted: Ragged) -> Array:
    true_rows, true_starts, true_lengths = _runs(truth)
    rows, starts, lengths = _runs(predicted)
    pixels = np.bincount(true_rows, true_lengths, len(truth)) + np.bincount(rows, lengths, len(truth))
    # A run of no pixels ahead of all others gives every search something to find.
    true_starts, true_lengths = np.append(-1, true_starts), np.append(0, true_lengths)
    earlier = true_lengths.cumsum() - true_lengths

    def true_pixels_before(pixels: Array) -> Array:
        run = true_starts.searchsorted(pixels, side="right") - 1
        return earlier[run] + np.minimum(pixels - true_starts[run], true_lengths[run])

    shared = np.bincount(rows, true_pixels_before(starts + lengths) - true_pixels_before(starts), len(truth))
    return share(2 * shared, pixels, empty=1)


def _runs(masks: Ragged) -> tuple[Array, Array, Array]:
    """Each run's row, start and length, with the rows' pixels laid end to end."""
    numbers, rows = masks.values(), np.arange(len(masks), dtype=np.int64).repeat(masks.sizes >> 1)
    return rows, (rows << _ROW_BITS) + numbers[::2], numbers[1::2].astype(np.int64)
