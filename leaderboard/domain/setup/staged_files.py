"""Keeping an organizer's file while they look at a preview of it. A person has one for each purpose."""

from dataclasses import dataclass
from typing import IO

from leaderboard import wording
from leaderboard.domain.scoring import holdout_labels
from leaderboard.models import User
from leaderboard.models.sealed import StagedFile


@dataclass(frozen=True, repr=False)
class Staged:
    id: int  # a form sends it back, to be sure that it confirms the file that it previewed
    name: str
    data: bytes
    key: str


def keep(user: User, purpose: str, name: str, data: bytes | IO[bytes]) -> int:
    discard(user, purpose)
    key = holdout_labels.store.put("staged", data)
    return StagedFile.objects.create(user=user, purpose=purpose, name=wording.one_line(name, 200), key=key).pk


def fetch(user: User, purpose: str, staged_id: int) -> Staged | None:
    staged = StagedFile.objects.filter(user=user, purpose=purpose, pk=staged_id).first()
    try:
        return (
            Staged(staged.pk, staged.name, holdout_labels.store.get(staged.key), staged.key)
            if staged
            else None
        )
    except FileNotFoundError:  # another request has just confirmed it
        return None


def discard(user: User, purpose: str) -> None:
    for staged in StagedFile.objects.filter(user=user, purpose=purpose):
        staged.delete()
        holdout_labels.store.delete(staged.key)
