"""What goes with a person when their team or their account changes.

Charges, graded files and reports are copied to every member of a team, so leaving needs no copy. An extension,
late days and a granted slot stay with those who hold them.
"""

from django.db.models import Exists, OuterRef

from leaderboard.domain.core import pools
from leaderboard.domain.scoring import graded_files
from leaderboard.models import Charge, Competition, Entrant, GrantHolder, Report, User


def share(competition: Competition, team: Entrant, people: list[int]) -> None:
    """Everyone now knows what any of them sent, so whoever stays or leaves later carries all of it."""
    sent = list(pools.submissions_of(competition, people).values_list("pk", flat=True))
    charges = (Charge(user_id=person, submission_id=submission) for person in people for submission in sent)
    Charge.objects.bulk_create(charges, ignore_conflicts=True)
    graded_files.share(competition, people, team.ladder.leader_id)
    handed = competition.reports.filter(user__in=people).values(
        "sender_id", "file_name", "key", "size", "received_at", "was_late", "replaced_at"
    )
    Report.objects.bulk_create(
        (Report(competition=competition, user_id=person, **report) for report in handed for person in people),
        ignore_conflicts=True,
    )


def leave_behind(competition: Competition, user: User, staying: list[int]) -> None:
    """A slot that was granted to a whole team is one slot, and stays with the team."""
    shared = GrantHolder.objects.filter(
        grant=OuterRef("grant"), granted_to=OuterRef("granted_to"), user__in=staying
    )
    GrantHolder.objects.filter(Exists(shared), grant__competition=competition, user=user).delete()


def hand_on(competition: Competition, old: User, new: User) -> None:
    """Move what someone has been given, or has spent, to the same person's other account."""
    if not competition.extensions.filter(user=new).exists():
        competition.extensions.filter(user=old).update(user=new)
    spent = list(competition.late_days.filter(user__in=[old, new]).order_by("-days"))
    competition.late_days.filter(pk__in=[each.pk for each in spent[1:]]).delete()
    competition.late_days.filter(user=old).update(user=new)
    if not (competition.revealed_at or competition.marks.filter(user=new).exists()):
        competition.marks.filter(user=old).update(user=new)
    held = GrantHolder.objects.filter(grant__competition=competition)
    held.filter(user=old).exclude(grant__in=held.filter(user=new).values("grant")).update(user=new)
