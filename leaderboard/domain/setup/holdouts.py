"""Versions of a competition's holdout."""

from django.db import transaction
from django.db.models import Max

from leaderboard.domain.core import audit, locks, periods
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.scoring import ladders, practice, public_facts, vault
from leaderboard.domain.setup import benchmarks, data_files, downloads, solutions
from leaderboard.domain.setup.solutions import Prepared, SolutionFiles
from leaderboard.models import Competition, Holdout, User
from leaderboard.storage import files
from mechanisms import Grid
from mechanisms.metrics import Choice

# How many submissions an entrant is taken to make where no deadline says.
USUAL_SUBMISSIONS = 20


def add(competition: Competition, prepared: Prepared, *, layout_key: str = "") -> Holdout:
    """Store a new current version. `layout_key` names a stored layout that is the same as this one's."""
    public = prepared.labels.public
    baseline = public_facts.metric(competition, prepared.layout).score(
        public.truth, prepared.labels.baseline[public.index]
    )
    competition.holdouts.update(is_current=False)
    holdout = Holdout.objects.create(
        competition=competition,
        version=(competition.holdouts.aggregate(last=Max("version"))["last"] or 0) + 1,
        is_current=True,
        layout_key=layout_key or files.put("layouts", prepared.layout.to_bytes()),
        practice_key=practice.store(prepared.labels.truth, prepared.labels.usage),
        has_private_rows=len(prepared.labels.private.index) > 0,
        baseline_is_constant=prepared.baseline_is_constant,
        baseline_release=public_facts.rule(competition).start(baseline).release,
    )
    vault.seal(holdout, prepared.labels, prepared.layout.kind)
    downloads.store_layout_files(holdout, prepared.layout)
    return holdout


def expected_submissions(competition: Competition) -> int:
    """All that one entrant may send."""
    if competition.deadline is None:
        return USUAL_SUBMISSIONS
    last_moment = competition.deadline - competition.deadline.resolution  # a period may begin at the deadline
    return max(1, competition.limit * periods.begun_by(competition, last_moment))


def choose_grid(competition: Competition, prepared: Prepared, step: float | None) -> Grid:
    submissions = expected_submissions(competition)
    if step is not None and not 1e-30 <= step <= 1e30:
        suggested = solutions.grid_for(competition, prepared, submissions).step
        raise Refusal(
            "bad_step", f"The step is a positive number. For this holdout we suggest {suggested:g}."
        )
    return solutions.grid_for(competition, prepared, submissions, step)


def as_prepared(holdout: Holdout) -> Prepared:
    return Prepared(public_facts.layout(holdout), vault.labels(holdout), holdout.baseline_is_constant)


def is_frozen(competition: Competition) -> bool:
    return competition.submissions.exists()


@transaction.atomic
def change_rule(competition: Competition, rule: str, step: float | None, *, by: User | None) -> None:
    """Choose the rule and the step again. With no step, the suggested one is taken."""
    _lock_unfrozen(competition)
    holdout = public_facts.holdout(competition)
    competition.rule = rule
    _start_over(competition, as_prepared(holdout), step, layout_key=holdout.layout_key)
    data_files.keep_findings(holdout, public_facts.holdout(competition))
    template = "Set the rule to {rule} and the step to {step}."
    audit.record(competition, by, "change_rule", template, rule, competition.step)


def start_over(
    competition: Competition,
    given: SolutionFiles,
    choice: Choice,
    *,
    step: float | None = None,
    by: User | None,
) -> Prepared:
    """Take another solution, and perhaps another metric, before anyone has submitted."""
    with transaction.atomic():
        _lock_unfrozen(competition)
        competition.scoring = choice
        prepared = solutions.prepare(competition, given)
        benchmarks.require_unused(competition.benchmarks.all())
        competition.benchmarks.all().delete()  # their predictions are for the old rows
        _start_over(competition, prepared, step)
        template = "Replaced the solution before any submission; metric {metric}."
        audit.record(competition, by, "replace_solution", template, competition.metric)
    data_files.search_course(competition)
    return prepared


def _lock_unfrozen(competition: Competition) -> None:
    locks.every_pool(competition)
    if is_frozen(competition):
        raise conflict("frozen", "The metric, the rule and the step froze at the first submission.")


def _start_over(
    competition: Competition, prepared: Prepared, step: float | None, *, layout_key: str = ""
) -> None:
    competition.grid = choose_grid(competition, prepared, step)
    competition.save(
        update_fields=["metric", "beta", "metric_options", "rule", "step", "perfect_score", "finer_steps"]
    )
    holdout = add(competition, prepared, layout_key=layout_key)
    competition.ladders.update(holdout=holdout, **ladders.Position.start(holdout).columns())
    benchmarks.release_again(competition, holdout)
