"""Who may do what in a competition or a course. Every door asks here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cached_property

from allauth.account.models import EmailAddress
from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, StrIndex, Substr

from leaderboard import wording
from leaderboard.domain.core import missing_plug_ins, participation, phases, pools, scopes
from leaderboard.domain.core.errors import Refusal, forbidden, not_found
from leaderboard.domain.core.phases import Phase
from leaderboard.models import (
    Charge,
    Competition,
    Course,
    Entrant,
    Participation,
    StaffRole,
    Student,
    Submission,
    User,
)
from leaderboard.models.compiled_queries import compiled, first
from leaderboard.models.courses import StudentQuerySet
from leaderboard.models.submissions import is_behind_hold


class Role(StrEnum):
    OUTSIDER = "outsider"  # signed in or not
    PARTICIPANT = "participant"
    ASSISTANT = "assistant"
    ORGANIZER = "organizer"


class Action(Enum):
    SEE_BOARD = auto()
    SEE_OVERVIEW = auto()
    JOIN = auto()
    TAKE_PART = auto()  # one's own name, team and submissions
    COMPETE = auto()  # download the data, check a file, upload
    ASSIST = auto()  # see people and their releases; grant slots and extensions
    ORGANIZE = auto()  # settings, solution, sealed scores, exclusions, the reveal


class _Someone(ABC):
    """What is the same in front of a course and of one of its competitions."""

    user: User | None

    @property
    @abstractmethod
    def scope(self) -> scopes.Scope: ...

    @property
    @abstractmethod
    def _is_in(self) -> bool: ...

    @abstractmethod
    def _outsiders_refusal(self, action: Action) -> Refusal | None: ...

    @cached_property
    def _post(self) -> tuple[str, list[str], bool] | None:
        scope = self.scope
        course_id = scope.pk if isinstance(scope, Course) else scope.course_id
        post = first(_posts(course_id, self.user)) if self.user else None
        if post and post[2]:  # from here on they may have seen what no participant may
            StaffRole.objects.filter(course=course_id, user=self.user).update(is_unused=False)
        return post

    @cached_property
    def role(self) -> Role:
        if self._post:
            return Role(self._post[0])
        return Role.PARTICIPANT if self.user and self._is_in else Role.OUTSIDER

    @property
    def is_staff(self) -> bool:
        return self.role in (Role.ASSISTANT, Role.ORGANIZER)

    @property
    def is_organizer(self) -> bool:
        return self.role is Role.ORGANIZER

    @property
    def sections(self) -> list[str]:
        """Those to which an assistant is limited, if any."""
        return self._post[1] if self._post else []

    def students(self) -> StudentQuerySet:
        """Those whom this member of staff may see, on the roster or not, and dropped ones too."""
        students = Student.objects.filter(course=scopes.get_course(self.scope))
        return students.filter(scopes.match_sections(self.sections)) if self.sections else students

    def entrants_in(self, competition: Competition) -> QuerySet[Entrant]:
        """The entrants that this member of staff may see: their own, and any with a member in their sections."""
        entrants = competition.entrants.all()
        if not self.sections:
            return entrants
        seen = Q(student__in=self.students()) | Q(student__user=self.user)
        teams = competition.participations.entered().filter(seen).values("entrant")
        return entrants.filter(Q(pk__in=teams) | Q(merged_into__in=teams))

    def can(self, action: Action) -> bool:
        return self._refusal(action) is None

    def require(self, action: Action) -> None:
        if refusal := self._refusal(action):
            raise refusal

    def _refusal(self, action: Action) -> Refusal | None:
        if self.is_staff:
            is_allowed = self.is_organizer or action is not Action.ORGANIZE
            return None if is_allowed else forbidden("Only an organizer can do this.")
        if action in (Action.ASSIST, Action.ORGANIZE):
            return forbidden(f"Only this {self.scope._meta.verbose_name}'s staff can do this.")
        return self._outsiders_refusal(action) if self.role is Role.OUTSIDER else None


@dataclass(frozen=True)
class CourseViewer(_Someone):
    """One person, or a visitor, in front of a course. Whoever may do anything short of ASSIST is in it."""

    course: Course
    user: User | None

    @property
    def scope(self) -> Course:
        return self.course

    @property
    def _is_in(self) -> bool:
        return self.course.students.current().filter(user=self.user).exists()

    def _outsiders_refusal(self, action: Action) -> Refusal:
        return forbidden("You are not in this course. Ask its organizer for an invitation.", "not_joined")


@dataclass(frozen=True)
class Viewer(_Someone):
    """One person, or a visitor, in front of one competition."""

    competition: Competition
    user: User | None

    @property
    def scope(self) -> Competition:
        return self.competition

    @property
    def course(self) -> Course:
        return self.competition.course

    @cached_property
    def participation(self) -> Participation | None:
        return participation.find(self.competition, self.user) if self.user else None

    @property
    def student(self) -> Student | None:
        return self.participation.student if self.participation else None

    @property
    def entrant(self) -> Entrant | None:
        return self.participation.entrant if self.participation else None

    @property
    def phase(self) -> Phase:
        return phases.get_phase(self.competition)

    @property
    def sees_board(self) -> bool:
        return self.can(Action.SEE_BOARD)

    def entrants(self) -> QuerySet[Entrant]:
        return self.entrants_in(self.competition)

    def submissions(self) -> QuerySet[Submission]:
        """Those of the entrants that this member of staff may see."""
        submissions = self.competition.submissions.all()
        if not self.sections:
            return submissions
        people = (
            self.competition.participations.entered().filter(entrant__in=self.entrants()).values("student")
        )
        return submissions.filter(pk__in=Charge.objects.filter(student__in=people).values("submission"))

    def own_submissions(self) -> QuerySet[Submission]:
        return pools.list_submissions(self.competition, [self.student.pk] if self.student else [])

    def require_whole_class(self) -> None:
        if self.sections:
            raise forbidden("This concerns the whole class, and you assist only some of its sections.")

    @property
    def _is_in(self) -> bool:
        return self.participation is not None and not self.participation.is_dropped

    def _refusal(self, action: Action) -> Refusal | None:
        competition = self.competition
        is_published = not competition.is_draft
        if action is Action.SEE_BOARD and is_published and (competition.board_is_public or self._is_in):
            return None  # the hottest path, so it is decided before the role is looked up
        if action is Action.COMPETE and self.phase is Phase.OPEN and self._is_in:
            return None  # and so is an upload
        if competition.is_draft and not self.is_staff:
            return not_found("competition")
        if action is Action.COMPETE and self.phase is Phase.UPCOMING and self.role is Role.PARTICIPANT:
            opening = wording.moment(competition.opens_at, competition.zone)
            return forbidden(f"This competition opens on {opening}.", "not_open")
        return super()._refusal(action)

    def _outsiders_refusal(self, action: Action) -> Refusal | None:
        if action is Action.JOIN:
            return None  # `enrollment` decides, since it may depend on a link's code
        is_listed = list_visible_competitions(self.user).filter(pk=self.competition.pk).exists()
        if is_listed and action is Action.SEE_OVERVIEW:
            return None
        cure = "Join it first." if is_listed else "Ask its organizer for a link."
        return forbidden(f"You are not in this competition. {cure}", "not_joined")


AnyViewer = Viewer | CourseViewer
_FOR_ALL = Q(
    access__in=(Competition.Access.OPEN, Competition.Access.DOMAIN), board_is_public=True, is_draft=False
)


def get_viewer(slug: str, user: User | None, action: Action) -> Viewer:
    """Look a competition up for someone who wants to do `action` in it."""
    competition = first(_competitions_at(slug))
    if competition is None:
        raise not_found("competition")
    found = Viewer(competition, user)
    found.require(action)
    missing_plug_ins.require_metric(competition)
    return found


def get_course_viewer(slug: str, user: User | None, action: Action) -> CourseViewer:
    course = Course.objects.filter(slug=slug).first()
    if course is None:
        raise not_found("course")
    found = CourseViewer(course, user)
    found.require(action)
    return found


def list_courses(user: User) -> QuerySet[Course]:
    """The courses that someone is in, or on the staff of; lone competitions aside."""
    return Course.objects.filter(
        Q(pk__in=Student.objects.current().filter(user=user).values("course"))
        | Q(pk__in=StaffRole.objects.filter(user=user, ended_at=None).values("course")),
        slug__isnull=False,
    ).order_by("-pk")


def list_organized_courses(user: User) -> QuerySet[Course]:
    own = user.staff_roles.filter(role=StaffRole.Role.ORGANIZER, ended_at=None)
    return Course.objects.filter(pk__in=own.values("course"))


def list_visible_competitions(user: User | None) -> QuerySet[Competition]:
    """The competitions that are listed for someone: their own, those that they may join, and public ones."""
    return (
        query_visible_competitions(user)
        if user
        else Competition.objects.filter(_FOR_ALL).order_by("-opens_at", "-pk")
    )


def query_visible_competitions(user: User) -> QuerySet[Competition]:
    return Competition.objects.filter(_FOR_ALL | _joinable(user) | _own(user)).order_by("-opens_at", "-pk")


def _joinable(user: User) -> Q:
    """With no link or invitation."""
    space, domain = Value(" "), Substr("email", StrIndex("email", Value("@")) + 1)
    in_domain = (
        EmailAddress.objects.filter(user=user, email=F("user__email"), verified=True)
        .alias(allowed=Concat(space, OuterRef("email_domains"), space, output_field=TextField()))
        .filter(allowed__contains=Concat(space, domain, space, output_field=TextField()))
    )
    by_domain = Q(Exists(in_domain), access=Competition.Access.DOMAIN)
    return Q(Q(access=Competition.Access.OPEN) | by_domain, is_draft=False)


def list_own_competitions(user: User) -> QuerySet[Competition]:
    """Those that someone takes part in or helps to run."""
    return Competition.objects.filter(_own(user)).order_by("pk")


def _own(user: User) -> Q:
    joined = Q(
        pk__in=participation.list_active().filter(student__user=user).values("competition"), is_draft=False
    )
    return joined | Q(course__in=StaffRole.objects.filter(user=user, ended_at=None).values("course"))


def get_own_submission(user: User, submission_id: int) -> Submission:
    """A classmate's submission is as absent as one that was never made."""
    submission = first(_own_submissions(user, submission_id))
    if submission is None:
        raise not_found("submission")
    return submission


def require_creator(user: User) -> None:
    if not (user.can_organize or user.is_owner):
        raise forbidden("Only people whom the site's owner allows can create competitions. Ask the owner.")


def require_copier(course: Course, user: User) -> None:
    """An instructor in an LMS sets up courses from there, and may start next term's as a copy."""
    if not hasattr(course, "lms"):
        require_creator(user)


def require_owner(user: User) -> None:
    if not user.is_owner:
        raise forbidden("Only the site's owner can do this.")


def can_issue_sign_in_link(issuer: User | None, account: User) -> bool:
    return list_accounts_for_sign_in_links(issuer).filter(pk=account.pk).exists()


def list_accounts_for_sign_in_links(issuer: User | None) -> QuerySet[User]:
    """A sign-in link opens the whole account, so an organizer gets one only for an account that is theirs alone."""
    if issuer is None or issuer.is_owner:
        return User.objects.all()
    own = list_organized_courses(issuer)
    elsewhere = (Student.objects.exclude(course__in=own), StaffRole.objects.exclude(course__in=own))
    made = User.objects.filter(created_by=issuer, is_owner=False, can_organize=False)
    made = made.exclude(
        email__in=elsewhere[0].filter(user=None).values("email")
    )  # it would get that place too
    return made.filter(*(~Exists(roles.filter(user=OuterRef("pk"))) for roles in elsewhere))


@compiled
def _competitions_at(slug: str) -> QuerySet[Competition]:
    return Competition.objects.filter(slug=slug).select_related("course")


@compiled
def _posts(course_id: int, user: User) -> QuerySet[StaffRole, tuple[str, list[str], bool]]:
    return StaffRole.objects.filter(course=course_id, user=user, ended_at=None).values_list(
        "role", "sections", "is_unused"
    )


@compiled
def _own_submissions(user: User, submission_id: int) -> QuerySet[Submission]:
    own = Submission.objects.filter(pk=submission_id, charges__student__user=user)
    return own.annotate(waits_behind_a_hold=is_behind_hold()).select_related("competition")  # type: ignore[no-redef]
