"""What people hold that moves their deadline: extensions, late days and accommodations."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from leaderboard.models import Competition, Entrant, Participation
from leaderboard.models.compiled_queries import compiled
from leaderboard.models.entrants import EXTRA_HOURS


class ExtraTime(NamedTuple):
    until: datetime | None = None
    late_days: int = 0
    extra_hours: int = 0


ByPerson = dict[int, ExtraTime]


def load_for_class(competition: Competition) -> ByPerson:
    holders = list_holders().filter(competition=competition).values_list(*_COLUMNS)
    return {person: ExtraTime(*held) for person, *held in holders}


def load_for_pool(entrant: Entrant) -> ByPerson:
    return {person: ExtraTime(*held) for person, *held in _in_pool(entrant.ladder_id)}


def list_holders() -> QuerySet[Participation]:
    held = Q(extended_until__isnull=False) | Q(late_days__gt=0) | Q(hours__gt=0)
    return Participation.objects.annotate(hours=EXTRA_HOURS).filter(held)


_COLUMNS = ("student", "extended_until", "late_days", "hours")


@compiled
def _in_pool(ladder_id: int) -> QuerySet[Participation, Any]:
    return list_holders().filter(entrant__ladder=ladder_id).values_list(*_COLUMNS)
