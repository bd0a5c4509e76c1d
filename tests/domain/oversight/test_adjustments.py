from datetime import timedelta

from django.utils import timezone

from leaderboard.domain.oversight import adjustments
from tests.support.course import refused

DAY = timedelta(days=1)


def actions(course):
    return list(course.competition.audit.order_by("pk").values_list("action", flat=True))


def test_a_granted_slot_is_used_last_and_once_and_outlasts_the_week(course, assistant, student, classmate):
    now = timezone.now()
    adjustments.grant_slot(course.competition, course.entrant(student), by=assistant)
    assert [course.quota(student).remaining, course.quota(classmate).remaining] == [3, 2]
    assert course.upload(student, 350, now - 14 * DAY).grant is None
    assert [course.upload(student, wrong, now).grant is None for wrong in (300, 250, 200)] == [
        True,
        True,
        False,
    ]
    with refused("quota_exceeded"):
        course.upload(student, 150, now)
    assert course.quota(student, now + 7 * DAY).remaining == 2
    assert course.competition.audit.get(action="grant_slot").actor == assistant


def test_a_grant_to_the_class_gives_each_entrant_of_that_moment_one_slot(course, student, classmate):
    course.set(limit=1)
    grant = adjustments.grant_slot(course.competition, None, by=None)
    course.upload(student, 300)
    course.upload(student, 200)
    assert [course.quota(user).remaining for user in (student, classmate, course.enroll("latecomer"))] == [
        0,
        2,
        1,
    ]
    adjustments.plan_revoke(grant, by=None).apply()
    assert course.quota(classmate).remaining == 1


def test_a_refund_frees_the_slot_and_leaves_the_release(course, student):
    submission = course.submit(student, 200)
    adjustments.plan_refund(submission, True, by=None).apply()
    assert (course.quota(student).used, course.board()[0][2]) == (0, 0.8)
    adjustments.plan_refund(submission, False, by=None).apply()
    assert course.quota(student).used == 1
    assert actions(course)[-2:] == ["refund", "undo_refund"]


def test_an_extension_is_for_one_entrant_and_can_be_taken_back(course, student, classmate):
    now = timezone.now()
    course.set(deadline=now - DAY, closed_at=now - DAY)
    with refused("bad_extension"):
        adjustments.extend(course.entrant(student), now - 2 * DAY, by=None)
    adjustments.extend(course.entrant(student), now + DAY, by=None)
    assert course.submit(student, 200).climbed
    with refused("closed"):
        course.upload(classmate, 200)
    adjustments.extend(course.entrant(student), None, by=None)
    with refused("closed"):
        course.upload(student, 100)


def test_exclusion_needs_a_reason_and_undoing_it_restores_the_rank(course, student, classmate):
    course.submit(student, 200)
    course.submit(classmate, 200)
    before = course.board()
    with refused("no_reason"):
        adjustments.exclude(course.entrant(student), " ", by=None)
    adjustments.exclude(course.entrant(student), "Duplicate team", by=None)
    assert course.board() == before[1:]
    adjustments.reinstate(course.entrant(student), by=None)
    assert course.board() == before
    assert actions(course)[-2:] == ["exclude", "reinstate"]


def test_nothing_that_changes_the_standings_follows_the_reveal(course, student):
    course.set(closed_at=timezone.now(), revealed_at=timezone.now())
    with refused("revealed"):
        adjustments.exclude(course.entrant(student), "Too late", by=None)
    with refused("revealed"):
        adjustments.extend(course.entrant(student), timezone.now() + DAY, by=None)
