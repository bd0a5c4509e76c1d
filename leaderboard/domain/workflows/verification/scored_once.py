"""That each submission was scored once, in its turn, and charged once, to its whole team."""

from collections import defaultdict

from leaderboard.domain.workflows.verification import history
from leaderboard.domain.workflows.verification.findings import Check
from leaderboard.domain.workflows.verification.loaded_rows import LoadedRows
from leaderboard.models import Charge, Decision, LadderEvent, Submission


def check(record: LoadedRows) -> Check:
    competition, found = (
        record.competition,
        Check("Scored and charged once", "submission", len(record.submissions)),
    )
    set_aside = history.list_once_unscored(competition)
    _check_scoring(found, record, set_aside)
    _check_charges(found, record, set_aside)
    if pending := competition.submissions.filter(status__in=Submission.PENDING).count():
        found.notes.append(f"Still queued or on hold: {pending:,}.")
    return found


def _check_scoring(found: Check, record: LoadedRows, set_aside: set[int]) -> None:
    competition = record.competition
    undone = min(filter(None, competition.poolings.values_list("ended_at", flat=True)), default=None)
    ever_held = set(
        competition.decisions.filter(action=Decision.Action.HOLD).values_list("student", flat=True)
    )
    seen: set[int] = set()
    in_use: set[int] = set()  # ladders that have done anything but take over a pool's submissions
    latest: defaultdict[tuple[int, int | None], int] = defaultdict(int)
    for event in (each for each in record.events if each.kind != LadderEvent.Kind.RESCORE):
        submission = event.submission
        if submission and submission.pk in seen:
            if event.ladder_id in in_use or undone is None or event.at < undone:
                found.problems.append(f"Submission {submission.pk} was scored twice.")
            continue
        in_use.add(event.ladder_id)
        if submission is None:
            continue
        seen.add(submission.pk)
        if (submission.status, submission.kind) != (Submission.Status.SCORED, Submission.Kind.REGULAR):
            found.problems.append(f"Submission {submission.pk} is on a ladder, and should not be.")
        # Teammates go past an upload that is on hold.
        line = submission.entrant_id, submission.sender_id if submission.sender_id in ever_held else None
        if submission.pk < latest[line] and submission.pk not in set_aside:
            found.problems.append(
                f"Submission {submission.pk} was scored after {latest[line]}, which came later."
            )
        latest[line] = max(latest[line], submission.pk)


def _check_charges(found: Check, record: LoadedRows, set_aside: set[int]) -> None:
    competition, people = record.competition, record.people
    charged = defaultdict(set)
    charges = Charge.objects.filter(submission__competition=competition)
    for submission_id, student_id in charges.values_list("submission", "student").iterator():
        charged[submission_id].add(student_id)
    first_sent: dict[tuple[int, str], int] = {}
    read_again = record.read_again_at  # files that differed until then may now be the same
    for submission in record.submissions.values():
        team = {submission.sender_id, *people.team(submission.entrant_id, submission.received_at)}
        for student_id in sorted(team - charged[submission.pk]):
            if (student_id, submission.pk) not in people.left_behind:
                found.problems.append(f"Submission {submission.pk} is not charged to student {student_id}.")
        if submission.status in Submission.COUNTED and submission.pk not in set_aside:
            first = first_sent.setdefault((submission.entrant_id, submission.digest), submission.pk)
            if first != submission.pk and not (read_again and submission.received_at < read_again.created_at):
                found.problems.append(
                    f"Submission {submission.pk} is a second charge for the predictions of {first}."
                )
