"""What an organizer asks of the splitter, and what that means for each column."""

from dataclasses import dataclass, field

from leaderboard.domain.core.errors import Refusal, refusing_bad_metric
from leaderboard.tables import DataSet, Lists, Reading, name_key
from mechanisms.metrics import Choice, Metric
from mechanisms.metrics.parameters import Value
from mechanisms.metrics.scoring_file import ScoringFile
from mechanisms.metrics.text import TextMetric

ID_COLUMN = "id"
WEIGHT_COLUMN = "Weight"


@dataclass(frozen=True)
class Plan:
    targets: tuple[str, ...]
    metrics: tuple[str, ...]  # one for all targets, or one for each
    parameters: dict[str, Value] = field(default_factory=dict)
    positive: str | None = None
    lists: Lists | None = None
    by_line: bool = False  # for the competition that is made from it
    drop: tuple[str, ...] = ()
    drops_row_counters: bool = True
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    keeps_repeats_together: bool = False
    test_share: float = 0.5
    public_share: float = 0.5
    reading: Reading = field(default_factory=Reading)
    scoring_file: ScoringFile | None = None

    @property
    def choice(self) -> Choice:
        with refusing_bad_metric():
            return Choice(self.metrics, self.parameters, self.scoring_file)

    @property
    def metric_types(self) -> list[type[Metric]]:
        """One for each target."""
        with refusing_bad_metric():
            return self.choice.for_columns(len(self.targets)).types


@dataclass(frozen=True)
class Columns:
    """Places in the data set."""

    features: list[int]
    targets: dict[int, type[Metric]]
    group: int | None
    time: int | None
    weight: int | None
    titles: dict[int, str]  # what the files call each column
    notes: list[str]
    has_right_answers: bool  # the target is a list of them

    @property
    def sealed(self) -> dict[int, str]:
        """The solution's columns and their names, between the id and the usage."""
        places = [*self.targets, *([] if self.group is None else [self.group])]
        weights = {} if self.weight is None else {self.weight: WEIGHT_COLUMN}
        return {place: self.titles[place].strip() for place in places} | weights

    @property
    def target_names(self) -> list[str]:
        return [self.sealed[place] for place in self.targets]

    @property
    def group_name(self) -> str | None:
        return None if self.group is None else self.sealed[self.group]

    @property
    def train(self) -> list[int]:
        return [*self.features, *([] if self.weight is None else [self.weight]), *self.targets]


def arrange_columns(table: DataSet, plan: Plan, counters: list[int]) -> Columns:
    """`counters` are the columns that only number the rows."""
    targets = dict(zip(map(table.place, plan.targets), plan.metric_types, strict=True))
    if len(targets) < len(plan.targets):
        raise Refusal("two_roles", "A column to predict is named twice. Name each once.")
    group, time, weight = (
        table.place(name) if name else None for name in (plan.group, plan.time, plan.weight)
    )
    named = [table.place(name) for name in plan.drop]
    if twice := [table.names[place] for place in targets if place in (*named, group, time, weight)]:
        raise Refusal(
            "two_roles",
            f"“{twice[0]}” is to be predicted, so it can have no other use. Choose another column.",
        )
    if weight is not None and (weight == group or WEIGHT_COLUMN in (table.names[place] for place in targets)):
        raise Refusal("two_roles", f"The weights need a column of their own, and the name “{WEIGHT_COLUMN}”.")
    counted = [
        place
        for place in counters
        if plan.drops_row_counters and place not in (*named, *targets, group, time, weight)
    ]
    first = next(iter(targets))
    is_listed = issubclass(targets[first], TextMetric) and table.header[first] in table.form.list_columns
    record, dot, _ = table.header[first].rpartition(".")
    beside = [  # as `answers.answer_start` is to `answers.text`
        place
        for place, title in enumerate(table.header)
        if is_listed and dot and title.startswith(record + dot) and place not in (*named, *targets)
    ]
    gone = {*named, *counted, *beside, *targets, weight}
    features = [place for place in range(len(table.names)) if place not in gone]
    if table.folders:  # students get the file alone, since its other folders may be finer classes
        features = [place for place in features if place == 0]
    if not features:
        raise Refusal(
            "no_features",
            "No column is left to predict from. If this file holds only answers, it is a solution.",
        )
    notes = [f"Left out “{table.names[place]}”." for place in dict.fromkeys(named)]
    notes += [
        f"Left out “{table.names[place]}”: it only numbers the rows, which can give answers away."
        for place in counted
    ]
    notes += [f"Left out “{table.names[place]}”: it is part of the answer." for place in beside]
    titles = dict(enumerate(table.header)) | {
        place: table.names[place] for place in (*targets, group) if place is not None
    }
    for place, title in titles.items():
        is_sealed = place in targets or place == group
        if (name_key(title) if is_sealed else title.strip()) == ID_COLUMN and (
            is_sealed or place in features
        ):
            titles[place] = _free_name("source_id", table.names)
            notes.append(
                f"The new ids take the name “{ID_COLUMN}”, so your column “{title}” is now “{titles[place]}”. "
                "Leave it out if students could look its rows up."
            )
    return Columns(features, targets, group, time, weight, titles, notes, is_listed)


def _free_name(name: str, taken: tuple[str, ...]) -> str:
    return _free_name(f"{name}_", taken) if name in taken else name
