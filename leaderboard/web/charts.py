"""Charts, drawn by pygal as inline SVG. They carry no style of their own: charts.css themes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from xml.etree.ElementTree import Element

import pygal
from django.utils.safestring import SafeString, mark_safe
from pygal.etree import etree
from pygal.style import Style

etree.to_etree()  # or pygal would take lxml wherever another package has brought it

Point = tuple[float, float]


class Tone(IntEnum):
    """The colours of charts.css. Series without one take them in this order."""

    ACCENT, MUTED, INK, WARNING, ERROR, EDGE, SECOND = range(7)
    BAND = 7  # a pale fill: give the outline of the area


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    line: bool = True
    dots: bool = False
    dashed: bool = False
    tone: Tone | None = None


def make_staircase(points: Sequence[Point]) -> list[Point]:
    """The points of a line that holds each value until the next."""
    steps = list(points[:1])
    for x, y in points[1:]:
        steps += [(x, steps[-1][1]), (x, y)]
    return steps


def draw_xy(
    series: Sequence[Series],
    *,
    x_title: str,
    y_title: str,
    description: str,
    x_ticks: Sequence[float] | None = None,
    y_format: Callable[[float], str] = "{:g}".format,
    **options: Any,
) -> SafeString:
    """`description` is the text alternative. Further options are pygal's."""
    columns = options.setdefault("legend_at_bottom_columns", min(3, len(series)))
    # pygal leaves no room for a last row of the legend that is not full.
    options.setdefault("margin_bottom", 32 if len(series) % columns else 12)
    chart = pygal.XY(
        _CONFIG, x_title=x_title, y_title=y_title, x_labels=x_ticks, value_formatter=y_format, **options
    )
    for each in series:
        chart.add(each.name, list(each.points), stroke=each.line, show_dots=each.dots)
    classes = {
        f"color-{number}": f"color-{number if each.tone is None else each.tone:d}{' dashed' * each.dashed}"
        for number, each in enumerate(series)
    }
    return _render(chart, description, classes)


def draw_bars(
    heights: Mapping[str, float],
    *,
    x_title: str,
    y_title: str,
    description: str,
    highlight: tuple[int, str] | None = None,
) -> SafeString:
    """`highlight` is the place of one bar to set off from the others, and a word to write above it."""
    chart = pygal.Bar(_CONFIG, x_title=x_title, y_title=y_title, show_legend=False, height=200, order_min=0)
    every = -(-len(heights) // 5)
    chart.x_labels = [
        label if (len(heights) - 1 - place) % every == 0 else "" for place, label in enumerate(heights)
    ]
    values: list[Any] = list(heights.values())
    if highlight:
        chosen, word = highlight
        values = [
            {"value": value, "formatter": lambda _: word, "node": {"data-chosen": "true"}}
            if place == chosen
            else {"value": value, "formatter": lambda _: ""}
            for place, value in enumerate(values)
        ]
        chart.config(height=240, print_values=True, print_values_position="top", margin_top=24)
    chart.add(y_title, values)
    return _render(chart, description, {})


def _render(chart: Any, description: str, classes: Mapping[str, str]) -> SafeString:
    chart.add_xml_filter(lambda root: _fit_for_page(root, description, classes))
    return mark_safe(chart.render(is_unicode=True))


def _fit_for_page(root: Element, description: str, classes: Mapping[str, str]) -> Element:
    """Drop pygal's scripts, styles, tooltips and random ids, none of which the page's policy would run."""
    for node in list(root.iter()):
        node.attrib.pop("id", None)
        node.attrib.pop("style", None)
        if names := node.get("class", "").split():
            node.set("class", " ".join(classes.get(name, name) for name in names))
        for child in list(node):
            is_markup = isinstance(child.tag, str) and child.tag not in ("defs", "desc", "title")
            if not is_markup or "tooltip" in child.get("class", "").split():
                node.remove(child)
    root.attrib.update({"class": "chart", "role": "img", "aria-label": description})
    return root


_CONFIG = pygal.Config(
    width=680,
    height=300,
    margin=8,
    margin_right=20,
    css=[],
    js=[],
    disable_xml_declaration=True,
    legend_at_bottom=True,
    legend_box_size=10,
    truncate_legend=-1,
    truncate_label=-1,
    dots_size=4,
    max_scale=6,
    min_scale=3,
    x_value_formatter="{:,.10g}".format,
    style=Style(label_font_size=12, major_label_font_size=12, title_font_size=13, legend_font_size=13),
)
