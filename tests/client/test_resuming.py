"""The real site's answers, cut off on their way."""

import random

import pytest
import requests

from leaderboard.client import Client, ClientError, _download
from leaderboard.domain.setup import data_files

BLOCK = 2**16
DATA = random.Random(1).randbytes(5 * BLOCK)


@pytest.fixture
def line(monkeypatch, course):
    """Lets `blocks[n]` blocks of the n-th answer through, and notes the range that each request asked for."""
    data_files.add(course.competition, "train.bin", DATA, by=None)
    monkeypatch.setattr(_download, "PAUSES", (0,))
    whole, blocks, ranges = requests.Response.iter_content, [], []

    def cut(answer, size):
        ranges.append(answer.request.headers.get("Range"))
        pieces, most = whole(answer, size), blocks.pop(0) if blocks else None
        for number, piece in enumerate(pieces):
            if number == most:
                raise requests.ConnectionError
            yield piece
        if most is not None:
            raise requests.ConnectionError

    monkeypatch.setattr(requests.Response, "iter_content", cut)
    return blocks, ranges


def fetch(url, token):
    (path,) = Client(url, token).download("course", "data", name="train.bin")
    assert not list(path.parent.glob("*.part"))
    return path.read_bytes()


def test_it_goes_on_by_itself_while_bytes_keep_coming(url, token, line):
    blocks, ranges = line
    blocks += [2, 1, 9]  # the last breaks off after the last byte
    assert fetch(url, token) == DATA
    assert ranges == [None, *(f"bytes={start}-" for start in (2 * BLOCK - 1, 3 * BLOCK - 2, 5 * BLOCK - 1))]


@pytest.mark.parametrize("later", [None, b"a new version"])
def test_the_next_call_goes_on_unless_the_file_has_changed(url, token, line, course, folder, later):
    blocks, ranges = line
    blocks += [2, 0]
    with pytest.raises(ClientError, match="did not answer in full"):
        fetch(url, token)
    assert not (folder / "data" / "train.bin").exists()
    if later:
        data_files.add(course.competition, "train.bin", later, by=None)
    assert (fetch(url, token), ranges[-1]) == (later or DATA, f"bytes={2 * BLOCK - 1}-")
