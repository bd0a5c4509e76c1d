"""A lab run as charts and as a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.utils.safestring import SafeString

from leaderboard.simulations.lab.catalogue import EXACT, MECHANISMS, MEMBERSHIP, UNLINKED, Setup
from leaderboard.simulations.lab.experiments import DELTA, Curve, Outcome, Reading
from leaderboard.web import charts
from leaderboard.web.charts import Point, Series, Tone
from mechanisms.bounds import is_vacuous


@dataclass(frozen=True)
class _Detail:
    """A further chart, for the runs that have its columns."""

    title: str
    y_title: str
    lines: dict[str, tuple[str, Tone]]  # by column
    y_format: Callable[[float], str] = "{:g}".format


_DETAILS = (
    _Detail(
        "Privacy spent",
        f"ε at δ = {DELTA:f}",
        {
            "epsilon_basic": ("Basic composition", Tone.WARNING),
            "epsilon_advanced": ("Advanced composition", Tone.INK),
            "epsilon_gaussian": ("Exact Gaussian rule", Tone.ACCENT),
        },
    ),
    _Detail(
        "Corrections used",
        "Corrections",
        {"corrections": ("Used so far", Tone.ACCENT), "most_corrections": ("The most possible", Tone.MUTED)},
    ),
    _Detail(
        "How well the tests recognise training rows (guessing gives 0.5)",
        "AUC",
        {"threshold_auc": ("Threshold test", Tone.WARNING), "shadow_auc": ("Shadow test", Tone.ACCENT)},
    ),
    _Detail(
        "Training rows found, with 1% false alarms (guessing finds 1%)",
        "Training rows found",
        {"threshold_found": ("Threshold test", Tone.WARNING), "shadow_found": ("Shadow test", Tone.ACCENT)},
        lambda share: f"{100 * share:g}%",
    ),
)


def build_table(outcome: Outcome) -> tuple[list[str], list[list[object]]]:
    """A header and rows. A cell is None where a column does not apply to a mechanism."""
    readings = [(curve.mechanism, each) for curve in outcome.curves for each in curve.readings]
    plain = ["queries", "features", "reported", "true", "bonferroni"]
    columns = [name for name in plain if any(getattr(each, name) is not None for _, each in readings)]
    details = list(dict.fromkeys(name for _, each in readings for name in each.details))
    return ["mechanism", *columns, *details], [
        [mechanism, *(getattr(each, name) for name in columns), *map(each.details.get, details)]
        for mechanism, each in readings
    ]


@dataclass(frozen=True)
class Figures:
    setup: Setup
    outcome: Outcome

    @property
    def chosen(self) -> Curve:
        return self.outcome.curves[-1]

    @property
    def drawn(self) -> list[Curve]:
        """A run that halted early, or found nothing to vote with, has no readings."""
        return [curve for curve in self.outcome.curves if curve.readings]

    def endings(self) -> list[tuple[str, str]]:
        """The headline figures."""
        ends = [(self._name(curve), self._percent(curve.readings[-1].reported)) for curve in self.drawn]
        return [*ends, ("True accuracy", self._percent(self.drawn[-1].readings[-1].true))]

    def guarantee(self) -> str:
        width = self.chosen.guarantee
        if width is None:
            return ""
        if is_vacuous(width):
            return "with so few rows, there is no useful guarantee that its scores are close to the truth."
        return (
            f"under any strategy, its scores are within {100 * width:.1f} percentage points of the truth, "
            "with 95% confidence."
        )

    def chart(self) -> SafeString:
        # Every curve has the same truth. The band is the first one's, which is that of exact answers.
        first = self.drawn[0]
        longest = max(self.drawn, key=lambda curve: self._x(curve.readings[-1]))
        upper = self._points(first, lambda each: min(1, each.true + each.bonferroni))
        lower = self._points(first, lambda each: max(0, each.true - each.bonferroni))
        series = [
            Series("Bonferroni band, 95%", upper + lower[::-1], tone=Tone.BAND),
            Series(
                "True accuracy", self._points(longest, lambda each: each.true), dashed=True, tone=Tone.INK
            ),
            *(
                Series(
                    self._name(curve),
                    self._points(curve, lambda each: each.reported),
                    dots=True,
                    tone=self._tone(curve),
                )
                for curve in self.drawn
            ),
        ]
        ends = "; ".join(f"{name}: {value}" for name, value in self.endings())
        return charts.draw_xy(
            series,
            x_title=self._x_title,
            y_title="Accuracy",
            y_format=lambda share: f"{100 * share:g}%",
            description=f"Reported and true accuracy, with the Bonferroni band. At the end, {ends}.",
            legend_at_bottom_columns=2 if len(series) == 4 else 3,
            height=330,
            dots_size=2.5,
        )

    def details(self) -> Iterator[tuple[str, SafeString]]:
        last = self.chosen.readings[-1].details if self.chosen.readings else {}
        for detail in _DETAILS:
            if detail.lines.keys() <= last.keys():
                yield detail.title, self._detail(detail, last)

    def header(self) -> list[str]:
        return [name.replace("_", " ").capitalize() for name in build_table(self.outcome)[0]]

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        for mechanism, *cells in build_table(self.outcome)[1]:
            yield MECHANISMS[str(mechanism)], ["" if cell is None else f"{cell:.5g}" for cell in cells]

    def _detail(self, detail: _Detail, last: dict[str, float]) -> SafeString:
        series = [
            Series(name, [(self._x(each), each.details[column]) for each in self.chosen.readings], tone=tone)
            for column, (name, tone) in detail.lines.items()
        ]
        ends = "; ".join(f"{name}: {last[column]:.3g}" for column, (name, _) in detail.lines.items())
        return charts.draw_xy(
            series,
            x_title=self._x_title,
            y_title=detail.y_title,
            y_format=detail.y_format,
            description=f"{detail.title}. At the end, {ends}. The table has every point.",
            height=260,
            include_x_axis=True,
        )

    @property
    def _x_title(self) -> str:
        return self.setup.player.counts_features or ("Submissions" if self.setup.is_on_board else "Queries")

    def _x(self, reading: Reading) -> int:
        return (reading.features or 0) if self.setup.player.counts_features else reading.queries

    def _points(self, curve: Curve, y: Callable[[Reading], float]) -> list[Point]:
        return [(self._x(each), y(each)) for each in curve.readings]

    def _name(self, curve: Curve) -> str:
        if self.setup.analyst == MEMBERSHIP:
            return "On its training rows"
        is_pooled = self.setup.mechanism == UNLINKED and curve.mechanism not in (EXACT, UNLINKED)
        return "Linked accounts" if is_pooled else MECHANISMS[curve.mechanism]

    def _tone(self, curve: Curve) -> Tone:
        return (
            Tone.WARNING if curve.mechanism == EXACT else Tone.ACCENT if curve is self.chosen else Tone.SECOND
        )

    def _percent(self, share: float) -> str:
        return f"{share:.2%}" if self.setup.rows > 20_000 else f"{share:.1%}"
