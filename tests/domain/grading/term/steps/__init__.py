"""A step acts on the site, checks its answer, and has the model do the same."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

STEPS = {}


@dataclass(frozen=True)
class Step:
    take: Callable  # given the term and a person, it returns an outcome or a `Did`
    weight: float
    who: Callable  # given the same, whether it can be taken
    about: Callable | None  # given the same, whom it changes; None for a change to the whole class
    exceptions: tuple  # to "a change to one student alters no other's"
    undo_exceptions: tuple


class Did(NamedTuple):
    outcome: str = "done"
    also: Collection = ()  # further people whom it has changed
    undo: Callable | None = None


def step(weight, who, about, *exceptions, undo_exceptions=()):
    def register(take):
        STEPS[take.__name__] = Step(take, weight, who, about, exceptions, undo_exceptions)
        return take

    return register


# Who can take a step, or have it taken for them.


def anyone(term, person):
    return True


def entered(term, person):
    return person.has_entered and not person.is_dropped


def signed_in(term, person):
    return entered(term, person) and has_account(term, person)


def has_account(term, person):
    return term.accounts[person] and term.accounts[person].is_active


def listed(term, person):
    return person.is_listed


# Whom it is about.


def the_person(term, person):
    return [person]


def the_team(term, person):
    return term.model.team(person).members


def nobody(term, person):
    return []


THE_CLASS = None
