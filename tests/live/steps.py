"""What people do in a browser."""

import csv
import re
from pathlib import Path

from playwright.sync_api import expect

PASSWORD = "correct horse 42"


def sign_up(page, handle):
    page.get_by_label("Your name").fill(handle.title())
    page.get_by_label("E-mail address").fill(f"{handle}@example.edu")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign up").click()


def join(page, link, handle, name=""):
    page.goto(link)
    page.get_by_role("main").get_by_role("link", name="Sign up").click()
    sign_up(page, handle)
    page.get_by_label("Name on the leaderboard").fill(name)
    page.get_by_role("button", name="Join").click()


def choose(page, data, name="submission.csv", field="file"):
    page.locator(f"input[name={field}]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": data}
    )


def upload(page, data, button="Submit"):
    choose(page, data)
    page.get_by_role("button", name=button, exact=True).click()


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def click_and_agree(page, name):
    click(page, name)
    expect(page.get_by_role("heading", name=f"{name}?")).to_be_visible()
    click(page, name)


def manage(page, section):
    page.get_by_role("navigation", name="Manage").get_by_role("link", name=section).click()


def download(page, name, role="button"):
    with page.expect_download() as started:
        click(page, name, role)
    return list(csv.DictReader(Path(started.value.path()).read_text("utf-8-sig").splitlines()))


def become_owner(page, site):
    page.goto(re.search(r"http\S+/link/\S+", site.log())[0])
    page.get_by_label("Your name").fill("Made-up Organizer")
    page.get_by_label("E-mail address").fill("organizer@example.edu")
    page.get_by_label("Choose a password").fill(PASSWORD)
    click(page, "Save and sign in")


def open_invitation(page, link):
    page.goto(link)
    page.get_by_label("Choose a password").fill(PASSWORD)
    click(page, "Save and sign in")
    page.goto(link.partition("/link/")[0])
    return page
