import pytest

from leaderboard.management.standalone import score, split
from tests.support.media import PETS, zip_of
from tests.support.sheets import table

SALES = table("key,day,note,sold", ((f"k{n}", n // 4, f"n{n % 9}", n * 37 % 101) for n in range(200)))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.csv").write_bytes(SALES)
    return lambda words: split.main(f"train.csv --metric mae --target-column sold {words}".split())


def test_the_three_files_are_written_and_the_solution_scores(run, tmp_path, capsys):
    run("--out a/b --id-column key --drop note --time-column day --test-percent 20")
    said = capsys.readouterr()
    assert (said.out, "train.csv has 160 rows, and test.csv 40" in said.err) == ("", True)
    assert {path.name: path.read_text().partition("\n")[0] for path in (tmp_path / "a/b").iterdir()} == {
        "train.csv": "id,day,sold",
        "test.csv": "id,day",
        "solution.csv": "id,sold,Usage",
    }
    score.main(["a/b/solution.csv", "--solution", "a/b/solution.csv", "--metric", "mae"])
    assert capsys.readouterr().out == "0.000000000\n"


def test_no_file_is_written_over_unasked(run, tmp_path):
    run("--out made")
    first = (tmp_path / "made/solution.csv").read_bytes()
    for words, said in [
        ("--out made", "add --replace"),
        ("--out made --replace --drop colour", "No column is named"),
        ("--out . --replace", "write over train.csv itself"),
        ("--out train.csv/inside", "Cannot write to"),
    ]:
        with pytest.raises(SystemExit, match=said):
            run(words)
    assert (tmp_path / "made/solution.csv").read_bytes() == first
    run("--out made --replace")
    assert (tmp_path / "made/solution.csv").read_bytes() != first


def test_a_zip_of_folders_needs_no_column_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.zip").write_bytes(zip_of(PETS))
    split.main(["train.zip", "--metric", "accuracy", "--out", "made"])
    made = {path.name for path in (tmp_path / "made").iterdir()}
    assert made == {"train.csv", "test.csv", "solution.csv", "train.zip", "test.zip"}
    assert (tmp_path / "made/train.csv").read_text().startswith("id,file,label\n")
    with pytest.raises(SystemExit, match=r"write over train\.zip itself"):
        split.main(["train.zip", "--metric", "accuracy", "--out", ".", "--replace"])
