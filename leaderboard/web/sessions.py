"""Django's sessions in the database, read by a compiled query: every page begins with one."""

from datetime import datetime

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.models.compiled_queries import compiled, first


class SessionStore(db.SessionStore):  # its name is part of what signs the stored sessions
    def _get_session_from_db(self) -> Session | None:
        found = first(_live(self.session_key or "", timezone.now()))
        if found is None:
            self._session_key = None
        return found


@compiled
def _live(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
