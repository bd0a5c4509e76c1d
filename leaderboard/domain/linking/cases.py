"""Links between two accounts, and the cases that they form. The caller holds the competition's lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Q, QuerySet

from leaderboard.domain.core.grouping import groups
from leaderboard.domain.linking import identities
from leaderboard.domain.linking.evidence import Finding, Weighing, is_enough_to_reopen, total
from leaderboard.models import Case, Competition, Link, Participation

State = Link.State
Ground = Link.Ground


def links_of(competition: Competition, student_ids: Collection[int]) -> QuerySet[Link]:
    return Link.objects.filter(Q(first__in=student_ids) | Q(second__in=student_ids), competition=competition)


def accounts_in(links: Iterable[Link]) -> set[int]:
    return {account for link in links for account in link.pair}


def findings(link: Link) -> list[Finding]:
    return [Finding(**each) for each in link.findings]


def weight(link: Link) -> float:
    return total(findings(link))


def strength(link: Link) -> Case.Strength:
    if link.ground in Link.CERTAIN:
        return Case.Strength.CERTAIN
    if link.ground == Ground.HOLD or any(finding.is_strong for finding in findings(link)):
        return Case.Strength.STRONG
    return Case.Strength.SUGGESTIVE


def kinds(link: Link) -> set[str]:
    """What a dismissal of this link covers. A shared browser is one kind, with or without a hold."""
    found = {finding.kind for finding in findings(link)}
    if link.ground == Ground.MAILBOX:
        found.add("alias")
    return found | {_kind(link.ground)} if link.ground else found


def establish(competition: Competition, one: int, other: int, ground: Ground, *, browser: str = "") -> Link:
    """Link two accounts on this ground, unless that very ground was dismissed. Follow with `regroup`."""
    first, second = sorted((one, other))
    link, _ = Link.objects.get_or_create(competition=competition, first_id=first, second_id=second)
    is_closed = link.state == State.DISMISSED or ground in Link.CERTAIN
    if is_closed and ground != Ground.BY_HAND and _kind(ground) in link.dismissed_kinds:
        return link
    _open(link)
    if link.ground not in Link.CERTAIN and (link.ground, ground) != (Ground.HOLD, Ground.BY_HAND):
        link.ground, link.browser = ground, browser or link.browser
    link.save()
    return link


def _open(link: Link) -> None:
    """A certain ground that was dismissed does not come back with the link, or it would pool the two unasked."""
    if link.has_dismissed_ground:
        link.ground = ""
    link.state = State.OPEN


def file(competition: Competition, account: int, weighing: Weighing, *, skip: set[int]) -> None:
    """Store what was found between `account` and others. A link that nothing supports any more is withdrawn."""
    links = links_of(competition, [account])
    known = {sum(link.pair) - account: link for link in links}
    decided = set(links.filter(decisions__isnull=False).values_list("pk", flat=True))
    for other in (weighing.found.keys() & (weighing.enough | known.keys())) - skip:
        first, second = sorted((account, other))
        link = known.get(other) or Link(competition=competition, first_id=first, second_id=second)
        if other in weighing.enough or link.ground or link.pk in decided:
            _update(link, weighing.found[other], is_enough=other in weighing.enough)
        else:
            link.delete()


def _update(link: Link, found: list[Finding], *, is_enough: bool) -> None:
    if findings(link) == found:
        return
    link.findings = [vars(finding) for finding in found]
    if link.state == State.DISMISSED and is_enough and is_enough_to_reopen(found, link.dismissed_kinds):
        _open(link)
    link.save()


def ladders_of(competition: Competition, student_ids: Collection[int]) -> dict[int, int]:
    members = Participation.objects.entered().filter(competition=competition, student__in=student_ids)
    return dict(members.values_list("student", "entrant__ladder"))


def regroup(competition: Competition, student_ids: Collection[int]) -> None:
    """Bring the cases of these accounts in line with their links. A case keeps its number where it can."""
    # A new link may lead into another case, which is then part of this one.
    own = links_of(competition, accounts_in(links_of(competition, student_ids).only("first", "second")))
    links = list(Link.objects.filter(Q(pk__in=own) | Q(case__in=own.values("case"))).order_by("pk"))
    verified = identities.verified(competition, accounts_in(links))
    free = Case.objects.in_bulk({link.case_id for link in links if link.case_id})
    quiet = {link.pk for link in links if _is_quiet(link, verified)}
    for is_quiet in (False, True):
        for group in _connected([link for link in links if (link.pk in quiet) == is_quiet]):
            number = min(
                (link.case_id for link in group if link.case_id and link.case_id in free), default=None
            )
            _sum_up(free.pop(number) if number else Case(competition=competition), group, is_quiet)
    competition.cases.filter(links=None).delete()


def _is_quiet(link: Link, verified: set[int]) -> bool:
    return verified.issuperset(link.pair) and link.ground not in (*Link.CERTAIN, Ground.BY_HAND)


def _sum_up(case: Case, links: list[Link], is_quiet: bool) -> None:
    undecided = [link for link in links if link.state == State.OPEN]
    case.is_open, case.is_quiet = bool(undecided), is_quiet
    case.strength = max(map(strength, undecided or links))
    case.weight = max(map(weight, undecided or links))
    case.save()
    Link.objects.filter(pk__in=[link.pk for link in links if link.case_id != case.pk]).update(case=case)


def _connected(links: list[Link]) -> list[list[Link]]:
    group_of = groups(link.pair for link in links)
    found = defaultdict(list)
    for link in links:
        found[group_of[link.first_id]].append(link)
    return list(found.values())


def _kind(ground: str) -> str:
    return "browser" if ground == Ground.HOLD else str(ground)
