"""Which account is a student's. Their work hangs on the student, so it stays where it is."""

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.people import assigned_teams, merging, participations
from leaderboard.models import Student, User


@transaction.atomic
def set_account(student: Student, account: User | None) -> None:
    """If the account has joined the course by itself, the two records become one."""
    course = student.course
    locks.course_row(course)
    student.refresh_from_db()
    if account and (other := course.students.filter(user=account).exclude(pk=student.pk).first()):
        if other.is_listed:
            raise conflict("place_taken", "A place belongs to one account, and an account has one place.")
        merging.merge_students(student, other)
    student.user = account
    student.save(update_fields=["user"])
    participations.follow(student)
    if account and other:
        for competition in locks.competitions_of(course):
            assigned_teams.add_newcomers(competition, [student])


@transaction.atomic
def claim(student: Student, account: User) -> None:
    """For an account that has shown that a place which no other holds is its own."""
    locks.course_row(student.course)
    student.refresh_from_db(fields=["user"])
    if student.user_id not in (None, account.pk):
        raise conflict("place_taken", "A place belongs to one account, and an account has one place.")
    set_account(student, account)


@transaction.atomic
def give(student: Student, address: str, *, by: User | None) -> User:
    """On an organizer's word, an account that joined by itself is this student's."""
    course = student.course
    locks.course_row(course)
    student.refresh_from_db()
    account = accounts.find(address)
    joined = course.students.filter(user=account).first() if account else None
    if not (account and joined) or course.staff.filter(user=account, ended_at=None).exists():
        raise Refusal("unknown_person", f"No student has joined this {course.noun} as {address}.")
    if student.dropped_at or joined.is_listed:
        raise conflict(
            "place_taken", "A place that is dropped, or an account that has one, cannot be joined."
        )
    set_account(student, account)
    template = "Gave the place of {student} to the account {account}."
    audit.record(course, by, "claim", template, student, account)
    return account


def take_away(student: Student) -> Student:
    """From an account that is someone else's. Returns the dropped student that it leaves as, with its work."""
    account = student.user
    assert account is not None
    is_free = not student.course.roster.filter(email=account.email).exists()
    address = account.email if is_free else f"former-{account.pk}@{accounts.NO_ADDRESS}"
    accounts.remove_address(account, student.email)
    left = merging.split_off_account(student, address)
    for each in (left, student):
        participations.follow(each)
    return left
