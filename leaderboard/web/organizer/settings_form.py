"""The settings that an organizer can change at any time."""

from collections.abc import Iterator
from datetime import datetime, time
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from leaderboard.domain import accounts
from leaderboard.domain.core import hand_in_names
from leaderboard.domain.setup import competitions
from leaderboard.models import Competition
from leaderboard.web.forms import ClockInput, MomentField
from leaderboard.web.posts import edit_conflicts

GROUPS = {
    "About": ["title", "description", "forum_url"],
    "Dates": ["time_zone", "opens_at", "deadline", "mails_reminder"],
    "Limit": ["limit", "period", "reset_weekday", "reset_time", "is_rolling"],
    "Who takes part": ["access", "email_domains", "board_is_public"],
    "Teams": ["uses_course_teams", "max_team_size", "merge_deadline"],
    "Grading": ["final_picks", "grace_hours", "asks_for", "scores_after_reveal"],
}


@cache
def zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in competitions.list_time_zones()]


class NamesField(forms.CharField):
    """A list, typed with commas."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return hand_in_names.split_names(super().clean(value))


class SettingsForm(forms.ModelForm):
    asks_for = NamesField(
        label="What to hand in beside predictions",
        required=False,
        help_text="Names with commas between them, such as: Report, Code. Each is one file or one link.",
    )
    time_zone = forms.ChoiceField(
        choices=zone_choices,
        help_text="All dates are shown in this zone. Changing the zone does not move a saved date.",
    )
    forum_url = forms.URLField(
        label="The class’s forum",
        required=False,
        assume_scheme="https",
        help_text="A link to Ed, Piazza or Moodle, for example. Only the class sees it.",
    )

    class Meta:
        model = Competition
        fields = [name for names in GROUPS.values() for name in names]
        field_classes = dict.fromkeys(competitions.DATES, MomentField)
        widgets = {
            "description": forms.Textarea({"rows": 7}),
            "reset_time": ClockInput,
            "access": forms.RadioSelect,
        }
        labels = {
            "final_picks": "Graded submissions for each student or team",
            "grace_hours": "Grace period, in hours",
            "scores_after_reveal": "Keep scoring submissions after the reveal, without changing any rank",
            "mails_reminder": "Remind students a day before their deadline, if the site can send e-mail",
            "opens_at": "Opens",
            "limit": "Submissions allowed",
            "period": "Counted over",
            "reset_weekday": "A week begins on",
            "reset_time": "A week or day begins at",
            "is_rolling": "Count over the last 7 days or 24 hours, with no fixed beginning",
            "access": "Who can join",
            "email_domains": "E-mail domains",
            "uses_course_teams": "Use the teams that the staff assign",
            "max_team_size": "Largest team that students may form themselves",
            "merge_deadline": "Students can change teams until",
            "board_is_public": "Let anyone see the leaderboard and the final results, without signing in",
        }
        help_texts = {
            "final_picks": "The best private score among them counts.",
            "grace_hours": "For this long after the deadline, students can still hand in work and submit "
            "for grading only. That work is marked as late.",
            "max_team_size": "1 means that everyone competes alone.",
            "merge_deadline": "If empty, the deadline.",
            "description": "Markdown: the task, the data, the rules. Formulas go between $ signs, in TeX.",
            "deadline": "If empty, you close the competition yourself, under Results.",
            "period": "If you choose the whole competition, a student who leaves a team has no submissions left.",
            "reset_weekday": "If empty: the deadline’s weekday, or else Monday.",
            "reset_time": "If empty: the deadline’s time, or else 00:00.",
            "access": "For graded work, choose the roster. Only a roster stops a student from joining twice.",
            "email_domains": "For joining by domain, such as example.edu. Needs e-mail or single sign-on.",
        }

    def full_clean(self) -> None:
        """Dates mean what they say in the zone that the same form names."""
        chosen = self.data.get("time_zone")
        with timezone.override(
            ZoneInfo(chosen) if chosen in dict(zone_choices()) else timezone.get_current_timezone()
        ):
            super().full_clean()

    def clean_email_domains(self) -> str:
        return accounts.clean_domains(self.cleaned_data["email_domains"])

    def groups(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in GROUPS.items():
            if shown := [self[name] for name in names if name in self.fields]:
                yield title, shown

    def texts(self, competition: Competition) -> dict[str, str]:
        """A competition's settings by label, as this form shows them: in its zone, and to the minute."""
        found = {}
        for label, name in self._names().items():
            value = getattr(competition, name)
            found[label] = self._text(
                name, value.astimezone(competition.zone) if isinstance(value, datetime) else value
            )
        return found

    def edits(self, request: HttpRequest, stored: Competition) -> tuple[dict[str, Any], list[str]]:
        """Only what was edited, so that a tab left open does not bring back the other settings as they were.

        With it come sentences on the newer changes that this would replace.
        """
        names, current = self._names(), self.texts(stored)
        typed = {label: self._text(name, self.cleaned_data[name]) for label, name in names.items()}
        edited = edit_conflicts.list_changed_fields(request, "settings", typed)
        if edited is None:
            edited = [label for label in typed if typed[label] != current[label]]
        replaced = {label: current[label] for label in edited if typed[label] != current[label]}
        changes = {names[label]: self.cleaned_data[names[label]] for label in edited}
        return changes, edit_conflicts.describe_overwrites(request, "settings", replaced)

    def _names(self) -> dict[str, str]:
        return {f"“{field.label}”": field.name for _, fields in self.groups() for field in fields}

    def _text(self, name: str, value: object) -> str:
        if isinstance(value, datetime | time):
            return value.replace(tzinfo=None).isoformat(timespec="minutes").replace("T", " ")
        if isinstance(value, list):
            return ", ".join(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        text = str(dict(getattr(self.fields[name], "choices", ())).get(value, "" if value is None else value))
        return text.replace("\r\n", "\n").strip()
