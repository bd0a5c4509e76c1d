"""A scoring file under a running site's own worker."""

import pytest

from tests.support import sheets

pytestmark = pytest.mark.slow

WAITING = """HIGHER_IS_BETTER = True
import os, time
def score_row(truth, prediction):
    while prediction == "waits" and not os.path.exists({gate!r}):
        time.sleep(0.05)
    return truth == prediction
"""


def test_uploads_that_hang_hold_up_no_other(site, tmp_path):
    site.create("beside")
    (site.folder / "waiting.py").write_text(WAITING.format(gate=str(tmp_path / "gate")))
    for slug in ("scorer", "twin"):
        site.run("create_competition", slug, "--solution", "solution.csv", "--scorer", "waiting.py")
    (site.folder / "waiting.py").unlink()
    ann, bo, classmate = site.enroll("scorer", 3)
    header, first, *rest = sheets.predictions(100).splitlines(keepends=True)
    waits = b"".join([header, first.split(b",")[0], b",waits\n", *rest])

    def climbs(slug, token):
        return site.result(token, site.upload(slug, token, sheets.predictions(200)).json()["id"])["climbed"]

    hanging = {ann: site.upload("scorer", ann, waits).json()["id"]}
    assert climbs("scorer", classmate)
    hanging[bo] = site.upload("scorer", bo, waits).json()["id"]
    assert all(climbs(slug, *site.enroll(slug, 1)) for slug in ("beside", "twin"))
    assert {site.get(f"submissions/{pk}/", token)["status"] for token, pk in hanging.items()} == {"queued"}
    (tmp_path / "gate").touch()
    assert all(site.result(token, pk)["climbed"] for token, pk in hanging.items())
