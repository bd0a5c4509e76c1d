"""From handing in code to "reproduced" in the export, in a browser."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import choose, click, download, join, manage, open_invitation, upload
from tests.support.sheets import predictions

pytestmark = pytest.mark.slow

LINK = "https://git.example.edu/ace/model/tree/4f2a"


def test_code_that_is_far_ahead_is_run_and_exported_as_reproduced(site, new_page):
    options = ["--organizer", "code@example.edu", "--hand-in", "Report", "--hand-in", "Code"]
    link = site.create("code", *options).stdout.split()[-1]
    (other,) = site.enroll("code", 1)
    site.result(other, site.upload("code", other, predictions(200)).json()["id"])

    student, root = new_page(), f"{site.url}/competitions/code/"
    join(student, site.url + urlsplit(link).path, "ace", "Ace")
    upload(student, predictions(0))
    expect(student.locator("#answer")).to_contain_text("Score improved to")
    click(student, "Go to the hand-ins", "link")
    report, code = (student.get_by_role("region", name=name) for name in ("Report", "Code"))
    choose(report, b"Our method", "report.pdf")
    click(report, "Hand it in")
    expect(report.get_by_role("link", name="report.pdf")).to_be_visible()
    code.get_by_label("Or a link").fill(LINK)
    (made,) = code.get_by_label("which submission did it make?").select_option(index=1)
    click(code, "Hand it in")
    expect(code).to_contain_text(f"made submission #{made}")

    invitation = site.run("sign_in_link", "code@example.edu").stdout.split()[-1]
    organizer = open_invitation(new_page(), site.url + urlsplit(invitation).path)
    organizer.goto(f"{root}manage/")
    manage(organizer, "Account review")
    click(organizer.get_by_role("row").filter(has_text="Far ahead, with a score of 1.0"), "Ace", "link")
    expect(organizer.get_by_role("link", name=LINK)).to_have_attribute("href", LINK)
    choose(organizer, predictions(2))
    click(organizer, "Compare")
    agreement = "The same predictions in 1,996 of 2,000 rows (99.8%)."
    expect(organizer.get_by_text(agreement)).to_be_visible()
    organizer.get_by_label("Note for the staff").fill("Another seed")
    click(organizer, "Reproduced")
    expect(organizer.get_by_text("Recorded: reproduced.")).to_be_visible()

    site.run("close", "code")
    manage(organizer, "Grades")
    rows = download(organizer, "All results as CSV")
    columns = ("report", "handed_in_code", "made_by_code", "reproduced", "reproduced_note", "run_agreement")
    assert sorted([row[name] for name in columns] for row in rows) == [
        [""] * 6,
        ["report.pdf", LINK, made, "yes", "Another seed", agreement],
    ]
