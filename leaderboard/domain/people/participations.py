"""Giving a course's students their part in its competitions. The caller holds the course's lock and theirs."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from leaderboard.domain.core import locks, pools
from leaderboard.domain.linking import screening
from leaderboard.domain.people import assigned_teams, pseudonyms
from leaderboard.domain.scoring import ladders, public_facts, standings
from leaderboard.models import Competition, Entrant, Participation, Student


def follow(student: Student) -> None:
    """Call after a student is put on the roster, dropped or brought back, or has another account."""
    for competition in locks.competitions_of(student.course):
        if student.is_listed and student.user and not student.dropped_at:
            enter(competition, student)
        elif student.is_listed:
            competition.participations.get_or_create(student=student)
        if not competition.revealed_at and (entrant := pools.entrant_of(competition, student)):
            standings.refresh(competition, locks.pool_of(competition, student).ladder)
            if student.team or len(pools.members(entrant)) > 1:
                assigned_teams.follow(competition)


def enter(competition: Competition, student: Student) -> Entrant:
    locks.competition_row(competition)  # against a double click, and a holdout that is being replaced
    if not pools.entrant_of(competition, student):
        ladder = ladders.create(competition, public_facts.holdout(competition))
        joined = {"entrant": pseudonyms.found_entrant(competition, ladder), "joined_at": timezone.now()}
        competition.participations.update_or_create(defaults=joined, student=student)
    screening.entered(competition, student)
    return pools.require_entrant(competition, student)


def add_roster(competition: Competition) -> None:
    """For a competition that is new, or has just met another roster."""
    missing = competition.course.roster.exclude(pk__in=competition.participations.values("student"))
    add_all(competition, list(missing.select_related("user").order_by("pk")))
    assigned_teams.follow(competition)


def add_all(competition: Competition, students: Sequence[Student]) -> None:
    """In a few queries, for students who are all new to the competition.

    A team among them starts as one entrant. `assigned_teams.follow` joins it to any part of it that was here before.
    """
    staff = set(competition.course.staff.values_list("user", flat=True))
    in_teams = assigned_teams.apply_to(competition)
    teams: defaultdict[str | int, list[Student]] = defaultdict(list)
    for student in students:
        if student.user and not student.dropped_at:
            team = assigned_teams.key(student.team) if in_teams and student.user_id not in staff else ""
            teams[team or student.pk].append(student)
    started = ladders.create_many(competition, public_facts.holdout(competition), len(teams))
    founded = zip(teams.values(), pseudonyms.found_entrants(competition, started), strict=True)
    entrant_of = {student: entrant.pk for team, entrant in founded for student in team}
    Participation.objects.bulk_create(
        Participation(competition_id=competition.pk, student_id=each.pk, entrant_id=entrant_of.get(each))
        for each in students
    )
    if entrant_of:
        screening.entered(competition, *entrant_of)
