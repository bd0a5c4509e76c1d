"""The forms that say how a competition is scored."""

from collections.abc import Sequence
from typing import Any

from django import forms

from leaderboard.domain.core.errors import Refusal, refusing_bad_metric
from leaderboard.domain.scoring import holdout_labels, public_facts
from leaderboard.domain.setup import random_split, scoring_files
from leaderboard.domain.setup.solutions import LEAST_TO_SPARE_PRACTICE_ROWS, SolutionFiles
from leaderboard.models import Competition
from leaderboard.tables import FIELD_LABELS, LIST_LABELS, Lists, Outline
from leaderboard.web.file_transfers import read_file
from mechanisms import OFFERED_RULES, RULES
from mechanisms.metrics import Choice, metric_types, scoring_file
from mechanisms.metrics.parameters import PARAMETERS, Parameter, written


def _metrics() -> list[tuple[str, str]]:
    return [(name, f"{metric.title} ({metric.kind})") for name, metric in metric_types().items()]


class NumbersField(forms.CharField):
    """One number or several."""

    def prepare_value(self, value: Any) -> str:
        return "" if value is None else written(value)

    def clean(self, value: Any) -> tuple[float, ...] | None:
        words = super().clean(value).replace(",", " ").split()
        return tuple(map(forms.FloatField().clean, words)) or None


def _field_for(parameter: Parameter) -> forms.Field:
    name, default = parameter.name, parameter.default
    if parameter.choices:
        choices = [("", f"The default, {default}"), *((each, each) for each in parameter.choices)]
        return forms.TypedChoiceField(
            choices=choices, empty_value=None, required=False, help_text=parameter.help
        )
    field = (
        NumbersField
        if parameter.takes_several
        else forms.IntegerField
        if parameter.is_whole
        else forms.FloatField
    )
    several = " For several, put spaces between them." * parameter.takes_several
    return field(
        label=name if len(name) == 1 else None,
        required=False,
        help_text=f"{parameter.help}{several} If empty, {default}.",
    )


class RuleForm(forms.Form):
    rule = forms.ChoiceField()
    step = forms.FloatField(
        required=False,
        help_text="The smallest gain over the baseline that the leaderboard shows. If empty, the site chooses it.",
    )

    def __init__(self, data: Any = None, files: Any = None, *, competition: Competition) -> None:
        """A rule that is no longer offered stays a choice for the competition that has it."""
        super().__init__(data, files, initial={"rule": competition.rule, "step": competition.step})
        field, own = self.fields["rule"], RULES[competition.rule]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [
            (name, rule.title) for name, rule in {**OFFERED_RULES, competition.rule: own}.items()
        ]


class HeaderForm(forms.Form):
    header_line = forms.IntegerField(
        label=FIELD_LABELS["header_line"],
        min_value=0,
        required=False,
        help_text="0, if the file has no header.",
    )


class ListsForm(forms.Form):
    lists = forms.TypedChoiceField(
        label=FIELD_LABELS["lists"],
        required=False,
        coerce=Lists,
        empty_value=None,
        choices=[("", "Detect from the file"), *LIST_LABELS.items()],
        help_text="If an answer is a list. With a text metric, each item is one right answer.",
    )


class SolutionForm(ListsForm):
    """How to read a solution."""

    metric = forms.ChoiceField()
    public_percent = forms.IntegerField(
        label="Public rows, in percent",
        initial=50,
        min_value=1,
        max_value=100,
        help_text="Public rows make the leaderboard, and private rows the final results. "
        "Not used if the solution has a Usage column.",
    )
    practice_rows = forms.ChoiceField(
        label="Set practice rows aside",
        required=False,
        choices=[
            ("", "If there are enough"),
            ("on", "Yes"),
            ("off", "No"),
        ],
        help_text="A tenth of the rows, 100 at most. They do not count. Students get an exact score on them, "
        f"to check a file before they submit it. Enough is {LEAST_TO_SPARE_PRACTICE_ROWS} rows, with no Usage column.",
    )
    baseline = forms.FileField(
        required=False,
        help_text="Predictions that students must beat first. If empty, the best single answer for all rows.",
    )
    positive = forms.CharField(
        label="Positive class",
        required=False,
        help_text="With two classes, the one to detect. If empty: 1, true or yes.",
    )
    by_line = forms.BooleanField(
        label="Also take files without ids",
        required=False,
        help_text="Such a file has one answer a line, in the test file’s order. The solution must have that order too.",
    )
    more_targets = forms.CharField(
        label="More columns to predict",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line; their scores are averaged. For a metric of its own, write a line like “age = r2”.",
    )
    more_ids = forms.CharField(
        label="More id columns",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line, if a row’s id has several parts, such as a user and an item.",
    )
    group_column = forms.CharField(
        required=False,
        help_text="Rows with the same value here, such as one patient’s, stay together and count as one.",
    )

    answers_later = forms.BooleanField(
        label="The answers come later",
        required=False,
        help_text="For a forecast. Rows with no answer yet are private, and the final results wait for them.",
    )
    classes = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line, if the answers come later and the file does not show every class.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {name: _field_for(each) for name, each in PARAMETERS.items()}
        # A browser only names a scoring file: the one that the form starts from, or one in the site's folder.
        kept, metric = self.initial.get("scoring_file"), self.fields["metric"]
        files = [(scoring_file.NAME, f"{kept.title} (the kept copy of {kept.name})")] if kept else []
        files += [(name, f"{name} (scoring file)") for name in scoring_files.list_available()]
        assert isinstance(metric, forms.ChoiceField)
        metric.choices = [*_metrics(), *files]

    def further(self) -> list[forms.BoundField]:
        """The fields that few competitions need."""
        return [
            self[name]
            for name in (
                "lists",
                *PARAMETERS,
                "more_targets",
                "more_ids",
                "group_column",
                "classes",
                "by_line",
            )
            if name in self.fields
        ]

    def targets(self) -> list[tuple[str, str]]:
        """Each column to predict, with its metric."""
        metric, first = self.cleaned_data["metric"], self.cleaned_data.get("target_column")
        found = [(first, metric)] if first else []
        for line in _lines(self.cleaned_data.get("more_targets", "")):
            name, _, own = (part.strip() for part in line.rpartition("="))
            found.append((name, own) if name and own in metric_types() else (line, metric))
        return found

    def choice(self) -> Choice:
        chosen = self.cleaned_data
        names = tuple(metric for _, metric in self.targets()) or (chosen["metric"],)
        if chosen["metric"] not in metric_types():
            return self._choice_of_file(names)
        # A value left over from another metric is no reason to refuse.
        used = {name for metric in names for name in metric_types()[metric].uses if chosen[name] is not None}
        with refusing_bad_metric():
            return Choice(names, {name: chosen[name] for name in used})

    def _choice_of_file(self, names: tuple[str, ...]) -> Choice:
        if len(set(names)) > 1:
            raise Refusal("bad_metric", "A scoring file scores all the columns. Name them without a metric.")
        is_kept = names[0] == scoring_file.NAME
        file = self.initial["scoring_file"] if is_kept else scoring_files.read(names[0])
        return Choice.from_file(file).for_columns(len(names))

    def solution_files(self, solution: bytes, header_line: int | None) -> SolutionFiles:
        chosen = self.cleaned_data
        return SolutionFiles(
            solution=solution,
            baseline=read_file(chosen["baseline"]) if chosen.get("baseline") else None,
            public_share=chosen["public_percent"] / 100,
            id_column=[chosen.get("id_column", ""), *_lines(chosen.get("more_ids", ""))],
            target_column=[name for name, _ in self.targets()],
            group_column=chosen.get("group_column") or None,
            positive=chosen["positive"] or None,
            header_line=header_line,
            lists=chosen["lists"],
            by_line=chosen["by_line"],
            answers_later=chosen.get("answers_later", False),
            classes=_lines(chosen.get("classes", "")),
            shows_rows=True,
            adds_practice_rows={"on": True, "off": False}.get(chosen.get("practice_rows", "")),
        )


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class StartOverForm(SolutionForm, HeaderForm):
    solution = forms.FileField(help_text="The ids, the answers and, if you like, a Usage column.")
    id_column = forms.CharField(required=False, help_text="If empty, the site finds it.")
    target_column = forms.CharField(
        label="Column to predict", required=False, help_text="If empty, the site finds it."
    )
    step = forms.FloatField(
        required=False, help_text="If empty, the site chooses the step for the new solution."
    )
    field_order = [
        "solution",
        "metric",
        "target_column",
        "more_targets",
        "id_column",
        "more_ids",
        "group_column",
    ]


def get_initial_values(competition: Competition) -> dict[str, Any]:
    """For a form that replaces its solution: whatever could not be guessed from that solution again."""
    holdout, choice = public_facts.get_holdout(competition), competition.scoring
    layout, sealed = public_facts.get_layout(holdout), holdout_labels.get_sealed_holdout(holdout)
    values = {
        "metric": competition.metric,
        "scoring_file": choice.file,
        "group_column": layout.group_column,
        "positive": layout.classes[layout.positive] if len(layout.classes) == 2 else "",
        "public_percent": max(
            1, round(100 * sealed.public_rows / (sealed.public_rows + sealed.private_rows or 1))
        ),
        "step": competition.step,
        "by_line": layout.order is not None,
        **choice.parameters,
    }
    first_id, *ids = layout.id_columns
    if ids:
        values |= {"id_column": first_id, "more_ids": "\n".join(ids)}
    if len(layout.answer.parts) > 1:
        values |= get_target_values([part.column for part in layout.answer.parts], choice.names)
    return values


def get_target_values(columns: Sequence[str], metrics: Sequence[str]) -> dict[str, Any]:
    """What `SolutionForm.targets` reads back as these."""
    (first, metric), *others = zip(columns, metrics, strict=True)
    lines = (column if own == metric else f"{column} = {own}" for column, own in others)
    return {"target_column": first, "metric": metric, "more_targets": "\n".join(lines)}


def choose_step(old: Competition, typed: float | None, choice: Choice) -> float | None:
    """A step that was left as it stood says nothing about another metric, so that one gets its own."""
    is_other = (set(choice.names), choice.file) != (set(old.scoring.names), old.scoring.file)
    return None if typed == old.step and is_other else typed


class ColumnsForm(SolutionForm):
    """The scoring of a new competition, once its file's columns are known."""

    id_column = forms.ChoiceField(
        label=FIELD_LABELS["id_column"],
        help_text="Students get this column, in the sample submission.",
        error_messages={"required": "Choose the column that holds the ids."},
    )
    target_column = forms.ChoiceField(label="Column to predict", required=False)

    def __init__(self, data: Any, files: Any, *, outline: Outline) -> None:
        guesses: dict[str, Any] = {
            "id_column": outline.id_column,
            "target_column": outline.target_column,
            "metric": outline.suggested_metric,
        }
        if not outline.usage_column:
            guesses["public_percent"] = random_split.suggest_public_percent(outline.rows)
        super().__init__(data, files, initial=guesses)
        for name in ("id_column", "target_column"):
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            blank = "Choose one" if field.required else "One column for each class"
            field.choices = [("", blank), *((column, column) for column in outline.columns)]


class BenchmarkForm(forms.Form):
    name = forms.CharField(max_length=60, widget=forms.TextInput({"placeholder": "Logistic regression"}))
    predictions = forms.FileField()
