"""Making two records of one student one, and one record of two people two. The caller holds the course's lock."""

from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.domain.core import audit, locks, pools, quota
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.linking import cases
from leaderboard.domain.people import belongings, gradebook_ids
from leaderboard.domain.scoring import standings
from leaderboard.models import Competition, GrantHolder, Participation, Student

# What each model calls the competition of a row that belongs to a student. Any other row belongs to the course.
_COMPETITION = {
    "Charge": "submission__competition",
    "FinalMember": "standing__competition",
    "GrantHolder": "grant__competition",
    "Notice": "decision__competition",
}
_GIVEN = [("override_points", "override_reason"), ("mark", "mark_comment", "marked_at")]


def merge_students(kept: Student, other: Student) -> None:
    """`kept` takes over all that is the other's, but for the account. In each competition one of them must be idle."""
    for part in other.participations.select_related("competition").order_by("competition"):
        competition = part.competition
        locks.competition_row(competition)
        if own := competition.participations.filter(student=kept).first():
            idle, busy = _idle_first(competition, own, part)
            _add_what_was_given(busy, idle)
            _withdraw(competition, idle)
        _move_work(competition, other, kept)
    other.term_overrides.update(student=kept)
    if other.is_listed:
        kept.email = kept.email if kept.is_listed else other.email
        kept.name, kept.section = kept.name or other.name, kept.section or other.section
        kept.identifiers = gradebook_ids.merged(other.identifiers, kept.identifiers)
    kept.is_listed |= other.is_listed
    kept.mailbox = kept.mailbox or other.mailbox
    kept.extra_hours = max(kept.extra_hours, other.extra_hours)
    kept.extra_late_days = max(kept.extra_late_days, other.extra_late_days)
    audit.merge_students(kept, other)
    other.delete()
    kept.save()


def split_off_account(student: Student, address: str) -> Student:
    """The account leaves with its work, as a dropped student under `address`. What staff have given stays."""
    its_own = {"user": student.user, "mailbox": student.mailbox}
    student.user, student.mailbox = None, ""
    student.save(update_fields=list(its_own))
    left = student.course.students.create(email=address, dropped_at=timezone.now(), **its_own)
    for competition in locks.competitions_of(student.course):
        if not (part := competition.participations.filter(student=student).first()):
            continue
        _move_work(competition, student, left)
        competition.participations.filter(pk=part.pk).update(override_points=None, override_reason="")
        kept = ("override_points", "override_reason", "extended_until", "was_in_at_reveal", "hours_at_reveal")
        competition.participations.create(student=student, **{name: getattr(part, name) for name in kept})
    return left


def has_taken_part(student: Student) -> bool:
    return any(_has_acted(each.competition, each) for each in student.participations.all())


def _idle_first(competition: Competition, own: Participation, other: Participation) -> list[Participation]:
    if _has_acted(competition, own) and _has_acted(competition, other):
        raise conflict(
            "place_in_use",
            f"Both {own.student.email} and {other.student.email} have taken part in {competition}. If they are one "
            "person, link and pool them at the review desk: both rows then have the same result.",
        )

    def stake(part: Participation) -> tuple[bool, ...]:
        has_work = pools.submissions_of(competition, [part.student_id]).exists()
        has_team = part.entrant is not None and len(pools.members(part.entrant)) > 1
        return _has_acted(competition, part), has_work, has_team, part.entrant is not None, part is own

    return sorted([own, other], key=stake)


def _has_acted(competition: Competition, part: Participation) -> bool:
    """Before the reveal, what only their teammates have done does not count."""
    if part.entrant is None:
        return False
    student, entrant = part.student, locks.pool_of(competition, part.student)
    # What they have sent may have stayed with a team that they were moved out of.
    work = [competition.submissions.filter(sender=student), competition.reports.filter(sender=student)]
    if competition.revealed_at or len(pools.members(entrant)) == 1:
        work += [pools.submissions_of(competition, [student.pk]), competition.reports.filter(student=student)]
    return bool(
        any(each.exists() for each in work)
        or len(pools.people(entrant.ladder_id)) > len(pools.members(entrant))
        or (competition.revealed_at and part.mark is not None)
        or entrant.excluded_at
        or competition.decisions.filter(Q(account=student) | Q(other=student)).exists()
    )


def _add_what_was_given(busy: Participation, idle: Participation) -> None:
    for names in _GIVEN:
        if getattr(busy, names[0]) is None:
            for name in names:
                setattr(busy, name, getattr(idle, name))
    busy.late_days = max(busy.late_days, idle.late_days)
    busy.extended_until = max(filter(None, [busy.extended_until, idle.extended_until]), default=None)
    busy.save()
    if idle.entrant:
        teammates = [each for each in pools.members(idle.entrant) if each != idle.student_id]
        belongings.leave_behind(busy.competition, idle.student, teammates)
    spent = quota.counted(busy.competition, [idle.student_id]).exclude(grant=None).values("grant")
    lacking = busy.competition.grants.exclude(holders__student=busy.student).exclude(pk__in=spent)
    GrantHolder.objects.filter(grant__in=lacking, student=idle.student).update(student=busy.student)


def _withdraw(competition: Competition, idle: Participation) -> None:
    linked = cases.accounts_in(cases.links_of(competition, [idle.student_id]))
    for _, rows in _work(competition, idle.student):
        rows.delete()
    cases.regroup(competition, linked)
    if idle.entrant and not competition.revealed_at:
        standings.refresh(competition, idle.entrant.ladder)


def _move_work(competition: Competition, old: Student, new: Student) -> None:
    competition.likenesses.filter(Q(first=old) | Q(second=old)).delete()
    for link in cases.links_of(competition, [old.pk]):
        link.first_id, link.second_id = sorted([new.pk, sum(link.pair) - old.pk])
        link.save()
    for field, rows in _work(competition, old):
        rows.update(**{field: new})
    competition.trails.filter(student=new).update(has_changed=True)


def _work(competition: Competition, student: Student) -> list[tuple[str, QuerySet[Any]]]:
    """The student's rows in this competition, of every model, each with the field that names the student."""
    found = []
    for relation in Student._meta._relation_tree:  # type: ignore[attr-defined]
        model = relation.model
        path = _COMPETITION.get(model.__name__, "competition")
        if hasattr(model, path.partition("__")[0]):
            found.append((relation.name, model.objects.filter(**{relation.name: student, path: competition})))
    return found
