"""A scoring file under a running site's own worker."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import click, open_invitation
from tests.support import sheets

pytestmark = pytest.mark.slow

WAITING = """HIGHER_IS_BETTER = True
import os, time
def score_row(truth, prediction):
    while prediction == "waits" and not os.path.exists({gate!r}):
        time.sleep(0.05)
    return truth == prediction
"""


def a_file_that_waits():
    header, first, *rest = sheets.predictions(100).splitlines(keepends=True)
    return b"".join([header, first.split(b",")[0], b",waits\n", *rest])


def test_uploads_that_hang_hold_up_no_other(site, tmp_path):
    site.create("beside")
    (site.folder / "waiting.py").write_text(WAITING.format(gate=str(tmp_path / "gate")))
    for slug in ("scorer", "twin"):
        site.run("create_competition", slug, "--solution", "solution.csv", "--scorer", "waiting.py")
    (site.folder / "waiting.py").unlink()
    ann, bo, classmate = site.enroll("scorer", 3)
    waits = a_file_that_waits()

    def climbs(slug, token):
        return site.result(token, site.upload(slug, token, sheets.predictions(200)).json()["id"])["climbed"]

    hanging = {ann: site.upload("scorer", ann, waits).json()["id"]}
    assert climbs("scorer", classmate)
    hanging[bo] = site.upload("scorer", bo, waits).json()["id"]
    assert all(climbs(slug, *site.enroll(slug, 1)) for slug in ("beside", "twin"))
    assert {site.get(f"submissions/{pk}/", token)["status"] for token, pk in hanging.items()} == {"queued"}
    (tmp_path / "gate").touch()
    assert all(site.result(token, pk)["climbed"] for token, pk in hanging.items())


def test_the_results_wait_for_the_worker_and_then_appear_by_themselves(site, tmp_path, new_page):
    slug, organizer = "patient", "patient@example.edu"
    (site.folder / "answers.csv").write_bytes(sheets.solution())
    (site.folder / "patient.py").write_text(WAITING.format(gate=str(tmp_path / "gate")))
    site.run(
        "create_competition",
        slug,
        "--solution",
        "answers.csv",
        "--scorer",
        "patient.py",
        "--organizer",
        organizer,
    )
    link = urlsplit(site.run("sign_in_link", organizer).stdout.split()[-1]).path
    page = open_invitation(new_page(java_script_enabled=False), site.url + link)
    (token,) = site.enroll(slug, 1)
    file = {"file": ("s.csv", a_file_that_waits())}
    assert site.request("POST", f"/api/v1/competitions/{slug}/final-entries/", token, files=file).ok

    page.goto(f"{site.url}/competitions/{slug}/manage/results/")
    click(page, "Show private scores")
    expect(page.get_by_role("main")).to_contain_text("still scoring")
    (tmp_path / "gate").touch()
    expect(page.get_by_role("table")).to_contain_text("0.9")
