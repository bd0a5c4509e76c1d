"""The results pages, the export and the reveal, as a class grows to 3,000 teams and 44,000 submissions.

    python -m benchmarks.ending [--largest]

Runs on SQLite in a scratch folder, with a holdout of 10,000 rows. The classes are written straight into the
tables. A page's times are the medians of nine runs, and any other step runs once. Each runs again under
tracemalloc for its peak memory.
"""

import sys
import tracemalloc
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from benchmarks import scratch

SIZES = [(300, 4_400), (3_000, 6_000), (3_000, 44_000)]
ROWS = 10_000


def measure(name: str, work: Callable[[], Any], *, again: bool = True) -> None:
    line = f"  {name:<32}{scratch.cost(work, 9 if name.endswith('page') else 1)}"
    if again:
        tracemalloc.start()
        work()
        line += f" {tracemalloc.get_traced_memory()[1] / 1e6:>6.1f} MB"
        tracemalloc.stop()
    print(line, flush=True)


def run(teams: int, submissions: int) -> None:
    from django.test import Client
    from django.utils import timezone

    from benchmarks import classes
    from leaderboard.domain.grading.step2_rank import closing
    from leaderboard.models import Competition

    slug = f"class-{teams}-{submissions}"
    classes.with_history(slug, ROWS, teams, submissions, deadline=timezone.now() - timedelta(hours=1))
    competition, client = Competition.objects.get(slug=slug), Client(headers={"Host": "127.0.0.1"})
    organizer = competition.course.staff.get().user
    client.force_login(organizer)
    root = f"/competitions/{competition.slug}/"
    client.get(root + "manage/grades/")  # loads the templates and the labels

    def organizers_steps(state: str) -> None:
        measure(f"{state} results page", lambda: client.get(root + "manage/results/"))
        measure(f"{state} grades page", lambda: client.get(root + "manage/grades/"))
        measure(f"{state} export", lambda: client.post(root + "manage/grades/export/", {"layout": "full"}))

    print(f"{teams:,} teams, {submissions:,} submissions")
    measure("the worker's test of ties", lambda: classes.do_workers_part(competition), again=False)
    organizers_steps("provisional")
    exclude = f"{root}manage/entrants/{competition.entrants.earliest('pk').pk}/exclude/"
    measure("question before an exclusion", lambda: client.post(exclude, {"reason": "None", "form_key": "k"}))
    measure("reveal", lambda: closing.reveal(competition, by=organizer), again=False)
    organizers_steps("final")
    measure("students' standings page", lambda: client.get(root + "results/"))


def main() -> None:
    with scratch.site():
        for size in SIZES[-1:] if "--largest" in sys.argv else SIZES:
            run(*size)


if __name__ == "__main__":
    main()
