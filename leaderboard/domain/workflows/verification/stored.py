"""The stored files, and the exact scores that follow from them."""

import hashlib
from functools import cache, partial

from leaderboard.domain.scoring import public_facts, vault
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.setup import misread
from leaderboard.domain.workflows.verification import reading
from leaderboard.domain.workflows.verification.findings import Check
from leaderboard.models import Competition, Holdout, Submission
from leaderboard.models.sealed import SealedScore
from leaderboard.storage import arrays, files
from leaderboard.tables import BadFile, read_predictions


def check_files(competition: Competition) -> Check:
    check = Check("Stored files", "file")
    for holdout in competition.holdouts.order_by("version"):
        _check_holdout(check, holdout)
    for submission in competition.submissions.order_by("pk").iterator():
        _check_submission(check, competition, submission)
    # These have no digest of their own.
    for what, rows in (
        ("Data file", competition.data_files),
        ("Image", competition.images),
        ("Hand-in", competition.hand_ins),
        ("Run of the code", competition.reproductions.exclude(key="")),
    ):
        for pk, key, size in rows.values_list("pk", "key", "size"):
            check.examined += 1
            with check.reading(f"{what} {pk}"), files.open(key) as file:
                check.compare(f"{what} {pk}", {"size": file.seek(0, 2)}, {"size": size})
    for name, key in competition.benchmarks.exclude(predictions_key="").values_list(
        "name", "predictions_key"
    ):
        check.examined += 1
        with check.reading(f"Benchmark “{name}”"):
            files.get_array(key)
    return check


def _check_holdout(check: Check, holdout: Holdout) -> None:
    what, sealed = f"Solution, version {holdout.version}", vault.record(holdout)
    keys = sealed.truth_key, sealed.usage_key, sealed.baseline_key
    check.examined += len(keys) + 1
    with check.reading(what):
        files.open(holdout.layout_key).close()
        labels = vault.Labels(*map(vault.store.get_array, keys))  # not `vault.labels`, which remembers
        if not arrays.has_digest(labels.truth, public_facts.layout(holdout).kind, sealed.labels_digest):
            check.problems.append(f"{what}: the labels do not match their digest.")
        counts = {"public_rows": len(labels.public.index), "private_rows": len(labels.private.index)}
        check.compare(what, vars(sealed), counts)
    for made in holdout.layout_files.all():
        check.examined += 1
        with check.reading(f"{what}, {made.name}"):
            if hashlib.sha256(files.get(made.key)).hexdigest() != made.digest:
                check.problems.append(f"{what}: {made.name} does not match its digest.")


def _check_submission(check: Check, competition: Competition, submission: Submission) -> None:
    what, holdout = f"Submission {submission.pk}", public_facts.holdout(competition)
    check.examined += 2
    with check.reading(f"{what}, predictions"):
        kind = public_facts.layout(holdout).kind
        if not arrays.has_digest(files.get_array(submission.predictions_key), kind, submission.digest):
            check.problems.append(f"{what}: the stored predictions do not match their digest.")
    with check.reading(f"{what}, upload"):
        layout = misread.layout_for(submission, public_facts.layout(holdout))
        try:
            values = read_predictions(files.get(submission.file_key), layout).values
        except BadFile:
            since = reading.read_again_at(competition)
            if not since or submission.received_at > since.created_at:
                raise
            check.notes.append(f"{what} keeps its earlier reading: its file would now be refused.")
            return
        if not arrays.has_digest(values, layout.kind, submission.digest):
            check.problems.append(
                f"{what}: the uploaded file does not hold the predictions that were admitted."
            )


def check_sealed_scores(competition: Competition) -> Check:
    check, judge_of = Check("Exact scores", "score"), cache(partial(Judge, competition))
    sealed = SealedScore.objects.filter(submission__competition=competition).order_by("submission", "holdout")
    if since := reading.read_again_at(competition):
        sealed = sealed.filter(holdout__gte=since)
    for score in sealed.select_related("submission", "holdout").iterator():
        what = f"Submission {score.submission_id}, on version {score.holdout.version} of the solution"
        check.examined += 1
        with check.reading(what):
            predictions = files.get_array(score.submission.predictions_key)
            again = judge_of(score.holdout).seal(score.submission_id, predictions)
            check.compare(what, vars(score), {"public": again.public, "private": again.private})
    return check
