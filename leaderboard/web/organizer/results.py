"""Closing, a look at the final standings, and the reveal."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django_htmx.http import HttpResponseClientRefresh

from leaderboard.domain.core import participation
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.ending import closing, exact_scores, hand_in_archive, results
from leaderboard.domain.plans.competitions import plan_close, plan_reopen, plan_reveal
from leaderboard.domain.scoring import public_facts, standings, unsealing
from leaderboard.web.posts import questions
from leaderboard.web.transfers import attachment_in_pieces
from leaderboard.web.views import WRITE, competition_view, go, page, reporting, signed_in


@competition_view(Action.ORGANIZE)
def show(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    blockers = [] if competition.revealed_at else closing.blockers(competition)
    is_settling = bool(blockers) and all(blocker.is_brief for blocker in blockers)
    if request.headers.get("HX-Request"):  # the page asks whether its wait is over
        return HttpResponse() if is_settling else HttpResponseClientRefresh()
    may_look = unsealing.sees_private_scores(competition, signed_in(request))
    return page(
        request,
        viewer,
        "organizer/results.html",
        holdout=public_facts.holdout(competition),
        blockers=blockers,
        is_settling=is_settling,
        can_reopen=closing.can_reopen(competition),
        hand_in_count=competition.hand_ins.filter(replaced_at=None).values("key").distinct().count(),
        may_look=may_look,
        **(_standings(request, viewer) if may_look else {}),
    )


def _standings(request: HttpRequest, viewer: Viewer) -> dict[str, Any]:
    competition = viewer.competition
    ordered = results.final(competition)
    pages = Paginator(range(len(ordered)), standings.PAGE_SIZE).get_page(request.GET.get("page"))
    if not competition.revealed_at:
        ordered = results.grouped(competition, ordered[: pages.end_index() + 1])
    shown = [ordered[position] for position in pages]
    people = participation.students_by_id(person for row in shown for person in row.people)
    return {
        "rows": pages,
        "table": results.Table(shown, results.shared_groups(row.level_with for row in ordered)),
        "names": {row.entrant_id: ", ".join(str(people[each]) for each in row.people) for row in shown},
        "references": exact_scores.references(competition),
    }


@competition_view(Action.ORGANIZE, WRITE)
def look(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    unsealing.open_private_scores(viewer.competition, by=signed_in(request))
    return go(viewer, "grades" if "grades" in request.POST else "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def close(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "Closed. Students see no result until you reveal."):
        questions.confirm(request, "Close it now", plan_close(viewer))
    return go(viewer, "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def reopen(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "It is no longer closed."):
        questions.confirm(request, "Reopen", plan_reopen(viewer))
    return go(viewer, "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def reveal(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "Revealed. Students now see the final standings and their exact scores."):
        if "final" not in request.POST:
            raise Refusal("unconfirmed", "Tick the box to confirm that a reveal cannot be undone.")
        questions.confirm(request, "Reveal the results", plan_reveal(viewer))
    return go(viewer, "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def download_reports(request: HttpRequest, viewer: Viewer) -> StreamingHttpResponse:
    competition = viewer.competition
    return attachment_in_pieces(
        hand_in_archive.stream(competition, by=viewer.user), f"{competition.slug}-hand-ins.zip"
    )
