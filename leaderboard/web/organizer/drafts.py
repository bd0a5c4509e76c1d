"""What the two ways to a new competition share: its settings, what a clone inherits, and making the draft."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import permissions
from leaderboard.domain.core.permissions import Action
from leaderboard.domain.courses import creation
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.setup import competitions, data_files, images
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import Competition, Course, User
from leaderboard.web.forms import FilesField, MomentField
from leaderboard.web.organizer.scoring_forms import RuleForm, fitting_step, values_like
from leaderboard.web.organizer.settings_form import SettingsForm
from leaderboard.web.views import posted, signed_in
from mechanisms.metrics import Choice


class NewSettingsForm(SettingsForm):
    opens_at = MomentField(label="Opens", required=False, help_text="If empty, as soon as you publish it.")
    offered = FilesField(
        label="Files for students",
        required=False,
        help_text="Such as train.csv and test.csv. You can add them later.",
    )

    def __init__(self, request: HttpRequest, *, generated: Collection[str] = ()) -> None:
        """`generated` names the files that the site makes itself."""
        self.previous, self._generated = previous(request), generated
        course = within(request)
        if self.previous:
            blank = competitions.next_term(self.previous)
            blank.course_id = course.pk if course else None  # type: ignore[assignment]
            blank.uses_course_teams &= bool(course)
        else:
            blank = (
                creation.blank_competition(course) if course else Competition(time_zone=settings.TIME_ZONE)
            )
        super().__init__(*posted(request), instance=blank, initial={"opens_at": None})
        if not (self.is_bound or self.previous or course):
            self.fields["time_zone"].widget.attrs["data-guess-zone"] = True
        if generated:
            self.fields[
                "offered"
            ].help_text = f"Optional. The site makes these itself: {', '.join(generated)}."

    def clean_opens_at(self) -> datetime:
        return self.cleaned_data["opens_at"] or timezone.now()

    def clean(self) -> dict[str, Any] | None:
        # Not an error of the field, which would lose its other files.
        for file in self.cleaned_data.get("offered", ()):
            if file.name.casefold() in self._generated:
                self.add_error(
                    None,
                    f"The site makes its own {file.name} from the data set, and that would replace yours. "
                    "Untick yours below, and rename it if students should get both.",
                )
        return super().clean()


def creator(request: HttpRequest) -> User:
    user = signed_in(request)
    if not within(request):
        permissions.require_creator(user)
    return user


def within(request: HttpRequest) -> Course | None:
    """The course that the new competition is for."""
    slug = wording.one_line(request.GET.get("course", ""), 60)
    return permissions.course_viewer(slug, signed_in(request), Action.ORGANIZE).course if slug else None


def previous(request: HttpRequest) -> Competition | None:
    """The competition that this one is to be a copy of."""
    slug = wording.one_line(request.GET.get("like", ""), 60)
    return permissions.viewer(slug, signed_in(request), Action.ORGANIZE).competition if slug else None


def inherited(original: Competition | None, columns: Collection[str] = ()) -> dict[str, Any]:
    """Where a clone's scoring forms start. It names columns only if the new file has them among its `columns`."""
    if original is None:
        return {}
    layout = public_facts.layout(public_facts.holdout(original))
    values = values_like(original)
    for names, fields in [
        (layout.id_columns, ["id_column", "more_ids"]),
        ([part.column for part in layout.answer.parts], ["target_column", "more_targets"]),
        ([layout.group_column], ["group_column"]),
    ]:
        if not set(names) <= set(columns):
            values = {name: value for name, value in values.items() if name not in fields}
    # "default" was not a choice, but what its own term was given.
    return values if original.rule == "default" else values | {"rule": original.rule}


def start_again(request: HttpRequest) -> HttpResponse:
    messages.warning(request, "That file is no longer waiting here. Choose it again.")
    return redirect("create")


def create(
    user: User, form: NewSettingsForm, rule: RuleForm, choice: Choice, given: SolutionFiles
) -> tuple[str, ...]:
    """Save the form's instance as a draft, and return notes on how the solution was read."""
    competition, step = form.instance, rule.cleaned_data["step"]
    competition.scoring, competition.rule = choice, rule.cleaned_data["rule"]
    competition.slug, competition.is_draft = competitions.free_slug(Competition, competition.title), True
    if form.previous:
        step = fitting_step(form.previous, step, choice)
    for file in form.cleaned_data["offered"]:
        data_files.plain_name(file.name)  # refuses while there is no draft yet
    return competitions.create(competition, given, step=step, by=user)


def offer_files(user: User, form: NewSettingsForm) -> None:
    if form.previous:
        images.copy_all(form.previous, form.instance)
    data_files.add_all(form.instance, {file.name: file for file in form.cleaned_data["offered"]}, by=user)
