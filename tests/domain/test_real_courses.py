"""Competitions that real courses set, each in miniature: from the shell to a grade."""

import io
import random
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd
import pytest
from django.core.management import call_command

from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step3_compute_points.scale_changes import Level, Scale
from leaderboard.domain.linking import classroom_loading
from leaderboard.domain.scoring import holdout_labels, organizer_access, public_facts, uploads
from leaderboard.domain.setup import downloads, rescoring
from leaderboard.domain.studies import postmortems, rehearsals
from leaderboard.domain.workflows.verification import verify
from leaderboard.management.standalone import split
from leaderboard.models import Competition, Study
from leaderboard.simulations import rehearsal
from leaderboard.storage import files
from leaderboard.tables import exact_csv
from tests.support import studies
from tests.support.course import Course
from tests.support.ending import exported, reveal
from tests.support.pages import text

ROWS = 400
WORDS = ["cat", "sat", "on", "mat", "red", "007", "NA", "naïve", "null", "dog,"]


@dataclass
class Task:
    options: str
    targets: str
    answer: object  # a row's right cells, from a generator of its own
    told: str  # on the page for uploads
    guess: object = lambda cells: cells
    rows: int = ROWS


def words(rng, least, most):
    return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))


def items(rng, of, count):
    return " ".join(f"n{item}" for item in rng.sample(range(of), count))


TASKS = {
    "imagenet": Task(
        "top_k_accuracy --k 5",
        "label",
        lambda rng: [items(rng, 100, 1)],
        "up to 5 items",
        lambda cells: [f"x y {cells[0]} z"],
    ),
    "faces": Task("accuracy", "face", lambda rng: [items(rng, 7_000, 1)], "all in classes.csv", rows=1_500),
    "speech": Task("levenshtein", "said", lambda rng: [words(rng, 3, 9)], "is a text"),
    "squad": Task("token_f1", "answer", lambda rng: [words(rng, 0, 3)], "is a text"),
    "recommender": Task(
        "map_at_k --k 10", "items", lambda rng: [items(rng, 30_000, rng.randint(1, 12))], "up to 10 items"
    ),
    "tags": Task("samples_f1", "labels", lambda rng: [items(rng, 19, rng.randint(0, 3))], "a set of labels"),
    "translation": Task("bleu --tokenize intl", "german", lambda rng: [words(rng, 4, 9)], "is a text"),
    "slots": Task(
        "span_f1",
        "tags",
        lambda rng: [f"O B_{items(rng, 9, 1)} O B_{items(rng, 9, 1)}"],
        "a tag for each word",
    ),
    "clusters": Task("ari", "kind", lambda rng: [items(rng, 6, 1)], "Use any names"),
    "demand": Task(
        "pinball --quantile 0.1 --quantile 0.9",
        "demand",
        lambda rng: [rng.gauss(80, 9)],
        "Each quantile has a column",
        lambda cells: cells * 2,
    ),
    "ships": Task(
        "dice", "pixels", lambda rng: [f"{rng.randint(1, 50)} 9 90 {rng.randint(1, 5)}"], "is a mask"
    ),
    "vitals": Task(
        "auc --target-column sepsis --metric r2 --target-column pulse",
        "sepsis,pulse",
        lambda rng: [rng.randrange(2), rng.gauss(80, 9)],
        'In "pulse", each prediction is a number',
    ),
    "pets": Task("log_loss", "cat,dog,fox", lambda rng: rng.sample([1, 0, 0], 3), "Each class has a column"),
    "ratings": Task(
        "mse --id-column user --id-column item --group-column user",
        "stars",
        lambda rng: [rng.randint(1, 5)],
        "count for more",
    ),
}


def sheet(name, *, wrong=None):
    """The solution; or a submission in which one row in `wrong` has its neighbour's answer."""
    task, lines = TASKS[name], []
    for row in range(task.rows):
        ids = [f"u{row // 4}", row % 4] if name == "ratings" else [row]
        if wrong:
            lines.append([*ids, *task.guess(task.answer(random.Random(row ^ (row % wrong == 0))))])
            continue
        rest = [1 + row % 3] * (name == "ratings") + [
            "Practice" if row < 20 else ["Public", "Private"][row // 4 % 2]
        ]
        lines.append([*ids, *task.answer(random.Random(row)), *rest])
        if name == "squad" and row % 3 == 0:
            lines.append([*ids, "another right answer", *rest])
    ids, rest = (["user", "item"], ["Weight", "Usage"]) if name == "ratings" else (["id"], ["Usage"])
    targets = "q0.1,q0.9" if wrong and name == "demand" else task.targets
    return exact_csv([*ids, *targets.split(","), *([] if wrong else rest)], lines)


def created(slug, solution, *options):
    call_command(
        "create_competition",
        slug,
        "--solution",
        solution,
        *options,
        *([] if "--limit" in options else ["--limit", "9"]),
        stdout=io.StringIO(),
        stderr=io.StringIO(),
    )
    course = Course.__new__(Course)
    course.slug, course.pk = slug, Competition.objects.get(slug=slug).pk
    return course


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.slow
def test_it_is_played_to_a_grade(name, organizer, tmp_path, browser_of, monkeypatch):
    (tmp_path / "solution.csv").write_bytes(sheet(name))
    course = created(name, tmp_path / "solution.csv", "--metric", *TASKS[name].options.split())
    competition, ann, bo = course.competition, course.enroll("ann"), course.enroll("bo")
    assert TASKS[name].told in text(browser_of(ann).get(course.url("submit/")))
    with files.open(downloads.get_content(competition, downloads.SAMPLE_NAME).key) as sample:
        assert not course.submit(bo, sample.read()).climbed

    perfect = competition.scoring.perfect
    flawless = sheet(name, wrong=10**6).replace(b"\n", b"\r\n")
    assert uploads.check_upload(competition, ann, flawless).practice.rows == 20
    sent = [course.submit(ann, sheet(name, wrong=wrong)) for wrong in (50, 10, 10**6)]
    assert [each.climbed for each in sent[:2]] == [True, False]
    assert course.upload(ann, flawless).pk == sent[2].pk
    near, alike, far = (
        classroom_loading.compute_sketch(competition, each.predictions_key)
        for each in (sent[0], sent[2], bo.students.get().submissions.get())
    )
    assert ((near - alike) ** 2).sum() < ((near - far) ** 2).sum() / 4

    monkeypatch.setattr(rehearsal, "_ALL_PROBES", 0)
    monkeypatch.setattr(rehearsal, "_STUDENTS_PLAYED", 3)
    rehearsals.request_rehearsal(competition, rehearsal.Cast(4, 2, 3), by=None)
    studies.work_through()
    ties = rehearsals.load_result(Study.objects.get()).ties
    assert abs(ties.strongest - perfect) < abs(
        public_facts.get_holdout(competition).baseline_release - perfect
    )

    # The downloaded solution, with its practice rows ignored from now on.
    corrected = organizer_access.export_solution(competition, by=None).replace(b"Practice", b"Ignored")
    prepared = rescoring.prepare(competition, corrected)
    preview = rescoring.preview(competition, prepared)
    assert (preview.public_labels, preview.private_labels, preview.moved_rows) == (0, 0, 20)
    rescoring.begin(competition, prepared, "Corrected.", grant_slot=False, by=None)
    rescoring.move_ladders()

    baseline = public_facts.get_holdout(competition).baseline_release
    scale_changes.save_scale(
        competition, Scale("tiers", [Level(perfect + (baseline - perfect) / 10, 10)], floor=1), by=None
    )
    reveal(course)
    grades = exported(course)
    assert [(grades[who]["rank"], float(grades[who]["points"])) for who in ("ann", "bo")] == [
        ("1", 10),
        ("2", 1),
    ]
    assert float(grades["ann"]["private_score"]) == pytest.approx(perfect, abs=1e-6)
    assert verify(course.competition).problems == []
    postmortems.request_postmortem(course.competition, by=None)
    studies.work_through()
    assert postmortems.load_result(Study.objects.latest("pk")).report.luck.entrants >= 1


def test_a_random_split_keeps_groups_whole(organizer, tmp_path):
    rows = ((row, row % 2, f"p{row // 10}") for row in range(ROWS))
    (tmp_path / "solution.csv").write_bytes(exact_csv(["id", "sick", "patient"], rows))
    course = created("scans", tmp_path / "solution.csv", "--metric", "auc", "--group-column", "patient")
    usage = holdout_labels.load_labels(public_facts.get_holdout(course.competition)).usage.reshape(-1, 10)
    assert (usage == usage[:, :1]).all()
    assert usage.mean() == 0.5


def test_sales_are_split_by_time_and_played_to_a_grade(organizer, tmp_path):
    days = [(date(2015, 1, 1) + timedelta(day), store) for day in range(100) for store in range(1, 9)]
    rows = ((day, store, 100 * store + day.weekday()) for day, store in days)
    (tmp_path / "sales.csv").write_bytes(exact_csv(["day", "store", "sales"], rows))
    options = ["--target-column", "sales", "--metric", "smape"]
    split.main([str(tmp_path / "sales.csv"), *options, "--time-column", "day", "--out", str(tmp_path)])
    train, test = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    assert train.day.max() < test.day.min()

    course = created("sales", tmp_path / "solution.csv", *options)
    by_store = test.assign(sales=test.store.map(train.groupby("store").sales.mean()))
    assert course.submit(course.enroll("ann"), by_store[["id", "sales"]].to_csv(index=False).encode()).climbed
    scale_changes.save_scale(course.competition, Scale("tiers", [Level(0.02, 10)]), by=None)
    reveal(course)
    assert float(exported(course)["ann"]["points"]) == 10
