"""A term's budget of late days, which students spend themselves.

A day costs each member of the team one of their own. A change of team charges and refunds nobody: everyone keeps
what they have paid for, and a team has the most that any member has.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet, Sum
from django.db.models.functions import Greatest
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import audit, deadlines, finalists, locks, participation, phases
from leaderboard.domain.core.changes import Change, describe_gains_and_losses
from leaderboard.domain.core.errors import Refusal, conflict, forbidden
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.core.permissions import AnyViewer
from leaderboard.models import Competition, Course, Entrant, Participation, Student, User
from leaderboard.models.compiled_queries import compiled

MOST = 100
MOST_RETURNS = 50  # by one person in a competition, since each stays on record
_FEW = 50  # people; for more, the whole course is read


@dataclass(frozen=True)
class Balance:
    budget: int
    spent: int = 0

    @property
    def left(self) -> int:
        return max(0, self.budget - self.spent)


@dataclass(frozen=True)
class Choice:
    total: int  # of days on this competition
    cost: int
    deadline: datetime


@dataclass(frozen=True)
class Offer:
    """Where someone stands with late days in one competition."""

    balance: Balance
    cap: int | None
    used: int
    deadline: datetime | None
    people: tuple[int, ...]  # who would pay
    choices: list[Choice]
    obstacle: str  # why there is no choice
    unbegun: int  # days that can still be taken back


@dataclass(frozen=True)
class StudentUse:
    student: Student
    balance: Balance
    spent: list[Participation]


def get_cap(competition: Competition) -> int | None:
    return competition.course.late_day_cap if competition.late_day_cap is None else competition.late_day_cap


def _most(competition: Competition) -> int:
    return MOST if (days := get_cap(competition)) is None else days


def get_balance(student: Student) -> Balance:
    return get_balances(student.course, [student.pk])[student.pk]


def get_balances(course: Course, people: list[int]) -> dict[int, Balance]:
    rows = _purses().filter(course=course) if len(people) > _FEW else _purses_of(people)
    found = {pk: Balance(course.late_days + extra, spent or 0) for pk, extra, spent in rows}
    return {each: found[each] for each in people}


def _purses() -> QuerySet[Student, tuple[int, int, int | None]]:
    return Student.objects.values_list("pk", "extra_late_days").annotate(Sum("participations__late_days"))


@compiled
def _purses_of(people: list[int]) -> QuerySet[Student, tuple[int, int, int | None]]:
    return _purses().filter(pk__in=people)


def get_offer(competition: Competition, entrant: Entrant, student: Student) -> Offer:
    """It is only advice unless the caller holds the course's lock and the pool's."""
    now, finalist = timezone.now(), finalists.get_finalist(competition, entrant)
    people = tuple({*finalist.people, student.pk})
    purses, used = get_balances(competition.course, list(people)), finalist.late_days
    end = deadlines.get_finalist_deadline(competition, finalist, student.pk)
    obstacle = _obstacle(competition, entrant, used, purses, student)
    choices = []
    if end and not obstacle:
        more = range(1, _room(competition, finalist, purses) + 1)
        ends = {
            n: deadlines.get_deadline_with_late_days(competition, finalist, used + n, student.pk)
            for n in more
        }
        choices = [Choice(used + n, n, at) for n, at in ends.items() if at and at > now]
        obstacle = (
            ""
            if choices
            else "It is too late: even with all the late days that you can spend here, your deadline would have passed."
        )
    starts = (deadlines.get_deadline_with_late_days(competition, finalist, days) for days in range(used))
    unbegun = 0 if competition.revealed_at else sum(at is not None and at >= now for at in starts)
    return Offer(purses[student.pk], get_cap(competition), used, end, people, choices, obstacle, unbegun)


def find_fewest_to_reopen(competition: Competition, entrant: Entrant, student: Student) -> Choice | None:
    """For someone whose deadline has passed, the fewest late days that buy one which lies ahead."""
    if competition.revealed_at:
        return None
    return next(iter(get_offer(competition, entrant, student).choices), None)


def _takes_them(competition: Competition) -> bool:
    """A close by hand is meant to end it."""
    return bool(competition.deadline) and deadlines.get_class_deadline(competition) == competition.deadline


def _room(competition: Competition, finalist: Finalist, purses: Mapping[int, Balance]) -> int:
    return min(_most(competition) - finalist.late_days, *(purse.left for purse in purses.values()))


def _obstacle(
    competition: Competition, entrant: Entrant, used: int, purses: Mapping[int, Balance], student: Student
) -> str:
    if competition.revealed_at:
        return "The results have been revealed."
    if entrant.excluded_at:
        return "You have been excluded from this competition."
    if not purses[student.pk].budget:
        return f"This {competition.course.noun} gives no late days."
    if not _most(competition):
        return "You cannot spend late days on this competition."
    if not _takes_them(competition):
        return (
            "An organizer has closed this competition." if competition.closed_at else "There is no deadline."
        )
    if used >= _most(competition):
        return f"You can spend at most {wording.count(_most(competition), 'late day')} on this competition."
    if not purses[student.pk].left:
        return "You have no late days left."
    if not all(purse.left for purse in purses.values()):
        return "Every member of a team pays for each late day, and someone in your team has none left."
    return ""


@contextmanager
def lock_offer(competition: Competition, user: User) -> Iterator[Offer]:
    """The course's lock keeps one day from being spent on two competitions, and the others keep the team as it is."""
    with transaction.atomic():
        course = competition.course
        locks.lock_course(course)
        locks.lock_competition(competition)
        competition.course = course
        student = participation.require_student(competition, user)
        yield get_offer(competition, locks.lock_pool(competition, student), student)


def find_choice(offered: Offer, total: int) -> Choice | None:
    """None if they have that many already: a request that is repeated, or made by two teammates, is paid once."""
    if total <= offered.used:
        return None
    if found := next((each for each in offered.choices if each.total == total), None):
        return found
    if offered.obstacle:
        raise conflict("no_late_days", offered.obstacle)
    least, most = offered.choices[0].total, offered.choices[-1].total
    if total < least:
        raise conflict(
            "no_late_days", f"That deadline has passed already. You need {least} late days in all."
        )
    raise conflict("no_late_days", f"You can spend at most {wording.count(most, 'late day')} here.")


def spend(competition: Competition, user: User, total: int) -> bool:
    """Have `total` late days on this competition. False if that cost nothing."""
    with lock_offer(competition, user) as offered:
        if not (chosen := find_choice(offered, total)):
            return False
        _charge(competition, user, offered, chosen.cost)
        return True


def take_back(competition: Competition, user: User) -> int:
    """Return to each member the days that have not begun. Says how many that was."""
    with lock_offer(competition, user) as offered:
        phases.require_unrevealed(competition)
        if not offered.unbegun:
            raise conflict("late_days_begun", "Only a late day that has not begun can be taken back.")
        if competition.audit.filter(actor=user, action="take_back_late_days").count() >= MOST_RETURNS:
            detail = f"You have taken late days back {MOST_RETURNS} times here, which is the most. Ask an organizer."
            raise conflict("too_many", detail)
        _charge(competition, user, offered, -offered.unbegun)
        return offered.unbegun


def _charge(competition: Competition, by: User, offered: Offer, days: int) -> None:
    """Negative `days` are given back, but to nobody more than they paid."""
    theirs = competition.participations.filter(student__in=offered.people)
    theirs.update(late_days=Greatest(F("late_days") + days, 0))
    counted = wording.count(abs(days), "late day")
    payers = Student.objects.filter(pk__in=offered.people).order_by("email")
    if days > 0:
        audit.record(competition, by, "spend_late_days", "Spent {days} of {students}.", counted, payers)
    else:
        audit.record(
            competition, by, "take_back_late_days", "Took back {days} of {students}.", counted, payers
        )


@contextmanager
def suggest_on_refusal(competition: Competition, entrant: Entrant, student: Student) -> Iterator[None]:
    """Add to the refusal of late work that a late day would get it in."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code == "closed" and (fewest := find_fewest_to_reopen(competition, entrant, student)):
            days = wording.count(fewest.cost, "late day")
            cure = f"To submit this file, first spend {days} on the competition’s Overview page."
            raise forbidden(f"{refusal.detail} {cure}", "closed") from None
        raise


def get_latest_deadlines(competition: Competition) -> dict[int, datetime]:
    """For those who can spend more here, by id: the latest deadline that this would give them."""
    course = competition.course
    if not (
        _takes_them(competition)
        and _most(competition)
        and (course.late_days or course.students.filter(extra_late_days__gt=0).exists())
    ):
        return {}
    ranked, found = finalists.list_ranked(competition), {}
    purses = get_balances(course, [person for each in ranked for person in each.people])
    for finalist in ranked:
        room = _room(competition, finalist, {person: purses[person] for person in finalist.people})
        for person in finalist.people if room > 0 else ():
            if end := deadlines.get_deadline_with_late_days(
                competition, finalist, finalist.late_days + room, person
            ):
                found[person] = end
    return found


def _paid(course: Course) -> QuerySet[Participation]:
    return Participation.objects.filter(competition__course=course, late_days__gt=0)


def list_students(viewer: AnyViewer) -> QuerySet[Student]:
    found = viewer.students().filter(pk__in=_paid(viewer.course).values("student"))
    return found.select_related("user").order_by("email")


def summarize_use(course: Course, people: list[Student]) -> list[StudentUse]:
    ids, spent = [each.pk for each in people], defaultdict(list)
    for row in _paid(course).filter(student__in=ids).prefetch_related("competition").order_by("competition"):
        spent[row.student_id].append(row)
    purses = get_balances(course, ids)
    return [StudentUse(each, purses[each.pk], spent[each.pk]) for each in people]


def plan_rules(
    course: Course, *, budget: int, usual_cap: int | None, caps: Mapping[int, int | None], by: User | None
) -> Change[None]:
    """`caps` are by competition's id, with None for the usual one."""

    def differences(competitions: Iterable[Competition]) -> Iterator[str]:
        if course.late_days != budget:
            yield f"the term’s late days from {course.late_days} to {budget}"
        if course.late_day_cap != usual_cap:
            was, now = _cap(course.late_day_cap, "all"), _cap(usual_cap, "all")
            yield f"the most late days on one competition from {was} to {now}"
        for each in competitions:
            if (new := caps.get(each.pk, each.late_day_cap)) != each.late_day_cap:
                phases.require_unrevealed(each)
                yield f"the most late days on {each.slug} from {_cap(each.late_day_cap)} to {_cap(new)}"

    def work() -> None:
        if told := list(differences(locks.lock_course_and_competitions(course))):
            course.late_days, course.late_day_cap = budget, usual_cap
            course.save(update_fields=["late_days", "late_day_cap"])
            for pk, days in caps.items():
                course.competitions.filter(pk=pk).update(late_day_cap=days)
            audit.record(course, by, "set_late_days", "Changed {changes}.", told)

    said = [f"This changes {each}." for each in differences(course.competitions.order_by("pk"))]
    if budget != course.late_days:
        before, after = {}, {}
        address = dict(course.students.current().values_list("pk", "email"))
        for pk, purse in get_balances(course, list(address)).items():
            before[address[pk]] = purse.left
            after[address[pk]] = Balance(purse.budget - course.late_days + budget, purse.spent).left
        said += describe_gains_and_losses("unspent late days", before, after)
    if said and (spent := _paid(course).values("student").distinct().count()):
        said.append(f"The late days that {wording.count(spent, 'student')} already spent stay spent.")
    return Change(said, work)


def _cap(days: int | None, blank: str = "the usual number") -> str:
    return blank if days is None else str(days)
