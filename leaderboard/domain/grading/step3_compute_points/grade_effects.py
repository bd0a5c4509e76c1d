"""What a change would do to students' deadlines, graded files and points, in sentences.

A plan reads the `Facts` of those concerned, changes a copy, and asks what lies `describe_changes` the two. Both go
through the functions that the gradebook uses, so no rule is told twice.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import isnan, nan
from typing import Any, NamedTuple

from django.db.models import Q

from leaderboard import wording
from leaderboard.domain.core import deadlines, extra_time, finalists, participation
from leaderboard.domain.core.changes import describe_gains_and_losses, describe_students
from leaderboard.domain.core.permissions import AnyViewer
from leaderboard.domain.grading import published_grades
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.grading.step3_compute_points import gradebook, point_scales
from leaderboard.domain.grading.step3_compute_points.earned_points import ClassPoints, ResultColumns
from leaderboard.domain.grading.step3_compute_points.point_scales import Scale
from leaderboard.domain.scoring import (
    added_rows,
    graded_files,
    holdout_labels,
    organizer_access,
    public_facts,
    score_jobs,
)
from leaderboard.domain.scoring.graded_files import Eligible
from leaderboard.domain.scoring.score_direction import to_merit
from leaderboard.domain.scoring.score_jobs import Job
from leaderboard.domain.setup import legacy_misreadings, rescoring
from leaderboard.domain.setup.solutions import Prepared
from leaderboard.models import Competition

SEALED = "Private scores are still hidden, so this list cannot say whose."


@dataclass(frozen=True)
class Facts:
    """What the grades of some students follow from, as far as one member of staff may know it. People are ids."""

    competition: Competition
    address: Mapping[int, str]  # of everyone concerned
    in_gradebook: frozenset[int]
    ranked: frozenset[int]
    held: extra_time.ByPerson
    # Without it no exact score is read, so not even whether there are effects depends on one.
    may_look: bool
    scale: Scale | None = None
    is_new_scale: bool = False  # so that what is published is worked out anew
    overrides: Mapping[int, float] = field(default_factory=dict)
    is_one_team: bool = False  # all who are concerned have merged

    def without(self, *people: int) -> "Facts":
        return replace(self, in_gradebook=self.in_gradebook - {*people}, ranked=self.ranked - {*people})

    def holding(self, people: Collection[int], **time: datetime | int | None) -> "Facts":
        """With these fields of `extra_time.ExtraTime` set for each of them."""
        changed = {each: self.held.get(each, extra_time.ExtraTime())._replace(**time) for each in people}  # type: ignore[arg-type]
        return replace(self, held=self.held | changed)


def read_facts(competition: Competition, viewer: AnyViewer, people: Collection[int] | None = None) -> Facts:
    """Of these students and their pools, or of the whole class."""
    students, parts = competition.course.students.all(), competition.participations
    if people is not None:
        # Someone's accommodation also excuses the late files that they have left with a former team.
        sharing = competition.finals.filter(
            submission__in=competition.submissions.filter(sender__in=people, was_late=True)
        )
        ladders = parts.filter(Q(student__in=people) | Q(student__in=sharing.values("student"))).values(
            "entrant__ladder"
        )
        mates = parts.filter(entrant__ladder__in=ladders).values("student")
        students = students.filter(Q(pk__in=people) | Q(pk__in=mates))
    address = dict(students.values_list("pk", "email"))
    in_gradebook, ranked = (
        frozenset(rows.filter(student__in=address).values_list("student", flat=True))
        for rows in (
            participation.list_for_gradebook(competition),
            participation.list_ranked().filter(competition=competition),
        )
    )
    # Decided on things as they are: to plan a close must not be a way to look at private scores.
    organizer = viewer.user if viewer.is_organizer else None
    may_look = organizer is not None and organizer_access.can_see_private_scores(competition, organizer)
    facts = Facts(
        competition, address, in_gradebook, ranked, extra_time.load_for_class(competition), may_look
    )
    if viewer.sections:  # nothing may tell of an accommodation outside them
        hidden = facts.held.keys() - viewer.students().filter(pk__in=facts.held).values_list("pk", flat=True)
        facts = facts.holding(hidden, extra_hours=0)
    if not may_look:
        return facts
    by_hand = {pk: each.points for pk, each in gradebook.load_overrides(competition)[competition.pk].items()}
    return replace(
        facts,
        scale=point_scales.load_scale(competition, exact_scores.list_references(competition)),
        overrides=by_hand,
    )


class _Work(NamedTuple):
    deadline: datetime | None
    is_extended: bool
    files: Eligible  # never which of them are the best: that is sealed
    late_files: frozenset[int]


@dataclass(frozen=True)
class Outcome:
    """What follows from some facts, by address."""

    facts: Facts
    work: dict[str, _Work]
    scores: dict[str, float | None]
    points: dict[str, float]


def compute_outcome(facts: Facts) -> Outcome:
    competition, address = facts.competition, facts.address
    among = (
        []
        if competition.revealed_at
        else finalists.group_into_finalists(competition, facts.ranked, facts.held)
    )
    if facts.is_one_team and among:
        among = [finalists.preview_merge(competition, among, facts.held)]
    chosen = graded_files.find_eligible(competition, among)
    late = results.find_late_files(competition, chosen, facts.held)
    work = {address[person]: each for person, each in _work(competition, chosen, late)}
    if not facts.may_look:
        return Outcome(facts, work, {}, {})
    rows = (
        results.get_frozen_results(competition, address)
        if competition.revealed_at
        else results.preview_results(competition, chosen, late)
    )
    scores, points = {person: row.score for row in rows for person in row.people}, {}
    if facts.scale:
        earnings = ClassPoints(
            competition, facts.scale, ResultColumns.from_results(rows), facts.ranked, facts.held
        )
        points = (earnings if facts.is_new_scale else earnings.as_published()).totals()
    points |= facts.overrides
    return Outcome(
        facts,
        work,
        {address[each]: scores[each] for each in facts.in_gradebook & scores.keys()},
        {address[each]: points[each] for each in facts.in_gradebook & points.keys()},
    )


def _work(
    competition: Competition, chosen: results.Eligibles, late: results.Late
) -> Iterator[tuple[int, _Work]]:
    end = deadlines.get_class_deadline(competition)
    for finalist, own in chosen.items():
        for person in finalist.people:
            deadline = deadlines.get_finalist_deadline(competition, finalist, person)
            yield person, _Work(deadline, deadline != end, own, frozenset(late[finalist]))


def describe_changes(before: Facts, after: Facts) -> list[str]:
    return compare_outcomes(compute_outcome(before), compute_outcome(after))


def compare_outcomes(before: Outcome, after: Outcome) -> list[str]:
    said = []
    if not after.facts.competition.revealed_at:
        said += [
            *_standings(before.facts, after.facts),
            *_own_deadlines(before, after),
            *_files(before, after),
        ]
    if before.facts.may_look:
        said += _grades(before, after)
    elif _with_files(before) != _with_files(after):
        said.append(f"Final scores and points may change. {SEALED}")
    return said


def _with_files(of: Outcome) -> dict[str, object]:
    return {who: (each.files.key, each.late_files) for who, each in of.work.items() if each.files.ids}


def _standings(before: Facts, after: Facts) -> Iterator[str]:
    gone, come = before.ranked - after.ranked, after.ranked - before.ranked
    yield from describe_students(
        "This takes {} out of the ranking", {before.address[each]: "" for each in gone}
    )
    yield from describe_students("This puts {} in the ranking", {after.address[each]: "" for each in come})


def _staying(before: Outcome, after: Outcome) -> Iterator[tuple[str, _Work, _Work]]:
    return ((who, was, after.work[who]) for who, was in before.work.items() if who in after.work)


def _own_deadlines(before: Outcome, after: Outcome) -> Iterator[str]:
    competition, moves = after.facts.competition, defaultdict[tuple[str, str], dict[str, str]](dict)
    for who, was, now in _staying(before, after):
        if was.deadline != now.deadline and (was.is_extended or now.is_extended):
            moves[format_time(competition, was.deadline), format_time(competition, now.deadline)][who] = ""
    for (old, new), whose in sorted(moves.items()):
        yield from describe_students(f"The deadline of {{}} changes from {old} to {new}", whose)


def _files(before: Outcome, after: Outcome) -> Iterator[str]:
    if not public_facts.get_holdout(after.facts.competition).has_private_rows:
        return
    changed, later, excused = {}, {}, {}
    for who, was, now in _staying(before, after):
        if was.files.key != now.files.key:
            changed[who] = ""
        if (now.late_files - was.late_files).intersection(was.files.ids):
            later[who] = ""
        if (was.late_files - now.late_files).intersection(now.files.ids):
            excused[who] = ""
    yield from describe_students("The graded submissions of {} may change", changed)
    yield from describe_students("Graded submissions of {} become late", later)
    yield from describe_students("Late submissions of {} count as on time", excused)


def _grades(before: Outcome, after: Outcome) -> Iterator[str]:
    moved = {who: "" for who, score in before.scores.items() if after.scores.get(who, score) != score}
    yield from describe_students("The final score of {} changes", moved)
    changed = describe_gains_and_losses("points", before.points, after.points)
    yield from changed
    if changed and published_grades.get_published_at(after.facts.competition):
        yield "Grades are published, so students see this at once."


class StagedSolution(NamedTuple):
    """From which a worker can prepare a corrected solution again."""

    key: str
    baseline_key: str
    reading: dict[str, Any]  # further arguments of `rescoring.prepare`


def describe_rescore(
    competition: Competition, corrected: Prepared, source: StagedSolution, *, with_sealed: bool
) -> list[str]:
    """A rescore is too long to try. So this looks only at the file that now counts for each student."""
    ranked = finalists.list_ranked(competition)
    eligible = graded_files.find_eligible(competition, ranked)
    graded = sum(len(each.people) for each in ranked if eligible[each].ids)
    if not graded:
        return []
    said = f"The final scores of {wording.count(graded, 'student')} are calculated again, and so are their points."
    holdout, new = public_facts.get_holdout(competition), corrected.labels.private
    is_comparable = (
        not holdout.awaits_answers and corrected.layout.rows == public_facts.get_layout(holdout).rows
    )
    if not (with_sealed and holdout.has_private_rows and is_comparable and len(new.index)):
        return [said]
    standings = results.compute_provisional(competition)
    counting = [(row.submission_id, row.score, len(row.people)) for row in standings if row.submission_id]
    ways = Job(_count_shifts, competition, source, counting).get_answer(len(counting))
    counts = f"{ways[1]:,} would score better, {ways[-1]:,} worse and {ways[0]:,} the same"
    return [said, f"With the submission that counts for them now, {counts}."]


def _count_shifts(
    competition: Competition, source: StagedSolution, counting: list[tuple[int, float | None, int]]
) -> Counter[int]:
    """How many people's score gets better (1) or worse (-1), or stays (0)."""
    read = holdout_labels.store.get
    baseline = read(source.baseline_key) if source.baseline_key else None
    corrected = rescoring.prepare(competition, read(source.key), baseline=baseline, **source.reading)
    metric, new = public_facts.get_metric(competition, corrected.layout), corrected.labels.private
    old, ways = public_facts.get_layout(public_facts.get_holdout(competition)), Counter[int]()
    sent = competition.submissions.in_bulk([pk for pk, _, _ in counting])
    for pk, before, people in score_jobs.count_down(counting):
        predictions = legacy_misreadings.reread_predictions(sent[pk], old, corrected.layout)
        own = added_rows.take_rows(competition, corrected.layout, new.index, predictions)
        score = nan if own is None else metric.value(new.truth, own)
        was, now = (to_merit(competition, each) for each in (before, None if isnan(score) else score))
        ways[(now > was) - (now < was)] += people
    return ways


def format_time(competition: Competition, at: datetime | None) -> str:
    return wording.moment(at, competition.zone) if at else "none"
