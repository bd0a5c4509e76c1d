"""Putting what an LMS says of its students on the roster. The caller holds the course's lock."""

from collections.abc import Sequence

from django.db.models import QuerySet

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.lms import members
from leaderboard.domain.people import (
    assigned_teams,
    sections,
    staff,
    student_accounts,
    student_merging,
)
from leaderboard.models import LmsCourse, LmsMember, Student, User
from leaderboard.models.bulk import save_each


def add_missing(connection: LmsCourse, *, by: User | None) -> int:
    """Give a place to each listed student who is like nobody on the roster. Returns how many."""
    unplaced = list(members.find_off_roster(connection))
    if not unplaced:
        return 0
    index = members.Index(connection)
    # Someone whom the LMS does not name could be any of these.
    has_free_places = connection.course.roster.current().filter(lms_member=None).exists()
    new: dict[LmsMember, Student | None] = {}
    for member in unplaced:
        found = index.find(member)
        if erased := index.find_erased(member.subject, member.email):
            new[member] = None if erased in new.values() else erased
        elif not (found.student or found.alike) and (member.name or member.email or not has_free_places):
            new[member] = None
    members.add_students(connection, new, by=by)
    return len(new)


def update_details(connection: LmsCourse, among: QuerySet[LmsMember]) -> None:
    """Fill in what their places lack. A name or a section follows the LMS, until staff give it another."""
    course = connection.course
    placed = among.filter(student__is_listed=True).select_related("student")
    _replace_stand_ins(
        connection, placed.exclude(email="").filter(student__email__endswith=accounts.NO_ADDRESS)
    )
    taken_ids, current = members.list_ids(course), course.roster.current().values_list("pk", "section")
    moves = {pk: sections.Move(section, section) for pk, section in current}
    students, changed = [], []
    for member in placed:
        student = member.student
        assert student is not None
        before = (student.name, student.section, student.identifiers)
        given = (member.name_given, member.section_given)
        if member.name and student.name in ("", member.name, member.name_given):
            student.name = member.name_given = member.name
        if member.section and student.section in ("", member.section, member.section_given):
            student.section = member.section_given = member.section
        members.add_ids(student, member, taken_ids)
        if before != (student.name, student.section, student.identifiers):
            students.append(student)
        if given != (member.name_given, member.section_given):
            changed.append(member)
        if student.pk in moves:
            moves[student.pk] = sections.Move(before[1], student.section)
    save_each(students, ["name", "section", "identifiers"])
    save_each(changed, ["name_given", "section_given"])
    if students:
        sections.plan_reassign_assistants(staff.list_current(course), list(moves.values()), by=None).work()
        audit.record(course, None, "amend_place", "Took details of {students} from the LMS.", students)


def _replace_stand_ins(connection: LmsCourse, among: QuerySet[LmsMember]) -> None:
    """The LMS has begun to share addresses, which may show that a roster had these students all along."""
    if not among:
        return
    index = members.Index(connection)
    for member in among:
        student, twin = member.student, index.find_by_details(member).student
        assert student is not None
        if twin and not (accounts.is_in_use(twin.user) or student_merging.has_taken_part(twin)):
            index.taken.add(twin.pk)
            _merge_places(student, twin, student.user)
        elif not connection.course.roster.filter(email=member.email).exists():
            student.email = member.email
            student.save(update_fields=["email"])
            audit.record(
                connection.course, None, "amend_place", "Took the address of {student} from the LMS.", student
            )


def move_to_account(students: Sequence[Student], account: User) -> None:
    """For someone who has shown that both accounts are theirs. In each course they end up as one student."""
    for student in students:
        locks.lock_course_and_competitions(student.course)
        other = student.course.students.filter(user=account).exclude(pk=student.pk).first()
        if other and other.is_listed:
            _merge_places(student, other, account)
        else:
            student_accounts.set_account(student, account)


def _merge_places(from_lms: Student, other: Student, account: User | None) -> None:
    """The one that staff made has the roster's details and team, so it stays unless it was dropped."""
    if from_lms.is_listed and LmsMember.objects.filter(student=other).exists():
        raise conflict(
            "place_taken", f"{other.email} is matched to someone else in the LMS. Ask your instructor."
        )
    kept, gone = (from_lms, other) if other.dropped_at else (other, from_lms)
    student_merging.merge_students({gone: kept})
    student_accounts.set_account(kept, account)
    for competition in locks.lock_course_and_competitions(kept.course):
        assigned_teams.add_newcomers(competition, [kept])
