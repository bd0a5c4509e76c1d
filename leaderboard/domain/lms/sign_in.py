"""Letting in whoever a launch names: their account, and their place or their role."""

from dataclasses import dataclass

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks, mail
from leaderboard.domain.core.errors import conflict, forbidden
from leaderboard.domain.lms import (
    class_lists,
    course_connections,
    drop_students,
    identities,
    members,
    roster_updates,
    staff_roles,
)
from leaderboard.domain.lms.launches import Launch
from leaderboard.domain.lms.lti_messages import STAFF, Person, Role
from leaderboard.domain.people import roster, staff, student_merging
from leaderboard.models import LmsCourse, LmsMember, LmsPlatform, Student, User


@dataclass(frozen=True)
class PossibleAccount:
    """They may have an account here already, and only signing in to it shows that."""

    may_join: bool  # the account that is signed in
    may_go_on: bool  # without it; or else staff must say which place is theirs
    is_for_administrator: bool = False  # either answer puts them on the staff


def resolve_account(
    launch: Launch, present: User | None, *, join: bool = False, go_on: bool = False
) -> User | PossibleAccount:
    """The account to sign in to. `present` is signed in now; `join` and `go_on` answer an earlier doubt."""
    person, platform, connection = launch.message.person, launch.platform, launch.find_connection()
    if connection is None and person.role is not Role.ORGANIZER:
        raise conflict(
            "not_connected", "This course is not set up here yet. Its instructor has to open this link first."
        )
    if connection:
        course_connections.update_from_launch(connection, launch)
    account = identities.find_account(platform, person.subject)
    may_join = _may_join(platform, person, account, present)
    is_unsure = may_join or _may_have_another(person, account, is_setting_up=connection is None)
    if connection and person.role not in STAFF:
        if account and staff_roles.is_still_staff(connection, launch.message, account):
            return account
        member = _require_student(connection, launch)
        if account and not is_unsure and _is_settled(member, person, account):
            return account
        doubt = PossibleAccount(may_join, may_go_on=True) if is_unsure else None
        return _seat(connection, person, present, doubt, join=join, go_on=go_on)
    is_for_administrator = connection is not None and staff_roles.needs_asking(connection, person)
    with transaction.atomic():
        if join and may_join and present:
            _join(platform, person, present)
        elif (is_unsure or is_for_administrator) and not go_on:
            return PossibleAccount(may_join, may_go_on=True, is_for_administrator=is_for_administrator)
        return (
            staff_roles.admit_staff(connection, person)
            if connection
            else identities.get_or_create_account(platform, person)
        )


def _may_join(platform: LmsPlatform, person: Person, account: User | None, present: User | None) -> bool:
    """Until the LMS opens an account of their own, the one that is signed in may be it."""
    if present is None or (account and mail.is_real_address(account.email)):
        return False
    return mail.is_real_address(present.email) and not identities.is_someone_elses(platform, person, present)


def _may_have_another(person: Person, account: User | None, *, is_setting_up: bool) -> bool:
    """This is asked once, before they first sign in from the LMS."""
    if account and (mail.is_real_address(account.email) or accounts.is_in_use(account)):
        return False
    return is_setting_up or bool(person.email and accounts.is_in_use(accounts.find_account(person.email)))


def _join(platform: LmsPlatform, person: Person, account: User) -> None:
    """Nothing can open the account that the LMS made after this, so all that it has goes along."""
    former = identities.find_account(platform, person.subject)
    identities.link_account(platform, person, account)
    if former is None or mail.is_real_address(former.email):
        return
    for student in former.students.current().filter(
        course__staff__user=account, course__staff__ended_at=None
    ):
        if not student_merging.has_taken_part(student):  # a class list took them for a student
            roster.drop(student, by=account)
    roster_updates.move_to_account(list(former.students.order_by("course")), account)
    staff_roles.move_to_account(former, account)
    former.tokens.update(user=account)
    accounts.rename(former, "")  # or it would outlast their erasure


def _require_student(connection: LmsCourse, launch: Launch) -> LmsMember | None:
    """Returns what was known of them before this launch."""
    person = launch.message.person
    if person.role is Role.NONE:
        raise forbidden(
            "In the LMS, you are not a student, an assistant or an instructor of this course. "
            "Observers, designers and test students cannot sign in here."
        )
    member = connection.members.filter(subject=person.subject).select_related("student").first()
    if not (member and member.is_listed):
        class_lists.read_soon(connection)
    if member and member.role == Role.ORGANIZER and launch.message.is_moodle:
        raise forbidden(
            "Moodle's class list has you as a teacher of this course, so you cannot join as a student. If you have "
            "switched to a student's role there, switch back. If you are a student now, try again in two minutes."
        )
    return member


def _is_settled(member: LmsMember | None, person: Person, account: User) -> bool:
    """As at most launches, which then take no lock."""
    if not (member and member.student) or member.student.dropped_at or (person.name and not account.name):
        return False
    return member.student.user_id == account.pk and not members.update_details(member, person)


@transaction.atomic
def _seat(
    connection: LmsCourse,
    person: Person,
    present: User | None,
    doubt: PossibleAccount | None,
    *,
    join: bool,
    go_on: bool,
) -> User | PossibleAccount:
    platform, course = connection.platform, connection.course
    locks.lock_new_accounts()
    locks.lock_course(course)
    own = connection.members.filter(subject=person.subject)
    member, account = (
        members.save_member(connection, person),
        identities.find_account(platform, person.subject),
    )
    drop_students.restore_dropped(connection, own, by=None)
    student = member.student
    if student is None:
        index = members.Index(connection)
        found = index.find(member)
        student = found.student
        if found.alike:
            free = (each for each in found.alike if each.pk not in index.taken)
            student = next((each for each in free if present and each.user == present), None)
            if not (student and join):
                return PossibleAccount(may_join=student is not None, may_go_on=False)
    if student and student.dropped_at:
        raise forbidden("You are no longer on this course's roster. Ask its organizer.", "dropped")
    if student and accounts.is_in_use(student.user) and student.user != account:
        doubt = PossibleAccount(may_join=student.user == present, may_go_on=True)
    joins = join and doubt and doubt.may_join
    if doubt and not (joins or go_on):
        return doubt
    if student and not student.is_erased:
        members.match_student(member, student)
    if joins and present:
        _join(platform, person, present)
    account = identities.get_or_create_account(platform, person)
    if joins and staff.list_current(course).filter(user=account).exists():
        return account
    member.refresh_from_db()
    _give_place(member, student, account)
    roster_updates.update_details(connection, own)
    return account


def _give_place(member: LmsMember, erased: Student | None, account: User) -> None:
    if (student := member.student) is None:
        members.add_students(member.connection, {member: erased}, by=account)
    elif student.user != account:
        audit.record(student.course, account, "claim", "{student} took their place from the LMS.", student)
        roster_updates.move_to_account([student], account)
