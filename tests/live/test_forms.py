"""Forms on a running site: posts that arrive together, and what a browser shows."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import PASSWORD, choose, join, upload
from tests.support.sheets import predictions

pytestmark = pytest.mark.slow


def test_a_form_acts_once_and_asks_without_javascript(site, new_page):
    site.create("forms", "--organizer", "forms@example.edu")
    page, manage = new_page(java_script_enabled=False), f"{site.url}/competitions/forms/manage/"
    page.goto(site.url + urlsplit(site.run("sign_in_link", "forms@example.edu").stdout.split()[-1]).path)
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()

    page.goto(f"{manage}announcements/")
    sent = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.content())) | {
        "text": "Just once"
    }
    cookies, path = {each["name"]: each["value"] for each in page.context.cookies()}, urlsplit(page.url).path
    with ThreadPoolExecutor(8) as threads:
        answers = list(
            threads.map(
                lambda _: site.request("POST", path, data=sent, cookies=cookies, allow_redirects=False),
                range(8),
            )
        )
    assert [(answer.status_code, answer.headers["Location"]) for answer in answers] == [(302, path)] * 8
    page.reload()
    expect(page.get_by_text("Just once")).to_have_count(1)

    page.goto(f"{manage}data/")
    choose(page, b"id\n1\n", "train.csv", field="offered")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Nothing has been changed yet")).to_be_visible()
    page.get_by_role("button", name="Add the files").click()
    expect(page.get_by_role("link", name="train.csv")).to_be_visible()


def test_an_upload_from_a_lapsed_page_says_that_it_was_not_received(site, new_page):
    page = new_page()
    join(page, site.url + urlsplit(site.create("lapsed").stdout.split()[-1]).path, "lapsed")
    for cookie, cause in [("sessionid", "no longer signed in"), ("csrftoken", "This page had expired")]:
        expect(page.locator("form.upload")).to_be_visible()
        page.context.clear_cookies(name=cookie)
        upload(page, predictions(200))
        expect(page.locator("#answer")).to_contain_text(re.compile(f"Your file was not received.*{cause}"))
