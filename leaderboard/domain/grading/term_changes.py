"""Weights, and exceptions for one person, in the term's total. Each is on record, and none changes any points."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core import audit, locks, participation
from leaderboard.domain.core.errors import Refusal, not_found
from leaderboard.domain.grading import effects, term
from leaderboard.domain.grading.scales import MOST_POINTS
from leaderboard.models import Competition, Course, Student, TermOverride, User

MOST_PERCENT = 1000


@transaction.atomic
def set_weights(course: Course, weights: Mapping[str, float], *, by: User | None) -> None:
    """By slug. Only their ratios matter, and a competition that is not named keeps its own."""
    by_slug = {each.slug: each for each in locks.competitions_of(course)}
    changes = []
    for slug, weight in weights.items():
        if slug not in by_slug:
            raise Refusal(
                "unknown_competition", f"This course has no competition {wording.one_line(slug, 60)}."
            )
        if not (math.isfinite(weight) and 0 <= weight <= MOST_POINTS):
            raise Refusal("bad_weight", f"A weight lies between 0 and {MOST_POINTS:,}.")
        competition = by_slug[slug]
        if competition.term_weight != weight:
            changes.append(f"{slug} from {competition.term_weight:g} to {weight:g}")
            competition.term_weight = weight
            competition.save(update_fields=["term_weight"])
    if changes:
        audit.record(course, by, "set_weights", "Changed the term’s weights: {changes}.", changes)


@transaction.atomic
def override(
    course: Course,
    address: str,
    reason: str,
    *,
    percent: float | None = None,
    excused_from: Competition | None = None,
    by: User | None,
) -> list[str]:
    """Set someone's total, or leave a competition out of it. Returns what someone should be asked about first."""
    student, reason = _student(course, address), _reason(reason)
    if (percent is None) == (excused_from is None):
        raise Refusal("invalid", "Give either a total or a competition to excuse them from.")
    if excused_from and excused_from.course_id != course.pk:
        raise not_found("competition")
    if percent is not None and not 0 <= percent <= MOST_PERCENT:
        raise Refusal("bad_total", f"A total lies between 0 and {MOST_PERCENT:,} percent.")
    earlier = student.term_overrides.filter(excused_from=excused_from)
    said = [f"This replaces an override that was given for the reason “{each.reason}”." for each in earlier]
    earlier.delete()
    student.term_overrides.create(excused_from=excused_from, percent=percent, reason=reason)
    if excused_from:
        template = "Left {competition} out of the total of {student}: {reason}"
        audit.record(course, by, "excuse", template, excused_from.slug, student, reason)
    else:
        template = "Gave {student} {percent}% for the term: {reason}"
        audit.record(course, by, "override_total", template, student, percent, reason)
    return said


def in_force(course: Course) -> QuerySet[TermOverride]:
    given = TermOverride.objects.filter(student__course=course)
    return given.select_related("student", "excused_from").order_by("student__email", "pk")


@transaction.atomic
def remove(course: Course, override_id: int, *, by: User | None) -> None:
    locks.course_row(course)
    given = in_force(course).filter(pk=override_id).first()
    if given is None:
        raise not_found("override")
    if given.excused_from:
        told = audit.phrase("Counted {competition} again in the total", given.excused_from.slug)
    else:
        told = audit.phrase("Removed the {percent}% set by hand for the term", given.percent)
    audit.record(course, by, "remove_term_override", "{what} of {student}.", told, given.student)
    given.delete()


def _student(course: Course, address: str) -> Student:
    locks.course_row(course)
    in_book = course.students.filter(pk__in=[each.student_id for each in term.people(course)])
    if student := participation.student_at(in_book, address):
        return student
    raise Refusal(
        "unknown_person", f"No student here has the address {address.strip().casefold()}. Add them first."
    )


def _reason(text: str) -> str:
    if not (reason := wording.one_line(text, 200)):
        raise Refusal("no_reason", "Give a reason, for the record.")
    return reason


@contextmanager
def comparing(course: Course) -> Iterator[list[str]]:
    """In a transaction. Once the block is over, the list says whose totals it changed."""
    locks.competitions_of(course)
    said: list[str] = []
    before = _totals(course)
    yield said
    said += effects.of_points(before, _totals(course), "term totals")


def _totals(course: Course) -> dict[str, float]:
    return {row.person.email: row.total for row in term.book(course).rows if row.total is not None}
