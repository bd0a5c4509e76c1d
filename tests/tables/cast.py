"""Small competitions that the tests share."""

import gzip
import io
import os
import zipfile
from random import Random

import openpyxl
import pytest

from leaderboard.tables import BadFile, read_predictions, read_solution
from mechanisms.metrics import metric_types


def encoded(data):
    return data.encode() if isinstance(data, str) else data


def solve(data, metric="accuracy", **options):
    return read_solution(encoded(data), metric_types()[metric], **options)


def layout_of(ids, targets, metric="accuracy", **options):
    rows = "".join(f'"{key}","{target}"\n' for key, target in zip(ids, targets, strict=True))
    return solve("id,y\n" + rows, metric, **options).layout


IDS = (11, 12, 13)
LABELS = layout_of(IDS, (0, 1, 1))
PETS = layout_of("abc", ("cat", "NA", "émeu"))
CHANCES = layout_of(IDS, (0, 1, 1), "log_loss")
THREE = layout_of(IDS, ("cat", "dog", "big owl"), "log_loss")
NUMBERS = layout_of(IDS, (5, 6, 7), "rmse")


def read(data, layout):
    return read_predictions(encoded(data), layout)


def values(data, layout):
    return read(data, layout).values.tolist()


def refused(reader, data, *arguments, **options):
    """The refusal, with a line of text for each problem."""
    with pytest.raises(BadFile) as caught:
        reader(encoded(data), *arguments, **options)
    return str(caught.value)


def column(*cells, separator=","):
    """A submission for IDS that holds these cells."""
    rows = [("id", "y"), *((key, f'"{cell}"') for key, cell in zip(IDS, cells, strict=True))]
    return "".join(f"{key}{separator}{cell}\n" for key, cell in rows)


def damaged(data, seed):
    """Many copies, each with a few bytes changed, doubled or lost. FUZZ=100 makes a hundred times as many."""
    rng = Random(seed)
    for _ in range(15 * int(os.environ.get("FUZZ", "1"))):
        copy = bytearray(encoded(data))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(copy))
            piece = [
                bytes([rng.choice(b'"[]{},:\\\n\r 0\0\xff')]),
                b"",
                copy[at : at + 9] * 2,
                b"{}",
                b"[]",
                b"null",
            ]
            copy[at : at + rng.choice([0, 1, 1, 2, 9])] = rng.choice(piece)
        yield bytes(copy)


def gzipped(data):
    return gzip.compress(encoded(data), mtime=0)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def workbook(**sheets):
    """Each sheet is a list of rows, or a dict of cells."""
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for entry in content:
            if isinstance(content, dict):
                sheet[entry] = content[entry]
            else:
                sheet.append(entry)
    book.save(out)
    return out.getvalue()
