"""What the two ways to a new competition share: its settings, and making the draft."""

from datetime import datetime

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import permissions
from leaderboard.domain.core.permissions import Action
from leaderboard.domain.courses import creation
from leaderboard.domain.setup import competitions
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import Competition, Course, User
from leaderboard.web.organizer.settings_form import SettingsForm
from leaderboard.web.views import get_user
from mechanisms.metrics import Choice


class NewSettingsForm(SettingsForm):
    """The few settings that have no good default. The rest are changed under Settings."""

    def __init__(self, request: HttpRequest) -> None:
        course = find_course(request)
        blank = creation.build_competition(course) if course else Competition(time_zone=settings.TIME_ZONE)
        # A question about the file comes on a step of its own, which sends none of these fields.
        super().__init__(request.POST if "title" in request.POST else None, instance=blank)
        self.fields = {name: self.fields[name] for name in ("title", "deadline", "time_zone")}
        self.fields["deadline"].help_text, self.fields["time_zone"].help_text = "Optional.", ""
        if not (self.is_bound or course):
            self.fields["time_zone"].widget.attrs["data-guess-zone"] = True

    def clean_deadline(self) -> datetime | None:
        if (deadline := self.cleaned_data["deadline"]) and deadline <= timezone.now():
            raise ValidationError("This time has passed. Choose a later one, or none.")
        return deadline


def require_creator(request: HttpRequest) -> User:
    user = get_user(request)
    if not (find_course(request) or find_existing_competition(request)):
        permissions.require_creator(user)
    return user


def find_course(request: HttpRequest) -> Course | None:
    """The course that the new competition is for."""
    slug = wording.one_line(request.GET.get("course", ""), 60)
    return permissions.get_course_viewer(slug, get_user(request), Action.ORGANIZE).course if slug else None


def find_existing_competition(request: HttpRequest) -> Competition | None:
    """The competition that the data set is for, if it is not for a new one."""
    slug = wording.one_line(request.GET.get("into", ""), 60)
    return permissions.get_viewer(slug, get_user(request), Action.ORGANIZE).competition if slug else None


def start_again(request: HttpRequest) -> HttpResponse:
    messages.warning(request, "The site no longer has that file. Choose it again.")
    kept = {name: request.GET[name] for name in ("course", "into") if name in request.GET}
    return redirect(reverse("create", query=kept))


def create(user: User, form: NewSettingsForm, choice: Choice, given: SolutionFiles) -> tuple[str, ...]:
    """Save the form's instance as a draft, and return notes on how the solution was read."""
    competition = form.instance
    competition.scoring = choice
    competition.slug, competition.is_draft = competitions.find_free_slug(Competition, competition.title), True
    return competitions.create(competition, given, by=user)
