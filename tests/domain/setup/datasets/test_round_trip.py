"""Whatever table goes in comes out: every row, column and cell."""

import csv
import gzip
import os
import random
from contextlib import suppress

import pytest

from leaderboard.domain.core.errors import Refusal
from leaderboard.tables import (
    BadFile,
    Reading,
    outline_of_data_set,
    parsing,
    read_data_set,
    records,
)
from tests.tables.cast import workbook

from .cast import refusal, split, written

CASES = 60 * int(os.environ.get("FUZZ", "1"))
ODD_CELLS = [
    *(
        "",
        " ",
        "NA",
        "N/A",
        "null",
        "007",
        "1e5",
        "1.50",
        "4,10",
        "4,1",
        "$4,000",
        "-0",
        "TRUE",
        "=1+1",
        "#x",
    ),
    *(" padded ", 'a "word"', '"', '""', '"opens', 'shuts"', "a,b", "a;b", "a|b", "a\tb", "\\", "'"),
    *(
        "two\nlines",
        "two\r\nlines",
        "two\rlines",
        "gap\n\nhere",
        "ends\n",
        "naïve",
        "名前",
        "🙂",
        "a\u2028b",
        "\xa0",
    ),
]
NAMES = [
    "text",
    "usage",
    "split",
    "2019",
    "2020",
    "0",
    "spam",
    "ham",
    "Weight",
    "x",
    "a b",
    "size, cm",
    "é",
    "name",
]
MAKERS = [
    lambda rng: str(rng.randrange(1000)),
    lambda rng: f"{rng.random():.3f}",
    lambda rng: rng.choice(["Public", "Private"]),
    lambda rng: rng.choice(["open", "N/A", "3", "4", "5", "6"]),
    lambda rng: rng.choice(ODD_CELLS),
    lambda rng: "".join(rng.choices(ODD_CELLS, k=3)),
    lambda rng: "",
]


@pytest.mark.parametrize("seed", range(CASES))
def test_generated_tables(seed, monkeypatch):
    monkeypatch.setattr(records, "_BATCH_BYTES", 700)
    monkeypatch.setattr(parsing, "_RESERVED_BYTES", 1500)
    rng = random.Random(seed)
    *features, target = names = rng.sample(NAMES, rng.randint(2, 6))
    makers = [rng.choice(MAKERS) for _ in features]
    rows = [[*(make(rng) for make in makers), ["spam", "ham"][n % 2]] for n in range(rng.randint(40, 90))]
    order = rng.sample(range(len(names)), len(names))
    end = rng.choice(["\n", "\r\n"])
    dialect = {"delimiter": rng.choice(",,;\t|"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    lines = [written([[row[place] for place in order]], **dialect)[:-2] for row in [names, *rows]]
    data = (end.join(lines) + rng.choice(["", end, end * 2])).encode(
        rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    )
    result = split(gzip.compress(data) if rng.random() < 0.2 else data, target, seed=seed)
    kept = [place for place in order if names[place] != target] + [len(features)]
    assert result.whole() == (
        [names[place] for place in kept],
        sorted([row[place] for place in kept] for row in rows),
    )
    assert result.table("test.csv")[0] == ["id", *(names[place] for place in kept[:-1])]


@pytest.mark.parametrize("seed", range(CASES // 20))
def test_a_damaged_file_is_split_or_refused(seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(30):
        data = bytearray(PLAIN.replace(",", rng.choice(",;\t ")).encode())
        for _ in range(rng.randint(0, 4)):
            at = rng.randrange(rng.choice([20, len(data)]))
            data[at : at + rng.choice([0, 1, 9])] = bytes(
                rng.choices(b'"",\t; \r\n\n\xff#a', k=rng.randint(0, 3))
            )
        data = bytes(data[: rng.choice([None, None, None, 0, 3, 14, 30])])
        with suppress(BadFile):
            outline_of_data_set(read_data_set(data, is_whole=rng.random() < 0.5))
        try:
            outcomes.add(len(split(data).whole()[1]) >= 40)
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


ROWS = [[f"p{n}", str(n % 7), "ab"[n % 2]] for n in range(60)]
HEADER = ["name", "size", "y"]
PLAIN = written([HEADER, *ROWS], lineterminator="\n")


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace(",", "  "),
        PLAIN.replace("\n", ",\n").replace("y,", "y", 1),
        PLAIN + ",,\n\x1a",
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Sizes\n# made up, by hand\n\n" + PLAIN,
        "Sizes,,\n" + PLAIN,
        written([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace(",", ", "),
        written(
            [HEADER, *([n + 1, *row] for n, row in enumerate(ROWS))], delimiter=" ", quoting=csv.QUOTE_ALL
        ),
    ],
    ids=[
        "CR",
        "CR CR LF",
        "spaces",
        "last comma",
        "blank end",
        "sep",
        "titles",
        "sheet's title",
        "padded",
        "R",
    ],
)
def test_ways_to_write_one_table(data):
    assert split(data).whole() == (HEADER, sorted(ROWS))


def test_a_byte_order_mark_in_a_cell_stays():
    rows = [[f"\ufeff{name}", f"{size},5", y] for name, size, y in ROWS]
    assert split([HEADER, *rows]).whole() == (HEADER, sorted(rows))


def test_a_cell_may_be_longer_than_a_submissions():
    cell = b"x" * 5_000_000
    assert cell in b"".join(split(PLAIN.encode().replace(b"p7,", cell + b",")).files.values())


def test_a_title_of_odd_spaces_is_skipped():
    assert split("\xa0\n" + PLAIN.replace(",", " ")).whole() == (HEADER, sorted(ROWS))


def test_a_workbook():
    assert split(workbook(Data=[HEADER, *ROWS])).whole() == (HEADER, sorted(ROWS))


@pytest.mark.parametrize(
    ("word", "encoding", "said"), [("Saša", "cp1252", "UTF-8"), ("Саша", "cp1251", "Windows-1251")]
)
def test_old_encodings(word, encoding, said):
    result = split(PLAIN.replace("p7,", f"{word},").encode(encoding), reading=Reading(encoding=said))
    assert [word, "0", "b"] in result.whole()[1]
    assert "not UTF-8" in result.notes


@pytest.mark.parametrize(
    ("first_rows", "line"),
    [
        (["state,district,won", "North,N/A,no"], 1),
        (["state,district,won", "North,open,no", "North,open,no"], 1),
        (["state,2019,yes"], 1),
        (["0,1,2"], 1),
        (["North,N/A,no"], 0),
        (["North,12,no"], 0),
    ],
)
def test_the_header_is_found_without_a_hint(first_rows, line):
    rows = [f"{['North', 'South'][n % 3 % 2]},{n + 5},{['no', 'yes'][n % 2]}" for n in range(50)]
    table = read_data_set("\n".join(first_rows + rows).encode())
    assert (table.header_line, len(table)) == (line, 50 + len(first_rows) - line)


def test_the_organizer_corrects_the_header():
    result = split("cm,kg,none\n" + PLAIN, "column 3", reading=Reading(header_line=0))
    assert len(result.whole()[1]) == 62
    result = split("cm,kg,y\n" + PLAIN, reading=Reading(header_line=2))
    assert (result.whole(), "Skipped 1 line" in result.notes) == ((HEADER, sorted(ROWS)), True)
    assert "No row starts on line 99" in refusal(PLAIN, reading=Reading(header_line=99))


@pytest.mark.parametrize(
    "cells", [['"Go on'], ['"Go on', "so", 'a 7"'], ['"Go" she said'], ['"Go"'], ['a 7" disc']]
)
def test_quotes_in_text_that_knows_no_quoting(cells):
    rows = [[cells[n - 10] if 0 <= n - 10 < len(cells) else f"note {n}", "ab"[n % 2]] for n in range(50)]
    result = split("text\ty\n" + "".join(f"{text}\t{y}\n" for text, y in rows))
    assert result.whole() == (["text", "y"], sorted(rows))


def test_a_stray_quote_is_refused_or_pointed_out_by_its_line():
    assert "Line 9: A quote" in refusal(PLAIN.replace("p7,", '"p7,').replace("p30,", '"p,30",'))
    assert "on line 9 joins lines" in split(PLAIN.replace("p7,", '"p7,').replace("p9,", 'p9",')).warnings


def test_rows_of_the_wrong_length():
    assert "Line 9: This row has 4 cells" in refusal(PLAIN.replace("p7,", "p,7,"))
    result = split(PLAIN.replace("p7,0,b", "p7,0"), "size", "mae")
    assert "1 row (on line 9) ended early" in result.warnings
    assert ["p7", "", "0"] in result.whole()[1]


def test_the_opening_of_a_file_may_end_anywhere():
    data = written([HEADER, *([f"é\n{name}", *rest] for name, *rest in ROWS)]).encode()
    assert {read_data_set(data[:end], is_whole=False).names for end in range(500, 520)} == {tuple(HEADER)}


@pytest.mark.parametrize(
    ("top", "names", "said"),
    [
        (
            "Details,,Values\nsize,town,y",
            ("size", "town", "y"),
            'Skipped 1 line above the table, from "Details',
        ),
        ("in,in,out\nsize,town,y", ("size", "town", "y"), "Skipped 1 line above"),
        ("size,town,y\n(cm),,(kind)", ("size", "town", "y"), "Skipped line 2, which is a second row"),
        ("size,,y", ("size", "column 2", "y"), ""),
    ],
)
def test_neither_row_of_a_header_of_two_is_data(top, names, said):
    rows = "".join(f"\n{n * 7 % 40},{('Oslo', 'Lima', 'Rome')[n % 3]},{'ab'[n % 2]}" for n in range(40))
    table = read_data_set((top + rows).encode())
    assert (table.names, len(table)) == (names, 40)
    assert said in " ".join(table.form.notes)
