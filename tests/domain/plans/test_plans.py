"""A plan only reads, and what it says is what applying it does."""

import random
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from leaderboard.domain.core.changes import describe_gains_and_losses
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import CourseViewer, Viewer
from leaderboard.domain.grading.step2_rank import results
from leaderboard.domain.grading.step3_compute_points import grade_effects, gradebook, scale_changes
from leaderboard.domain.grading.step4_mark import marks, overrides
from leaderboard.domain.grading.step5_publish import publishing
from leaderboard.domain.grading.step6_export import term_changes
from leaderboard.domain.grading.step6_export.term_gradebook import build_gradebook
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import late_days
from leaderboard.domain.plans.account_review import plan_reinstate
from leaderboard.domain.plans.competitions import plan_close, plan_reopen, plan_settings
from leaderboard.domain.plans.extend_exclude_merge import plan_exclude, plan_extend
from leaderboard.domain.plans.people import plan_accommodation, plan_appoint, plan_drop, plan_restore
from leaderboard.domain.scoring import organizer_access
from leaderboard.models import StaffRole
from leaderboard.models.sealed import SealedScore
from tests.support import ending, grading
from tests.support.sheets import predictions
from tests.support.terms import CLASS, Term

NOW = datetime(2027, 3, 3, 12, tzinfo=UTC)  # a Wednesday
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(NOW, tick=False) as travelling:
        yield travelling


@pytest.fixture
def term(organizer):
    return Term(by=organizer)


def only_reading(plan):
    """A transaction within the test's own would show as a savepoint."""
    with CaptureQueriesContext(connection) as seen:
        change = plan()
    assert [
        each["sql"] for each in seen if not each["sql"].startswith("SELECT") or "FOR NO KEY" in each["sql"]
    ] == []
    return change


def outcomes(term):
    """Of the whole class, as it is stored. The points are checked against the gradebook's."""
    found = []
    for competition in term.course.competitions.order_by("pk"):
        found.append(
            grade_effects.compute_outcome(grade_effects.read_facts(competition, Viewer(competition, term.by)))
        )
        lines = gradebook.build_lines(
            competition, results.get_results(competition), [], scale_changes.load_private_scale(competition)
        )
        assert found[-1].points == {
            each.person.email: each.points for each in lines if each.points is not None
        }
    return found


def choices(term, hw, quiz, chance):
    """Plans of every kind that can alter a deadline, a graded file or a grade."""
    who, graded = chance.choice(list(CLASS)), chance.choice([hw, quiz]).competition
    student, entrant = term.place(who), hw.entrant(term.user(who))
    course, here, there = (
        CourseViewer(term.course, term.by),
        Viewer(hw.competition, term.by),
        Viewer(graded, term.by),
    )
    scale = replace(
        scale_changes.load_private_scale(graded), floor=0, late_penalty=chance.choice([0, 20, 50])
    )
    settings = [
        {"deadline": NOW + chance.choice([1, 2, 3, 30]) * HOUR},
        {"final_picks": chance.randint(1, 3)},
        {"grace_hours": chance.choice([24, 48])},
    ]
    hours, until = chance.choice([0, 1, 60]), chance.choice([None, NOW + 2 * HOUR, NOW + 2 * DAY])
    return [
        lambda: (plan_restore if student.dropped_at else plan_drop)(course, student),
        lambda: (
            plan_reinstate(here, entrant) if entrant.excluded_at else plan_exclude(here, entrant, "Copied")
        ),
        lambda: plan_accommodation(course, student, extra_hours=hours, extra_late_days=0),
        lambda: plan_extend(here, entrant, until),
        lambda: plan_settings(here, chance.choice(settings)),
        lambda: (plan_reopen if here.competition.closed_at else plan_close)(here),
        lambda: scale_changes.plan_save(there, scale, is_shown=True),
        lambda: overrides.plan_set(there, student.email, chance.randint(0, 9), "Regraded"),
        *(
            lambda given=given: overrides.plan_remove(there, given)
            for given in overrides.list_overrides(graded)[:1]
        ),
    ]


# How `grade_effects.compare_outcomes` begins its sentences.
COMPARED = (
    *(
        "This takes",
        "This puts",
        "The deadline of",
        "The graded submissions",
        "Graded submissions",
        "Late submissions",
    ),
    *("The final score", "The points of", "This gives points", "Grades are published"),
)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_plan_says_what_applying_it_does(term, clock, seed):
    chance, quiz = random.Random(seed), term.add("quiz")
    scale_changes.save_scale(
        quiz.competition, grading.Scale("line", [grading.Level(0.5, 0), grading.Level(1, 10)]), by=None
    )
    quiz.submit(term.user("ann"), 100), quiz.submit(term.user("ed"), 200)
    quiz.drop(term.user("ed"))
    ending.reveal(quiz)
    plan_restore(CourseViewer(term.course, term.by), term.place("ed")).apply()
    publishing.plan_publish(quiz.competition, by=None).apply()
    hw = grading.homework(term)
    hw.set(deadline=NOW + HOUR, grace_hours=48, final_picks=1, limit=5)
    for wrong in (predictions(190, 290), predictions(285, 20)):
        hw.submit(term.user("ann"), wrong)
    grading.mark(term, hw, "ed", 5)
    organizer_access.open_private_scores(hw.competition, by=term.by)
    clock.shift(1.5 * HOUR)
    ending.final_entry(hw, term.user("di"), 1, 1)

    told, after = set(), outcomes(term)
    for _ in range(45):
        with suppress(Refusal):
            change = only_reading(chance.choice(choices(term, hw, quiz, chance)))
            said = [each.removeprefix("Quiz: ").removeprefix("Hw: ") for each in change.effects]
            try:
                change.apply()
            except Refusal as refusal:
                pytest.fail(f"The plan did not foresee this: {refusal}")
            before, after = after, outcomes(term)
            done = [
                each
                for pair in zip(before, after, strict=True)
                for each in grade_effects.compare_outcomes(*pair)
            ]
            assert [each for each in said if each.startswith(COMPARED)] == done
            told |= {start for start in COMPARED for each in done if each.startswith(start)}
    assert len(told) >= 6


def test_the_other_plans_only_read_and_say_what_they_do(term):
    hw, quiz = grading.homework(term), grading.quiz(term, "quiz", {"ann": 100, "ed": 200})
    grading.quiz(term, "test", {"ann": 200, "ed": 100})
    by, entrant = {"by": term.by}, hw.entrant(term.user("ann"))

    def totals():
        return {
            row.person.email: row.total for row in build_gradebook(term.course).rows if row.total is not None
        }

    for plan in (
        lambda: term_changes.plan_weights(term.course, {"quiz": 3}, **by),
        lambda: term_changes.plan_override(
            term.course, "ed@example.edu", "Ill", excused_from=quiz.competition, **by
        ),
        lambda: term_changes.plan_override(term.course, "cy@example.edu", "Ill", percent=50, **by),
        lambda: term_changes.plan_remove(
            term.course, term_changes.list_overrides(term.course).last().pk, **by
        ),
    ):
        change, before = only_reading(plan), totals()
        change.apply()
        assert change.effects == describe_gains_and_losses("term totals", before, totals()) != []

    sent = hw.submit(term.user("ann"), 150)
    for plan in (
        lambda: adjustments.plan_grant(hw.competition, entrant, **by),
        lambda: adjustments.plan_refund(sent, True, **by),
        lambda: adjustments.plan_refund(sent, False, **by),
    ):
        change, before = only_reading(plan), hw.quota(term.user("ann")).remaining
        change.apply()
        after = hw.quota(term.user("ann")).remaining
        assert change.effects == [
            f"The submissions left go from {before} to {after} for 2 students: ann@example.edu, bo@example.edu."
        ]

    for plan in (
        lambda: late_days.plan_rules(term.course, budget=2, usual_cap=1, caps={}, **by),
        lambda: plan_appoint(
            CourseViewer(term.course, term.by), "new@example.edu", StaffRole.Role.ASSISTANT, sections=[]
        ),
        lambda: publishing.plan_publish(quiz.competition, **by),
    ):
        assert only_reading(plan).effects
    only_reading(lambda: marks.plan_give(Viewer(hw.competition, term.by), entrant.pk, marks.MarkInput(5)))


def test_a_plan_does_not_store_the_exact_scores_that_it_works_out(term):
    hw = grading.homework(term)
    ending.final_entry(hw, term.user("ed"), 1, 1)
    organizer_access.open_private_scores(hw.competition, by=term.by)
    SealedScore.objects.filter(submission__sender=term.place("ed")).delete()
    said = only_reading(lambda: plan_drop(CourseViewer(term.course, term.by), term.place("ed"))).effects
    assert "Hw: The points of 1 student go down: ed@example.edu (70 to blank)." in said


@pytest.mark.parametrize(
    ("deadline", "said", "left"),
    [
        (
            NOW + 14 * DAY - HOUR,
            "The submissions left of 2 students go up: ann@example.edu (0 to 2), bo@example.edu (0 to 2).",
            2,
        ),
        (NOW + 14 * DAY + HOUR, "The submissions left of 1 student go down: ed@example.edu (2 to 1).", 0),
    ],
)
def test_a_new_deadline_says_who_gains_or_loses_slots_at_once(term, deadline, said, left):
    hw = term.add("hw", deadline=NOW + 11 * DAY)  # a Sunday
    hw.submit(term.user("ed"), 200, NOW - 5 * DAY)
    hw.submit(term.user("ann"), 200, NOW - DAY), hw.submit(term.user("bo"), 190, NOW - DAY)
    change = plan_settings(Viewer(hw.competition, term.by), {"deadline": deadline})
    assert [each for each in change.effects if "submissions left" in each] == [said]
    change.apply()
    assert hw.quota(term.user("ann")).remaining == left


def test_a_return_names_the_team_that_is_joined_in_a_competition_set_up_meanwhile(term):
    viewer = CourseViewer(term.course, term.by)
    plan_drop(viewer, term.place("bo")).apply()
    hw = term.add("hw")
    hw.submit(term.user("ann"), 200)
    change = only_reading(lambda: plan_restore(viewer, term.place("bo")))
    assert change.effects[1] == "Hw: This puts 1 student in the ranking: bo@example.edu."
    assert change.effects[2].startswith("In Hw, bo@example.edu joins “Red”, and shares that team’s score")
    change.apply()
    assert hw.entrant(term.user("bo")) == hw.entrant(term.user("ann"))


def test_an_assistant_learns_nothing_of_an_accommodation_outside_their_sections(organizer, clock):
    term = Term(by=organizer, people={"ann": ("A", "Red"), "bo": ("B", "Red")})
    hw, helper = term.add("hw", deadline=NOW + HOUR, grace_hours=48), grading.assistant_of(term, "A")
    clock.shift(3 * HOUR)
    ending.final_entry(hw, term.user("bo"), 1, 1)

    def said():
        return plan_extend(
            Viewer(hw.competition, helper), hw.entrant(term.user("ann")), timezone.now() + DAY
        ).effects

    without = said()
    term.accommodate("bo", hours=5)
    assert said() == without
    assert any("Late submissions" in each for each in without)


def test_a_change_to_one_student_takes_as_many_queries_in_a_large_class(organizer):
    def queries(slug, size):
        term = Term(
            slug, by=organizer, people=CLASS | {f"{slug}{n}": ("A", f"T{n // 2}") for n in range(size)}
        )
        hw = grading.homework(term, f"{slug}-hw")
        for n in range(0, size, 4):
            hw.submit(term.user(f"{slug}{n}"), 200)
        organizer_access.open_private_scores(hw.competition, by=organizer)
        plans = (
            plan_drop,
            plan_restore,
            lambda *whose: plan_accommodation(*whose, extra_hours=5, extra_late_days=0),
        )
        scale_changes.load_private_scale(hw.competition)  # the benchmarks' private scores are worked out once
        viewer = CourseViewer(term.course, organizer)
        return [ending.queries(lambda plan=plan: plan(viewer, term.place("ann")).apply()) for plan in plans]

    assert queries("small", 4) == queries("large", 40)
