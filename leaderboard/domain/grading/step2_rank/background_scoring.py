"""For the sweep: a worker scores what the results will need before any request asks for it."""

from django.db.models import Exists, OuterRef, Q

from leaderboard.domain.core import missing_plug_ins
from leaderboard.domain.grading.step2_rank import exact_scores
from leaderboard.domain.scoring.score_jobs import Job
from leaderboard.models import Benchmark, Competition, Final, Submission
from leaderboard.models.sealed import ReferenceScore, SealedScore


def sweep() -> None:
    """The submissions for grading only, the baseline and the benchmarks."""
    sealed = SealedScore.objects.filter(submission=OuterRef("submission"), holdout__is_current=True)
    finals = Final.objects.filter(
        ~Exists(sealed), competition__revealed_at=None, submission__status=Submission.Status.UNSCORED
    )
    stored = ReferenceScore.objects.filter(holdout__is_current=True)
    own = stored.filter(holdout__competition=OuterRef("competition"), predictions=OuterRef("predictions_key"))
    due = Competition.objects.filter(
        Exists(Submission.objects.filter(competition=OuterRef("pk"))),
        Q(pk__in=finals.values("competition"))
        | Q(pk__in=Benchmark.objects.filter(~Exists(own)).values("competition"))
        | ~Q(pk__in=stored.values("holdout__competition")),
    )
    for competition in due:
        if not missing_plug_ins.describe_problem(competition):
            Job(exact_scores.store_missing, competition).start()
