"""Whether a view did what a form asked. It did if it redirects with no error, or answers with a secret."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.fallback import FallbackStorage
from django.http import HttpRequest
from django.http.response import HttpResponseBase

View = Callable[..., HttpResponseBase]
MOST_MESSAGES = 50

# Keys of the WSGI environment. No header can set them, since they lack the HTTP_ prefix.
_REFUSED, _SECRET = "ladderboard.refused", "ladderboard.answers_with_secret"


class MessageStorage(FallbackStorage):
    """A button's refusal is a redirect too. Only its message tells it from a success."""

    def add(self, level: int, message: str, extra_tags: str | None = "") -> None:
        if level >= messages.ERROR:
            self.request.META[_REFUSED] = True
        super().add(level, message, extra_tags)

    def _store(self, messages: list[Message], *arguments: Any, **options: Any) -> Any:
        """Those that no page has shown pile up in the session, if a script only ever posts."""
        return super()._store(messages[-MOST_MESSAGES:], *arguments, **options)  # type: ignore[misc]


def note_secret(request: HttpRequest) -> None:
    """For a view that answers with the page itself, because a redirect would have to keep a secret somewhere."""
    request.META[_SECRET] = True


def is_done(request: HttpRequest, response: HttpResponseBase) -> bool:
    return not request.META.get(_REFUSED) and (response.has_header("Location") or _SECRET in request.META)
