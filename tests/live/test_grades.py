"""From a student's choice of graded files to their row in Canvas, in a browser."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import PASSWORD, choose, join, upload
from tests.support.sheets import predictions

pytestmark = pytest.mark.slow

CANVAS = b'Student,ID,SIS Login ID,Section\n"Example, Early",101,early@example.edu,Lab A\n'


def test_a_student_who_joined_before_the_roster_gets_the_grade_that_they_chose(site, new_page):
    link = site.create("grades", "--organizer", "grades@example.edu").stdout.split()[-1]
    student, organizer, root = new_page(), new_page(), f"{site.url}/competitions/grades/"
    join(student, site.url + urlsplit(link).path, "early")
    for wrong, outcome in [(250, "Score improved to"), (251, "did not improve")]:
        upload(student, predictions(wrong))
        expect(student.locator("#answer")).to_contain_text(outcome)
    expect(student.locator("#answer")).to_contain_text("we grade your best 2 submissions")
    student.goto(f"{root}submissions/")
    for _ in range(2):
        student.get_by_role("button", name="Pick for grading").first.click()
    student.goto(f"{root}submit/")
    upload(student, predictions(50), "Submit for grading only")
    expect(student.locator("#answer")).to_contain_text("not submitted yet")
    student.get_by_role("button", name="Replace").last.click()
    expect(student.locator("#answer")).to_contain_text("It replaced")

    organizer.goto(
        site.url + urlsplit(site.run("sign_in_link", "grades@example.edu").stdout.split()[-1]).path
    )
    organizer.get_by_label("Choose a password").fill(PASSWORD)
    organizer.get_by_role("button", name="Save and sign in").click()
    organizer.goto(f"{root}manage/people/import/")
    choose(organizer, CANVAS)
    organizer.get_by_role("button", name="Preview").click()
    organizer.get_by_role("button", name="Import", exact=True).click()
    organizer.get_by_role("button", name="Combine the rows").click()
    organizer.locator("button[name=agreed_to]").click()
    expect(organizer.get_by_text("now has one row")).to_be_visible()
    _, row = site.run("export", "grades").stdout.splitlines()
    assert (",101," in row, ",0.950000," in row) == (True, True)
