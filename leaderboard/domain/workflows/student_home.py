"""Where someone stands in all their competitions. A whole class opens this at once, so its queries are compiled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import deadlines, finalists, participation, permissions, phases
from leaderboard.domain.core.permissions import CourseViewer
from leaderboard.domain.core.submission_limit import Quota, get_quota
from leaderboard.domain.grading import published_grades
from leaderboard.domain.grading.step2_rank import revealed
from leaderboard.domain.linking import notices
from leaderboard.domain.people import late_days, teams
from leaderboard.domain.scoring import standings
from leaderboard.domain.workflows.staff_home import Progress, count_for_classes
from leaderboard.models import (
    Announcement,
    Competition,
    Course,
    Entrant,
    MergeOffer,
    Notice,
    Participation,
    Student,
    User,
)
from leaderboard.models.compiled_queries import compiled

NEWS_FOR = timedelta(days=7)


class Kind(StrEnum):
    NOTICE = "notice"
    INVITATION = "invitation"
    ANNOUNCEMENT = "announcement"


@dataclass(frozen=True)
class News:
    kind: Kind
    text: str


@dataclass(frozen=True)
class Standing:
    rank: int
    of: int
    score: float | None
    is_joint: bool
    beat_baseline: bool = True
    is_final: bool = False


@dataclass(frozen=True)
class OwnCompetition:
    competition: Competition
    phase: phases.Phase
    deadline: datetime | None
    is_extended: bool
    is_over: bool
    can_reopen: bool  # with late days
    is_excluded: bool
    quota: Quota | None  # while they can upload
    standing: Standing | None
    grade: published_grades.Grade | None  # once grades are published
    late_days: int  # that their team has here
    news: list[News]

    @property
    def next_slot(self) -> datetime | None:
        at = self.quota.resets_at if self.quota else None
        return at if at and (self.deadline is None or at < self.deadline) else None


@dataclass(frozen=True)
class CourseSection:
    """One course's share of someone's home."""

    course: Course | None  # None: the competitions outside their courses
    own: list[OwnCompetition]
    staffed: list[Progress]
    others: list[Competition]  # which they could join
    balance: late_days.Balance | None
    extra_hours: int

    @property
    def is_theirs(self) -> bool:
        return bool(self.course or self.own or self.staffed)


def list_sections(user: User) -> list[CourseSection]:
    """The latest course first, and what belongs to none of theirs last."""
    return _parts(user, [*_courses(user), None], _listed(user))


def list_current_sections(user: User) -> tuple[list[CourseSection], list[Course]]:
    """The same, and apart from them the earlier courses that this member of staff has nothing left to do in."""
    courses = _courses(user)
    finished = set(_finished(user)) - {courses[0].pk} if courses[1:] else set()
    listed = _listed_outside(user, list(finished)) if finished else _listed(user)
    current = [each for each in courses if each.pk not in finished]
    return _parts(user, [*current, None], listed), [each for each in courses if each.pk in finished]


def get_course_section(course: Course, user: User) -> CourseSection:
    return _parts(user, [course], _listed_in(user, course))[0]


def _parts(user: User, courses: Sequence[Course | None], listed: list[Competition]) -> list[CourseSection]:
    named = {course.pk: course for course in courses if course}
    run = {course.pk: CourseViewer(course, user) for course in _staffed(user)}
    students = {each.course_id: each for each in _students(user)}
    own = _own(user, [each for each in listed if each.course_id not in run])
    counts = count_for_classes([each for each in listed if each.course_id in run and not each.revealed_at])
    joined, found = {each.competition.pk for each in own}, []
    for course in courses:
        here = [each for each in listed if named.get(each.course_id) == course]
        student = students.get(course.pk) if course and course.pk not in run else None
        found.append(
            CourseSection(
                course=course,
                own=[each for each in own if named.get(each.competition.course_id) == course],
                staffed=[
                    Progress(each, run[each.course_id], counts.get(each.pk, {}))
                    for each in here
                    if each.course_id in run
                ],
                others=[each for each in here if each.course_id not in run and each.pk not in joined],
                balance=late_days.get_balances(course, [student.pk])[student.pk]
                if course and student
                else None,
                extra_hours=student.extra_hours if student else 0,
            )
        )
    return found


def _own(user: User, among: Sequence[Competition]) -> list[OwnCompetition]:
    """Those that someone takes part in: the running ones by deadline, then the others, the latest first."""
    parts = {each.competition_id: each for each in _participations(user)}
    entrants = {pk: each.entrant for pk, each in parts.items() if each.entrant}
    joined = [each for each in among if each.pk in entrants and not each.is_draft]
    if not joined:
        return []
    now, news = timezone.now(), defaultdict(list)
    running = [entrants[each.pk].ladder_id for each in joined if not each.revealed_at]
    people = defaultdict(list)
    for ladder_id, person in _in_pools(running):
        people[ladder_id].append(person)
    standing = {pk: Standing(*row) for pk, row in standings.get_ranks(running).items()}
    standing |= {pk: Standing(*row, is_final=True) for pk, row in revealed.get_ranks(user).items()}
    for competition_id, item in _news(user, joined, entrants):
        news[competition_id].append(item)
    found, grades = [], published_grades.get_user_grades(user)
    for competition in joined:
        entrant, phase = entrants[competition.pk], phases.get_phase(competition, now)
        student, usual = parts[competition.pk].student, deadlines.get_class_deadline(competition)
        finalist = finalists.find_if_extended(competition, entrant) if usual else None
        end = deadlines.get_finalist_deadline(competition, finalist, student.pk) if finalist else usual
        is_over = bool(competition.revealed_at or (end and end <= now))
        can_upload = not (is_over or entrant.excluded_at or phase is phases.Phase.UPCOMING)
        found.append(
            OwnCompetition(
                competition=competition,
                phase=phase,
                deadline=end,
                is_extended=end != usual,
                is_over=is_over,
                can_reopen=is_over and bool(late_days.find_fewest_to_reopen(competition, entrant, student)),
                is_excluded=entrant.excluded_at is not None,
                quota=get_quota(competition, entrant, now, people[entrant.ladder_id]) if can_upload else None,
                standing=standing.get(competition.pk),
                grade=grades.get(competition.pk),
                late_days=finalist.late_days if finalist else 0,
                news=news[competition.pk],
            )
        )
    return sorted(
        found, key=lambda own: (own.is_over, abs(own.deadline - now) if own.deadline else timedelta.max)
    )


def _news(user: User, joined: list[Competition], entrants: dict[int, Entrant]) -> Iterator[tuple[int, News]]:
    unread = set(_with_unread(user))
    for competition in (each for each in joined if each.pk in unread):
        for told in notices.list_worded(competition, user):
            if not told.notice.is_read:
                yield competition.pk, News(Kind.NOTICE, told.wording.headline)
    if forming := [
        entrants[each.pk].pk for each in joined if each.max_team_size > 1 and teams.can_change_teams(each)
    ]:
        for competition_id, name in _invitations(forming):
            yield competition_id, News(Kind.INVITATION, f"{name} invites you to form a team")
    for competition_id, text in _announced([each.pk for each in joined], timezone.now() - NEWS_FOR):
        line = wording.one_line(text.replace("\r", "").strip().partition("\n\n")[0], 201)
        yield competition_id, News(Kind.ANNOUNCEMENT, line if len(line) <= 200 else f"{line[:200]}…")


@compiled
def _courses(user: User) -> QuerySet[Course]:
    return permissions.list_courses(user)


def _visible(user: User) -> QuerySet[Competition]:
    return permissions.query_visible_competitions(user).defer("description")


_listed = compiled(_visible)


@compiled
def _listed_in(user: User, course: Course) -> QuerySet[Competition]:
    return _visible(user).filter(course=course)


@compiled
def _listed_outside(user: User, course_ids: list[int]) -> QuerySet[Competition]:
    return _visible(user).exclude(course__in=course_ids)


@compiled
def _finished(user: User) -> QuerySet[Course, int]:
    """The courses that they help to run, where all results are revealed and no promised grades are unpublished."""
    own = Competition.objects.filter(course=OuterRef("pk"))
    unfinished = own.filter(Q(revealed_at=None) | Q(shows_points=True, publication=None))
    named = Course.objects.filter(staff__user=user, staff__ended_at=None, slug__isnull=False)
    return named.filter(Exists(own), ~Exists(unfinished)).values_list("pk", flat=True)


@compiled
def _staffed(user: User) -> QuerySet[Course]:
    return Course.objects.filter(staff__user=user, staff__ended_at=None)


@compiled
def _students(user: User) -> QuerySet[Student]:
    return Student.objects.current().filter(user=user)


@compiled
def _participations(user: User) -> QuerySet[Participation]:
    return (
        participation.list_active()
        .filter(student__user=user)
        .select_related("entrant", "student")
        .defer("working")
    )


@compiled
def _in_pools(ladder_ids: list[int]) -> QuerySet[Participation, tuple[int, int]]:
    members = Participation.objects.entered().filter(entrant__ladder__in=ladder_ids)
    return members.values_list("entrant__ladder", "student")


@compiled
def _with_unread(user: User) -> QuerySet[Notice, int]:
    return Notice.objects.filter(student__user=user, is_read=False).values_list("competition", flat=True)


@compiled
def _invitations(entrant_ids: list[int]) -> QuerySet[MergeOffer, tuple[int, str]]:
    offers = MergeOffer.objects.filter(receiver__in=entrant_ids, needs_approval_for="").order_by("pk")
    return offers.values_list("sender__competition", "sender__name")


@compiled
def _announced(competition_ids: list[int], since: datetime) -> QuerySet[Announcement, tuple[int, str]]:
    recent = Announcement.objects.filter(competition__in=competition_ids, posted_at__gte=since)
    return recent.values_list("competition", "text")
