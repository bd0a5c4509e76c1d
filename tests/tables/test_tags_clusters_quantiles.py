"""Reading tag sequences, clusters and several quantiles."""

import pytest

from leaderboard.tables import read_solution, sample_file
from mechanisms.metrics import Choice

from .cast import layout_of, read, refused, solve, values

TAGS = layout_of("ab", ("O B-PER", "B_movie I_movie O"), "span_f1")
CLUSTERS = layout_of("abc", ("cat", "cat", "owl"), "ari")
QUANTILES = read_solution(b"id,y\na,1\nb,2\n", Choice(("pinball",), {"quantile": (0.025, 0.5, 0.9)})).layout


def test_tags_keep_their_order_and_repeats():
    file = "id,y\nb,\"['B-new', 'O', 'O']\"\na,\"['O', 'B-PER']\"\n"
    assert values(file, TAGS) == [["O", "B-PER"], ["B-new", "O", "O"]]


@pytest.mark.parametrize("odd", ["<pad>", "0", "ORG", "PER-B", "B-"])
def test_a_word_that_is_no_tag_is_refused_with_its_line(odd):
    file = f'id,y\na,O O\nb,"O {odd}"\n'
    for refusal in refused(read, file, TAGS), refused(solve, file, "span_f1"):
        assert f'not a tag, such as "{odd}"' in refusal
        assert "ine 3" in refusal


def test_clusters_have_any_names_and_none_is_published():
    assert values("id,y\nc,-1\na,first one\nb,07\n", CLUSTERS) == ["first one", "07", "-1"]
    assert layout_of("abc", (1, 2, 2), "ari") == CLUSTERS
    assert "no cluster" in refused(read, "id,y\na,1\nb,\nc,1\n", CLUSTERS)
    assert "a cluster of its own" in read("id,y\na,0.1\nb,0.7\nc,0.4\n", CLUSTERS).warnings[0]


@pytest.mark.parametrize(
    "names", ["q0.9,q0.025,q0.5", "0.9,0.025,0.50", "p90,p2.5,p50", "90%,2.5%,50%", "y_q0.9,y_q0.025,y_q0.5"]
)
def test_quantiles_are_found_by_name_in_any_order(names):
    assert values(f"id,{names}\nb,6,4,5\na,3,1,2\n", QUANTILES) == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("names", "told"),
    [
        ("q0.25,q0.5,q0.9,other", 'No column is named "q0.025"'),
        ("low,middle,high,y", "Each quantile needs its own"),
        ("q0.025,q0.5,p50,q0.9", 'More than one column is named for "q0.5"'),
    ],
)
def test_quantiles_are_never_guessed(names, told):
    assert told in refused(read, f"id,{names}\na,1,2,3,4\nb,1,2,3,4\n", QUANTILES)


def test_quantiles_that_cross_are_pointed_out():
    (warning,) = read("id,q0.025,q0.5,q0.9\na,1,2,3\nb,1,3,2\n", QUANTILES).warnings
    assert warning.startswith("In 1 row, a higher quantile has a lower number.")


def test_the_stored_layout_keeps_its_quantiles():
    stored = type(QUANTILES).from_bytes(QUANTILES.to_bytes())
    assert stored.answer == QUANTILES.answer
    assert sample_file(stored).startswith(b"id,q0.025,q0.5,q0.9\na,0,0,0\n")
