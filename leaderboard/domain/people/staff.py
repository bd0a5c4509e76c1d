"""A course's organizers and assistants. They serve all its competitions."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.domain.core import audit, locks, participation, pools, scopes
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.core.scopes import Scope
from leaderboard.domain.people import assigned_teams, roster
from leaderboard.domain.scoring import standings
from leaderboard.models import Competition, Course, StaffRole, User


def current(course: Course) -> QuerySet[StaffRole]:
    return course.staff.filter(ended_at=None)


@transaction.atomic
def appoint(
    scope: Scope, user: User, role: StaffRole.Role, *, sections: Collection[str] = (), by: User | None
) -> StaffRole:
    """From now on, and for good, this person is not ranked here; but a result that is revealed stands."""
    course, sections = scopes.course_of(scope), sorted(set(sections))
    competitions = locks.competitions_of(course)
    _require_sections(course, role, sections)
    held = current(course).filter(user=user).first()
    if held and (held.role, held.sections) == (role, sections):
        return held
    if held:
        _end(held)
    made = StaffRole.objects.create(course=course, user=user, role=role, sections=sections)
    for competition in competitions:
        unrank(competition, user)
    template = "{account} became an {role}, for {sections}."
    audit.record(
        course, by, "appoint", template, user, role, [f"“{each}”" for each in sections] or "everyone"
    )
    return made


def unrank(competition: Competition, user: User) -> None:
    """For someone who has just come on its staff. The caller holds its lock and the course's."""
    if competition.revealed_at or not (own := participation.find(competition, user)):
        return
    assigned_teams.follow(competition)
    entrant = locks.pool_of(competition, own.student)
    if len(pools.people(entrant.ladder_id)) > 1:
        where = "here" if competition.course.is_lone else f"in {competition}"
        raise conflict(
            "in_a_team", f"{user.email} competes with others {where}, and must leave that team first."
        )
    standings.refresh(competition, entrant.ladder)


def _require_sections(course: Course, role: StaffRole.Role, sections: list[str]) -> None:
    if not sections:
        return
    if role != StaffRole.Role.ASSISTANT:
        raise Refusal("bad_section", "Only an assistant can be limited to sections.")
    known = roster.sections(course)
    if unknown := [each for each in sections if each not in known]:
        raise Refusal(
            "bad_section",
            f"Nobody is in a section “{unknown[0]}”. The roster has: {', '.join(known) or 'none'}.",
        )


@transaction.atomic
def dismiss(role: StaffRole, *, by: User | None) -> None:
    locks.course_row(role.course)
    _end(role)
    audit.record(role.course, by, "dismiss_staff", "{account} is no longer an {role}.", role.user, role.role)


def _end(role: StaffRole) -> None:
    if list(current(role.course).filter(role=StaffRole.Role.ORGANIZER)) == [role]:
        raise conflict(
            "last_organizer", f"A {role.course.noun} needs an organizer. Appoint another one first."
        )
    role.ended_at = timezone.now()
    role.save(update_fields=["ended_at"])
