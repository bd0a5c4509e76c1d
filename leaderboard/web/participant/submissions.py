"""A participant's own submissions."""

from itertools import accumulate

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.ending import revealed
from leaderboard.domain.scoring import notes, public_facts
from leaderboard.models import Submission
from leaderboard.models.submissions import behind_a_hold
from leaderboard.web.participant import class_scores, ladder_charts
from leaderboard.web.participant.situation import situation
from leaderboard.web.transfers import submitted_file
from leaderboard.web.views import WRITE, competition_view, go, one, page, paged, reporting, signed_in


@competition_view(Action.TAKE_PART)
def mine(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    own = _own(viewer)
    scored = own.filter(status=Submission.Status.SCORED).order_by("scored_at", "pk")
    releases = [score for score in scored.values_list("released_score", flat=True) if score is not None]
    now = situation(viewer)
    return page(
        request,
        viewer,
        "participant/submissions.html",
        situation=now,
        in_class=now and now.place and class_scores.compared(viewer.competition, now.place.row.score),
        exact_chart=viewer.competition.revealed_at and _exact_chart(viewer, own),
        rows=paged(request, own.order_by("-pk")),
        chart=releases and ladder_charts.own(viewer.competition, _as_one_ladder(viewer, releases)),
    )


@competition_view(Action.TAKE_PART)
def detail(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    submission = one(_own(viewer), pk)
    competition = viewer.competition
    return page(
        request,
        viewer,
        "participant/submission.html",
        submission=submission,
        situation=situation(viewer),
        further=revealed.further_metrics(competition, submission) if competition.revealed_at else {},
    )


@competition_view(Action.TAKE_PART, WRITE)
def edit_note(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    submission = one(_own(viewer), pk)
    with reporting(request, "The note is saved."):
        notes.edit_note(submission, request.POST.get("message", ""), by=signed_in(request))
    return go(viewer, "submission", pk)


@competition_view(Action.TAKE_PART)
def status(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    submission = one(_own(viewer).annotate(waits_behind_a_hold=behind_a_hold()), pk)  # type: ignore[no-redef]
    is_waiting = submission.status == Submission.Status.QUEUED
    shown = None if is_waiting else situation(viewer)
    return page(request, viewer, "participant/_live.html", submission=submission, situation=shown)


@competition_view(Action.TAKE_PART)
def file(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    return submitted_file(one(_own(viewer), pk))


def _exact_chart(viewer: Viewer, own: QuerySet[Submission]) -> SafeString | None:
    scores = revealed.scores(viewer.competition, list(own.values_list("pk", flat=True)))
    return ladder_charts.exact(viewer.competition, [scores[pk] for pk in sorted(scores)])


def _as_one_ladder(viewer: Viewer, releases: list[float]) -> list[float]:
    """Releases from before a merge or a pooling come from several ladders. The line ends where the board does."""
    assert viewer.entrant is not None
    better, worse = (
        (max, min) if public_facts.metric_type(viewer.competition).higher_is_better else (min, max)
    )
    now = viewer.entrant.ladder.release
    return [*(worse(best, now) for best in accumulate(releases[:-1], better)), now]


def _own(viewer: Viewer) -> QuerySet[Submission]:
    return viewer.own_submissions().select_related("competition")
