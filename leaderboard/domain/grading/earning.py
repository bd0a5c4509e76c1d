"""What each person has earned by a scale, part by part, and the copy of it that students are shown."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core import more_time, participation
from leaderboard.domain.ending import exact_scores, results
from leaderboard.domain.ending.results import Result
from leaderboard.domain.grading import checkpoints, scales
from leaderboard.domain.grading.publishing import Part, Step
from leaderboard.domain.grading.scales import Scale
from leaderboard.domain.scoring.merit import merit_in
from leaderboard.models import Competition, Participation, Publication, bulk
from leaderboard.models.compiled import compiled
from leaderboard.models.sealed import FinalMember


class Earned(NamedTuple):
    """Each part is rounded, so that they add up to the total as shown."""

    total: float
    score: float
    board: float
    checkpoint: float
    report: float | None  # None without a mark


class Outcomes(NamedTuple):
    """What points depend on of the final standings, as columns with a place for each person."""

    people: Sequence[int] = ()
    teams: Sequence[int] = ()  # the same number for those who share a row
    scores: Sequence[float | None] = ()
    releases: Sequence[float | None] = ()
    late: Mapping[int, float | None] = {}  # by person: their best score that was on time

    @classmethod
    def of(cls, standings: Sequence[Result]) -> "Outcomes":
        rows = [
            (person, row.entrant_id, row.score, row.public_score)
            for row in standings
            for person in row.people
        ]
        late = {person: row.on_time_score for row in standings if row.is_late for person in row.people}
        return cls._of_rows(rows, late)

    @classmethod
    def frozen(cls, competition: Competition) -> "Outcomes":
        """The same as `of(results.final(...))` after the reveal, in a fraction of the time."""
        return cls._of_rows(_members(competition), dict(_late(competition)))

    @classmethod
    def _of_rows(cls, rows: Sequence[Any], late: Mapping[int, float | None]) -> "Outcomes":
        return cls._make([*zip(*rows, strict=True), late]) if rows else cls()


@compiled
def _members(competition: Competition) -> QuerySet[FinalMember, Any]:
    members = FinalMember.objects.filter(standing__competition=competition)
    return members.values_list("student", "standing", "standing__score", "standing__public_score")


@compiled
def _late(competition: Competition) -> QuerySet[FinalMember, tuple[int, float | None]]:
    late = FinalMember.objects.filter(standing__competition=competition, standing__is_late=True)
    return late.values_list("student", "standing__on_time_score")


class Earnings:
    """A class's points, worked out by columns: a term has tens of thousands of them.

    Someone with neither a result nor a mark has none. A plan gives `ranked` and `held`, which are otherwise read.
    """

    def __init__(
        self,
        competition: Competition,
        scale: Scale,
        outcomes: Outcomes,
        ranked: frozenset[int] | None = None,
        held: more_time.ByPerson | None = None,
    ) -> None:
        marks = dict(_marks(competition)) if scale.report_weight else {}
        late = {
            n: outcomes.late[person] for n, person in enumerate(outcomes.people) if person in outcomes.late
        }
        if only_marked := marks.keys() - outcomes.people:
            members = participation.ranked().filter(competition=competition).values_list("student", flat=True)
            only_marked.intersection_update(members if ranked is None else ranked)
        self._people, nothing = [*outcomes.people, *only_marked], [0.0] * len(only_marked)
        self._score = scale.awards(competition, outcomes.scores, late) + nothing
        self._board = _for_board(competition, scale, outcomes) + nothing
        self._checkpoint = _for_checkpoint(competition, scale, outcomes, held) + nothing
        worth = {
            mark: round(scale.report_weight * mark / scale.report_out_of, 2) for mark in set(marks.values())
        }
        self._report = [worth[marks[person]] if person in marks else None for person in self._people]
        parts = np.array([self._score, self._board, self._checkpoint, self._report], float)
        self._total: list[float] = np.nansum(parts, axis=0).round(2).tolist()

    def totals(self) -> dict[int, float]:
        """By student."""
        return dict(zip(self._people, self._total, strict=True))

    def in_parts(self) -> dict[int, Earned]:
        parts = map(Earned, self._total, self._score, self._board, self._checkpoint, self._report)
        return dict(zip(self._people, parts, strict=True))


def _for_board(competition: Competition, scale: Scale, outcomes: Outcomes) -> list[float]:
    merit, count = merit_in(competition), len(scale.targets) or 1
    worth = {
        release: round(scale.board_weight * len(scales.beaten(scale.targets, merit, release)) / count, 2)
        for release in set(outcomes.releases)
    }
    return [worth[release] for release in outcomes.releases]


def _for_checkpoint(
    competition: Competition, scale: Scale, outcomes: Outcomes, held: more_time.ByPerson | None
) -> list[float]:
    if not scale.checkpoint:
        return [0.0] * len(outcomes.people)
    in_time, in_own_time = checkpoints.met_by(competition, scale.checkpoint, held)
    members = list(zip(outcomes.people, outcomes.teams, strict=True))
    worth = round(scale.checkpoint_weight, 2)
    punctual = {team for person, team in members if person in in_time}
    return [worth if team in punctual or person in in_own_time else 0.0 for person, team in members]


@compiled
def _marks(competition: Competition) -> QuerySet[Participation, Any]:
    marked = Participation.objects.filter(competition=competition, mark__isnull=False)
    return marked.values_list("student", "mark")


def republish(competition: Competition, only: Collection[int] | None = None) -> None:
    """Call after a change of the scale, or of some people's marks. The caller holds the competition's lock."""
    publication = Publication.objects.filter(competition=competition)
    if not (publication and (scale := scales.load(competition, exact_scores.references(competition)))):
        return
    publication.update(most=scale.most)
    shown = competition.participations.all()
    if only is None:
        standings = results.rows(results.with_dropped(competition))
    else:
        standings, shown = results.frozen_of(competition, only), shown.filter(student__in=only)
    result_of = {person: result for result in standings for person in result.people}
    earned = Earnings(competition, scale, Outcomes.of(standings)).in_parts()
    explain, marks = _Explainer(competition, scale, standings), dict(_marks(competition))
    totals, workings = dict[int, Any](), dict[int, Any]()
    for pk, person in shown.values_list("pk", "student"):
        if own := earned.get(person):
            steps = [step._asdict() for step in explain.steps(own, result_of.get(person), marks.get(person))]
            totals[pk], workings[pk] = own.total, connection.ops.adapt_json_value(steps, None)
    shown.exclude(pk__in=totals).update(published_points=None, working=None)
    bulk.update_each(Participation, "published_points", totals)
    bulk.update_each(Participation, "working", workings)


class _Bar(NamedTuple):
    """A level, put into words once for the whole class."""

    name: str
    merit: float
    points: float
    is_to_beat: bool


class _Explainer:
    """The working, in a student's words."""

    def __init__(self, competition: Competition, scale: Scale, standings: Sequence[Result]) -> None:
        self.scale, self.grid = scale, competition.grid
        self.merit = merit_in(competition)
        scores = list({score for row in standings for score in (row.score, row.on_time_score)})
        self.worth = dict(zip(scores, scale.worth(competition, scores), strict=True))
        ordered = sorted(scale.levels, key=lambda level: (self.merit(level.score), level.points))
        self.bars = [self._bar(level) for level in ordered]
        self.on_board = {
            release: self._board(release) for release in {None, *(row.public_score for row in standings)}
        }

    def steps(self, earned: Earned, result: Result | None, mark: float | None) -> Iterator[Step]:
        scale = self.scale
        if scale.score_most:
            how = " ".join(self._score(result, earned.score)) if result else "You handed in no predictions."
            yield Step(Part.SCORE, earned.score, scale.score_most, how)
        if scale.board_weight:
            how = self.on_board[result.public_score if result else None]
            yield Step(Part.BOARD, earned.board, scale.board_weight, how)
        if scale.checkpoint_weight:
            how = f"You had {'an' if earned.checkpoint else 'no'} upload in before the checkpoint."
            yield Step(Part.CHECKPOINT, earned.checkpoint, scale.checkpoint_weight, how)
        if scale.report_weight:
            how = (
                "You have no mark."
                if mark is None
                else f"Your mark is {mark:g} out of {scale.report_out_of:g}."
            )
            yield Step(Part.REPORT, earned.report or 0.0, scale.report_weight, how)

    def _score(self, result: Result, points: float) -> Iterator[str]:
        scale, own = self.scale, self.merit(result.score)
        yield f"Your final score is {wording.exact(result.score, self.grid)}."
        passed = [bar for bar in self.bars if (own > bar.merit if bar.is_to_beat else own >= bar.merit)]
        missed = [bar for bar in self.bars if bar not in passed]
        worth = round(self.worth[result.score], 2)
        if not passed:
            yield f"That passes no level, and earns {worth:g}."
        elif scale.shape == "line" and missed:
            yield f"That lies between {passed[-1].name} and {missed[0].name}, and earns {worth:g}."
        else:
            best = passed[-1] if scale.shape == "line" else max(passed, key=lambda bar: bar.points)
            yield f"The best level that it passes is {best.name}."
        if missed and (scale.shape != "line" or not passed):
            yield f"The next is {missed[0].name}."
        if result.is_late and scale.late_penalty:
            yield f"That file was late, which costs {scale.late_penalty:g}%."
            if result.on_time_score is not None and round(self.worth[result.on_time_score], 2) == points:
                on_time = wording.exact(result.on_time_score, self.grid)
                yield f"So your best file that was on time counts instead, with {on_time}."

    def _bar(self, level: scales.Level) -> _Bar:
        at = f" at {wording.exact(level.score, self.grid)}" if level.reference else ""
        name = f"{level}{at} ({round(self.scale.weighted(level.points), 2):g} points)"
        return _Bar(name, self.merit(level.score), level.points, bool(level.reference))

    def _board(self, release: float | None) -> str:
        if release is None:
            return "You had no score on the board."
        beaten = scales.beaten(self.scale.targets, self.merit, release)
        names = f": {', '.join(each.name for each in beaten)}" if beaten else ""
        score = wording.score(release, self.grid)
        return f"Your {score} on the board beat {len(beaten)} of {len(self.scale.targets)}{names}."
