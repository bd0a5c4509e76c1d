"""The interface of a kind of evidence."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from .classroom import Classroom


@dataclass(frozen=True)
class Finding:
    """What one kind of evidence says of two accounts."""

    kind: str
    weight: float  # negative if it speaks for two people
    sentence: str  # what was found, and how common that is
    is_strong: bool = False  # opens a case by itself, and rests on no prediction
    browser: str = ""  # the hash, so that an organizer can mark it as a lab machine


KINDS: dict[str, "Evidence"] = {}


class Evidence(ABC):
    kind: ClassVar[str]
    title: ClassVar[str]
    innocent: ClassVar[str]  # how honest people come to match
    is_copyable: ClassVar[bool]  # whether a classmate could produce a match without the other's help
    is_costly: ClassVar[bool] = False  # whether a finding takes a pass over every upload
    worth: ClassVar[float] = 1.0  # of a bit of rarity

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls()

    @abstractmethod
    def leads(self, room: Classroom, account: int) -> Mapping[int, float]:
        """The accounts that match, each with a weight that `find` will not exceed; infinite if it is strong."""

    def find_each(self, room: Classroom, account: int, others: Sequence[int]) -> list[Finding | None]:
        """A kind whose pairs have work in common overrides this, and any other `find`."""
        return [self.find(room, account, other) for other in others]

    def find(self, room: Classroom, account: int, other: int) -> Finding | None:
        raise NotImplementedError

    def weight(self, room: Classroom, crowd: float) -> float:
        """The rarity in bits of something that `crowd` accounts share, times its worth."""
        return self.worth * max(0.0, math.log2(room.size / max(2, crowd)))
