"""What an organizer should know about their holdout before relying on it."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from django.db.models import Q

from leaderboard import wording
from leaderboard.domain.core import missing_plug_ins
from leaderboard.domain.scoring import holdout_labels, public_facts
from leaderboard.domain.scoring.holdout_labels import Labels
from leaderboard.domain.setup import benchmarks, data_file_status, holdouts, legacy_misreadings
from leaderboard.domain.setup.random_split import ENOUGH_PUBLIC_ROWS
from leaderboard.domain.setup.solutions import Prepared
from leaderboard.models import Competition, DataFile, Holdout
from leaderboard.models.sealed import SealedHoldout, SealedScore
from leaderboard.tables import Layout, Usage
from mechanisms.metrics.combined import answers_of, groups_of

FEW_ROWS_ADVICE = (
    f"With fewer than {ENOUGH_PUBLIC_ROWS:,} public rows, the leaderboard shows only clear gains, "
    "so many students will tie on it."
)
FEW_IN_A_CLASS = 30
FEW_GROUPS = 30
MANY_CLASSES = 1000


def list_warnings(competition: Competition, *, with_size: bool = True, is_brief: bool = False) -> list[str]:
    """Pages state a small size as a fact, not a warning. `is_brief` also omits the rare classes that come with it."""
    holdout = public_facts.get_holdout(competition)
    sealed = holdout_labels.get_sealed_holdout(holdout)
    found = [
        *benchmarks.describe_waiting(competition),
        *legacy_misreadings.list_warnings(competition),
        *list_held_file_warnings(competition),
        *_about_failures(competition, holdout),
    ]
    found += [
        f"The ids in {file.name} are not the solution's, so predictions for it will be refused. "
        "Replace or remove that file under Data files."
        for file in competition.data_files.filter(has_other_ids=True)
    ]
    found += [
        f"The benchmark “{each.name}” lacks the added test rows, and the final results wait for it. "
        "Under Scoring, add a file for all rows under that name."
        for each in competition.benchmarks.filter(lacks_rows=True)
    ]
    if not competition.has_board:
        return found
    layout = public_facts.get_layout(holdout)
    found += _about_rows(
        layout,
        sealed.public_rows,
        holdout.has_private_rows,
        lambda: holdout_labels.load_labels(holdout),
        with_size=with_size,
        is_brief=is_brief,
    )
    if _is_used_up(competition, sealed):
        found.append(
            "Another competition had the same test rows, and its results are revealed. Its students know their "
            "exact scores, which helps them guess the answers. New rows are safer."
        )
    if _has_another_split(competition, sealed):
        found.append(
            "Another competition on this site was split from the same data set, so the training file of each may "
            "hold answers of the other. If a student can get both, delete one competition or give it other data."
        )
    return [*found, *filter(None, [public_facts.build_rule(competition).warning])]


def _about_failures(competition: Competition, holdout: Holdout) -> list[str]:
    """Students see a plain stay, so only an organizer can notice that the code fails on their files."""
    if not missing_plug_ins.has_custom_metric(competition):
        return []
    lacking = Q(public=None) if competition.has_board else Q(pk__in=[])
    if holdout.has_private_rows and not holdout.awaits_answers:
        lacking |= Q(private=None, submission__lacks_rows=False)
    scores = SealedScore.objects.filter(lacking, holdout=holdout).order_by("-submission")
    if not (failed := list(map(str, scores.values_list("submission", flat=True)))):
        return []
    return [
        f"The scoring code failed on {wording.count(len(failed), 'submission')}, by number: "
        f"{wording.first_few(failed, 5)}. The students were not told. The site's log has the line that failed. "
        "If a file was malformed, tell the student, and grant an extra submission."
    ]


def list_correction_warnings(competition: Competition, new: Prepared) -> list[str]:
    """What a corrected solution would make worse, to be said before the class is told of it."""
    old = holdouts.load_current(competition)
    before = _about_prepared(old)
    found = [caution for caution in _about_prepared(new) if caution not in before]
    usage = _usage_by_id(new)
    moves = Counter((was, usage.get(key)) for key, was in _usage_by_id(old).items())
    if count := moves[Usage.PUBLIC, Usage.PRIVATE]:
        found.append(
            f"{wording.count(count, 'public row')} would become private. Students have tuned their models to the "
            "public rows, so the final results would reward that. Leave the Usage column out to keep the split."
        )
    if count := moves[Usage.PRIVATE, Usage.PUBLIC]:
        found.append(
            f"{wording.count(count, 'private row')} would become public. The leaderboard would show their scores at "
            "once, and they could never again be a fair test. Leave the Usage column out to keep the split."
        )
    return found


def _about_prepared(prepared: Prepared) -> list[str]:
    labels = prepared.labels
    return _about_rows(prepared.layout, len(labels.public.index), len(labels.graded) > 0, lambda: labels)


def _usage_by_id(prepared: Prepared) -> dict[str, int]:
    return dict(zip(prepared.layout.id_texts(), prepared.labels.usage.tolist(), strict=True))


def _about_rows(
    layout: Layout,
    public_rows: int,
    has_private_rows: bool,
    labels: Callable[[], Labels],
    *,
    with_size: bool = True,
    is_brief: bool = False,
) -> list[str]:
    """The labels are loaded only where they are needed."""
    found, is_small = [], public_rows < ENOUGH_PUBLIC_ROWS
    if is_small and with_size:
        found.append(f"Only {wording.count(public_rows, 'row')} are public. {FEW_ROWS_ADVICE}")
    if layout.group_column and (groups := _groups(labels())) < FEW_GROUPS:
        found.append(
            f"The public rows form only {wording.count(groups, 'group')}. Below {FEW_GROUPS}, the Ladder can "
            "hardly tell a gain from chance. Use smaller groups, or more data."
        )
    if len(layout.classes) > MANY_CLASSES:
        found.append(
            f"The {len(layout.classes):,} classes are published, and a file that names another is refused. If the "
            "training data has classes that the solution lacks, choose exact_match, which takes any answer."
        )
    elif layout.classes and not (is_brief and is_small) and (rare := _rare_classes(layout, labels())):
        found.append(
            f"Fewer than {FEW_IN_A_CLASS} public rows have the class {rare}. A handful of rows can then swing a "
            "score, so only large gains show. Merge rare classes, or add rows."
        )
    if not has_private_rows:
        found.append(
            "No row is private, so the final results will be the leaderboard scores. Students can overfit those, "
            "and small gains do not show in them. Do not grade on them."
        )
    return found


def list_held_file_warnings(competition: Competition) -> list[str]:
    """Its own, and those of the course's other competitions that are held back for its answers."""
    holdout, found = str(public_facts.get_holdout(competition).pk), []
    for status in data_file_status.get_statuses(data_file_status.list_in_course(competition)):
        file, is_own = status.file, status.file.competition_id == competition.pk
        if status.reasons and (is_own or file.findings.get(holdout) in status.reasons):
            name, there = (file.name, "") if is_own else (f"{file.name} of “{file.competition}”", " there")
            found.append(
                f"Students cannot download {name}: it {status.reasons[0]}. Under Data files{there}, "
                "remove it or offer it anyway."
            )
    return found


def count_public_groups(holdout: Holdout) -> int:
    """0 where rows have no groups."""
    return (
        _groups(holdout_labels.load_labels(holdout)) if public_facts.get_layout(holdout).group_column else 0
    )


def _groups(labels: Labels) -> int:
    groups = groups_of(labels.public.truth)
    return 0 if groups is None else len(np.unique(groups))


def _rare_classes(layout: Layout, labels: Labels) -> str:
    classes = layout.classes
    counts = np.bincount(answers_of(labels.public.truth), minlength=len(classes))
    rare = [
        f"“{name}” ({count})" for name, count in zip(classes, counts, strict=True) if count < FEW_IN_A_CLASS
    ]
    return wording.first_few(rare, 5)


def _is_used_up(competition: Competition, sealed: SealedHoldout) -> bool:
    same = SealedHoldout.objects.filter(labels_digest=sealed.labels_digest).exclude(
        holdout__competition=competition
    )
    return same.filter(holdout__competition__revealed_at__isnull=False).exists()


def _has_another_split(competition: Competition, sealed: SealedHoldout) -> bool:
    """A copy has the same split, and gives nothing away."""
    sources = competition.data_files.exclude(split_from="").values("split_from")
    copies = SealedHoldout.objects.filter(labels_digest=sealed.labels_digest).values("holdout__competition")
    return DataFile.objects.filter(split_from__in=sources).exclude(competition__in=copies).exists()
