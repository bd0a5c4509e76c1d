"""The columns of a prediction of several quantiles."""

import re

from ..problems import listing
from ..targets import Sheet

_NAME = re.compile(r"(?:.*[ _])??(?:q|quantile|p|x)?[ _=]?([0-9]+(?:[._][0-9]+)?) ?(%?)", re.IGNORECASE)


def quantile_name(level: float) -> str:
    return f"q{level}"


def quantile_columns(sheet: Sheet, levels: tuple[float, ...]) -> list[int]:
    """Only a name tells which quantile a column holds, so their order is free."""
    named = {place: _level(sheet.frame.names[place]) for place in sheet.rest}
    found = {
        quantile_name(level): [place for place in named if abs(named[place] - level) < 1e-9]
        for level in levels
    }
    if lacking := [name for name, places in found.items() if not places]:
        raise sheet.refusal(f"No column is named {listing(lacking)}. Each quantile needs its own.")
    if twice := [name for name, places in found.items() if len(places) > 1]:
        raise sheet.refusal(f"More than one column is named for {listing(twice)}. Keep one.")
    for name, (place,) in found.items():
        if sheet.frame.names[place] != name:
            sheet.report.note(f"Read {sheet.frame.title(place)} as {listing([name])}, and so on.")
            break
    return [place for (place,) in found.values()]


def _level(name: str) -> float:
    """0.1 for q0.1, 0.1, sales_q0.10, p10 and 10%. -1 for a name that gives none."""
    if not (found := _NAME.fullmatch(name)):
        return -1
    number = float(found[1].replace("_", "."))
    return number / 100 if found[2] or number >= 1 else number
