"""A change says what it will do and asks first, a stale form undoes nothing unasked, and a success is true."""

from datetime import UTC, datetime, timedelta
from operator import attrgetter

import pytest
import time_machine
from django.core import serializers
from django.core.management import call_command
from django.utils import timezone

from leaderboard.domain.core import phases
from leaderboard.domain.grading.step2_rank import closing, exact_scores
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step3_compute_points.scale_changes import Level, Scale
from leaderboard.domain.linking import decisions
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import teams
from leaderboard.domain.scoring import holdout_labels, organizer_access, public_facts
from leaderboard.domain.setup import benchmarks, data_files, rescoring
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import verification
from leaderboard.models import AuditRecord, Competition, PointScale, User
from leaderboard.models.sealed import KeptFile
from tests.support import ending
from tests.support.course import Course, refused, team_up
from tests.support.forms import agree, effects, form
from tests.support.pages import file, text
from tests.support.sheets import LABELS, PUBLIC, predictions, table

NOW = datetime(2027, 3, 3, 12, tzinfo=UTC)
DEADLINE = NOW + timedelta(days=10)


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(NOW) as travelling:
        yield travelling


@pytest.fixture
def course(organizer):
    return Course(by=organizer, deadline=DEADLINE, max_team_size=2)


@pytest.fixture
def tab(course, organizer, browser_of):
    """Opens a page of the organizer's, and gives the form that has this button."""
    client = browser_of(organizer)
    return lambda page, button: form(client, course.url(f"manage/{page}"), button)


@pytest.fixture
def graded(course, organizer, student, classmate):
    """The student has 100 points and the classmate 80, and the organizer may see that."""
    course.submit(student, predictions(50, 50))
    course.submit(classmate, predictions(250, 250))
    scale_changes.save_scale(
        course.competition, Scale(PointScale.Shape.TIERS, [Level(0.7, 80), Level(0.9, 100)]), by=None
    )
    organizer_access.open_private_scores(course.competition, by=organizer)


def page_of(course, user):
    return f"entrants/{course.entrant(user).pk}/"


def place_of(user):
    return f"people/{user.students.get().pk}/"


def stored(course):
    competition = course.competition
    related = (
        "audit",
        "entrants",
        "participations",
        "course.staff",
        "course.students",
        "finals",
    )
    rows = [competition, *(row for name in related for row in attrgetter(name)(competition).order_by("pk"))]
    return serializers.serialize("json", rows), course.board(), User.objects.count()


LOSES = "The points of 1 student go down: student@example.edu (100 to blank)."


@pytest.mark.parametrize(
    ("page", "button", "typed", "said"),
    [
        ("{entrant}", "Exclude", {"reason": "Copied"}, LOSES),
        ("{place}", "Drop from the roster", {}, LOSES),
        ("staff/", "Add to the staff", {"email": "student@example.edu"}, LOSES),
        ("staff/", "Add to the staff", {"email": "new@example.edu"}, "can never be ranked"),
        ("results/", "Close it now", {}, "2 students can no longer submit or pick."),
        ("{entrant}", "Extend", {"until": "2027-03-20T12:00"}, "1 student changes from Sat 13 Mar 2027"),
        ("settings/", "Save", {"deadline": "2027-03-02T12:00"}, "The competition closes now,"),
        ("settings/", "Save", {"deadline": "2027-03-16T12:00"}, "The limit next starts again on Tue 9 Mar"),
        ("settings/", "Save", {"opens_at": "2027-03-05T12:00"}, "2 students can neither download nor submit"),
        ("settings/", "Save", {"grace_hours": 24}, "from 0 to 24 hours, for 2 students"),
        ("grades/", "Save the points", {"points_0": 60}, "classmate@example.edu (80 to 60)"),
        (
            "grades/",
            "Set the points",
            {"address": "student@example.edu", "points": 950, "reason": "Typo"},
            "950 is more than the 100 points that the point scale gives at most.",
        ),
    ],
)
@pytest.mark.slow
def test_a_change_is_told_and_waits_for_a_yes(course, student, graded, tab, page, button, typed, said):
    page = page.format(entrant=page_of(course, student), place=place_of(student))
    sending, before = tab(page, button), stored(course)
    asked = sending.send(**typed)
    assert said in effects(asked)
    assert stored(course) == before
    assert not effects(agree(asked))
    after = stored(course)
    assert after != before
    assert "had already been sent" in text(agree(asked))
    assert stored(course) == after


def test_a_yes_holds_only_for_what_was_said(course, student, graded, tab):
    asked = tab("grades/", "Save the points").send(points_0=60)
    course.submit(course.enroll("latecomer"), predictions(240, 240))
    again = agree(asked)
    assert "Things have changed since you were asked" in text(again)
    assert "The points of 2 students go down" in effects(again)
    assert "The points are saved." in text(agree(again))


def test_without_the_recorded_look_nothing_sealed_is_told(course, student, graded, tab):
    AuditRecord.objects.filter(action="see_private_scores").delete()
    said = effects(tab(page_of(course, student), "Exclude").send(reason="Copied"))
    assert said == (
        "This takes 1 student out of the ranking: student@example.edu. "
        "Final scores and points may change. Private scores are still hidden, so this list cannot say whose."
    )


def test_an_extension_excuses_late_work_and_an_assistant_learns_no_points(
    course, student, assistant, graded, tab, clock, browser_of
):
    course.set(grace_hours=48)
    scale_changes.save_scale(
        course.competition, Scale(PointScale.Shape.TIERS, [Level(0.99, 100)], 10, 50), by=None
    )
    clock.move_to(DEADLINE + timedelta(hours=1))
    ending.final_entry(course, student, 1, 1)
    page, until = page_of(course, student), "2027-03-14T12:00"
    to_organizer = effects(tab(page, "Extend").send(until=until))
    to_assistant = effects(
        form(browser_of(assistant), course.url(f"manage/{page}"), "Extend").send(until=until)
    )
    assert "student@example.edu (50 to 100)" in to_organizer
    assert "Late submissions of 1 student count as on time" in to_assistant
    assert "100" not in to_assistant


def test_moving_a_member_and_approving_a_merge_tell_their_effects(course, student, classmate, graded, tab):
    adjustments.extend(course.entrant(student), DEADLINE + timedelta(days=1), by=None)
    assert not team_up(course, student, classmate)
    asked = tab("", "Approve the merge").send()
    assert "classmate@example.edu (80 to 100)" in effects(asked)
    assert "submissions left of 2 students go down: classmate@example.edu (1 to 0)" in effects(asked)
    assert "to Sun 14 Mar 2027, 12:00 UTC: classmate@example.edu" in effects(asked)
    agree(asked)
    asked = tab(page_of(course, student), "Show the move").send(student=course.student(student).pk)
    assert "student@example.edu starts alone, with no score and 2 submissions left" in effects(asked)
    assert "student@example.edu has 100 points so far" in effects(asked)
    assert course.entrant(student) == course.entrant(classmate)


def test_the_desk_asks_before_it_disqualifies_or_undoes_and_notifies_once(
    course, student, classmate, graded, tab
):
    ruling = decisions.Ruling(None, "Alike")
    page = f"cases/{decisions.link_by_hand(course.competition, student.email, classmate.email, ruling).pk}/"
    verify, ids = tab(page, "Record the decision"), [course.student(user).pk for user in (student, classmate)]
    for _ in range(2):
        verify.send(action="verify", accounts=ids[0], reason="Why")
    assert course.student(student).notices.count() == 1
    assert "share one limit" in effects(
        tab(page, "Record the decision").send(action="pool", accounts=ids, reason="Why")
    )
    asked = tab(page, "Record the decision").send(action="disqualify", accounts=ids[0], reason="Why")
    assert LOSES in effects(asked)
    assert course.student(student).notices.count() == 1
    agree(asked)
    decision = course.competition.decisions.latest("pk")
    undo = tab(page, "Undo")
    undo.action = course.url(f"manage/cases/decisions/{decision.pk}/undo/")
    assert "gives points to 1 student who had none" in effects(undo.send(reason="Wrong"))


def test_a_stale_tab_saves_only_what_was_edited_in_it(course, tab):
    course.set(description="Two\nlines", reset_time="09:30", deadline=DEADLINE + timedelta(seconds=7))
    first, second = tab("settings/", "Save"), tab("settings/", "Save")
    assert "changed nothing" in text(second.send())
    agree(first.send(deadline="2027-04-03T12:00", asks_for="Report"))
    assert "The settings are saved." in text(second.send(title="New"))
    saved = course.competition
    assert (saved.title, saved.deadline.month, saved.asks_for) == ("New", 4, ["Report"])

    failed = second.send(title="Newer", limit=0)
    asked = form(second.client, failed, "Save").send(limit=2)
    assert "someone changed “Title” to “New”" in effects(asked)
    agree(asked)
    assert (course.competition.title, course.competition.deadline.month) == ("Newer", 4)


@pytest.mark.parametrize(
    ("page", "button", "newer", "older", "said"),
    [
        (
            "grades/",
            "Save the points",
            {"floor": 5},
            {"late_penalty": 9},
            "someone changed the point scale to",
        ),
        ("{place}", "Save", {"section": "B"}, {"name": "Ada"}, "someone changed the section to “B”"),
        (
            "{entrant}",
            "Extend",
            {"until": "2027-03-20T12:00"},
            {"until": "2027-03-15T12:00"},
            "to “Sat 20 Mar",
        ),
        ("scoring/", "Save the rule", {"step": 0.05}, {}, "someone changed the step to “0.05”"),
        (
            "grades/",
            "Set the points",
            {"address": "student@example.edu", "points": 7, "reason": "Ill"},
            {"address": "student@example.edu", "points": 9, "reason": "Late"},
            "replaces the 7 points that were set by hand, for the reason “Ill”",
        ),
    ],
)
def test_a_stale_form_names_the_change_that_it_would_undo(
    course, organizer, student, tab, page, button, newer, older, said
):
    scale_changes.save_scale(course.competition, Scale(PointScale.Shape.TIERS, [Level(0.7, 80)]), by=None)
    organizer_access.open_private_scores(course.competition, by=organizer)
    page = page.format(entrant=page_of(course, student), place=place_of(student))
    first, second = tab(page, button), tab(page, button)
    if effects(answer := first.send(**newer)):
        assert "someone changed" not in effects(answer)
        agree(answer)
    before = stored(course)
    assert said in effects(second.send(**older))
    assert stored(course) == before


@pytest.mark.parametrize("typed", [{"time_zone": "Asia/Tokyo"}, {"deadline": "2027-03-08T12:00"}])
def test_a_close_by_hand_outlasts_new_dates(course, tab, typed):
    closing.close(course.competition, by=None)
    answer = tab("settings/", "Save").send(**typed)
    if "deadline" in typed:
        assert "stays closed" in text(agree(answer))
    assert phases.get_phase(course.competition) == "closed"
    assert "opens again now" in effects(tab("results/", "Reopen").send())


def test_a_new_zone_moves_no_date_and_a_later_deadline_asks_before_it_reopens(course, tab, clock):
    clock.move_to(DEADLINE + timedelta(hours=2))
    closing.close_due()
    before = course.competition
    answer = tab("settings/", "Save").send(time_zone="America/New_York")
    assert "The deadline has not moved: it is Sat 13 Mar 2027, 07:00 EST." in text(answer)
    after = course.competition
    assert (after.deadline, after.opens_at, phases.get_phase(after)) == (DEADLINE, before.opens_at, "closed")
    asked = tab("settings/", "Save").send(deadline="2027-03-13T12:00")
    assert "opens again now" in effects(asked)
    agree(asked)
    assert course.competition.deadline == DEADLINE + timedelta(hours=5)
    assert phases.get_phase(course.competition) == "open"


@pytest.mark.parametrize("absurd", ["9999-12-31T23:59", "0001-01-01T00:00", "0027-03-01T12:00"])
def test_an_absurd_date_is_an_error_everywhere(course, student, tab, absurd, tmp_path):
    course.set(time_zone="America/New_York", grace_hours=24)
    before = stored(course)
    for name in ("opens_at", "deadline", "merge_deadline"):
        assert "cannot be right" in text(tab("settings/", "Save").send(**{name: absurd}))
    assert "cannot be right" in text(tab(page_of(course, student), "Extend").send(until=absurd))
    assert stored(course) == before
    (tmp_path / "s.csv").write_bytes(ending.only_public())
    for option in ("--opens", "--deadline"):
        with pytest.raises(SystemExit, match="cannot be right"):
            call_command(
                "create_competition", "x", f"--solution={tmp_path}/s.csv", "--metric=accuracy", option, absurd
            )


@pytest.mark.parametrize(
    "typed", [{"final_picks": 1}, {"grace_hours": 5}, {"asks_for": "Report"}, {"reset_weekday": 2}]
)
def test_after_the_reveal_the_ending_is_fixed(course, tab, typed):
    ending.reveal(course)
    before = stored(course)
    assert "can no longer change" in text(tab("settings/", "Save").send(**typed))
    assert stored(course) == before
    assert "are saved" in text(tab("settings/", "Save").send(title="Last term"))


def test_a_benchmark_stays_while_the_scale_uses_it(course, tab):
    benchmarks.add(course.competition, "Tree", predictions(100, 100), by=None)
    assert "“Tree” is removed from the leaderboard" in effects(tab("scoring/", "Remove").send())
    tree = exact_scores.list_references(course.competition)[0]
    scale_changes.save_scale(
        course.competition, Scale(PointScale.Shape.TIERS, [Level(tree.score, 100, tree)]), by=None
    )
    replacing = tab("scoring/", "Replace the solution").send(solution=("s.csv", ending.only_public()))
    for answer in (tab("scoring/", "Remove").send(), replacing):
        assert "There are points for beating “Tree”" in text(answer)
    assert course.competition.benchmarks.count() == 1


def test_a_benchmark_cannot_take_an_entrants_name(course, student):
    with refused("name_taken"):
        benchmarks.add(course.competition, course.entrant(student).name.upper(), predictions(100), by=None)


@pytest.mark.parametrize(("score", "said"), [(90, "For 90%, write 0.9."), (-0.1, "is at least 0")])
def test_a_level_lies_in_the_metrics_range(course, graded, tab, score, said):
    assert said in text(tab("grades/", "Save the points").send(score_1=score))


def test_a_data_file_is_replaced_or_withdrawn_only_after_a_yes(course, student, tab):
    data_files.add(course.competition, "train.csv", b"a\n1\n", by=None)
    asked = tab("data/", "Upload").send(offered=("train.csv", b"a\n22\n"))
    assert "replaces the current train.csv" in effects(asked)
    assert course.competition.data_files.get().size == 4
    agree(asked)
    assert (course.competition.data_files.get().size, KeptFile.objects.count()) == (5, 0)
    asked = tab("data/", "Remove").send()
    assert effects(asked) == "1 student will no longer be able to download train.csv."
    agree(asked)
    assert not course.competition.data_files.exists()


def test_the_staff_see_a_tie_as_its_students_do(course, student, classmate, organizer, browser_of):
    for user in (student, classmate):
        course.submit(user, 200)
    ending.reveal(course)
    shown = text(browser_of(organizer).get(course.url(f"manage/{page_of(course, student)}")))
    assert ("Final rank Joint 1st" in shown, "Leaderboard rank Joint 1st" in shown) == (True, True)


def test_a_used_grant_looks_used_and_only_an_unused_one_is_taken_back(course, student, classmate, tab):
    own = adjustments.grant_slot(course.competition, course.entrant(student), by=None)
    take = tab(page_of(course, student), "Take back")
    assert "unused extra submission from 1 student" in effects(take.send())
    for wrong in (200, 190, 180):
        last = course.submit(student, wrong)
    shown = text(take.client.get(course.url(f"manage/{page_of(course, student)}")))
    assert (last.grant, "Used" in shown, "Take back" in shown) == (own, True, False)
    assert effects(take.send()) == "This extra submission has been used, so nobody loses anything."

    adjustments.grant_slot(course.competition, None, by=None)
    course.submit(student, 170)
    assert "Used 1 time" in text(take.client.get(course.url("manage/")))
    assert (
        effects(tab("", "Take back").send())
        == f"This takes an unused extra submission from 1 student: {classmate.email}."
    )


def test_a_refund_or_a_grant_says_whether_it_gives_a_slot(course, student, tab, clock):
    old = course.submit(student, 200)
    clock.shift(timedelta(days=7))
    _, new = course.submit(student, 190), course.submit(student, 180)
    refund = tab(page_of(course, student), "Refund")
    refund.action = course.url(f"manage/submissions/{old.pk}/refund/")
    assert "Nobody can submit more because of this refund" in text(refund.send())
    refund.action = course.url(f"manage/submissions/{new.pk}/refund/")
    asked = refund.send()
    assert effects(asked) == "The submissions left go from 0 to 1 for 1 student: student@example.edu."
    assert "is refunded" in text(agree(asked))
    clock.move_to(DEADLINE)
    assert "they also need an extension" in text(
        tab(page_of(course, student), "Grant an extra submission").send()
    )


def correction():
    rows = ((row + 1, label ^ (row % PUBLIC < 100)) for row, label in enumerate(LABELS))
    return table("id,target", rows)


def test_a_rescore_after_the_close_counts_its_effects_and_offers_no_slot(course, graded, tab):
    closing.close(course.competition, by=None)
    preview = tab("scoring/correct/", "Preview").send(solution=("s.csv", correction()))
    assert "1 would score better, 0 worse and 1 the same" in text(preview)
    assert "extra submission" not in text(preview)
    form(preview.client, preview, "Rescore 2 submissions").send(grant_slot="on")
    assert "extra" not in course.competition.announcements.get().text
    assert not course.competition.grants.exists()


def test_two_confirmations_of_one_correction_make_one_version(course):
    first, second = (rescoring.prepare(course.competition, correction()) for _ in range(2))
    rescoring.begin(course.competition, first, "Sorry", grant_slot=True, by=None)
    with refused("same_solution"):
        rescoring.begin(course.competition, second, "Sorry", grant_slot=True, by=None)
    competition = course.competition
    assert [
        rows.count() for rows in (competition.holdouts, competition.announcements, competition.grants)
    ] == [2, 1, 1]


def test_a_rescore_offers_a_step_that_suits_the_corrected_solution(organizer, browser_of):
    def prices(factor):
        return table("id,price", ((row, factor * (row * 37 % 101) / 10) for row in range(1, 1001)))

    course = Course("prices", by=organizer, metric="rmse", files=SolutionFiles(prices(1000)))
    student, step, client = course.enroll("student"), course.competition.step, browser_of(organizer)
    course.submit(student, prices(900))
    course.submit(student, prices(1))
    preview = client.post(course.url("manage/scoring/correct/"), {"solution": file(prices(1))}, follow=True)
    assert f"The step of {step:g} was chosen for the faulty solution" in text(preview)
    form(client, preview, "Rescore 2 submissions").send()
    rescoring.move_ladders()
    assert course.competition.step == pytest.approx(step / 1000)
    assert course.board()[0][2] == 0
    assert [
        problem for check in verification.verify(course.competition).checks for problem in check.problems
    ] == []


def test_a_competition_made_by_mistake_can_be_unpublished_and_deleted(
    course, student, classmate, tab, django_capture_on_commit_callbacks
):
    assert team_up(course, student, classmate)
    teams.leave(course.competition, classmate)
    adjustments.grant_slot(course.competition, course.entrant(student), by=None)
    benchmarks.add(course.competition, "Tree", predictions(100), by=None)
    labels = holdout_labels.get_sealed_holdout(public_facts.get_holdout(course.competition)).truth_key
    agree(tab("settings/", "Unpublish").send())
    assert course.competition.is_draft
    assert "opens now, for 2 students" in effects(tab("", "Publish").send())

    asked = tab("settings/", "Delete the competition").send()
    assert "list of 2 students" in effects(asked)
    with django_capture_on_commit_callbacks(execute=True):
        assert "“Course” is deleted." in text(agree(asked))
    assert not Competition.objects.exists()
    assert AuditRecord.objects.filter(deleted_from="course", action="create").exists()
    with pytest.raises(FileNotFoundError):
        holdout_labels.store.get(labels)


def test_a_command_reports_what_the_page_asks_about(course, graded, tab, capsys):
    asked = effects(tab("results/", "Close it now").send())
    call_command("close", course.slug, "--no-reveal")
    assert capsys.readouterr().err.startswith(asked)


@pytest.mark.parametrize("command", ["unpublish", "delete_competition"])
def test_but_only_until_the_first_submission(course, student, command):
    Course("mistake")
    call_command(command, "mistake")
    assert not Competition.objects.filter(slug="mistake", is_draft=False).exists()
    course.submit(student, 200, timezone.now())
    with pytest.raises(SystemExit, match="Students have sent work"):
        call_command(command, course.slug)
