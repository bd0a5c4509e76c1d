"""Closing, a look at the final standings, and the reveal."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django_htmx.http import HttpResponseClientRefresh

from leaderboard.domain.core import participation
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.grading.step1_choose_files import hand_in_archive
from leaderboard.domain.grading.step2_rank import closing, exact_scores, results
from leaderboard.domain.plans.competitions import plan_close, plan_reopen, plan_reveal
from leaderboard.domain.scoring import organizer_access, public_facts, standings
from leaderboard.web.file_transfers import stream_attachment
from leaderboard.web.posts import confirmations
from leaderboard.web.views import WRITE, competition_view, get_user, redirect_to, render_page, report_outcome


@competition_view(Action.ORGANIZE)
def show(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    blockers = [] if competition.revealed_at else closing.list_blockers(competition)
    is_settling = bool(blockers) and all(blocker.is_brief for blocker in blockers)
    if request.headers.get("HX-Request"):  # the page asks whether its wait is over
        return HttpResponse() if is_settling else HttpResponseClientRefresh()
    may_look = organizer_access.can_see_private_scores(competition, get_user(request))
    return render_page(
        request,
        viewer,
        "organizer/results.html",
        holdout=public_facts.get_holdout(competition),
        blockers=blockers,
        is_settling=is_settling,
        can_reopen=closing.can_reopen(competition),
        hand_in_count=competition.hand_ins.filter(replaced_at=None).values("key").distinct().count(),
        may_look=may_look,
        **(_standings(request, viewer) if may_look else {}),
    )


def _standings(request: HttpRequest, viewer: Viewer) -> dict[str, Any]:
    competition = viewer.competition
    ordered = results.get_results(competition)
    pages = Paginator(range(len(ordered)), standings.PAGE_SIZE).get_page(request.GET.get("page"))
    grouped = ordered if competition.revealed_at else results.find_ties(competition, ordered)
    ordered = grouped or ordered
    shown = [ordered[position] for position in pages]
    people = participation.load_students(person for row in shown for person in row.people)
    return {
        "rows": pages,
        "awaits_ties": grouped is None,
        "table": results.ResultsPage(shown, results.find_shared_groups(row.level_with for row in ordered)),
        "names": {row.entrant_id: ", ".join(str(people[each]) for each in row.people) for row in shown},
        "references": exact_scores.list_references(competition),
    }


@competition_view(Action.ORGANIZE, WRITE)
def open_private_scores(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    organizer_access.open_private_scores(viewer.competition, by=get_user(request))
    return redirect_to(viewer, "grades" if "grades" in request.POST else "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def close(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with report_outcome(request, "Closed. Students see no final results until you reveal them."):
        confirmations.confirm(request, "Close it now", plan_close(viewer))
    return redirect_to(viewer, "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def reopen(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with report_outcome(request, "The competition is no longer closed."):
        confirmations.confirm(request, "Reopen", plan_reopen(viewer))
    return redirect_to(viewer, "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def reveal(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with report_outcome(request, "Revealed. Students now see the final results and their exact scores."):
        if "final" not in request.POST:
            raise Refusal("unconfirmed", "Tick the box to confirm that a reveal cannot be undone.")
        confirmations.confirm(request, "Reveal the results", plan_reveal(viewer))
    return redirect_to(viewer, "manage_results")


@competition_view(Action.ORGANIZE, WRITE)
def download_reports(request: HttpRequest, viewer: Viewer) -> StreamingHttpResponse:
    competition = viewer.competition
    return stream_attachment(
        hand_in_archive.stream_zip(competition, by=viewer.user), f"{competition.slug}-hand-ins.zip"
    )
