"""Who took part by a checkpoint: any upload of theirs or their team's that came before it and did not fail.

An accommodation moves the checkpoint for its holder alone, so that no teammate's points give it away.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import QuerySet

from leaderboard.domain.core import more_time
from leaderboard.models import Charge, Competition, Student, Submission
from leaderboard.models.compiled import compiled
from leaderboard.models.entrants import EXTRA_HOURS


class Met(NamedTuple):
    """Ids of students."""

    in_time: set[int]
    in_own_time: set[int]


def met_by(competition: Competition, checkpoint: datetime, time: more_time.ByPerson | None = None) -> Met:
    met, holders = Met(set(_punctual(competition, checkpoint)), set()), defaultdict(list)
    for person, held in (more_time.in_class(competition) if time is None else time).items():
        if held.extra_hours and person not in met.in_time:
            holders[held.extra_hours].append(person)
    for hours, people in holders.items():
        sent = _sent(competition, checkpoint + timedelta(hours=hours)).filter(student__in=people)
        met.in_own_time.update(sent.values_list("student", flat=True))
    return met


def of_person(competition: Competition, checkpoint: datetime, student: Student) -> datetime:
    hours = competition.participations.filter(student=student).values_list(EXTRA_HOURS, flat=True).first()
    return checkpoint + timedelta(hours=hours or 0)


def is_met(competition: Competition, checkpoint: datetime, people: Collection[int]) -> bool:
    return _sent(competition, checkpoint).filter(student__in=people).exists()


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
