"""Lists, text, masks, several targets, weights, groups and ids of several columns."""

import random

import numpy as np
import pytest

from leaderboard.storage.arrays import digest
from leaderboard.tables import (
    BadFile,
    Layout,
    outline,
    read_solution,
    sample_file,
    write_predictions,
    write_solution,
)
from mechanisms.metrics import Choice

from .cast import NUMBERS, column, layout_of, read, refused, solve, values

IDS = (11, 12, 13)
TOP_TWO = read_solution(b"id,y\n11,cat\n12,dog\n13,owl\n", Choice(("top_k_accuracy",), {"k": 2})).layout
TAGS = layout_of(IDS, ("a b", "", "c"), "samples_f1")
TEXTS = layout_of(IDS, ("a b", "", "c"), "levenshtein")
MASKS = layout_of(IDS, ("1 2", "", "5 5"), "dice")

SOLUTIONS = {
    "ranked": ("id,y\n1,cat\n2,émeu\n3,cat\n", "top_k_accuracy", {}),
    "sets": ("id,y\n1,b a\n2,\n3,c\n", "micro_f1", {}),
    "text": ('id,y\n1,"a, ""b""\nc"\n2,\n1,NA\n3,007\n', "token_f1", {}),
    "masks": ("id,y\n1,9 2 1 3\n2,\n3,4 4\n", "dice", {}),
    "columns": ("id,a,b\n1,1,x\n2,0,y\n3,1,z\n", "accuracy", {"target_column": ["a", "b"]}),
    "one-hot": ("id,fox,cat,dog\n1,1,0,0\n2,0,1,0\n3,1,0,0\n", "log_loss", {}),
    "one-hot pair": ("id,dog,cat\n1,1,0\n2,0,1\n3,1,0\n", "log_loss", {}),
    "two ids": (
        'u,i,y\n"a,b",c,1\na,"b,c",2\na,7,3\n',
        "mae",
        {"id_column": ["u", "i"], "group_column": "u"},
    ),
    "annotated": ("id,Weight,who,y\n3,2,x,a b\n1,0.5,z,c\n2,1,x,\n", "samples_f1", {"group_column": "who"}),
}


@pytest.mark.parametrize("name", SOLUTIONS)
def test_every_kind_is_stored_sampled_and_written_back(name):
    data, metric, options = SOLUTIONS[name]
    solution = solve(data, metric, **options)
    layout = Layout.from_bytes(solution.layout.to_bytes())
    assert layout.answer == solution.layout.answer
    assert "as in the sample file" in read(sample_file(layout), layout).warnings[0]
    baseline = layout.metric(solution.choice).constant(solution.truth, 3)
    assert not layout.differing(read(write_predictions(layout, baseline), layout).values, baseline).any()
    for again in data, write_solution(layout, solution.truth, np.zeros(3, np.int8)):
        assert digest(solve(again, metric, like=layout).truth) == digest(solution.truth)


@pytest.mark.parametrize("name", SOLUTIONS)
def test_damage_is_read_or_refused(name):
    data, metric, options = SOLUTIONS[name]
    rng, layout, outcomes = random.Random(name), solve(data, metric, **options).layout, set()
    for _ in range(40):
        for whole, reader in (
            (data, lambda text: solve(text, metric, **options)),
            (sample_file(layout).decode(), lambda text: read(text, layout)),
        ):
            at = rng.randrange(len(whole))
            try:
                reader(whole[:at] + rng.choice(["", *' ,"\n[0-é', "9" * 30]) + whole[at + rng.randrange(4) :])
                outcomes.add("read")
            except BadFile:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_an_open_vocabulary_leaves_no_trace_in_the_layout():
    assert layout_of(IDS, ("x", "y z", "secret"), "samples_f1").to_bytes() == TAGS.to_bytes()
    assert layout_of(IDS, ("x", "y z", "secret"), "levenshtein").to_bytes() == TEXTS.to_bytes()


def test_a_ranking_keeps_its_order_and_its_first_k():
    found = read(column("dog  007 owl", "", "NA NA"), TOP_TWO)
    assert found.values.tolist() == [["dog", "007"], [], ["NA", "NA"]]
    assert "Only the first 2 of a list count. In 1 row" in found.notes[0]


def test_equal_sets_have_equal_digests():
    assert digest(read(column("b a b", "", "c"), TAGS).values) == digest(
        read(column("a b", "", "c"), TAGS).values
    )


def test_printed_lists_are_read_as_lists():
    assert values(column("['a', 'b']", "[]", "[np.int64(3), 4]"), TOP_TWO) == values(
        column("a b", "", "3 4"), TOP_TWO
    )
    assert values(column("[1 2]", "[]", "[ 5, 10]"), MASKS) == [[1, 2], [], [5, 10]]


def test_lists_that_cannot_match_draw_a_warning():
    assert '"3.0" is not "3"' in read(column("1.0", "2.0", "3.0"), TAGS).warnings[0]
    phrases = layout_of(IDS, ("ice cream, tea", "", "tea"), "samples_f1")
    assert "with commas between them" in read(column("tea cake", "pie tea", "jam"), phrases).warnings[0]


@pytest.mark.parametrize("layout", [TEXTS, TAGS, TOP_TWO])
def test_what_looks_the_same_is_the_same_answer(layout):
    typed = column("cafe\u0301\xa0noir", "\u1112\u1161\u11ab", "x²")
    assert values(typed, layout) == values(column("café noir", "한", "x²"), layout)
    assert values(typed, layout) != values(column("café noir", "한", "x2"), layout)


def test_a_solution_is_spelled_as_its_submissions_are():
    assert solve("id,y\n1,cafe\u0301\n2,b\n", "exact_match").truth.tolist() == ["café", "b"]


def test_a_pile_of_marks_is_left_as_it_is():
    pile = "e" + "\u0301\u0323" * 16
    assert values(column(pile, "", "c"), TEXTS)[0] == pile


def test_text_is_never_retyped():
    assert values(column("007", "NA", " a  1.50 "), TEXTS) == ["007", "NA", "a  1.50"]


@pytest.mark.parametrize(
    ("layout", "cell", "message"),
    [
        (TAGS, "x " * 1001, "more than 1,000 items"),
        (TOP_TWO, "x" * 201, "an item of over 200 bytes"),
        (TEXTS, "é" * 2501, "a text of over 5,000 bytes"),
        (MASKS, "1 1 " * 10_001, "more than 20,000 numbers"),
        (MASKS, "1 2 3", "a start without a length"),
        (MASKS, "1.5 2", "something other than whole numbers"),
        (MASKS, "0 2", "starts at 0"),
        (MASKS, "5 0", "no pixels"),
        (MASKS, "7 2 5 3", "runs that overlap"),
        (MASKS, "2147483647 2", "a pixel beyond"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_faulty_cell_is_refused_with_its_line(layout, cell, message):
    problem = refused(read, column("1 2", cell, ""), layout)
    assert problem.startswith("Line 3: ")
    assert message in problem


def test_a_list_in_several_columns_is_told_how_to_join_them():
    assert "in one cell, with spaces between them" in refused(
        read, "id,a,b\n11,x,y\n12,x,y\n13,x,y\n", TOP_TWO
    )


def test_problems_come_in_the_order_of_their_lines():
    problems = refused(read, "id,y\n11,inf\n12,x\n13,\n99,1\n", NUMBERS).splitlines()
    assert [problem.partition(":")[0] for problem in problems] == ["Line 2", "Line 3", "Line 4", "Line 5"]


def test_each_target_is_found_by_name_and_named_in_a_refusal():
    layout = solve("id,a,b\n1,1,2\n2,3,4\n", "rmse", target_column=["a", "b"]).layout
    assert values("B,id,a\n5,2,6\n7,1,8\n", layout) == [[8, 7], [6, 5]]
    assert 'Line 3: In column "b": This row has a value that is not' in refused(
        read, "id,a,b\n1,1,2\n2,3,x\n", layout
    )
    assert 'No column is named "b"' in refused(read, "id,a\n1,1\n2,3\n", layout)


def test_an_id_of_two_columns_is_matched_as_a_whole():
    layout = solve("u,i,y\n1,5,0\n1,50,0\n15,0,0\n", "mae", id_column=["u", "i"]).layout
    assert values("i,u,y\n0.0,15.0,3\n50,1,2\n5,1,1\n", layout) == [1, 2, 3]
    assert 'Line 2: This row has an unknown id: "1,500"' in refused(
        read, "u,i,y\n1,500,1\n1,50,2\n15,0,3\n", layout
    )
    assert '"i", which is part of the id' in refused(read, "u,y\n1,1\n1,2\n15,3\n", layout)


def test_a_one_hot_solution_is_one_target():
    solution = solve(SOLUTIONS["one-hot"][0], "log_loss")
    assert (solution.layout.columns, solution.truth.tolist()) == (("id", "cat", "dog", "fox"), [2, 0, 2])


def test_weight_is_the_target_where_nothing_else_is():
    assert not solve("id,Weight,Usage\n1,70,Public\n2,80,Public\n", "mae").layout.is_weighted
    assert 'name it "Weight"' in solve("id,target,weight\n1,7,1\n2,8,2\n", "mae").notes[-1]


def test_thousands_of_classes_are_classes():
    solution = solve("id,y\n" + "".join(f"{row},f{row}\n" for row in range(7_000)))
    assert len(solution.layout.classes) == 7_000


@pytest.mark.parametrize(
    ("data", "metric", "options", "message"),
    [
        ("id,y\n1,big cat\n2,dog\n", "top_k_accuracy", {}, "Line 2: This row has more than one label"),
        ("id,y,Weight\n1,1,1\n2,2,-1\n", "mae", {}, "Line 3: This row has a value below 0"),
        (
            "id,y,g,Usage\n1,1,a,Public\n2,2,a,Private\n",
            "mae",
            {"group_column": "g"},
            "Line 3: This row has another usage",
        ),
        ("id,y,g\n1,1,a\n2,2,\n", "mae", {"group_column": "g"}, "Line 3: This row has no group"),
        ("id,y,Usage\n1,a,Public\n1,b,Private\n", "wer", {}, "Line 3: This row has another usage"),
        ("id,y\n" + "1,a\n" * 21, "wer", {}, "the limit is 20"),
        ("id,a,b\n1,x,y\n", "wer", {"target_column": ["a", "b"]}, "Each of several targets is a number"),
        ("id,a,b\n1,1,2\n", "mae", {"target_column": ["a", "a"]}, "named twice"),
        ("id,a,b\n1,1,1\n2,0,1\n", "log_loss", {}, "More than one column could be the target"),
    ],
)
def test_a_faulty_solution_is_refused(data, metric, options, message):
    assert message in refused(solve, data, metric, **options)


@pytest.mark.parametrize(
    ("cell", "metric"),
    [
        (lambda n: ["big cat", "red fox", "owl"][n % 3], "accuracy"),
        (lambda n: f"{n + 1} 3 {n + 90} 5", "dice"),
        (lambda n: f"t{n % 5} u{n % 7}", "samples_f1"),
        (lambda n: f"i{n} i{n + 100} i{n + 200}", "map_at_k"),
        (lambda n: f"the cat sat on the mat {n}", "levenshtein"),
        (lambda n: f"Then the cat sat on the mat {n} times.", "bleu"),
        (lambda n: f"{'The cat sat on the mat. ' * 8}{n}", "rouge_l"),
        (lambda n: f"今天的天气非常好我们去了{n}次", "chrf"),
        (lambda n: ["中华人民共和国的首都北京", "一个很长很长的类别的名字"][n % 2], "accuracy"),
        (lambda n: f"in the year {n}", "token_f1"),
        (lambda n: f"plate{n}", "exact_match"),
    ],
)
def test_a_metric_is_suggested_for_each_kind(cell, metric):
    rows = "".join(f"{n},{cell(n)}\n" for n in range(70))
    assert outline(f"id,target\n{rows}".encode()).suggested_metric == metric


@pytest.mark.parametrize(
    ("name", "cell", "metric"),
    [
        ("Cluster", lambda n: n % 4, "ari"),
        ("doc_id", lambda n: 1_000 + 7 * n, "mrr"),
        ("relevant_docs", lambda n: f"d{n} d{n + 100}", "recall_at_k"),
        ("relevant", lambda n: n % 2, "accuracy"),
    ],
)
def test_the_name_of_a_target_tells_what_its_cells_cannot(name, cell, metric):
    rows = "".join(f"{n},{cell(n)}\n" for n in range(70))
    assert outline(f"id,{name}\n{rows}".encode()).suggested_metric == metric


def test_log_loss_and_no_single_target_are_suggested_for_one_hot():
    found = outline(SOLUTIONS["one-hot"][0].encode())
    assert (found.suggested_metric, found.target_column) == ("log_loss", None)
