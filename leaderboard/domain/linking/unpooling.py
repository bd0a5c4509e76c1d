"""Taking a pool apart. This judges submissions again, so nothing that serves participants imports it."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.domain.core import background_work, locks, pools
from leaderboard.domain.core.grouping import group_pairs
from leaderboard.domain.scoring import ladders, standings
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.models import (
    Competition,
    Decision,
    Entrant,
    Ladder,
    LadderEvent,
    Pooling,
    Standing,
    Submission,
)


def list_ending_poolings(competition: Competition, standing: Collection[Decision]) -> list[Pooling]:
    """The poolings that end if only these pools of the course stand. A stand-in's rests on more than one."""
    group_of = group_pairs(pool.pair for pool in standing)
    return [
        each
        for each in _in_force(competition).select_related("decision", "student")
        if each.decision not in standing or group_of.get(each.student_id, 0) != group_of.get(each.other_id)
    ]


def _in_force(competition: Competition) -> QuerySet[Pooling]:
    return competition.poolings.filter(ended_at=None)


def group_entrants(competition: Competition, ladder_id: int, ended: Collection[Pooling]) -> list[list[int]]:
    """The ids of the ladder's entrants, grouped by what still joins them."""
    entrants = Entrant.objects.filter(ladder=ladder_id).order_by("pk").values_list("pk", "merged_into")
    entrant_of = dict(
        competition.participations.filter(entrant__ladder=ladder_id).values_list("student", "entrant")
    )
    left = _in_force(competition).filter(student__in=entrant_of, other__in=entrant_of)
    joins = [(entrant, team or entrant) for entrant, team in entrants]
    joins += [(entrant_of[each.student_id], entrant_of[each.other_id]) for each in left if each not in ended]
    found = defaultdict(list)
    for entrant, group in group_pairs(joins).items():
        found[group].append(entrant)
    return list(found.values())


def score_ahead(competition: Competition, ended: Collection[Pooling]) -> dict[int, Judge]:
    """For `split_pools`, by holdout. Call it before any lock is taken: a scoring file may be slow."""
    judges: dict[int, Judge] = {}
    parts = competition.participations.filter(student__in=[each.student_id for each in ended])
    for ladder in competition.ladders.filter(pk__in=parts.values("entrant__ladder")):
        judge = judges.setdefault(ladder.holdout_id, Judge(competition, ladder.holdout))
        judge.score_ahead(_list_scored(competition, ladder).values_list("predictions_key", flat=True))
    return judges


def _list_scored(competition: Competition, ladder: Ladder) -> QuerySet[Submission]:
    own = pools.list_submissions(competition, pools.list_student_ids(ladder.pk))
    return own.filter(status=Submission.Status.SCORED).order_by("pk")


def split_pools(
    competition: Competition, ended: Collection[Pooling], judges: Mapping[int, Judge]
) -> set[int]:
    """The caller holds the competition's lock. Returns all who were in those pools."""
    Pooling.objects.filter(pk__in=[each.pk for each in ended]).update(ended_at=timezone.now())
    everyone: set[int] = set()
    for old in dict.fromkeys(locks.lock_pool(competition, each.student).ladder for each in ended):
        everyone.update(pools.list_student_ids(old.pk))
        if len(apart := group_entrants(competition, old.pk, ended)) > 1:
            _rebuild(competition, old, apart, judges.get(old.holdout_id) or Judge(competition, old.holdout))
    return everyone


def _rebuild(competition: Competition, old: Ladder, apart: list[list[int]], judge: Judge) -> None:
    Standing.objects.filter(ladder=old).delete()
    for entrant_ids in apart:
        ladder = ladders.create(competition, old.holdout)
        Entrant.objects.filter(pk__in=entrant_ids).update(ladder=ladder)
        # As new events: each submission keeps the result that its sender was shown.
        for submission in _list_scored(competition, ladder):
            after = judge.replay(Position.from_row(ladder), submission)
            ladders.move(ladder, LadderEvent.Kind.SCORE, after, submission=submission)
        standings.refresh(competition, ladder)
        background_work.wake_scorer(entrant_ids[0])
