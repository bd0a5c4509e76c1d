"""Large made-up classes, written straight into a site's tables. Import it only once Django is set up."""

import io
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone
from PIL import Image

from benchmarks.tasks import Task
from leaderboard import models as m
from leaderboard.domain.accounts import tokens
from leaderboard.domain.core import background_work, pools
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step2_rank import exact_scores, results
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.linking import background_review
from leaderboard.domain.people import enrollment, teams
from leaderboard.domain.scoring import public_facts, reference_lines, score_jobs, scorer
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import benchmarks, competitions, data_files, images, rescoring
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import admission
from leaderboard.models.sealed import SealedScore
from leaderboard.storage import files

MODELS = 200  # distinct files of predictions, which the submissions share
TERM = timedelta(weeks=12)


def open_competition(slug: str, rows: int, by: m.User | None = None, **settings: Any) -> m.Competition:
    organizer = by or m.User.objects.create(email=f"organizer@{slug}.example")
    opens_at = timezone.now() - TERM - timedelta(weeks=2)
    competition = m.Competition(slug=slug, title=slug, metric="accuracy", opens_at=opens_at, **settings)
    competitions.create(competition, SolutionFiles(Task(rows).solution()), by=organizer)
    return competition


@transaction.atomic
def enrolled(slug: str, rows: int, students: int, watchers: int = 0, limit: int = 2) -> dict[str, list[str]]:
    """A class that has not started, made through the site's own enrollment."""
    competition = open_competition(slug, rows, limit=limit)
    users = [enrollment.enroll(competition, f"{n}@{slug}.example", by=None).user for n in range(students)]
    return {
        "tokens": [tokens.issue(user, "benchmark") for user in users],
        "sessions": [session(user) for user in users[:watchers]],
    }


def with_history(slug: str, rows: int, teams: int, submissions: int, **settings: Any) -> dict[str, list[str]]:
    """A class near the end of its term. The sign-ins are of 40 students from all over the board."""
    with transaction.atomic():
        competition = open_competition(slug, rows, **settings)
        users = m.User.objects.bulk_create(m.User(email=f"{n}@{slug}.example") for n in range(teams))
        students = m.Student.objects.bulk_create(
            m.Student(course=competition.course, user=user, email=user.email) for user in users
        )
        fill(competition, rows, students, submissions)
        users = users[:: max(1, teams // 40)]
        exact_scores.store_missing(competition)  # no worker runs here
        levels = [scale_changes.Level(0.6, 50), scale_changes.Level(0.75, 80), scale_changes.Level(0.9, 100)]
        scale_changes.save_scale(competition, scale_changes.Scale(m.PointScale.Shape.LINE, levels), by=None)
        access = {
            "tokens": [tokens.issue(user, "benchmark") for user in users],
            "sessions": [session(user) for user in users],
            "organizer": [session(competition.course.staff.get().user)],
        }
    if connection.vendor == "postgresql":  # as autovacuum would have, over a term
        connection.cursor().execute("VACUUM ANALYZE")
    return access


def play(slug: str, rows: int, teams: int, each: int) -> None:
    """Give an enrolled class a real history, through admission and scoring."""
    competition, task, rng = m.Competition.objects.get(slug=slug), Task(rows), np.random.default_rng(0)
    uploads = [Upload(task.file(rate, rng)) for rate in np.linspace(0.4, 0.2, each)]
    for student in competition.course.roster.order_by("pk")[:teams]:
        sent = [admission.submit(competition, student.user, upload).submission for upload in uploads]
        scorer.score_queued(sent[0].entrant_id)
    while competition.submissions.filter(status=m.Submission.Status.QUEUED).exists():
        time.sleep(0.2)
    background_review.finish(competition)


def time_rescore(slug: str, rows: int) -> None:
    """Print the seconds from the running site's first moved ladder to its last."""
    competition = m.Competition.objects.get(slug=slug)
    prepared = rescoring.prepare(competition, Task(rows).solution(flipped=100))
    rescoring.begin(competition, prepared, "Rescored.", grant_slot=False, by=None)
    while rescoring.get_progress(competition):
        time.sleep(0.5)
    moves = m.LadderEvent.objects.filter(ladder__competition=competition, kind=m.LadderEvent.Kind.RESCORE)
    print((moves.latest("at").at - moves.earliest("at").at).total_seconds())


def with_handouts(slug: str, students: int, megabytes: int, report_bytes: int) -> dict[str, Any]:
    """A sample submission of that size, a WebP photo of 12 megapixels, and a report from each student."""
    organizer, rng = m.User.objects.create(email=f"organizer@{slug}.example"), np.random.default_rng(0)
    competition = m.Competition(slug=slug, title=slug, metric="accuracy", asks_for=["Report"])
    rows = (f"image-{row:0>91},{row % 2}\n" for row in range(megabytes * 2**20 // 100 + 1))
    competitions.create(competition, SolutionFiles(f"id,y\n{''.join(rows)}".encode()), by=organizer)
    grain = Image.fromarray(rng.integers(0, 256, (375, 500, 3), np.uint8))
    grain.resize((4000, 3000), Image.Resampling.BICUBIC).save(photo := io.BytesIO(), "WEBP", quality=70)
    kept = images.add(competition, "photo.webp", photo.getvalue(), by=None)
    users = [enrollment.enroll(competition, f"{n}@{slug}.example", by=None).user for n in range(students)]
    for user in users:
        hand_ins.save_hand_in(competition, user, Upload(rng.bytes(report_bytes), "report.pdf"))
    sessions = [session(user) for user in users]
    return {"sessions": sessions, "organizer": session(organizer), "photo": [photo.tell(), kept.size]}


def with_team(slug: str) -> dict[str, list[str]]:
    """Two teammates, who are asked for a report."""
    competition = open_competition(slug, 100, asks_for=["Report"], max_team_size=2)
    people = [enrollment.enroll(competition, f"{n}@{slug}.example", by=None) for n in range(2)]
    users = [each.user for each in people]
    with transaction.atomic():
        teams.merge(competition, *(pools.require_entrant(competition, each) for each in people))
    return {
        "tokens": [tokens.issue(user, "benchmark") for user in users],
        "sessions": list(map(session, users)),
    }


def change(slug: str, **settings: Any) -> None:
    m.Competition.objects.filter(slug=slug).update(**settings)


def end_in(slug: str, seconds: float) -> float:
    change(slug, deadline=(deadline := timezone.now() + timedelta(seconds=seconds)))
    return deadline.timestamp()


def offer(slug: str, name: str) -> None:
    with Path(name).open("rb") as file:
        data_files.add(m.Competition.objects.get(slug=slug), name, file, by=None)


def organizers_session(slug: str) -> str:
    return session(m.User.objects.get(email=f"organizer@{slug}.example"))


def session(user: m.User) -> str:
    store = SessionStore()
    store.update(
        {
            "_auth_user_id": str(user.pk),
            "_auth_user_backend": "allauth.account.auth_backends.AuthenticationBackend",
            "_auth_user_hash": user.get_session_auth_hash(),
        }
    )
    store.create()
    return store.session_key


def do_workers_part(competition: m.Competition) -> None:
    """All that a request for results would wait for, since no worker runs here."""
    exact_scores.store_missing(competition)
    at_once = mock.patch.object(background_work, "wake", lambda _, *ids, **__: score_jobs.run(*ids))
    with at_once, suppress(score_jobs.NotScoredYet), score_jobs.serving_request(0):
        results.group_statistical_ties(competition, results.compute_provisional(competition))


def grade_in_parts(competition: m.Competition, rows: int) -> None:
    """A scale with all four parts and two benchmarks, and a mark for everyone."""
    rng, task = np.random.default_rng(competition.pk), Task(rows)
    for name, rate in (("Tree", 0.3), ("Forest", 0.15)):
        benchmarks.add(competition, name, task.file(rate, rng), by=None)
    exact_scores.store_missing(competition)  # no worker runs here
    references = exact_scores.list_references(competition)
    scale = scale_changes.Scale(
        m.PointScale.Shape.LINE,
        [scale_changes.Level(each.score, 60 - 20 * n, each) for n, each in enumerate(references)],
        targets=reference_lines.list_released(competition),
        board_weight=10,
        checkpoint=competition.opens_at + TERM / 3,
        checkpoint_weight=10,
        report_weight=20,
    )
    scale_changes.save_scale(competition, scale, by=None)
    competition.participations.update(
        mark=F("pk") % 11, mark_comment="Made up. " * 20, marked_at=timezone.now()
    )


def fill(competition: m.Competition, rows: int, students: list[m.Student], submissions: int) -> None:
    """Enter these students, each alone, with a term's submissions among them."""
    teams = len(students)
    rng, task, here = np.random.default_rng(0), Task(rows), {"competition": competition}
    holdout = public_facts.get_holdout(competition)
    judge = Judge(competition, holdout)
    models = []
    for rate in np.linspace(0.1, 0.4, MODELS):
        guess = task.guess(rate, rng)
        public = judge.public(guess)
        scores = {"public": public.value, "private": judge.private(guess)}
        models.append((files.put_array("predictions", guess), judge.rule.start(public).release, scores))

    drawn = [models[index] for index in rng.integers(MODELS, size=submissions)]
    releases = [release for _, release, _ in drawn[:teams]]  # each team climbs once, with its first
    ladders = m.Ladder.objects.bulk_create(
        m.Ladder(**here, holdout=holdout, release=each) for each in releases
    )
    entrants = m.Entrant.objects.bulk_create(
        m.Entrant(**here, name=f"Team {each.pk}", ladder=each) for each in ladders
    )
    m.Participation.objects.bulk_create(
        m.Participation(**here, student=student, entrant=entrant, joined_at=competition.opens_at)
        for student, entrant in zip(students, entrants, strict=True)
    )
    sent = m.Submission.objects.bulk_create(
        (
            m.Submission(
                **here,
                sender=students[n % teams],
                entrant=entrants[n % teams],
                received_at=(at := competition.opens_at + TERM * n / submissions),
                scored_at=at,
                status=m.Submission.Status.SCORED,
                climbed=n < teams,
                released_score=releases[n % teams],
                beat_baseline=True,
                least_gain=competition.step,
                predictions_key=key,
            )
            for n, (key, _, _) in enumerate(drawn)
        ),
        batch_size=2000,
    )
    m.Charge.objects.bulk_create(
        (m.Charge(student_id=each.sender_id, submission=each) for each in sent), batch_size=5000
    )
    SealedScore.objects.bulk_create(
        (
            SealedScore(submission=each, holdout=holdout, **scores)
            for each, (_, _, scores) in zip(sent, drawn, strict=True)
        ),
        batch_size=5000,
    )
    m.Standing.objects.bulk_create(
        m.Standing(
            **here,
            ladder=entrant.ladder,
            name=entrant.name,
            score=release,
            loss=-release,
            sequence=first.pk,
            beat_baseline=True,
            submissions=submissions // teams,
        )
        for entrant, release, first in zip(entrants, releases, sent, strict=False)
    )
