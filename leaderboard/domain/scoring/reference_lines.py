"""The reference lines of the board: the baseline and the benchmarks."""

from dataclasses import dataclass

from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.scoring import public_facts, standings
from leaderboard.models import Benchmark, Competition
from leaderboard.models.compiled_queries import compiled


@dataclass(frozen=True)
class Reference:
    """The baseline or a benchmark, with the score that results are compared to."""

    benchmark_id: int | None  # None: the baseline
    name: str
    score: float


def list_released(competition: Competition) -> list[Reference]:
    """Best first, with the scores that the board shows."""
    found = [Reference(*row) for row in _benchmarks(competition)]
    found.append(Reference(None, "Baseline", public_facts.get_holdout(competition).baseline_release))
    return sorted(found, key=lambda each: (public_facts.to_loss(competition, each.score), each.name))


def get_by_name(name: str, references: list[Reference]) -> Reference:
    for each in references:
        if each.name == name:
            return each
    known = ", ".join(sorted(each.name for each in references))
    raise Refusal("bad_scale", f"There is no benchmark “{wording.one_line(name, 60)}”. Choose among {known}.")


def insert_into_page(competition: Competition, page: standings.Page) -> list[standings.Row | Reference]:
    """A page's rows, with each reference below those who have beaten it. A reference shows on one page only."""
    if not competition.has_board:
        return []
    before = standings.get_score_before(competition, page.number)
    sign = public_facts.to_loss(competition, 1)

    def loss(score: float) -> float:
        return sign * score

    def belongs(reference: Reference) -> bool:
        shown_earlier = before is not None and loss(reference.score) <= loss(before)
        shown_later = page.has_next and loss(reference.score) > loss(page.rows[-1].score)
        return not (shown_earlier or shown_later)

    lines: list[standings.Row | Reference] = [*filter(belongs, list_released(competition)), *page.rows]
    return sorted(lines, key=lambda line: loss(line.score))


@compiled
def _benchmarks(competition: Competition) -> QuerySet[Benchmark, tuple[int, str, float]]:
    return Benchmark.objects.filter(competition=competition).values_list("pk", "name", "release")
