"""Who has not started, and what awaits a decision. An assistant sees their sections, and nothing of the review desk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Func, IntegerField, OuterRef, QuerySet, Subquery

from leaderboard import wording
from leaderboard.domain.core import deadlines, phases
from leaderboard.domain.core.permissions import AnyViewer
from leaderboard.domain.core.phases import Phase
from leaderboard.domain.grading import published_grades
from leaderboard.domain.linking import case_queues
from leaderboard.domain.oversight import activity, downtime
from leaderboard.domain.people import team_invitations
from leaderboard.models import Competition, Downtime, Link, Participation, Student, Submission
from leaderboard.models.courses import ERASED


@dataclass(frozen=True)
class PendingDecision:
    code: str
    count: int
    text: str


@dataclass(frozen=True)
class Progress:
    competition: Competition
    viewer: AnyViewer  # one for a whole course looks their role up once
    counts: Mapping[str, int] = field(default_factory=dict)  # from `count_for_classes`, for `awaited`

    @property
    def phase(self) -> Phase:
        return phases.get_phase(self.competition)

    @property
    def deadline(self) -> datetime | None:
        return deadlines.get_class_deadline(self.competition)

    @property
    def is_running(self) -> bool:
        return self.phase in (Phase.OPEN, Phase.CLOSED)

    @cached_property
    def not_started(self) -> int | None:
        if not self.is_running:
            return None
        return (
            self.absent() if self.viewer.sections else activity.list_without_submissions(self.competition)
        ).count()

    def absent(self) -> QuerySet[Student]:
        """Those who have sent nothing, by address."""
        silent = self.viewer.students().filter(
            pk__in=activity.list_without_submissions(self.competition).values("student")
        )
        return silent.select_related("user").order_by("email") if self.is_running else silent.none()

    @cached_property
    def awaited(self) -> list[PendingDecision]:
        if self.phase is Phase.REVEALED:
            # Students who see a scale are told that their points will appear there.
            is_promised = self.viewer.is_organizer and self.competition.shows_points
            is_due = is_promised and not published_grades.get_published_at(self.competition)
            return [PendingDecision("grades", 1, "Grades not published")] if is_due else []
        found = [self._counted("on_hold", "submission", "on hold")]
        if self.viewer.is_organizer:
            cases = self.counts["links"] and len(
                case_queues.list_queue(self.competition, case_queues.Queue.MAIN)
            )
            loss = downtime.find_loss(self.competition) if self.counts["downtime"] else None
            lost = wording.duration(loss.most) if loss else ""
            found += [
                PendingDecision("downtime", int(bool(loss)), f"Site was down for {lost}"),
                PendingDecision("cases", cases, f"{wording.count(cases, 'case')} to review"),
                self._counted("replies", "message", "from students"),
                self._counted("merges", "merge", "to approve"),
                self._counted("erased", "account", "erased"),
                PendingDecision("draft", int(self.phase is Phase.DRAFT), "Not published"),
                PendingDecision("reveal", int(self.phase is Phase.CLOSED), "Results not revealed"),
            ]
        return [each for each in found if each.count]

    def _counted(self, code: str, noun: str, rest: str) -> PendingDecision:
        count = self.counts[code]
        if code == "on_hold" and self.viewer.sections:
            count = (
                _on_hold(self.competition)
                .filter(entrant__in=self.viewer.entrants_in(self.competition))
                .count()
            )
        return PendingDecision(code, count, f"{wording.count(count, noun)} {rest}")


def _on_hold(competition: Competition | OuterRef) -> QuerySet[Submission]:
    return Submission.objects.filter(competition=competition, status=Submission.Status.ON_HOLD)


def count_for_classes(competitions: Collection[Competition]) -> dict[int, dict[str, int]]:
    """By competition. In one query, since a home page shows many."""
    if not competitions:
        return {}
    each = OuterRef("pk")
    rows: dict[str, QuerySet[Any]] = {
        "on_hold": _on_hold(each),
        "downtime": Downtime.objects.filter(competition=each),
        "replies": case_queues.list_unread_replies(each),
        "merges": team_invitations.list_awaiting_approval(each),
        "erased": Participation.objects.current().filter(competition=each, student__email__endswith=ERASED),
        "links": Link.objects.filter(first__course=OuterRef("course")),
    }
    count = Func(template="COUNT(*)", output_field=IntegerField())
    counts = [Subquery(found.order_by().values(count=count)) for found in rows.values()]
    listed = Competition.objects.filter(pk__in=[competition.pk for competition in competitions])
    return {pk: dict(zip(rows, own, strict=True)) for pk, *own in listed.values_list("pk", *counts)}
