"""The stored site's solutions, and files to send to it. RandomState's numbers are the same in every numpy."""

import numpy as np

from tests.support.sheets import table

ROWS = 600
IDS = range(1, ROWS + 1)
USAGE = ["Public"] * 300 + ["Private"] * 260 + ["Practice"] * 30 + ["Ignored"] * 10
BIRDS = ["owl", "tit", "wren"]
SPECIES = np.random.RandomState(1).choice(len(BIRDS), ROWS, p=[0.3, 0.3, 0.4])
RENTS = np.random.RandomState(2).normal(900, 200, ROWS).round()


def bird_solution(mislabelled=0):
    species = (SPECIES + (np.arange(ROWS) < mislabelled)) % len(BIRDS)
    return table("id,species,Usage", zip(IDS, (BIRDS[code] for code in species), USAGE, strict=True))


def birds(percent_wrong):
    is_wrong = np.random.RandomState(100 + percent_wrong).random(ROWS) < percent_wrong / 100
    return table("id,species", zip(IDS, (BIRDS[code] for code in (SPECIES + is_wrong) % 3), strict=True))


def rent_solution():
    return table("id,rent,Usage", zip(IDS, RENTS, USAGE, strict=True))


def rents(error, nudged=0):
    """The first `nudged` rows are put right."""
    guesses = RENTS + np.random.RandomState(200 + error).normal(0, error, ROWS).round()
    guesses[:nudged] = RENTS[:nudged]
    return table("id,rent", zip(IDS, guesses, strict=True))


# Ragged answers. Most rows are short, some are empty, and one is far longer than the rest.
RAGGED_ROWS = 80
WORDS = ["a", "owl", "tit", "wren", "naïve", "鳥", "on", "the", "old", "nightingale", "roof", "sings"]


def _words(random, most):
    return " ".join(random.choice(WORDS, random.randint(most + 1)))


def _items(random, most):
    return " ".join(random.permutation(WORDS)[: random.randint(most + 1)])


def _runs(random, most):
    return " ".join(f"{1 + 20 * run} {random.randint(1, 19)}" for run in range(random.randint(most + 1)))


CELLS = {"captions": _words, "tags": _items, "topics": _items, "masks": _runs}


def _ragged_cells(slug, seed):
    random = np.random.RandomState(seed)
    return [CELLS[slug](random, 60 if row == seed % RAGGED_ROWS else 4) for row in range(RAGGED_ROWS)]


def _ragged_truth(slug):
    return [cell or ("" if slug == "masks" else "owl") for cell in _ragged_cells(slug, 7)]


def ragged_solution(slug):
    rows = [(row, cell, ["Public", "Private"][row % 2]) for row, cell in enumerate(_ragged_truth(slug))]
    if slug == "captions":  # some have a second right answer
        rows += [(row, f"{cell} again", usage) for row, cell, usage in rows[:9]]
    return table("id,target,Usage", rows)


def ragged(slug, percent_wrong):
    is_wrong = np.random.RandomState(300 + percent_wrong).random(RAGGED_ROWS) < percent_wrong / 100
    is_wrong[percent_wrong % RAGGED_ROWS] = True  # its long row
    return table(
        "id,target", enumerate(np.where(is_wrong, _ragged_cells(slug, percent_wrong), _ragged_truth(slug)))
    )


def reordered(data):
    """The same predictions in another file."""
    header, *rows = data.splitlines()
    return b"\n".join([header, *reversed(rows)])
