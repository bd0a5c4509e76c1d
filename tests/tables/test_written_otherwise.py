"""Items that are written otherwise than the solution's never cost points in silence."""

import pytest

from leaderboard.tables import Lists, check_spelling

from .cast import read, refused, solve
from .test_printed_slips import records, table

MOODS = ("joy love", "anger", "fear joy", "love", "anger fear", "joy")
SLASHED = tuple(cell.replace(" ", "/") for cell in MOODS)
TAGGED = tuple(f"<{cell.replace(' ', '><')}>" for cell in MOODS)
DOCUMENTS = ("d1 d2", "d3", "d4")
SCORED = ("d1:0.9 d2:0.4", "d3:12.5", "d4:0.7")


def compared(right, sent, metric):
    solution = solve(right, metric)
    predicted = read(sent, solution.layout).values
    return check_spelling(solution.layout, solution.choice, solution.truth, predicted, "the solution")


@pytest.mark.parametrize(
    ("metric", "right", "sent", "said"),
    [
        ("samples_f1", MOODS, SLASHED, '"joy/love" was read as one item'),
        ("samples_f1", MOODS, TAGGED, '"<joy><love>" was read as one item'),
        ("samples_f1", MOODS, [str([cell]) for cell in MOODS], '"joy love" was read as one item'),
        ("map_at_k", DOCUMENTS, SCORED, '"d1:0.9" seem to have a score'),
        ("mrr", DOCUMENTS, ("{'d2', 'd1'}", "{'d3'}", "set()"), "a Python set"),
        ("mrr", ("1", "2"), ("{1, 2}", "frozenset({2, 3})"), "a Python set"),
    ],
)
def test_the_file_alone_shows_the_slip(metric, right, sent, said):
    (warning,) = read(table(*sent), solve(table(*right), metric).layout).warnings
    assert said in warning


@pytest.mark.parametrize(
    ("metric", "right", "sent", "said"),
    [
        ("samples_f1", table(*MOODS), table(*map(str.title, MOODS)), '"Joy" for "joy"'),
        ("samples_f1", table(*MOODS), table(*SLASHED), '"joy/love" for "joy", "love"'),
        (
            "samples_f1",
            table("ice cream, tea", "tea"),
            table("ice_cream", "tea"),
            '"ice_cream" for "ice cream"',
        ),
        ("map_at_k", table(*DOCUMENTS), table("d1:3 d2:1", "d3:2", "d9:1"), '"d1:3" for "d1"'),
        ("exact_match", records(True, False), table("True", "False"), '"True" for "true"'),
        ("exact_match", table("True", "False"), records(True, False), '"true" for "True"'),
        ("token_f1", table("yes", "no", "Oslo"), records(True, False, "Oslo"), '"true" for "yes"'),
        ("samples_f1", table("0", "1"), records([True, False], [False, True]), "None of your items"),
    ],
)
def test_right_answers_show_how_the_spelling_differs(metric, right, sent, said):
    (warning,) = compared(right, sent, metric)
    assert said in warning


@pytest.mark.parametrize(
    ("metric", "right", "sent"),
    [
        ("samples_f1", MOODS, ("joy", "pride", "fear", "", "anger", "love")),
        ("samples_f1", ("sport/golf", "sport", "art/film"), ("art/dance", "sport/golf", "art")),
        ("samples_f1", ("c", "c++", "R&B"), ("c#", "c++", "R&B")),
        ("samples_f1", ("AC/DC", "DC", "Abba"), ("DC", "AC/DC", "['Pink Floyd']")),
        ("samples_f1", ("US us", "us"), ("us", "US")),
        ("samples_f1", ("1 -2", "2"), ("-1", "2")),
        ("mrr", ("arXiv:1502.04585", "arXiv:1706.03762"), ("arXiv:1502.04585", "arXiv:1.2.3")),
        ("mrr", DOCUMENTS, ("{d2,d1}", "{d7,d8}", "{d9}")),
        ("token_f1", ("True", "False", "Oslo"), ("true", "false", "oslo")),
        ("exact_match", ("Oslo", "yes"), ("oslo", "no")),
    ],
)
def test_right_and_merely_wrong_answers_draw_no_warning(metric, right, sent):
    assert not read(table(*sent), solve(table(*right), metric).layout).warnings
    assert not compared(table(*right), table(*sent), metric)


@pytest.mark.parametrize(
    ("cells", "said", "lists", "first"),
    [
        (SLASHED, 'Is "joy/love" one item', Lists.SINGLE, ["joy/love"]),
        (TAGGED, 'Is "<joy><love>" one item', Lists.SINGLE, ["<joy><love>"]),
        (("['a b']", "['b c']", "['a']", "['b']", "['c']"), 'Is "a b" one item', Lists.SINGLE, ["a b"]),
        (SCORED, 'the number in "d1:0.9" a score', Lists.SPACES, ["d1:0.9", "d2:0.4"]),
    ],
)
def test_a_solution_whose_items_have_parts_is_asked_about(cells, said, lists, first):
    assert said in refused(solve, table(*cells), "samples_f1")
    assert solve(table(*cells), "samples_f1", lists=lists).truth.tolist()[0] == first


@pytest.mark.parametrize("metric", ["samples_f1", "exact_match"])
def test_a_solution_that_has_lost_its_answers_is_refused(metric):
    assert "is empty" in refused(solve, "id,y,Usage\n1,,Public\n2,,Private\n", metric)


def test_the_organizer_is_told_of_a_doubt_that_is_too_slight_for_a_question():
    (note,) = solve(table("big cat", "red fox", "big dog", "owl"), "samples_f1").notes
    assert note.startswith('Read "big cat" as 2 items.')
    (note,) = solve(records(True, False), "exact_match").notes
    assert "Choose the metric accuracy" in note
    assert not solve(table(*MOODS), "samples_f1").notes
    assert not solve(table(*DOCUMENTS), "mrr").notes
