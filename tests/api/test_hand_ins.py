from tests.support.pages import file
from tests.support.sheets import predictions
from tests.support.terms import Term

JSON = {"content_type": "application/json"}


def test_from_asking_for_code_to_a_verdict(course, student, classmate, organizer, assistant, api_of):
    own, staff, chief = map(api_of, (student, assistant, organizer))
    assert own.post(course.api("report/"), {"file": file(b"x")}).json()["code"] == "no_report"
    assert chief.put(course.api("manage/hand-ins/"), {"asks_for": ["Code", "report"]}, **JSON).json()[
        "is_done"
    ]
    shown = own.get(course.api()).json()
    assert (shown["asks_for"], shown["asks_for_report"]) == (["Code", "report"], True)

    made = course.submit(student, 200)
    first = own.post(course.api("hand-ins/"), {"name": "Code", "file": file(b"print()", "a.py")}).json()
    sent = {"name": "Code", "link": "https://example.edu/a", "submission": made.pk}
    answer = own.post(course.api("hand-ins/"), sent, **JSON).json()
    assert answer.items() >= sent.items()
    assert own.get(course.api("report/")).status_code == 404
    own.post(course.api("report/"), {"file": file(b"x", "report.pdf")})
    listed = own.get(course.api("hand-ins/")).json()
    assert [each["name"] for each in listed["hand_ins"]] == ["report", "Code"]
    assert listed["earlier_versions"] == answer["replaced"]
    download = course.api(f"hand-ins/{first['id']}/file/")
    assert (own.get(download).getvalue(), api_of(classmate).get(download).status_code) == (b"print()", 404)

    team = course.api(f"reproductions/{made.entrant_id}/")
    assert staff.get(team).json() == {"run": None, "verdict": None}
    run = staff.post(f"{team}run/", {"file": file(predictions(210))}).json()["run"]
    assert [(each["submission"], each["same_rows"], each["scores"]) for each in run["comparisons"]] == [
        (made.pk, 1980, {})
    ]
    assert (run["scores"], chief.get(team).json()["run"]["scores"]) == ({}, {"public": 0.79})
    staff.put(team, {"is_reproduced": True}, **JSON)
    (entry,) = chief.get(course.api("run-first/")).json()["entries"]
    assert (entry["id"], entry["score"], entry["verdict"]["is_reproduced"]) == (made.entrant_id, 0.8, True)
    staff.delete(team)
    assert staff.get(team).json()["verdict"] is None


def test_a_course_asks_by_name_or_with_the_flag_for_a_report(organizer, api_of):
    term = Term(by=organizer, people={})

    def patch(**sent):
        answer = api_of(organizer).patch(term.api("settings/"), sent, **JSON).json()
        return answer["asks_for"], answer["asks_for_report"]

    assert patch(asks_for=["Code"]) == (["Code"], False)
    assert patch(asks_for_report=True) == (["Report", "Code"], True)
    assert term.add("hw").competition.asks_for == ["Report", "Code"]
    assert patch(asks_for_report=False) == (["Code"], False)
