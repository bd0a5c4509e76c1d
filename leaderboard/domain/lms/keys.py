"""The key with which the site signs for an LMS. It is a row, so both modes share it and backups hold it."""

from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from typing import Any

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pylti1p3.dynamic_registration import generate_key_pair
from pylti1p3.registration import Registration

from leaderboard.domain.core import audit
from leaderboard.models import LmsKey, User

BITS = 2048
# Nothing that the site signs is valid for more than ten minutes.
OVERLAP = timedelta(hours=1)


def get_current_key() -> LmsKey | None:
    return LmsKey.objects.filter(retired_at=None).order_by("-pk").first()


def get_or_create_key() -> LmsKey:
    if key := get_current_key():
        return key
    private, public = generate_key_pair(BITS)
    return LmsKey.objects.create(private=private, public=public)


@lru_cache(maxsize=1)
def load_private_key(pem: str) -> Any:
    """Loading checks the key, which takes fifty times as long as signing with it."""
    return load_pem_private_key(pem.encode(), password=None)


def list_public_keys() -> list[Mapping[str, Any]]:
    valid = Q(retired_at=None) | Q(retired_at__gt=timezone.now() - OVERLAP)
    return [Registration.get_jwk(key.public) for key in LmsKey.objects.filter(valid).order_by("-pk")]


@transaction.atomic
def rotate_key(*, by: User | None) -> None:
    LmsKey.objects.filter(retired_at=None).update(retired_at=timezone.now(), private="")
    get_or_create_key()
    audit.record(None, by, "rotate_lms_key", "Replaced the key with which the site signs for an LMS.")
