"""What a person is told when the fault is the site's."""

import errno
import logging
from datetime import timedelta
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from leaderboard.domain.core.errors import Refusal
from leaderboard.processes.persistent_child import Unavailable
from leaderboard.storage import StoreUnavailable

NO_DATABASE = "no_database"
RETRY_AFTER = timedelta(seconds=30)

logger = logging.getLogger(__name__)


def describe_outage(error: Exception) -> Refusal | None:
    """None if this error is no outage."""
    if isinstance(error, StoreUnavailable) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        code = "storage_unavailable"
        detail = "The site cannot store files just now. Your file was not kept, and does not count towards your limit."
    elif isinstance(error, OperationalError | InterfaceError):
        code = NO_DATABASE  # a commit may have gone through all the same, so this promises less
        detail = (
            "The site's database does not answer. The same predictions never count twice towards your limit."
        )
    elif isinstance(error, Unavailable):
        code = "metric_missing"
        detail = "The code that scores this competition does not start, and the site's log says why. Nothing is lost."
    else:
        return None
    logger.error("%s: %s", code, error)
    detail += " Try again in a minute, and tell your organizer if the fault lasts."
    return Refusal(code, detail, HTTPStatus.SERVICE_UNAVAILABLE, retry_at=timezone.now() + RETRY_AFTER)
