"""What programs print in place of an answer is read as it was meant, or refused."""

import json

import pytest

from leaderboard.tables import Layout, Lists, read_predictions
from leaderboard.tables.team_lists import read_teams

from .cast import refused, solve


def table(*cells):
    return "id,y\n" + "".join(
        f'{row},"{cell.replace(chr(34), chr(34) * 2)}"\n' for row, cell in enumerate(cells)
    )


def records(*cells):
    return json.dumps([{"id": row, "y": cell} for row, cell in enumerate(cells)])


def predicted(cells, solution):
    stored = Layout.from_bytes(solution.layout.to_bytes())
    return read_predictions(table(*cells).encode(), stored).values.tolist()


@pytest.mark.parametrize(
    ("right", "sent"),
    [
        (("4 27", "3"), ("[4.0, 27.0]", "3.0")),
        (("4 27", "3"), ("[ 4. 27.]", "c(3L)")),
        (("4.0 27.0", "3.0"), ("4 27", "3")),
        (("4 27", "3"), ("(array([ 4, 27]),)", "[tensor(3, device='cuda:0')]")),
        (("0706 0372", "1610"), ("706 372", "1610")),
        (("a b", "c"), ("dict_keys(['a', 'b'])", "Index(['c'], dtype='object')")),
        (("a", "", "", ""), ("a", "NA", "[nan]", "None")),
    ],
)
def test_a_set_is_read_through_its_printing(right, sent):
    solution = solve(table(*right), "samples_f1")
    assert predicted(sent, solution) == solution.truth.tolist()


@pytest.mark.parametrize("cells", [("250.0", "250.1"), ("007", "7"), ("None", "a")])
def test_items_stay_as_written_where_the_solution_or_its_correction_needs_them(cells):
    first = solve(table("1", "2"), "samples_f1").layout
    for solution in solve(table(*cells), "samples_f1"), solve(table(*cells), "samples_f1", like=first):
        assert predicted(cells, solution) == solution.truth.tolist() == [[cell] for cell in cells]


@pytest.mark.parametrize(
    ("metric", "sent", "cause"),
    [
        ("samples_f1", ("1:3", "4"), "not a whole number"),
        ("map_at_k", ("0.1 0.9", "0.8 0.2"), "not a whole number"),
        ("samples_f1", ("[‘1’, ‘2’]", "4"), "cannot be read"),
        ("exact_match", ("['1']", "['4']"), "a printed list"),
        ("token_f1", ("{'answer': '1'}", "{'answer': '4'}"), "a printed record"),
        ("exact_match", ("b'1'", "b'4'"), "decode"),
        ("exact_match", ("1.0", "4.0"), 'not "3.0"'),
    ],
)
def test_a_file_that_would_score_nothing_for_its_printing_is_refused(metric, sent, cause):
    assert cause in refused(read_predictions, table(*sent), solve(table("1", "4"), metric).layout)


def test_texts_may_look_printed_where_right_ones_do():
    cells, first = ("1.0", "4.0"), solve(table("a", "b"), "exact_match").layout
    for like in None, first:
        assert predicted(cells, solve(table(*cells), "exact_match", like=like)) == list(cells)


@pytest.mark.parametrize(
    ("data", "metric", "lists"),
    [
        (table("joy love", "NA", "joy"), "samples_f1", Lists.SPACES),
        (table("ice cream\ntea", "ice cream", "tea"), "samples_f1", Lists.SPACES),
        (table("Turin|Torino", "Rome|Roma", "Pisa"), "exact_match", Lists.BARS),
        (table("{'text': ['Oslo']}", "{'text': ['Lima']}"), "token_f1", Lists.SINGLE),
        (records([{"text": "Oslo"}], [{"text": "Lima"}]), "token_f1", Lists.SINGLE),
        (records([1, 2, 0], [0, 0, 5]), "wer", Lists.SINGLE),
        (records(["my", "cat", "sat"], ["we", "go", "home"], ["it", "is", "late"]), "chrf", Lists.PRINTED),
    ],
)
def test_a_solution_with_two_readings_is_asked_about(data, metric, lists):
    assert "--lists" in refused(solve, data, metric)
    assert solve(data, metric, lists=lists).layout.rows > 1


@pytest.mark.parametrize("rows", ['1\t"Hi" she said\n2\t"Yes"\n', '1\t"""Hi"" she said"\n2\t"""Yes"""\n'])
def test_quotes_between_tabs_are_kept_whether_or_not_they_were_escaped(rows):
    assert solve(f"id\ty\n{rows}", "exact_match").truth.tolist() == ['"Hi" she said', '"Yes"']


def test_spans_need_whole_sentences():
    assert "each sentence one row" in refused(solve, table("B-PER", "I-PER", "O"), "span_f1")


@pytest.mark.parametrize("names", ["gold,prediction", "category,answer", "y,price", "class,survived"])
def test_a_name_that_a_feature_may_have_does_not_make_the_target(names):
    assert "--target-column" in refused(solve, f"id,{names}\n1,0,1\n2,1,1\n3,1,0\n")


def test_squads_answers_are_found_among_its_fields():
    rows = [{"id": f"q{n}", "answers": {"text": ["Oslo"], "answer_start": [n]}} for n in range(3)]
    assert solve(json.dumps(rows), "token_f1").layout.target_column == "answers.text"


def test_those_marked_as_having_no_team_are_not_one_team():
    listed = read_teams(b"Email,Team\na@example.edu,#N/A\nb@example.edu,-\nc@example.edu,Red\n")
    assert [entry.team for entry in listed.entries] == ["", "", "Red"]


def test_a_second_column_of_addresses_is_named_as_unused():
    listed = read_teams(b"Team,Email,E-mail\nRed,a@example.edu,b@example.edu\n")
    assert listed.notes == ['This column was not used: "E-mail".']
