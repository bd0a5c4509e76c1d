"""Weights, and exceptions for one person, in the term's total. Each is on record, and none changes any points."""

import math
from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core import audit, locks, matching
from leaderboard.domain.core.changes import Change, rising_and_falling
from leaderboard.domain.core.errors import Refusal, not_found, require_reason
from leaderboard.domain.grading import term
from leaderboard.domain.grading.scales import MOST_POINTS
from leaderboard.models import Competition, Course, Student, TermOverride, User

MOST_PERCENT = 1000


def plan_weights(course: Course, weights: Mapping[str, float], *, by: User | None) -> Change[None]:
    _check_weights(course, weights)
    columns, everyone, overrides = term.read_columns(course), term.people(course), list(in_force(course))
    before = term.add_up(columns, everyone, overrides)
    for each in (column.competition for column in columns):
        each.term_weight = weights.get(each.slug, each.term_weight)
    said = _between(before, term.add_up(columns, everyone, overrides))
    return Change(said, lambda: set_weights(course, weights, by=by))


def _check_weights(course: Course, weights: Mapping[str, float]) -> None:
    if unknown := sorted(weights.keys() - course.competitions.values_list("slug", flat=True)):
        raise Refusal(
            "unknown_competition", f"This course has no competition {wording.one_line(unknown[0], 60)}."
        )
    if not all(math.isfinite(weight) and 0 <= weight <= MOST_POINTS for weight in weights.values()):
        raise Refusal("bad_weight", f"A weight lies between 0 and {MOST_POINTS:,}.")


@transaction.atomic
def set_weights(course: Course, weights: Mapping[str, float], *, by: User | None) -> None:
    """By slug. Only their ratios matter, and a competition that is not named keeps its own."""
    by_slug = {each.slug: each for each in locks.competitions_of(course)}
    _check_weights(course, weights)
    changes = []
    for slug, weight in weights.items():
        competition = by_slug[slug]
        if competition.term_weight != weight:
            changes.append(f"{slug} from {competition.term_weight:g} to {weight:g}")
            competition.term_weight = weight
            competition.save(update_fields=["term_weight"])
    if changes:
        audit.record(course, by, "set_weights", "Changed the term’s weights: {changes}.", changes)


def plan_override(
    course: Course,
    address: str,
    reason: str,
    *,
    percent: float | None = None,
    excused_from: Competition | None = None,
    by: User | None,
) -> Change[None]:
    new = _new_override(course, address, reason, percent, excused_from)
    earlier = list(new.student.term_overrides.filter(excused_from=excused_from))
    said = [f"This replaces an override that was given for the reason “{each.reason}”." for each in earlier]
    return Change(
        said + _own_total(course, new.student, earlier, [new]),
        lambda: override(course, address, reason, percent=percent, excused_from=excused_from, by=by),
    )


@transaction.atomic
def override(
    course: Course,
    address: str,
    reason: str,
    *,
    percent: float | None = None,
    excused_from: Competition | None = None,
    by: User | None,
) -> None:
    """Set someone's total, or leave a competition out of it."""
    locks.course_row(course)
    new = _new_override(course, address, reason, percent, excused_from)
    student, reason = new.student, new.reason
    student.term_overrides.filter(excused_from=excused_from).delete()
    new.save()
    if excused_from:
        template = "Left {competition} out of the total of {student}: {reason}"
        audit.record(course, by, "excuse", template, excused_from.slug, student, reason)
    else:
        template = "Gave {student} {percent}% for the term: {reason}"
        audit.record(course, by, "override_total", template, student, percent, reason)


def _new_override(
    course: Course, address: str, reason: str, percent: float | None, excused_from: Competition | None
) -> TermOverride:
    student, reason = _student(course, address), require_reason(reason)
    if (percent is None) == (excused_from is None):
        raise Refusal("invalid", "Give either a total or a competition to excuse them from.")
    if excused_from and excused_from.course_id != course.pk:
        raise not_found("competition")
    if percent is not None and not 0 <= percent <= MOST_PERCENT:
        raise Refusal("bad_total", f"A total lies between 0 and {MOST_PERCENT:,} percent.")
    return TermOverride(student=student, excused_from=excused_from, percent=percent, reason=reason)


def in_force(course: Course) -> QuerySet[TermOverride]:
    given = TermOverride.objects.filter(student__course=course)
    return given.select_related("student", "excused_from").order_by("student__email", "pk")


def plan_remove(course: Course, override_id: int, *, by: User | None) -> Change[None]:
    given = _find(course, override_id)
    return Change(_own_total(course, given.student, [given], []), lambda: remove(course, override_id, by=by))


@transaction.atomic
def remove(course: Course, override_id: int, *, by: User | None) -> None:
    locks.course_row(course)
    given = _find(course, override_id)
    if given.excused_from:
        told = audit.phrase("Counted {competition} again in the total", given.excused_from.slug)
    else:
        told = audit.phrase("Removed the {percent}% set by hand for the term", given.percent)
    audit.record(course, by, "remove_term_override", "{what} of {student}.", told, given.student)
    given.delete()


def _find(course: Course, override_id: int) -> TermOverride:
    if (given := in_force(course).filter(pk=override_id).first()) is None:
        raise not_found("override")
    return given


def _student(course: Course, address: str) -> Student:
    in_book = course.students.filter(pk__in=[each.student_id for each in term.people(course)])
    if student := matching.student_at(in_book, address):
        return student
    raise Refusal(
        "unknown_person", f"No student here has the address {address.strip().casefold()}. Add them first."
    )


def _own_total(
    course: Course, student: Student, gone: list[TermOverride], new: list[TermOverride]
) -> list[str]:
    columns, held = term.read_columns(course), list(student.term_overrides.all())
    own = [each for each in term.people(course) if each.student_id == student.pk]
    kept = [each for each in held if each not in gone]
    return _between(term.add_up(columns, own, held), term.add_up(columns, own, kept + new))


def _between(*books: term.Book) -> list[str]:
    totals = ({row.person.email: row.total for row in each.rows if row.total is not None} for each in books)
    return rising_and_falling("term totals", *totals)
