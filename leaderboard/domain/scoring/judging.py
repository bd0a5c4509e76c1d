"""Exact scores, and what the Ladder's rule makes of them. Computes only; writes nothing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.domain.scoring import added_rows, holdout_labels, public_facts
from leaderboard.domain.scoring.ladders import Position
from leaderboard.models import Competition, Holdout, Submission
from leaderboard.models.sealed import SealedScore
from leaderboard.processes.persistent_child import Fault, Unavailable
from leaderboard.storage import files
from mechanisms import Score
from mechanisms.metrics.base import Answers

_REMEMBERED_BYTES = 16 * 2**20  # for each holdout in memory: 100 leaders on 20,000 public rows
_LEAST_BYTES = 2**11  # for one


@dataclass(frozen=True, repr=False)
class Verdict:
    before: Position
    after: Position
    least_gain: float | None  # None where there is no board
    sealed: SealedScore  # not yet saved

    def result(self) -> dict[str, Any]:
        """The fields of a submission that its entrant may see."""
        return {
            "climbed": self.after.state.climbs > self.before.state.climbs,
            "released_score": None if self.least_gain is None else self.after.state.release,
            "beat_baseline": self.after.leader_id is not None,
            "least_gain": self.least_gain,
        }


class Judge:
    """Scores predictions on one version of a competition's holdout."""

    def __init__(self, competition: Competition, holdout: Holdout, leader: Submission | None = None) -> None:
        """`leader` spares looking one up."""
        self.holdout, self._known = holdout, leader
        self.labels = holdout_labels.load_labels(holdout)
        self._competition, self._layout = competition, public_facts.get_layout(holdout)
        self.metric = public_facts.get_metric(competition, self._layout)
        self.rule = public_facts.build_rule(competition, holdout)
        self._scoring, self._ahead = repr(competition.scoring), dict[str, Score]()

    def on(self, rows: holdout_labels.Rows, predictions: Answers) -> Answers | None:
        """The predictions for these rows. None if there are no such rows, or the file lacks some."""
        return (
            added_rows.take_rows(self._competition, self._layout, rows.index, predictions)
            if len(rows.index)
            else None
        )

    def public(self, predictions: NDArray[Any]) -> Score:
        return self.score(self.labels.public, predictions)

    def score(self, rows: holdout_labels.Rows, predictions: Answers) -> Score:
        own = self.on(rows, predictions)
        return Score(math.nan, np.zeros(1)) if own is None else self.metric.score(rows.truth, own)

    def private(self, predictions: NDArray[Any]) -> float | None:
        own = self.on(self.labels.private, predictions)
        return None if own is None else _defined(self.metric.value(self.labels.private.truth, own))

    def judge(self, before: Position, submission: Submission) -> Verdict:
        predictions = files.get_array(submission.predictions_key)
        challenger = self.public(predictions)
        if not self._competition.has_board:
            return Verdict(before, before, None, self.seal(submission.pk, predictions, challenger))
        after = self._advance(before, submission, challenger)
        sealed = self.seal(submission.pk, predictions, challenger)
        return Verdict(before, after, self.rule.least_gain(before.state), sealed)

    def score_ahead(self, keys: Iterable[str]) -> None:
        """So that `replay` need not score these stored predictions, nor the baseline, while a lock is held."""
        self._ahead |= {key: self._score_stored(key) for key in ("", *keys)}

    def replay(self, before: Position, submission: Submission) -> Position:
        """Only where `judge` would leave the ladder."""
        if not self._competition.has_board:
            return before
        return self._advance(before, submission, self._score_stored(submission.predictions_key))

    def _advance(self, before: Position, submission: Submission, challenger: Score) -> Position:
        state = self.rule.judge(before.state, self._leader(before.leader_id), challenger)
        if submission.kind == Submission.Kind.AFTER_REVEAL:
            return before
        if state.climbs <= before.state.climbs:
            return Position(state, before.leader_id, before.reached_with_id or submission.pk)
        self._known = submission
        self._remember(submission.predictions_key, challenger)
        return Position(state, submission.pk, submission.pk)

    def _score_stored(self, key: str) -> Score:
        return self._ahead.get(key) or self.public(files.get_array(key) if key else self.labels.baseline)

    def seal(self, submission_id: int, predictions: NDArray[Any], public: Score | None = None) -> SealedScore:
        """Both exact scores, not yet saved. `public` saves computing that one again."""
        return SealedScore(
            submission_id=submission_id,
            holdout=self.holdout,
            public=_defined((public or self.public(predictions)).value),
            private=self.private(predictions),
        )

    def _leader(self, leader_id: int | None) -> Score:
        key = self._key_of(leader_id) if leader_id else ""
        if kept := self.labels.leaders.get((self._scoring, key)):
            start, units = kept
            gap = units - len(start.influence)
            score = Score(start.value, np.pad(start.influence, (0, gap))) if gap else start
        else:
            score = self._score_stored(key)
            if not math.isfinite(score.value):  # it had one, so the challenger must not pay for this
                raise Unavailable(Fault("The metric gave no score to a leading file that had one."))
        self._remember(key, score)
        return score

    def _remember(self, key: str, score: Score) -> None:
        """Scoring a leader again for each challenger would double the work. The longest unused make room."""
        leaders, units = self.labels.leaders, len(score.influence)
        if not self.metric.has_influences:  # then all but the first few are zeros
            score = Score(score.value, np.trim_zeros(score.influence, "b").copy())
        leaders.pop((self._scoring, key), None)
        room = _REMEMBERED_BYTES // max(_LEAST_BYTES, score.influence.nbytes)
        for unused in list(leaders)[: max(0, len(leaders) - room)]:
            leaders.pop(unused, None)
        leaders[self._scoring, key] = score, units

    def _key_of(self, submission_id: int) -> str:
        if self._known and self._known.pk == submission_id:
            return self._known.predictions_key
        return Submission.objects.values_list("predictions_key", flat=True).get(pk=submission_id)


def save_sealed(*scores: SealedScore) -> None:
    """A score on one version of the holdout never changes, so one that is already there is kept."""
    SealedScore.objects.bulk_create(scores, ignore_conflicts=True)


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
