"""Celery's doors. A message carries ids only, and delivering one twice does no harm."""

from typing import Any

from celery import shared_task
from celery.signals import task_prerun, worker_ready
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections

from leaderboard.celery import (
    BACKGROUND,
    GRADES_TASK,
    MAIL_TASK,
    NOTIFY_TASK,
    PULSE_TASK,
    PURGE_TASK,
    REMIND_TASK,
    RESCORE_TASK,
    REVIEW_TASK,
    SCORE_TASK,
    SCORING,
    SEARCH_TASK,
    SPLIT_TASK,
    STUDY_TASK,
    SWEEP_TASK,
)
from leaderboard.domain.core import receipts, work
from leaderboard.domain.linking import notices, retention, scheduling
from leaderboard.domain.lms import launches, passback
from leaderboard.domain.people import letters
from leaderboard.domain.scoring import scorer
from leaderboard.domain.setup import data_files, kept_files, rescoring
from leaderboard.domain.setup.datasets import jobs
from leaderboard.domain.studies import study_worker
from leaderboard.domain.workflows import disk_watch, heartbeats, recovery, upgrade_backups
from leaderboard.models import DataFile


@shared_task(name=SCORE_TASK)
def score(entrant_id: int) -> None:
    scorer.score_queued(entrant_id)


@shared_task(name=RESCORE_TASK)
def rescore() -> None:
    rescoring.move_ladders()


@shared_task(name=REVIEW_TASK)
def review(competition_id: int) -> None:
    scheduling.review_some(competition_id)


@shared_task(name=NOTIFY_TASK)
def notify() -> None:
    notices.send_mail()


@shared_task(name=PURGE_TASK)
def purge() -> None:
    retention.purge()
    receipts.purge()
    kept_files.purge()
    launches.purge()
    SessionStore.clear_expired()


@shared_task(name=STUDY_TASK)
def study(study_id: int) -> None:
    study_worker.run(study_id)


@shared_task(name=SPLIT_TASK)
def split(split_id: int) -> None:
    jobs.run(split_id)


@shared_task(name=SEARCH_TASK)
def search_data_files() -> None:
    data_files.search_due(DataFile.objects.all())


@shared_task(name=MAIL_TASK)
def send_mail() -> None:
    letters.send_due()


@shared_task(name=REMIND_TASK)
def remind() -> None:
    letters.remind()


@shared_task(name=GRADES_TASK)
def send_grades() -> None:
    passback.send_due()


@shared_task(name=SWEEP_TASK)
def sweep() -> None:
    recovery.sweep()
    heartbeats.record(SCORING)
    work.wake(PULSE_TASK, expires=settings.SWEEP_SECONDS)


@shared_task(name=PULSE_TASK)
def pulse() -> None:
    heartbeats.record(BACKGROUND)
    upgrade_backups.delete_expired()
    disk_watch.tell_owners()


@worker_ready.connect
def _sweep_at_start(**_: Any) -> None:
    work.wake(SWEEP_TASK)


@task_prerun.connect
def _check_connection(**_: Any) -> None:
    close_old_connections()  # as Django does before a request
