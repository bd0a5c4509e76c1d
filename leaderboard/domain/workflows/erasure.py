"""Erasing an account. It anonymizes: no submission, release or audit record goes."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import Q

from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks, pools
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.linking import cases, retention
from leaderboard.domain.lms import identities, launches
from leaderboard.domain.scoring import standings
from leaderboard.domain.workflows import blotting
from leaderboard.models import (
    Competition,
    Declaration,
    Entrant,
    Likeness,
    PointOverride,
    Reply,
    ReportMark,
    Subscription,
    TermOverride,
    Trace,
    User,
)
from leaderboard.storage import files


def obstacle(user: User) -> str:
    if user.is_owner:
        return "The site's owner cannot be erased."
    if user.staff_roles.filter(ended_at=None).exists():
        return (
            "You are on a competition's staff. Leave it first, so that it is not left without you unawares."
        )
    return ""


@transaction.atomic
def erase(user: User) -> None:
    if why := obstacle(user):
        raise conflict("not_erasable", why)
    joined = Competition.objects.filter(pk__in=user.memberships.current().values("competition"))
    competitions = list(joined.order_by("pk").select_for_update(no_key=True))
    nobody = f"erased-{user.pk}@erased.invalid"
    blotting.blot_out(user, nobody)
    for competition in competitions:
        _leave_anonymously(competition, user)
    user.trails.update(was_confirmed=accounts.is_confirmed(user), has_changed=True)
    retention.forget_mailboxes()
    retention.keep_only_what_is_spent(user)

    Declaration.objects.filter(address=user.email).delete()
    for issuer, subject in identities.subjects(user):
        launches.forget(issuer, subject)
    identities.forget(user)
    Reply.objects.filter(notice__user=user).delete()
    Trace.objects.filter(submission__sender=user).delete()
    Likeness.objects.filter(Q(first=user) | Q(second=user)).delete()
    for model in (Authenticator, EmailAddress, SocialAccount, Subscription):
        model.objects.filter(user=user).delete()
    _keep_points_set_by_hand(user)
    ReportMark.objects.filter(user=user).update(comment="")
    TermOverride.objects.filter(place__user=user).delete()
    # A dropped place is what keeps someone off the board, so it stays, emptied.
    for owned in (
        user.bulletins,
        user.signals,
        user.declarations,
        user.tokens,
        user.links,
        user.places.current(),
    ):
        owned.all().delete()
    user.places.update(
        email=nobody, name="", section="", team="", identifiers={}, extra_hours=0, extra_late_days=0
    )
    user.submissions.update(file_name="submission.csv", message="")
    user.notices.update(needs_mail=False)
    user.email, user.name, user.last_login = nobody, "", None
    user.is_active = user.can_organize = False
    user.set_unusable_password()
    user.save()
    audit.record(None, None, "erase", f"An account was erased at its own request, and is now {nobody}.")


def _keep_points_set_by_hand(user: User) -> None:
    """They outlive the place that they hung on, with the account that held it in their competition."""
    for given in PointOverride.objects.filter(place__user=user, place__dropped_at=None):
        seat = given.competition.roster.filter(place=given.place_id)
        given.place, given.user_id = None, seat.values_list("user", flat=True).first() or user.pk
        given.competition.overrides.filter(user=given.user_id).delete()
        given.save(update_fields=["place", "user"])


def _leave_anonymously(competition: Competition, user: User) -> None:
    """What is shared with teammates stays theirs."""
    entrant = locks.pool_of(competition, user)
    for link in cases.links_of(competition, [user.pk]):
        link.browser, link.findings = "", [finding | {"browser": ""} for finding in link.findings]
        link.save(update_fields=["browser", "findings"])
    # The names that they had alone, before joining a team, go too.
    for former in competition.entrants.filter(memberships__user=user, merged_into__isnull=False):
        if not former.memberships.exclude(user=user).exists():
            _unname(former)
    if pools.members(entrant) != [user.pk]:
        return
    _unname(entrant)
    standings.rename(entrant.ladder)
    own = competition.reports.filter(user=user)
    keys = set(own.values_list("key", flat=True))
    own.delete()
    keys -= set(
        competition.reports.filter(key__in=keys).values_list("key", flat=True)
    )  # a former teammate's too
    transaction.on_commit(lambda: files.delete(*keys))


def _unname(entrant: Entrant) -> None:
    name = f"Entrant {entrant.pk}"
    others = Entrant.objects.filter(competition=entrant.competition_id).exclude(pk=entrant.pk)
    while others.filter(name__iexact=name).exists():
        name += "'"
    Entrant.objects.filter(pk=entrant.pk).update(name=name)
