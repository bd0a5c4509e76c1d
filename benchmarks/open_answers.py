"""Lists, sets, text and masks: how to draw them, and how a host's script would score a row."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein

from mechanisms.metrics import Choice

Draw = Callable[[np.random.Generator, int], list[str]]
Script = Callable[[list[str], list[str]], float]


def items(among: int, each: int) -> Draw:
    names = np.array([f"item{number}" for number in range(among)], object)
    return lambda rng, rows: list(map(" ".join, names[rng.integers(among, size=(rows, each))].tolist()))


def letters(each: int) -> Draw:
    def draw(rng: np.random.Generator, rows: int) -> list[str]:
        return rng.integers(97, 123, (rows, each), np.uint8).view(f"S{each}")[:, 0].astype(str).tolist()

    return draw


def uneven_letters(median: int) -> Draw:
    """Log-normal lengths, as those of sentences and paragraphs are."""

    def draw(rng: np.random.Generator, rows: int) -> list[str]:
        sizes = rng.lognormal(np.log(median), 1, rows).clip(1, 5_000).astype(int)
        text = rng.integers(97, 123, sizes.sum(), np.uint8).tobytes().decode()
        return [text[start:end] for start, end in pairwise([0, *sizes.cumsum().tolist()])]

    return draw


def runs(each: int) -> Draw:
    """A run of up to ten pixels in each twenty."""

    def draw(rng: np.random.Generator, rows: int) -> list[str]:
        pairs = rng.integers(1, 11, (rows, each, 2))
        pairs[:, :, 0] += 20 * np.arange(each)
        return [" ".join(map(str, row)) for row in pairs.reshape(rows, -1).tolist()]

    return draw


def mean_of(of_row: Callable[[str, str], float]) -> Script:
    return lambda truth, guesses: fmean(map(of_row, truth, guesses))


def in_top_five(truth: str, guess: str) -> float:
    return truth in guess.split()[:5]


def average_precision(truth: str, guess: str) -> float:
    left, hits, total = set(truth.split()), 0, 0.0
    possible = min(len(left), 10)
    for place, item in enumerate(guess.split()[:10], 1):
        if item in left:
            left.remove(item)
            hits += 1
            total += hits / place
    return total / possible


def _overlap(first: set[object], second: set[object]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def f1_of_labels(truth: str, guess: str) -> float:
    return _overlap(set(truth.split()), set(guess.split()))


def dice(truth: str, guess: str) -> float:
    def pixels(mask: str) -> set[object]:
        numbers = map(int, mask.split())
        return {pixel for start in numbers for pixel in range(start, start + next(numbers))}

    return _overlap(pixels(truth), pixels(guess))


@dataclass(frozen=True)
class Answers:
    choice: Choice
    truth: Draw
    guess: Draw
    score: Script


ANSWERS = {
    "top5": Answers(
        Choice(("top_k_accuracy",), {"k": 5}), items(1_000, 1), items(1_000, 5), mean_of(in_top_five)
    ),
    "map10": Answers(
        Choice(("map_at_k",), {"k": 10}), items(50_000, 5), items(50_000, 10), mean_of(average_precision)
    ),
    "sets": Answers(Choice(("samples_f1",)), items(100, 3), items(100, 3), mean_of(f1_of_labels)),
    "masks": Answers(Choice(("dice",)), runs(3), runs(3), mean_of(dice)),
    "words": Answers(Choice(("exact_match",)), items(20, 1), items(20, 1), mean_of(str.__eq__)),
    "edits": Answers(Choice(("levenshtein",)), letters(100), letters(100), mean_of(Levenshtein.distance)),
}
