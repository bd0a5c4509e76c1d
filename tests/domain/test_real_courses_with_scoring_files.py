"""Assignments of real courses that no built-in metric fits, each in miniature: from the shell to a grade."""

import random
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import fowlkes_mallows_score, roc_curve

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step3_compute_points.scale_changes import Level, Scale
from leaderboard.domain.scoring import organizer_access, public_facts, uploads
from leaderboard.domain.setup import benchmarks, downloads, rescoring
from leaderboard.domain.studies import postmortems, rehearsals
from leaderboard.domain.workflows.verification import verify
from leaderboard.models import Study
from leaderboard.simulations import rehearsal
from leaderboard.storage import files
from leaderboard.tables import exact_csv
from tests.support import studies
from tests.support.ending import exported, reveal
from tests.support.pages import text
from tests.support.scoring_files import created, example

ROWS = 420
PRIVATE = [row for row in range(20, ROWS) if row % 2]
FOWLKES_MALLOWS = """
from sklearn.metrics import fowlkes_mallows_score

TITLE = "Fowlkes–Mallows index"
HIGHER_IS_BETTER = True
PERFECT = 1

def score(solution, submission, row_id_column_name):
    return fowlkes_mallows_score(solution.cluster, submission.cluster)
"""


@dataclass
class Task:
    source: str
    target: str
    told: str  # to students
    answer: object  # from a row's own generator
    guess: object  # from the answer, and whether to get it right
    reference: object  # the score of some rows' answers and guesses, and of which are right
    malformed: str | None = None


def digits(rng):
    return " ".join(f"{rng.randrange(10)} 0 {10 * at} 20 {10 * at + 10}" for at in range(rng.randint(1, 3)))


def shifted(cell, by):
    """Boxes 20 high: a shift of 6 leaves an IoU of 0.54, and one of 7 an IoU of 0.48."""
    return " ".join(str(int(word) + by * (at % 5 in (1, 3))) for at, word in enumerate(cell.split()))


def equal_error_rate(truth, scores, _):
    false_accepts, true_accepts, _ = roc_curve(truth, scores)
    return brentq(lambda rate: 1 - rate - np.interp(rate, false_accepts, true_accepts), 0, 1)


TASKS = {
    "house_numbers": Task(
        example("house_numbers"),
        "boxes",
        "House numbers. For each digit from left to right",
        digits,
        lambda rng, cell, is_right: shifted(cell, 6 if is_right else 7),
        lambda truth, given, right: np.mean(right),
        "7 0 0 20",
    ),
    "clusters": Task(
        FOWLKES_MALLOWS,
        "cluster",
        "Fowlkes–Mallows index",
        lambda rng: rng.randrange(6),
        lambda rng, cell, is_right: f"group {cell if is_right else rng.randrange(40)}",
        lambda truth, given, right: fowlkes_mallows_score(truth, given),
    ),
    "fraud": Task(
        example("fraud"),
        "fraud",
        "A missed fraud costs 6",
        lambda rng: int(rng.random() < 0.45),
        lambda rng, cell, is_right: cell if is_right else 1 - cell,
        lambda truth, given, right: np.mean(
            [(25, 6)[cell] * (not ok) for cell, ok in zip(truth, right, strict=True)]
        ),
        "yes",
    ),
    "faces": Task(
        example("equal_error_rate"),
        "same",
        "Give each pair of faces a number",
        lambda rng: rng.randrange(2),
        lambda rng, cell, is_right: (cell if is_right else 1 - cell) + rng.random(),
        equal_error_rate,
        "nan",
    ),
}


@pytest.mark.parametrize("name", ["fraud", "equal_error_rate", "house_numbers"])
def test_each_example_of_the_manual_is_short(name):
    assert len(example(name).splitlines()) < 25


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.slow
def test_it_is_played_to_a_grade(name, organizer, tmp_path, browser_of, monkeypatch):
    task, rng = TASKS[name], random.Random(0)
    truth = [task.answer(rng) for _ in range(ROWS)]
    usage = ["Practice" if row < 20 else ["Public", "Private"][row % 2] for row in range(ROWS)]
    ids = rng.sample([f"r{row}" for row in range(ROWS)], ROWS)

    def model(wrong):
        right = [row % wrong > 0 for row in range(ROWS)]
        cells = [task.guess(rng, *pair) for pair in zip(truth, right, strict=True)]
        private = task.reference(*([each[row] for row in PRIVATE] for each in (truth, cells, right)))
        return cells, private

    def sheet(cells):
        return exact_csv(["id", task.target], zip(ids, cells, strict=True))

    solution = exact_csv(["id", task.target, "Usage"], zip(ids, truth, usage, strict=True))
    course = created(tmp_path, task.source, solution, slug=name)
    competition, ann, bo = course.competition, course.enroll("ann"), course.enroll("bo")
    assert f"It gave the solution itself {competition.scoring.perfect:g}." in course.notes
    assert task.told in text(browser_of(ann).get(course.url()))
    (good, best), (poor, worst) = model(41), model(3)

    if task.malformed:
        with pytest.raises(Refusal) as refused:
            course.upload(ann, sheet([*good[:7], task.malformed, *good[8:]]))
        assert [problem.line for problem in refused.value.problems] == [9]
        assert course.quota(ann).used == 0
        with files.open(downloads.get_content(competition, downloads.SAMPLE_NAME).key) as sample:
            assert uploads.check_upload(competition, ann, sample.read()).practice.value is not None
    assert uploads.check_upload(competition, ann, sheet(good)).practice.value is not None
    assert [course.submit(ann, sheet(cells)).climbed for cells in (good, poor)] == [True, False]
    course.submit(bo, sheet(poor))
    assert benchmarks.add(competition, "Strong", sheet(good), by=None).release == course.board()[0][2]

    monkeypatch.setattr(rehearsal, "_ALL_PROBES", 0)
    monkeypatch.setattr(rehearsal, "_STUDENTS_PLAYED", 3)
    rehearsals.request_rehearsal(competition, rehearsal.Cast(4, 2, 3), by=None)
    studies.work_through()
    baseline, perfect = public_facts.get_holdout(competition).baseline_release, competition.scoring.perfect
    assert abs(rehearsals.load_result(Study.objects.get()).ties.strongest - perfect) < abs(baseline - perfect)

    corrected = organizer_access.export_solution(competition, by=None).replace(b"Practice", b"Ignored")
    prepared = rescoring.prepare(competition, corrected)
    preview = rescoring.preview(competition, prepared)
    assert (preview.public_labels, preview.private_labels, preview.moved_rows) == (0, 0, 20)
    rescoring.begin(competition, prepared, "Corrected.", grant_slot=False, by=None)
    rescoring.move_ladders()

    scale_changes.save_scale(competition, Scale("tiers", [Level((best + worst) / 2, 10)], floor=1), by=None)
    reveal(course)
    grades = [exported(course)[who] for who in ("ann", "bo")]
    assert [(each["rank"], float(each["points"])) for each in grades] == [("1", 10), ("2", 1)]
    assert [float(each["private_score"]) for each in grades] == pytest.approx([best, worst], abs=1e-6)
    assert verify(course.competition).problems == []
    postmortems.request_postmortem(course.competition, by=None)
    studies.work_through()
    assert postmortems.load_result(Study.objects.latest("pk")).report.lines
