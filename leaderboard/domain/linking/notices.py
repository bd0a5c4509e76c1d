"""Telling students of decisions, and taking their replies. A notice names no other account and no evidence."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import QuerySet

from leaderboard.domain.core import mail, pools
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.core.site_address import build_url
from leaderboard.domain.linking import verified_people
from leaderboard.domain.linking.notice_wording import Reader, Wording, write_notice
from leaderboard.models import Competition, Decision, Letter, Notice, Reply, Submission, User
from leaderboard.models.compiled_queries import compiled
from leaderboard.wording import one_line

MOST_REPLIES = 10
LONGEST_TEXT = 2000


class WordedNotice(NamedTuple):
    notice: Notice
    wording: Wording


def notify_students(competition: Competition, decision: Decision, student_ids: Collection[int]) -> None:
    made = Notice.objects.bulk_create(
        Notice(competition=competition, decision=decision, student_id=each) for each in set(student_ids)
    )
    mail.queue_emails(Letter(kind=Letter.Kind.NOTICE, competition=competition, notice=each) for each in made)


def write_email(letter: Letter) -> mail.Message | None:
    """It only points to the notice, so it is of no use once that has been read."""
    notice = Notice.objects.filter(letter=letter, is_read=False).first()
    account = notice.student.user if notice else None
    if not (notice and account and (address := mail.find_address(account, notice.student.course))):
        return None
    competition = notice.competition
    headline = next(
        each.wording.headline for each in list_worded(competition, account) if each.notice == notice
    )
    body = f"{headline}.\n\nRead the notice, and reply to it, at {build_url('notices', competition.slug)}\n"
    return mail.Message(address, f"{one_line(competition.title, 120)}: {headline}\n\n{body}")


def list_notices(competition: Competition, user: User) -> QuerySet[Notice]:
    own = Notice.objects.filter(student__user=user, competition=competition)
    return own.select_related("decision__undoes").order_by("-pk")


def list_worded(competition: Competition, user: User) -> list[WordedNotice]:
    """Someone's notices, newest first, each in the words that are true now."""
    if not (found := list(list_notices(competition, user).prefetch_related("replies"))):
        return []
    student = found[0].student
    entrant = pools.find_entrant(competition, student)
    statuses = set(competition.submissions.filter(sender=student).values_list("status", flat=True))
    reader = Reader(
        is_held=Submission.Status.ON_HOLD in statuses,
        has_unscored=Submission.Status.UNSCORED in statuses,
        is_pooled=entrant is not None
        and len(pools.list_student_ids(entrant.ladder_id)) > len(pools.list_member_ids(entrant)),
        is_excluded=bool(entrant and entrant.excluded_at),
        is_verified=bool(verified_people.filter_verified_students([student.pk])),
        is_revealed=bool(competition.revealed_at),
    )
    decisions = [notice.decision for notice in found]
    return [
        WordedNotice(each, write_notice(each.decision, reader, decisions[:age]))
        for age, each in enumerate(found)
    ]


def find_newest_unread(competition: Competition, user: User) -> Wording | None:
    if not _unread(competition, user):
        return None
    return next((each.wording for each in list_worded(competition, user) if not each.notice.is_read), None)


@compiled
def _unread(competition: Competition, user: User) -> QuerySet[Notice, int]:
    own = Notice.objects.filter(student__user=user, competition=competition)
    return own.filter(is_read=False).values_list("pk", flat=True)


def read_notices(competition: Competition, user: User) -> list[WordedNotice]:
    """As `list_worded`, and they hereby count as read."""
    found = list_worded(competition, user)
    if unread := [each.notice.pk for each in found if not each.notice.is_read]:
        Notice.objects.filter(pk__in=unread).update(is_read=True)
    return found


def reply(competition: Competition, user: User, notice_id: int, text: str) -> Reply:
    notice = list_notices(competition, user).filter(pk=notice_id).first()
    if notice is None:
        raise not_found("notice")
    if not (text := clean_text(text)):
        raise Refusal("empty_reply", "Write something first.")
    if notice.replies.count() >= MOST_REPLIES:
        raise conflict(
            "too_many_replies", f"You can reply to a notice {MOST_REPLIES} times. Talk to an organizer."
        )
    return notice.replies.create(text=text)


def clean_text(text: str) -> str:
    text = text.replace("\x00", "").replace("\r\n", "\n").strip()
    if len(text) > LONGEST_TEXT:
        raise Refusal("too_long", f"A message has at most {LONGEST_TEXT:,} characters.")
    return text
