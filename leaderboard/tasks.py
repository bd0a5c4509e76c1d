"""Celery's doors. A message carries ids only, and delivering one twice does no harm."""

from typing import Any

from celery import shared_task
from celery.signals import task_prerun, worker_ready
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections

from leaderboard import celery as names
from leaderboard.domain.core import background_work, form_receipts
from leaderboard.domain.linking import retention, review_scheduling
from leaderboard.domain.lms import class_lists, grade_passback, launches
from leaderboard.domain.people import class_emails, outbox
from leaderboard.domain.scoring import score_jobs, scorer
from leaderboard.domain.setup import data_files, kept_form_files, rescoring
from leaderboard.domain.setup.datasets import split_jobs
from leaderboard.domain.studies import study_worker
from leaderboard.domain.workflows import disk_warnings, heartbeats, recovery_sweep, site_backups
from leaderboard.models import DataFile

score = shared_task(scorer.score_soon, name=names.SCORE_TASK)
rescore = shared_task(rescoring.move_ladders, name=names.RESCORE_TASK)
score_for_results = shared_task(score_jobs.run_soon, name=names.RESULTS_TASK)
review = shared_task(review_scheduling.review_some, name=names.REVIEW_TASK)
study = shared_task(study_worker.run, name=names.STUDY_TASK)
split = shared_task(split_jobs.run, name=names.SPLIT_TASK)
send_mail = shared_task(outbox.send_due, name=names.MAIL_TASK)
remind = shared_task(class_emails.queue_reminders, name=names.REMIND_TASK)
send_grades = shared_task(grade_passback.send_due, name=names.GRADES_TASK)
read_class_list = shared_task(class_lists.read_due, name=names.CLASS_LIST_TASK)


@shared_task(name=names.PURGE_TASK)
def purge() -> None:
    retention.purge()
    form_receipts.purge()
    kept_form_files.purge()
    launches.purge()
    outbox.purge()
    SessionStore.clear_expired()


@shared_task(name=names.SEARCH_TASK)
def search_data_files() -> None:
    data_files.search_due(DataFile.objects.all())


@shared_task(name=names.SWEEP_TASK)
def sweep() -> None:
    recovery_sweep.run_sweep()
    heartbeats.record(names.SCORING)
    background_work.wake(names.PULSE_TASK, expires=settings.SWEEP_SECONDS)


@shared_task(name=names.PULSE_TASK)
def pulse() -> None:
    heartbeats.record(names.BACKGROUND)
    site_backups.delete_old()
    disk_warnings.notify_owners()


@worker_ready.connect
def _sweep_at_start(**_: Any) -> None:
    background_work.wake(names.SWEEP_TASK)


@task_prerun.connect
def _check_connection(**_: Any) -> None:
    close_old_connections()  # as Django does before a request
