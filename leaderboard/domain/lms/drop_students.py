"""Dropping the students whom an LMS no longer lists, and bringing back those whom it lists again."""

from collections.abc import Sequence

from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.accounts import sessions
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.changes import Change, describe_students
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.lms import lti_messages
from leaderboard.domain.people import roster, staff
from leaderboard.models import LmsCourse, LmsMember, Student, User

# More drops at once than both of these may mean an incomplete list, or the end of the term.
FEW_DROPS, FEW_DROPS_SHARE = 2, 0.1


def find_leavers(connection: LmsCourse) -> QuerySet[LmsMember]:
    """Those who are on the roster, and whom the LMS no longer lists as students."""
    gone = connection.members.filter(is_listed=False, has_left=False, student__dropped_at=None)
    return gone.exclude(student=None).select_related("student").order_by("name", "pk")


def drop_few(connection: LmsCourse, *, by: User | None) -> int:
    leavers = list(find_leavers(connection))
    teachers = [each for each in leavers if each.role in lti_messages.STAFF]
    few = max(FEW_DROPS, FEW_DROPS_SHARE * connection.course.roster.current().count())
    drops = leavers if len(leavers) - len(teachers) <= few else teachers
    _drop(connection, drops, by)
    return len(drops)


def _drop(connection: LmsCourse, leavers: Sequence[LmsMember], by: User | None) -> None:
    students = [each.student for each in leavers if each.student]
    for student in students:
        roster.drop(student, by=by)
    connection.members.filter(student__in=students).update(has_left=True)
    serving = staff.list_current(connection.course).values("user")
    sessions.end_all(User.objects.filter(students__in=students).exclude(pk__in=serving))


def plan_leavers(connection: LmsCourse, *, drop: bool, by: User | None) -> Change[str]:
    """Drop them, or keep them. Either way, the next list does not ask again."""
    leavers = list(find_leavers(connection))
    if not leavers:
        raise conflict("nobody", "Nobody is waiting to be dropped.")
    students = [each.student for each in leavers if each.student]

    def apply() -> str:
        locks.lock_course_and_competitions(connection.course)
        if list(find_leavers(connection)) != leavers:
            raise conflict("roster_changed", "The class list has just changed. Look at it again.")
        if drop:
            _drop(connection, leavers, by)
        else:
            find_leavers(connection).update(has_left=True)
            template = "Kept {students} on the roster, though the LMS no longer lists them."
            audit.record(connection.course, by, "keep_leavers", template, students)
        return f"{'Dropped' if drop else 'Kept'} {wording.count(len(students), 'student')}."

    effects = describe_students(
        "This drops {}" if drop else "This keeps {} on the roster",
        {roster.describe_person(each): "" for each in students},
    )
    if drop:
        effects.append(
            "They are signed out and leave the leaderboard. Nothing is deleted, and you can undo it."
        )
    return Change(effects, apply, [each.pk for each in leavers])


def restore_dropped(connection: LmsCourse, among: QuerySet[LmsMember], *, by: User | None) -> int:
    """Undo the drops that a class list made, of those who are in the class again. Returns how many."""
    back = among.filter(is_listed=True, has_left=True)
    dropped = Student.objects.dropped().filter(lms_member__in=back)
    students = list(dropped.exclude(user__in=connection.course.staff.values("user")))
    for student in students:
        roster.restore(student, by=by)
    back.update(has_left=False)
    return len(students)
