"""The one way to make a staff change: plan it by reading, show its effects, confirm, and apply it whole."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import transaction

from leaderboard import wording

Result = TypeVar("Result")

MOST_NAMED = 5


@dataclass(frozen=True)
class Change(Generic[Result]):
    """A plan, as a function named `plan_…` returns it. Planning writes nothing and takes no lock.

    Every door shows the same `effects`: sentences that name who gains or loses what. Planning raises the refusals
    that it can foresee, so that a dry run has them too. `work` takes its locks, checks again what it rests on, and
    puts itself on record.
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


class FileChange(Change[Result]):
    """Its work searches or scores whole files, which no lock should wait for, so it opens its transactions itself."""

    def apply(self) -> Result:
        return self.work()


def describe_students(sentence: str, details: Mapping[str, str]) -> list[str]:
    """The sentence with a count of students in its `{}`, followed by the first of them; or nothing, for nobody.

    `details` holds, by address, what to add in brackets, if anything.
    """
    named = [f"{who} ({details[who]})" if details[who] else who for who in sorted(details)]
    counted = sentence.replace("{}", wording.count(len(named), "student"), 1)
    return [f"{counted}: {wording.first_few(named, MOST_NAMED)}."] if named else []


def describe_gains_and_losses(
    what: str, before: Mapping[str, float], after: Mapping[str, float]
) -> list[str]:
    """Who gains or loses something that is counted, such as "points". Both are by address."""
    falls, rises, firsts = (dict[str, str]() for _ in range(3))
    for who in before.keys() | after.keys():
        was, now = before.get(who), after.get(who)
        if was is None:
            firsts[who] = f"{now:g}"
        elif now is None:
            falls[who] = f"{was:g} to blank"
        elif now != was:
            (falls if now < was else rises)[who] = f"{was:g} to {now:g}"
    return [
        *describe_students(f"The {what} of {{}} go down", falls),
        *describe_students(f"The {what} of {{}} go up", rises),
        *describe_students(f"This gives {what} to {{}} who had none", firsts),
    ]
