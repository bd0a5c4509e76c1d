"""A test client that tries a route by each method, sends the forms that it finds, and notes what each request costs."""

import time
from collections.abc import Callable
from functools import partial
from http.cookies import SimpleCookie
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import urlsplit

from bs4 import BeautifulSoup
from django.contrib import messages
from django.core.cache import caches
from django.db import connection
from django.test import Client
from django.urls import resolve

from tests.support.forms import form
from tests.support.pages import file
from tests.support.routes import Route, undone

SLOW_MS = 150
METHODS = ("get", "post", "put", "patch", "delete")


class Cost(NamedTuple):
    cpu_ms: float
    queries: int


Costs = dict[tuple[str, str], Cost]  # by route, and who asked for what


def measure(work: Callable[[], Any]) -> tuple[Any, Cost]:
    made: list[str] = []
    with connection.execute_wrapper(lambda run, sql, *rest: made.append(sql) or run(sql, *rest)):
        start = time.thread_time()  # which leaves out an LMS in another thread
        answer = work()
        if getattr(answer, "streaming", False):
            answer.getvalue()
        return answer, Cost(1000 * (time.thread_time() - start), len(made))


def _ask_after_worker(ask: Callable[[], Any]) -> Any:
    """If the request wants files scored, that is done, and it is made again."""
    from leaderboard.celery import RESULTS_TASK
    from leaderboard.domain.scoring import score_jobs

    with mock.patch("leaderboard.domain.core.background_work.wake") as wake:
        answer = ask()
    jobs = [each.args[1:] for each in wake.call_args_list if each.args[0] == RESULTS_TASK]
    for job in jobs:
        score_jobs.run(*job)
    return ask() if jobs else answer


class Visitor(Client):
    def __init__(self, where: str, costs: Costs, get_fields: Callable[[str], dict[str, Any]]) -> None:
        super().__init__()
        self.where, self.costs, self.get_fields = where, costs, get_fields
        self.button, self.pressed = "", set[tuple[str, ...]]()

    def request(self, **request: Any) -> Any:
        """A refusal has no `cost`."""
        answer, cost = measure(partial(super().request, **request))
        sent, is_invalid = answer.wsgi_request, b'aria-invalid="true"' in getattr(answer, "content", b"")
        said = getattr(messages.get_messages(sent), "_queued_messages", ())
        has_error = not sent.resolver_match or any(each.level == messages.ERROR for each in said)
        answer.cost = None if answer.status_code >= 400 or has_error or is_invalid else cost
        if answer.cost:
            how = f"{self.where}, {self.button if self.button and sent.POST else sent.method}"
            self.costs[sent.resolver_match.view_name, how] = cost
        return answer

    def visit(self, route: Route, paths: list[str]) -> None:
        """At the first of the paths that takes the method. A page's own forms stand for its POST."""
        api = getattr(route.view, "cls", None)
        for method in [each for each in METHODS if hasattr(api, each)] if api else METHODS[:2]:
            if method == "get":
                ask = self.get
            elif api and api.parser_classes[0].media_type == "application/json":
                plain = {k: v for k, v in self.get_fields(route.name).items() if not isinstance(v, bytes)}
                ask = partial(getattr(self, method), data=plain, content_type="application/json")
            else:
                ask = partial(self._send, fields=self.get_fields(route.name))
            if any(self._attempt(partial(ask, path)) for path in paths) and not api:
                break

    def _send(self, path: str, fields: dict[str, Any]) -> Any:
        flat = {name: value for name, value in fields.items() if not isinstance(value, dict)}
        return self.post(path, {k: file(v) if isinstance(v, bytes) else v for k, v in flat.items()})

    def _attempt(self, ask: Callable[[], Any], button: str = "") -> bool:
        """What is slow gets a second try, with the caches filled. Nothing of it stays."""
        cookies = {name: each.value for name, each in self.cookies.items()}
        caches["process"].clear()  # which counts requests to the API
        for is_last in (False, True):
            with undone():
                self.button = button
                answer = _ask_after_worker(ask)
                is_done = is_last or not answer.cost or answer.cost.cpu_ms < SLOW_MS
                if is_done and answer.cost:
                    self._go_on(answer)
            self.cookies = SimpleCookie(cookies)  # as before any signing out
            if is_done:
                break
        return bool(answer.cost)

    def _go_on(self, answer: Any) -> None:
        if answer.status_code == 302 and answer.url.startswith("/"):
            if self._is_new(resolve(urlsplit(answer.url).path).view_name, "redirect"):  # it may be a preview
                self._attempt(partial(self.get, answer.url))
        elif b'method="post"' in getattr(answer, "content", b""):
            for button in BeautifulSoup(answer.text, "html.parser").select("main form[method=post] button"):
                self._press(button, answer.wsgi_request)

    def _press(self, button: Any, request: Any) -> None:
        """Each kind of button once, with the form's empty fields filled in."""
        element, label = button.find_parent("form"), button.get_text(" ", strip=True)
        action = urlsplit(button.get("formaction") or element.get("action", "")).path or request.path
        route, name = resolve(action).view_name, button.get("name", "")
        if self._is_new(route, verb := label.partition(" ")[0], name):
            found = form(self, SimpleNamespace(text=str(element), wsgi_request=request), label)
            empty = {each["name"] for each in element.select("[name]:not(button, [type=hidden])")}
            empty -= {key for key, values in found.values.items() if any(values)}
            typed = {key: value for key, value in self.get_fields(route).items() if key in empty}
            self._attempt(
                partial(self._send, found.action, found.values | typed), verb + "!" * (name == "agreed_to")
            )

    def _is_new(self, *step: str) -> bool:
        is_new = step not in self.pressed
        self.pressed.add(step)
        return is_new
