"""Recording what an account signs in and uploads from."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from leaderboard.domain.core.request_origins import Client, hash_enclosing_networks, hash_value, parse_address
from leaderboard.models import BrowserCharge, ReviewQueueEntry, Signal, User
from leaderboard.models.compiled_queries import compiled

Kind = Signal.Kind

# Bounds the rows that a script adds by changing its headers.
MOST_OF_A_KIND = 200


@dataclass(frozen=True)
class UploadOrigin:
    """Where an upload counts as made."""

    browser: str = ""  # empty for an account that has never used one
    is_remote: bool = False  # by token, from a network that the account came to after that browser
    is_shared: bool = False  # with another account, which may be erased by now
    digests: frozenset[str] = frozenset()  # of the client itself


def record_client(user: User, client: Client, at: datetime) -> UploadOrigin:
    """Note the client. With nothing new, this is one query."""
    known = _of(user)
    seen = _signals(user, client, at)
    last_at = {signal.digest: signal.last_at for signal in known}
    if aged := [each.digest for each in seen if at - last_at.get(each.digest, at) > timedelta(days=1)]:
        user.signals.filter(digest__in=aged).update(last_at=at)
    kinds = [signal.kind for signal in known]
    if new := [
        each for each in seen if each.digest not in last_at and kinds.count(each.kind) < MOST_OF_A_KIND
    ]:
        with transaction.atomic():
            Signal.objects.bulk_create(new, ignore_conflicts=True)
            ReviewQueueEntry.objects.filter(student__user=user).update(has_changed=True)
        if any(each.kind == Kind.BROWSER for each in new):  # others may have used it
            known = _of(user)
    return _seat(known, seen)


def find_origin(user: User, client: Client, at: datetime) -> UploadOrigin:
    """As `record_client` answers, but nothing is noted."""
    return _seat(_of(user), _signals(user, client, at))


def _seat(known: list[Signal], seen: list[Signal]) -> UploadOrigin:
    """A token carries no cookie, so it stands for the account's latest browser: one of its own, if it has any."""
    digests = frozenset(each.digest for each in seen)
    browsers = [each for each in known if each.kind == Kind.BROWSER]
    if not browsers:
        return UploadOrigin()
    used = next((each for each in browsers if each.digest in digests), None)
    browser = used or max(browsers, key=lambda each: (not each.is_later, each.pk))  # type: ignore[attr-defined]
    at_home = {each.digest for each in known if each.first_at <= browser.first_at}
    is_remote = not used and any(each.kind == Kind.ADDRESS and each.digest not in at_home for each in seen)
    return UploadOrigin(browser.digest, is_remote, browser.is_shared, digests)  # type: ignore[attr-defined]


def queue_for_review(*student_ids: int) -> None:
    """Have the review look at these students again."""
    ReviewQueueEntry.objects.filter(student__in=student_ids).update(has_changed=True)


def list_with_order() -> QuerySet[Signal]:
    """Signals with `is_later`: whether it is a browser that another account on the site used first."""
    earlier = Signal.objects.filter(digest=OuterRef("digest"), pk__lt=OuterRef("pk"))
    return Signal.objects.annotate(is_later=Q(kind=Kind.BROWSER) & Q(Exists(earlier)))


@compiled
def _of(user: User) -> QuerySet[Signal]:
    others = Signal.objects.filter(digest=OuterRef("digest")).exclude(pk=OuterRef("pk"))
    erased = BrowserCharge.objects.filter(browser=OuterRef("digest"), forget_at__isnull=False)
    is_shared = Q(kind=Kind.BROWSER) & (Q(Exists(others)) | Q(Exists(erased)))
    return list_with_order().annotate(is_shared=is_shared).filter(user=user).defer("within").order_by("pk")


def _signals(user: User, client: Client, at: datetime) -> list[Signal]:
    common = {"user": user, "first_at": at, "last_at": at}
    found = [
        Signal(kind=kind, digest=hash_value(kind, value), **common)
        for kind, value in [
            (Kind.BROWSER, client.browser),
            (Kind.AGENT, client.agent),
            (Kind.PROGRAM, client.program),
        ]
        if value
    ]
    if address := parse_address(client.address):
        *wider, own = hash_enclosing_networks(address)
        found.append(Signal(kind=Kind.ADDRESS, digest=own, within=wider, **common))
    return found
