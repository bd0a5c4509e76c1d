from unittest import mock

from django.db import connection
from django.test.utils import CaptureQueriesContext
from drf_spectacular.validation import validate_schema

from leaderboard.api.serializers import RowSerializer
from leaderboard.api.throttling import RequestThrottle
from leaderboard.domain.people import pseudonyms
from leaderboard.domain.scoring import standings
from leaderboard.domain.setup import benchmarks, data_files
from tests.support.course import Course, account
from tests.support.sheets import predictions


def test_a_competition_names_its_metric_rule_and_step(course, student, api_of):
    Course("not-mine")
    api = api_of(student)
    shown = api.get(course.api()).json()
    assert (
        shown.items() >= {"metric": "accuracy", "rule": "even_step", "step": 0.008, "phase": "open"}.items()
    )
    assert api.get("/api/v1/competitions/").json() == [shown]


@mock.patch.object(standings, "PAGE_SIZE", 2)
def test_the_board_is_paged_and_leaves_benchmarks_out(course, student, api_of):
    for number, wrong in enumerate([500, 200, 200]):
        course.submit(course.enroll(f"s{number}"), wrong)
    benchmarks.add(course.competition, "Tree", predictions(280), by=None)
    api = api_of(student)
    first = api.get(course.api("leaderboard/")).json()
    second = api.get(first["next"]).json()
    assert (first["count"], second["next"]) == (3, None)
    rows = first["results"] + second["results"]
    assert [(row["rank"], row["score"], row["beat_baseline"]) for row in rows] == [
        (1, 0.8, True),
        (1, 0.8, True),
        (3, 0.6, False),
    ]
    assert rows[0].keys() == RowSerializer().fields.keys()
    assert api.get(course.api("benchmarks/")).json() == [
        {"name": "Tree", "score": 0.72},
        {"name": "Baseline", "score": 0.6},
    ]
    for wrong in ("page=0", "page_size=0", "page_size=1001"):
        assert api.get(course.api(f"leaderboard/?{wrong}")).json()["code"] == "invalid"
    whole = api.get(course.api("leaderboard/?page_size=1000")).json()
    assert (whole["results"], whole["next"]) == (rows, None)
    middle = api.get(api.get(course.api("leaderboard/?page_size=1")).json()["next"]).json()
    assert [api.get(middle[way]).json()["results"] for way in ("previous", "next")] == [rows[:1], rows[2:]]


def test_the_board_takes_few_queries_and_an_idle_poll_gets_a_304(course, student, classmate, api_of):
    course.submit(student, 200)
    api = api_of(student)
    tag = {"If-None-Match": api.get(course.api("leaderboard/"))["ETag"]}
    with CaptureQueriesContext(connection) as queries:
        assert api.get(course.api("leaderboard/"), headers=tag).status_code == 304
    assert len(queries) == 4
    course.submit(classmate, 100)
    assert api.get(course.api("leaderboard/"), headers=tag).json()["count"] == 2


def test_the_board_shows_each_kind_of_change_at_once(course, student, classmate, api_of):
    api, outsider = api_of(student), api_of(account("outsider"))

    def shown():
        rows = api.get(course.api("leaderboard/")).json()["results"]
        return [(row["name"], row["score"], row["submissions"]) for row in rows]

    pseudonyms.rename(course.competition, classmate, "Owl")
    assert shown() == []
    course.submit(classmate, 200)
    assert shown() == [("Owl", 0.8, 1)]
    course.submit(classmate, 300)
    assert shown() == [("Owl", 0.8, 2)]
    pseudonyms.rename(course.competition, classmate, "Elk")
    assert shown() == [("Elk", 0.8, 2)]
    assert outsider.get(course.api("leaderboard/")).status_code == 403
    course.competition.standings.all().delete()
    assert shown() == []


def test_a_page_that_was_read_during_a_change_is_not_kept(course, student, classmate, api_of):
    course.submit(student, 200)
    api, get_page = api_of(student), standings.get_page
    with mock.patch.object(
        standings, "get_page", lambda *given: course.submit(classmate, 100) and get_page(*given)
    ):
        assert api.get(course.api("leaderboard/")).json()["count"] == 2
    course.entrant(classmate).ladder.standing.delete()
    assert api.get(course.api("leaderboard/")).json()["count"] == 1


def test_files_are_listed_and_come_as_attachments(course, student, api_of):
    data_files.add(course.competition, "../notes <1>.html", b"<script>", by=None)
    api = api_of(student)
    assert [file["name"] for file in api.get(course.api("files/")).json()] == [
        "notes <1>.html",
        "sample_submission.csv",
    ]
    as_a_file = {"Accept": "application/octet-stream"}
    assert api.get(course.api("files/none.csv"), headers=as_a_file).json()["code"] == "not_found"
    response = api.get(course.api("files/notes <1>.html"), headers=as_a_file)
    assert response.getvalue() == b"<script>"
    assert response["Content-Disposition"].startswith("attachment")
    assert response["Content-Type"] == "application/octet-stream"
    assert course.upload(student, api.get(course.api("files/sample_submission.csv")).getvalue())


@mock.patch.object(RequestThrottle, "rate", "3/min")
def test_reads_are_throttled_by_account_and_never_stop_an_upload(course, student, classmate, api_of):
    api = api_of(student)
    assert [api.get(course.api()).status_code for _ in range(4)] == [200, 200, 200, 429]
    assert api_of(classmate).get(course.api()).status_code == 200
    assert api.post(course.api("submissions/")).json()["code"] == "invalid"


def test_the_schema_is_valid_and_has_the_fixed_routes(client, db, capsys):
    schema = client.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()
    validate_schema(schema)
    tails = ["", "submissions/", "check/", "quota/", "leaderboard/"]
    assert {
        "/api/v1/submissions/{id}/",
        *(f"/api/v1/competitions/{{slug}}/{tail}" for tail in tails),
    } <= schema["paths"].keys()
    assert not capsys.readouterr().err  # where drf-spectacular reports what it could not describe


def test_the_schema_promises_of_a_dry_run_only_what_it_answers(client, db):
    schema = client.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()
    required = {}
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            if any(each["name"] == "dry_run" for each in route.get("parameters", ())):
                answer = route["responses"]["200"]["content"]["application/json"]["schema"]
                required[method, path] = schema["components"]["schemas"][answer["$ref"].split("/")[-1]][
                    "required"
                ]
    assert ("put", "/api/v1/competitions/{slug}/desk/") in required
    assert {route: names for route, names in required.items() if names != ["effects", "is_done"]} == {}
