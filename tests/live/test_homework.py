"""A whole competition in Chromium, on a new site with no mail server: one organizer, two students and an absentee."""

import pytest
from playwright.sync_api import expect

from tests.live.steps import (
    become_owner,
    choose,
    click,
    click_and_agree,
    download,
    manage,
    open_invitation,
    upload,
)
from tests.support.sheets import table

pytestmark = pytest.mark.slow

# The kind follows from the length: the students' "models" get a chosen share of it wrong.
LEAVES = table("length,kind", ((n, "oak" if n % 5 < 2 else "elm") for n in range(4000)))
ROSTER = (
    "Student,ID,SIS User ID,SIS Login ID,Section\n"
    "    Points Possible,,,,\n"
    '"One, Student",101,S1,one@example.edu,Lab A\n'
    '"Två, Student",102,S2,two@example.edu,Lab B\n'
    '"Absent, Student",103,S3,absent@example.edu,Lab B\n'
).encode()


def model(test_rows, wrong_in_100):
    def guess(length):
        return "oak" if (length % 5 < 2) != (length // 5 % 100 < wrong_in_100) else "elm"

    return table("id,kind", ((row["id"], guess(int(row["length"]))) for row in test_rows))


def set_up(page, site):
    become_owner(page, site)
    click(page, "New competition", "link")
    choose(page, LEAVES, "leaves.csv")
    click(page, "Continue")
    click(page, "Split")
    page.get_by_label("Title").fill("Leaves", timeout=90_000)
    click(page, "Create the draft")
    manage(page, "Settings")
    page.get_by_label("People on the roster").check()
    page.get_by_label("Largest team").fill("2")
    click(page, "Save")
    manage(page, "Dashboard")
    click_and_agree(page, "Publish")
    manage(page, "People")
    click(page, "Import a roster", "link")
    choose(page, ROSTER, "canvas.csv")
    click(page, "Preview")
    click(page, "Import")
    manage(page, "People")
    click(page, "Invitations", "link")
    return {row["email"]: row["link"] for row in download(page, "Download the links")}


def arrive(page, link):
    click(open_invitation(page, link), "Leaves", "link")
    return page


def test_a_homework_from_a_labelled_file_to_the_gradebook(new_site, new_page):
    organizer = new_page()
    links = set_up(organizer, new_site)
    one, two = (arrive(new_page(), links[f"{handle}@example.edu"]) for handle in ("one", "two"))
    test_rows = download(one, "test.csv", "link")

    upload(one, model(test_rows, 0), "Check my file")
    expect(one.locator("#answer")).to_contain_text("Practice score: 1.0000")
    upload(one, model(test_rows, 10))
    expect(one.locator("#answer")).to_contain_text("Score improved to 0.")
    for wrong, outcome in [(25, "Score improved"), (35, "did not improve")]:
        upload(two, model(test_rows, wrong))
        expect(two.locator("#answer")).to_contain_text(outcome)
    expect(two.locator("#answer")).to_contain_text("we grade your best 2 submissions")

    # Out of slots, the second student gets one more, and then hands in their best without feedback.
    manage(organizer, "All submissions")
    organizer.locator("tbody tr a").first.click()
    click(organizer, "Grant an extra submission")
    click(organizer, "Grant an extra submission")
    upload(two, model(test_rows, 18))
    expect(two.locator("#answer")).to_contain_text("Score improved")
    two.reload()
    upload(two, model(test_rows, 0), "Submit for grading only")
    expect(two.locator("#answer")).to_contain_text("Submitted for grading only")
    click(two, "Leaderboard", "link")
    expect(two.locator("#me td").first).to_have_text("2")

    manage(organizer, "Results")
    click_and_agree(organizer, "Close it now")
    organizer.get_by_label("A reveal cannot be undone").check()
    click(organizer, "Reveal the results")
    two.reload()
    click(two, "Results", "link")
    expect(two.get_by_role("link", name="Your rank: 1st of 2")).to_be_visible()

    click(organizer, "Go to the grades", "link")
    organizer.get_by_label("Points for beating Baseline").fill("6")
    organizer.get_by_label("Own level 1: score to reach").fill("0.99")
    organizer.locator("input[name=points_0]").fill("10")
    click_and_agree(organizer, "Save the points")
    rows = download(organizer, "Points for Canvas")
    points = {row["SIS User ID"]: (row["Student"], list(row.values())[-1]) for row in rows if row["ID"]}
    assert points == {
        "S1": ("One, Student", "6"),
        "S2": ("Två, Student", "10"),
        "S3": ("Absent, Student", "0"),
    }
