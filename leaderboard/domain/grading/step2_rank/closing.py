"""Closing a competition, and revealing its results."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import audit, deadlines, locks, missing_plug_ins, phases
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.oversight import downtime
from leaderboard.domain.people import late_days
from leaderboard.domain.scoring import ladders, public_facts, scorer
from leaderboard.models import Backlog, Competition, Student, Submission, User

# A request whose last byte came in time may wait this long before a Backlog or an Arrival tells of it.
SETTLING = timedelta(seconds=3)
MOST_NAMED = 10


@dataclass(frozen=True)
class Blocker:
    """Something that the reveal waits for."""

    code: str
    detail: str
    is_brief: bool = False  # it passes by itself, in moments


@transaction.atomic
def close(competition: Competition, *, by: User | None) -> None:
    """Stop taking uploads now. Closing twice does no harm."""
    locks.lock_competition(competition)
    now = timezone.now()
    if (at := get_closing_time(competition, now)) == competition.closed_at:
        return
    competition.closed_at = at
    competition.save(update_fields=["closed_at"])
    template = "Closed the competition." if competition.closed_at == now else "Closed at the deadline."
    audit.record(competition, by, "close", template)


def get_closing_time(competition: Competition, now: datetime) -> datetime | None:
    """What a close at this moment goes on record with."""
    if competition.is_draft:
        raise conflict(
            "draft", "This competition is a draft, so there is nothing to close. Publish it first."
        )
    return competition.closed_at if _is_closed(competition, now) else min(now, competition.deadline or now)


def _is_closed(competition: Competition, now: datetime) -> bool:
    """A close that lies ahead was made by a clock that ran fast, and has been put right since."""
    return competition.closed_at is not None and competition.closed_at <= now


def close_due() -> None:
    """For the sweep. Uploads stop at the deadline whether or not this has run."""
    for competition in Competition.objects.filter(
        closed_at=None, is_draft=False, deadline__lte=timezone.now()
    ):
        with transaction.atomic():
            locks.lock_competition(competition)
            if (
                phases.get_phase(competition) is phases.Phase.CLOSED
            ):  # unless the deadline has just been moved
                close(competition, by=None)


@transaction.atomic
def reopen(competition: Competition, *, by: User | None) -> None:
    """Undo a close by hand."""
    locks.lock_competition(competition)
    require_reopenable(competition)
    if competition.closed_at:
        competition.closed_at = None
        competition.save(update_fields=["closed_at"])
        template = "Reopened the competition, after the organizers could see its private scores."
        audit.record(competition, by, "reopen", template)


def require_reopenable(competition: Competition) -> None:
    phases.require_unrevealed(competition)
    if _is_past_deadline(competition):
        raise conflict(
            "deadline_passed", "The deadline has passed. To reopen, set a later one in the settings."
        )


def can_reopen(competition: Competition) -> bool:
    is_final = competition.revealed_at or _is_past_deadline(competition)
    return _is_closed(competition, timezone.now()) and not is_final


def _is_past_deadline(competition: Competition) -> bool:
    return competition.deadline is not None and competition.deadline <= timezone.now()


def list_blockers(competition: Competition) -> list[Blocker]:
    """Why the results cannot be revealed yet. It is only advice unless the caller holds the locks."""
    now, end = timezone.now(), deadlines.get_class_deadline(competition)
    if competition.is_draft or end is None or now < end:
        return [Blocker("open", "The competition has not closed.")]
    # Arrivals come before submissions: an upload turns from one into the other, and must not slip between.
    return [
        *_running(competition, end, now),
        *_arriving(competition),
        *_unscored(competition),
        *_rescoring(competition),
        *_incomplete(competition),
        *_lost_time(competition),
    ]


def _running(competition: Competition, end: datetime, now: datetime) -> list[Blocker]:
    extended = deadlines.list_running_extensions(competition, end)
    last = max((deadlines.get_latest_deadline(competition, each) or end for each in extended), default=end)
    over = deadlines.get_grace_end(competition, last)
    if found := [*_more_time(competition, extended, now), *_unspent(competition, now)]:
        return found
    if now < over:
        until = wording.moment(over, competition.zone)
        return [
            Blocker("grace", f"The grace period runs until {until}. Wait, or shorten it in the settings.")
        ]
    if now < over + SETTLING or Backlog.objects.filter(since__lte=over, claimed_until__gt=now).exists():
        return [Blocker("settling", "Submissions from the last seconds may still be arriving.", True)]
    return []


def _more_time(competition: Competition, extended: list[Finalist], now: datetime) -> Iterator[Blocker]:
    """Each person under the reason that their deadline ends with."""
    teams: defaultdict[str, list[Finalist]] = defaultdict(list)
    accommodated = {}
    for finalist in extended:
        if (deadlines.get_finalist_deadline(competition, finalist) or now) > now:
            teams["late_days" if finalist.late_days else "extension"].append(finalist)
        for person, _ in finalist.extra_hours:
            accommodated[person] = deadlines.get_finalist_deadline(competition, finalist, person) or now
    for code, running in teams.items():
        ends = {
            one: deadlines.get_finalist_deadline(competition, each) or now
            for each in running
            for one in each.people
        }
        if code == "extension":
            what = f"{wording.count(len(running), 'extension')} still running"
            yield Blocker(code, f"{what}, {_until(competition, ends)} Wait, or end it early.")
        else:
            yield Blocker(code, f"Late days are still running, {_until(competition, ends)}")
    if ends := {person: end for person, end in accommodated.items() if end > now}:
        what = f"{wording.count(len(ends), 'accommodation')} still running"
        yield Blocker("accommodation", f"{what}, {_until(competition, ends)}")


def _unspent(competition: Competition, now: datetime) -> Iterator[Blocker]:
    """A late day can be spent after the deadline, as long as it would not be over."""
    if ends := {
        person: end for person, end in late_days.get_latest_deadlines(competition).items() if end > now
    }:
        what = f"{wording.count(len(ends), 'student')} can still spend late days"
        cure = "Wait, or allow fewer on the Late days page."
        yield Blocker("unspent_late_days", f"{what}, {_until(competition, ends)} {cure}")


def _until(competition: Competition, ends: dict[int, datetime]) -> str:
    named = _addresses(Student.objects.filter(pk__in=ends))
    return f"until {wording.moment(max(ends.values()), competition.zone)}: {named}."


def _addresses(students: QuerySet[Student]) -> str:
    listed = list(students.order_by("email").values_list("email", flat=True))
    return wording.first_few(listed, MOST_NAMED)


def _arriving(competition: Competition) -> list[Blocker]:
    # A late upload is refused before it has an Arrival, so each of these came in time.
    count = competition.arrivals.count()
    return (
        [Blocker("arriving", f"{wording.count(count, 'submission')} still being read.", True)]
        if count
        else []
    )


def _unscored(competition: Competition) -> list[Blocker]:
    pending = competition.submissions.filter(status__in=Submission.PENDING).count()
    if not pending:
        return []
    found = []
    if queued := scorer.list_ready().filter(competition=competition).count():
        found.append(Blocker("queued", f"{wording.count(queued, 'submission')} still being scored.", True))
    senders = competition.submissions.filter(status=Submission.Status.ON_HOLD).values("sender")
    if named := _addresses(Student.objects.filter(pk__in=senders)):
        held = wording.count(pending - queued, "submission")
        found.append(
            Blocker("on_hold", f"{held} on hold, from {named}. An organizer has to decide the case.")
        )
    return found


def _rescoring(competition: Competition) -> list[Blocker]:
    if competition.holdouts.filter(version__gt=public_facts.get_holdout(competition).version).exists():
        return [Blocker("rescoring", "A newer solution is stored, and is not in force yet.")]
    if ladders.list_awaiting_rescore().filter(competition=competition).exists():
        return [Blocker("rescoring", "Everyone is being rescored on the corrected solution.", True)]
    return []


def _incomplete(competition: Competition) -> Iterator[Blocker]:
    if public_facts.get_holdout(competition).awaits_answers:
        yield Blocker(
            "answers", "Answers are still to come. Supply them under Scoring, or with update_solution."
        )
    for benchmark in competition.benchmarks.filter(lacks_rows=True):
        cure = "Under Scoring, add a file for all rows under that name, or remove the benchmark."
        yield Blocker("benchmark", f"The benchmark “{benchmark.name}” lacks the added test rows. {cure}")


def _lost_time(competition: Competition) -> Iterator[Blocker]:
    """After the reveal it could not be given back."""
    if loss := downtime.find_loss(competition):
        cure = "On the dashboard, or with give_time_back, give that time back or keep the deadline."
        yield Blocker("downtime", f"{loss} {cure}")


def reveal(competition: Competition, *, by: User | None) -> None:
    """Freeze the final standings and unseal them, for good."""
    _require_ready(competition)
    close(competition, by=by)  # the sweep may not have come by yet
    # Scoring is slow, so it is done before the locks are taken.
    holdout, draft = public_facts.get_holdout(competition), results.compute_provisional(competition)
    results.compute_for_dropped(competition, draft)
    exact_scores.get_reference_scores(competition, keep=True)
    marked = results.group_statistical_ties(competition, draft)
    with transaction.atomic():
        locks.lock_all_pools(competition)
        _require_ready(competition)
        standings = results.compute_provisional(competition)
        if standings != draft or public_facts.get_holdout(competition) != holdout:
            marked = results.group_statistical_ties(competition, standings)
        results.freeze(competition, marked)
        competition.higher_was_better = public_facts.is_higher_better(competition)
        competition.revealed_at = timezone.now()
        competition.save(update_fields=["higher_was_better", "revealed_at"])
        ranked = wording.count(len(marked), "final result")
        audit.record(competition, by, "reveal", "Revealed {results}.", ranked)


def freeze_due() -> None:
    """For the sweep. An earlier release's reveal kept no direction, which grades need if the plug-in goes."""
    lacking = Competition.objects.filter(revealed_at__isnull=False, higher_was_better=None)
    for competition in lacking:
        if not missing_plug_ins.describe_problem(competition):
            lacking.filter(pk=competition.pk).update(
                higher_was_better=public_facts.is_higher_better(competition)
            )


def _require_ready(competition: Competition) -> None:
    phases.require_unrevealed(competition)
    if found := list_blockers(competition):
        raise conflict(
            "not_ready", " ".join(["The results cannot be revealed yet.", *(b.detail for b in found)])
        )
