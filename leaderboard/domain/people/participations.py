"""Giving a course's students their part in its competitions. The caller holds the course's lock and theirs."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from leaderboard.domain.core import locks, pools
from leaderboard.domain.linking import screening
from leaderboard.domain.people import assigned_teams, pseudonyms, team_changes
from leaderboard.domain.scoring import ladders, public_facts, standings
from leaderboard.models import Competition, Entrant, Participation, Student
from leaderboard.models.bulk import update_each


def follow(student: Student) -> None:
    """Call after a student is put on the roster, dropped or brought back, or has another account."""
    for competition in locks.competitions_of(student.course):
        if student.is_listed and student.user and not student.dropped_at:
            enter(competition, student)
        elif student.is_listed:
            competition.participations.get_or_create(student=student)
        if not competition.revealed_at and pools.entrant_of(competition, student):
            standings.refresh(competition, locks.pool_of(competition, student).ladder)


def enter(competition: Competition, student: Student) -> Entrant:
    locks.competition_row(competition)  # against a double click, and a holdout that is being replaced
    if is_new := not pools.entrant_of(competition, student):
        ladder = ladders.create(competition, public_facts.holdout(competition))
        joined = {"entrant": pseudonyms.found_entrant(competition, ladder), "joined_at": timezone.now()}
        competition.participations.update_or_create(defaults=joined, student=student)
    screening.entered(competition, student)
    if is_new:  # only now, since someone who is pooled on entering brings work
        assigned_teams.add_newcomers(competition, [student])
    return pools.require_entrant(competition, student)


def add_roster(competition: Competition) -> None:
    """For a competition that is new, or has just met another roster."""
    missing = competition.course.roster.exclude(pk__in=competition.participations.values("student"))
    add_all(competition, list(missing.select_related("user").order_by("pk")))


def add_all(competition: Competition, students: Sequence[Student]) -> None:
    """In a few queries, for students who are all new to the competition."""
    staff = set(competition.course.staff.values_list("user", flat=True))
    present = set(
        map(team_changes.key, competition.entrants.values_list("course_team", flat=True).distinct())
    )
    # A new competition starts with the course's teams, whatever its dates.
    in_teams = team_changes.are_followed(competition) if present else competition.uses_course_teams
    teams: defaultdict[str | int, list[Student]] = defaultdict(list)
    for student in students:
        if student.user and not student.dropped_at:
            team = team_changes.key(student.team) if in_teams and student.user_id not in staff else ""
            teams[team if team and team not in present else student.pk].append(student)
    started = ladders.create_many(competition, public_facts.holdout(competition), len(teams))
    founded = dict(zip(teams, pseudonyms.found_entrants(competition, started), strict=True))
    named = {founded[team].pk: teams[team][0].team for team in teams if isinstance(team, str)}
    update_each(Entrant, "course_team", named)
    entrant_of = {student: entrant.pk for team, entrant in founded.items() for student in teams[team]}
    Participation.objects.bulk_create(
        Participation(competition_id=competition.pk, student_id=each.pk, entrant_id=entrant_of.get(each))
        for each in students
    )
    if entrant_of:
        screening.entered(competition, *entrant_of)
        assigned_teams.add_newcomers(competition, (each for each in students if each.pk in teams))
