"""The forms that say how to read a labelled data set, and how to split it."""

from typing import Any

from django import forms

from leaderboard.domain.setup.datasets.plan import Plan
from leaderboard.domain.setup.random_split import suggest_public_percent
from leaderboard.tables import CODE_PAGES, Outline, Reading
from leaderboard.web.organizer.scoring_forms import HeaderForm, SolutionForm, get_target_values
from mechanisms.metrics.parameters import written


class ReadingForm(HeaderForm):
    encoding = forms.ChoiceField(
        required=False,
        choices=[("UTF-8", "Unicode"), *((name, f"{use} ({name})") for name, use in CODE_PAGES.items())],
    )

    def reading(self) -> Reading:
        return Reading(self.cleaned_data["header_line"], self.cleaned_data["encoding"] or "UTF-8")


class DataSetForm(SolutionForm):
    baseline = None  # type: ignore[assignment]  # nobody can have predicted ids that do not exist yet
    practice_rows = None  # type: ignore[assignment]  # a split always has them
    answers_later = classes = None  # type: ignore[assignment]  # a data set has its answers
    more_ids = None  # type: ignore[assignment]  # rows get fresh ids
    target_column = forms.ChoiceField(label="Column to predict")
    drop = forms.MultipleChoiceField(
        label="Columns to leave out",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick old ids, and any column that gives the answer away. Rows get new ids.",
    )
    test_percent = forms.IntegerField(
        label="Test rows, in percent",
        initial=50,
        min_value=5,
        max_value=95,
        help_text="The rest become train.csv.",
    )
    group_column = forms.ChoiceField(  # type: ignore[assignment]
        label="Keep together by",
        required=False,
        help_text="For example, all rows of one patient go to the same file.",
    )
    time_column = forms.ChoiceField(
        label="Split in time by", required=False, help_text="The latest rows become the test set."
    )
    weight_column = forms.ChoiceField(
        label="Weigh rows by", required=False, help_text="Students see the weights only in train.csv."
    )
    keeps_repeats_together = forms.BooleanField(label="Keep repeated rows together", required=False)

    def __init__(
        self, data: Any, files: Any, *, outline: Outline, is_whole: bool, earlier: Plan | None
    ) -> None:
        """It starts from an `earlier` plan for the same file, or else from our guesses."""
        guesses = {
            "target_column": outline.target_column,
            "metric": outline.suggested_metric,
            "drop": outline.row_labels,
            "public_percent": suggest_public_percent(outline.rows // 2) if is_whole else 50,
        }
        is_same_table = earlier is not None and {*earlier.targets} <= {*outline.columns}
        super().__init__(data, files, initial=_values(earlier) if earlier and is_same_table else guesses)
        self.fields[
            "public_percent"
        ].help_text = (
            "Of the test rows. Public rows make the leaderboard, and private rows the final results."
        )
        self.fields["by_line"].help_text = "Such a file has one answer a line, in the order of test.csv."
        columns = [(column, column) for column in outline.columns]
        for name in ("target_column", "drop", "group_column", "time_column", "weight_column"):
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = columns if name in ("target_column", "drop") else [("", "No column"), *columns]

    def further(self) -> list[forms.BoundField]:
        return [field for field in super().further() if field.name != "group_column"]

    def plan(self, reading: Reading) -> Plan:
        chosen, choice = self.cleaned_data, self.choice()
        return Plan(
            targets=tuple(name for name, _ in self.targets()),
            metrics=choice.names,
            parameters=dict(choice.parameters),
            scoring_file=choice.file,
            positive=chosen["positive"] or None,
            lists=chosen["lists"],
            by_line=chosen["by_line"],
            drop=tuple(chosen["drop"]),
            drops_row_counters=False,  # they were shown ticked
            group=chosen["group_column"] or None,
            time=chosen["time_column"] or None,
            weight=chosen["weight_column"] or None,
            keeps_repeats_together=chosen["keeps_repeats_together"],
            test_share=chosen["test_percent"] / 100,
            public_share=chosen["public_percent"] / 100,
            reading=reading,
        )


def _values(plan: Plan) -> dict[str, Any]:
    return {
        **get_target_values(plan.targets, [metric.name for metric in plan.metric_types]),
        "scoring_file": plan.scoring_file,
        "positive": plan.positive,
        "lists": plan.lists,
        "by_line": plan.by_line,
        "drop": plan.drop,
        "group_column": plan.group,
        "time_column": plan.time,
        "weight_column": plan.weight,
        "keeps_repeats_together": plan.keeps_repeats_together,
        "test_percent": round(100 * plan.test_share),
        "public_percent": round(100 * plan.public_share),
        **{name: written(value) for name, value in plan.parameters.items()},
    }
