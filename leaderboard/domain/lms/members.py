"""Which place on the roster is whose in the LMS. Ids decide; an address or a name only raises the question."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks, matching
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.matching import Finding
from leaderboard.domain.linking import mailboxes
from leaderboard.domain.lms import identities
from leaderboard.domain.lms.messages import Person, Role
from leaderboard.domain.people import merging, participations, roster, staff, student_accounts
from leaderboard.models import LmsCourse, LmsMember, StaffRole, Student, User
from leaderboard.tables import CANVAS_ID, LOGIN, Who, id_of

_KINDS = {"canvas": CANVAS_ID, "login": LOGIN, "sourced": matching.ANY_ID}


class Index:
    """What an LMS's word is worth among a course's places, dropped ones too."""

    def __init__(self, connection: LmsCourse) -> None:
        self.platform = connection.platform
        self.matcher = matching.Matcher(connection.course.students.listed_or_erased())
        self.taken = set(connection.members.exclude(student=None).values_list("student", flat=True))
        known = User.objects.filter(
            lms_identities__issuer=self.platform.issuer, students__course=connection.course
        )
        self.accounts = dict(known.values_list("lms_identities__subject", "pk"))

    def find(self, member: LmsMember) -> Finding:
        """For a member without a place. With no student and nobody alike, they are new to the course."""
        stand_in = identities.stand_in(self.platform, member.subject)
        own = self.matcher.find(
            Who(stand_in, account=self.accounts.get(member.subject)), mailbox=mailboxes.key(stand_in)
        )
        if own.student and own.student.pk not in self.taken:
            return Finding(own.student)
        ids = tuple(id_of(_KINDS[kind], value) for kind, value in member.ids.items())
        found = self.matcher.find(Who(member.email, member.name, ids))
        if found.student and found.by == "id" and self._may_take(found.student, member):
            return Finding(found.student)
        # A namesake who is someone else in the LMS raises no doubt.
        unnamed = self.matcher.find(Who(member.email, "", ids)).alike
        alike = [each for each in found.alike if each in unnamed or each.pk not in self.taken]
        return Finding(alike=tuple(dict.fromkeys([*own.alike, *alike])))

    def _may_take(self, student: Student, member: LmsMember) -> bool:
        """Moodle lets people edit their own ID number, so that alone takes no place from someone who is using it."""
        is_firm = member.connection.is_canvas or member.email == student.email
        is_spoken_for = student.pk in self.taken or (accounts.is_in_use(student.user) and not is_firm)
        return not (is_spoken_for or member.was_parted)


def identifiers(member: LmsMember) -> dict[str, str]:
    """Under the header that this LMS's own gradebook has for it."""
    header = "SIS User ID" if member.connection.is_canvas else "ID number"
    return {header: member.ids["sourced"]} if "sourced" in member.ids else {}


def describe(member: LmsMember, person: Person | None) -> bool:
    """Whether that changed anything. What the LMS leaves out this time stays as it was. None is unlisted."""
    before = (member.name, member.email, member.ids, member.is_listed)
    member.is_listed = person is not None and person.role is Role.STUDENT
    if person:
        member.name, member.email = person.name or member.name, person.email or member.email
        member.ids = member.ids | person.ids
    return before != (member.name, member.email, member.ids, member.is_listed)


def bind(member: LmsMember, student: Student | None) -> None:
    member.student = student
    member.save(update_fields=["student"])


def bind_by_ids(connection: LmsCourse) -> None:
    """So that grades reach those who never launch. Two who have one id wait for staff. The caller holds the lock."""
    index, claims = Index(connection), defaultdict[Student, list[LmsMember]](list)
    for member in connection.members.filter(student=None, is_listed=True):
        if student := index.find(member).student:
            member.student = student
            claims[student].append(member)
    sure = [only for only, *others in claims.values() if not others]
    LmsMember.objects.bulk_update(sure, ["student"], batch_size=200)
    rivals = [each.pk for claim in claims.values() if len(claim) > 1 for each in claim]
    connection.members.filter(pk__in=rivals).update(was_parted=True)


def new_place(member: LmsMember, erased: Student | None = None, *, by: User | None) -> Student:
    """One that no account holds yet, on their old row if they erased it. The caller holds the course's lock."""
    connection = member.connection
    addresses = (member.email, identities.stand_in(connection.platform, member.subject))
    free = [each for each in addresses if each and not connection.course.roster.filter(email=each).exists()]
    if not free:
        raise conflict("has_place", "This person has a place already. Choose that one.")
    student = erased or Student(course=connection.course)
    student.email, student.name, student.identifiers = free[0], member.name, identifiers(member)
    student.is_listed, student.user = True, None
    student.save()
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
