"""Settling what a solution means, on the page, and mending a competition that an earlier release misread."""

from dataclasses import replace

import numpy as np
import pytest

from leaderboard.domain.scoring import organizer_access, public_facts
from leaderboard.domain.setup import benchmarks, rescoring, solutions
from leaderboard.domain.setup.datasets import split_jobs
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows.verification import verify
from leaderboard.models import Competition
from leaderboard.storage import files
from leaderboard.tables import exact_csv, read_predictions
from tests.support.course import Course, refused
from tests.support.forms import form
from tests.support.pages import file, text

ROWS = 80
SHOW = "Apply these choices"


@pytest.fixture
def browser(browser_of, organizer):
    return browser_of(organizer)


def sheet(cell):
    return exact_csv(["id", "labels"], ((row, cell(row)) for row in range(ROWS)))


def genres(row):
    return ["Film Noir", f"G{row * 7 % 9}", f"H{row * 5 % 4}"][row % 3 == 2 :]


def begin(browser, data, kind="solution"):
    return browser.post("/competitions/new/", {"kind": kind, "file": file(data)}, follow=True)


def layout():
    return public_facts.get_layout(public_facts.get_holdout(Competition.objects.get()))


def test_the_page_shows_rows_as_understood_and_asks_what_separates_items(browser):
    page = begin(browser, sheet(lambda row: "|".join(genres(row))))
    assert "What separates the items of a list?" in text(page)
    page = form(browser, page, "Continue").send(lists="bars")
    page = form(browser, page, SHOW).send(title="")
    assert '3 items: "Film Noir", "G0", "H0"' in text(page)
    assert "required" not in text(page)
    assert not Competition.objects.exists()
    form(browser, page, "Create the draft").send(title="Films")
    assert layout().answer.separators == ",;|"
    assert "separated by commas," in text(browser.get("/competitions/films/manage/scoring/"))


def test_the_page_asks_whether_there_is_a_header_before_it_offers_columns(browser):
    page = begin(browser, b"went,go\nmice,mouse\nbetter,good\nfeet,foot\nsang,sing\n")
    assert 'Is "went,go" the header' in text(page)
    assert "Create the draft" not in text(page)
    page = browser.get(page.wsgi_request.path, {"header_line": 0})
    chosen = {"id_column": "column 1", "target_column": "column 2", "metric": "exact_match"}
    page = form(browser, page, "Continue").send(**chosen)
    assert 'Id "went" has "go"' in text(form(browser, page, "Create the draft").send(title="Stems"))
    assert layout().rows == 5


def test_a_split_asks_too_and_its_competition_keeps_the_answer(browser):
    data = exact_csv(["x", "labels"], ((row * 37 % 101 / 8, "|".join(genres(row))) for row in range(400)))
    page = begin(browser, data, "data set")
    for lists, said in ("", "What separates the items"), ("bars", "separated by commas,"):
        waiting = form(browser, page, "Split").send(lists=lists)
        split_jobs.run(split_jobs.list_unfinished().get().pk)
        page = browser.get(waiting.wsgi_request.path, follow=True)
        assert said in text(page)
    form(browser, page, "Create the draft").send(title="Films")
    assert layout().answer.separators == ",;|"


def stored_earlier(monkeypatch, organizer, data, metric="samples_f1"):
    """A competition as format 2 stored it: its lists cut at spaces, and nothing asked."""
    read = solutions.read

    def read_as_then(given, choice, like):
        solution = read(replace(given, solution=sheet(lambda row: "x")), choice)
        old = replace(solution.layout, is_settled=False)
        if old.has_unsettled_lists:
            old = replace(old, answer=replace(old.answer, separators=None))
        return replace(
            solution, layout=old, truth=read_predictions(data, old).values, usage=np.int8(range(ROWS)) % 2
        )

    with monkeypatch.context() as patch:
        patch.setattr(solutions, "read", read_as_then)
        return Course(metric=metric, files=SolutionFiles(data), by=organizer)


def numbers(between):
    return sheet(lambda row: between.join(map(str, [row * 7 % 9, 10 + row * 5 % 4])))


def vectors(way):
    return sheet(lambda row: str([int(place == row * 7 % 4) for place in range(4)][::way]))


def exact(course, organizer, submission):
    return organizer_access.get_exact_scores(course.competition, organizer, [submission.pk])[submission.pk][
        "public"
    ]


@pytest.mark.parametrize(
    ("solution", "uploads", "before", "after"),
    [
        (numbers(","), [numbers(" "), numbers(",")], [0, 1], [1, 1]),
        (vectors(1), [vectors(-1), numbers(" ")], [1, None], [0, None]),
    ],
    ids=["commas", "vectors"],
)
def test_a_misread_competition_says_so_and_is_read_again(
    monkeypatch, organizer, browser, django_capture_on_commit_callbacks, solution, uploads, before, after
):
    course = stored_earlier(monkeypatch, organizer, solution)
    benchmark = benchmarks.add(course.competition, "Perfect", solution, by=None)
    ann = course.enroll("ann")
    sent = [course.submit(ann, data) for data in uploads]

    def scores():
        return [
            None if was is None else exact(course, organizer, each)
            for each, was in zip(sent, before, strict=True)
        ]

    assert scores() == before
    assert "The solution was misread" in text(browser.get(course.url("manage/")))
    (problem,) = verify(course.competition).problems
    assert "The solution was misread" in problem

    preview = form(browser, course.url("manage/scoring/correct/"), "Preview").send(
        solution=("s.csv", solution)
    )
    assert "Every submission is read again" in text(preview)
    assert scores() == before
    with django_capture_on_commit_callbacks(execute=True):
        form(browser, preview, "Rescore 2 submissions").send()
    rescoring.move_ladders()
    assert scores() == after
    assert verify(course.competition).problems == []
    assert "misread" not in text(browser.get(course.url("manage/")))
    with pytest.raises(FileNotFoundError):
        files.get(sent[0].predictions_key)
    if after == [1, 1]:  # a vector cannot be rebuilt from what was stored of it
        assert course.competition.benchmarks.get().release == benchmark.release
    assert course.submit(course.enroll("bo"), solution).released_score > 0.9
    with refused("same_solution"):
        prepared = rescoring.prepare(course.competition, solution)
        rescoring.begin(course.competition, prepared, "Again", grant_slot=False, by=None)


def test_a_sound_solution_is_left_in_peace_until_an_upload_is_misread(monkeypatch, organizer, browser):
    course = stored_earlier(monkeypatch, organizer, numbers(" "))
    assert "misread" not in text(browser.get(course.url("manage/")))
    sent = course.submit(course.enroll("ann"), numbers(", "))
    assert f"Submission {sent.pk} was misread" in text(browser.get(course.url("manage/")))
    assert verify(course.competition).problems == []


@pytest.mark.parametrize(
    ("metric", "cell", "said"),
    [
        ("token_f1", lambda row: "ABCD"[row * 7 % 4], "only articles or punctuation"),
        ("samples_f1", lambda row: ["O B-PER I-PER", "B-LOC O", "O"][row * 7 % 3], "scored by span_f1"),
    ],
)
def test_other_misreadings_are_named(monkeypatch, organizer, browser, metric, cell, said):
    course = stored_earlier(monkeypatch, organizer, sheet(cell), metric)
    assert said in text(browser.get(course.url("manage/")))
    found = next(check for check in verify(course.competition).checks if check.title == "Read as meant")
    assert said in " ".join(found.problems + found.notes)
