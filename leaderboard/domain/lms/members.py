"""Which place on the roster is whose in the LMS. Ids decide; an address or a name only raises the question."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.lms import identities
from leaderboard.domain.lms.messages import Person
from leaderboard.domain.people import gradebook_ids, merging, participations, roster, staff, student_accounts
from leaderboard.models import LmsCourse, LmsMember, StaffRole, Student, User

_LOGIN = re.compile("login|user ?name|netid|anmeldename", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    """For a member without a place. With neither of these, they are new to the course."""

    sure: Student | None = None
    alike: tuple[Student, ...] = ()  # the likeliest first


class Index:
    """A course's places, dropped ones too, by all that could tell who is on them."""

    def __init__(self, connection: LmsCourse) -> None:
        self.platform = connection.platform
        self.students = list(connection.course.roster.select_related("user").order_by("name", "email"))
        self.taken = set(connection.members.exclude(student=None).values_list("student", flat=True))
        known = User.objects.filter(
            lms_identities__issuer=self.platform.issuer, students__course=connection.course
        )
        self.accounts = dict(known.values_list("lms_identities__subject", "pk"))
        self.by: defaultdict[tuple[str, object], list[Student]] = defaultdict(list)
        for student in self.students:
            marks = {("address", student.email), ("account", student.user_id), *_ids(student.identifiers)}
            for mark in marks | {("name", gradebook_ids.name_words(student.name))}:
                if mark[1]:
                    self.by[mark].append(student)

    def find(self, member: LmsMember) -> Finding:
        own = [
            *self.by["account", self.accounts.get(member.subject)],
            *self.by["address", identities.stand_in(self.platform, member.subject)],
        ]
        if own and own[0].pk not in self.taken:
            return Finding(own[0])
        by_id = {
            student: (kind, value)
            for kind, value in member.ids.items()
            for student in self.by[kind, value.lower()]
        }
        if len(by_id) == 1 and self._is_settled_by(*next(iter(by_id.items())), member):
            return Finding(next(iter(by_id)))
        named = [
            each
            for each in self.by["name", gradebook_ids.name_words(member.name)]
            if each.pk not in self.taken
        ]
        return Finding(alike=tuple(dict.fromkeys([*own, *by_id, *self.by["address", member.email], *named])))

    def _is_settled_by(self, student: Student, shared: tuple[str, str], member: LmsMember) -> bool:
        """Moodle lets people edit their own ID number, so that alone takes no place from someone who is using it."""
        header = "Canvas ID" if shared[0] == "canvas" else shared[0]
        is_one = gradebook_ids.is_one_person((header, shared[1]), member.name, student.name)
        is_crossed = self.by["address", member.email] not in ([], [student])
        is_firm = member.connection.is_canvas or member.email == student.email
        is_spoken_for = student.pk in self.taken or (accounts.is_in_use(student.user) and not is_firm)
        return is_one and not (is_crossed or is_spoken_for or member.was_parted)


def _ids(identifiers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for header, value in gradebook_ids.of(identifiers):
        yield (
            "canvas" if header == "Canvas ID" else "login" if _LOGIN.search(header) else "sourced",
            value.lower(),
        )


def identifiers(member: LmsMember) -> dict[str, str]:
    """Under the header that this LMS's own gradebook has for it."""
    header = "SIS User ID" if member.connection.is_canvas else "ID number"
    return {header: member.ids["sourced"]} if "sourced" in member.ids else {}


def describe(member: LmsMember, person: Person) -> bool:
    """Whether that changed anything. What the LMS leaves out this time stays as it was."""
    before = (member.name, member.email, member.ids)
    member.name, member.email = person.name or member.name, person.email or member.email
    member.ids = member.ids | person.ids
    return before != (member.name, member.email, member.ids)


def bind(member: LmsMember, student: Student | None) -> None:
    member.student = student
    member.save(update_fields=["student"])


def bind_by_ids(connection: LmsCourse) -> None:
    """So that grades reach those who never launch. Two who have one id wait for staff. The caller holds the lock."""
    index, claims = Index(connection), defaultdict[Student, list[LmsMember]](list)
    for member in connection.members.filter(student=None, is_listed=True):
        if student := index.find(member).sure:
            member.student = student
            claims[student].append(member)
    sure = [only for only, *others in claims.values() if not others]
    LmsMember.objects.bulk_update(sure, ["student"], batch_size=200)
    rivals = [each.pk for claim in claims.values() if len(claim) > 1 for each in claim]
    connection.members.filter(pk__in=rivals).update(was_parted=True)


def new_place(member: LmsMember, *, by: User | None) -> Student:
    """One that no account holds yet. The caller holds the course's lock."""
    connection = member.connection
    addresses = (member.email, identities.stand_in(connection.platform, member.subject))
    free = [each for each in addresses if each and not connection.course.roster.filter(email=each).exists()]
    if not free:
        raise conflict("has_place", "This person has a place already. Choose that one.")
    student = connection.course.students.create(
        email=free[0], name=member.name, identifiers=identifiers(member)
    )
    bind(member, student)
    audit.record(connection.course, by, "enroll", "Put {student} on the roster, from the LMS.", student)
    return student


def waiting(connection: LmsCourse) -> list[tuple[LmsMember, tuple[Student, ...]]]:
    """Students who may be someone on the roster, with those places. Staff decide."""
    unplaced = list(connection.members.filter(student=None, is_listed=True).order_by("name", "pk"))
    if not unplaced:
        return []
    index = Index(connection)
    return [(member, alike) for member in unplaced if (alike := index.find(member).alike)]


@transaction.atomic
def settle(connection: LmsCourse, choices: Mapping[LmsMember, Student | None], *, by: User | None) -> None:
    """Give each member that place or, for None, a new one. It passes to their account when they next launch."""
    locks.course_row(connection.course)
    for member, student in choices.items():
        member.refresh_from_db(fields=["student"])
        if member.student_id:
            continue
        if student is None:
            participations.follow(new_place(member, by=by))
        elif connection.members.filter(student=student).exists():
            raise conflict(
                "place_taken", f"The place of {student.email} is someone else's in the LMS. Part them first."
            )
        else:
            bind(member, student)
            template = "{student} is “{name}” in the LMS."
            audit.record(connection.course, by, "match_lms", template, student, audit.personal(member.name))


@transaction.atomic
def part(member: LmsMember, *, by: User | None) -> None:
    """Undo a match, and free the place. Someone who has taken part under it keeps that, on a place of their own."""
    connection = member.connection
    locks.competitions_of(connection.course)
    member.refresh_from_db()
    if (student := member.student) is None:
        return
    account = identities.find(connection.platform, member.subject)
    if student.email in (identities.stand_in(connection.platform, member.subject), account and account.email):
        raise conflict("own_place", "This place has this person's own address, so it is nobody else's.")
    member.student, member.was_parted = None, True
    if account and student.user == account and not merging.has_taken_part(student):
        student_accounts.set_account(student, None)
    elif account and student.user == account:
        member.student = student_accounts.take_away(student)
        roster.amend(member.student, name=member.name, section="", by=by)
        roster.restore(member.student, by=by)
    member.save(update_fields=["student", "was_parted"])
    template = "{student} is not “{name}” in the LMS."
    audit.record(connection.course, by, "part_lms", template, student, audit.personal(member.name))


@transaction.atomic
def make_assistant(member: LmsMember, *, by: User | None) -> None:
    """For someone who helps with the course, but is enrolled in the LMS as a student."""
    account = identities.find(member.connection.platform, member.subject)
    if account is None or member.student is None or member.student.user != account:
        raise conflict("not_yet", "They have to come in from the LMS once first.")
    roster.drop(member.student, by=by)
    staff.appoint(member.connection.course, account, StaffRole.Role.ASSISTANT, by=by)
