"""The one way in for a submission, whichever door it came through."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from http import HTTPStatus

from django.db import transaction
from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core import (
    background_work,
    deadlines,
    finalists,
    locks,
    participation,
    phases,
    pools,
    throttle,
)
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.core.storage_cap import StorageCap
from leaderboard.domain.core.submission_limit import Quota, get_quota
from leaderboard.domain.grading.step1_choose_files import picks
from leaderboard.domain.linking import upload_screening
from leaderboard.domain.people import late_days
from leaderboard.domain.scoring import graded_files, public_facts, uploads
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.workflows import refusal_counts
from leaderboard.models import (
    Arrival,
    Charge,
    Competition,
    Entrant,
    Holdout,
    Ladder,
    Participation,
    Student,
    Submission,
    User,
)
from leaderboard.models.compiled_queries import compiled, compiled_delete, insert
from leaderboard.storage import StoreUnavailable, arrays, files
from leaderboard.tables import Predictions


@dataclass(frozen=True)
class Admitted:
    submission: Submission
    is_new: bool  # False: these predictions were sent before, and this is that submission
    check: uploads.Check | None = None  # for an upload that asked first


@refusal_counts.counting_refusals()
def submit(
    competition: Competition, user: User, upload: Upload, own: Participation | None = None
) -> Admitted:
    """Take an upload or refuse it. Once this returns, the upload is on the disk and in the database.

    `own` is the sender's, if the caller has just looked it up.
    """
    student, entrant = (
        (own.student, own.entrant) if own and own.entrant else participation.require(competition, user)
    )
    if not (competition.has_board or competition.revealed_at):
        # With no score to release there is nothing to limit, and the latest files are the ones to grade.
        upload = replace(upload, is_final_entry=True, ask_which=False)
    with late_days.suggest_on_refusal(competition, entrant, student):
        _welcome(competition, entrant, student, upload)
    _require_unthrottled(competition, entrant, student, user, upload)
    try:
        with _arriving(competition, upload.received_at) as arrival:
            admitted = _read_and_admit(competition, student, user, upload, arrival)
    except Refusal:
        throttle.FREE_UPLOADS.count(user)
        raise
    if upload.is_final_entry or not admitted.is_new:
        throttle.FREE_UPLOADS.count(user)
    return admitted


def _welcome(competition: Competition, entrant: Entrant, student: Student, upload: Upload) -> Submission.Kind:
    """What this upload would be, given who sent it and when; or a refusal."""
    phases.require_included(entrant)
    if upload.is_final_entry:
        picks.require_private_rows(competition)
        deadlines.require_on_time(competition, entrant, student, upload.received_at, or_in_grace=True)
        return Submission.Kind.FINAL_ENTRY
    if competition.scores_after_reveal and competition.revealed_at:
        return Submission.Kind.AFTER_REVEAL
    deadlines.require_on_time(competition, entrant, student, upload.received_at)
    return Submission.Kind.REGULAR


def _require_unthrottled(
    competition: Competition, entrant: Entrant, student: Student, user: User, upload: Upload
) -> None:
    try:
        throttle.FREE_UPLOADS.require_room(user)
    except Refusal:
        if not upload.is_final_entry:  # a spent quota is the more useful answer, if it applies
            _require_slot(competition, entrant, student, get_quota(competition, entrant, upload.received_at))
        raise


def _require_slot(competition: Competition, entrant: Entrant, student: Student, left: Quota) -> None:
    if left.remaining:
        return
    limit = f"{wording.count(left.limit, 'submission')} {competition.per_period}"
    detail = f"You have no submissions left: the limit is {limit}."
    if left.resets_at:
        end = (
            None if competition.revealed_at else deadlines.get_entrant_deadline(competition, entrant, student)
        )
        if end and end <= left.resets_at:
            detail += " You get no more before your deadline."
        else:
            detail += f" You get more on {wording.moment(left.resets_at, competition.zone)}."
    if not competition.revealed_at and public_facts.get_holdout(competition).has_private_rows:
        detail += " You can still submit this file for grading only."
    raise Refusal("quota_exceeded", detail, HTTPStatus.TOO_MANY_REQUESTS, retry_at=left.resets_at)


@contextmanager
def _arriving(competition: Competition, received_at: datetime) -> Iterator[Arrival]:
    insert(arrival := Arrival(competition=competition, received_at=received_at))
    try:
        yield arrival
    except BaseException:
        _forget(arrival.pk)
        raise


@compiled_delete
def _forget(arrival_id: int) -> QuerySet[Arrival]:
    return Arrival.objects.filter(pk=arrival_id)


def _read_and_admit(
    competition: Competition, student: Student, user: User, upload: Upload, arrival: Arrival
) -> Admitted:
    holdout = public_facts.get_holdout(competition)
    predictions = uploads.read_upload(competition, holdout, student, upload.data)
    check = None
    if upload.ask_first:
        uploads.require_no_slip(predictions)
        check = uploads.describe_upload(competition, holdout, predictions)
    screened = upload_screening.screen_upload(competition, student, user, upload, predictions.habits)
    draft = _store(competition, student, upload, predictions)
    try:
        with transaction.atomic():
            admitted = _admit(draft, holdout, upload, screened)
            _forget(arrival.pk)
    except Refusal:  # after any other error the commit may have gone through, so the files stay
        _discard(draft.file_key, draft.predictions_key)
        raise
    if not admitted.is_new:
        _discard(draft.file_key, draft.predictions_key)
    return replace(admitted, check=check)


def _store(
    competition: Competition, student: Student, upload: Upload, predictions: Predictions
) -> Submission:
    """Write the files, and return their row unsaved: no row may point at a file that is not there."""
    kind, earlier = competition.scoring.kind, competition.submissions
    digest = arrays.digest_among(predictions.values, kind, earlier, "digest")
    file_key = files.put("uploads", upload.data)
    try:
        predictions_key = files.put_array("predictions", predictions.values)
    except StoreUnavailable:
        _discard(file_key)
        raise
    return Submission(
        competition=competition,
        sender=student,
        received_at=upload.received_at,
        file_name=wording.one_line(upload.file_name, 200),
        message=wording.one_line(upload.message, 500),
        notes=[*predictions.warnings, *predictions.notes],
        stored_bytes=len(upload.data) + predictions.values.nbytes,
        file_key=file_key,
        predictions_key=predictions_key,
        digest=digest,
    )


def _discard(*keys: str) -> None:
    with suppress(StoreUnavailable):  # a stray file must not change the answer
        files.delete(*keys)


def _admit(
    draft: Submission, holdout: Holdout, upload: Upload, screened: upload_screening.Screening
) -> Admitted:
    if screened.may_hold:  # so as not to race another account in the browser
        locks.lock_competition(Competition(pk=draft.competition_id))
    pool = locks.lock_and_load_pool(draft.competition, draft.sender)  # a reveal holds this lock too
    competition, entrant, members = pool.competition, pool.entrant, pool.members
    draft.kind, draft.entrant = _welcome(competition, entrant, draft.sender, upload), entrant
    if _is_replaced(holdout, competition, entrant.ladder):
        raise conflict("solution_replaced", "The test set was replaced just now. Submit your file again.")

    room = uploads.get_storage_cap(competition, holdout, pool.people)
    if draft.kind == Submission.Kind.FINAL_ENTRY:
        return _keep_as_final(competition, draft, members, upload, room)
    if earlier := _sent_before(draft, members, lambda earlier: earlier.status in Submission.COUNTED):
        return Admitted(earlier, is_new=False)

    left = get_quota(competition, entrant, draft.received_at, pool.people)
    is_spent = not (left.remaining or competition.revealed_at)
    if is_spent and graded_files.has_only_short_files(competition, entrant):
        draft.kind = Submission.Kind.FINAL_ENTRY  # rather than leave them with nothing to grade
        return _keep_as_final(competition, draft, members, upload, room)
    _require_slot(competition, entrant, draft.sender, left)
    draft.grant_id = None if left.regular else left.grants[0]
    _insert(draft, members, room)
    screened.admitted(competition, draft, left)
    background_work.wake_scorer(entrant.pk)
    return Admitted(draft, is_new=True)


def _is_replaced(read_on: Holdout, competition: Competition, ladder: Ladder) -> bool:
    if competition.rows_added_at:  # a ladder that has yet to move takes the longer files too
        return public_facts.get_holdout(competition).layout_key != read_on.layout_key
    return ladder.holdout_id != read_on.pk and ladder.holdout.layout_key != read_on.layout_key


def _keep_as_final(
    competition: Competition, draft: Submission, members: list[int], upload: Upload, room: StorageCap
) -> Admitted:
    """A final entry costs no slot, and no worker sees it."""
    finalist = finalists.get_finalist(competition, draft.entrant)
    draft.was_late = deadlines.is_past(competition, draft.entrant, draft.sender, draft.received_at)

    def is_alike(earlier: Submission) -> bool:
        # Resending an old file must not be a late pick with no late mark.
        is_as_late = deadlines.is_late(competition, finalist, earlier) == draft.was_late
        return earlier.status != Submission.Status.FAILED and is_as_late

    earlier = _sent_before(draft, members, is_alike)
    if earlier is None:
        draft.status = Submission.Status.UNSCORED
        _insert(draft, members, room)
    picks.include_final_entry(
        competition, draft.entrant, earlier or draft, replace=upload.replace, ask=upload.ask_which
    )
    return Admitted(earlier or draft, is_new=earlier is None)


def _insert(draft: Submission, members: list[int], room: StorageCap) -> None:
    room.require(draft)
    insert(draft)
    insert(*(Charge(student_id=member, submission=draft) for member in members))


def _sent_before(
    draft: Submission, members: list[int], counts: Callable[[Submission], bool]
) -> Submission | None:
    """The entrant's earlier upload of the same predictions."""
    return next(filter(counts, _with_digest(draft.competition, members, draft.digest)), None)


@compiled
def _with_digest(competition: Competition, members: list[int], digest: str) -> QuerySet[Submission]:
    return pools.list_submissions(competition, members).filter(digest=digest).order_by("pk")
