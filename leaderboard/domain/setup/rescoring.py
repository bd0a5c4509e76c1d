"""Updating the solution of a running competition: supplying or correcting answers, and adding private rows.

It charges nothing, and the old results stay on record.

The new holdout becomes current at once. Each ladder then moves to it on its own, by a replay of its log, so
uploads go on meanwhile and a crash loses only the ladder in hand.
"""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import IO

import numpy as np
from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.celery import RESCORE_TASK
from leaderboard.domain.core import audit, background_work, locks, phases
from leaderboard.domain.core.changes import Change, FileChange
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.core.phases import Phase
from leaderboard.domain.oversight import adjustments, announcements
from leaderboard.domain.scoring import added_rows, holdout_labels, judging, ladders, public_facts, standings
from leaderboard.domain.scoring.graded_files import READY
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.ladders import Position
from leaderboard.domain.scoring.replay import Replay
from leaderboard.domain.setup import (
    benchmarks,
    data_files,
    holdout_warnings,
    holdouts,
    legacy_misreadings,
    solutions,
)
from leaderboard.domain.setup.datasets import previous_split
from leaderboard.domain.setup.solutions import Prepared, SolutionFiles
from leaderboard.models import (
    Benchmark,
    Competition,
    Holdout,
    Ladder,
    LadderEvent,
    Standing,
    Submission,
    User,
)
from leaderboard.storage import arrays, files
from leaderboard.tables import Layout, Lists, Usage
from mechanisms import Grid, Score
from mechanisms.metrics.combined import answers_of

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
    supplied_answers: int
    added_rows: int
    submissions: int
    leaders: list[Shift]  # the exact public scores of the submissions that lead the board
    warnings: list[str]

    @property
    def is_correction(self) -> bool:
        changes = self.public_labels or self.private_labels or self.moved_rows
        return bool(changes or not (self.supplied_answers or self.added_rows))

    @property
    def notice(self) -> str:
        """What the class is told, unless the organizer has other words. It counts no rows of the old split."""
        said = {
            "The solution had a fault. We have corrected it and rescored every submission, at no cost to you.": (
                self.is_correction
            ),
            "The right answers have come in.": self.supplied_answers,
            f"The test set has {wording.count(self.added_rows, 'new row')}. Download the data again, and send "
            "predictions for all rows, old and new: **only such a file is graded**. If you have no submissions "
            "left, submit it for grading only.": self.added_rows,
        }
        return " ".join(text for text, applies in said.items() if applies)

    @property
    def effects(self) -> list[str]:
        said = {
            f"This changes {wording.count(self.public_labels, 'public answer')}, "
            f"{wording.count(self.private_labels, 'private answer')} and the Usage of "
            f"{wording.count(self.moved_rows, 'row')}.": self.is_correction,
            f"This supplies the answers of {wording.count(self.supplied_answers, 'row')}.": self.supplied_answers,
            f"This adds {wording.count(self.added_rows, 'private row')}. No submission so far will be "
            "graded, so everyone must submit again.": self.added_rows,
        }
        return [text for text, applies in said.items() if applies]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int


def prepare(
    competition: Competition,
    solution: bytes,
    lists: Lists | None = None,
    *,
    baseline: bytes | None = None,
    answers_later: bool = False,
) -> Prepared:
    """The new holdout. It keeps the old split, and a baseline that came from a file, unless it brings its own."""
    previous_split.require_solution(competition, solution)
    holdout = public_facts.get_holdout(competition)
    old, layout = holdout_labels.load_labels(holdout), public_facts.get_layout(holdout)
    given = SolutionFiles(solution, baseline, lists=lists, answers_later=answers_later, shows_rows=True)
    prepared = solutions.prepare(competition, given, like=layout, usage=old.usage)
    _require_possible(competition, layout, prepared)
    if prepared.layout.answer != layout.answer:
        return replace(prepared, notes=(*prepared.notes, *_on_reading_again(competition, holdout)))
    if holdout.baseline_is_constant or baseline is not None:
        return prepared
    if prepared.layout.rows > layout.rows:
        raise Refusal(
            "baseline_needed",
            "The baseline came from a file, which lacks the added rows. Give one with all rows.",
        )
    return replace(
        prepared, labels=replace(prepared.labels, baseline=old.baseline), baseline_is_constant=False
    )


def _require_possible(competition: Competition, old: Layout, prepared: Prepared) -> None:
    new, public = prepared.layout, prepared.labels.public.index
    if len(public) and not competition.has_board:
        raise conflict(
            "no_board",
            "This competition has no leaderboard. Mark every row as Private, or leave out the Usage column.",
        )
    if new.rows > old.rows and not can_grant_slot(competition):
        raise conflict(
            "closed", "The competition has closed, so nobody could predict new rows. Reopen it first."
        )
    if new.rows > old.rows and new.answer != old.answer:
        raise conflict(
            "two_changes", "This changes how answers are read. Do that first, and add rows afterwards."
        )
    if competition.rows_added_at:
        sizes = {
            *_earlier_sizes(competition),
            *(len(files.get_array(key)) for _, key in _benchmarks(competition)),
        }
        if any(added_rows.find_own_rows(competition, new, public, rows) is None for rows in sizes):
            raise conflict(
                "added_rows", "Earlier files lack the added rows, so none of those can become public."
            )


def _earlier_sizes(competition: Competition) -> set[int]:
    return set(filter(None, competition.submissions.values_list("rows", flat=True).distinct()))


def _benchmarks(competition: Competition) -> QuerySet[Benchmark, tuple[int, str]]:
    return competition.benchmarks.exclude(predictions_key="").values_list("pk", "predictions_key")


def _on_reading_again(competition: Competition, holdout: Holdout) -> Iterator[str]:
    yield "Every submission is read again in this way. One that no longer fits keeps its earlier reading."
    if not holdout.baseline_is_constant:
        yield "The baseline's file was not kept, so the best constant prediction takes its place."
    if competition.benchmarks.exists():
        yield "The benchmarks' files were not kept. Check their scores afterwards, and add again any that is off."


def preview(competition: Competition, prepared: Prepared) -> Preview:
    judge, new = Judge(competition, public_facts.get_holdout(competition)), prepared.labels
    old = public_facts.get_layout(judge.holdout)
    kept, added = added_rows.map_rows(old, prepared.layout), prepared.layout.rows - old.rows
    truths = judge.labels.truth, new.truth[kept]
    # Added rows shift the numbers of the groups.
    changed = old.answer.differing(*map(answers_of, truths)) if added else prepared.layout.differing(*truths)
    usage, was_awaited = new.usage[kept], judge.labels.usage == Usage.AWAITED
    is_supplied = was_awaited & (usage == Usage.PRIVATE)
    top = Standing.objects.filter(competition=competition, beat_baseline=True).order_by("loss", "sequence")
    leaders = []
    for row in top.select_related("ladder__leader")[:LEADERS_PREVIEWED]:
        assert row.ladder.leader is not None
        was, now = (
            legacy_misreadings.reread_predictions(row.ladder.leader, old, each)
            for each in (old, prepared.layout)
        )
        own = added_rows.take_rows(competition, prepared.layout, new.public.index, now)
        assert own is not None
        leaders.append(Shift(row.name, judge.public(was).value, judge.metric.value(new.public.truth, own)))
    return Preview(
        public_labels=int((changed & (usage == Usage.PUBLIC)).sum()),
        private_labels=int((changed & (usage == Usage.PRIVATE) & ~was_awaited).sum()),
        moved_rows=int(((judge.labels.usage != usage) & ~is_supplied).sum()),
        supplied_answers=int(is_supplied.sum()),
        added_rows=added,
        submissions=competition.submissions.filter(status__in=READY).count(),
        leaders=leaders,
        warnings=holdout_warnings.list_correction_warnings(competition, prepared),
    )


def suggest_grid(competition: Competition, prepared: Prepared) -> Grid | None:
    """The grid for the corrected solution, if the correction is so large that the present one no longer suits."""
    old, new = (
        holdouts.choose_grid(competition, each) for each in (holdouts.load_current(competition), prepared)
    )
    is_far = all(max(step / new.step, new.step / step) >= STEP_RATIO for step in (old.step, competition.step))
    return new if is_far else None


def can_grant_slot(competition: Competition) -> bool:
    return phases.get_phase(competition) not in (Phase.CLOSED, Phase.REVEALED)


def plan_update(
    competition: Competition,
    prepared: Prepared,
    notice: str | None = None,
    *,
    data: Mapping[str, IO[bytes]],
    references: Sequence[tuple[str, bytes]] = (),
    grant_slot: bool,
    grid: Grid | None = None,
    by: User | None,
) -> Change[None]:
    """`data` and `references`, which are benchmarks, are checked against the solution first, and added after it."""
    phases.require_unrevealed(competition)
    _require_different(competition, prepared)
    benchmarks.require_addable(competition, prepared, references)
    data_files.require_addable(competition, prepared, data)
    shown = preview(competition, prepared)
    said = [*shown.effects, *shown.warnings]
    if shown.added_rows and not data:
        said.append("Students get a new sample submission, but no new test file until you offer one as data.")

    def work() -> None:
        begin(competition, prepared, notice or shown.notice, grant_slot=grant_slot, grid=grid, by=by)
        try:
            data_files.add_all(competition, data, by=by)
            for name, file in references:
                benchmarks.add(competition, name, file, by=by)
        except Refusal as refusal:  # something has changed since the checks
            raise conflict(refusal.code, f"The solution is updated. {refusal.detail}") from None

    return FileChange(said, work)


def begin(
    competition: Competition,
    prepared: Prepared,
    notice: str,
    *,
    grant_slot: bool,
    grid: Grid | None = None,
    by: User | None,
) -> None:
    old = public_facts.get_layout(public_facts.get_holdout(competition))
    baseline = holdouts.score_baseline(competition, prepared)
    as_stored = competition.benchmarks.all() if prepared.layout.answer == old.answer else ()
    ahead = benchmarks.score_ahead(competition, prepared, as_stored)
    with (
        legacy_misreadings.reread_uploads(competition, old, prepared.layout) as take_new_readings,
        transaction.atomic(),
    ):
        locks.lock_competition(competition)
        phases.require_unrevealed(competition)
        _require_different(competition, prepared)  # so two confirmations of one file make one version
        current = public_facts.get_layout(public_facts.get_holdout(competition))
        if (added_rows.map_rows(current, prepared.layout) < 0).any():
            raise conflict(
                "solution_replaced", "Rows were added just now. Give a solution that has them too."
            )
        if prepared.layout.answer == old.answer:
            benchmarks.require_scored(competition, ahead)
        take_new_readings()
        of_step = f" The step is now {grid.step:g}, instead of {competition.step:g}." if grid else ""
        holdout = _add_holdout(competition, prepared, baseline, grid)
        _mark_short_files(competition, current, prepared)
        benchmarks.release_again(competition, holdout, ahead)
        template = "Replaced the solution with version {version}, and rescored.{of_step}"
        audit.record(competition, by, "rescore", template, holdout.version, of_step)
        notice += of_step
        if grant_slot and can_grant_slot(competition):
            adjustments.grant_slot(competition, None, by=by)
            notice += "\n\nEveryone gets one extra submission."
        announcements.post(competition, notice, by=by)
        background_work.wake(RESCORE_TASK)
    data_files.search_course(competition)


def _require_different(competition: Competition, prepared: Prepared) -> None:
    holdout = public_facts.get_holdout(competition)
    old, new = holdout_labels.load_labels(holdout), prepared.labels
    layout = public_facts.get_layout(holdout)
    if (prepared.layout.answer, prepared.layout.rows) != (layout.answer, layout.rows):
        return
    is_new_baseline = not prepared.baseline_is_constant and arrays.digest(new.baseline) != arrays.digest(
        old.baseline
    )
    if is_new_baseline or legacy_misreadings.find_in_solution(competition):
        return
    if not prepared.layout.differing(old.truth, new.truth).any() and np.array_equal(old.usage, new.usage):
        raise conflict(
            "same_solution", "The competition already has this solution, so there is nothing to rescore."
        )


def _mark_short_files(competition: Competition, old: Layout, prepared: Prepared) -> None:
    """Those that lack a private row. Setting the added rows to Ignored makes them whole again."""
    if prepared.layout.rows > old.rows:
        locks.lock_all_pools(competition)
        competition.submissions.filter(rows=None).update(rows=old.rows)
        competition.rows_added_at = timezone.now()
        competition.save(update_fields=["rows_added_at"])
    if not competition.rows_added_at:
        return
    for rows in _earlier_sizes(competition):
        own = added_rows.find_own_rows(competition, prepared.layout, prepared.labels.graded, rows)
        competition.submissions.filter(rows=rows).update(lacks_rows=own is None)
    for pk, key in _benchmarks(competition):
        competition.benchmarks.filter(pk=pk).update(
            lacks_rows=benchmarks.is_missing_rows(competition, prepared, key)
        )


def _add_holdout(
    competition: Competition, prepared: Prepared, baseline: Score | None, grid: Grid | None
) -> Holdout:
    """Each version keeps its grid, for `verify` and for the ladders that have yet to move."""
    current = public_facts.get_holdout(competition)
    layout_key = current.layout_key if prepared.layout == public_facts.get_layout(current) else ""
    if grid is None:
        return holdouts.add(competition, prepared, baseline, layout_key=layout_key)
    without = competition.holdouts.filter(own_grid__isnull=True)
    without.update(own_grid=asdict(competition.grid))
    competition.grid = grid
    competition.save()
    holdout = holdouts.add(competition, prepared, baseline, layout_key=layout_key)
    without.update(own_grid=asdict(grid))  # a worker may still hold the competition as it was
    return holdout


def get_progress(competition: Competition) -> Progress | None:
    """None unless a rescore is under way."""
    left = ladders.list_awaiting_rescore().filter(competition=competition).count()
    total = competition.entrants.values("ladder").distinct().count() if left else 0
    return Progress(total - left, total) if left else None


def move_ladders() -> None:
    """Move ladders for as long as a sweep takes to come round. It then calls again, so other tasks get a turn."""
    stop = time.monotonic() + settings.SWEEP_SECONDS
    left = ladders.list_awaiting_rescore().select_related("competition")
    stuck: list[int] = []
    while time.monotonic() < stop and (ladder := left.exclude(pk__in=stuck).first()):
        try:
            _move(ladder, public_facts.get_holdout(ladder.competition))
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
