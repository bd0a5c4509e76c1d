"""What changes to the scoring and the data files will do. They write files, which must not wait in a transaction."""

from collections.abc import Collection, Iterator
from copy import copy

from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat

from leaderboard import wording
from leaderboard.domain.core import participation
from leaderboard.domain.scoring import public_facts
from leaderboard.domain.setup import benchmarks, holdouts
from leaderboard.models import Competition, DataFile, PointScale
from leaderboard.web.posts import stale
from mechanisms import RULES
from mechanisms.metrics import metric_types


def rule_as_shown(competition: Competition) -> stale.Values:
    return {"the rule": RULES[competition.rule].title, "the step": f"{competition.step:g}"}


def of_rule(request: HttpRequest, competition: Competition, rule: str, step: float | None) -> Iterator[str]:
    changed = copy(competition)
    changed.rule = rule
    changed.grid = holdouts.choose_grid(
        changed, holdouts.as_prepared(public_facts.holdout(competition)), step
    )
    old, new = rule_as_shown(competition), rule_as_shown(changed)
    yield from stale.overwritten(request, "rule", old)
    for what in (what for what in old if old[what] != new[what]):
        yield f"{what.capitalize()} changes from “{old[what]}” to “{new[what]}”. Nobody has submitted yet."


def of_new_solution(competition: Competition, metric: str, step: float | None) -> Iterator[str]:
    benchmarks.require_unused(competition.benchmarks.all())
    fate = "is chosen anew" if step is None else "stays" if step == competition.step else f"becomes {step:g}"
    yield f"The step, now {competition.step:g}, {fate}. Nobody has submitted yet."
    if metric != competition.metric:
        old, new = public_facts.metric_type(competition), metric_types()[metric]
        yield f"The metric changes from {old.title} to {new.title}."
    if count := competition.benchmarks.count():
        yield f"This removes {wording.count(count, 'benchmark')}."
    if PointScale.objects.filter(competition=competition).exists():
        yield "The point scale stays as it is. Check its levels under Grades."


def of_offering(competition: Competition, names: Collection[str]) -> Iterator[str]:
    replaced = list(competition.data_files.filter(name__in=names))
    for old in replaced:
        yield f"This replaces the {old.name} that is on offer ({filesizeformat(old.size)})."
    if not competition.is_draft:
        yield f"{_students(competition)} will be offered {', '.join(sorted(names))}."
        yield "A file that seems to hold the answers is held back."
        if replaced:
            yield "Those who have the old file are not told. An announcement would do that."


def of_letting_through(data_file: DataFile, reasons: list[str]) -> Iterator[str]:
    for reason in reasons:
        yield f"{data_file.name} {reason}."
    yield f"{_students(data_file.competition)} will be able to download it. Your decision goes on record."


def of_withdrawing(data_file: DataFile) -> str:
    return f"{_students(data_file.competition)} will no longer be able to download {data_file.name}."


def _students(competition: Competition) -> str:
    return wording.count(participation.ranked().filter(competition=competition).count(), "student")
