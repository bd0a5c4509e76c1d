"""Merging entrants into a team, and leaving one. Neither ever yields a fresh slot or a fresh ladder."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.domain.core import audit, deadlines, locks, participation, periods, phases, pools
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.people import belongings, pseudonyms
from leaderboard.domain.scoring import ladders, standings
from leaderboard.models import (
    Competition,
    Entrant,
    FormerMembership,
    MergeOffer,
    Participation,
    Student,
    Submission,
    User,
)

MOST_CHANGES = 50  # of one person's team in a competition, since each leaves rows behind


def move_members(members: QuerySet[Participation], team: Entrant) -> None:
    now = timezone.now()
    FormerMembership.objects.bulk_create(
        FormerMembership(participation_id=pk, entrant_id=entrant_id, joined_at=since, left_at=now)
        for pk, entrant_id, since in members.values_list("pk", "entrant", "joined_at")
    )
    members.update(entrant=team, joined_at=now)


def merge(competition: Competition, team: Entrant, other: Entrant) -> None:
    """Make `other` part of `team`. The caller holds the competition's lock and both pools'."""
    move_members(other.members.all(), team)
    # If only one side had to wait for slots, the team goes on with the other side's, which is no gain.
    waits = [team.no_slots_until, other.no_slots_until]
    team.no_slots_until = min(filter(None, waits)) if all(waits) else None
    team.save(update_fields=["no_slots_until"])
    other.merged_into = team
    other.save(update_fields=["merged_into"])
    MergeOffer.objects.filter(Q(sender=other) | Q(receiver=other)).delete()
    ladders.absorb(competition, team.ladder, other.ladder)
    belongings.share(competition, team, pools.members(team))


@transaction.atomic
def leave(competition: Competition, user: User) -> Entrant:
    """Go on alone, with a copy of the team's ladder and no slot until the next period."""
    locks.competition_row(competition)
    require_teams_open(competition)
    student = participation.require_student(competition, user)
    changes = FormerMembership.objects.filter(
        entrant__competition=competition, participation__student=student
    )
    if changes.count() >= MOST_CHANGES:
        raise conflict("too_many", "You have changed teams too often here. Ask an organizer to take you out.")
    return part(competition, student)


@transaction.atomic
def remove_member(competition: Competition, student: Student, *, by: User | None) -> Entrant:
    """As `leave`, by an organizer, and also after teams have frozen."""
    locks.competition_row(competition)
    phases.require_unrevealed(competition)
    if competition.uses_course_teams and are_open(competition):
        raise conflict(
            "teams_assigned", "This competition has the course's teams. Move them on its Teams page."
        )
    audit.record(competition, by, "remove_member", "Took {student} out of their team.", student)
    return part(competition, student)


def next_slot_on_leaving(competition: Competition, student: Student) -> datetime | None:
    """None where their own deadline comes first."""
    start, end = periods.next_start(competition, timezone.now()), deadlines.if_alone(competition, student)
    return start if end is None or start < end else None


def require_teams_open(competition: Competition) -> None:
    """For what students do themselves."""
    if competition.uses_course_teams:
        raise conflict(
            "teams_assigned", "Teams here are assigned by the staff. Ask them if yours must change."
        )
    if not are_open(competition):
        raise conflict("teams_frozen", "Teams can no longer change. Ask an organizer if yours must.")


def are_open(competition: Competition) -> bool:
    ends = filter(
        None, [competition.merge_deadline, deadlines.of_class(competition), competition.revealed_at]
    )
    return all(timezone.now() < end for end in ends)


def require_settled(entrant: Entrant) -> None:
    """A team can change only while its ladder is its own and at rest."""
    if (
        entrant.excluded_at
        or entrant.ladder.entrants.filter(merged_into=None).exclude(pk=entrant.pk).exists()
    ):
        # One message for both, so that a classmate who is invited or invites learns of neither.
        raise conflict("team_locked", f"“{entrant.name}” cannot change its members now. Ask an organizer.")
    if Submission.objects.filter(entrant__ladder=entrant.ladder_id, status__in=Submission.PENDING).exists():
        raise conflict(
            "uploads_pending", f"“{entrant.name}” has an upload that is not scored yet. Try again later."
        )
    if not entrant.ladder.holdout.is_current:
        raise conflict("rescoring", "The competition is being rescored. Try again in a minute.")


def part(competition: Competition, student: Student) -> Entrant:
    """The caller holds the competition's lock."""
    team, now = locks.pool_of(competition, student), timezone.now()
    if len(pools.members(team)) == 1:
        raise conflict("alone", "There is no team to leave.")
    require_settled(team)
    alone = pseudonyms.found_entrant(competition, ladders.copy(competition, team.ladder))
    alone.no_slots_until = periods.next_start(competition, now)
    alone.save(update_fields=["no_slots_until"])
    move_members(team.members.filter(student=student), alone)
    belongings.leave_behind(competition, student, pools.members(team))
    for entrant in (team, alone):
        standings.refresh(competition, entrant.ladder)
    return alone
