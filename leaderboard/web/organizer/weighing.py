"""Trying a change, to say what it does before it is made."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.http import HttpRequest

from leaderboard.domain.core import locks
from leaderboard.domain.core.permissions import AnyViewer, Viewer
from leaderboard.domain.grading import pictures as effects
from leaderboard.models import Competition
from leaderboard.web.posts import questions, stamps


@contextmanager
def weighing(
    request: HttpRequest, viewer: Viewer, deed: str, *known: str, compare: bool = True
) -> Iterator[list[str]]:
    """Keep what the block does only if it has no effects, or the sender has agreed to them; otherwise ask.

    The block may add sentences to the list that it gets. It must change nothing outside the database.
    Comparing holds up a large class's uploads for a moment, so a change that can have no effect goes without.
    """
    said, competition = list(known), viewer.competition
    if not stamps.is_from_a_page(request):
        yield said
        return
    if not compare:
        with locked(viewer):
            yield said
            questions.ask(request, deed, *said)
        return
    with transaction.atomic():
        with _comparing(viewer, [competition]) as (found,):
            yield said
        questions.ask(request, deed, *said, *found)


@contextmanager
def weighing_course(request: HttpRequest, viewer: AnyViewer, deed: str, *known: str) -> Iterator[list[str]]:
    """The same for a change of the roster, the teams or the staff, which reaches every running competition."""
    said, course = list(known), viewer.course
    if not stamps.is_from_a_page(request):
        yield said
        return
    with transaction.atomic():
        reached = [each for each in locks.competitions_of(course) if course.is_lone or not each.revealed_at]
        with _comparing(viewer, reached) as found:
            yield said
        for competition, sentences in zip(reached, found, strict=True):
            said += [each if course.is_lone else f"{competition}: {each}" for each in sentences]
        questions.ask(request, deed, *said)


@contextmanager
def _comparing(viewer: AnyViewer, competitions: list[Competition]) -> Iterator[list[list[str]]]:
    """Once the block is over, the lists hold what it did to each competition."""
    found: list[list[str]] = [[] for _ in competitions]
    pictures = [effects.before_change(competition, viewer) for competition in competitions]
    yield found
    for competition, before, sentences in zip(competitions, pictures, found, strict=True):
        competition.refresh_from_db()
        sentences += effects.since(before, competition)


@contextmanager
def locked(viewer: AnyViewer) -> Iterator[None]:
    """For a change whose effects are known without trying: what the question said still holds when it is made."""
    with transaction.atomic():
        if isinstance(viewer, Viewer):
            locks.competition_row(viewer.competition)
        else:
            locks.course_row(viewer.course)
        yield
