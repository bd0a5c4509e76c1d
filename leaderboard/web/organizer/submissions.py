"""Everyone's submissions. Assistants see what was released; organizers see exact scores too."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.scoring import organizer_access
from leaderboard.models import Submission
from leaderboard.models.submissions import is_behind_hold
from leaderboard.web.file_transfers import send_submission_file
from leaderboard.web.posts import confirmations
from leaderboard.web.views import (
    WRITE,
    competition_view,
    get_or_404,
    get_user,
    paginate,
    redirect_to,
    render_page,
    report_outcome,
)

OUTCOMES = {
    "climbed": Q(climbed=True),
    "stayed": Q(climbed=False),
    **{status.value: Q(status=status) for status in Submission.Status if status != Submission.Status.SCORED},
    "refunded": Q(refunded_at__isnull=False),
}
_LABELS = {"climbed": "Improved", "stayed": "Did not improve", "unscored": "For grading only"}


class FilterForm(forms.Form):
    q = forms.CharField(label="Name or e-mail address", required=False)
    outcome = forms.ChoiceField(
        label="Result",
        required=False,
        choices=[
            ("", "Any"),
            *((name, _LABELS.get(name, name.replace("_", " ").capitalize())) for name in OUTCOMES),
        ],
    )

    def narrow(self, viewer: Viewer) -> QuerySet[Submission]:
        competition = viewer.competition
        rows = viewer.submissions()
        if not self.is_valid():
            return rows.none()
        if text := self.cleaned_data["q"]:
            # People and entrants are far fewer than submissions, so the text is matched against them first.
            people = competition.course.students.filter(
                Q(email__icontains=text)
                | Q(name__icontains=text)
                | Q(user__email__icontains=text)
                | Q(user__name__icontains=text)
            )
            named = competition.entrants.filter(name__icontains=text)
            rows = rows.filter(Q(sender__in=people) | Q(entrant__in=named))
        return rows.filter(OUTCOMES.get(self.cleaned_data["outcome"], Q()))


@competition_view(Action.ASSIST)
def submissions(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = FilterForm(request.GET)
    return render_page(
        request,
        viewer,
        "organizer/submissions.html",
        form=form,
        **build_list_context(request, viewer, form.narrow(viewer)),
    )


def build_list_context(request: HttpRequest, viewer: Viewer, chosen: QuerySet[Submission]) -> dict[str, Any]:
    """The context of organizer/_submissions.html."""
    chosen = chosen.annotate(waits_behind_a_hold=is_behind_hold())  # type: ignore[no-redef]
    rows = paginate(request, chosen.select_related("sender__user", "entrant").order_by("-pk"))
    competition, user = viewer.competition, get_user(request)
    exact = (
        organizer_access.get_exact_scores(competition, user, [row.pk for row in rows])
        if viewer.is_organizer
        else {}
    )
    return {
        "rows": rows,
        "lines": [(row, exact.get(row.pk)) for row in rows],
        "shows_private": viewer.is_organizer and organizer_access.can_see_private_scores(competition, user),
    }


@competition_view(Action.ASSIST)
def file(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    return send_submission_file(get_or_404(viewer.submissions(), pk))


@competition_view(Action.ASSIST, WRITE)
def refund(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    submission, undo = get_or_404(viewer.submissions(), pk), "undo" in request.POST
    with report_outcome(
        request, "The submission counts against the limit again." if undo else "The submission is refunded."
    ):
        change = adjustments.plan_refund(submission, not undo, by=viewer.user)
        confirmations.confirm(request, "Take the refund back" if undo else "Refund", change)
    return redirect_to(viewer, "entrant", submission.entrant_id)


@competition_view(Action.ORGANIZE, WRITE)
def show_private(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    effect = "Your advice to students could then give private answers away. This is noted in the audit log."
    confirmations.require_confirmation(request, "Show the private scores", effect)
    organizer_access.open_private_scores(viewer.competition, by=get_user(request))
    return redirect_to(viewer, "all_submissions")
