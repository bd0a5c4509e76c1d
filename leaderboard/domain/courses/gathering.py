"""Bringing a lone competition into a course, with its people and its staff. No revealed result changes."""

import hashlib
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.domain.core import audit, locks, participation, permissions
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.linking import carrying
from leaderboard.domain.people import merging, participations, roster_import, staff, student_accounts
from leaderboard.models import Competition, Course, StaffRole, Student, User
from leaderboard.tables import RosterEntry


@dataclass(frozen=True)
class Pair:
    """One person's two places."""

    own: Student
    in_course: Student

    @property
    def known_by(self) -> str:
        if self.own.user_id and self.own.user_id == self.in_course.user_id:
            return "account"
        return "address" if self.own.email == self.in_course.email else "id"


@dataclass
class Plan:
    competition: Competition
    pairs: list[Pair] = field(default_factory=list)
    strangers: list[Student] = field(default_factory=list)  # on the competition's roster alone
    entered: set[Student] = field(default_factory=set)  # strangers who have joined the course by themselves
    newcomers: list[Student] = field(default_factory=list)  # on the course's alone
    linked: list[Student] = field(default_factory=list)  # on the course's, and joined by themselves
    unlisted: list[User] = field(default_factory=list)  # joined by themselves, and on no roster
    staff: list[StaffRole] = field(default_factory=list)  # new to the course
    unranked: list[User] = field(
        default_factory=list
    )  # on one side's staff, and still competing on the other
    obstacles: list[str] = field(default_factory=list)

    @property
    def has_doubtful_pairs(self) -> bool:
        return any(pair.known_by == "id" for pair in self.pairs)

    @property
    def leaving(self) -> list[Student]:
        """Dropped from the course, and so from the competition."""
        students = [*(pair.in_course for pair in self.pairs if not pair.own.dropped_at), *self.linked]
        return [] if self.competition.revealed_at else [student for student in students if student.dropped_at]

    @property
    def returning(self) -> list[Student]:
        if self.competition.revealed_at:
            return []
        return [
            *(pair.in_course for pair in self.pairs if pair.own.dropped_at and not pair.in_course.dropped_at),
            *(student for student in self.strangers if student.dropped_at and student in self.entered),
        ]

    @property
    def digest(self) -> str:
        """A form sends it back, so that what is done is what was shown."""
        lists = (
            self.strangers,
            self.newcomers,
            self.linked,
            self.staff,
            self.unranked,
            self.leaving,
            self.returning,
        )
        parts = (
            [[row.pk for row in rows] for rows in lists],
            [(each.own.pk, each.in_course.pk) for each in self.pairs],
        )
        return hashlib.sha256(repr((parts, self.competition.revealed_at)).encode()).hexdigest()


def candidates(user: User) -> QuerySet[Competition]:
    lone = permissions.organized_by(user).filter(slug=None)
    return Competition.objects.filter(course__in=lone).order_by("opens_at", "pk")


def plan(course: Course, competition: Competition) -> Plan:
    lone, made = competition.course, Plan(competition)
    if not lone.is_lone:
        raise conflict("in_a_course", f"“{competition}” is in a course already.")
    own, theirs = (
        list(each.roster.select_related("user").order_by("name", "email")) for each in (lone, course)
    )
    made.pairs = sorted(_pairs(own, theirs), key=lambda pair: pair.known_by != "id")
    paired = {student.pk for pair in made.pairs for student in (pair.own, pair.in_course)}
    made.strangers = [student for student in own if student.pk not in paired]
    in_course = {*course.students.filter(is_listed=False, dropped_at=None).values_list("user", flat=True)}
    made.entered = {student for student in made.strangers if student.user_id in in_course}
    joined = User.objects.filter(students__course=lone, students__is_listed=False).order_by("email")
    by_themselves = {user.pk: user for user in joined.exclude(pk__in=lone.staff.values("user"))}
    for student in theirs:
        if by_themselves.pop(student.user_id or 0, None):
            made.linked.append(student)
        elif student.pk not in paired and not student.dropped_at:
            made.newcomers.append(student)
    made.unlisted = list(by_themselves.values())
    serving = staff.current(course).values("user")
    made.staff = list(staff.current(lone).exclude(user__in=serving).select_related("user").order_by("pk"))
    competing = participation.ranked().filter(
        competition__course__in=[course, lone], competition__revealed_at=None
    )
    ever_staff = StaffRole.objects.filter(course__in=[course, lone]).values("user")
    made.unranked = list(
        User.objects.filter(pk__in=ever_staff).filter(pk__in=competing.values("student__user"))
    )
    made.obstacles = [*_under_two_accounts(made, theirs), *_unranked(course, lone), *_unranked(lone, course)]
    return made


def _pairs(own: list[Student], theirs: list[Student]) -> list[Pair]:
    """Current places come first: an account that has passed its place on is left with a dropped one."""
    pairs = _pairs_among(own, [student for student in theirs if not student.dropped_at])
    paired = {pair.own.pk for pair in pairs}
    rest = [student for student in own if student.pk not in paired]
    return pairs + _pairs_among(rest, [student for student in theirs if student.dropped_at])


def _pairs_among(own: list[Student], theirs: list[Student]) -> list[Pair]:
    """By account, and else as an import would."""
    by_account = {student.user_id: student for student in theirs if student.user_id}
    pairs = [Pair(student, by_account[student.user_id]) for student in own if student.user_id in by_account]
    taken = {pair.in_course.pk for pair in pairs}
    rest = {student.email: student for student in own if student.user_id not in by_account}
    entries = [
        RosterEntry(each.email, each.name, each.section, each.identifiers, 0) for each in rest.values()
    ]
    free = [student for student in theirs if student.pk not in taken]
    return pairs + [
        Pair(rest[each.entry.email], each.student) for each in roster_import.matches(entries, free)
    ]


def _under_two_accounts(made: Plan, theirs: list[Student]) -> list[str]:
    """After the reveal one person may well have had two. The result then goes to the one in the course."""
    addresses = {student.email for student in theirs}
    doubtful = [student.email for student in made.strangers if student.email in addresses]
    for pair in made.pairs:
        accounts = {pair.own.user_id, pair.in_course.user_id} - {None}
        if len(accounts) > 1 and (pair.in_course in made.linked or not made.competition.revealed_at):
            doubtful.append(pair.own.email)
    return [
        f"{each} has one account here and another in the course. Correct one roster first."
        for each in doubtful
    ]


def _unranked(staffed: Course, other: Course) -> list[str]:
    """Who would lose a revealed result by having been on the staff of the other side."""
    return [
        f"{address} is or was on the staff of “{staffed}”, and would lose their result in “{each}”."
        for each in other.competitions.filter(revealed_at__isnull=False)
        for address in staffed.staff.filter(
            began_at__lte=each.revealed_at,
            user__in=participation.active()
            .filter(competition=each, was_in_at_reveal=True)
            .values("student__user"),
        )
        .exclude(user__in=participation.unranked_staff(each).values("user"))
        .values_list("user__email", flat=True)
        .distinct()
    ]


@transaction.atomic
def gather(course: Course, competition: Competition, digest: str, *, enroll: bool, by: User | None) -> None:
    """Without `enroll`, those who are only on a revealed competition's roster come into the course as dropped."""
    locks.new_accounts()
    lone = competition.course
    for side in sorted([course, lone], key=lambda side: side.pk):
        locks.course_row(side)
    running = [each for each in locks.competitions_of(course) if not each.revealed_at]
    locks.competition_row(competition)
    made = plan(course, competition)
    if made.obstacles:
        raise conflict("cannot_gather", " ".join(made.obstacles[:5]))
    if digest != made.digest:
        raise conflict("roster_changed", "A roster has changed since that preview. Look at this one.")
    competition.course = course
    competition.save(update_fields=["course"])
    for pair in made.pairs:
        holder = pair.own.user
        merging.merge_students(pair.in_course, pair.own)
        if holder and not pair.in_course.user_id:
            student_accounts.claim(pair.in_course, holder)
    leaving = {*made.strangers} - made.entered if competition.revealed_at and not enroll else set()
    for student in lone.students.all():
        _bring_in(student, course, is_dropped=student in leaving)
    _move_staff(lone, course, [*running, competition])
    lone.delete()
    for each in locks.competitions_of(course):
        participations.add_roster(each)
    for student in (*made.leaving, *made.returning, *made.entered, *made.linked):
        participations.follow(course.students.get(email=student.email, is_listed=True))
    carrying.spread(course)
    template = "Brought “{competition}” into the course, and {places:,} places."
    audit.record(course, by, "gather", template, competition, len(made.strangers))


def _move_staff(lone: Course, course: Course, competitions: list[Competition]) -> None:
    """A role that has ended comes along too, since it keeps its holder unranked."""
    staff.current(lone).filter(user__in=staff.current(course).values("user")).update(ended_at=timezone.now())
    lone.staff.update(course=course)
    for user in User.objects.filter(pk__in=course.staff.values("user")):
        for competition in competitions:
            staff.unrank(competition, user)


def _bring_in(student: Student, course: Course, *, is_dropped: bool) -> None:
    """One who is not on both rosters. Their account may be in the course all the same."""
    if student.user and (twin := course.students.filter(user=student.user).first()):
        merging.merge_students(twin, student)
        return
    student.course, student.team = course, ""
    student.dropped_at = student.dropped_at or (timezone.now() if is_dropped else None)
    student.save()
