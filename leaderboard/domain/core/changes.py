"""The one way to make a staff change: plan it by reading, show its effects, confirm, and apply it whole."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import transaction

Result = TypeVar("Result")


@dataclass(frozen=True)
class Change(Generic[Result]):
    """A plan, as a function named `plan_…` returns it. Planning writes nothing and takes no lock.

    Every door shows the same `effects`: sentences that name who gains or loses what. `work` takes its locks, checks
    again what it rests on, and puts itself on record.
    """

    effects: Sequence[str]
    work: Callable[[], Result]
    details: object = None  # whatever else an agreement must cover, where the effects only count it

    @property
    def digest(self) -> str:
        """What someone who has seen the plan sends back, so that what is done is what was shown."""
        return hashlib.sha256(repr((list(self.effects), self.details)).encode()).hexdigest()[:32]

    def apply(self) -> Result:
        with transaction.atomic():
            return self.work()
