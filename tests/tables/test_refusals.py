"""Refusals name the cause, the line, the value and the cure; warnings catch legal slips."""

import pickle

import pytest

from leaderboard.tables import BadFile, Problem, sample_file

from .cast import CHANCES, LABELS, NUMBERS, PETS, THREE, column, layout_of, read, refused


def test_every_kind_of_problem_is_told_at_once():
    layout = layout_of(range(11, 20), range(9), "rmsle")
    data = "id,y\n11,\n12,NaN\n13,inf\n14,abc\n15,-1\n16,1e31\n99,1\n11,1\n,1\n"
    with pytest.raises(BadFile) as caught:
        read(data, layout)
    told = {problem.line: problem.message for problem in caught.value.problems}
    expected = {
        2: "an empty value",
        3: 'a missing value: "NaN"',
        4: 'an infinite value: "inf"',
        5: 'not a number: "abc"',
        6: 'below 0: "-1"',
        7: 'beyond ±1e+30: "1e31"',
        8: 'an unknown id: "99"',
        9: 'a repeated id: "11". This id was first given on line 2',
        10: "no id",
        None: 'lacks 3 of the 9 ids: "17", "18", "19"',
    }
    assert told.keys() == expected.keys()
    assert all(expected[line] in told[line] for line in told)


def test_a_problem_has_a_count_and_the_first_lines():
    layout = layout_of(range(8), "ab" * 4)
    assert refused(read, "id,y\n" + "".join(f"{key},c\n" for key in range(8)), layout) == (
        'Line 2: 8 rows have an unknown class: "c" here, "c" on line 3, "c" on line 4, "c" on line 5, '
        '"c" on line 6 and 3 more. The classes are "a", "b".'
    )


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("top", ["", "Title\n\n", "sep=,\n", "```\n"])
def test_lines_are_the_files_own(top, end):
    data = top + 'id,y,remark\n\n11,0,"two\nlines"\n\n12,7,\n13,1,\n'
    assert refused(read, data.replace("\n", end), LABELS).startswith(f"Line {6 + top.count(chr(10))}:")


@pytest.mark.parametrize(
    ("data", "layout", "cause"),
    [
        ("", LABELS, "The file is empty"),
        (" \n,,\n", LABELS, "The file is empty"),
        ('"",;', LABELS, "The file is empty"),
        ("id,y\n", LABELS, "a header and no rows"),
        ("y\n0\n1\n1\n", LABELS, "not matched by position"),
        ("0\n1\n1\n", LABELS, "not matched by position"),
        ("id\n11\n12\n13\n", LABELS, "ids but no predictions"),
        (",id\n0,11\n1,12\n2,13\n", NUMBERS, "ids but no predictions"),
        ("id,y\n0,1\n1,1\n2,0\n", LABELS, "row numbers, counted from 0"),
        (",y\n1,1\n2,1\n3,0\n", LABELS, "row numbers, counted from 1"),
        ("id,y\n1,1\n2,1\n3,0\n4,0\n", LABELS, "training set's"),
        ("y,id\n11,0\n12,1\n13,1\n", LABELS, 'ids seem to be in column "y"'),
        ("id,y\np,cat\nq,cat\n", PETS, "training set's"),
        ("id,age,fare,port\n11,1,2,a\n12,1,2,b\n13,1,2,c\n", LABELS, "the test file itself"),
        ("id,a,b\n11,0,1\n12,1,1\n13,0,0\n", LABELS, 'could be it: "a", "b"'),
        ("id,y,y\n11,0,1\n12,1,1\n13,0,0\n", LABELS, '2 different columns are named "y"'),
        (column(0, 1, 1) * 2, LABELS, "The header is repeated"),
        (column(0.2, 0.9, 1), LABELS, "a probability or a score where a class is wanted"),
        ("id,0,1\n11,0.2,0.8\n12,1,0\n13,0,1\n", LABELS, "one class a row is wanted"),
        ("id,y\na,0\nb,1\nc,2\n", PETS, "label encoder"),
        (column(0, "NA", 1), LABELS, 'Line 3: This row has a missing value: "NA"'),
        (column(0, "", 1), LABELS, "Line 3: This row has an empty value"),
        (column(0.5, 1.2, 1), CHANCES, 'above 1: "1.2"'),
        (column("5%", 1, 1), NUMBERS, 'not a number: "5%"'),
        (column("0.5", "0,5", "0.25"), NUMBERS, 'Line 3: This row has a value that is not a number: "0,5"'),
        ("id,prob_0\n11,0.2\n12,1\n13,0\n", CHANCES, "the wrong class"),
        (column("cat", "dog", "cat"), THREE, "each class needs one"),
        ("id,a,b,cat\n11,1,0,0\n12,1,0,0\n13,1,0,0\n", THREE, 'No column is named for "big owl", "dog"'),
        ("id,cat,dog,big owl\n11,1,0,0\n12,1,0.5,0\n13,1,0,0\n", THREE, 'sum is not 1: "1.5"'),
        ("id,cat,dog,big owl\n11,1,0,0\n12,1,x,0\n13,1,0,0\n", THREE, 'not a number: "x"'),
        ("id,y\n11,5\n12,6,5\n13,7\n", NUMBERS, "Line 3: This row has more cells"),
        ("id,y\n11,5,25\n12,6,5\n13,7,75\n", NUMBERS, "decimal point"),
        ("key,y\n11,5,25\n12,6,5\n13,7,75\n", NUMBERS, "decimal point"),
        ("id,y,\n11,5,25\n12,6,\n13,7,75\n", NUMBERS, "may have split it"),
        ('id,y\n11,0\n12,"1\n13,1\n', LABELS, 'Line 3: A quote (") opens here'),
        ("id,y\n1.23457E+15,0\n", LABELS, "A spreadsheet has rounded"),
        ('{\n "cells": [\n', LABELS, "a Jupyter notebook"),
        ("# my model\nimport pandas as pd\n", LABELS, "a program"),
        ("<!DOCTYPE html>", LABELS, "a web page"),
        (pickle.dumps([1]), LABELS, "a pickle"),
        (b"\1\2\3\4\0\xff\7", LABELS, "not a table in text form"),
    ],
)
def test_cause(data, layout, cause):
    assert cause in refused(read, data, layout)


def test_values_in_messages_are_short_and_printable():
    message = refused(read, column(0, "\x1b[2J" + "x" * 500, 1), LABELS)
    assert message.isprintable()
    assert len(message) < 200


def test_a_refusal_survives_pickling():
    problems = [Problem("Cause.", 3)]
    assert pickle.loads(pickle.dumps(BadFile(problems))).problems == problems


@pytest.mark.parametrize("layout", [LABELS, PETS, CHANCES, THREE, NUMBERS])
def test_the_sample_is_legal_and_warned_of(layout):
    assert "sample file" in read(sample_file(layout), layout).warnings[0]


@pytest.mark.parametrize(
    ("data", "layout", "warning"),
    [
        (column(1, 1, 1), LABELS, "Every row has the same prediction."),
        (column(0, 1, 1), CHANCES, "hard labels"),
        (column("yes", "no", "no"), layout_of((11, 12, 13), ("no", "yes", "no"), "auc"), "hard labels"),
        (column(11, 12, 13), NUMBERS, "the ids themselves"),
    ],
)
def test_warning(data, layout, warning):
    assert warning in read(data, layout).warnings[0]


def test_summary_and_habits():
    result = read('"ID";"y"\r\n13;0,50\r\n12;0,25\r\n11;0,75\r\n'.encode("utf-8-sig"), CHANCES)
    assert result.summary == (
        "Format: CSV, semicolon-separated, UTF-8 with BOM.",
        'Ids: column "ID"; all 3 rows matched.',
        'Predictions: column "y", where higher means "1".',
        "Values: from 0.25 to 0.75, with a mean of 0.5.",
    )
    assert result.habits == {
        "format": "CSV",
        "header": "ID,y",
        "separator": "semicolon",
        "quoting": "qq --",
        "line_ends": "CRLF",
        "encoding": "UTF-8 with BOM",
        "digits": "2 decimals",
        "row_order": "descending",
    }
    assert read(column(0, 1, 1), LABELS).summary[-1] == 'Classes: 1 × "0", 2 × "1".'
