"""Accounts that are certainly one person's, and wait for an organizer to pool them. Meanwhile they share a quota."""

from collections.abc import Collection

from django.db.models import QuerySet

from leaderboard.domain.core.grouping import groups
from leaderboard.domain.linking import cases, identities
from leaderboard.models import Competition, Link, Participation
from leaderboard.models.compiled import compiled


def of(competition: Competition, student_id: int) -> list[int]:
    """Everyone in the other pools that such links tie to this account's. Almost always one query, and nobody."""
    if not (links := _waiting(competition)):
        return []
    # An organizer may have pooled two people, who are never held for each other.
    verified = identities.verified(competition, cases.accounts_in(links))
    links = [
        each for each in links if each.ground != Link.Ground.COURSE or not verified.issuperset(each.pair)
    ]
    ladder_of = cases.ladders_of(competition, {student_id, *cases.accounts_in(links)})
    group_of = groups((ladder_of[link.first_id], ladder_of[link.second_id]) for link in links)
    own = ladder_of.get(student_id)
    if own is None or own not in group_of:
        return []
    others = [ladder for ladder, group in group_of.items() if group == group_of[own] and ladder != own]
    members = Participation.objects.entered().filter(entrant__ladder__in=others).order_by("pk")
    return list(members.values_list("student", flat=True))


def among(competition: Competition, student_ids: Collection[int]) -> set[int]:
    """Those who have any."""
    return (
        {student for student in student_ids if of(competition, student)} if _waiting(competition) else set()
    )


@compiled
def _waiting(competition: Competition) -> QuerySet[Link]:
    return Link.objects.filter(competition=competition, state=Link.State.OPEN, ground__in=Link.CERTAIN)
