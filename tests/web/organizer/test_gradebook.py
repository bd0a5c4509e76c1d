"""The term's gradebook: totals, weights, overrides and the one file."""

from datetime import timedelta
from unittest import mock

import pytest
import time_machine

from leaderboard.domain.grading.step2_rank import results
from leaderboard.domain.grading.step6_export import term_changes, term_exports, term_gradebook
from leaderboard.domain.grading.step6_export.lms_files import Layout
from leaderboard.domain.people import staff
from leaderboard.models import StaffRole
from tests.support.course import account, refused
from tests.support.ending import exported, read_csv, reveal
from tests.support.forms import agree, effects, form
from tests.support.grading import assistant_of, homework, mark, put_override, quiz
from tests.support.pages import browser_of, queries, text
from tests.support.terms import CLASS, Term


@pytest.fixture
def term(organizer):
    """Out of 10, Red has 6 and 8, Blue 4 and nothing, and Ed nothing at all."""
    made = Term(by=organizer)
    made.one, made.two = quiz(made, "one", {"ann": 200, "cy": 300}), quiz(made, "two", {"bo": 100})
    return made


@pytest.fixture
def browser(organizer):
    return browser_of(organizer)


def totals(term):
    return {
        row.person.email.partition("@")[0]: row.total
        for row in term_gradebook.build_gradebook(term.course).rows
    }


def lines(term, layout, **options):
    return term_exports.export_term(term.course, layout, by=None, **options).decode().splitlines()


def test_weights_are_weighed_and_on_record(term, browser):
    assert totals(term) == {"ann": 70, "bo": 70, "cy": 20, "di": 20, "ed": None}
    page = browser.get(term.url("gradebook/"))
    assert "Cy Sample cy@example.edu 20% 4 –" in text(page)
    assert "Students by their total: 2 from 20%, 2 from 70%." in page.text
    asked = form(browser, term.url("gradebook/weights/"), "Save the weights").send(**{"weight-two": 3})
    assert "The term totals of 2 students go down: cy@example.edu (20 to 10)" in effects(asked)
    assert totals(term)["ann"] == 70
    agree(asked)
    assert totals(term) == {"ann": 75, "bo": 75, "cy": 10, "di": 10, "ed": None}
    assert "two from 1 to 3" in text(browser.get(term.url("record/")))


def test_a_total_is_overridden_or_a_competition_excused_and_both_are_undone(term, browser):
    def override(**values):
        return form(browser, term.url("gradebook/overrides/"), "Override").send(reason="Ill", **values)

    assert "Give either" in text(override(address="cy@example.edu"))
    assert "No student here" in text(override(address="zed@example.edu", percent=1))
    agree(override(address="cy@example.edu", excused_from="two"))
    agree(override(address="ED@example.edu", percent=55))
    put_override(term.one.competition, "ann@example.edu", 2, "Copied", by=None)
    assert totals(term) == {"ann": 50, "bo": 70, "cy": 40, "di": 20, "ed": 55}
    seen = text(browser.get(term.url("gradebook/")))
    assert all(words in seen for words in ("50% 2* 8", "40% 4 excused", "55%* – –"))
    undo = form(browser, term.url("gradebook/overrides/"), "Undo for cy@example.edu").send()
    assert "(40 to 20)" in effects(undo)
    agree(undo)
    assert totals(term)["cy"] == 20
    assert (
        term.course.audit.filter(action__in=["excuse", "override_total", "remove_term_override"]).count() == 3
    )


def test_each_column_is_what_the_competitions_own_export_gives(term):
    hw = homework(term)
    mark(term, hw, "ann", 7.5)
    mark(term, hw, "ed", 3)
    hw.admit(guest := account("guest"))
    hw.submit(guest, 150)
    put_override(hw.competition, "guest@example.edu", 1, "Visitor", by=None)
    reveal(hw)
    with time_machine.travel(hw.competition.revealed_at + timedelta(days=1)):
        staff.appoint(term.course, term.user("bo"), StaffRole.Role.ASSISTANT, by=term.by)
    rows = read_csv(term_exports.export_term(term.course, Layout.FULL, by=None))
    assert len(rows) == len(CLASS) + 1
    for each in (term.one, term.two, hw):
        own = exported(each)
        for row in rows:
            expected = own.get(row["email"].partition("@")[0], {})
            for name in ("points", "private_score", "public_score"):
                assert row[f"{each.slug}_{name}"] == expected.get(name, "")


def test_a_running_competition_is_sealed_in_the_browser_and_never_in_the_total(term, browser):
    homework(term)
    assert totals(term)["ann"] == 70
    with mock.patch.object(
        results, "compute_provisional", side_effect=AssertionError("It read sealed results.")
    ):
        assert "not revealed" in text(browser.get(term.url("gradebook/")))
        assert "Hw (not revealed)" in text(browser.get(term.url("gradebook/export/")))
    export = form(browser, term.url("gradebook/export/"), "Download")
    ann = read_csv(export.send().getvalue())[0]
    assert (ann["hw_private_score"], ann["hw_points"], ann["hw_note"]) == ("", "", "sealed")
    ann = read_csv(term_exports.export_term(term.course, Layout.FULL, by=None))[0]
    assert [ann[f"hw_{name}"] for name in ("private_score", "points", "note")] == [
        "0.800000",
        "63",
        "provisional",
    ]
    assert ann["total_percent"] == "70"
    assert "Hw" not in lines(term, Layout.CANVAS)[0]


def test_one_file_for_each_gradebook(term):
    term.course.roster.filter(email="ann@example.edu").update(identifiers={"OrgDefinedId": "007"})
    term_changes.plan_override(
        term.course, "cy@example.edu", "Ill", excused_from=term.two.competition, by=None
    ).apply()
    assert lines(term, Layout.CANVAS)[:5] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,One,Two",
        "Points Possible,,,,,10,10",
        "Ann Sample,,,ann@example.edu,A,6,8",
        "Bo Sample,,,bo@example.edu,A,6,8",
        "Cy Sample,,,cy@example.edu,B,4,EX",
    ]
    assert lines(term, Layout.MOODLE)[::3] == [
        "Full name,OrgDefinedId,Email address,One,Two",
        "Cy Sample,,cy@example.edu,4,",
    ]
    assert lines(term, Layout.BRIGHTSPACE)[:4] == [
        "OrgDefinedId,Username,One Points Grade,Two Points Grade,End-of-Line Indicator",
        "#007,,6,8,#",
        ",#bo@example.edu,6,8,#",
        ",#cy@example.edu,4,,#",
    ]
    assert lines(term, Layout.CANVAS, total_only=True)[1::3] == [
        "Points Possible,,,,,100",
        "Cy Sample,,,cy@example.edu,B,40",
    ]
    term.two.set(title="one")
    assert lines(term, Layout.CANVAS)[0].endswith("One - one,one - two")


def test_a_gradebook_with_nothing_in_it_is_not_exported(organizer):
    empty = Term("empty", by=organizer)
    for total_only in (False, True):
        with refused("no_points"):
            lines(empty, Layout.MOODLE, total_only=total_only)
    assert len(lines(empty, Layout.FULL)) == len(CLASS) + 1


def test_someone_who_came_after_a_reveal_is_named_before_the_export(term, browser):
    term.take(CLASS | {"flo": ("A", "")})
    assert (
        "One: Joined after the reveal, and get 0 unless you excuse them (1 student): flo@example.edu"
        in text(browser.get(term.url("gradebook/export/")))
    )


def test_an_assistant_sees_only_their_sections(term):
    page = browser_of(assistant_of(term, "B")).get(term.url("gradebook/?section=A"))
    assert "Ann" not in page.text
    page = page.client.get(term.url("gradebook/"))
    assert [row.person.name for row in page.context["rows"]] == ["Cy Sample", "Di Sample", "Ed Sample"]
    assert page.context["spread"].most == 20


def test_more_students_cost_no_more_queries(term, browser):
    queries(browser, term.url("gradebook/"))
    before = queries(browser, term.url("gradebook/"))
    term.take(CLASS | {f"new{n}": ("C", "") for n in range(10)})
    assert queries(browser, term.url("gradebook/")) == before
