"""The one error that rules raise, and that every door knows how to show."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus

from leaderboard import wording
from leaderboard.tables import BadFile, Problem


class Refusal(Exception):
    """`code` is for programs; `detail` names the cause and the cure for people."""

    def __init__(
        self,
        code: str,
        detail: str,
        status: HTTPStatus = HTTPStatus.BAD_REQUEST,
        *,
        problems: Sequence[Problem] = (),
        retry_at: datetime | None = None,
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.status = status
        self.problems = tuple(problems)
        self.retry_at = retry_at

    def __str__(self) -> str:
        return "\n".join([self.detail, *(f"  {problem}" for problem in self.problems)])

    def headers(self) -> dict[str, str]:
        if self.retry_at is None:
            return {}
        return {"Retry-After": str(max(1, math.ceil((self.retry_at - datetime.now(UTC)).total_seconds())))}


def require_reason(text: str, length: int = 200) -> str:
    if not (reason := wording.one_line(text, length)):
        raise Refusal("no_reason", "Give a reason, for the record.")
    return reason


def not_found(what: str) -> Refusal:
    return Refusal("not_found", f"There is no such {what}, or it is not yours to see.", HTTPStatus.NOT_FOUND)


def forbidden(detail: str, code: str = "forbidden") -> Refusal:
    return Refusal(code, detail, HTTPStatus.FORBIDDEN)


def conflict(code: str, detail: str) -> Refusal:
    return Refusal(code, detail, HTTPStatus.CONFLICT)


@contextmanager
def refusing_bad_file(detail: str) -> Iterator[None]:
    try:
        yield
    except BadFile as bad:
        raise Refusal("bad_file", detail, problems=bad.problems) from None


@contextmanager
def refusing_bad_metric() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refusal("bad_metric", str(error)) from None
