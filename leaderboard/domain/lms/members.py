"""Which place on the roster is whose in the LMS. An address or a name alone only raises the question."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.domain.core import audit, locks, student_matching
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.student_matching import MatchResult
from leaderboard.domain.linking import email_aliases
from leaderboard.domain.lms import identities
from leaderboard.domain.lms.lti_messages import Person, Role
from leaderboard.domain.people import (
    enrollment,
    roster,
    roster_sync,
    staff,
    student_accounts,
    student_merging,
)
from leaderboard.models import ApiToken, Course, LmsCourse, LmsIdentity, LmsMember, StaffRole, Student, User
from leaderboard.models.bulk import save_each
from leaderboard.tables import CANVAS_ID, LOGIN, Id, PersonKeys, normalize_id, normalize_ids

_KINDS = {"canvas": CANVAS_ID, "login": LOGIN, "sourced": student_matching.ANY_ID}
# What each kind of id is called in the LMS's own gradebook.
_CANVAS_HEADERS = {"canvas": "ID", "sourced": "SIS User ID", "login": "SIS Login ID"}
_OTHER_HEADERS = {"sourced": "ID number", "login": "Username"}
DESCRIBED = ("name", "email", "ids", "section", "role", "is_listed")


class Index:
    """What an LMS's word is worth among a course's places, dropped ones too."""

    def __init__(self, connection: LmsCourse) -> None:
        self.course, self.platform = connection.course, connection.platform
        self.matcher = student_matching.Matcher(connection.course.students.listed_or_erased())
        self.taken = set(connection.members.exclude(student=None).values_list("student", flat=True))
        known = User.objects.filter(
            lms_identities__issuer=self.platform.issuer, students__course=connection.course
        )
        self.accounts = dict(known.values_list("lms_identities__subject", "pk"))

    @cached_property
    def _with_tokens(self) -> set[int]:
        return set(ApiToken.objects.filter(user__students__course=self.course).values_list("user", flat=True))

    def _is_in_use(self, student: Student) -> bool:
        """`accounts.is_in_use`, in one query for a whole class list."""
        return bool(student.user and (student.user.last_login or student.user_id in self._with_tokens))

    def find(self, member: LmsMember) -> MatchResult:
        """For a member without a place. With no student and nobody alike, they are new to the course."""
        stand_in = identities.make_placeholder_address(self.platform, member.subject)
        own = self.matcher.find(
            PersonKeys(stand_in, account=self.accounts.get(member.subject)),
            mailbox=email_aliases.hash_mailbox(stand_in),
        )
        if own.student and own.student.pk not in self.taken:
            return MatchResult(own.student)
        found = self.find_by_details(member)
        return found if found.student else MatchResult(alike=tuple(dict.fromkeys([*own.alike, *found.alike])))

    def find_by_details(self, member: LmsMember) -> MatchResult:
        ids = tuple(normalize_id(_KINDS[kind], value) for kind, value in member.ids.items())
        found = self.matcher.find(PersonKeys(member.email, member.name, ids))
        if found.student and self._may_take(found.student, member):
            is_namesake = found.student in self.matcher.find(PersonKeys(name=member.name)).alike
            if found.by == "id" or (is_namesake and not self._is_in_use(found.student)):
                return MatchResult(found.student)
        # A namesake who is someone else in the LMS raises no doubt.
        unnamed = self.matcher.find(PersonKeys(member.email, "", ids)).alike
        return MatchResult(
            alike=tuple(each for each in found.alike if each in unnamed or each.pk not in self.taken)
        )

    def find_erased(self, subject: str, address: str) -> Student | None:
        """The row that they left by erasing their account."""
        for each in filter(None, (identities.make_placeholder_address(self.platform, subject), address)):
            found = self.matcher.find(PersonKeys(), mailbox=email_aliases.hash_mailbox(each)).student
            if found and found.is_erased and found.pk not in self.taken:
                return found
        return None

    def _may_take(self, student: Student, member: LmsMember) -> bool:
        """Moodle lets people edit their own ID number, so that alone takes no place from someone who is using it."""
        is_firm = member.connection.is_canvas or member.email == student.email
        is_spoken_for = student.pk in self.taken or (self._is_in_use(student) and not is_firm)
        return not (is_spoken_for or member.was_parted)


def list_ids(course: Course) -> set[Id]:
    return {
        key for each in course.roster.values_list("identifiers", flat=True) for key in normalize_ids(each)
    }


def add_ids(student: Student, member: LmsMember, taken: set[Id]) -> None:
    """As a roster from this LMS's gradebook has them, so that exports carry them back. It is not saved.

    The roster's own ids stay. A classmate's is left out, or an export would send them this student's grade.
    """
    own, headers = student.identifiers, _CANVAS_HEADERS if member.connection.is_canvas else _OTHER_HEADERS
    stated = {header: member.ids[kind] for kind, header in headers.items() if kind in member.ids}
    if "ID" in stated and not own.get("ID"):  # another list's "ID" would pass for Canvas's beside "Student"
        stated = {"Student": member.name} | stated
    merged = own | {header: value for header, value in stated.items() if not own.get(header)}
    if taken.isdisjoint(new := set(normalize_ids(merged)) - set(normalize_ids(own))):
        student.identifiers = merged
        taken |= new


def update_details(member: LmsMember, person: Person) -> bool:
    """Whether that changed anything. What the LMS leaves out this time stays as it was."""
    before = [getattr(member, name) for name in DESCRIBED]
    member.role, member.is_listed = person.role, person.role is Role.STUDENT
    member.name, member.email = person.name or member.name, person.email or member.email
    member.ids, member.section = member.ids | person.ids, person.section or member.section
    return before != [getattr(member, name) for name in DESCRIBED]


def save_member(connection: LmsCourse, person: Person) -> LmsMember:
    member, _ = connection.members.get_or_create(subject=person.subject)
    if update_details(member, person):
        member.save(update_fields=DESCRIBED)
    return member


def match_student(member: LmsMember, student: Student | None) -> None:
    member.student = student
    member.save(update_fields=["student"])


def match_students(connection: LmsCourse, named: Iterable[LmsMember]) -> None:
    """So that grades reach those who never launch. Rivals for one place wait for staff. The caller holds the lock."""
    index, claims = Index(connection), defaultdict[Student, list[LmsMember]](list)
    for member in (each for each in named if not each.student_id):
        if (student := index.find(member).student) and student.is_listed:
            member.student = student
            claims[student].append(member)
    sure = [only for only, *others in claims.values() if not others]
    LmsMember.objects.bulk_update(sure, ["student"], batch_size=200)
    rivals = [each.pk for claim in claims.values() if len(claim) > 1 for each in claim]
    connection.members.filter(pk__in=rivals).update(was_parted=True)


def add_students(connection: LmsCourse, new: Mapping[LmsMember, Student | None], *, by: User | None) -> None:
    """Each on the row that they erased, if one is given. The caller holds the locks for new accounts and the course.

    A place goes to the account that the LMS opens. An address that it merely states leads to no account.
    """
    if not new:
        return
    course, platform = connection.course, connection.platform
    account_of = identities.ensure_accounts(platform, [member.subject for member in new])
    joined = {each.user_id: each for each in course.students.filter(user__in=account_of.values())}
    taken, taken_ids, students = set(course.roster.values_list("email", flat=True)), list_ids(course), []
    for member, erased in new.items():
        account = account_of[member.subject]
        student = joined.get(account.pk) or erased or Student(course=course, is_listed=False)
        addresses = (member.email, identities.make_placeholder_address(platform, member.subject))
        free = [each for each in addresses if each and each not in taken]
        if student.is_listed or not free:
            raise conflict(
                "has_place",
                f"“{member.name or member.subject}” is on the roster already. Choose them from the list.",
            )
        taken.add(free[0])
        student.email, student.user, student.is_listed = free[0], account, True
        student.name = member.name_given = member.name
        student.section = member.section_given = member.section
        add_ids(student, member, taken_ids)
        students.append(student)
    save_each(students, enrollment.FROM_ROSTER)
    for member, student in zip(new, students, strict=True):
        member.student = student
    save_each(list(new), ["student", "name_given", "section_given"])
    roster_sync.sync_students(*students)
    audit.record(course, by, "enroll", "Put {students} on the roster, from the LMS.", students)


def find_off_roster(connection: LmsCourse) -> QuerySet[LmsMember]:
    """Students of the LMS who have no place. Staff get none, even if they are enrolled there as students."""
    course = connection.course
    ever_staff = LmsIdentity.objects.filter(
        issuer=connection.platform.issuer, user__in=course.staff.values("user")
    )
    unplaced = connection.members.filter(student=None, is_listed=True).order_by("name", "pk")
    return unplaced.exclude(subject__in=ever_staff.values("subject")).exclude(
        email__in=staff.list_current(course).values("user__email")
    )


def find_now_staff(connection: LmsCourse) -> QuerySet[LmsMember]:
    """Those who left the roster for the staff, such as a non-editing teacher, whom Moodle lists as a student."""
    return connection.members.filter(
        student__dropped_at__isnull=False, student__user__in=connection.course.staff.values("user")
    )


def list_unmatched(connection: LmsCourse) -> list[tuple[LmsMember, tuple[Student, ...]]]:
    """Students who may be someone on the roster, with those places. Staff decide."""
    unplaced = list(find_off_roster(connection))
    if not unplaced:
        return []
    index = Index(connection)
    return [(member, alike) for member in unplaced if (alike := index.find(member).alike)]


@transaction.atomic
def resolve_matches(
    connection: LmsCourse, choices: Mapping[LmsMember, Student | None], *, by: User | None
) -> None:
    """Give each member that place or, for None, a new one. It passes to their account when they next launch."""
    locks.lock_new_accounts()
    locks.lock_course(connection.course)
    unplaced = connection.members.filter(student=None).in_bulk([each.pk for each in choices])
    waiting = {unplaced[member.pk]: student for member, student in choices.items() if member.pk in unplaced}
    new = [member for member, student in waiting.items() if student is None]
    add_students(connection, dict.fromkeys(new), by=by)
    connection.members.filter(pk__in=[each.pk for each in new]).update(was_parted=True)
    matches = {member: student for member, student in waiting.items() if student}
    taken = set(connection.members.values_list("student", flat=True))
    for member, student in matches.items():
        if student.pk in taken:
            raise conflict(
                "place_taken",
                f"{student.email} is matched to someone else in the LMS. Undo that match first.",
            )
        taken.add(student.pk)
        member.student = student
    save_each(list(matches), ["student"])
    told = [(student, audit.personal(member.name)) for member, student in matches.items()]
    audit.record_each(connection.course, by, "match_lms", "{student} is “{name}” in the LMS.", told)


@transaction.atomic
def unmatch(member: LmsMember, *, by: User | None) -> None:
    """Undo a match, and free the place. Someone who has taken part under it keeps that, on a place of their own."""
    connection = member.connection
    locks.lock_course_and_competitions(connection.course)
    member.refresh_from_db()
    if (student := member.student) is None:
        return
    account = identities.find_account(connection.platform, member.subject)
    if student.email in (
        identities.make_placeholder_address(connection.platform, member.subject),
        account and account.email,
    ):
        raise conflict(
            "own_place", "This match cannot be undone: the roster has this person's own e-mail address."
        )
    member.student, member.was_parted = None, True
    if account and student.user == account and not student_merging.has_taken_part(student):
        student_accounts.set_account(student, None)
    elif account and student.user == account:
        member.student = student_accounts.detach_account(student)
        roster.update_student(member.student, name=member.name, section="", by=by)
        roster.restore(member.student, by=by)
    member.save(update_fields=["student", "was_parted"])
    template = "{student} is not “{name}” in the LMS."
    audit.record(connection.course, by, "part_lms", template, student, audit.personal(member.name))


@transaction.atomic
def make_assistant(member: LmsMember, *, by: User | None) -> None:
    """For someone who helps with the course, but is enrolled in the LMS as a student."""
    account = identities.find_account(member.connection.platform, member.subject)
    if account is None or member.student is None or member.student.user != account:
        raise conflict("not_yet", "Ask them to open Ladderboard from the LMS once, then try again.")
    roster.drop(member.student, by=by)
    staff.appoint(member.connection.course, account, StaffRole.Role.ASSISTANT, by=by)
