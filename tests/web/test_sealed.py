"""The twin test. Two holdouts differ in labels, split and exact scores, but give the same releases.

The same term is played on each, with the same ids, names and clock. Then whatever a participant, an assistant
or a visitor can fetch must be the same byte for byte, and so must the log and the messages to Celery.
"""

import logging
import random
import secrets
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import combinations
from unittest import mock

import pytest
import time_machine
from django.conf import settings
from django.core.cache import caches
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management.color import no_style
from django.db import connection
from django.test import Client, TestCase

from leaderboard.celery import app
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step2_rank import exact_scores
from leaderboard.domain.grading.step3_compute_points import grade_effects, scale_changes
from leaderboard.domain.grading.step3_compute_points.point_scales import Level, Scale
from leaderboard.domain.grading.step4_mark import reproductions
from leaderboard.domain.people import late_days, staff
from leaderboard.domain.scoring import holdout_labels, reference_lines
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import benchmarks, data_files, downloads, rescoring
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import recovery_sweep
from leaderboard.models import Competition, StaffRole, Submission
from leaderboard.models.sealed import SealedScore
from tests.support.course import Course, account
from tests.support.ending import exported, final_ids
from tests.support.routes import routes, undone
from tests.support.sheets import LABELS, PUBLIC, predictions, shuffled, table
from tests.support.terms import Term

NOW = datetime(2027, 3, 3, 12, tzinfo=UTC)
QUERY = "?page=2&ordering=-private&sort=public&order_by=sealed&format=csv&outcome=stayed&q=e"
TEXTS = {
    "slug": ["course"],
    "course": ["term"],
    "name": ["sample_submission.csv", "train.csv", "solution.csv"],
    **dict.fromkeys(["code", "secret", "key", "uidb36", "provider_id"], ("x",)),
}


def first_holdout():
    return [(row + 1, label, "Public" if row < PUBLIC else "Private") for row, label in enumerate(LABELS)]


def second_holdout():
    """Two public labels and most private ones are flipped, twelve rows change sides, and the order is reversed."""
    moved = {*range(900, 905), *range(1900, 1907)}
    flipped = {500, 501, *range(PUBLIC, 1900)}
    return [
        (row + 1, label ^ (row in flipped), "Public" if (row < PUBLIC) != (row in moved) else "Private")
        for row, label in reversed(list(enumerate(LABELS)))
    ]


def wrong_on(rows):
    return table("id,target", ((row + 1, label ^ (row in rows)) for row, label in enumerate(LABELS)))


FILES = [
    predictions(100),
    predictions(200),  # sent before
    shuffled(),  # unlike the file that leads
    predictions(100).replace(b"\n902,", b"\nx,"),  # lacks a row that is public in one twin only
    predictions(100).replace(b"\n501,1", b"\n501,7"),  # a bad value where the labels differ
    table("id,target", ((row + 1, 1) for row in range(len(LABELS)))),
]


def play(holdout):
    organizer, assistant = account("organizer"), account("assistant")
    course = Term(by=organizer, people={}).add(
        "course",
        access="link",
        files=SolutionFiles(table("id,target,Usage", holdout)),
        rule="tapered",
        limit=5,
        max_team_size=2,
        further_metrics=["f1"],
        asks_for=["Code"],
        deadline=NOW + timedelta(days=1),
    )
    staff.appoint(course.competition, assistant, StaffRole.Role.ASSISTANT, by=organizer)
    course.set(board_is_public=True)
    data_files.add(course.competition, "train.csv", b"id,target\n5000,1\n", by=organizer)
    benchmarks.add(course.competition, "Tree", predictions(280), by=organizer)
    benchmarks.add(course.competition, "Forest", predictions(199), by=organizer)  # beaten in one twin only
    references = exact_scores.list_references(
        course.competition
    )  # whose private scores, and so their order, differ
    levels = [Level(each.score, 5, each) for each in references]
    parts = {
        "checkpoint": NOW + timedelta(hours=1),
        "checkpoint_weight": 1,
        "checkpoint_level": Level(0.801),  # which the rival reaches in one twin alone
        "rank_bonus": [2, 1],
        "report_weight": 2,
        "board_weight": 2,
    }
    scale = Scale("tiers", levels, targets=reference_lines.list_released(course.competition), **parts)
    scale_changes.save_scale(course.competition, scale, by=organizer)
    student, rival, straggler = map(course.enroll, ["student", "rival", "straggler"])
    late_days.plan_rules(course.competition.course, budget=2, usual_cap=None, caps={}, by=organizer).apply()
    late_days.spend(course.competition, rival, 1)
    course.submit(student, 200)
    course.submit(
        rival, wrong_on(range(500, 701))
    )  # ties with the student: behind in one twin, ahead in the other
    course.submit(student, 199)  # a stay that is better
    course.submit(student, wrong_on(range(301, 502)))  # a stay that is graded in one twin only
    course.submit(student, wrong_on(range(400, 700)))  # a stay that is worse
    course.submit(straggler, 450)
    ace = course.enroll("ace")
    for misses in (14, 13, 3):  # on the finest steps: a climb, a stay that is better, and a climb
        course.submit(ace, wrong_on({*range(misses - 1), 500}))
    hand_ins.save_hand_in(course.competition, student, Upload(b"code"), "Code")
    for user in (student, rival):  # the organizer can see which files count, and must leave no trace of that
        checking, team = Viewer(course.competition, organizer), course.entrant(user).pk
        reproductions.plan_upload_run(checking, team, wrong_on(range(450, 600))).apply()
        reproductions.plan_record(checking, team, True).apply()
    return course, {"student": student, "assistant": assistant, "visitor": None, "organizer": organizer}


def answer(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return response.status_code, dict(response.headers), sorted(response.cookies), body.decode("latin-1")


def fetch_all(user, wanted=lambda route: True, files=FILES[:1]):
    client, seen = Client(), {}
    if user:
        client.force_login(user)

    def ask(label, method, path, *arguments, **options):
        with undone():
            cookies = deepcopy(client.cookies)
            seen[f"{label} {path}"] = answer(getattr(client, method)(path, *arguments, **options))
            client.cookies = cookies
        return seen[f"{label} {path}"]

    for route in filter(wanted, routes()):
        takes_file = any(
            word in route.name for word in ("submit", "api:submissions", "check", "entry", "reproduction")
        )
        for number, path in enumerate(route.paths([3, 1, 2], **TEXTS)):
            status, headers, _, _ = ask("GET", "get", path)
            if status in (401, 403) or headers.get("Location", "").startswith("/accounts/login/"):
                break
            if status == 200 and not number and is_in_a_competition(route):
                ask("GET", "get", path + QUERY)
                if "board" in route.name:
                    ask("GET again", "get", path, headers={"If-None-Match": headers["ETag"]})
            for index, file in enumerate(files if takes_file else files[:1] if status == 405 else []):
                ask(f"POST {index}", "post", path, {"file": SimpleUploadedFile("s.csv", file)})
            if route.name == "submit":
                ask(
                    "POST check",
                    "post",
                    path,
                    {"file": SimpleUploadedFile("s.csv", files[0]), "intent": "check"},
                )
            if status == 405:
                break
    return seen


def is_for_staff(route):
    return route.action is Action.ASSIST or "/manage/" in route.pattern or "<slug:course>" in route.pattern


def effects_of_changes(course, assistant):
    """What a plan would tell an assistant, of each change that can alter which files are chosen."""
    competition = Competition.objects.get(pk=course.competition.pk)
    facts = grade_effects.read_facts(competition, Viewer(competition, assistant))
    changes = {"one team": replace(facts, is_one_team=True)}
    for first, second in combinations(sorted(facts.ranked), 2):
        pair = replace(facts, ranked=frozenset((first, second)))
        changes[f"{first} joins {second}"] = replace(pair, is_one_team=True)
    for places in (1, 3):
        changes[f"{places} places"] = replace(facts, competition=copy(competition))
        changes[f"{places} places"].competition.final_picks = places
    return {name: grade_effects.describe_changes(facts, after) for name, after in changes.items()}


def is_in_a_competition(route):
    return "<slug:" in route.pattern


@contextmanager
def same_world():
    """Rows get the same ids, and the clock and all chance repeat themselves."""
    chance = random.Random(0)
    random.seed(0)
    caches["process"].clear()
    with (
        undone(),
        time_machine.travel(NOW, tick=False) as clock,
        mock.patch.object(secrets, "token_hex", lambda size: chance.randbytes(size).hex()),
        mock.patch("django.middleware.csrf._get_new_csrf_string", return_value="c" * 32),
        # Its version comes from a random key.
        mock.patch.object(
            downloads.Content, "from_file", lambda file: downloads.Content(file.key, file.size, "v")
        ),
        connection.cursor() as cursor,
    ):
        ours = [
            each
            for each in connection.introspection.sequence_list()
            if each["table"].startswith("leaderboard_")
        ]
        for statement in connection.ops.sequence_reset_by_name_sql(no_style(), ours):
            cursor.execute(statement)
        yield clock


def observe(holdout, caplog):
    caplog.clear()
    with same_world() as clock, mock.patch.object(app, "send_task") as send, caplog.at_level(logging.DEBUG):
        with TestCase.captureOnCommitCallbacks(execute=True):
            course, people = play(holdout)
        seen = {
            "log": {"all": caplog.messages},
            "messages": {"all": [str(call) for call in send.call_args_list]},
        }
        seen["student"] = fetch_all(people["student"], files=FILES)
        seen["assistant"] = fetch_all(people["assistant"], is_for_staff)
        seen["effects"] = effects_of_changes(course, people["assistant"])
        seen["visitor"] = fetch_all(None, lambda route: route.action in (None, Action.SEE_BOARD, Action.JOIN))
        control = fetch_all(people["organizer"], lambda route: route.name == "all_submissions")
        clock.shift(timedelta(days=2))
        recovery_sweep.run_sweep()
        seen["after the close"] = fetch_all(
            people["student"], lambda route: route.action not in (None, Action.ORGANIZE)
        )
        seen["assistant, after the close"] = fetch_all(people["assistant"], is_for_staff)
        seen["effects after the close"] = effects_of_changes(course, people["assistant"])
        chosen = set(final_ids(course, people["student"])), exported(course)["student"]["board_points"]
        exact = list(SealedScore.objects.order_by("submission").values_list("public", "private"))
        assert Submission.objects.count() == len(exact)
        assert [score for _, _, score in course.board()] == [0.997, 0.8, 0.8, 0.6]
    return seen, control, exact, chosen


@pytest.mark.slow
def test_twins_look_the_same_to_all_but_their_organizers(db, caplog):
    first, first_control, first_exact, first_chosen = observe(first_holdout(), caplog)
    second, second_control, second_exact, second_chosen = observe(second_holdout(), caplog)

    assert all(
        a != b
        for one, other in zip(first_exact, second_exact, strict=True)
        for a, b in zip(one, other, strict=True)
    )
    assert first_exact[0][0] > first_exact[1][0]
    assert second_exact[0][0] < second_exact[1][0]
    assert first_chosen[0] != second_chosen[0], "the site chooses the same files in both"
    assert first_chosen[1] != second_chosen[1], "the same benchmarks are beaten in both"
    assert any(first["effects"].values())
    assert first_control != second_control, "the comparison cannot see a sealed score"
    assert {200, 202, 304, 400, 403, 404} <= {status for status, *_ in first["student"].values()}
    assert first["messages"]["all"]
    assert any("The same predictions in" in body for *_, body in first["assistant, after the close"].values())

    for who, answers in first.items():
        assert answers.keys() == second[who].keys()
        for request in answers:
            assert answers[request] == second[who][request], f"{who}: {request}"


def observe_updates(holdout, added_label):
    """The private answers come later, and then more private rows."""
    blank = [(key, label if usage == "Public" else "", usage) for key, label, usage in holdout]
    added = range(len(LABELS) + 1, len(LABELS) + 101)
    whole = [*holdout, *((key, added_label, "Private") for key in added)]
    covering = predictions(200) + b"".join(b"%d,1\n" % key for key in added)
    seen = {}
    with same_world() as clock:
        files = SolutionFiles(table("id,target,Usage", blank), answers_later=True)
        course = Course(files=files, deadline=NOW + timedelta(days=1))
        student = course.enroll("student")
        course.submit(student, 200)
        for rows in holdout, whole:
            prepared = rescoring.prepare(course.competition, table("id,target,Usage", rows))
            rescoring.plan_update(course.competition, prepared, data={}, grant_slot=False, by=None).apply()
            rescoring.move_ladders()
        seen["with only a short file"] = fetch_all(student, is_for_students, [predictions(100), covering])
        entry = course.submit(student, covering, is_final_entry=True)
        clock.shift(timedelta(days=2))
        recovery_sweep.run_sweep()
        seen["after the close"] = fetch_all(student, is_for_students)
        return seen, exact_scores.get_scores(course.competition, [entry.pk])[entry.pk].private


def is_for_students(route):
    return route.action not in (None, Action.ORGANIZE)


@pytest.mark.slow
def test_twins_look_the_same_as_answers_and_rows_come_later(db):
    (first, first_score), (second, second_score) = (
        observe_updates(first_holdout(), 1),
        observe_updates(second_holdout(), 0),
    )
    assert first_score != second_score
    assert any("100 new rows" in body for *_, body in first["with only a short file"].values())
    assert first == second


def test_no_stored_file_has_an_address(course, student, browser_of):
    submission, client = course.submit(student, 200), browser_of(student)
    sealed = holdout_labels.get_sealed_holdout(course.competition.holdouts.get())
    for folder, key in [("sealed", sealed.truth_key), ("files", submission.file_key)]:
        assert (settings.DATA_DIR / folder / key).is_file()
        for prefix in (
            "/",
            "/static/",
            "/media/",
            f"/static/../{folder}/",
            f"/{folder}/",
            course.url("data/"),
        ):
            assert client.get(prefix + key).status_code == 404


def test_labels_cannot_be_printed_by_accident(course):
    labels = holdout_labels.load_labels(course.competition.holdouts.get())
    assert "array" not in f"{labels!r} {labels.public!r}"


@pytest.mark.parametrize("ended", [False, True])
def test_whoever_has_been_on_the_staff_is_never_ranked(course, organizer, student, browser_of, ended):
    course.submit(student, 200)
    staff.appoint(course.competition, student, StaffRole.Role.ORGANIZER, by=organizer)
    if ended:
        assert browser_of(student).get(course.url("manage/submissions/")).status_code == 200
        staff.dismiss(student.staff_roles.get(), by=organizer)
    assert course.submit(student, 100).climbed
    assert course.board() == []
