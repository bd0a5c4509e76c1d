"""Who took part by a checkpoint: any upload of theirs or their team's that came before it and did not fail.

An accommodation moves the checkpoint for its holder alone, so that no teammate's points give it away.
"""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import QuerySet

from leaderboard.domain.core import finalists, more_time
from leaderboard.domain.core.permissions import Viewer
from leaderboard.models import Charge, Competition, Submission
from leaderboard.models.compiled import compiled
from leaderboard.models.entrants import EXTRA_HOURS


def met_by(
    competition: Competition, checkpoint: datetime, time: more_time.ByPerson | None
) -> tuple[set[int], set[int]]:
    """The students who met it, and those who met it only in the time of their own accommodation."""
    in_time, in_own_time, holders = set(_punctual(competition, checkpoint)), set[int](), defaultdict(list)
    for person, held in (more_time.in_class(competition) if time is None else time).items():
        if held.extra_hours and person not in in_time:
            holders[held.extra_hours].append(person)
    for hours, people in holders.items():
        sent = _sent(competition, checkpoint + timedelta(hours=hours)).filter(student__in=people)
        in_own_time.update(sent.values_list("student", flat=True))
    return in_time, in_own_time


def of_viewer(viewer: Viewer, of_class: datetime | None) -> tuple[datetime | None, bool]:
    """Their own checkpoint, and whether it is met."""
    if not (of_class and viewer.student and viewer.entrant):
        return of_class, False
    competition, team = viewer.competition, finalists.of(viewer.competition, viewer.entrant)
    hours = competition.participations.filter(student=viewer.student).values_list(EXTRA_HOURS, flat=True)
    own = of_class + timedelta(hours=hours.first() or 0)
    by_team = _sent(competition, of_class).filter(student__in=team.people)
    return own, (by_team | _sent(competition, own).filter(student=viewer.student)).exists()


def _sent(competition: Competition, before: datetime) -> QuerySet[Charge]:
    return Charge.objects.filter(
        submission__competition=competition,
        submission__received_at__lt=before,
        submission__kind__in=(Submission.Kind.REGULAR, Submission.Kind.FINAL_ENTRY),
        submission__status__in=(*Submission.COUNTED, Submission.Status.UNSCORED),
    )


@compiled
def _punctual(competition: Competition, before: datetime) -> QuerySet[Charge, int]:
    return _sent(competition, before).values_list("student", flat=True).distinct()
