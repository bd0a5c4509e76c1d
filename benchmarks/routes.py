"""Every page and API route, and the commands that work on a class, in a small course and in a large one.

    python -m benchmarks.routes [--students 700] [--all]

Runs on SQLite in a scratch folder. A course has three competitions, one open, one closed and one revealed, and each
student has sent each of them 14 files. An organizer asks for every route, and a student for those that they may see. A
route that takes no GET gets an empty POST, which shows the question before a change where it needs no field. An id in
an address is the first team's, submission's or student's. Whatever a request or a command writes is rolled back.

It prints the CPU time and the queries of a second request, for those that are slow or whose queries grow with the
class, and the routes that it could not reach. `verify`, `backup` and `restore` are in `benchmarks.upkeep`.
"""

import argparse
import io
import logging
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from http.cookies import SimpleCookie
from typing import Any, NamedTuple

from benchmarks import course, scratch
from benchmarks.tasks import Task

SMALL, FILES_EACH = 20, 14
SLOW_MS, MORE_QUERIES = 150, 10
PHASES = ("open", "closed", "revealed")


class Cost(NamedTuple):
    cpu_ms: float
    queries: int


def build(students: int) -> course.Term:
    from django.db.models import OuterRef, Subquery

    from benchmarks import classes
    from leaderboard.domain.grading.step2_rank import closing, exact_scores
    from leaderboard.domain.scoring import organizer_access
    from leaderboard.storage import files

    term = course.build(f"of{students}", students, len(PHASES), FILES_EACH)
    classes.change(term.competitions[0].slug, deadline=None, max_team_size=3)
    closing.reveal(term.competitions[2], by=term.organizer)
    for competition in term.competitions:
        competition.submissions.update(file_key=files.put("uploads", Task(course.ROWS).solution()))
        first = competition.submissions.filter(entrant__ladder=OuterRef("pk"), climbed=True).values("pk")
        competition.ladders.update(leader=Subquery(first), reached_with=Subquery(first))
        organizer_access.open_private_scores(competition, by=term.organizer)
        exact_scores.store_missing(competition)
    return term


def measure(work: Callable[[], Any]) -> tuple[Any, Cost]:
    from django.db import connection

    from tests.support.routes import undone

    made: list[str] = []
    with undone(), connection.execute_wrapper(lambda run, sql, *rest: made.append(sql) or run(sql, *rest)):
        start = time.process_time()
        answer = work()
        if getattr(answer, "streaming", False):
            answer.getvalue()
        return answer, Cost(1000 * (time.process_time() - start), len(made))


def time_requests(term: course.Term) -> Iterator[tuple[str, str, Cost]]:
    from django.core.cache import caches

    from leaderboard.domain.core.permissions import Action
    from tests.support.routes import routes

    clients = {"organizer": term.browser(term.organizer), "student": term.browser(term.students[0])}
    sessions = {role: client.session.session_key for role, client in clients.items()}
    for route in routes():
        for phase, competition in zip(PHASES, term.competitions, strict=True):
            first = competition.submissions.earliest("pk")
            known = {"slug": competition.slug, "course": term.course.slug, "name": "sample_submission.csv"}
            texts = {name: [known.get(name, "unknown")] for name in re.findall(r"(\w+)>", route.pattern)}
            paths = route.paths([first.entrant_id, first.pk, first.sender_id], **texts)
            for role in ["organizer"] if route.action in (Action.ASSIST, Action.ORGANIZE) else clients:
                clients[role].cookies = SimpleCookie(
                    {"sessionid": sessions[role]}
                )  # as before any signing out
                caches["process"].clear()  # which counts requests to the API
                if work := find_request(clients[role], paths):
                    yield route.name, f"{phase}, {role}", measure(work)[1]
            if "<slug:slug>" not in route.pattern:
                break


def find_request(client: Any, paths: list[str]) -> Callable[[], Any] | None:
    for path in paths:
        for ask in (client.get, client.post):
            status = measure(partial(ask, path))[0].status_code
            if status < 400:
                return partial(ask, path)
            if status != 405:
                break
    return None


def time_commands(term: course.Term) -> Iterator[tuple[str, str, Cost]]:
    from django.core.management import call_command

    running, closed, revealed = (each.slug for each in term.competitions)
    with tempfile.NamedTemporaryFile() as solution:
        solution.write(Task(course.ROWS).solution(flipped=10))
        solution.flush()
        for line in (
            f"export {closed}",
            f"export_course {term.course.slug}",
            f"enroll {running} new@term.example",
            f"sign_in_link {term.students[0].email}",
            f"copy_competition {revealed} copy --solution {solution.name} --draft --starts 2100-01-04",
            f"update_solution {running} --solution {solution.name} --dry-run",
            f"close {closed}",
        ):
            words = line.split()
            quiet = {"stdout": io.TextIOWrapper(io.BytesIO()), "stderr": io.StringIO()}
            yield words[0], "command", measure(partial(call_command, *words, **quiet))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--students", type=int, default=700, help="in the large course")
    parser.add_argument("--all", action="store_true", help="also print what is quick")
    options = parser.parse_args()
    with scratch.site():
        from tests.support.routes import routes

        logging.disable()  # of the refusals; an error is raised
        small, large = (
            {(name, how): cost for name, how, cost in (*time_requests(term), *time_commands(term))}
            for term in map(build, (SMALL, options.students))
        )
        unreached = {route.name for route in routes()} - {name for name, _ in large}
    print(f"{'':<58}{SMALL:>9} students{options.students:>17,} students")
    for key, cost in sorted(large.items(), key=lambda each: each[1], reverse=True):
        few = small.get(key, cost)
        if options.all or cost.cpu_ms > SLOW_MS or cost.queries > few.queries + MORE_QUERIES:
            costs = "".join(f"{each.cpu_ms:>9,.0f} ms {each.queries:>5} queries" for each in (few, cost))
            print(f"{key[0]:<34}{key[1]:<22}{costs}")
    print(f"Timed {len({name for name, _ in large})} routes and commands. Not reached:", *sorted(unreached))


if __name__ == "__main__":
    main()
