"""Versions of a competition's holdout."""

from copy import copy

from django.db import transaction
from django.db.models import Max

from leaderboard import wording
from leaderboard.domain.core import audit, locks, periods
from leaderboard.domain.core.changes import Change, FileChange
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.scoring import holdout_labels, ladders, practice, public_facts
from leaderboard.domain.setup import benchmarks, data_files, downloads, solutions, staff_submissions
from leaderboard.domain.setup.solutions import Prepared, SolutionFiles
from leaderboard.models import Competition, Holdout, PointScale, User
from leaderboard.storage import files
from mechanisms import OFFERED_RULES, RULES, Grid, Score, suggest_grid
from mechanisms.metrics import Choice

# How many submissions an entrant is taken to make where no deadline says.
USUAL_SUBMISSIONS = 20
STEP_WITH_NO_BOARD = 0.001  # it only sets how many digits of a final score are shown


def score_baseline(competition: Competition, prepared: Prepared) -> Score | None:
    """None with no public row. Call it before any lock is taken: a scoring file may be slow."""
    if not len((public := prepared.labels.public).index):
        return None
    metric = public_facts.get_metric(competition, prepared.layout)
    return metric.score(public.truth, prepared.labels.baseline[public.index])


def add(
    competition: Competition, prepared: Prepared, baseline: Score | None, *, layout_key: str = ""
) -> Holdout:
    """Store a new current version. `layout_key` names a stored layout that is the same as this one's."""
    public, release = prepared.labels.public, public_facts.NO_RELEASE
    if baseline is not None:
        release = public_facts.build_rule(competition).start(baseline).release
    if competition.has_board != bool(len(public.index)):
        competition.has_board = not competition.has_board
        competition.save(update_fields=["has_board"])
    competition.holdouts.update(is_current=False)
    holdout = Holdout.objects.create(
        competition=competition,
        version=(competition.holdouts.aggregate(last=Max("version"))["last"] or 0) + 1,
        is_current=True,
        layout_key=layout_key or files.put("layouts", prepared.layout.to_bytes()),
        practice_key=practice.store_labels(prepared.labels.truth, prepared.labels.usage),
        has_private_rows=len(prepared.labels.graded) > 0,
        awaits_answers=len(prepared.labels.awaited) > 0,
        baseline_is_constant=prepared.baseline_is_constant,
        baseline_release=release,
    )
    holdout_labels.store_labels(holdout, prepared.labels, prepared.layout.kind)
    downloads.store_layout_files(holdout, prepared.layout)
    return holdout


def count_expected_submissions(competition: Competition) -> int:
    """All that one entrant may send."""
    if not competition.renews_slots:
        return competition.limit
    if competition.deadline is None:
        return USUAL_SUBMISSIONS
    last_moment = competition.deadline - competition.deadline.resolution  # a period may begin at the deadline
    return max(1, competition.limit * periods.count_begun(competition, last_moment))


def choose_grid(competition: Competition, prepared: Prepared, step: float | None = None) -> Grid:
    if competition.rule not in RULES:
        offered = ", ".join(OFFERED_RULES)
        raise Refusal("bad_rule", f"There is no rule {competition.rule!r}. Use one of: {offered}.")
    if step is not None and not 1e-30 <= step <= 1e30:
        suggested = choose_grid(competition, prepared).step
        raise Refusal(
            "bad_step", f"The step is a positive number. For this solution we suggest {suggested:g}."
        )
    metric, public = public_facts.get_metric(competition, prepared.layout), prepared.labels.public
    if not len(public.index):
        return Grid(step or STEP_WITH_NO_BOARD)
    baseline, submissions = prepared.labels.baseline[public.index], count_expected_submissions(competition)
    return suggest_grid(
        metric, public.truth, baseline, rule=competition.rule, step=step, submissions=submissions
    )


def load_current(competition: Competition) -> Prepared:
    holdout = public_facts.get_holdout(competition)
    return Prepared(
        public_facts.get_layout(holdout), holdout_labels.load_labels(holdout), holdout.baseline_is_constant
    )


def is_frozen(competition: Competition) -> bool:
    return staff_submissions.has_student_submissions(competition)


def describe_rule(competition: Competition) -> dict[str, str]:
    return {"the rule": RULES[competition.rule].title, "the step": f"{competition.step:g}"}


def plan_change_rule(
    competition: Competition, rule: str, step: float | None, *, by: User | None
) -> Change[None]:
    """Choose the rule and the step again. With no step, the suggested one is taken."""
    _require_unfrozen(competition)
    changed = copy(competition)
    changed.rule = rule
    holdout, prepared = public_facts.get_holdout(competition), load_current(competition)
    changed.grid = grid = choose_grid(changed, prepared, step)
    old, new = describe_rule(competition), describe_rule(changed)
    said = [
        f"{what.capitalize()} changes from “{old[what]}” to “{new[what]}”. No student has submitted yet."
        for what in old
        if old[what] != new[what]
    ]
    if rule != competition.rule and RULES[rule].warning:
        said.append(RULES[rule].warning)

    def work() -> None:
        baseline = score_baseline(changed, prepared)
        ahead = benchmarks.score_ahead(changed, prepared, changed.benchmarks.all())
        with transaction.atomic():
            locks.lock_all_pools(changed)
            _require_unfrozen(changed)
            if public_facts.get_holdout(changed) != holdout:
                raise conflict(
                    "solution_replaced", "The solution was replaced just now. Choose the rule again."
                )
            benchmarks.require_scored(changed, ahead)
            staff_submissions.discard(changed)
            changed.rule, changed.grid = rule, grid
            _start_over(changed, prepared, baseline, ahead, layout_key=holdout.layout_key)
            data_files.keep_findings(holdout, public_facts.get_holdout(changed))
            template = "Set the rule to {rule} and the step to {step}."
            audit.record(changed, by, "change_rule", template, rule, changed.step)

    return FileChange([*said, *staff_submissions.describe_loss(competition)], work)


def plan_start_over(
    competition: Competition,
    given: SolutionFiles,
    choice: Choice,
    *,
    step: float | None = None,
    by: User | None,
) -> Change[tuple[str, ...]]:
    """Take another solution, and perhaps another metric. The work returns notes on how the solution was read."""
    require_replaceable(competition)

    def work() -> tuple[str, ...]:
        changed = copy(competition)
        changed.scoring = choice
        prepared, scoring = solutions.prepare(changed, given), changed.scoring
        grid, baseline = choose_grid(changed, prepared, step), score_baseline(changed, prepared)
        with transaction.atomic():
            locks.lock_all_pools(changed)
            require_replaceable(changed)
            changed.scoring, changed.grid = scoring, grid
            staff_submissions.discard(changed)
            benchmarks.drop_predictions(changed)
            _start_over(changed, prepared, baseline, {})
            template = "Replaced the solution before any submission; metric {metric}."
            audit.record(changed, by, "replace_solution", template, changed.metric)
        data_files.search_course(changed)
        return prepared.notes

    fate = "is chosen again" if step is None else "stays" if step == competition.step else f"becomes {step:g}"
    said = [f"The step, now {competition.step:g}, {fate}. No student has submitted yet."]
    if choice.names[0] != competition.metric or choice.file != competition.scoring.file:
        old, new = public_facts.get_metric_type(competition), choice.types[0]
        said.append(f"The metric changes from {old.title} to {new.title}.")
    kept = [
        f"“{each.name}”" for each in benchmarks.filter_earning_points(competition.benchmarks.order_by("pk"))
    ]
    if count := competition.benchmarks.count() - len(kept):
        said.append(f"This removes {wording.count(count, 'benchmark')}.")
    if kept:
        said.append(
            f"The points for beating {', '.join(kept)} stay. Each benchmark needs a new file before you publish."
        )
    said += staff_submissions.describe_loss(competition)
    if PointScale.objects.filter(competition=competition).exists():
        said.append("The point scale stays as it is. Check its levels under Grades.")
    return FileChange(said, work)


def require_replaceable(competition: Competition) -> None:
    _require_unfrozen(competition)
    if not competition.is_draft and (
        used := benchmarks.filter_earning_points(competition.benchmarks.all()).first()
    ):
        raise conflict(
            "in_the_scale",
            f"There are points for beating “{used.name}”, which would need a file for the new rows before "
            "students see it. Unpublish the competition under Settings first.",
        )


def get_chosen_step(competition: Competition) -> float | None:
    """None if the step is the one that we suggest, so that other rows get their own."""
    return (
        None
        if choose_grid(competition, load_current(competition)).step == competition.step
        else competition.step
    )


def _require_unfrozen(competition: Competition) -> None:
    if is_frozen(competition):
        raise conflict(
            "frozen", "A student has submitted, so the metric, the rule and the step can no longer change."
        )


def _start_over(
    competition: Competition,
    prepared: Prepared,
    baseline: Score | None,
    ahead: dict[str, Score],
    *,
    layout_key: str = "",
) -> None:
    competition.save(
        update_fields=[
            "metric",
            "metric_options",
            "scoring_file",
            "uses_bootstrap",
            "rule",
            "step",
            "perfect_score",
            "finer_steps",
            "grid_rows",
        ]
    )
    holdout = add(competition, prepared, baseline, layout_key=layout_key)
    competition.ladders.update(holdout=holdout, **ladders.Position.from_baseline(holdout).columns())
    benchmarks.release_again(competition, holdout, ahead)
