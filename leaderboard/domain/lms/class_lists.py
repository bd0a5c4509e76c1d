"""Reading an LMS's class list (Names and Roles), and keeping the roster in line with it."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from pylti1p3.names_roles import NamesRolesProvisioningService

from leaderboard.celery import CLASS_LIST_TASK
from leaderboard.domain.core import background_work, locks
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.lms import drop_students, http_requests, lti_messages, members, roster_updates
from leaderboard.domain.lms.lti_messages import Person, Role
from leaderboard.models import Competition, Course, LmsCourse, LmsMember, LmsPlatform, Student, User
from leaderboard.models.bulk import save_each
from leaderboard.tables.limits import MAX_ROSTER_ROWS

MAX_PAGES = 1000
READ_EVERY = timedelta(days=1)
SOON = timedelta(minutes=1)  # so a class that comes in at once costs the LMS one reading
LONGEST_READ = timedelta(minutes=10)
READ_AFTER_TERM = timedelta(days=30)


def _due() -> QuerySet[LmsCourse]:
    competitions = Competition.objects.filter(course=OuterRef("course"))
    recent = competitions.filter(Q(revealed_at=None) | Q(revealed_at__gt=timezone.now() - READ_AFTER_TERM))
    running = LmsCourse.objects.filter(Exists(recent) | ~Exists(competitions))
    return running.exclude(members_url="").filter(background_work.match_unclaimed("list_due_at"))


def wake_reader() -> None:
    if _due().exists():
        background_work.wake(CLASS_LIST_TASK, expires=settings.SWEEP_SECONDS)


def read_soon(connection: LmsCourse) -> None:
    soon = timezone.now() + SOON
    LmsCourse.objects.filter(pk=connection.pk, list_due_at__gt=soon).update(list_due_at=soon)


def read_due() -> None:
    """One list, and then other background work gets a turn."""
    connection = _due().select_related("course", "platform").order_by("list_due_at").first()
    if connection is None:
        return
    row = LmsCourse.objects.filter(pk=connection.pk)
    if background_work.claim(row, LONGEST_READ, column="list_due_at"):
        try:
            read_class_list(connection, by=None)
        except Refusal as refusal:
            wait = min(SOON * 2 ** min(connection.list_failures, 20), READ_EVERY)
            row.update(
                list_due_at=timezone.now() + wait,
                list_failures=connection.list_failures + 1,
                list_failure=refusal.detail[:300],
            )
    wake_reader()


def read_class_list(connection: LmsCourse, *, by: User | None) -> str:
    """Follow the whole list, or change nothing. Returns what was done."""
    if not connection.members_url:
        raise conflict(
            "no_list",
            "The LMS has not offered its class list. Save a link to Ladderboard in the course there, and open it. "
            "If that does not help, switch on the tool's Names and Roles service.",
        )
    # Whoever launches while the list is on its way may have enrolled after it was made.
    were_listed = set(connection.members.filter(is_listed=True).values_list("subject", flat=True))
    listed = fetch_members(connection.platform, connection.members_url, connection.context)
    if not any(each.role is Role.STUDENT for each in listed):
        raise conflict("empty_list", "The LMS listed no students, so nothing has changed.")
    with transaction.atomic():
        locks.lock_new_accounts()
        locks.lock_course_and_competitions(connection.course)
        named = _save_members(connection, listed, were_listed, with_erased=by is not None)
        members.match_students(connection, named)
        added = roster_updates.add_missing(connection, by=by)
        roster_updates.update_details(connection, connection.members.filter(is_listed=True))
        returned = drop_students.restore_dropped(connection, connection.members.all(), by=by)
        dropped = drop_students.drop_few(connection, by=by)
        now = timezone.now()
        LmsCourse.objects.filter(pk=connection.pk).update(
            listed_at=now, list_due_at=now + READ_EVERY, list_failures=0, list_failure=""
        )
    return f"Read the class list: {added:,} added, {returned:,} brought back, {dropped:,} dropped."


def fetch_members(platform: LmsPlatform, members_url: str, context: str) -> list[Person]:
    people: list[Person] = []
    seen: set[str] = set()
    url: str | None = members_url
    with http_requests.connect(platform) as connector:
        service = NamesRolesProvisioningService(connector, {"context_memberships_url": members_url})
        while url:
            if url in seen or len(seen) == MAX_PAGES or len(people) > MAX_ROSTER_ROWS:
                raise http_requests.RequestFailed(
                    "The LMS's class list does not end, so nothing has changed."
                )
            seen.add(url)
            page = service.get_nrps_data(url)
            if str(page["body"].get("context", {}).get("id", context)) != context:
                raise http_requests.RequestFailed(
                    "The LMS sent another course's class list, so nothing has changed."
                )
            people += map(lti_messages.parse_member, page["body"]["members"])
            url = page["next_page_url"]
    return people


def _save_members(
    connection: LmsCourse, listed: Sequence[Person], were_listed: set[str], *, with_erased: bool
) -> list[LmsMember]:
    """Returns those whom the list names. It takes an organizer, or their own launch, to undo someone's erasure."""
    people = {each.subject: each for each in listed if each.role is not Role.NONE}
    known = {member.subject: member for member in connection.members.all()}
    new = [person for subject, person in people.items() if subject not in known]
    if new and not with_erased:
        index = members.Index(connection)
        new = [person for person in new if not index.find_erased(person.subject, person.email)]
    known |= {each.subject: LmsMember(connection=connection, subject=each.subject) for each in new}
    named = [member for subject, member in known.items() if subject in people]
    save_each(
        [each for each in named if members.update_details(each, people[each.subject])], members.DESCRIBED
    )
    connection.members.filter(subject__in=were_listed - people.keys()).update(is_listed=False)
    return named


def find_unlisted(connection: LmsCourse) -> QuerySet[Student]:
    """Those who were put on the roster here, and whom the LMS has never named. No list drops them."""
    return connection.course.roster.current().filter(lms_member=None).order_by("name", "email")


def count_undecided(course: Course) -> int:
    """Students on whom the class list waits for an organizer."""
    connection = getattr(course, "lms", None)
    return (
        drop_students.find_leavers(connection).count() + len(members.list_unmatched(connection))
        if connection
        else 0
    )
