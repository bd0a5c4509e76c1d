"""Taking a pool apart. This judges submissions again, so nothing that serves participants imports it."""

from collections import defaultdict

from leaderboard.domain.core import locks, pools, work
from leaderboard.domain.core.grouping import groups
from leaderboard.domain.scoring import graded_files, ladders, standings
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.models import (
    Competition,
    Decision,
    Entrant,
    LadderEvent,
    Participation,
    Standing,
    Student,
    Submission,
)


def split(competition: Competition, account: Student) -> None:
    """Part this account's pool wherever no standing decision joins it. The caller holds the competition's lock."""
    old = locks.pool_of(competition, account).ladder
    parts = _parts(competition, old.pk)
    if len(parts) == 1:
        return
    judge = Judge(competition, old.holdout)
    Standing.objects.filter(ladder=old).delete()
    for entrant_ids in parts:
        ladder = ladders.create(competition, old.holdout)
        Entrant.objects.filter(pk__in=entrant_ids).update(ladder=ladder)
        own = pools.submissions_of(competition, pools.people(ladder.pk))
        # As new events: each submission keeps the result that its sender was shown.
        for submission in own.filter(status=Submission.Status.SCORED).order_by("pk"):
            after = judge.judge(Position.of(ladder), submission).after
            ladders.move(ladder, LadderEvent.Kind.SCORE, after, submission=submission)
        standings.refresh(competition, ladder)
        graded_files.follow_leader(competition, ladder)
        for entrant in ladder.entrants.filter(merged_into=None):
            graded_files.top_up(competition, entrant)
        work.wake_scorer(entrant_ids[0])


def _parts(competition: Competition, ladder_id: int) -> list[list[int]]:
    """The ids of the ladder's entrants, grouped by what still joins them."""
    entrants = Entrant.objects.filter(ladder=ladder_id).order_by("pk").values_list("pk", "merged_into")
    entrant_of = dict(
        Participation.objects.entered().filter(entrant__ladder=ladder_id).values_list("student", "entrant")
    )
    standing = competition.decisions.filter(
        action=Decision.Action.POOL, undo=None, account__in=entrant_of, other__in=entrant_of
    )
    joins = [(entrant, team or entrant) for entrant, team in entrants]
    joins += [(entrant_of[one], entrant_of[other]) for one, other in standing.values_list("account", "other")]
    parts = defaultdict(list)
    for entrant, group in groups(joins).items():
        parts[group].append(entrant)
    return list(parts.values())
