"""Replacing a faulty solution in a running competition. It charges nothing, and the old results stay on record.

The new holdout becomes current at once. Each ladder then moves to it on its own, by a replay of its log, so
uploads go on meanwhile and a crash loses only the ladder in hand.
"""

import logging
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np
from django.conf import settings
from django.db import DatabaseError, transaction

from leaderboard.celery import RESCORE_TASK
from leaderboard.domain.core import audit, locks, phases, work
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.phases import Phase
from leaderboard.domain.oversight import adjustments, announcements
from leaderboard.domain.scoring import judging, ladders, public_facts, standings, vault
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.scoring.replay import Replay
from leaderboard.domain.setup import benchmarks, data_files, holdouts, misread, solutions
from leaderboard.domain.setup.solutions import Prepared, SolutionFiles
from leaderboard.models import Competition, Holdout, Ladder, LadderEvent, Standing, Submission, User
from leaderboard.tables import Lists, Usage
from mechanisms import Grid

LEADERS_PREVIEWED = 10
STEP_RATIO = 2  # a suggested step that moves by less is not worth confusing the class

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shift:
    name: str
    before: float
    after: float


@dataclass(frozen=True)
class Preview:
    public_labels: int  # that change
    private_labels: int
    moved_rows: int  # to another Usage
    submissions: int
    leaders: list[Shift]  # the exact public scores of the submissions that lead the board


@dataclass(frozen=True)
class Progress:
    done: int
    total: int


def prepare(competition: Competition, solution: bytes, lists: Lists | None = None) -> Prepared:
    """The corrected holdout. It keeps the old split unless it brings one, and a baseline that came from a file."""
    holdout = public_facts.holdout(competition)
    old, layout = vault.labels(holdout), public_facts.layout(holdout)
    given = SolutionFiles(solution, lists=lists, shows_rows=True)
    prepared = solutions.prepare(competition, given, like=layout, usage=old.usage)
    if prepared.layout.answer != layout.answer:
        return replace(prepared, notes=(*prepared.notes, *_on_reading_again(competition, holdout)))
    if holdout.baseline_is_constant:
        return prepared
    return replace(
        prepared, labels=replace(prepared.labels, baseline=old.baseline), baseline_is_constant=False
    )


def _on_reading_again(competition: Competition, holdout: Holdout) -> Iterator[str]:
    yield "Every upload is read again in this way. One that cannot be read so keeps its earlier reading."
    if not holdout.baseline_is_constant:
        yield "The baseline's file was not kept, so the best constant prediction takes its place."
    if competition.benchmarks.exists():
        yield "The benchmarks' files were not kept. Check their scores afterwards, and add again any that is off."


def preview(competition: Competition, prepared: Prepared) -> Preview:
    judge, new = Judge(competition, public_facts.holdout(competition)), prepared.labels
    changed = prepared.layout.differing(judge.labels.truth, new.truth)
    top = Standing.objects.filter(competition=competition, beat_baseline=True).order_by("loss", "sequence")
    leaders = []
    old = public_facts.layout(judge.holdout)
    for row in top.select_related("ladder__leader")[:LEADERS_PREVIEWED]:
        assert row.ladder.leader is not None
        was, now = (misread.predictions(row.ladder.leader, old, each) for each in (old, prepared.layout))
        after = judge.metric.value(new.public.truth, now[new.public.index])
        leaders.append(Shift(row.name, judge.public(was).value, after))
    return Preview(
        public_labels=int((changed & (new.usage == Usage.PUBLIC)).sum()),
        private_labels=int((changed & (new.usage == Usage.PRIVATE)).sum()),
        moved_rows=int((judge.labels.usage != new.usage).sum()),
        submissions=competition.submissions.filter(status=Submission.Status.SCORED).count(),
        leaders=leaders,
    )


def better_grid(competition: Competition, prepared: Prepared) -> Grid | None:
    """The grid for the corrected solution, if the correction is so large that the present one no longer suits."""
    old, new = (holdouts.choose_grid(competition, each) for each in (holdouts.current(competition), prepared))
    is_far = all(max(step / new.step, new.step / step) >= STEP_RATIO for step in (old.step, competition.step))
    return new if is_far else None


def can_grant_slot(competition: Competition) -> bool:
    return phases.phase(competition) not in (Phase.CLOSED, Phase.REVEALED)


def begin(
    competition: Competition,
    prepared: Prepared,
    notice: str,
    *,
    grant_slot: bool,
    grid: Grid | None = None,
    by: User | None,
) -> None:
    old = public_facts.layout(public_facts.holdout(competition))
    with misread.reading_again(competition, old, prepared.layout) as take_new_readings, transaction.atomic():
        locks.competition_row(competition)
        phases.require_unrevealed(competition)
        _require_different(competition, prepared)  # so two confirmations of one file make one version
        take_new_readings()
        of_step = f" The step is now {grid.step:g}, instead of {competition.step:g}." if grid else ""
        holdout = _add_holdout(competition, prepared, grid)
        benchmarks.release_again(competition, holdout)
        template = "Replaced the solution with version {version}, and rescored.{of_step}"
        audit.record(competition, by, "rescore", template, holdout.version, of_step)
        notice += of_step
        if grant_slot and can_grant_slot(competition):
            adjustments.grant_slot(competition, None, by=by)
            notice += "\n\nEveryone gets one extra submission."
        announcements.post(competition, notice, by=by)
        work.wake(RESCORE_TASK)
    data_files.search_course(competition)


def _require_different(competition: Competition, prepared: Prepared) -> None:
    holdout = public_facts.holdout(competition)
    old, new = vault.labels(holdout), prepared.labels
    if prepared.layout.answer != public_facts.layout(holdout).answer or misread.in_solution(competition):
        return
    if not prepared.layout.differing(old.truth, new.truth).any() and np.array_equal(old.usage, new.usage):
        raise conflict("same_solution", "This solution is already in force, so there is nothing to rescore.")


def _add_holdout(competition: Competition, prepared: Prepared, grid: Grid | None) -> Holdout:
    """Each version keeps its grid, for `verify` and for the ladders that have yet to move."""
    current = public_facts.holdout(competition)
    layout_key = current.layout_key if prepared.layout == public_facts.layout(current) else ""
    if grid is None:
        return holdouts.add(competition, prepared, layout_key=layout_key)
    without = competition.holdouts.filter(own_grid__isnull=True)
    without.update(own_grid=asdict(competition.grid))
    competition.grid = grid
    competition.save()
    holdout = holdouts.add(competition, prepared, layout_key=layout_key)
    without.update(own_grid=asdict(grid))  # a worker may still hold the competition as it was
    return holdout


def progress(competition: Competition) -> Progress | None:
    """None unless a rescore is under way."""
    left = ladders.lagging().filter(competition=competition).count()
    total = competition.entrants.values("ladder").distinct().count() if left else 0
    return Progress(total - left, total) if left else None


def move_ladders() -> None:
    """Move ladders for as long as a sweep takes to come round. It then calls again, so other tasks get a turn."""
    stop = time.monotonic() + settings.SWEEP_SECONDS
    left = ladders.lagging().select_related("competition")
    stuck: list[int] = []
    while time.monotonic() < stop and (ladder := left.exclude(pk__in=stuck).first()):
        try:
            _move(ladder, public_facts.holdout(ladder.competition))
        except DatabaseError:
            raise
        except Exception:  # a damaged file must not keep every later ladder waiting
            logger.exception("Ladder %s could not be rescored.", ladder.pk)
            stuck.append(ladder.pk)


def _move(ladder: Ladder, holdout: Holdout) -> None:
    last_event = _last_event(ladder)
    replay = Replay(ladder.competition, Judge(ladder.competition, holdout))
    position = replay.position(ladder.pk)
    with transaction.atomic():
        locked = Ladder.objects.select_for_update(no_key=True).get(pk=ladder.pk)
        if _last_event(locked) == last_event:  # or it moved during the replay, and comes up again
            locked.holdout = holdout
            _record(ladder.competition, locked, replay, position)


def _last_event(ladder: Ladder) -> int | None:
    return ladder.events.order_by("pk").values_list("pk", flat=True).last()


def _record(competition: Competition, ladder: Ladder, replay: Replay, position: Position) -> None:
    verdicts = replay.verdicts.values()
    judging.save_sealed(*(verdict.sealed for verdict in verdicts))
    LadderEvent.objects.bulk_create(
        LadderEvent(
            ladder=ladder,
            kind=LadderEvent.Kind.RESCORE,
            holdout=ladder.holdout,
            submission_id=verdict.sealed.submission_id,
            **verdict.after.columns(),
        )
        for verdict in verdicts
    )
    for verdict in verdicts:
        Submission.objects.filter(pk=verdict.sealed.submission_id).update(**verdict.result())
    ladders.move(ladder, LadderEvent.Kind.RESCORE, position)
    standings.refresh(competition, ladder)
