"""One student is one row of the gradebook, under the right ids, however they and the roster arrived."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from leaderboard.domain.accounts import tokens
from leaderboard.domain.core import deadlines
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step6_export import exports
from leaderboard.domain.grading.step6_export.exports import Layout
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import directory, enrollment, roster, roster_import
from leaderboard.domain.workflows import erasure, verification
from leaderboard.models import PointScale, Student, Submission, User
from tests.support.course import Course, account, refused
from tests.support.ending import exported, read_csv, reveal
from tests.support.forms import agree, form
from tests.support.grading import put_override
from tests.support.pages import file, text
from tests.support.signing_in import squat

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section
"Example, Ada",101,0007,ada@example.edu,Lab A
"Sample, Bo",102,0008,bo@example.edu,Lab B
"""


@pytest.fixture(autouse=True)
def _scale(course):
    scale_changes.save_scale(
        course.competition,
        scale_changes.Scale(PointScale.Shape.TIERS, [scale_changes.Level(0.9, 100)]),
        by=None,
    )


@pytest.fixture
def take(course, organizer):
    def take(listed):
        plan = roster_import.compare(course.competition, listed.encode())
        roster_import.plan_import(plan, drop=True, by=organizer).apply()
        return plan

    return take


def canvas(course, *columns):
    _, *rows = read_csv(exports.export_gradebook(course.competition, Layout.CANVAS, by=None))
    return [tuple(row[name] for name in columns or ("ID", "Course")) for row in rows]


def joined(course, user):
    enrollment.join(Viewer(course.competition, user), code=course.competition.join_code)
    course.submit(user, 50)
    return user


def person(handle):
    return User.objects.get(email=f"{handle}@example.edu")


def cautions(course):
    return {each.code: each.addresses for each in exports.list_warnings(course.competition)}


@pytest.mark.parametrize("is_revealed", [False, True])
@pytest.mark.parametrize("address", ["ada@example.edu", "private@example.org"])
def test_someone_who_joined_by_link_is_offered_their_place(
    course, organizer, browser_of, take, address, is_revealed
):
    if address.startswith("private"):
        take(CANVAS)
    ada, _ = squat(address)
    User.objects.filter(pk=ada.pk).update(name="ada EXAMPLE")
    joined(course, ada)
    if is_revealed:
        reveal(course)
    take(CANVAS)
    assert cautions(course) == {"no_ids": [address], "duplicates": [address]}
    place, browser = Student.objects.listed().get(email="ada@example.edu"), browser_of(organizer)
    give = course.url(f"manage/people/{place.pk}/give/")
    assert give in browser.get(course.url("manage/people/")).text
    browser.post(give, {"address": address})
    assert (canvas(course), cautions(course)) == ([("101", "100"), ("102", "0")], {})
    take(CANVAS)
    assert canvas(course) == [("101", "100"), ("102", "0")]


def test_an_override_reaches_the_row_with_the_result_and_outlives_the_join(course, take):
    ada = joined(course, squat("ada@example.edu")[0])
    take(CANVAS)
    put_override(course.competition, ada.email, 90, "Late report", by=None)
    assert sorted(canvas(course)) == [("", "90"), ("101", "0"), ("102", "0")]
    enrollment.confirm_address(ada.email)
    assert canvas(course) == [("101", "90"), ("102", "0")]


def test_an_override_outlives_the_erasure_of_its_account(course, student):
    course.submit(student, 50)
    reveal(course)
    put_override(course.competition, student.email, 90, "Late report", by=None)
    erasure.erase_account(student)
    assert [row["points"] for row in exported(course).values()] == ["90"]


def test_a_new_address_keeps_the_place_and_opens_the_same_account(course, take):
    take(CANVAS)
    ada = person("ada")
    tokens.issue(ada, "script")
    course.submit(ada, 50)
    plan = take(CANVAS.replace("ada@", "ada.new@").replace("Example, Ada", "Married, Adelaide"))
    assert (plan.adds, plan.missing, canvas(course)) == ([], [], [("101", "100"), ("102", "0")])
    assert enrollment.confirm_address("ada.new@example.edu") == ada
    take(CANVAS.replace("ada@", "ada.third@"))
    assert enrollment.confirm_address("ada.new@example.edu") != ada


def test_an_account_that_is_not_the_organizers_hands_its_work_to_the_new_address(course, take):
    ada = account("ada")
    Course("elsewhere").enroll("ada")
    take(CANVAS)
    sent = course.submit(ada, 50)
    take(CANVAS.replace("ada@", "ada.new@"))
    new = enrollment.confirm_address("ada.new@example.edu")
    assert new != ada  # an organizer must not be able to open an account that is in someone else's course
    assert (course.entrant(new), course.quota(new).used) == (sent.entrant, 1)
    assert (canvas(course), len(course.board())) == ([("101", "100"), ("102", "0")], 1)
    assert verification.verify(course.competition).problems == []


def test_row_numbers_are_no_canvas_ids_and_tell_nobody_apart(course, take, browser_of):
    take("ID,Name,Email\n1,Ada Example,ada@example.edu\n2,Bo Sample,bo@example.edu\n")
    browser_of(person("bo"))
    course.submit(person("bo"), 50)
    assert canvas(course) == [("", "0"), ("", "100")]
    take("ID,Name,Email\n1,Ada Example,ada@example.edu\n2,Cy Sample,cy@example.edu\n")
    assert canvas(course, "SIS Login ID", "Course") == [("ada@example.edu", "0"), ("cy@example.edu", "0")]


def test_another_list_cannot_overwrite_canvas_ids(course, take):
    take(CANVAS)
    take("ID,Email\n1,bo@example.edu\n2,ada@example.edu\n")
    assert canvas(course, "ID") == [("101",), ("102",)]


def test_a_list_that_crosses_two_students_addresses_is_refused(take):
    take(CANVAS)
    with refused("bad_file") as raised:
        take(CANVAS.replace("ada@", "was@").replace("bo@", "ada@").replace("was@", "bo@"))
    assert [problem.line for problem in raised.value.problems] == [2, 3]


def test_every_section_is_kept_and_the_exports_follow_a_change_by_hand(course, take):
    take(CANVAS + '"Example, Ada",101,0007,ada@example.edu,Lecture (1)\n')
    assert roster.list_sections(course.competition.course) == ["Lab A", "Lab B", "Lecture (1)"]
    assert [
        each.email
        for each in directory.search_students(Viewer(course.competition, None), section="Lecture (1)")
    ] == ["ada@example.edu"]
    roster.update_student(
        Student.objects.get(email="bo@example.edu"), name="Bo Sample", section="Lab C", by=None
    )
    moodle = read_csv(exports.export_gradebook(course.competition, Layout.MOODLE, by=None))
    assert (
        canvas(course, "Section")
        == [(row["Section"],) for row in moodle]
        == [("Lab A; Lecture (1)",), ("Lab C",)]
    )


def test_the_organizer_chooses_name_columns_that_were_not_recognized(course, organizer, browser_of):
    browser, listed = browser_of(organizer), b"Etunimi,Sukunimi,Email\nAda,Example,ada@example.edu\n"
    preview = browser.post(course.url("manage/people/import/"), {"file": file(listed)}, follow=True)
    assert "No column of names was found" in text(preview)
    address = f"{preview.redirect_chain[-1][0]}?names=Etunimi&names=Sukunimi"
    browser.post(address, {"digest": browser.get(address).context["compared"].digest})
    assert Student.objects.get().name == "Ada Example"


def test_the_page_and_the_command_list_what_to_know_before_an_export(
    course, organizer, student, classmate, browser_of, capfd
):
    put_override(course.competition, student.email, 95, "Oral exam", by=None)
    adjustments.exclude(course.entrant(student), "Copied", by=None)
    course.upload(classmate, 50)
    Submission.objects.update(status=Submission.Status.ON_HOLD)
    assert cautions(course) == {"excluded": [student.email], "on_hold": [classmate.email]}
    browser = browser_of(organizer)
    page = browser.post(course.url("manage/results/look/"), {"grades": ""}, follow=True)
    assert f"set by hand (1 student): {student.email}" in text(page)
    call_command("export", course.slug)
    assert f"until you decide its case: {classmate.email}" in capfd.readouterr().err


def test_someone_who_joined_by_link_is_opened_dropped_and_accommodated_like_anyone(
    course, organizer, browser_of
):
    zed, browser = joined(course, squat("zed@example.org")[0]), browser_of(organizer)
    page = course.url(f"manage/people/{course.student(zed).pk}/")
    assert page in browser.get(course.url("manage/people/")).text
    agree(form(browser, page, "Drop them").send())
    assert course.board() == []
    agree(form(browser, page, "Undo the drop").send())
    assert (len(course.board()), course.student(zed).is_listed) == (1, False)

    course.set(deadline=(end := timezone.now() + timedelta(days=1)))
    late_days = course.url("manage/late-days/")
    agree(form(browser, late_days, "Save the accommodation").send(email=zed.email, extra_hours=2))
    agree(form(browser, late_days, "Save the late days").send(budget=1))
    agree(form(browser_of(zed), course.url(), "Spend late days").send())
    assert deadlines.get_user_deadline(course.competition, zed) == end + timedelta(hours=26)
