"""Every ladder replayed from its log, against what was recorded, shown to entrants and put on the board."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from leaderboard.domain.core import pools
from leaderboard.domain.scoring import public_facts, standings
from leaderboard.domain.scoring.judging import Judge, Verdict
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.scoring.replay import Replay
from leaderboard.domain.workflows.verification import reading
from leaderboard.domain.workflows.verification.findings import Check
from leaderboard.models import Competition, Holdout, Ladder, LadderEvent, Standing, Submission
from leaderboard.models.sealed import SealedScore

Kind = LadderEvent.Kind

_NO_RESULT = dict.fromkeys(["climbed", "released_score", "beat_baseline", "least_gain"])


def check_releases(competition: Competition) -> Check:
    check, judge_of = Check("Releases", "ladder"), cache(partial(Judge, competition))
    events = LadderEvent.objects.filter(ladder__competition=competition)
    # Before the first submission the scoring can start over, which resets every ladder and logs nothing.
    first = events.exclude(submission=None).order_by("holdout").values_list("holdout", flat=True).first()
    since = first or public_facts.holdout(competition).pk
    deciding = _deciding_events(competition)
    ladders = competition.ladders.select_related("holdout").order_by("pk")
    if read_again := reading.read_again_at(competition):
        since, ladders = read_again.pk, ladders.filter(holdout__gte=read_again)
    for ladder in ladders:
        check.examined += 1
        with check.reading(f"Ladder {ladder.pk}"):
            _check_ladder(check, ladder, cache(lambda of: Replay(competition, judge_of(of))), since, deciding)
    for submission in competition.submissions.exclude(status=Submission.Status.SCORED):
        check.compare(f"Submission {submission.pk}, which is not scored", vars(submission), _NO_RESULT)
    return check


def _deciding_events(competition: Competition) -> set[int]:
    """Those that gave submissions their results: the last rescore, or else the first score."""
    found: dict[int, int] = {}
    events = LadderEvent.objects.filter(ladder__competition=competition).exclude(submission=None)
    for pk, kind, submission_id in events.order_by("pk").values_list("pk", "kind", "submission"):
        if kind == Kind.RESCORE or submission_id not in found:
            found[submission_id] = pk
    return set(found.values())


def _check_ladder(
    check: Check, ladder: Ladder, replay_on: Callable[[Holdout], Replay], since: int, deciding: set[int]
) -> None:
    replay = replay_on(ladder.holdout)
    position = replay.position(ladder.pk)
    check.compare(f"Ladder {ladder.pk}", vars(ladder), position.columns())
    _check_own_submissions(check, ladder, replay, position)

    by_holdout = defaultdict(list)
    for event in (
        ladder.events.filter(holdout__gte=since).select_related("holdout", "submission").order_by("pk")
    ):
        by_holdout[event.holdout].append(event)
    for holdout, events in by_holdout.items():
        replay = replay_on(holdout)
        replay.position(ladder.pk, before_event=events[-1].pk + 1)
        for event in events:
            _check_event(check, replay, event, is_deciding=event.pk in deciding)


def _check_own_submissions(check: Check, ladder: Ladder, replay: Replay, position: Position) -> None:
    logged = {verdict.sealed.submission_id for verdict in replay.verdicts.values()}
    for submission in Submission.objects.filter(entrant__ladder=ladder, status=Submission.Status.SCORED):
        if submission.kind == Submission.Kind.AFTER_REVEAL:
            _check_result(check, submission, replay.judge.judge(position, submission))
        elif submission.pk not in logged:
            check.problems.append(f"Submission {submission.pk} is scored, but not in its ladder's log.")


def _check_event(check: Check, replay: Replay, event: LadderEvent, *, is_deciding: bool) -> None:
    what = f"Ladder {event.ladder_id}, event {event.pk} ({event.kind})"
    if event.submission is None:
        position = replay.position(event.ladder_id, before_event=event.pk + 1)
        check.compare(what, vars(event), position.columns())
    elif verdict := replay.verdicts.get(event.pk) or _rescored(replay, event):
        check.compare(f"{what}, of submission {event.submission_id}", vars(event), verdict.after.columns())
        if is_deciding:
            _check_result(check, event.submission, verdict)
    else:
        check.problems.append(f"{what}: submission {event.submission_id} was never on this ladder.")


def _rescored(replay: Replay, event: LadderEvent) -> Verdict | None:
    """The verdict that a rescore's event repeats. After an undone pool, a submission can have several."""
    own = [each for each in replay.verdicts.values() if each.sealed.submission_id == event.submission_id]
    return min(own, key=lambda verdict: verdict.after != Position.of(event), default=None)


def _check_result(check: Check, submission: Submission, verdict: Verdict) -> None:
    check.compare(f"Submission {submission.pk}", vars(submission), verdict.result())
    if not SealedScore.objects.filter(submission=submission, holdout=verdict.sealed.holdout_id).exists():
        check.problems.append(f"Submission {submission.pk} has no exact score.")


def check_board(competition: Competition) -> Check:
    check = Check("Board", "row")
    rows = Standing.objects.filter(competition=competition).in_bulk()
    check.examined = len(rows)
    for ladder in competition.ladders.order_by("pk"):
        row, name = rows.get(ladder.pk), ladder.reached_with_id and standings.ranked_name(ladder)
        if row and name:
            check.compare(f"The row of ladder {ladder.pk}", vars(row), _row(competition, ladder, name))
        elif row or (name and not _has_staff(ladder)):
            fault = "is on the board, and should not be" if row else "is missing from the board"
            check.problems.append(f"Ladder {ladder.pk} {fault}.")
    return check


def _has_staff(ladder: Ladder) -> bool:
    """The first release took someone off the board on joining the staff, even after the reveal."""
    return ladder.competition.course.staff.filter(user__students__in=pools.people(ladder.pk)).exists()


def _row(competition: Competition, ladder: Ladder, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "score": ladder.release,
        "loss": public_facts.as_loss(competition, ladder.release),
        "sequence": ladder.reached_with_id,
        "beat_baseline": ladder.leader_id is not None,
        "submissions": ladder.submissions,
    }
