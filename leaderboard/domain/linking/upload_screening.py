"""What joining and admission ask of linking. It is all done at once, so that no account outruns the review."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.utils import timezone

from leaderboard.domain.core.request_origins import Client, hash_value
from leaderboard.domain.core.submission_limit import Quota
from leaderboard.domain.linking import certain_links, client_signals, email_aliases, holds, links, pooling
from leaderboard.domain.linking.link_states import list_same_mailbox
from leaderboard.domain.linking.shared_browsers import Attempt
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.models import (
    BrowserCharge,
    Competition,
    Desk,
    Entrant,
    Grant,
    ReviewQueueEntry,
    Student,
    Submission,
    UploadSummary,
    User,
)
from leaderboard.models.bulk import insert_each, update_each
from leaderboard.models.compiled_queries import insert


@dataclass(frozen=True)
class Screening:
    """What is known of an upload before its admission."""

    habits: str
    attempt: Attempt
    has_twins: bool

    @property
    def may_hold(self) -> bool:
        """Then the admission must hold the competition's lock, since it counts across pools."""
        return self.attempt.seat.is_shared or self.has_twins

    def admitted(self, competition: Competition, submission: Submission, before: Quota) -> None:
        """Call in the admission's transaction. It may put the submission on hold."""
        if competition.revealed_at:
            return
        slots = {"took_first_slot": not before.used, "took_last_slot": before.remaining == 1}
        insert(UploadSummary(submission=submission, competition=competition, habits=self.habits, **slots))
        if (seat := self.attempt.seat).browser:
            BrowserCharge.objects.create(
                submission=submission,
                browser=seat.browser,
                is_remote=seat.is_remote,
                layout=self.attempt.layout,
            )
        if self.may_hold:
            holds.hold_if_over_limit(competition, submission, self.attempt)
        else:
            submission.waits_behind_a_hold = False  # saves almost every upload a query


def screen_upload(
    competition: Competition, student: Student, user: User, upload: Upload, habits: dict[str, str]
) -> Screening:
    """Call before the admission's transaction, since it may change the sender's pool."""
    seat = client_signals.record_client(user, upload.client, upload.received_at)
    certain_links.pool_same_mailbox(competition, student, user)
    # The digits follow from the predictions, which must have no say in what a classmate can observe.
    layout = hash_value("layout", json.dumps(habits | {"digits": ""}, sort_keys=True))
    return Screening(
        habits=hash_value("habits", json.dumps(habits, sort_keys=True)),
        attempt=Attempt(student.pk, user.pk, upload.received_at, seat, layout),
        has_twins=bool(list_same_mailbox(competition, student.pk)),
    )


def get_hold_warning(
    competition: Competition, entrant: Entrant, student: Student, client: Client, left: Quota
) -> str:
    """What to tell someone whose slots are not what they seem. Empty for almost everyone."""
    if competition.revealed_at or entrant.excluded_at or not left.remaining:
        return ""
    if holds.list_held(competition).filter(sender=student).exists():
        return "A submission of yours is on hold, and your next one would wait behind it."
    now, user = timezone.now(), student.user
    assert user is not None
    attempt = Attempt(student.pk, user.pk, now, client_signals.find_origin(user, client, now))
    if not (attempt.seat.is_shared or list_same_mailbox(competition, student.pk)):
        return ""
    grant = None if left.regular else Grant.objects.get(pk=left.grants[0])
    sharing = holds.preview_hold(competition, entrant, attempt, grant)
    if sharing is None:
        return ""
    other = "uses this browser" if sharing.browser else "is linked with yours"
    return (
        f"Your next submission may be put on hold: together with another account that {other}, you have reached "
        "one person's limit. It would be saved, count as on time, and wait for an organizer."
    )


def screen_new_students(students_in: Mapping[Competition, Collection[Student]]) -> None:
    """Call when students join a course's competitions, or get an account, holding those competitions' locks."""
    Desk.objects.bulk_create([Desk(competition=each) for each in students_in], ignore_conflicts=True)
    accounts = {
        student: student.user for students in students_in.values() for student in students if student.user
    }
    for student, account in accounts.items():
        student.mailbox, student.was_confirmed = email_aliases.hash_mailbox(account.email), None
    keys = [student.mailbox for student in accounts]
    noted = set(Student.objects.filter(mailbox__in=keys, was_confirmed=None).values_list("pk", "mailbox"))
    changed = {each.pk: each.mailbox for each in accounts if (each.pk, each.mailbox) not in noted}
    update_each(Student, "mailbox", changed, was_confirmed=None)
    insert_each(
        ReviewQueueEntry(),
        ["competition_id", "student_id"],
        ([where.pk, each.pk] for where, students in students_in.items() for each in students if each.user_id),
        unique=["competition_id", "student_id"],
        update=["has_changed"],
    )
    alike = Student.objects.filter(course__in={each.course_id for each in students_in}, mailbox__in=keys)
    students_at = Counter(alike.values_list("mailbox", flat=True))
    on_hold = Submission.objects.filter(competition__in=students_in, status=Submission.Status.ON_HOLD)
    with_holds = set(on_hold.values_list("competition", flat=True))
    for competition, students in students_in.items():
        for student in students:
            if student in accounts and students_at[student.mailbox] > 1:
                certain_links.pool_same_mailbox(competition, student, accounts[student])
        if competition.pk in with_holds or links.has_link_outside_pool(
            competition, [each.pk for each in students]
        ):
            pooling.update_pools(competition)
