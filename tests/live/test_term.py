"""A term of three competitions in Chromium, with one import of the roster and one export."""

from datetime import UTC, datetime, timedelta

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
from tests.support.sheets import predictions, solution

pytestmark = pytest.mark.slow

ROSTER = (
    b"Student,ID,SIS User ID,SIS Login ID,Section,Team\n"
    b"    Points Possible,,,,,\n"
    b'"Sample, Ann",101,S1,ann@example.edu,Lab A,Red\n'
    b'"Sample, Bo",102,S2,bo@example.edu,Lab A,Red\n'
    b'"Sample, Cy",103,S3,cy@example.edu,Lab B,\n'
    b'"Sample, Di",104,S4,di@example.edu,Lab B,\n'
)
COURSE = "Made-up course"


def in_course(page, tab=""):
    page.goto("/".join(page.url.split("/")[:3]))
    click(page, COURSE, "link")
    if tab:
        page.get_by_role("navigation", name="Course").get_by_role("link", name=tab).click()


def in_competition(page, title):
    in_course(page)
    page.get_by_role("link", name=title, exact=True).first.click()


def start_course(page, site):
    become_owner(page, site)
    click(page, "New course", "link")
    page.get_by_label("Title").fill(COURSE)
    page.get_by_label("Time zone").select_option("UTC")
    click(page, "Create the course")
    choose(page, ROSTER, "canvas.csv")
    click(page, "Preview")
    click(page, "Import")
    return {row["email"][:2]: row["link"] for row in download(page, "Download the links")}


def add_competition(page, title, *, in_teams, deadline=""):
    in_course(page)
    click(page, "New competition", "link")
    page.get_by_label("A solution").check()
    choose(page, solution(), "solution.csv")
    click(page, "Continue")
    page.get_by_label("Title").fill(title)
    page.get_by_label("Deadline", exact=True).fill(deadline)
    click(page, "Create the draft")
    manage(page, "Settings")
    if (teams := page.get_by_label("Use the teams")).is_checked() != in_teams:
        teams.click()
        click(page, "Save")
        click(page, "Save the settings")
    manage(page, "Dashboard")
    click_and_agree(page, "Publish")
    manage(page, "Grades")
    page.get_by_label("Points for beating Baseline").fill("6")
    page.get_by_label("Own level 1: score to reach").fill("0.85")
    page.locator("input[name=points_0]").fill("10")
    click(page, "Save the points")


def send(page, title, wrong):
    in_competition(page, title)
    upload(page, predictions(wrong))
    expect(page.locator("#answer")).to_contain_text("Score improved")


def finish(page, site, title):
    page.goto(f"{site.url}/competitions/{title.lower()}/manage/results/")
    click_and_agree(page, "Close it now")
    page.get_by_label("A reveal cannot be undone").check()
    click(page, "Reveal the results")
    click(page, "Go to the grades", "link")
    click_and_agree(page, "Publish the grades")


def test_a_term_of_three_competitions(new_site, new_page):
    organizer = new_page()
    links = start_course(organizer, new_site)
    ann, bo, cy = (open_invitation(new_page(), links[handle]) for handle in ("an", "bo", "cy"))

    add_competition(organizer, "Alone", in_teams=False)
    send(ann, "Alone", 100)
    send(bo, "Alone", 300)
    finish(organizer, new_site, "Alone")

    add_competition(organizer, "Together", in_teams=True)
    send(bo, "Together", 100)
    send(cy, "Together", 300)
    finish(organizer, new_site, "Together")

    # New teams for the project, which move no grade that has been given.
    deadline = datetime.now(UTC) + timedelta(days=3)
    add_competition(organizer, "Project", in_teams=True, deadline=f"{deadline:%Y-%m-%dT%H:%M}")
    in_course(organizer, "Teams")
    for name in ("Bo Sample", "Cy Sample"):
        organizer.get_by_label(name).check()
    organizer.get_by_label("Move the ticked students to the team").fill("Blue")
    click(organizer, "Move")
    expect(organizer.get_by_text("In Project, the team changes for bo@")).to_be_visible()
    click(organizer, "Change the teams")
    send(cy, "Project", 100)
    send(ann, "Project", 300)
    finish(organizer, new_site, "Project")

    in_competition(bo, "Project")
    click(bo, "See how they add up", "link")
    expect(bo.get_by_role("main")).to_contain_text("10 of 10")

    in_course(organizer, "Gradebook")
    click(organizer, "Export", "link")
    organizer.get_by_role("radio", name="Canvas").check()
    rows = [row for row in download(organizer, "Download") if row["ID"]]
    assert {row["SIS User ID"]: [row[each] for each in ("Alone", "Together", "Project")] for row in rows} == {
        "S1": ["10", "10", "6"],
        "S2": ["6", "10", "10"],
        "S3": ["0", "6", "10"],
        "S4": ["0", "0", "0"],
    }
