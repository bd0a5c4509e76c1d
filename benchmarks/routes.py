"""Every page, form and API route, and the commands that work on a class, in a small course and in a large one.

    python -m benchmarks.routes [--students 700] [--only REGEX] [--all]

Runs on SQLite in a scratch folder. A course has three competitions, one open, one closed and one revealed, and each
student has sent each of them 14 files. It has an LMS on loopback, a case and so on (`full_course.py`). Its organizer,
who owns the site, asks for every route by each method, and so does a student for those that they may use. Each form
on a page is filled in and sent, and any question is agreed to. Whatever a request or a command writes is rolled back.

It prints the CPU time and the queries of those that are slow or whose queries grow with the class, and the routes
that only refused. A form goes by the first word of its button, with "!" for the yes to a question.
 `verify`, `backup` and `restore` are in `benchmarks.upkeep`.
"""

import argparse
import io
import logging
import re
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from unittest import mock

from django.conf import settings
from django.core.management import call_command

from benchmarks import course, scratch
from benchmarks.tasks import Task
from benchmarks.visitor import SLOW_MS, Cost, Costs, Visitor, measure
from tests.support.lms import Lms, Person
from tests.support.routes import routes, undone

SMALL, MORE_QUERIES = 20, 10


def time_requests(term: course.Term, lms: Lms, only: str) -> Costs:
    from benchmarks import full_course
    from leaderboard.domain.accounts import subscriptions
    from leaderboard.domain.core.permissions import Action
    from leaderboard.domain.people import one_time_links
    from tests.support import launching

    costs: Costs = {}
    get_fields = cache(partial(full_course.get_fields, term))
    texts = {
        "course": [term.course.slug],
        "name": ["sample_submission.csv", "requirements.txt"],
        "secret": [
            subscriptions.issue_calendar(term.students[0]),
            one_time_links.issue_sign_in(term.students[2], by=None),
        ],
    }
    for phase, competition in zip(full_course.PHASES, term.competitions, strict=True):
        ids, texts["slug"] = full_course.list_ids(term, competition), [competition.slug]
        for role, user in ("organizer", term.organizer), ("student", term.students[0]):
            visitor = Visitor(f"{phase}, {role}", costs, get_fields)
            visitor.force_login(user)
            for route in routes():
                is_for_staff = route.action in (Action.ASSIST, Action.ORGANIZE)
                is_due = phase == "open" or "<slug:slug>" in route.pattern
                if is_due and re.search(only, route.name) and not (is_for_staff and role == "student"):
                    unknown = dict.fromkeys(re.findall(r"(\w+)>", route.pattern), ("unknown",))
                    visitor.visit(route, route.paths(ids, **unknown | texts))
    with undone():
        Visitor("monitor", costs, get_fields).get("/metrics", headers={"Authorization": "Bearer made-up"})
        for person, how in (
            (lms.people[3], {}),
            (Person("new", "Made Up"), {"headers": {"Sec-Fetch-Dest": "iframe"}}),
        ):
            launching.launch(lms, person, Visitor("from the LMS", costs, get_fields), **how)
    return costs


def time_commands(term: course.Term) -> Iterator[tuple[tuple[str, str], Cost]]:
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
            with undone():
                cost = measure(partial(call_command, *words, **quiet))[1]
            yield (words[0], "command"), cost


def time_course(size: int, only: str) -> Costs:
    from benchmarks import full_course

    # A row that is rolled back still needs its file.
    with Lms() as lms, mock.patch("leaderboard.storage.Store.delete"):
        term = full_course.build(size, lms)
        return time_requests(term, lms, only) | dict(time_commands(term))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--students", type=int, default=700, help="in the large course")
    parser.add_argument("--only", default="", metavar="REGEX", help="start from routes with such a name")
    parser.add_argument("--all", action="store_true", help="also print what is quick")
    options = parser.parse_args()
    with scratch.site():
        logging.disable()  # of the refusals; an error is raised
        settings.ALLOWED_HOSTS, settings.METRICS_TOKEN = ["testserver", "localhost"], "made-up"
        settings.HAS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.dummy.EmailBackend"
        small, large = (time_course(size, options.only) for size in (SMALL, options.students))
        timed = {name for name, _ in large}
        unreached = {route.name for route in routes() if re.search(options.only, route.name)} - timed
    print(f"{'':<68}{SMALL:>9} students{options.students:>17,} students")
    for key, cost in sorted(large.items(), key=lambda each: each[1], reverse=True):
        few = small.get(key)
        if options.all or cost.cpu_ms > SLOW_MS or (few and cost.queries > few.queries + MORE_QUERIES):
            costs = "".join(
                f"{each.cpu_ms:>9,.0f} ms {each.queries:>5} queries" if each else " " * 26
                for each in (few, cost)
            )
            print(f"{key[0]:<32}{key[1]:<34}{costs}")
    print(f"Timed {len(timed)} routes and commands, in {len(large)} ways. Not reached:", *sorted(unreached))


if __name__ == "__main__":
    main()
