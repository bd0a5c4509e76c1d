"""What each person has earned by a scale, part by part, and the copy of it that students are shown."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import NDArray

from leaderboard import wording
from leaderboard.domain.core import extra_time, participation
from leaderboard.domain.grading.published_grades import Part, WorkingLine
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.grading.step2_rank.results import Result
from leaderboard.domain.grading.step3_compute_points import checkpoints, point_scales, rank_bonus
from leaderboard.domain.grading.step3_compute_points.point_scales import (
    PART_DECIMALS,
    Level,
    Scale,
    round_points,
)
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.scoring.score_direction import get_merit_key
from leaderboard.models import Competition, Participation, Publication, Submission, bulk
from leaderboard.models.sealed import FinalMember, SealedScore


class EarnedPoints(NamedTuple):
    """The total is the sum of the exact parts, rounded once."""

    total: float
    score: float
    board: float
    checkpoint: float
    report: float | None  # None without a mark
    bonus: float


class ResultColumns(NamedTuple):
    """What points depend on of the final standings, as columns with a place for each person."""

    people: Sequence[int] = ()
    teams: Sequence[int] = ()  # the same number for those who share a row
    scores: Sequence[float | None] = ()
    releases: Sequence[float | None] = ()
    best_public: Sequence[float | None] = ()
    late: Mapping[int, float | None] = {}  # by person: their best score that was on time

    @classmethod
    def from_results(cls, standings: Sequence[Result]) -> "ResultColumns":
        rows = [
            (person, number, row.score, row.public_score, row.best_public)
            for number, row in enumerate(standings)
            for person in row.people
        ]
        late = {person: row.on_time_score for row in standings if row.is_late for person in row.people}
        return cls._of_rows(rows, late)

    @classmethod
    def from_frozen(cls, competition: Competition) -> "ResultColumns":
        """The same as `from_results(results.final(...))` after the reveal, in a fraction of the time."""
        return cls._of_rows(list(_members(competition)), dict(_late(competition)))

    @classmethod
    def _of_rows(cls, rows: Sequence[Any], late: Mapping[int, float | None]) -> "ResultColumns":
        return cls._make([*zip(*rows, strict=True), late]) if rows else cls()


def _members(competition: Competition) -> QuerySet[FinalMember, Any]:
    members = FinalMember.objects.filter(standing__competition=competition)
    scores = "standing__score", "standing__public_score", "standing__best_public"
    return members.values_list("student", "standing", *scores)


def _late(competition: Competition) -> QuerySet[FinalMember, tuple[int, float | None]]:
    late = FinalMember.objects.filter(standing__competition=competition, standing__is_late=True)
    return late.values_list("student", "standing__on_time_score")


class ClassPoints:
    """A class's points, worked out by columns: a term has tens of thousands of them.

    Someone with neither a result nor a mark has none. A plan gives `ranked` and `held`, which are otherwise read.
    """

    def __init__(
        self,
        competition: Competition,
        scale: Scale,
        outcomes: ResultColumns,
        ranked: frozenset[int] | None = None,
        held: extra_time.ByPerson | None = None,
    ) -> None:
        marks = dict(_marks(competition)) if scale.report_weight else {}
        late = {
            n: outcomes.late[person] for n, person in enumerate(outcomes.people) if person in outcomes.late
        }
        if only_marked := marks.keys() - outcomes.people:
            members = (
                participation.list_ranked().filter(competition=competition).values_list("student", flat=True)
            )
            only_marked.intersection_update(members if ranked is None else ranked)
        self._people, nothing = [*outcomes.people, *only_marked], [0.0] * len(only_marked)
        worth = {person: scale.report_weight * mark / scale.report_out_of for person, mark in marks.items()}
        self.shares = rank_bonus.compute_bonuses(competition, scale.rank_bonus)
        bonus = {person: share.points for person, share in self.shares.items()}
        parts = [
            scale.awards(competition, outcomes.scores, late) + nothing,
            _for_board(competition, scale, outcomes) + nothing,
            _for_checkpoint(competition, scale, outcomes, held) + nothing,
            [worth.get(person, np.nan) for person in self._people],
            [bonus.get(person, 0.0) for person in self._people],
        ]
        self._parts = np.array(parts, float)
        self._total: list[float] = round_points(np.nansum(self._parts, axis=0)).tolist()
        self._competition, self._kept = competition, dict[int, float]()

    def as_published(self) -> "ClassPoints":
        """What a student has been shown holds, even if an earlier release's rules gave it.

        It is worked out anew when the scale or their mark is next saved. Only for the saved scale.
        """
        if self._competition.revealed_at:
            own = set(self._people)
            self._kept = {person: total for person, total in _published(self._competition) if person in own}
        return self

    def totals(self) -> dict[int, float]:
        """By student."""
        return dict(zip(self._people, self._total, strict=True)) | self._kept

    def in_parts(self) -> dict[int, EarnedPoints]:
        shown = round_points(np.nan_to_num(self._parts), PART_DECIMALS).astype(object)
        shown[np.isnan(self._parts)] = None
        found = dict(zip(self._people, map(EarnedPoints, self._total, *shown.tolist()), strict=True))
        workings = self._competition.participations.values_list("student", "working") if self._kept else ()
        for person, working in workings:
            if working and person in self._kept:
                own = found[person]._asdict()  # None stays, where the working has 0 for a missing mark
                own |= {step["part"]: step["points"] for step in working if own[step["part"]] is not None}
                found[person] = EarnedPoints(**own | {"total": self._kept[person]})
        return found


class _Targets:
    """One is beaten by the exact public score. The board can confirm that early, but cannot deny it."""

    def __init__(self, competition: Competition, scale: Scale) -> None:
        self._merit = get_merit_key(competition)
        exact = exact_scores.rescore_on_public_rows(competition, scale.targets)
        self._bars = [
            (each.name, self._merit(each.score), self._merit(twin.score))
            for each, twin in zip(scale.targets, exact, strict=True)
        ]

    def beaten(self, release: float | None, best_public: float | None) -> list[str]:
        shown, own = self._merit(release), self._merit(best_public)
        return [name for name, *bar in self._bars if _beats(shown, own, *bar)]

    def count_beaten(self, outcomes: ResultColumns) -> NDArray[np.int_]:
        shown, own = (
            np.array([*map(self._merit, each)]) for each in (outcomes.releases, outcomes.best_public)
        )
        beaten = (_beats(shown, own, *bar) for _, *bar in self._bars)
        return sum(beaten, np.zeros(len(own), int))


def _beats(shown: Any, own: Any, released: float, exact: float) -> Any:
    """For one person's merits, or for columns of them."""
    return (own > exact) | (shown > released)


def _for_board(competition: Competition, scale: Scale, outcomes: ResultColumns) -> list[float]:
    beaten = _Targets(competition, scale).count_beaten(outcomes)
    return list((scale.board_weight * beaten / (len(scale.targets) or 1)).tolist())


def _for_checkpoint(
    competition: Competition, scale: Scale, outcomes: ResultColumns, held: extra_time.ByPerson | None
) -> list[float]:
    if not scale.checkpoint:
        return [0.0] * len(outcomes.people)
    passing = _passing(competition, scale.checkpoint_level) if scale.checkpoint_level else None
    in_time, in_own_time = checkpoints.find_who_met(competition, scale.checkpoint, held, passing)
    members = list(zip(outcomes.people, outcomes.teams, strict=True))
    worth = scale.checkpoint_weight
    punctual = {team for person, team in members if person in in_time}
    return [worth if team in punctual or person in in_own_time else 0.0 for person, team in members]


def _passing(competition: Competition, level: Level) -> set[int]:
    """The scored submissions that pass it on the public rows: exactly, or as the board has told their senders."""
    scored, merit = (
        competition.submissions.filter(status=Submission.Status.SCORED),
        get_merit_key(competition),
    )
    exact = level
    if level.reference:
        exact = replace(
            level, score=exact_scores.rescore_on_public_rows(competition, [level.reference])[0].score
        )
    scores = SealedScore.objects.filter(holdout=public_facts.get_holdout(competition), submission__in=scored)
    passing = {
        pk for pk, score in scores.values_list("submission", "public") if exact.is_passed_by(score, merit)
    }
    return passing | checkpoints.find_confirmed_submissions(competition, level, scored)


def _marks(competition: Competition) -> QuerySet[Participation, Any]:
    marked = Participation.objects.filter(competition=competition, mark__isnull=False)
    return marked.values_list("student", "mark")


def _published(competition: Competition) -> QuerySet[Participation, Any]:
    shown = Participation.objects.filter(competition=competition, published_points__isnull=False)
    return shown.values_list("student", "published_points")


def republish(competition: Competition, only: Collection[int] | None = None) -> None:
    """Call after a change of the scale, or of some people's marks. The caller holds the competition's lock."""
    publication = Publication.objects.filter(competition=competition)
    if not (
        publication
        and (scale := point_scales.load_scale(competition, exact_scores.list_references(competition)))
    ):
        return
    publication.update(most=scale.most)
    shown = competition.participations.all()
    if only is None:
        standings = results.load_results(results.list_frozen_with_dropped(competition))
    else:
        standings, shown = results.get_frozen_results(competition, only), shown.filter(student__in=only)
    result_of = {person: result for result in standings for person in result.people}
    earnings = ClassPoints(competition, scale, ResultColumns.from_results(standings))
    earned = earnings.in_parts()
    explain, marks = _Explainer(competition, scale, standings), dict(_marks(competition))
    totals, workings = dict[int, Any](), dict[int, Any]()
    for pk, person in shown.values_list("pk", "student"):
        if own := earned.get(person):
            facts = result_of.get(person), marks.get(person), earnings.shares.get(person)
            steps = [step._asdict() for step in explain.steps(own, *facts)]
            totals[pk], workings[pk] = own.total, connection.ops.adapt_json_value(steps, None)
    shown.exclude(pk__in=totals).update(published_points=None, working=None)
    bulk.update_each(Participation, "published_points", totals)
    bulk.update_each(Participation, "working", workings)


def _bonus(result: Result | None, share: rank_bonus.Bonus | None) -> str:
    if result is None:
        return "You have no final rank."
    if share is None or share.first == share.last:
        return f"Your final rank is {result.rank}."
    places = f"Ranks {share.first} to {share.last}"
    return f"Your final rank is {result.rank}. {places} are too close to call, and share their bonus equally."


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
        self.merit = get_merit_key(competition)
        scores = list({score for row in standings for score in (row.score, row.on_time_score)})
        worth = [round_points(each, PART_DECIMALS) for each in scale.worth(competition, scores)]
        self.worth = dict(zip(scores, worth, strict=True))
        ordered = sorted(scale.levels, key=lambda level: (self.merit(level.score), level.points))
        self.bars = [self._bar(level) for level in ordered]
        self.targets = _Targets(competition, scale)

    def steps(
        self, earned: EarnedPoints, result: Result | None, mark: float | None, share: rank_bonus.Bonus | None
    ) -> Iterator[WorkingLine]:
        scale = self.scale
        if scale.score_most:
            how = " ".join(self._score(result, earned.score)) if result else "You made no submission."
            yield WorkingLine(Part.SCORE, earned.score, scale.score_most, how)
        if scale.board_weight:
            how = self._board(result.public_score, result.best_public) if result else self._board(None, None)
            yield WorkingLine(Part.BOARD, earned.board, scale.board_weight, how)
        if scale.checkpoint_weight:
            needed = f" {scale.checkpoint_level} on the public rows" if scale.checkpoint_level else ""
            how = f"You made {'a' if earned.checkpoint else 'no'} submission{needed} before the checkpoint."
            yield WorkingLine(Part.CHECKPOINT, earned.checkpoint, scale.checkpoint_weight, how)
        if scale.report_weight:
            how = (
                "You have no mark."
                if mark is None
                else f"Your mark is {mark:g} out of {scale.report_out_of:g}."
            )
            yield WorkingLine(Part.REPORT, earned.report or 0.0, scale.report_weight, how)
        if scale.rank_bonus:
            yield WorkingLine(Part.BONUS, earned.bonus, scale.rank_bonus[0], _bonus(result, share))

    def _score(self, result: Result, points: float) -> Iterator[str]:
        scale, own = self.scale, self.merit(result.score)
        yield f"Your final score is {wording.exact(result.score, self.grid)}."
        passed = [bar for bar in self.bars if (own > bar.merit if bar.is_to_beat else own >= bar.merit)]
        missed = [bar for bar in self.bars if bar not in passed]
        worth = self.worth[result.score]
        if not passed:
            yield f"That passes no level, and earns {wording.points(worth)}."
        elif scale.shape == "line" and missed:
            yield f"That lies between {passed[-1].name} and {missed[0].name}, and earns {wording.points(worth)}."
        else:
            best = passed[-1] if scale.shape == "line" else max(passed, key=lambda bar: bar.points)
            yield f"The best level that it passes is {best.name}."
        if missed and (scale.shape != "line" or not passed):
            yield f"The next is {missed[0].name}."
        if result.is_late and scale.late_penalty:
            yield f"That submission was late, which costs {scale.late_penalty:g}%."
            if result.on_time_score is not None and self.worth[result.on_time_score] == points:
                on_time = wording.exact(result.on_time_score, self.grid)
                yield f"So your best submission that was on time counts instead, with {on_time}."

    def _bar(self, level: point_scales.Level) -> _Bar:
        at = f" at {wording.exact(level.score, self.grid)}" if level.reference else ""
        name = f"{level}{at} ({wording.points(self.scale.weighted(level.points))} points)"
        return _Bar(name, self.merit(level.score), level.points, bool(level.reference))

    def _board(self, release: float | None, best_public: float | None) -> str:
        beaten = self.targets.beaten(release, best_public)
        told = f"beat {len(beaten)} of {len(self.scale.targets)}{': ' if beaten else ''}{', '.join(beaten)}."
        if best_public is not None and beaten == self.targets.beaten(None, best_public):
            return f"Your best score on the public rows, {wording.exact(best_public, self.grid)}, {told}"
        if release is None:
            return "You had no leaderboard score."
        return f"Your leaderboard score, {wording.score(release, self.grid)}, {told}"
