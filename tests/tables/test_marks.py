import io
import zipfile

import pytest

from leaderboard.tables import BadFile, read_marks, write_csv

from .cast import workbook

KNOWN = {"ann@example.edu": 1, "bo@example.edu": 2, "7": 1}


def identify(rows):
    return [KNOWN.get(str(who), "Nobody.") for who in rows]


def read(text, **options):
    data = text if isinstance(text, bytes) else text.encode()
    return [
        tuple(vars(row).values())
        for row in read_marks(data, identify, out_of=10, longest_comment=30, **options).rows
    ]


@pytest.mark.parametrize(
    "text",
    [
        "email,mark,comment\nann@example.edu,7.5,Très bien\nbo@example.edu,,\nnobody@example.edu,-,\n",
        "Reports\n\nE-Mail;Note;Feedback\r\nANN@example.edu;7,5;Très bien\r\n".encode("cp1252"),
        "Full name\tEmail address\tGrade\tMaximum Grade\tFeedback comments\n"
        "Ann\tann@example.edu\t7.50\t10\tTrès bien\n",
        "email,Score,mark,Remarks,comment\nann@example.edu,0.9,7.5,For us,Très bien\n",
        "OrgDefinedId,Score,Comments\n#007,7.5,Très bien\n007,7.5,Très bien\n",
    ],
)
def test_a_sheet_is_read_however_it_was_saved(text):
    assert read(text) == [(1, 7.5, "Très bien")]


def test_the_column_of_marks_can_be_named_and_comments_left_out():
    assert read("email,Score,Essay (12)\nbo@example.edu,3,0\n", column="essay (12)") == [(2, 0, None)]


def test_a_comment_that_looks_like_a_formula_comes_back_as_it_went_out():
    comment = "- good\n- =bad; +1 'so'"
    assert read(write_csv(["email", "mark", "comment"], [["bo@example.edu", 1, comment]])) == [
        (2, 1, comment)
    ]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("zed@example.edu,5,", "Nobody."),
        (",5,", "Nobody."),
        ("bo@example.edu,11,", "Give marks from 0 to 10"),
        ("bo@example.edu,-1,", "Give marks from 0 to 10"),
        ("bo@example.edu,8/10,", "not a number"),
        ("bo@example.edu,nan,", "missing value"),
        ("bo@example.edu,,Good", "a comment and no mark"),
        (f"bo@example.edu,1,{'x' * 31}", "more than 30 characters"),
        ("Ann@example.edu,6,", "another mark or comment on line 2"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(row, words):
    with pytest.raises(BadFile) as bad:
        read(f"email,mark,comment\nann@example.edu,5,\n{row}\n")
    assert [(problem.line, words in problem.message) for problem in bad.value.problems] == [(3, True)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ann@example.edu,5\nbo@example.edu,6\n", "no header"),
        ("name,mark\nAnn,5\n", "No column says whose"),
        ("email,essay\nann@example.edu,5\n", "Say which one holds the marks"),
        ("email,grade,score\nann@example.edu,5,6\n", "may hold the marks"),
        ("email,mark\nann@example.edu,\n", "No row has a mark"),
    ],
)
def test_a_sheet_that_leaves_a_doubt_is_refused(text, words):
    with pytest.raises(BadFile, match=words):
        read(text)


def test_unused_columns_and_skipped_rows_are_named():
    text = b"Who,team,mark,new mark\nann@example.edu,A,5,6\nbo@example.edu,A,,7\n"
    assert read_marks(text, identify, out_of=10, longest_comment=30).notes == (
        'This column was not used: "new mark".',
        'Skipped 1 row without a mark: "bo@example.edu".',
    )


def test_canvas_own_rows_are_no_marks():
    text = (
        "Student,ID,SIS Login ID,Essay\nPoints Possible,,,10\nAnn,101,ann@example.edu,7\nTest Student,9,,3\n"
    )
    assert read(text, column="Essay") == [(1, 7, None)]


def as_libreoffice_saves(rows):
    def cell(text):
        error = 'office:string-value="" calcext:value-type="error"' if text.startswith("#") else ""
        return (
            f'<table:table-cell office:value-type="string" {error}><text:p>{text}</text:p></table:table-cell>'
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="a">{body}</table:table></office:spreadsheet>',
        )
    return out.getvalue()


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!"])
def test_an_error_in_a_workbook_gets_the_answer_that_it_gets_in_csv(error):
    rows, answers = [["email", "mark"], ["ann@example.edu", "5"], ["bo@example.edu", error]], set()
    for data in (write_csv(rows[0], rows[1:]), workbook(marks=rows), as_libreoffice_saves(rows)):
        with pytest.raises(BadFile, match=error) as bad:
            read(data)
        answers.add(tuple(bad.value.problems))
    assert len(answers) == 1


@pytest.mark.parametrize("header", ["Mark (/10)", "Grade /10", "Points (max 10)", "Score out of 10"])
def test_a_header_may_give_the_scale(header):
    assert read(f"email,{header}\nann@example.edu,7.5\n") == [(1, 7.5, None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("email,Mark out of 20\nann@example.edu,7\n", "out of 20, but reports are marked out of 10"),
        ("email,Grade (%)\nann@example.edu,7\n", "out of 100"),
        ("email,mark,comment\nann@example.edu,7,5\nbo@example.edu,8\n", "Write 7.5"),
    ],
)
def test_marks_that_may_mean_other_numbers_are_refused(text, cause):
    with pytest.raises(BadFile, match=cause):
        read(text)
