"""Late days and accommodations, for its staff."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from leaderboard.domain.core.permissions import Action, AnyViewer
from leaderboard.domain.people import accommodations, late_days
from leaderboard.domain.plans.people import plan_accommodation
from leaderboard.models import Course
from leaderboard.web.posts import confirmations, edit_conflicts
from leaderboard.web.views import (
    WRITE,
    competition_view,
    paginate,
    redirect_to,
    render_page,
    show_refusals_on,
)


def _days(label: str, help_text: str = "", *, required: bool = False) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=help_text, required=required, min_value=0, max_value=late_days.MOST
    )


class RulesForm(forms.Form):
    budget = _days(
        "Late days for each student", "For the whole course. Each moves a deadline by a day.", required=True
    )
    usual_cap = _days(
        "Most late days on one competition", "If empty, a student can spend all of them on one."
    )

    def __init__(self, course: Course, data: Any = None) -> None:
        self.competitions = list(course.competitions.filter(revealed_at=None).order_by("opens_at", "pk"))
        caps = {f"cap_{each.pk}": each.late_day_cap for each in self.competitions}
        super().__init__(data, initial={"budget": course.late_days, "usual_cap": course.late_day_cap, **caps})
        for each in self.competitions:
            self.fields[f"cap_{each.pk}"] = _days(
                f"Most late days on “{each}”", "If empty, the most for one competition applies."
            )
        if course.is_lone:  # there is nothing to divide them between
            self.fields = {
                "budget": _days(
                    "Late days for each student", "Each moves a deadline by a day.", required=True
                )
            }

    def as_shown(self, names: Iterable[str]) -> edit_conflicts.Values:
        return {self._label(name): _text(self.initial[name]) for name in names}

    def edits(self, request: HttpRequest) -> dict[str, int | None]:
        """Only these are saved, so that a tab left open does not bring back the other numbers as they were."""
        typed = {self._label(name): _text(value) for name, value in self.cleaned_data.items()}
        edited = edit_conflicts.list_changed_fields(request, "late_days", typed)
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name in self.data
            and value != self.initial[name]
            and (edited is None or self._label(name) in edited)
        }

    def _label(self, name: str) -> str:
        return f"“{self.fields[name].label}”"


def _text(days: int | None) -> str:
    return "empty" if days is None else str(days)


class AccommodationForm(forms.Form):
    email = forms.EmailField(label="The student’s e-mail address")
    extra_hours = forms.IntegerField(
        label="Extra hours on every deadline",
        required=False,
        min_value=0,
        max_value=accommodations.MOST_HOURS,
    )
    extra_late_days = _days("Extra late days")


@competition_view(Action.ASSIST)
def show(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    return _page(request, viewer)


def _page(request: HttpRequest, viewer: AnyViewer, **bound: forms.Form) -> HttpResponse:
    rows, rules = paginate(request, late_days.list_students(viewer)), RulesForm(viewer.course)
    accommodated = accommodations.filter_accommodated(viewer.students())
    context: dict[str, Any] = {
        "rules": rules,
        "as_shown": rules.as_shown(rules.fields),
        "accommodation": AccommodationForm(),
        "accommodated": [(each, accommodations.describe(each)) for each in accommodated],
        "rows": rows,
        "spenders": late_days.summarize_use(viewer.course, list(rows)),
    }
    return render_page(request, viewer, "course/late_days.html", **context | bound)


@competition_view(Action.ORGANIZE, WRITE)
def set_rules(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    form = RulesForm(viewer.course, request.POST)
    if form.is_valid():
        with show_refusals_on(form):
            edits = form.edits(request)
            new = {**form.initial, **edits}
            caps = {each.pk: new[f"cap_{each.pk}"] for each in form.competitions}
            change = late_days.plan_rules(
                viewer.course, budget=new["budget"], usual_cap=new["usual_cap"], caps=caps, by=viewer.user
            )
            replaced = edit_conflicts.describe_overwrites(request, "late_days", form.as_shown(edits))
            confirmations.confirm(request, "Save the late days", change, *replaced)
            messages.success(request, "Saved." if edits else "You changed nothing, so nothing was saved.")
            return redirect_to(viewer, "late_days")
    return _page(request, viewer, rules=form)


@competition_view(Action.ORGANIZE, WRITE)
def accommodate(request: HttpRequest, viewer: AnyViewer) -> HttpResponse:
    form = AccommodationForm(request.POST)
    if form.is_valid():
        with show_refusals_on(form):
            student = accommodations.get_student(viewer.course, form.cleaned_data["email"])
            given = {name: form.cleaned_data[name] or 0 for name in ("extra_hours", "extra_late_days")}
            deed = "Save the accommodation" if any(given.values()) else "End the accommodation"
            confirmations.confirm(request, deed, plan_accommodation(viewer, student, **given))
            now = accommodations.describe(student)
            messages.success(request, f"The accommodation of {student.email} is now: {now}.")
            return redirect_to(viewer, "late_days")
    return _page(request, viewer, accommodation=form)
