"""Staff run a team's code themselves, upload what it wrote, and record whether that reproduces the result.

A run is compared with the team's files, which needs no label, so it tells an assistant nothing of the holdout.
A verdict changes no score and no grade.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.changes import Change, FileChange, describe_students
from leaderboard.domain.core.errors import conflict, refusing_bad_file
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.grading.step4_mark import marks, reproduction_agreement
from leaderboard.domain.grading.step4_mark.marks import TeamWork
from leaderboard.domain.people import moving_work
from leaderboard.domain.scoring import organizer_access, public_facts
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.score_jobs import Job
from leaderboard.models import Competition, Entrant, Reproduction, Submission
from leaderboard.storage import arrays, files
from leaderboard.tables import BadFile, most_read, read_predictions
from mechanisms.metrics.base import Answers

LONGEST_NOTE = 500
Scores = dict[str, float | None]  # "public" and "private", as far as the viewer may see them


@dataclass(frozen=True)
class Comparison:
    submission: Submission
    reasons: list[str]  # why it is this file
    agreement: reproduction_agreement.Agreement
    scores: Scores


@dataclass(frozen=True)
class Run:
    stored: Reproduction
    fits: bool  # the test set, which may have changed since
    scores: Scores
    comparisons: list[Comparison]


def describe_verdict(is_reproduced: bool | None) -> str:
    return {True: "reproduced", False: "not reproduced", None: "no verdict"}[is_reproduced]


def load_verdicts(competition: Competition) -> dict[int, Reproduction]:
    """By student. Teammates have the same."""
    decided = competition.reproductions.exclude(is_reproduced=None)
    return {row.student_id: row for row in decided if row.student_id}


def get_team_verdict(team: Finalist, given: dict[int, Reproduction]) -> Reproduction | None:
    """The latest that any of its members has."""
    own = (given[person] for person in team.people if person in given)
    return max(own, key=lambda row: row.decided_at or timezone.now(), default=None)


def is_outdated(competition: Competition, paper: TeamWork, verdict: Reproduction) -> bool:
    """Whether the team has sent anything since."""
    sent = hand_ins.list_nameable_submissions(competition, paper.team.people).values_list(
        "received_at", flat=True
    )
    times = [*sent[:1], *(each.version.received_at for each in paper.handed)]
    return any(verdict.decided_at and at > verdict.decided_at for at in times)


def plan_upload_run(viewer: Viewer, entrant_id: int, data: bytes) -> Change[None]:
    """It takes the place of the team's earlier run, and leaves the verdict as it is."""
    competition, team = viewer.competition, _team(viewer, entrant_id)
    with refusing_bad_file("This file cannot be read as predictions. Send the file that the code wrote."):
        _read(competition, data)

    def work() -> None:
        key = files.put("runs", data)
        with transaction.atomic():
            try:
                own = _locked_rows(viewer, entrant_id)
                earlier = set(own.values_list("key", flat=True))
                own.update(key=key, size=len(data), uploaded_at=timezone.now())
                template = "Compared a run of the code of {entrant}."
                audit.record(competition, viewer.user, "upload_run", template, _entrant(competition, team))
            except Exception:  # in here, the commit cannot have gone through
                files.delete(key)
                raise
        transaction.on_commit(
            lambda: moving_work.delete_unheld_files(competition.reproductions.all(), earlier)
        )

    return FileChange([], work)


def plan_record(viewer: Viewer, entrant_id: int, is_reproduced: bool | None, note: str = "") -> Change[None]:
    """Give each of a team's members this verdict or, with None, take theirs away."""
    competition, team = viewer.competition, _team(viewer, entrant_id)
    note = "" if is_reproduced is None else wording.one_line(note, LONGEST_NOTE)
    given = competition.reproductions.filter(student__in=team.people).exclude(is_reproduced=None)
    changed = {
        address: f"{describe_verdict(old)} to {describe_verdict(is_reproduced)}"
        for address, old in given.values_list("student__email", "is_reproduced")
        if old != is_reproduced
    }

    def work() -> None:
        at = None if is_reproduced is None else timezone.now()
        _locked_rows(viewer, entrant_id).update(is_reproduced=is_reproduced, note=note, decided_at=at)
        template = "Recorded “{verdict}” for {entrant}" + (": {reason}" if note else ".")
        values = [describe_verdict(is_reproduced), _entrant(competition, team), *filter(None, [note])]
        audit.record(competition, viewer.user, "record_reproduction", template, *values)

    return Change(describe_students("This changes the verdict on {}", changed), work)


def _team(viewer: Viewer, entrant_id: int) -> Finalist:
    team = marks.get_team_work(marks.list_markable(viewer), entrant_id).team
    if not hand_ins.list_nameable_submissions(viewer.competition, team.people).exists():
        raise conflict(
            "nothing_to_reproduce", "This team has no submission, so there is nothing to reproduce."
        )
    return team


def _entrant(competition: Competition, team: Finalist) -> Entrant:
    return competition.entrants.get(pk=team.entrant_id)


def _locked_rows(viewer: Viewer, entrant_id: int) -> QuerySet[Reproduction]:
    """One for each member of the team as it now stands, dropped ones too, since they share its work."""
    competition = viewer.competition
    locks.lock_competition(competition)
    locks.lock_pools(entrant_id)
    entrants = competition.participations.filter(student__in=_team(viewer, entrant_id).people).values(
        "entrant"
    )
    people = list(competition.participations.filter(entrant__in=entrants).values_list("student", flat=True))
    blank = (Reproduction(competition=competition, student_id=person) for person in people)
    Reproduction.objects.bulk_create(blank, ignore_conflicts=True)
    return competition.reproductions.filter(student__in=people)


def _read(competition: Competition, data: bytes) -> Answers:
    layout = public_facts.get_layout(public_facts.get_holdout(competition))
    return read_predictions(data, layout, most_read(layout, data)).values


def load_predictions(competition: Competition, stored: Reproduction) -> Answers | None:
    """None if the file no longer fits the test set."""
    try:
        return _read(competition, files.get(stored.key))
    except BadFile:
        return None


def get_latest_run(viewer: Viewer, paper: TeamWork) -> Run | None:
    """The team's, beside the files that it should match."""
    competition = viewer.competition
    runs = competition.reproductions.filter(student__in=paper.team.people).exclude(key="")
    if (stored := runs.order_by("uploaded_at").last()) is None:
        return None
    if (values := load_predictions(competition, stored)) is None:
        return Run(stored, False, {}, [])
    reasons = defaultdict(list)
    for pk, reason in _to_match(viewer, paper, values):
        reasons[pk].append(reason)
    shown = _scores_shown(viewer)
    exact = exact_scores.get_scores(competition, reasons) if shown else {}
    own = Job(_score_run, competition, stored.key).get_answer() if shown else None
    rows = competition.submissions.in_bulk(reasons)
    comparisons = [
        Comparison(
            rows[pk],
            why,
            reproduction_agreement.compare_run(competition, rows[pk], values),
            {side: getattr(exact[pk], side) for side in shown if pk in exact},
        )
        for pk, why in reasons.items()
    ]
    return Run(stored, True, {side: getattr(own, side) for side in shown}, comparisons)


def _score_run(competition: Competition, key: str) -> exact_scores.ExactScores:
    sealed = Judge(competition, public_facts.get_holdout(competition)).seal(
        0, _read(competition, files.get(key))
    )
    return exact_scores.ExactScores(sealed.public, sealed.private)


def _sees_private_scores(viewer: Viewer) -> bool:
    user = viewer.user
    return bool(
        user and viewer.is_organizer and organizer_access.can_see_private_scores(viewer.competition, user)
    )


def _scores_shown(viewer: Viewer) -> list[str]:
    if _sees_private_scores(viewer) and public_facts.get_holdout(viewer.competition).has_private_rows:
        return ["public", "private"]
    return ["public"] if viewer.is_organizer else []


def can_see_counted_file(viewer: Viewer) -> bool:
    """Which of a team's files counts follows from exact scores, and so is as sealed as they are."""
    return bool(viewer.competition.revealed_at) or _sees_private_scores(viewer)


def _to_match(viewer: Viewer, paper: TeamWork, values: Answers) -> Iterator[tuple[int, str]]:
    """But for the first, all of these follow from releases and from what the team has sent."""
    competition, team = viewer.competition, paper.team
    own = hand_ins.list_nameable_submissions(competition, team.people)
    if can_see_counted_file(viewer):
        rows = (
            row for row in results.get_results(competition) if not set(row.people).isdisjoint(team.people)
        )
        if counted := next((row.submission_id for row in rows), None):
            yield (
                counted,
                "counts for their result" if competition.revealed_at else "would count for their result now",
            )
    named = {each.version.submission_id: each.version.name for each in paper.handed}
    for pk, name in named.items():
        if pk:
            yield pk, f"is the one that they named when they handed in “{name}”"
    if team.leader_id and own.filter(pk=team.leader_id).exists():
        yield team.leader_id, "is their best on the leaderboard"
    elif latest := own.first():
        yield latest.pk, "is their latest submission"
    if same := own.filter(digest=arrays.digest(values)).first():
        yield same.pk, "has the same predictions as the run"
