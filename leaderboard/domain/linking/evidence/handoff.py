"""One account starts, or first appears, soon after another runs out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .base import Evidence, Finding
from .classroom import Classroom
from .timing import LATEST_PERIODS, Moments, format_duration

LONGEST_GAP = 24 * 3600.0  # in seconds
MOST_NEXT = 30  # further back in a queue of starters, nothing is rare
MOST_CHANCES = 4


class _Sequel(NamedTuple):
    crowd: int  # the one that ran out, and all who came about then
    gap: float


class HandOff(Evidence):
    kind = "handoff"
    title = "Taking turns"
    innocent = "Friends work side by side, and everyone submits just before the deadline."
    is_copyable = True  # the board shows when a count of submissions goes up
    worth = 1.4

    def leads(self, room: Classroom, account: int) -> Mapping[int, float]:
        found = _sequels(room, account, room.timetable.starts)
        return {other: self._total(room, account, other, each) for other, each in found.items()}

    def find_each(self, room: Classroom, account: int, others: Sequence[int]) -> list[Finding | None]:
        found = _sequels(room, account, room.timetable.starts)
        return [
            self._finding(room, account, other, found[other]) if other in found else None for other in others
        ]

    def _finding(self, room: Classroom, account: int, other: int, found: list[_Sequel]) -> Finding:
        crowd, gap = min(found)
        times = "Once" if len(found) == 1 else f"{len(found)} times"
        sentence = (
            f"{times}, one account began to submit within a day after the other had reached the limit. "
            f"The most unusual start came {format_duration(gap)} later. At about that time, "
            f"{crowd - 1:,} of {room.size:,} accounts began."
        )
        return Finding(self.kind, self._total(room, account, other, found), sentence)

    def _total(self, room: Classroom, account: int, other: int, found: list[_Sequel]) -> float:
        """Each repeat adds half as much as the last. A long term offers many chances, so several make one."""
        periods = min(LATEST_PERIODS, *(len(room.timetable.starts.of[each]) for each in (account, other)))
        at_once = max(1.0, periods / MOST_CHANCES)
        return sum(
            self.weight(room, crowd) / at_once / 2 ** (place // at_once)
            for place, (crowd, _) in enumerate(sorted(found))
        )


class Arrival(Evidence):
    kind = "arrival"
    title = "Time of sign-up"
    innocent = "People sign up late, often when a friend shows them the site."
    is_copyable = True
    worth = 0.5

    def leads(self, room: Classroom, account: int) -> Mapping[int, float]:
        found = _sequels(room, account, room.timetable.arrivals)
        return {other: self.weight(room, min(each).crowd) for other, each in found.items()}

    def find_each(self, room: Classroom, account: int, others: Sequence[int]) -> list[Finding | None]:
        found = _sequels(room, account, room.timetable.arrivals)
        return [self._finding(room, min(found[other])) if other in found else None for other in others]

    def _finding(self, room: Classroom, sequel: _Sequel) -> Finding:
        sentence = (
            f"One account signed up {format_duration(sequel.gap)} after the other had reached the limit. "
            f"{sequel.crowd - 1:,} of {room.size:,} accounts signed up at about that time."
        )
        return Finding(self.kind, self.weight(room, sequel.crowd), sentence)


def _sequels(room: Classroom, account: int, moments: Moments) -> dict[int, list[_Sequel]]:
    """By the other account: the moments of either that came while the other one had no slot left."""
    found = defaultdict(list)
    for other, end, moment in _after_an_end(room, account, moments):
        if other != account:
            gap = moment - end
            found[other].append(_Sequel(1 + moments.count(end - gap, moment + gap), gap))
    return dict(found)


def _after_an_end(room: Classroom, account: int, moments: Moments) -> Iterator[tuple[int, float, float]]:
    ends, period = room.timetable.ends, room.timetable.period
    for end in ends.of[account][-LATEST_PERIODS:]:
        for moment, other in moments.between(end, min(end + LONGEST_GAP, period(end)[1]))[:MOST_NEXT]:
            yield other, end, moment
    for moment in moments.of[account][-LATEST_PERIODS:]:
        for end, other in ends.between(max(moment - LONGEST_GAP, period(moment)[0]), moment)[-MOST_NEXT:]:
            yield other, end, moment
