"""A scoring file under a running site's own worker."""

from tests.support import sheets

WAITING = """HIGHER_IS_BETTER = True
import os, time
def score_row(truth, prediction):
    while prediction == "waits" and not os.path.exists({gate!r}):
        time.sleep(0.05)
    return truth == prediction
"""


def test_an_upload_that_hangs_holds_up_no_other(site, tmp_path):
    site.create("beside-a-scorer")
    (site.folder / "waiting.py").write_text(WAITING.format(gate=str(tmp_path / "gate")))
    site.run("create_competition", "scorer", "--solution", "solution.csv", "--scorer", "waiting.py")
    (site.folder / "waiting.py").unlink()
    (neighbour,), (stuck, classmate) = site.enroll("beside-a-scorer", 1), site.enroll("scorer", 2)
    header, first, *rest = sheets.predictions(100).splitlines(keepends=True)
    hanging = site.upload(
        "scorer", stuck, b"".join([header, first.split(b",")[0], b",waits\n", *rest])
    ).json()

    for slug, token in ("beside-a-scorer", neighbour), ("scorer", classmate):
        assert site.result(token, site.upload(slug, token, sheets.predictions(200)).json()["id"])["climbed"]
    assert site.get(f"submissions/{hanging['id']}/", stuck)["status"] == "queued"
    (tmp_path / "gate").touch()
    assert site.result(stuck, hanging["id"])["climbed"]
    site.run("verify", "scorer")
