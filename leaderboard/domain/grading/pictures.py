"""What a change does to a competition and its people: the difference between two pictures of it, in sentences.

Whoever wants to ask first makes the change in a transaction, compares, and rolls back. So no rule is told twice.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import deadlines, finalists, locks, participation, periods, phases
from leaderboard.domain.core.permissions import AnyViewer
from leaderboard.domain.core.phases import Phase
from leaderboard.domain.ending import finals, results
from leaderboard.domain.grading import gradebook, points, publishing
from leaderboard.domain.scoring import public_facts, unsealing
from leaderboard.models import Competition, Submission

MOST_NAMED = 5


class _Ranked(NamedTuple):
    deadline: datetime | None
    is_extended: bool
    files: frozenset[int]
    late_files: frozenset[int]


class _Team(NamedTuple):
    members: frozenset[str]
    no_slots_until: datetime | None


@dataclass(frozen=True)
class _Sealed:
    scale: str
    scores: dict[str, float | None]
    points: dict[str, float]
    is_published: bool


@dataclass(frozen=True)
class Picture:
    competition: Competition
    phase: Phase
    ranked: dict[str, _Ranked]  # by address, as are scores and points
    teams: dict[str, _Team]
    held: set[int]
    sealed: _Sealed | None
    viewer: AnyViewer


def before_change(competition: Competition, viewer: AnyViewer) -> Picture:
    """Call in the transaction that makes the change. It holds only what this member of staff may see."""
    locks.every_pool(competition)  # or an upload of this moment would count as an effect
    # Decided beforehand: to try a close must not be a way to look at private scores.
    organizer = viewer.user if viewer.is_organizer else None
    may_look = organizer is not None and unsealing.sees_private_scores(competition, organizer)
    return _picture(competition, viewer, with_sealed=may_look)


def _picture(competition: Competition, viewer: AnyViewer, *, with_sealed: bool) -> Picture:
    """Without `with_sealed` no exact score is read, so not even whether there are effects depends on one."""
    held = competition.submissions.filter(status=Submission.Status.ON_HOLD).values_list("pk", flat=True)
    sealed = _sealed(competition) if with_sealed else None
    return Picture(
        copy(competition),
        phases.phase(competition),
        _ranked(competition, viewer),
        _teams(competition),
        set(held),
        sealed,
        viewer,
    )


def _ranked(competition: Competition, viewer: AnyViewer) -> dict[str, _Ranked]:
    """Someone outside the viewer's sections has their team's deadline here, which tells of no accommodation."""
    hidden = set(viewer.course.students.exclude(pk__in=viewer.students()).values_list("pk", flat=True))
    address = dict(
        participation.ranked().filter(competition=competition).values_list("student", "student__email")
    )
    marked = competition.submissions.filter(
        pk__in=competition.finals.values("submission"), was_late=True
    ).in_bulk()
    end, found = deadlines.of_class(competition), dict[str, _Ranked]()
    for finalist, own in finals.chosen(competition, finalists.ranked(competition)).items():
        late = [pk for pk in own if pk in marked and deadlines.is_late(competition, finalist, marked[pk])]
        for person in filter(address.__contains__, finalist.people):
            deadline = deadlines.of_finalist(competition, finalist, None if person in hidden else person)
            found[address[person]] = _Ranked(deadline, deadline != end, frozenset(own), frozenset(late))
    return found


def _teams(competition: Competition) -> dict[str, _Team]:
    members = defaultdict(set)
    seated = participation.active().filter(competition=competition)
    for address, entrant, until in seated.values_list("student__email", "entrant", "entrant__no_slots_until"):
        members[entrant, until].add(address)
    teams = [_Team(frozenset(people), until) for (_, until), people in members.items()]
    return {address: team for team in teams for address in team.members}


def _sealed(competition: Competition) -> _Sealed:
    scale = points.load(competition)
    lines = gradebook.lines(competition, results.final(competition), [], scale)
    return _Sealed(
        scale.described(competition.zone) if scale else "",
        {line.person.email: line.result.score for line in lines if line.result},
        {line.person.email: line.points for line in lines if line.points is not None},
        publishing.published_at(competition) is not None,
    )


def since(before: Picture, competition: Competition) -> list[str]:
    """Call while the change is still in the database."""
    after = _picture(competition, before.viewer, with_sealed=before.sealed is not None)
    said = [*_phase(before, after), *_settings(before, after), *_holds(before, after)]
    if not after.competition.revealed_at:
        said += [
            *_standings(before, after),
            *_moves(before, after),
            *_own_deadlines(before, after),
            *_files(before, after),
        ]
    if before.sealed and after.sealed:
        said += _grades(before.sealed, after.sealed)
    elif _with_files(before) != _with_files(after):
        said.append("Scores and points may change with that. They are sealed, so they are not counted here.")
    return said


def _with_files(of: Picture) -> dict[str, tuple[frozenset[int], frozenset[int]]]:
    return {address: (each.files, each.late_files) for address, each in of.ranked.items() if each.files}


def _phase(before: Picture, after: Picture) -> Iterator[str]:
    competition, everyone = after.competition, _people(len(after.ranked))
    if before.phase is after.phase:
        return
    if after.phase is Phase.DRAFT:
        yield f"The competition becomes a draft, hidden from its {everyone}."
    elif after.phase is Phase.UPCOMING:
        yield f"Its {everyone} can neither download nor upload until {_at(competition, competition.opens_at)}."
    elif after.phase is Phase.OPEN:
        again = " again" if before.phase is Phase.CLOSED else ""
        others = "" if competition.access == Competition.Access.ROSTER else " and whoever joins"
        yield f"The competition opens{again} now, for {everyone}{others}."
        if again:
            yield "Its organizers have been able to see the private scores."
    else:
        now = timezone.now()
        spared = sum(each.deadline is not None and each.deadline > now for each in after.ranked.values())
        yield f"The competition closes now. Uploads and picks stop for {_people(len(after.ranked) - spared)}."
        if spared:
            yield f"They go on for {_people(spared)} with an extension, late days or an accommodation."


def _settings(before: Picture, after: Picture) -> Iterator[str]:
    old, new, everyone = before.competition, after.competition, _people(len(after.ranked))
    if new.is_draft:
        return
    for name, label in (("opens_at", "The opening"), ("merge_deadline", "The day on which teams freeze")):
        if getattr(old, name) != getattr(new, name):
            yield f"{label} changes from {_at(new, getattr(old, name))} to {_at(new, getattr(new, name))}."
    if old.deadline != new.deadline:
        yield f"The deadline changes from {_at(new, old.deadline)} to {_at(new, new.deadline)}, for {everyone}."
    if old.grace_hours != new.grace_hours:
        hours = wording.count(new.grace_hours, "hour")
        yield f"The grace period changes from {old.grace_hours} to {hours}, for {everyone}."
    if old.final_picks != new.final_picks:
        yield f"The number of graded files changes from {old.final_picks} to {new.final_picks}, for {everyone}."
    if _limit(old) != _limit(new):
        yield f"The limit changes from {_limit(old)} to {_limit(new)}, for {everyone}."
    elif after.phase is Phase.OPEN and not new.is_rolling:
        now = timezone.now()
        was, will = periods.next_start(old, now), periods.next_start(new, now)
        if was != will:
            yield f"Slots are next renewed on {_at(new, will)}, instead of {_at(new, was)}."


def _limit(competition: Competition) -> str:
    return f"{competition.limit} a {'rolling ' if competition.is_rolling else ''}{competition.period}"


def _holds(before: Picture, after: Picture) -> Iterator[str]:
    let_go = after.competition.submissions.filter(pk__in=before.held - after.held)
    unscored = let_go.filter(status=Submission.Status.UNSCORED).count()
    if scored := len(before.held - after.held) - unscored:
        yield f"{wording.count(scored, 'upload')} on hold will be scored. A released score cannot be taken back."
    if unscored:
        yield f"{wording.count(unscored, 'upload')} on hold will get no feedback."
    if again := len(after.held - before.held):
        yield f"{wording.count(again, 'upload')} will be on hold."


def _standings(before: Picture, after: Picture) -> Iterator[str]:
    yield from _naming(
        "This takes {} out of the standings", dict.fromkeys(before.ranked.keys() - after.ranked, "")
    )
    yield from _naming(
        "This puts {} in the standings", dict.fromkeys(after.ranked.keys() - before.ranked, "")
    )


def _moves(before: Picture, after: Picture) -> Iterator[str]:
    """A teammate who is dropped or comes back is no move."""
    both, now = before.teams.keys() & after.teams.keys(), timezone.now()
    moved, waits = {}, defaultdict[datetime, dict[str, str]](dict)
    for who in both:
        was, team = before.teams[who], after.teams[who]
        if (was.members ^ team.members) & both:
            moved[who] = ""
        if team.no_slots_until and team.no_slots_until > max(now, was.no_slots_until or now):
            waits[team.no_slots_until][who] = ""
    yield from _naming("The team of {} changes", moved)
    for until, whose in sorted(waits.items()):
        yield from _naming(f"There is no slot until {_at(after.competition, until)} for {{}}", whose)


def _staying(before: Picture, after: Picture) -> Iterator[tuple[str, _Ranked, _Ranked]]:
    return ((who, was, after.ranked[who]) for who, was in before.ranked.items() if who in after.ranked)


def _own_deadlines(before: Picture, after: Picture) -> Iterator[str]:
    moves: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for who, was, now in _staying(before, after):
        if was.deadline != now.deadline and (was.is_extended or now.is_extended):
            moves[_at(after.competition, was.deadline), _at(after.competition, now.deadline)][who] = ""
    for (old, new), whose in sorted(moves.items()):
        yield from _naming(f"The deadline of {{}} changes from {old} to {new}", whose)


def _files(before: Picture, after: Picture) -> Iterator[str]:
    if not public_facts.holdout(after.competition).has_private_rows:
        return
    changed, later, excused = {}, {}, {}
    for who, was, now in _staying(before, after):
        if was.files != now.files:
            counts = (len(now.files - was.files), "in"), (len(was.files - now.files), "out")
            changed[who] = ", ".join(f"{count} {way}" for count, way in counts if count)
        if now.late_files & (was.files - was.late_files):
            later[who] = ""
        if was.late_files & (now.files - now.late_files):
            excused[who] = ""
    yield from _naming("The graded files of {} change", changed)
    yield from _naming("Graded files of {} become late", later)
    yield from _naming("Late files of {} count as on time", excused)


def _grades(before: _Sealed, after: _Sealed) -> Iterator[str]:
    if before.scale != after.scale:
        yield f"The scale becomes: {after.scale}." + (f" It was: {before.scale}." if before.scale else "")
    moved = {who: "" for who, score in before.scores.items() if after.scores.get(who, score) != score}
    yield from _naming("The final score of {} changes", moved)
    changed = list(of_points(before.points, after.points, "points"))
    yield from changed
    if before.scale != after.scale and not changed:
        yield "Nobody’s points change."
    if changed and after.is_published:
        yield "Grades are published, so students see this at once."


def of_points(before: Mapping[str, float], after: Mapping[str, float], what: str) -> Iterator[str]:
    """Both are by address."""
    falls, rises, firsts = {}, {}, {}
    for who in before.keys() | after.keys():
        was, now = before.get(who), after.get(who)
        if was is None:
            firsts[who] = _points(now)
        elif now is None or now < was:
            falls[who] = f"{_points(was)} to {_points(now)}"
        elif now > was:
            rises[who] = f"{_points(was)} to {_points(now)}"
    yield from _naming(f"The {what} of {{}} go down", falls)
    yield from _naming(f"The {what} of {{}} go up", rises)
    yield from _naming(f"This gives {what} to {{}} who had none", firsts)


def _naming(sentence: str, details: Mapping[str, str]) -> Iterator[str]:
    """The sentence with a count of people in it, followed by the first of them; or nothing, if there are none."""
    if details:
        named = [f"{who} ({details[who]})" if details[who] else who for who in sorted(details)]
        yield f"{sentence.format(_people(len(details)))}: {wording.first_few(named, MOST_NAMED)}."


def _people(count: int) -> str:
    return wording.count(count, "student")


def _points(given: float | None) -> str:
    return "blank" if given is None else f"{given:g}"


def _at(competition: Competition, at: datetime | None) -> str:
    return wording.moment(at, competition.zone) if at else "none"
