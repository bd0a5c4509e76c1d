"""Over many shapes of solution: creation refuses or asks, or else a student can fetch no answer but a class's name."""

import csv
import io
import random
import re
import string
from dataclasses import dataclass, replace

import pytest

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action
from leaderboard.domain.setup import competitions, data_files, downloads, solutions
from leaderboard.domain.setup.datasets import split_files
from leaderboard.domain.setup.datasets.plan import Plan
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import Competition
from leaderboard.tables import is_id_name, outline, sample_file
from tests.support.course import Course, refused
from tests.support.forms import form
from tests.support.pages import file, text
from tests.support.routes import routes, undone
from tests.support.sheets import table

ROWS = 40
# Every answer has a part that looks like nothing else on the site.
SECRET = re.compile(r"zq[a-z]{6}|(?<![\w.])73\d{5}(?!\d)")


def secrets(data):
    return set(SECRET.findall(data.decode(errors="replace")))


def word(chance):
    return "zq" + "".join(chance.choices(string.ascii_lowercase, k=6))


def number(chance):
    return str(chance.randrange(7_300_000, 7_400_000))


ANSWERS = [
    ("exact_match", word),
    ("exact_match", number),
    ("accuracy", word),
    ("accuracy", number),
    ("token_f1", lambda chance: f"the {word(chance)}, {word(chance)}"),
    ("rmse", number),
    ("rmse", lambda chance: f"{number(chance)}.25"),
    ("map_at_k", word),
    ("samples_f1", lambda chance: f"{word(chance)} {word(chance)}"),
    ("dice", lambda chance: f"{number(chance)} 5"),
]
IDS = [
    lambda row, answer: row + 1,
    lambda row, answer: f"q{row}",
    lambda row, answer: f"{row * 7919 % 1000}.jpg",
    lambda row, answer: "".join(random.Random(row).choices("abcdefgh", k=6)),
    lambda row, answer: f"{answer}_{row}",
]
ID_NAMES = ["id", "question", "Image", "photo_id", "country"]
TARGET_NAMES = ["target", "answer", "capital", "Id", "doc_id"]


@dataclass
class Shape:
    metric: str
    given: SolutionFiles


def as_csv(rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue().encode()


def shape(seed):
    chance = random.Random(seed)
    metric, answer = chance.choice(ANSWERS)
    key, target, make_id = chance.choice(ID_NAMES), chance.choice(TARGET_NAMES), chance.choice(IDS)
    if key == "id" == target.lower():
        target = "y"
    owners = [row - (row % 8 == 1) for row in range(ROWS)] if chance.random() < 0.3 else range(ROWS)
    answers = [answer(chance) for _ in range(ROWS)]
    columns = [(key, [make_id(row, answers[row]) for row in owners]), (target, answers)]
    if chance.random() < 0.3 and not is_id_name(target):  # a first column that is called the id is one
        columns.reverse()
    usages = [["Public", "Private", "Practice"][row % 3] for row in owners]
    told = {}
    if has_header := chance.random() < 0.8:
        if chance.random() < 0.2:
            columns.append(("Weight", [1 + row % 2 for row in owners]))
        if chance.random() < 0.2:
            columns.append(("patient", [row % 12 for row in owners]))
            told["group_column"] = "patient"
        if chance.random() < 0.2:
            columns.append(("second", [answer(chance) for _ in range(ROWS)]))
            told["target_column"] = [target, "second"]
        if chance.random() < 0.2:
            told["id_column"] = key
    if chance.random() < 0.5:
        columns.append(("Usage", usages))
    rows = list(zip(*([name, *cells] for name, cells in columns), strict=True))
    data = as_csv(rows if has_header else rows[1:])
    if not told and chance.random() < 0.3 and (guess := outline(data)).id_column:  # as the page fills them in
        told = {"id_column": guess.id_column, "target_column": guess.target_column}
    return Shape(metric, SolutionFiles(data, **told))


@pytest.mark.slow
def test_neither_the_layout_nor_the_sample_holds_an_answer():
    taken, leaks = 0, []
    for seed in range(400):
        made = shape(seed)
        try:
            layout = solutions.prepare(Competition(metric=made.metric), made.given).layout
        except Refusal:
            continue
        taken += 1
        if SECRET.search(f"{sample_file(layout).decode()} {layout.answer.facts()}"):
            leaks.append((seed, made.metric, made.given.solution[:80]))
    assert leaks == []
    assert taken > 100, "refusing everything is no cure"


def fetched(course, browser):
    """Every page and file of a participant, and what the site says to good files and bad."""
    names = [each.name for each in course.competition.data_files.all()]
    names += [downloads.SAMPLE_NAME, downloads.CLASSES_NAME]
    sample = browser.get(course.url(f"data/{downloads.SAMPLE_NAME}")).getvalue()
    header, first, *rest = sample.splitlines(keepends=True)
    for data in (
        sample,
        header + first,
        b"a,b\n1,2\n",
        header + first.partition(b",")[0] + b",?\n" + b"".join(rest),
    ):
        yield browser.post(course.api("check/"), {"file": file(data)})
        yield browser.post(course.url("submit/"), {"file": file(data), "intent": "check"})
    submission = course.submit(browser.user, sample)
    for route in routes():
        if route.action not in (None, Action.ASSIST, Action.ORGANIZE) and "<slug:slug>" in route.pattern:
            yield from map(
                browser.get, route.paths([submission.pk], slug=[course.slug], name=names, code=["x"])
            )


def seen_by_a_student(course, browser_of):
    browser = browser_of(user := course.enroll("ann"))
    browser.user = user
    return b" ".join(response.getvalue() for response in fetched(course, browser))


@pytest.mark.slow
def test_a_student_can_fetch_no_answer(db, browser_of):
    metrics = set()
    for seed in range(60):
        made = shape(seed)
        with undone():
            try:
                course = Course(f"c{seed}", metric=made.metric, files=made.given)
            except Refusal:
                continue
            data_files.add(course.competition, "by_mistake.csv", made.given.solution, by=None)
            assert not secrets(seen_by_a_student(course, browser_of)) & secrets(made.given.solution), seed
            metrics.add(made.metric)
    assert len(metrics) >= 5


@pytest.mark.parametrize(("metric", "answer"), ANSWERS[::3], ids=[metric for metric, _ in ANSWERS[::3]])
@pytest.mark.parametrize("has_copy", [False, True])
@pytest.mark.slow
def test_a_split_data_set_gives_away_no_answer_of_its_test_rows(db, browser_of, metric, answer, has_copy):
    chance = random.Random(0)
    answers = sorted(answer(chance) for _ in range(2 * ROWS))
    rows = [(n, chance.random(), each if has_copy else "-", each) for n, each in enumerate(answers)]
    data, plan = as_csv([("Id", "x", "note", "y"), *rows]), Plan(("y",), (metric,))
    made = dict.fromkeys(split_files.FILES, b"")
    for name, piece in split_files.split_data_set(split_files.read(data, plan), plan).pieces():
        made[name] += piece
    solution = made.pop(split_files.SOLUTION_FILE)
    try:
        course = Course(metric=metric, files=SolutionFiles(solution))
    except Refusal as refusal:
        assert (metric, refusal.code) == ("accuracy", "free_answers")  # noqa: PT017
        return
    for name, content in (made | {"all.csv": data}).items():
        data_files.add(course.competition, name, content, by=None)
    assert secrets(seen_by_a_student(course, browser_of)) & secrets(data) == secrets(
        made[split_files.TRAIN_FILE]
    )


@pytest.mark.parametrize(
    ("metric", "row"),
    [
        ("accuracy", lambda n: (f"{['cat', 'dog'][n % 2]}{n * 37 % 100}.jpg", ["cat", "dog"][n % 2])),
        ("accuracy", lambda n: (n, n // 34)),
        ("auc", lambda n: (f"img{n}.png", int(n > 60))),
        ("rmse", lambda n: (n, n**2 / 8)),
        ("exact_match", lambda n: (f"w{n * 37 % 100}", f"w{n * 37 % 100}")),
    ],
)
def test_ids_that_tell_the_answers_are_refused_even_when_named(db, metric, row):
    given = SolutionFiles(table("photo,y", map(row, range(100))), id_column="photo")
    with refused("telling_ids"):
        competitions.create(Competition(slug="c", title="C", metric=metric), given, by=None)


def test_where_the_id_is_in_doubt_the_page_asks_and_the_command_names_its_option(organizer, browser_of):
    data, browser = (
        b"capital,country\nLima,Peru\nOslo,Norway\nRabat,Morocco\nBern,Switzerland\n",
        browser_of(organizer),
    )
    given = SolutionFiles(data)
    with refused("bad_file") as caught:
        solutions.prepare(Competition(metric="exact_match"), given)
    assert "--id-column" in caught.value.problems[0].message
    assert solutions.prepare(Competition(metric="exact_match"), replace(given, id_column="country"))
    page = browser.post("/competitions/new/", {"kind": "solution", "file": file(data)}, follow=True)
    page = form(browser, page, "Continue").send()
    assert "Choose the column that holds the ids" in text(page)
    page = form(browser, page, "Continue").send(
        id_column="country", target_column="capital", metric="exact_match"
    )
    form(browser, page, "Create the draft").send(title="Capitals")
    sample = browser.get(f"/competitions/capitals/data/{downloads.SAMPLE_NAME}").getvalue()
    assert b"Peru" in sample
    assert b"Lima" not in sample
