"""Random answers get one score, however the solution and the submission write their lists."""

import csv
import io
import json
import random
from statistics import fmean

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from leaderboard.tables import BadFile, Lists, Question, sample_file, write_solution

from .cast import read, solve
from .test_properties import EFFORT

ROWS = 12
VOCABULARIES = {
    "numbers": [str(number) for number in range(2, 30)],
    "words": ["cat", "dog", "émeu", "007", "NA", "sci-fi", "don't", "猫", "🦉", "c++", "a/b"],
    "phrases": ["street food", "thai", "ice cream", "war drama", "drama", "rock 'n' roll", "café au lait"],
    "anything": [
        "Washington, D.C.",
        "a;b",
        "x|y",
        'the "best"',
        "back\\slash",
        "[1]",
        "(no genre)",
        "it's",
        "é",
    ],
}


def printed_array(items):
    return str(np.array(items))


PRINTED = {
    "list": lambda items: str(list(items)),
    "tuple": lambda items: str(tuple(items)),
    "set": lambda items: "{" + str(list(items))[1:-1] + "}" if items else "set()",
    "json": json.dumps,
    "tight json": lambda items: json.dumps(items, separators=",:", ensure_ascii=False),
    "array": printed_array,
    "array's repr": lambda items: repr(np.array(items)),
    "numpy's scalars": lambda items: str(list(np.array(items))),
    "R": lambda items: f"c({json.dumps(items, ensure_ascii=False)[1:-1]})" if items else "character(0)",
    "list or blank": lambda items: str(list(items)) if items else "",
}
JOINED = {" ": Lists.SPACES, ",": Lists.COMMAS, ", ": Lists.COMMAS, ";": Lists.SEMICOLONS}
JOINED |= {"; ": Lists.SEMICOLONS, "|": Lists.BARS}


def as_csv(cells, delimiter=","):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows([("id", "labels"), *enumerate(cells)])
    return out.getvalue().encode()


def records(rows):
    return [{"id": key, "labels": row} for key, row in enumerate(rows)]


def as_parquet(rows):
    parquet.write_table(pa.Table.from_pylist(records(rows)), out := io.BytesIO())
    return out.getvalue()


FORMATS = {
    "JSON Lines": lambda rows: "".join(json.dumps(each) + "\n" for each in records(rows)).encode(),
    "JSON records": lambda rows: json.dumps(records(rows), indent=1).encode(),
    "JSON by id": lambda rows: json.dumps(dict(enumerate(rows))).encode(),
}


def spellings(rows, vocabulary, rng):
    """Each one's name and file, and what an organizer would answer if asked."""
    values = [list(map(int, row)) for row in rows] if vocabulary == "numbers" else rows
    for name, write in PRINTED.items():
        yield name, as_csv(map(write, values), rng.choice(",;\t")), None
    for name, write in FORMATS.items():
        yield name, write(values), None
    if rng.random() < 0.25:  # it takes a child process
        yield "Parquet", as_parquet(values), None
    for separator, lists in JOINED.items():
        if not any((separator.strip() or " ") in item for item in VOCABULARIES[vocabulary]):
            yield separator, as_csv(map(separator.join, rows), rng.choice(",;\t")), lists
    yield "a mixture", as_csv(rng.choice([*PRINTED.values()])(row) for row in values), None


def solved(data, metric, lists):
    try:
        return solve(data, metric)
    except BadFile as bad:
        assert lists, bad  # noqa: PT017
        assert isinstance(bad.problems[0], Question), bad  # noqa: PT017
    return solve(data, metric, lists=lists)


def f1(right, given):
    return 2 * len({*right} & {*given}) / (len(right) + len(given)) if right or given else 1


def reciprocal_rank(right, given):
    return next((1 / place for place, item in enumerate(given[:5], 1) if item in right), 0)


def score(solution, data):
    return solution.layout.metric(solution.choice).value(solution.truth, read(data, solution.layout).values)


@pytest.mark.parametrize("seed", range(EFFORT))
@pytest.mark.parametrize("vocabulary", VOCABULARIES)
@pytest.mark.parametrize(("metric", "by_hand"), [("samples_f1", f1), ("mrr", reciprocal_rank)])
@pytest.mark.slow
def test_every_spelling_gets_one_score(metric, by_hand, vocabulary, seed):
    rng, items = random.Random(f"{metric} {vocabulary} {seed}"), VOCABULARIES[vocabulary]
    truth, guesses = ([rng.sample(items, rng.randint(0, 4)) for _ in range(ROWS)] for _ in "ab")
    truth[-1] = rng.sample(items, len(items))
    right = fmean(map(by_hand, truth, guesses))
    assert 0 < right < 1
    submissions = list(spellings(guesses, vocabulary, rng))
    for place, (name, data, lists) in enumerate(spellings(truth, vocabulary, rng)):
        solution = solved(data, metric, lists)
        for other, sent, _ in submissions if place == 0 else rng.sample(submissions, 2):
            assert score(solution, sent) == pytest.approx(right), (name, other)
    written = write_solution(solution.layout, solution.truth, np.zeros(ROWS, np.int8))
    assert solve(written, metric, like=solution.layout).truth.tolist() == solution.truth.tolist()
    assert read(sample_file(solution.layout), solution.layout).values.sizes.min() > 1


@pytest.mark.parametrize("seed", range(EFFORT))
def test_every_spelling_of_vectors_gets_one_score(seed):
    rng = np.random.default_rng(seed)
    truth, guesses = (rng.random((2, ROWS, 12)) < 0.3).astype(int)
    right = fmean(
        f1(*(np.flatnonzero(row).tolist() for row in pair)) for pair in zip(truth, guesses, strict=True)
    )
    writers = [
        str,
        repr,
        lambda row: str(row.tolist()),
        lambda row: str(row.astype(float)),
        lambda row: str(list(row.astype(bool))),
        lambda row: json.dumps(row.astype(bool).tolist()),
        *(lambda row, between=between: between.join(map(str, row)) for between in (" ", ",", "; ", "")),
    ]
    solutions, submissions = (
        [
            *(as_csv(map(write, rows)) for write in writers),
            *(write(rows.tolist()) for write in FORMATS.values()),
        ]
        for rows in (truth, guesses)
    )
    for data, sent in zip(solutions, submissions[1:] + submissions[:1], strict=True):
        solution = solved(data, "samples_f1", Lists.VECTORS)
        assert score(solution, sent) == pytest.approx(right), (data, sent)
    assert read(sample_file(solution.layout), solution.layout).values[:1].tolist() == [["0"]]


@pytest.mark.parametrize("seed", range(EFFORT))
def test_every_spelling_of_tags_gets_one_score(seed):
    rng, sizes = random.Random(seed), range(1, ROWS + 1)
    truth, guesses = ([rng.choices(["O", "B-PER", "B_LOC"], k=size) for size in sizes] for _ in "ab")
    spans = [
        {(row, *each) for row, tags in enumerate(side) for each in enumerate(tags) if each[1] != "O"}
        for side in (truth, guesses)
    ]
    writers = [*PRINTED.values(), " ".join, ",".join, "; ".join]
    for write, send in zip(writers, rng.sample(writers, len(writers)), strict=True):
        solution = solve(as_csv(map(write, truth)), "span_f1")
        assert score(solution, as_csv(map(send, guesses))) == pytest.approx(f1(*spans))
