"""A course that has one of everything, and what to type into its forms. For `benchmarks.routes`."""

import re
from typing import Any

import numpy as np
from django.db.models import OuterRef, Subquery
from django.test import Client
from django.urls import reverse

from benchmarks import classes, course
from benchmarks.tasks import Task
from leaderboard import models as m
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step2_rank import closing, exact_scores
from leaderboard.domain.grading.step5_publish import publishing
from leaderboard.domain.lms import class_lists, grade_columns
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.scoring import organizer_access
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.storage import files
from tests.support import launching
from tests.support.lms import Lms, Person

PHASES, FILES_EACH = ("open", "closed", "revealed"), 14
# An id in an address is that of the latest of one of these.
NAMED = (
    *(
        m.Link,
        m.Decision,
        m.Notice,
        m.SharedPlace,
        m.TermOverride,
        m.StaffRole,
        m.Grant,
        m.HandIn,
        m.Benchmark,
    ),
    *(m.Announcement, m.LmsIdentity, m.LmsPlatform, m.LmsMember, m.LmsColumn, m.Competition),
)


def build(size: int, lms: Lms) -> course.Term:
    term = course.build(f"of{size}", size, len(PHASES), FILES_EACH)
    m.User.objects.filter(pk=term.organizer.pk).update(is_owner=True)
    classes.open_competition(f"lone{size}", course.ROWS, by=term.organizer)
    for competition in term.competitions:
        deadline = competition.deadline
        competition.submissions.update(file_key=files.put("uploads", Task(course.ROWS).solution()))
        first = competition.submissions.filter(entrant__ladder=OuterRef("pk"), climbed=True).values("pk")
        competition.ladders.update(leader=Subquery(first), reached_with=Subquery(first))
        classes.change(competition.slug, deadline=None, max_team_size=3, asks_for=["Report"])
        competition.refresh_from_db()
        hand_ins.save_hand_in(competition, term.students[0], Upload(b"Made up.", "report.pdf"))
        if competition is not term.competitions[0]:
            classes.change(competition.slug, deadline=deadline)
            competition.hand_ins.update(received_at=competition.opens_at)
            competition.refresh_from_db()
        organizer_access.open_private_scores(competition, by=term.organizer)
        exact_scores.store_missing(competition)
    closing.reveal(term.competitions[2], by=term.organizer)
    lms.people = [  # those without a name wait for staff to match them
        Person(each.email, each.name * (n % 2), each.email)
        for n, each in enumerate(term.course.roster.order_by("pk"))
    ]
    connection = m.LmsCourse.objects.create(
        course=term.course,
        platform=launching.register(lms),
        deployment=lms.deployment,
        context="c1",
        members_url=f"{lms.url}/c1/members",
        columns_url=f"{lms.url}/c1/columns",
    )
    class_lists.read_class_list(connection, by=term.organizer)
    _add_one_of_each(term)
    return term


def _add_one_of_each(term: course.Term) -> None:
    """So that there is a case to look at, a grant to revoke, and so on."""
    browser, running = Client(), term.competitions[0]
    browser.force_login(term.organizer)

    def post(route: str, *ids: object, **more: str) -> Any:
        fields = {k: v for k, v in get_fields(term, route).items() if not isinstance(v, bytes)}
        answer = browser.post(reverse(route, args=ids), fields | more, content_type="application/json")
        assert answer.status_code < 300, (route, answer.text)
        return answer.json()

    post("api:cases", running.slug)
    post("api:decisions", running.slug, m.Link.objects.latest("pk").pk)
    post("api:shared_places", running.slug, network="198.51.100.0/24")
    post("api:announce", running.slug)
    post("api:overrides", term.competitions[2].slug)
    for route in ("api:term_overrides", "api:staff"):
        post(route, term.course.slug)
    adjustments.grant_slot(running, running.entrants.earliest("pk"), by=term.organizer)
    publishing.plan_publish(term.competitions[2], by=term.organizer).apply()
    grade_columns.add_column(term.course.lms, term.competitions[2], by=term.organizer)


def list_ids(term: course.Term, competition: m.Competition) -> list[int]:
    first = competition.submissions.earliest("pk")
    latest = [model.objects.order_by("pk").values_list("pk", flat=True).last() for model in NAMED]
    own = [first.entrant_id, first.pk, first.sender_id, term.students[0].pk, competition.pk]
    return list(
        dict.fromkeys(filter(None, [*own, *competition.hand_ins.values_list("pk", flat=True), *latest]))
    )


def get_fields(term: course.Term, route: str) -> dict[str, Any]:
    """A route takes those that it knows. Bytes are a file, and a list of people has the whole class."""
    task, people = Task(course.ROWS), [each.email for each in term.students]
    rows = (f"{email},Lab {n % 7},Team {n // 3},{n % 10}" for n, email in enumerate(people))
    sheet = "\n".join(["Email,Section,Team,Mark", *rows]).encode()
    slug, text = term.competitions[0].slug, f"Made up for {route}"[-40:]
    fields = {
        **dict.fromkeys(("name", "title", "text", "reason", "label", "message"), text),
        **dict.fromkeys(("points", "mark", "percent", "size", "extra_hours", "extra_late_days"), 3),
        **dict.fromkeys(("budget", "usual_cap", "total"), 1),
        **dict.fromkeys(
            ("holds", "anew", "final", "is_reproduced", "mails_announcements", "mails_reminders"), True
        ),
        **dict.fromkeys(("email", "address", "one"), people[0]),
        **dict.fromkeys(("file", "predictions", "offered"), task.file(0.2, np.random.default_rng(0))),
        "other": people[2],
        "emails": people[:2],
        "accounts": [term.course.students.get(user=term.students[0]).pk],
        "solution": task.solution(flipped=10),
        "starts": "2100-01-04",
        "until": "2100-01-04T12:00",
        "network": "192.0.2.0/24",
        "asks_for": ["Report", "Code"],
        "weights": {slug: 2},
        "teams": {email: f"Team {n // 3}" for n, email in enumerate(people)},
        "competition": f"lone{len(people)}",
        "submissions": [],
    }
    special = {
        "import|upload_roster": {"file": sheet},
        "staff|site_allow": {"email": f"{route[-5:]}@{slug}.example", "role": "assistant"},
        "add_(person|place)": {"address": "new@term.example"},
        "api:decisions": {"action": "verify"},
        "api:move_member": {"to": people[3]},
        "^move_member": {"to": term.competitions[0].entrants.latest("pk").pk},
        "^invite": {"invitee": term.competitions[0].entrants.latest("pk").name},
        "declare_account": {"email": people[3], "address": people[3]},
        "hand_in": {"name": "Report"},
    }
    for pattern, values in special.items():
        fields |= values if re.search(pattern, route) else {}
    return fields
