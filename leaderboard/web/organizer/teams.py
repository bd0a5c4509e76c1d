"""The teams that staff assign for a course."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from leaderboard import wording
from leaderboard.domain.core import scopes
from leaderboard.domain.core.permissions import Action, AnyViewer
from leaderboard.domain.people import assigned_teams, team_plans
from leaderboard.web.file_transfers import read_file
from leaderboard.web.posts import confirmations
from leaderboard.web.views import (
    FORM,
    competition_view,
    get_form_data,
    redirect_to,
    render_page,
    show_refusals_on,
)


class MoveForm(forms.Form):
    people = forms.TypedMultipleChoiceField(
        coerce=int, error_messages={"required": "Tick the students to move."}
    )
    team = forms.CharField(
        label="Move the ticked students to the team",
        required=False,
        max_length=assigned_teams.MAX_NAME,
        widget=forms.TextInput({"list": "team-names"}),
        help_text="Type an existing or a new name. Leave it empty for no team.",
    )


class FileForm(forms.Form):
    file = forms.FileField(
        label="List of teams",
        help_text="A CSV or workbook with the columns Email and Team, or a file from your LMS.",
    )


class DrawForm(forms.Form):
    size = forms.IntegerField(label="Largest team", min_value=2, max_value=assigned_teams.MAX_SIZE, initial=3)
    anew = forms.BooleanField(label="Break up the present teams, and draw everyone", required=False)
    seed = forms.IntegerField(
        widget=forms.HiddenInput, initial=lambda: secrets.randbits(48)
    )  # so it is as shown


@competition_view(Action.ASSIST)
def teams(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    return _page(request, viewer, MoveForm())


@competition_view(Action.ORGANIZE, FORM)
def move(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    form = MoveForm(*get_form_data(request))
    students = viewer.course.roster.current().in_bulk()
    form.fields["people"].choices = [(pk, pk) for pk in students]  # type: ignore[attr-defined]
    done = _assign(
        request, viewer, form, lambda people, team: team_plans.Plan({students[pk]: team for pk in people})
    )
    return done or _page(request, viewer, form)


@competition_view(Action.ORGANIZE, FORM)
def from_file(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    form = FileForm(*get_form_data(request))
    done = _assign(request, viewer, form, lambda file: team_plans.read_plan(viewer.course, read_file(file)))
    return done or render_page(request, viewer, "course/teams_file.html", form=form)


@competition_view(Action.ORGANIZE, FORM)
def draw(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    form = DrawForm(*get_form_data(request))
    done = _assign(request, viewer, form, partial(team_plans.draw_teams, viewer.course))
    return done or render_page(request, viewer, "course/teams_draw.html", form=form)


def _assign(
    request: HttpRequest, viewer: AnyViewer, form: forms.Form, plan: Callable[..., team_plans.Plan]
) -> HttpResponse | None:
    """`plan` takes the form's fields. None where the form has to be shown."""
    if not form.is_valid():
        return None
    with show_refusals_on(form):
        made = plan(**form.cleaned_data)
        moving = len(assigned_teams.list_moves(viewer.course, made.teams))
        change = assigned_teams.plan_assign(viewer.course, made.teams, by=viewer.user, notes=made.notes)
        waits = confirmations.confirm(request, "Change the teams", change)
        messages.success(
            request, f"Moved {wording.count(moving, 'student')}." if moving else "Nobody had to move."
        )
        for wait in waits:
            messages.warning(request, wait)
        return redirect_to(viewer, "teams")
    return None


def _page(request: HttpRequest, viewer: AnyViewer, form: MoveForm) -> HttpResponse:
    members = defaultdict(list)
    for student in viewer.students().current().order_by("name", "email"):
        members[student.team].append(student)
    alone = members.pop("", [])
    competitions = viewer.course.competitions.filter(revealed_at=None).order_by("opens_at", "pk")
    return render_page(
        request,
        viewer,
        "course/teams.html",
        form=form,
        ticked=set(getattr(form, "cleaned_data", {}).get("people", ())),
        teams=[
            (name, scopes.parse_sections(student.section for student in members[name]), members[name])
            for name in sorted(members, key=assigned_teams.make_sort_key)
        ],
        alone=alone,
        following=assigned_teams.list_affected_competitions(viewer.course),
        not_using=[each for each in competitions if not each.uses_course_teams],
    )
