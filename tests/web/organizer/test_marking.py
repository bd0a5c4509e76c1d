"""Setting a scale, marking and publishing in the browser, and what a student sees meanwhile."""

import pytest

from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step5_publish import publishing
from tests.support.ending import read_csv, reveal
from tests.support.forms import agree, effects, form
from tests.support.grading import (
    assistant_of,
    hand_in,
    homework,
    mark,
    marks_of,
    put_override,
)
from tests.support.pages import browser_of, text
from tests.support.terms import Term


@pytest.fixture
def term(organizer):
    return Term(by=organizer)


@pytest.fixture
def hw(term):
    return homework(term)


@pytest.fixture
def browser(organizer):
    return browser_of(organizer)


def paper(term, hw, who):
    return hw.url(f"manage/reports/{hw.entrant(term.user(who)).pk}/")


def send_marks(browser, hw, rows, header="email,mark,comment"):
    sheet = ("marks.csv", f"{header}\n{rows}\n".replace("@", "@example.edu").encode())
    return form(browser, hw.url("manage/reports/"), "Import").send(file=sheet)


def test_the_scale_is_set_without_a_look_and_students_see_no_private_score(term, hw, browser):
    before, ann = scale_changes.load_private_scale(hw.competition), browser_of(term.user("ann"))
    page = browser.get(hw.url("manage/grades/"))
    assert "0.850" not in page.text
    assert effects(form(browser, page, "Save the points").send()) is None
    assert scale_changes.load_private_scale(hw.competition) == before
    seen = text(ann.get(hw.url("points/")))
    for words in (
        "How to earn the 100 points",
        "Beat Forest known at the end 60",
        "Tree Beaten 0.720",
        "10 points Met",
    ):
        assert words in seen
    assert "10 points Missed" in text(browser_of(term.user("cy")).get(hw.url("points/")))

    asked = form(browser, hw.url("manage/grades/"), "Save the points").send(report_weight=30, is_hidden="on")
    assert "The points of 5 students may change" in effects(asked)
    assert "hidden from 5 students" in effects(asked)
    agree(asked)
    assert scale_changes.load_private_scale(hw.competition).most == 110
    assert "have not said here" in text(ann.get(hw.url("points/")))
    assert not hw.competition.audit.filter(action="see_private_scores").exists()


def test_reports_are_marked_one_after_another_and_handed_back(term, hw, browser):
    reveal(hw)
    ann = browser_of(term.user("ann"))
    first = browser.get(hw.url("manage/reports/")).context["following"]
    assert (
        browser.get(hw.url(f"manage/reports/files/{first.handed[0].version.pk}/")).getvalue()
        == b"The text of ann.pdf"
    )
    marking = form(browser, paper(term, hw, "ann"), "Save, and mark the next")
    refused = marking.send(mark=11, comment="Kept")
    assert "less than or equal to 10" in text(refused)
    second = form(browser, refused, "Save, and mark the next").send(mark=7.5, comment="<b>Clear</b>\r\nplots")
    assert second.wsgi_request.path == paper(term, hw, "cy")
    assert "No report awaits a mark" in text(form(browser, second, "Save").send(mark=4))
    assert "Clear" not in ann.get(hw.url("points/")).text

    asked = form(browser, hw.url("manage/grades/"), "Publish the grades").send()
    assert "This shows 4 students their points out of 100" in effects(asked)
    agree(asked)
    page = ann.get(hw.url("points/"))
    assert "&lt;b&gt;Clear&lt;/b&gt;<br>plots" in page.text
    for words in (
        "78 out of 100",
        "The best level that it passes is beating Tree at 0.75000 (48 points). The next is beating Forest",
        "5 of 10 Your best score on the public rows, 0.80000, beat 1 of 2: Tree.",
        "15 of 20 Your mark is 7.5 out of 10.",
    ):
        assert words in text(page)
    assert "78 of 100 points" in text(ann.get("/"))
    assert "nothing of yours was graded" in text(browser_of(term.user("ed")).get(hw.url("points/")))

    put_override(hw.competition, "ann@example.edu", 40, "Copied code", by=None)
    seen = text(ann.get(hw.url("points/")))
    assert "40 out of 100" in seen
    assert "Copied" not in seen
    agree(form(browser, hw.url("manage/grades/"), "Withdraw the grades").send())
    assert "out of 100" not in text(ann.get(hw.url("points/")))


def test_a_change_of_published_grades_says_so_and_asks(term, hw, browser):
    reveal(hw)
    mark(term, hw, "ann", 5)
    publishing.plan_publish(hw.competition, by=None, despite_unmarked=True).apply()
    asked = form(browser, paper(term, hw, "ann"), "Save, and mark the next").send(mark=3)
    assert "2 students will see the mark and its points at once: ann@example.edu (5 to 3)" in effects(asked)
    asked = form(browser, hw.url("manage/grades/"), "Save the points").send(checkpoint_weight=5)
    assert "The points of 2 students go down: ann@example.edu (73 to 68)" in effects(asked)
    assert "students see this at once" in effects(asked)
    assert "73 out of 100" in text(browser_of(term.user("ann")).get(hw.url("points/")))


def test_a_newer_mark_or_report_is_not_passed_over(term, hw, browser):
    opened = form(browser, paper(term, hw, "ann"), "Save, and mark the next")
    mark(term, hw, "ann", 2)
    hand_in(hw, term.user("bo"), "better.pdf")
    assert "New work since the mark" in text(browser.get(hw.url("manage/reports/")))
    asked = opened.send(mark=9)
    assert "handed in something new" in effects(asked)
    assert "Someone else has marked" in effects(asked)
    assert marks_of(hw)["bo"] == (2, "")
    form(browser, paper(term, hw, "ann"), "Save, and mark the next").send()
    assert "New work since the mark" not in text(browser.get(hw.url("manage/reports/")))
    agree(form(browser, paper(term, hw, "ann"), "Remove the mark").send())
    assert marks_of(hw) == {}


def test_an_import_asks_first_and_one_row_marks_a_team(hw, browser):
    asked = send_marks(browser, hw, "ann@,8,Good\nbo@,,\ncy@,6,\ndi@,3,Did little\ned@,,")
    assert "This marks 4 students, 1 of them through a teammate’s row. The marks run from 3 to 8" in effects(
        asked
    )
    assert marks_of(hw) == {}
    assert "Imported the marks of 4 students" in text(agree(asked))
    agree(send_marks(browser, hw, "bo@,9\ncy@,7", "email,mark"))
    assert marks_of(hw) == {"ann": (9, "Good"), "bo": (9, "Good"), "cy": (7, ""), "di": (3, "Did little")}

    sheet = form(browser, hw.url("manage/reports/"), "Download a sheet to fill in").send().getvalue()
    again = form(browser, hw.url("manage/reports/"), "Import").send(file=("marks.csv", sheet))
    assert "changes no mark" in text(again)
    assert 'not used: "regraded"' in effects(send_marks(browser, hw, "cy@,7,9", "email,mark,regraded"))


def test_a_faulty_file_is_refused_whole_with_its_lines(hw, browser):
    page = text(send_marks(browser, hw, "ann@,8,\nzed@,5,\ncy@,12,"))
    assert "No mark was imported" in page
    assert "Line 3" in page
    assert "Line 4" in page
    assert marks_of(hw) == {}


def test_an_assistant_marks_only_their_sections(term, hw):
    helper = browser_of(assistant_of(term, "B"))
    listed = text(helper.get(hw.url("manage/reports/")))
    assert "Cy Sample" in listed
    assert "Ann" not in listed
    sheet = read_csv(helper.post(hw.url("manage/reports/sheet/")).getvalue())
    assert {row["section"] for row in sheet} == {"B"}
    for report in hw.competition.hand_ins.filter(file_name="ann.pdf"):
        assert helper.get(hw.url(f"manage/reports/files/{report.pk}/")).status_code == 404
    assert helper.post(paper(term, hw, "ann"), {"mark": 1}).status_code == 404
    assert "not a student whose report you can mark" in text(send_marks(helper, hw, "ann@,1,\ncy@,1,"))
    mark(term, hw, "ann", 5)
    helper.post(paper(term, hw, "ann") + "unmark/")
    form(helper, paper(term, hw, "cy"), "Save").send(mark=6)
    assert marks_of(hw) == {"ann": (5, ""), "bo": (5, ""), "cy": (6, ""), "di": (6, "")}
