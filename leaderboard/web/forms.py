"""How forms are drawn."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.forms.renderers import TemplatesSetting

from leaderboard.domain.core import dates
from leaderboard.domain.core.errors import Refusal

KEPT = "kept_file"  # the name under which a form sends back the ids of its kept files
PASSWORD_RULES = "At least 8 characters, and not a common password."


class KeepableFile(UploadedFile):
    """A chosen file, which is stored as soon as a page needs its id."""

    def __init__(
        self, file: UploadedFile, received_at: datetime, *, keep: Callable[[], int] = int, kept_id: int = 0
    ) -> None:
        super().__init__(file, file.name, file.content_type, file.size)
        self.received_at, self.kept_id, self._keep = received_at, kept_id, keep
        self.is_taken = False  # by a field of a form. A request can carry any others, which are never kept.

    def keep(self) -> int:
        self.kept_id = self.kept_id or self._keep()
        return self.kept_id


def _keepable(data: Any) -> list[KeepableFile]:
    return [file for file in (data if isinstance(data, list) else [data]) if isinstance(file, KeepableFile)]


class _BoundField(forms.BoundField):
    def __init__(self, form: forms.BaseForm, field: forms.Field, name: str) -> None:
        super().__init__(form, field, name)
        if any(each.__module__.startswith("allauth.") for each in type(form).__mro__):
            self._reword_allauth()

    def _reword_allauth(self) -> None:
        """allauth spells and capitalizes in its own way, and repeats each label as a placeholder."""
        self.label = "E-mail address" if isinstance(self.field, forms.EmailField) else self.label.capitalize()
        self.field.widget.attrs.pop("placeholder", None)
        if self.name == "password1":
            self.help_text = PASSWORD_RULES

    @property
    def data(self) -> Any:
        data = super().data
        for file in _keepable(data):
            file.is_taken = True
        return data

    @cached_property
    def kept_files(self) -> list[KeepableFile]:
        """A browser cannot fill a file field in again, so forms/field.html lists these beside it."""
        if not isinstance(self.field, forms.FileField) or self.errors:
            return []
        return list({file.name: file for file in _keepable(self.data)}.values())

    def build_widget_attrs(self, attrs: Any, widget: forms.Widget | None = None) -> Any:
        built = super().build_widget_attrs(attrs, widget)
        return built | {"required": False} if self.kept_files else built


class Renderer(TemplatesSetting):
    bound_field_class = _BoundField
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")

    def to_python(self, value: Any) -> datetime | None:
        try:
            at = super().to_python(value)
            dates.require_plausible(at)
        except Refusal as refusal:
            raise forms.ValidationError(refusal.detail) from None
        return at


class ClockInput(forms.TimeInput):
    input_type = "time"

    def __init__(self) -> None:
        super().__init__(format="%H:%M")


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """Several files at once."""

    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [file for file in (clean_one(each, initial) for each in data or [None]) if file]
