"""The Celery application: its queues, its tasks' names and its schedule."""

import os

from celery import Celery
from django.conf import settings

SCORING = "scoring"
BACKGROUND = "background"
POLL_SECONDS = {SCORING: 0.05, BACKGROUND: 0.25}  # polling is most of what an idle embedded site does
SCORE_TASK = "leaderboard.tasks.score"
RESCORE_TASK = "leaderboard.tasks.rescore"
RESULTS_TASK = "leaderboard.tasks.score_for_results"
PURGE_TASK = "leaderboard.tasks.purge"
REVIEW_TASK = "leaderboard.tasks.review"
STUDY_TASK = "leaderboard.tasks.study"
SPLIT_TASK = "leaderboard.tasks.split"
SEARCH_TASK = "leaderboard.tasks.search_data_files"
MAIL_TASK = "leaderboard.tasks.send_mail"
REMIND_TASK = "leaderboard.tasks.remind"
GRADES_TASK = "leaderboard.tasks.send_grades"
CLASS_LIST_TASK = "leaderboard.tasks.read_class_list"
PULSE_TASK = "leaderboard.tasks.pulse"
SWEEP_TASK = "leaderboard.tasks.sweep"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard.settings")


def make_app(*, set_as_current: bool = True, poll_seconds: float = POLL_SECONDS[SCORING]) -> Celery:
    """An application consumes one set of queues, so each worker thread makes its own."""
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        os.environ.pop(f"CELERY_{name}", None)  # another program's, which Celery would put before our setting
    made = Celery("leaderboard", set_as_current=set_as_current)
    made.conf.update(
        broker_url=settings.CELERY_BROKER_URL,
        broker_transport_options={"polling_interval": poll_seconds} if is_in_process() else _FAIL_FAST,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        CELERY_DB_REUSE_MAX=1000,  # or each task connects anew; tasks.py drops a connection that has broken
        imports=["leaderboard.tasks"],
        task_default_queue=BACKGROUND,
        task_routes={name: {"queue": SCORING} for name in (SCORE_TASK, RESULTS_TASK, SWEEP_TASK)},
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        beat_schedule={
            "sweep": {
                "task": SWEEP_TASK,
                "schedule": settings.SWEEP_SECONDS,
                "options": {"expires": 6 * settings.SWEEP_SECONDS},
            }
        },
    )
    return made


def is_in_process() -> bool:
    return settings.CELERY_BROKER_URL.startswith("memory:")


# A message only wakes a worker, and the sweep makes up for a lost one. No upload waits for the broker.
# Nor does Redis hear acknowledgements: each that failed would cost a worker one of its places for good.
_FAIL_FAST = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 2, "ack_emulation": False}

app = make_app()
