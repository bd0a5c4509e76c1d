"""What goes with a person when their team changes.

Charges, graded files and reports are copied to every member of a team, so leaving needs no copy. An extension,
late days and a granted slot stay with those who hold them.
"""

from django.db.models import Exists, OuterRef

from leaderboard.domain.core import pools
from leaderboard.domain.scoring import graded_files
from leaderboard.models import Charge, Competition, Entrant, GrantHolder, Report, Student


def share(competition: Competition, team: Entrant, people: list[int]) -> None:
    """Everyone now knows what any of them sent, so whoever stays or leaves later carries all of it."""
    sent = list(pools.submissions_of(competition, people).values_list("pk", flat=True))
    charges = (
        Charge(student_id=person, submission_id=submission) for person in people for submission in sent
    )
    Charge.objects.bulk_create(charges, ignore_conflicts=True)
    graded_files.share(competition, people, team.ladder.leader_id)
    handed = competition.reports.filter(student__in=people).values(
        "sender_id", "file_name", "key", "size", "received_at", "was_late", "replaced_at"
    )
    Report.objects.bulk_create(
        (
            Report(competition=competition, student_id=person, **report)
            for report in handed
            for person in people
        ),
        ignore_conflicts=True,
    )


def leave_behind(competition: Competition, student: Student, staying: list[int]) -> None:
    """A slot that was granted to a whole team is one slot, and stays with the team."""
    shared = GrantHolder.objects.filter(
        grant=OuterRef("grant"), granted_to=OuterRef("granted_to"), student__in=staying
    )
    GrantHolder.objects.filter(Exists(shared), grant__competition=competition, student=student).delete()
