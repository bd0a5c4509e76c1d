"""A broken first file is caught by the practice rows alone."""

import numpy as np
import pytest

from leaderboard.domain.scoring import explanations, uploads
from leaderboard.domain.setup.solutions import SolutionFiles
from tests.support.course import Course
from tests.support.pages import file
from tests.support.sheets import shuffled, table

ROWS = 400
USAGE = ["Practice"] * 100 + ["Public", "Private"] * 150
TRUTH = np.arange(ROWS) // 2 % 2
SOUND = TRUTH ^ (np.arange(ROWS) % 7 == 0)


def made(truth=TRUTH, slug="course", metric="accuracy"):
    rows = zip(range(ROWS), truth, USAGE, strict=True)
    return Course(slug, metric=metric, files=SolutionFiles(table("id,y,Usage", rows)))


def sheet(values):
    return table("id,y", enumerate(values))


def warnings(course, user, values):
    return " ".join(uploads.check_upload(course.competition, user, sheet(values)).predictions.warnings)


def test_a_shuffled_first_file_is_asked_about_and_its_stay_names_the_cause(db, api_of):
    course = made()
    student, broken = course.enroll("student"), sheet(np.roll(SOUND, 2))
    asked = api_of(student).post(course.api("submissions/"), {"file": file(broken), "ask_first": "true"})
    assert (asked.json()["code"], course.quota(student).used) == ("probably_a_slip", 0)
    assert "order of the rows" in asked.json()["problems"][0]["message"]
    checked = api_of(student).post(course.api("check/"), {"file": file(broken)}).json()
    assert (checked["practice"]["constant"], len(checked["warnings"])) == (0.5, 1)
    assert "order of the rows" in explanations.explain(course.submit(student, broken)).warning


@pytest.mark.parametrize("metric", ["accuracy", "auc", "rmse", "exact_match"])
def test_nearly_every_shuffle_is_caught_and_a_sound_file_is_not(student, metric):
    chance = np.random.default_rng(1)
    truth, sound = {
        "auc": (TRUTH, TRUTH + chance.normal(0, 0.8, ROWS)),
        "rmse": (TRUTH * 9.5, TRUTH * 9.5 + chance.normal(0, 2, ROWS)),
        "exact_match": (np.array(["red fox", "owl"])[TRUTH], np.array(["red fox", "owl"])[SOUND]),
    }.get(metric, (TRUTH, SOUND))
    course = made(truth, "other", metric)
    assert not warnings(course, student, sound)
    assert sum(bool(warnings(course, student, chance.permutation(sound))) for _ in range(20)) >= 18


def test_the_holdout_has_no_say_in_the_warning(student):
    ones, zeros = (np.where(np.arange(ROWS) < 112, TRUTH, most) for most in (1, 0))
    first, second = made(ones, "ones"), made(zeros, "zeros")
    for values in (SOUND, 1 - SOUND, np.random.default_rng(3).permutation(SOUND)):
        assert warnings(first, student, values) == warnings(second, student, values)
    assert warnings(first, student, 1 - SOUND)


def test_only_the_practice_labels_show_that_items_are_in_another_case(student):
    labels = np.array(["joy love", "fear", "love"])[np.arange(ROWS) % 3]
    titled = np.char.title(labels)
    mixed = np.where(np.arange(ROWS) < 100, labels, titled)
    for course in made(labels, "lower", "samples_f1"), made(mixed, "mixed", "samples_f1"):
        assert '"Joy" for "joy"' in warnings(course, student, titled)
        assert not warnings(course, student, labels)


def test_without_practice_rows_a_stay_at_the_baseline_names_the_order_of_the_rows(course, student):
    assert "order of the rows" in explanations.explain(course.submit(student, shuffled())).reason
