"""`verify` passes whatever the site itself can do, and catches each kind of tampering."""

import io
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
import time_machine
from django.core.files.storage import storages
from django.core.management import call_command
from django.db.models import F

from leaderboard.domain.core.submission_limit import Quota
from leaderboard.domain.linking import decisions
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import teams
from leaderboard.domain.scoring import holdout_labels, ladders, public_facts, scorer
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.setup import competitions, holdouts, rescoring
from leaderboard.domain.workflows import admission, erasure
from leaderboard.domain.workflows.verification import verify
from leaderboard.management.base import SiteCommand
from leaderboard.models import Charge, Final, Ladder, LadderEvent, Standing, Submission
from leaderboard.models.sealed import FinalStanding, SealedScore
from leaderboard.storage import files
from tests.support.course import Course, account, team_up
from tests.support.ending import final_entry, reveal
from tests.support.sheets import LABELS, predictions, solution


@pytest.fixture(autouse=True)
def clock():
    """A Tuesday, so that no test straddles two weeks."""
    with time_machine.travel("2030-01-08 12:00+00:00") as clock:
        yield clock


def later(clock):
    clock.shift(timedelta(minutes=10))


def problems(course):
    return " ".join(verify(course.competition).problems)


def pool(course, one, other):
    ruling, ids = decisions.Ruling(None, "One person."), [course.student(user).pk for user in (one, other)]
    case = decisions.link_by_hand(course.competition, one.email, other.email, ruling)
    return decisions.decide(case, decisions.Action.POOL, ids, ruling)[0]


def rescore(course, flipped):
    labels = [label ^ (row < flipped) for row, label in enumerate(LABELS)]
    prepared = rescoring.prepare(course.competition, solution(labels))
    rescoring.begin(course.competition, prepared, "Corrected.", grant_slot=False, by=None)


def sneak_in(course, user, wrong, grants=()):
    """An upload that a faulty count lets through."""
    with mock.patch.object(admission, "get_quota", return_value=Quota(2, 0, not grants, grants, None)):
        return course.submit(user, wrong)


def test_an_eventful_term_has_no_discrepancy(organizer, clock):
    course = Course(max_team_size=2, scores_after_reveal=True)
    ann, bob, cy, di, ed = map(course.enroll, ["ann", "bob", "cy", "di", "ed"])
    team_up(course, ann, bob)
    holdouts.plan_change_rule(course.competition, "even_step", 0.004, by=None).apply()
    for user, wrong in [(ann, 300), (bob, 250), (cy, 350), (cy, 280), (di, 200), (di, 390), (ed, 100)]:
        course.submit(user, wrong)
    later(clock)
    pooled = pool(course, cy, di)  # four submissions in one pool, against a limit of two
    adjustments.grant_slot(course.competition, None, by=None)
    refunded = course.submit(cy, 150)
    adjustments.plan_refund(refunded, True, by=None).apply()
    course.submit(di, 120)
    adjustments.plan_refund(refunded, False, by=None).apply()
    teams.leave(course.competition, bob)
    later(clock)
    rescore(course, 30)
    course.submit(ed, 60)
    assert problems(course) == ""  # in mid-rescore
    rescoring.move_ladders()
    decisions.undo(pooled, decisions.Ruling(organizer, "Two people after all."))
    competitions.update(course.competition, {"limit": 4}, by=None)
    course.submit(ann, 180), course.submit(ann, 170)
    later(clock)
    competitions.update(course.competition, {"limit": 1, "period": "day", "is_rolling": True}, by=None)
    rescore(course, 10)
    rescoring.move_ladders()
    final_entry(course, ed, 5)
    adjustments.exclude(course.entrant(di), "Asked to leave.", by=None)
    erasure.erase_account(cy)
    reveal(course)
    clock.shift(timedelta(days=2))
    course.submit(ann, 1)
    report = verify(course.competition)
    assert report.problems == []
    assert [check.notes for check in report.checks if check.notes] == []
    assert all(check.examined for check in report.checks)


def overwrite(key, data, alias="default"):
    Path(storages[alias].path(key)).write_bytes(data)


def swap_labels(course):
    sealed = holdout_labels.get_sealed_holdout(public_facts.get_holdout(course.competition))
    other = holdout_labels.store.put_array("holdouts", holdout_labels.store.get_array(sealed.truth_key)[::-1])
    overwrite(sealed.truth_key, holdout_labels.store.get(other), "sealed")


def score_again(course, submission):
    """Consistently, as a faulty worker would, on a copy of the ladder where no constraint stops it."""
    competition, ladder = course.competition, ladders.copy(course.competition, submission.entrant.ladder)
    verdict = Judge(competition, ladder.holdout).judge(Position.from_row(ladder), submission)
    ladders.move(ladder, LadderEvent.Kind.SCORE, verdict.after, submission=submission)


def row(submission):
    return Submission.objects.filter(pk=submission.pk)


# Each gets the course, a climb, and the stay that followed it.
TAMPERING = {
    "upload: a stored file is missing": lambda c, a, b: files.delete(a.file_key),
    "predictions: a stored file is missing": lambda c, a, b: files.delete(a.predictions_key),
    "predictions: a stored file cannot be read": lambda c, a, b: overwrite(b.predictions_key, b""),
    "upload: a stored file cannot be read": lambda c, a, b: overwrite(b.file_key, b"id,target\n"),
    "do not match their digest": lambda c, a, b: overwrite(b.predictions_key, files.get(a.predictions_key)),
    "does not hold the predictions": lambda c, a, b: overwrite(b.file_key, predictions(1)),
    "the labels do not match": lambda c, a, b: swap_labels(c),
    "private is 0.99": lambda c, a, b: SealedScore.objects.update(private=0.99),
    "has no exact score": lambda c, a, b: SealedScore.objects.filter(submission=b).delete(),
    "released score is 0.9, and should be 0.8": lambda c, a, b: row(b).update(released_score=0.9),
    "climbed is True": lambda c, a, b: row(b).update(climbed=True),
    "release is 0.9": lambda c, a, b: Ladder.objects.update(release=0.9),
    "release is 0.7": lambda c, a, b: a.events.update(release=0.7),
    "not in its ladder's log": lambda c, a, b: b.events.all().delete(),
    "score is 0.9": lambda c, a, b: Standing.objects.update(score=0.9),
    "missing from the board": lambda c, a, b: Standing.objects.all().delete(),
    "is on a ladder, and should not be": lambda c, a, b: row(b).update(status="failed"),
    "was scored twice": lambda c, a, b: score_again(c, b),
    "which came later": lambda c, a, b: a.events.update(id=F("id") + 100),
    "is not charged to": lambda c, a, b: Charge.objects.filter(submission=b).delete(),
    "a second charge": lambda c, a, b: row(b).update(digest=a.digest),
    "beyond the limit of 2 submissions a week": lambda c, a, b: sneak_in(c, a.sender.user, 100),
    "beyond the limit of 1 submission a week": lambda c, a, b: c.set(limit=1),
}


@pytest.mark.parametrize("finding", TAMPERING)
@pytest.mark.slow
def test_tampering_is_found(course, student, finding):
    sent = course.submit(student, 200), course.submit(student, 300)
    assert finding not in problems(course)
    TAMPERING[finding](course, *sent)
    assert finding in problems(course)


def test_a_pool_is_held_to_one_limit_only_while_it_stands(course, organizer, student, classmate, clock):
    course.submit(student, 200), course.submit(student, 300)
    pooled = pool(course, student, classmate)
    extra = sneak_in(course, classmate, 100)
    later(clock)
    decisions.undo(pooled, decisions.Ruling(organizer, "Two people after all."))
    course.submit(classmate, 110)
    assert problems(course) == f"Submission {extra.pk} went beyond the limit of 2 submissions a week."


def test_raising_the_limit_afterwards_excuses_nothing(course, student, clock):
    course.submit(student, 200), course.submit(student, 300), sneak_in(course, student, 100)
    later(clock)
    competitions.update(course.competition, {"limit": 5}, by=None)
    assert "beyond the limit of 2" in problems(course)


def test_a_grant_is_one_slot_and_a_leaver_has_none(course, student, classmate):
    course.set(max_team_size=2)
    team_up(course, student, classmate)
    grant = adjustments.grant_slot(course.competition, None, by=None)
    sneak_in(course, student, 200, [grant.pk]), sneak_in(course, classmate, 210, [grant.pk])
    teams.leave(course.competition, classmate)
    sneak_in(course, classmate, 100)
    assert "already spent" in problems(course)
    assert "who had left a team" in problems(course)


def test_a_failed_submission_frees_its_slot_and_its_predictions(course, student):
    failed = course.upload(student, 200)
    row(failed).update(attempts=scorer.MAX_ATTEMPTS)
    scorer.score_queued(failed.entrant_id)
    course.submit(student, 200), course.upload(student, 300)
    assert problems(course) == ""


FORGERIES = {
    "score is 0.99": lambda worse: FinalStanding.objects.filter(rank=2).update(score=0.99),
    "rank is 1, and should be 2": lambda worse: FinalStanding.objects.update(rank=1),
    "is missing": lambda worse: FinalStanding.objects.filter(rank=2).delete(),
    "submission is": lambda worse: Final.objects.filter(student=worse.sender).update(submission=worse),
    "is a final, and has no exact score": lambda worse: SealedScore.objects.all().delete(),
}


@pytest.mark.parametrize("finding", FORGERIES)
def test_changes_to_the_final_standings_are_found(course, student, classmate, finding):
    course.set(final_picks=1)
    course.submit(classmate, 250), course.submit(student, 200)
    worse = course.submit(student, 300)
    reveal(course)
    FORGERIES[finding](worse)
    sealed = SealedScore.objects.count()
    assert finding in problems(course)
    assert SealedScore.objects.count() == sealed


def test_settings_changed_after_the_reveal_are_a_note_and_hide_no_forged_score(course, student, clock):
    course.submit(student, predictions(200, 400)), course.submit(student, predictions(300, 100))
    reveal(course)
    later(clock)
    competitions.update(course.competition, {"max_team_size": 2}, by=None)
    final = verify(course.competition).checks[-1]
    assert (final.problems, len(final.notes)) == ([], 1)
    FinalStanding.objects.update(score=0.99)
    assert "score is 0.99" in problems(course)


@pytest.mark.django_db(transaction=True)
@mock.patch.object(SiteCommand, "prepare", mock.Mock())
def test_the_command_reports_plainly_and_fails_on_a_discrepancy():
    course, out = Course(), io.StringIO()
    sent = course.submit(course.enroll("student"), 200)
    call_command("verify", stdout=out)
    assert "  ok      Releases: 1 ladder\n" in out.getvalue()
    assert out.getvalue().endswith("No discrepancy in 1 competition.\n")
    row(sent).update(released_score=0.9)
    with pytest.raises(SystemExit, match="Found 1 discrepancy"):
        call_command("verify", "course", stdout=out)
    assert f"FAILED  Releases: 1 ladder\n            Submission {sent.pk}: released score" in out.getvalue()
    with pytest.raises(SystemExit, match="There is no competition 'nope'"):
        call_command("verify", "nope")


def test_a_pool_whose_people_joined_in_another_order_than_they_signed_up_is_no_discrepancy(course):
    account("early")
    people = [course.enroll("late"), course.enroll("early")]
    for wrong, user in zip((300, 200), people, strict=True):
        course.submit(user, wrong)
    pool(course, *people)
    reveal(course)
    assert not problems(course)
