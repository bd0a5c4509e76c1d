"""Uploading, and deciding a case, with no mouse."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import PASSWORD, join
from tests.support.sheets import predictions

pytestmark = pytest.mark.slow


def reach(page, target):
    """Press Tab until the focus is on the target, and can be seen there."""
    expect(target).to_be_visible()
    page.wait_for_load_state()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return page.keyboard
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


def upload(page, data):
    with page.expect_file_chooser() as opened:
        reach(page, page.locator("input[name=file]")).press("Space")
    opened.value.set_files({"name": "submission.csv", "mimeType": "text/csv", "buffer": data})
    reach(page, page.get_by_role("button", name="Submit", exact=True)).press("Enter")


def test_a_second_account_is_held_and_its_case_is_dismissed(site, new_page):
    printed = site.create("keys", "--limit", 1, "--organizer", "keys@example.edu").stdout
    join_link, student = site.url + urlsplit(printed.split()[-1]).path, new_page()
    for handle, wrong, outcome in [("lender", 200, "Score improved to 0.800"), ("borrower", 120, "On hold")]:
        student.context.clear_cookies(name="sessionid")
        join(student, join_link, handle)
        upload(student, predictions(wrong))
        expect(student.locator("#answer")).to_contain_text(outcome)

    page = new_page()
    page.goto(site.url + urlsplit(site.run("sign_in_link", "keys@example.edu").stdout.split()[-1]).path)
    reach(page, page.get_by_label("Choose a password")).type(PASSWORD + "\n")
    for name in ("keys", "Manage", "Account review", "Case "):
        reach(page, page.get_by_role("link", name=name).first).press("Enter")
    reach(page, page.get_by_role("checkbox", name="borrower@")).press("Space")
    reach(page, page.get_by_role("radio", name="Ask to verify")).press("ArrowDown")
    reach(page, page.get_by_label("Reason", exact=True)).type("A borrowed laptop.\n")
    expect(page.get_by_text("1 submission on hold will be scored")).to_be_visible()
    reach(page, page.get_by_role("button", name="Dismiss")).press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Dismissed for 1 account")

    student.goto(f"{site.url}/competitions/keys/submissions/")
    student.get_by_role("link", name="submission.csv").click()
    expect(student.locator(".result")).to_contain_text("Score improved to 0.880")
