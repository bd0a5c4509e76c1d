"""Letting in whoever a launch names: their account, and their place or their role."""

from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.errors import Refusal, conflict, forbidden
from leaderboard.domain.lms import connections, identities, members
from leaderboard.domain.lms.launches import Launch
from leaderboard.domain.lms.messages import Person, Role
from leaderboard.domain.people import staff, student_accounts
from leaderboard.models import LmsCourse, LmsMember, StaffRole, Student, User

_STAFF = (Role.ORGANIZER, Role.ASSISTANT)


@dataclass(frozen=True)
class Doubt:
    """They may have an account here already, and only signing in to it shows that."""

    may_join: bool  # the account that is signed in
    may_go_on: bool  # without it; or else staff must say which place is theirs


def enter(launch: Launch, present: User | None, *, join: bool = False, go_on: bool = False) -> User | Doubt:
    """The account to sign in to. `present` is signed in now; `join` and `go_on` answer an earlier doubt."""
    person, connection = launch.message.person, launch.find_connection()
    account = identities.find(launch.platform, person.subject)
    if connection is None and person.role is not Role.ORGANIZER:
        raise conflict(
            "not_connected", "This course is not set up here yet. Its instructor has to open this link first."
        )
    if connection:
        connections.learn(connection, launch)
    if connection and person.role not in _STAFF:
        if account and _is_still_staff(connection, person, account):
            return account
        member = _require_student(connection, person)
        if account and member.student and member.student.user_id == account.pk:
            _require_current(member.student)
            return account
        return _seat(member, person, present, join=join, go_on=go_on)
    if join and present:
        identities.join(launch.platform, person, present)
    elif not go_on and _may_have_another(person, account, present, is_setting_up=connection is None):
        return Doubt(may_join=present is not None, may_go_on=True)
    return admit_staff(connection, person) if connection else identities.account_for(launch.platform, person)


def _may_have_another(
    person: Person, account: User | None, present: User | None, *, is_setting_up: bool
) -> bool:
    if account:
        return is_setting_up and present not in (None, account)
    return is_setting_up or bool(
        present or (person.email and accounts.is_in_use(accounts.find(person.email)))
    )


@transaction.atomic
def admit_staff(connection: LmsCourse, person: Person) -> User:
    """A role is given when the LMS first names it or changes it. In between, what organizers do here stands."""
    account = identities.account_for(connection.platform, person)
    locks.course_row(connection.course)
    member = _member(connection, person)
    is_staff = staff.current(connection.course).filter(user=account).exists()
    if member.role != person.role and (member.role or not is_staff):
        staff.appoint(connection.course, account, StaffRole.Role(person.role), by=None)
    member.role = person.role
    member.save(update_fields=["role"])
    return account


def _member(connection: LmsCourse, person: Person) -> LmsMember:
    member, _ = connection.members.get_or_create(subject=person.subject)
    if members.describe(member, person):
        member.save(update_fields=["name", "email", "ids", "is_listed"])
    return member


def _require_student(connection: LmsCourse, person: Person) -> LmsMember:
    if person.role is Role.NONE:
        raise forbidden(
            "The LMS names you as neither a student, an assistant nor an instructor of this course. "
            "Observers, designers and its test student get no place here."
        )
    return _member(connection, person)


def _is_still_staff(connection: LmsCourse, person: Person, account: User) -> bool:
    """A role that the LMS gave ends when it takes it away. One that organizers gave does not."""
    course = connection.course
    if not course.staff.filter(user=account).exists():
        return False
    with transaction.atomic():
        locks.course_row(course)
        held = staff.current(course).filter(user=account)
        if connection.members.filter(subject=person.subject, role__in=_STAFF).update(role=person.role):
            for role in held.all():
                with suppress(Refusal), transaction.atomic():  # the last organizer stays
                    staff.dismiss(role, by=None)
        if held.exists():
            return True
    if not course.roster.filter(user=account).exists():
        raise forbidden(
            "The LMS no longer names you as this course's staff, and former staff get no place on the roster. "
            "If you have switched to a student's role there, switch back."
        )
    return False


@transaction.atomic
def _seat(
    member: LmsMember, person: Person, present: User | None, *, join: bool, go_on: bool
) -> User | Doubt:
    connection, platform = member.connection, member.connection.platform
    locks.new_accounts()
    locks.course_row(connection.course)
    member.refresh_from_db()
    student = member.student
    if student is None:
        index = members.Index(connection)
        found = index.find(member)
        student = found.student
        if found.alike:
            free = (each for each in found.alike if each.pk not in index.taken)
            student = next((each for each in free if present and each.user == present), None)
            if not (student and join):
                return Doubt(may_join=student is not None, may_go_on=False)
    if student:
        _require_current(student)
        holder = student.user
        if holder and accounts.is_in_use(holder) and holder != identities.find(platform, person.subject):
            if join and holder == present:
                identities.join(platform, person, holder)
            elif not go_on:
                return Doubt(may_join=holder == present, may_go_on=True)
    account = identities.account_for(platform, person)
    if student is None or student.is_erased:
        student = members.new_place(member, student, by=account)
    elif student.user != account:
        audit.record(connection.course, account, "claim", "{student} took their place from the LMS.", student)
    members.bind(member, student)
    student_accounts.set_account(student, account)
    return account


def _require_current(student: Student) -> None:
    if student.dropped_at:
        raise forbidden("You are no longer on this course's roster. Ask its organizer.", "dropped")
