from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import choose, join, upload
from tests.support.sheets import predictions, shuffled, table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def join_link(site):
    printed = site.create("browser", "--title", "Made-up flowers", "--time-zone", "Europe/Berlin").stdout
    return site.url + urlsplit(printed.split()[-1]).path


def test_a_student_signs_up_joins_climbs_stays_and_meets_the_limit(join_link, new_page):
    page = new_page()
    join(page, join_link, "first", "Night Owl")
    answer, situation, note = page.locator("#answer"), page.locator("#situation"), page.get_by_label("Note")
    note.fill("Small trees")
    expect(situation).to_contain_text("2 of 2")

    upload(page, predictions(200).replace(b"\n7,0\n", b"\n7,maybe\n"))
    expect(answer).to_contain_text("Line 8")
    upload(page, table("id,target", ((row, 0) for row in range(1, 2001))))
    expect(answer).to_contain_text("may have a mistake")
    upload(page, predictions(200), "Check my file")
    expect(answer).to_contain_text("would be accepted")
    expect(situation).to_contain_text("2 of 2")
    expect(note).to_have_value("Small trees")

    upload(page, predictions(200))
    expect(answer).to_contain_text("Score improved to 0.800")
    expect(note).to_have_value("")
    expect(situation).to_contain_text("Night Owl, score 0.800")
    upload(page, predictions(198))
    expect(answer).to_contain_text("Score did not improve: still 0.800")
    expect(situation).to_contain_text("0 of 2")
    upload(page, predictions(100))
    expect(answer).to_contain_text("You get more on Mon")
    expect(answer).to_contain_text("00:00 CE")

    page.get_by_role("link", name="My submissions").click()
    expect(page.get_by_role("row").filter(has_text="Small trees")).to_have_count(1)
    page.get_by_role("link", name="Leaderboard").click()
    expect(page.locator("#me")).to_contain_text("Night Owl You0.800")


def test_a_student_goes_from_a_broken_file_to_a_climb(site, new_page):
    printed = site.create("mending", "--limit", 3).stdout
    page = new_page(viewport={"width": 360, "height": 740})
    join(page, site.url + urlsplit(printed.split()[-1]).path, "mender")
    tabs = page.locator("nav.tabs a").all()
    assert len(tabs) == 5
    assert len({tab.bounding_box()["y"] for tab in tabs}) == 1
    answer, situation = page.locator("#answer"), page.locator("#situation")
    upload(page, predictions(304))
    expect(answer).to_contain_text("Score improved to 0.696")
    expect(situation).to_contain_text("Beat your best by more than 0.008")

    upload(page, predictions(1000), "Check my file")
    expect(answer).to_contain_text("classes are not swapped")
    upload(page, shuffled())
    expect(answer).to_contain_text("still beside its own id")
    expect(situation).to_contain_text("2 of 3")
    page.get_by_role("button", name="Submit it anyway").click()
    expect(answer).to_contain_text("Score did not improve: still 0.696")
    expect(answer).to_contain_text("the file may be broken")

    upload(page, predictions(200), "Check my file")
    expect(answer).to_contain_text("This file would be accepted. Nothing was submitted.")
    upload(page, predictions(200))
    expect(answer).to_contain_text("Score improved to 0.800")
    page.get_by_role("link", name="submissions", exact=True).click()
    expect(page.get_by_role("row").filter(has_text="Pick for grading").first).to_contain_text("to 0.800")


def test_a_dropped_file_is_taken_and_a_slip_can_be_confirmed(join_link, new_page):
    page = new_page()
    join(page, join_link, "dropper")
    constant = table("id,target", ((row, 1) for row in range(1, 2001))).decode()
    expect(page.locator(".dropzone")).to_be_visible()
    carried = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'ones.csv')); return t; }",
        constant,
    )
    page.wait_for_load_state()
    page.locator(".dropzone").dispatch_event("drop", {"dataTransfer": carried})
    page.get_by_role("button", name="Submit", exact=True).click()
    page.get_by_role("button", name="Submit it anyway").click()
    expect(page.locator("#answer")).to_contain_text("Has not beaten the baseline yet")


def test_uploading_works_without_javascript(join_link, new_page):
    page = new_page(java_script_enabled=False)
    join(page, join_link, "plain")
    upload(page, predictions(120))
    expect(page.locator(".result")).to_contain_text("Score improved to 0.880")


def test_on_a_phone_every_answer_is_in_view_and_a_table_does_not_widen_the_page(site, new_page, tmp_path):
    (description := tmp_path / "task.md").write_text("|" + "long_column_name|" * 9 + "\n|" + "-|" * 9)
    printed = site.create("phone", "--limit", 1, "--description", description).stdout
    page = new_page(viewport={"width": 360, "height": 640})
    join(page, site.url + urlsplit(printed.split()[-1]).path, "thumbs")
    expect(page.get_by_role("columnheader")).to_have_count(9)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    for data, button, said in [
        (predictions(200).replace(b"\n7,0\n", b"\n7,maybe\n"), "Submit", "This file cannot be scored"),
        (predictions(200), "Submit", "Score improved to 0.800"),
        (predictions(100), "Submit", "You have no submissions left: the limit"),
        (predictions(100), "Submit for grading only", "Submitted for grading only"),
    ]:
        choose(page, data)
        pressed = page.get_by_role("button", name=button, exact=True)
        pressed.evaluate("button => button.scrollIntoView({block: 'end'})")
        pressed.click()
        expect(page.locator("#answer").get_by_text(said)).to_be_in_viewport(ratio=0.99)
