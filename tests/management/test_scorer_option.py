"""`--scorer`, in the commands that need no site."""

import pandas as pd
import pytest

from leaderboard.management.standalone import score, split
from tests.support.scoring_files import ACCURACY, example, saved

HIGHER = "HIGHER_IS_BETTER = True\n"
ONE = "id,y\n1,a\n2,b\n"


@pytest.fixture
def scored(tmp_path, capsys):
    def scored(source, solution=ONE, submission=ONE, *options):
        words = [
            saved(tmp_path, "mine.csv", submission),
            "--solution",
            saved(tmp_path, "truth.csv", solution),
        ]
        score.main([*words, "--scorer", saved(tmp_path, "own.py", source), *options])
        return float(capsys.readouterr().out)

    return scored


def test_each_cell_arrives_as_the_text_that_it_is(scored):
    cells = ["007", "NA", "", "naïve, 1.50", 'say "no"']
    sheet = pd.DataFrame({"id": range(5), "y": cells}).to_csv(index=False)
    source = f"{HIGHER}def score_row(truth, prediction):\n    return {cells}.index(prediction) * (truth == prediction)"
    assert scored(source, sheet, sheet) == 2


def test_rows_are_weighed_and_the_kindest_right_answer_counts(scored):
    solution = "id,y,Weight\n1,a,3\n1,b,3\n2,c,1\n"
    assert scored(ACCURACY, solution, "id,y\n1,b\n2,a\n") == 0.75


def test_a_list_of_json_arrives_whole(scored):
    source = f"from json import loads\n{HIGHER}def score_row(t, p):\n    return sum(loads(t) + loads(p))"
    assert scored(source, '{"q1": [1, 2], "q2": [3, 4]}', '{"q1": [10, 20], "q2": [30]}') == 35


def test_several_targets_arrive_by_name(scored):
    source = f"{HIGHER}def score_row(truth, prediction):\n    return int(truth['a']) * len(prediction['b'])"
    options = ["--target-column", "a", "--target-column", "b"]
    assert scored(source, "id,a,b\n1,1,x\n2,10,y\n", "b,id,a\nxxx,2,0\nx,1,0\n", *options) == 15.5


def test_kaggles_form_gets_what_pandas_reads_from_the_files(scored, tmp_path):
    solution = 'user,item,stars,note,Weight\nann,"a,1",4,NA,0.5\nann,b,5,"say ""no""",2.0\nbo,c,1,,1.0\n'
    submission = 'user,item,stars,note\nbo,c,1.5,True\nann,b,,False\nann,"a,1",3,True\n'
    source = f"""{HIGHER}
import pandas as pd

def score(solution, submission, row_id_column_name):
    for frame, name in (solution, "truth.csv"), (submission, "mine.csv"):
        expected = pd.read_csv({str(tmp_path)!r} + "/" + name)
        both = [each.sort_values(["user", "item"], ignore_index=True) for each in (frame, expected)]
        pd.testing.assert_frame_equal(*both)
    return solution.item.equals(submission.item) and row_id_column_name == "user"
"""
    options = [
        "--id-column",
        "user",
        "--id-column",
        "item",
        "--target-column",
        "stars",
        "--target-column",
        "note",
    ]
    assert scored(source, solution, submission, *options) == 1


@pytest.mark.slow
def test_a_metric_written_for_kaggle_needs_one_more_line(scored):
    source = f"""{HIGHER}
import kaggle_metric_utilities
import pandas.api.types
import sklearn.metrics

def score(solution, submission, row_id_column_name: str, normalize: bool = True) -> float:
    del solution[row_id_column_name], submission[row_id_column_name]
    assert pandas.api.types.is_numeric_dtype(submission.values)
    kaggle_metric_utilities.verify_valid_probabilities(submission, "submission")
    return kaggle_metric_utilities.safe_call_score(sklearn.metrics.log_loss, solution, submission, normalize=normalize)
"""
    solution, options = "id,a,b\n1,1,0\n2,0,1\n", ["--target-column", "a", "--target-column", "b"]
    assert scored(source, solution, "id,a,b\n1,.5,.5\n2,.5,.5\n", *options) == pytest.approx(
        0.693147, abs=1e-6
    )
    with pytest.raises(
        SystemExit, match="raised ParticipantVisibleError on line 10: Each row of the submission"
    ):
        scored(source, solution, "id,a,b\n1,.5,.6\n2,.5,.5\n", *options)


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (HIGHER, "Define either score_row"),
        ("def score(*_): pass", "Add the line HIGHER_IS_BETTER"),
        (f"{ACCURACY}PERFECT = 'all'", "PERFECT must be a number"),
        (f"{HIGHER}def score(", "own.py has a syntax error on line 2"),
        (
            f"{HIGHER}import no_such_package",
            "raised ModuleNotFoundError on line 2: No module named 'no_such_package'",
        ),
        (
            f"{HIGHER}def score_row(truth, prediction):\n    return {{}}[truth]",
            "raised KeyError on line 3: 'a'",
        ),
        (f"{HIGHER}def score_row(truth, prediction):\n    pass", "raised TypeError"),
        (b"\x93 not text", "not a Python file in UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(scored, source, told):
    with pytest.raises(SystemExit, match=told):
        scored(source)


def test_a_file_is_checked_in_the_order_of_its_own_lines(scored):
    solution = "id,y\n" + "".join(f"{row},0\n" for row in range(9))
    submission = "id,y\n8,0\n" + "".join(f"{row},no{row}\n" for row in range(7, -1, -1))
    with pytest.raises(
        SystemExit, match=r"(?s)Line 3: Predict 0 or 1, not 'no7'.*Line 7: .*refused 3 other rows"
    ):
        scored(example("fraud"), solution, submission)


@pytest.mark.slow
def test_a_data_set_is_split_for_a_scoring_file(tmp_path):
    table = "size,fraud\n" + "".join(f"{row * 7 % 101},{row % 3 % 2}\n" for row in range(100))
    options = ["--target-column", "fraud", "--scorer", saved(tmp_path, "own.py", example("fraud"))]
    split.main([saved(tmp_path, "all.csv", table), *options, "--out", str(tmp_path)])
    assert sum(pd.read_csv(tmp_path / name).fraud.sum() for name in ("train.csv", "solution.csv")) == 33
