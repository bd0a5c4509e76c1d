"""The operator's code on the site: it may do anything, and harms nothing but the score of the file at hand."""

import sys
import threading
from unittest import mock

import pytest
from django.utils import timezone

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.scoring import holdout_labels, practice, public_facts, scorer, scorer_threads, uploads
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.setup import competitions, holdout_warnings
from leaderboard.domain.workflows.verification import verify
from leaderboard.models import Submission
from leaderboard.processes import persistent_child
from tests.support import sheets
from tests.support.course import Course
from tests.support.scoring_files import ACCURACY, created, saved

pytestmark = pytest.mark.usefixtures("organizer")

MOODY = """HIGHER_IS_BETTER = True
MOST_SECONDS = 2
MOST_MEGABYTES = 512
import os, re, sys

def score_row(truth, prediction):
    if prediction == "raises":
        print("the label is", truth)
        raise ValueError("the label is " + truth)
    if prediction == "hangs":
        re.match("(a+)+b", "a" * 99)
    if prediction == "swells":
        bytearray(2**30)
    if prediction == "exits":
        sys.exit(0)
    if prediction == "crashes":
        os._exit(1)
    return truth == prediction
"""
ROWS = range(60)
SOLUTION = "id,y,Usage\n" + "".join(
    f"{row},{'cat' if row * row % 7 < 2 else 'dog'},{'Practice' if row < 10 else 'Public'}\n" for row in ROWS
)
RIGHT = SOLUTION.replace(",Usage", "").replace(",Practice", "").replace(",Public", "").encode()


def all_rows(answer):
    return ("id,y\n" + "".join(f"{row},{answer}\n" for row in ROWS)).encode()


def test_a_file_for_accuracy_makes_the_same_competition_as_the_built_in(tmp_path):
    own, built_in = created(tmp_path, ACCURACY), Course(rule="tapered", limit=9)
    assert own.competition.grid == built_in.competition.grid
    assert "own.py gave the baseline 0.6, in " in own.notes
    releases = [
        [course.submit(student, wrong).released_score for wrong in (390, 200, 195, 20, 18, 0)]
        for course in (own, built_in)
        for student in [course.enroll("ann")]
    ]
    assert releases[0] == releases[1]
    assert len(set(releases[0])) > 2


@pytest.mark.parametrize(
    ("mood", "logged"),
    [
        ("raises", "raised ValueError on line 9"),
        ("hangs", "took more than 2 seconds on line 11"),
        pytest.param(
            "swells",
            "ran out of memory on line 13",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory"),
        ),
        ("exits", "raised SystemExit on line 15"),
        ("crashes", "crashed"),
    ],
)
def test_whatever_it_does_is_a_stay_that_tells_nothing(mood, logged, tmp_path, caplog, capfd, api_of):
    course = created(tmp_path, MOODY, SOLUTION)
    ann = course.enroll("ann")
    sent = [course.submit(ann, all_rows(answer)) for answer in (mood, "fox")]
    seen = [api_of(ann).get(f"/api/v1/submissions/{each.pk}/").json() for each in sent]
    assert [(each["status"], each["climbed"]) for each in seen] == [("scored", False)] * 2
    assert seen[0]["released_score"] == seen[1]["released_score"]
    assert f"own.py {logged}" in caplog.text
    assert (
        f"failed on 1 submission, by number: {sent[0].pk}."
        in holdout_warnings.list_warnings(course.competition)[0]
    )
    assert "the label is" not in caplog.text + str(seen) + "".join(capfd.readouterr())
    assert course.submit(ann, RIGHT).released_score == pytest.approx(1, abs=course.competition.step)


def test_what_students_wait_for_runs_where_no_sealed_label_has_been(tmp_path):
    source = """HIGHER_IS_BETTER = True
seen = []
def check_row(prediction):
    if prediction == "tell":
        raise ValueError(f"I have seen {len(seen)} labels.")
    {}[prediction] if prediction == "odd" else None
def score_row(truth, prediction):
    seen.append(truth)
    return "owl" in seen if prediction == "owls" else truth == prediction
"""
    course = created(tmp_path, source, SOLUTION.replace("cat,Public", "owl,Public"))
    ann = course.enroll("ann")
    assert course.submit(ann, all_rows("owls")).climbed
    assert uploads.check_upload(course.competition, ann, all_rows("owls")).practice.value == 0
    for answer, told in (
        ("tell", "I have seen 0 labels."),
        ("odd", "not in the form that the competition asks"),
    ):
        with pytest.raises(Refusal) as refused:
            course.upload(ann, all_rows(answer))
        assert told in refused.value.problems[0].message


@pytest.mark.slow
def test_uploads_wait_while_the_file_does_not_load(tmp_path, browser_of):
    needed = tmp_path / "needed"
    needed.touch()
    source = f"{ACCURACY}open({str(needed)!r})\ndef check_row(prediction): pass"
    course = created(tmp_path, source, SOLUTION)
    (tmp_path / "own.py").unlink()
    needed.unlink()
    persistent_child.close_idle()
    sent = course.submit(course.enroll("ann"), RIGHT.replace(b"cat", b"owl", 9))
    assert (sent.status, sent.attempts) == (Submission.Status.QUEUED, 0)
    needed.touch()
    scorer.score_queued(sent.entrant_id)
    assert Submission.objects.get().climbed
    assert verify(course.competition).problems == []


def test_a_file_that_fails_on_the_baseline_makes_no_competition(tmp_path):
    source = (
        "HIGHER_IS_BETTER = True\ndef score_row(truth, prediction):\n    return float(prediction.split()[1])"
    )
    with pytest.raises(SystemExit, match=r"raised IndexError on line 3: .* give a baseline"):
        created(tmp_path, source, SOLUTION)
    course = created(
        tmp_path, source, SOLUTION, "--baseline", saved(tmp_path, "start.csv", all_rows("cat 0.5"))
    )
    assert "gave the baseline 0.5" in course.notes
    assert "It gave the solution itself no score" in course.notes


def test_the_wrong_direction_is_noticed(tmp_path):
    assert "Check HIGHER_IS_BETTER" in created(tmp_path, ACCURACY.replace("True", "False")).notes


def test_the_baseline_is_never_an_answer_that_no_row_has(tmp_path):
    source = """HIGHER_IS_BETTER = False
def score_row(*pair):
    return {('cat', 'dog'): 1, ('dog', 'cat'): 9}.get(pair, 0)
"""
    labels = holdout_labels.load_labels(
        public_facts.get_holdout(created(tmp_path, source, SOLUTION).competition)
    )
    assert set(labels.baseline.tolist()) == {"dog"}


def test_kaggles_form_sees_whole_groups_and_a_leader_only_once(tmp_path):
    source = """HIGHER_IS_BETTER = True
def score(solution, submission, row_id_column_name):
    if (solution.groupby("patient").size() != 3).any():
        return 1e9 * len(solution)
    return (solution[["y", "z"]] == submission[["y", "z"]]).mean().mean()
"""
    rows = [(row, row * row % 7 % 2, row * row % 11 % 2) for row in range(120)]
    solution = "id,y,z,patient\n" + "".join(f"{row},{y},{z},p{row // 3}\n" for row, y, z in rows)
    options = ["--group-column", "patient", "--target-column", "y", "--target-column", "z"]
    course = created(tmp_path, source, solution, *options)
    ann = course.enroll("ann")
    assert 0.005 < course.competition.step < 0.05
    files = [
        "id,y,z\n" + "".join(f"{row},{y},{z * (row > bad)}\n" for row, y, z in rows) for bad in (-1, 50, 60)
    ]
    assert course.submit(ann, files[0].encode()).climbed
    with mock.patch.object(Judge, "public", autospec=True, side_effect=Judge.public) as public:
        assert not any(course.submit(ann, file.encode()).climbed for file in files[1:])
    assert public.call_count == 2
    assert verify(course.competition).problems == []


def test_next_term_has_the_file_and_no_student_does(tmp_path, api_of, browser_of):
    course = created(tmp_path, f'"""Hidden."""\n{ACCURACY}')
    assert "Hidden." in competitions.copy_settings(course.competition).scoring.file.source
    ann = course.enroll("ann")
    assert "Hidden." not in api_of(ann).get(course.api()).text + browser_of(ann).get(course.url()).text


def test_the_worker_leaves_it_to_a_lane_and_scores_the_rest_itself(tmp_path, course, student):
    own = created(tmp_path, ACCURACY)
    slow, usual = own.upload(own.enroll("ann"), sheets.predictions(200)), course.upload(student, 200)
    with mock.patch.object(scorer_threads, "enqueue") as put:
        for each in (slow, usual):
            scorer.score_soon(each.entrant_id)
    put.assert_called_once_with(own.pk, slow.entrant_id, scorer.score_queued)
    assert list(Submission.objects.order_by("pk").values_list("status", flat=True)) == ["queued", "scored"]


def test_a_stuck_upload_holds_up_neither_its_lane_nor_another():
    release, done = threading.Event(), {entrant: threading.Event() for entrant in range(1, 6)}

    def score(entrant):
        if entrant in (1, 3):
            release.wait(30)
        done[entrant].set()

    for competition, entrant in (1, 1), (1, 2), (1, 3), (1, 4), (2, 5):
        scorer_threads.enqueue(competition, entrant, score)
    assert (done[2].wait(30), done[5].wait(30), done[4].is_set()) == (True, True, False)
    release.set()
    assert done[4].wait(30)


def test_a_slow_score_keeps_its_claim(tmp_path, settings, monkeypatch):
    source = """HIGHER_IS_BETTER = True
import time
def score_row(truth, prediction):
    time.sleep(0.05 * (prediction == "slow"))
    return truth == prediction
"""
    course = created(tmp_path, source, SOLUTION)
    settings.CLAIM_SECONDS = 1
    sent = course.upload(course.enroll("ann"), all_rows("slow"))
    monkeypatch.setattr(scorer, "_record", lambda *_: scorer._Next.NOTHING)
    began = timezone.now()
    scorer.score_queued(sent.entrant_id)
    assert (Submission.objects.get().claimed_until - began).total_seconds() > 2.9


def test_a_student_does_not_wait_long_for_a_practice_score(tmp_path, monkeypatch):
    course = created(tmp_path, MOODY.replace("MOST_SECONDS = 2", "MOST_SECONDS = 600"), SOLUTION)
    monkeypatch.setattr(persistent_child, "HURRIED_SECONDS", 1)
    monkeypatch.setattr(persistent_child, "_LEAST_SECONDS", 0.5)
    assert (
        uploads.check_upload(course.competition, course.enroll("ann"), all_rows("hangs")).practice.value
        is None
    )


@pytest.mark.slow
def test_a_slow_file_is_not_called_for_every_shuffle(tmp_path):
    source = f"""HIGHER_IS_BETTER = True
import time
def score_row(truth, prediction):
    if prediction == "slow":
        open({str(tmp_path / "calls")!r}, "a").write("x")
        time.sleep(0.1)
    return truth == prediction
"""
    lines = [f"{row},{'cat' if row * row % 7 < 2 else 'dog'}" for row in range(100)]
    usage = ("Practice" if row < 40 else "Public" for row in range(100))
    course = created(tmp_path, source, "id,y,Usage\n" + "\n".join(map("{},{}".format, lines, usage)))
    sent = "\n".join(["id,y", "0,slow", *lines[1:]]).encode()
    with mock.patch.object(
        practice, "_is_matched_by_a_shuffle", wraps=practice._is_matched_by_a_shuffle
    ) as ran:
        uploads.check_upload(course.competition, course.enroll("ann"), sent)
    assert ran.called
    assert len((tmp_path / "calls").read_text()) < 15
