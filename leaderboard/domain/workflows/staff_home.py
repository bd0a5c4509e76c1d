"""Who has not started, and what awaits a decision. An assistant sees their sections, and nothing of the review desk."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core import deadlines
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.core.phases import Phase
from leaderboard.domain.grading import publishing
from leaderboard.domain.linking import desk
from leaderboard.domain.oversight import activity
from leaderboard.domain.people import merge_offers
from leaderboard.models import Competition, Student, Submission
from leaderboard.models.courses import ERASED


@dataclass(frozen=True)
class Awaited:
    code: str
    count: int
    text: str


@dataclass(frozen=True)
class Absent:
    name: str
    email: str


@dataclass(frozen=True)
class Progress:
    viewer: Viewer

    @property
    def competition(self) -> Competition:
        return self.viewer.competition

    @property
    def phase(self) -> Phase:
        return self.viewer.phase

    @property
    def deadline(self) -> datetime | None:
        return deadlines.of_class(self.competition)

    @property
    def is_running(self) -> bool:
        return self.phase in (Phase.OPEN, Phase.CLOSED)

    @cached_property
    def not_started(self) -> int | None:
        return self._absent().count() if self.is_running else None

    def absent(self, most: int | None = None) -> list[Absent]:
        """Those who have sent nothing, by address."""
        if not self.is_running:
            return []
        return [
            Absent(each.full_name, each.email)
            for each in self._absent().select_related("user").order_by("email")[:most]
        ]

    def _absent(self) -> QuerySet[Student]:
        return self.viewer.students().filter(pk__in=activity.silent(self.competition).values("student"))

    @cached_property
    def awaited(self) -> list[Awaited]:
        if self.phase is not Phase.REVEALED:
            return [each for each in self._awaited() if each.count]
        # Students who see a scale are told that their points will appear there.
        is_promised = self.viewer.is_organizer and self.competition.shows_points
        if is_promised and not publishing.published_at(self.competition):
            return [Awaited("grades", 1, "Grades not published")]
        return []

    def _awaited(self) -> Iterator[Awaited]:
        competition, theirs = self.competition, self.viewer.entrants()
        held = competition.submissions.filter(status=Submission.Status.ON_HOLD, entrant__in=theirs).count()
        yield Awaited("on_hold", held, f"{wording.count(held, 'upload')} on hold")
        if not self.viewer.is_organizer:
            return
        cases = len(desk.queue(competition, desk.Queue.MAIN))
        yield Awaited("cases", cases, f"{wording.count(cases, 'case')} to review")
        replies = desk.unread_replies(competition).count()
        yield Awaited("replies", replies, f"{wording.count(replies, 'message')} from students")
        merges = merge_offers.awaiting_approval(competition).count()
        yield Awaited("merges", merges, f"{wording.count(merges, 'merge')} to approve")
        erased = competition.participations.current().filter(student__email__endswith=ERASED).count()
        yield Awaited("erased", erased, f"{wording.count(erased, 'account')} erased")
        yield Awaited("draft", int(self.phase is Phase.DRAFT), "Not published")
        yield Awaited("reveal", int(self.phase is Phase.CLOSED), "Results not revealed")
