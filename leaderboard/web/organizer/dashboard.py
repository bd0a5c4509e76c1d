"""The staff's first page."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.linking import case_queues
from leaderboard.domain.oversight import activity
from leaderboard.domain.people import team_invitations
from leaderboard.domain.plans.competitions import plan_settings
from leaderboard.domain.setup import competitions, holdout_warnings
from leaderboard.domain.workflows import disk_warnings
from leaderboard.web import charts
from leaderboard.web.organizer.downtime import describe_offer
from leaderboard.web.posts import confirmations
from leaderboard.web.views import (
    WRITE,
    competition_view,
    get_public_url,
    redirect_to,
    render_page,
    report_outcome,
)


@competition_view(Action.ASSIST)
def dashboard(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    competition = viewer.competition
    daily = activity.count_by_day(competition)
    return render_page(
        request,
        viewer,
        "organizer/dashboard.html",
        cautions=holdout_warnings.list_warnings(competition, with_size=False, is_brief=True)
        if viewer.is_organizer
        else (),
        desk=case_queues.get_state(competition) if viewer.is_organizer else None,
        join_link=get_public_url(request) + reverse("join", args=[competition.slug, competition.join_code]),
        merges=team_invitations.list_awaiting_approval(competition) if viewer.is_organizer else (),
        downtime=describe_offer(viewer),
        disk_warning=disk_warnings.get_warning(),
        grants=competition.grants.filter(entrant=None, revoked_at=None),
        summary=activity.summarize(competition),
        chart=daily
        and charts.draw_bars(
            {f"{day.day} {day:%b}": number for day, number in daily.items()},
            x_title="Day",
            y_title="Submissions",
            description=f"Submissions on each of the last {len(daily)} days: {', '.join(map(str, daily.values()))}.",
        ),
    )


@competition_view(Action.ORGANIZE, WRITE)
def publish(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with report_outcome(request, "The competition is published."):
        confirmations.confirm(request, "Publish", plan_settings(viewer, {"is_draft": False}))
    return redirect_to(viewer, "dashboard")


@competition_view(Action.ORGANIZE, WRITE)
def replace_join_link(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with report_outcome(request, "The old join link no longer works. Students who have joined stay in."):
        change = competitions.plan_replace_join_link(viewer.competition, by=viewer.user)
        confirmations.confirm(request, "Replace the link", change)
    return redirect_to(viewer, "dashboard")
