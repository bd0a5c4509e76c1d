"""Fills an empty site with a made-up term. It uses the private modules of the commit that it last recorded.

`visits/course.py` says who is who.
"""

# ruff sorts by which modules exist, and these may have moved since.
# isort: skip_file

from datetime import UTC, datetime, timedelta
from functools import partial
from unittest import mock

import time_machine
from django.test.utils import setup_test_environment
from django.utils import timezone

from leaderboard.domain import accounts
from leaderboard.domain.accounts import secrets, tokens
from leaderboard.domain.core import pools
from leaderboard.domain.core.origins import Client
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.courses import creation
from leaderboard.domain.ending import closing, exact_scores, finals, reports
from leaderboard.domain.grading import handing_back, marks, overrides, points, term_changes
from leaderboard.domain.grading.scales import Level, Scale
from leaderboard.domain.linking import decisions, notices, review, signals
from leaderboard.domain.lms import class_lists, passback
from leaderboard.domain.oversight import adjustments, announcements
from leaderboard.domain.people import (
    accommodations,
    assigned_teams,
    enrollment,
    late_days,
    merge_offers,
    roster,
    roster_import,
    staff,
)
from leaderboard.domain.scoring import reference_lines, scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import benchmarks, competitions, data_files
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import admission, erasure
from leaderboard.models import Competition, Decision, StaffRole, User
from tests.compatibility import sheets
from tests.compatibility.visits import asking
from tests.compatibility.visits.course import COURSE
from tests.support import launching
from tests.support.lms import Lms, Person

ROSTER = """\
Student,ID,SIS User ID,SIS Login ID,Section,Team
    Points Possible,,,,,
"Madeup, Ada",11,00041,ada@example.edu,Lab 1,Red
"Madeup, Ben",12,00042,ben@example.edu,Lab 1,Red
"Madeup, Cléo",13,00043,cleo@example.edu,Lab 1,Blue
"Madeup, Dev",14,00044,dev@example.edu,Lab 1,Blue
"Madeup, Eli",15,00045,eli@example.edu,Lab 2,Green
"Madeup, Fay",16,00046,fay@example.edu,Lab 2,Green
"Madeup, Gus",17,00047,gus@example.edu,Lab 2,
"Madeup, Hana",18,00048,hana@example.edu,Lab 2,
"Madeup, Ivo",19,00049,ivo@example.edu,Lab 2,
"Madeup, Jo",20,00050,jo@example.edu,Lab 2,
"Madeup, Kai",21,00051,kai@example.edu,Lab 2,
"Madeup, Pia",22,00052,pia@example.edu,Lab 2,
""".encode()
BROWSERS = {
    "spare": "a private window",
    "lou": "one laptop",
    "max": "one laptop",
    "nia": "a desk",
    "oz": "a desk",
}


def user(handle):
    return User.objects.get(email=f"{handle}@example.edu")


def browser(handle):
    return Client("192.0.2.1", BROWSERS[handle], "made-up agent") if handle in BROWSERS else Client()


def sign_up(handle):
    """An account that nobody vouches for."""
    account = User(email=f"{handle}@example.edu", name=f"{handle.title()} Madeup")
    account.set_unusable_password()
    account.save()
    signals.record(account, browser(handle), timezone.now())


def day(month, number, hour=9):
    return datetime(2024, month, number, hour, tzinfo=UTC)


class Term:
    def __init__(self, clock):
        self.clock, self.by = clock, user(asking.ORGANIZER)
        self.course = creation.create("Machine Learning", slug=COURSE, time_zone="Europe/Berlin", by=self.by)
        self.pk = self.course.pk
        late_days.set_rules(self.course, budget=3, usual_cap=2, caps={}, by=self.by)
        plan = roster_import.plan(self.course, ROSTER)
        roster_import.carry_out(self.course, plan, plan.digest, drop=False, by=self.by)

    def place(self, handle):
        return self.course.places.get(email=f"{handle}@example.edu")

    def add(self, slug, solution, sheet, *, is_lone=False, **settings):
        made = Competition() if is_lone else creation.blank_competition(self.course)
        for name, value in {
            "slug": slug,
            "title": slug.title(),
            "opens_at": timezone.now(),
            **settings,
        }.items():
            setattr(made, name, value)
        competitions.create(made, SolutionFiles(solution, id_column="id"), by=self.by)
        return Homework(self.clock, made.pk, sheet)

    def add_ragged(self, slug, **settings):
        return self.add(slug, sheets.ragged_solution(slug), partial(sheets.ragged, slug), **settings)


class Homework:
    def __init__(self, clock, pk, sheet):
        self.clock, self.pk, self.sheet = clock, pk, sheet

    @property
    def competition(self):
        return Competition.objects.get(pk=self.pk)

    def entrant(self, handle):
        return pools.require_entrant(self.competition, user(handle))

    def join(self, *handles):
        for handle in handles:
            enrollment.join(Viewer(self.competition, user(handle)), code=self.competition.join_code)

    def invite(self, inviter, invited):
        return merge_offers.invite(self.competition, user(inviter), self.entrant(invited).name)

    def team_up(self, inviter, invited):
        assert merge_offers.accept(self.competition, user(invited), self.invite(inviter, invited).pk)

    def upload(self, handle, error, **options):
        self.clock.shift(timedelta(minutes=37, microseconds=1234))
        sent = Upload(
            self.sheet(error), f"{handle}-{error}.csv", f"off by {error}", client=browser(handle), **options
        )
        return admission.submit(self.competition, user(handle), sent).submission

    def submit(self, **errors):
        """One upload for each, by handle. Returns the last one's id."""
        for handle, error in errors.items():
            sent = self.upload(handle, error)
            scorer.score_queued(sent.entrant_id)
        return sent.pk

    def hand_in(self, *handles):
        for handle in handles:
            reports.hand_in(
                self.competition, user(handle), Upload(f"Report of {handle}".encode(), f"{handle}.md")
            )

    def decide(self, action, first, second, reason):
        ruling = decisions.Ruling(user(asking.ORGANIZER), reason, "This is settled.")
        review.finish(self.competition)
        case = decisions.link_by_hand(self.competition, user(first).email, user(second).email, ruling)
        decisions.decide(case, action, [user(first).pk, user(second).pk], ruling)


def seed():
    setup_test_environment()  # an LMS comes in through pages
    with time_machine.travel(day(3, 4)) as clock:
        organizer = accounts.create("organizer@example.edu", name="Olga Madeup", by=None)
        User.objects.filter(pk=organizer.pk).update(is_owner=True)
        for handle in [*BROWSERS, "pia"]:
            sign_up(handle)
        term = Term(clock)
        assert term.place("pia").user is None
        assistant = accounts.create("assistant@example.edu", name="Asa Madeup", by=term.by)
        staff.appoint(term.course, assistant, StaffRole.Role.ASSISTANT, sections=["Lab 1"], by=term.by)
        birds = _birds(term)
        _lms(term, birds)
        _masks(term)
        _running(term, birds)
        _accounts()


def _accounts():
    for account in (
        User.objects.filter(email__endswith="@example.edu").exclude(pk=user("ivo").pk).order_by("pk")
    ):
        handle = account.email.partition("@")[0]
        with mock.patch.object(secrets, "generate", return_value=f"made-up-{handle}"):
            assert tokens.issue(account, "made up") == asking.token(handle)
        if handle == asking.ORGANIZER:
            account.set_password(asking.PASSWORD)
        account.last_login = timezone.now()
        account.save()


def _birds(term):
    by, clock = term.by, term.clock
    birds = term.add(
        "birds",
        sheets.bird_solution(),
        sheets.birds,
        metric="macro_f1",
        deadline=day(3, 22, 16),
        grace_hours=48,
        asks_for_report=True,
    )
    for name, error in [("Tree", 40), ("Forest", 18)]:
        benchmarks.add(birds.competition, name, sheets.birds(error), by=by)
    tree = next(each for each in exact_scores.references(birds.competition) if each.name == "Tree")
    scale = Scale(
        "line",
        [Level(tree.score, 10, tree), Level(0.95, 20)],
        floor=4,
        late_penalty=15,
        score_weight=60,
        targets=tuple(reference_lines.released(birds.competition)[:2]),
        board_weight=10,
        checkpoint=day(3, 8),
        checkpoint_weight=10,
        report_weight=20,
    )
    points.save(birds.competition, scale, by=by)
    accommodations.grant(term.place("kai"), extra_hours=48, extra_late_days=1, by=by)
    picked = birds.submit(ada=45)
    birds.submit(ben=30, cleo=38, hana=27, jo=34)

    clock.move_to(day(3, 20))
    birds.submit(ada=12, eli=41, gus=50)
    finals.choose(birds.competition, user("ben"), [picked])
    birds.hand_in("ada", "cleo", "gus", "jo")
    roster.drop(term.place("hana"), by=by)
    adjustments.extend(birds.entrant("fay"), day(3, 26), by=by)
    late_days.spend(birds.competition, user("cleo"), 2)

    clock.move_to(day(3, 23))
    closing.close_due()
    birds.submit(dev=22, fay=15, kai=33)
    birds.upload("gus", 10, is_final_entry=True)

    clock.move_to(day(3, 30))
    review.finish(birds.competition)
    closing.reveal(birds.competition, by=by)
    for handle, mark in {"ada": 9, "cleo": 6.5, "gus": 7, "jo": 8}.items():
        given = marks.Given(mark, f"A comment for {handle}.")
        marks.give(Viewer(birds.competition, by), birds.entrant(handle).pk, given)
    marks.store(birds.competition, {user("dev").pk: marks.Given(4, "Wrote less.")}, "import_marks", by=by)
    overrides.put(birds.competition, "eli@example.edu", 77.5, "Ill in the second week.", by=by)
    overrides.put(birds.competition, "pia@example.edu", 40, "Handed in on paper.", by=by)
    handing_back.publish(birds.competition, by=by, despite_unmarked=True)
    return birds


def _lms(term, birds):
    with Lms() as lms:
        launching.register(lms)
        connection = launching.connect(lms, term)
        lms.people = [
            Person(f"s{place.pk}", place.name, place.email, place.identifiers["SIS User ID"])
            for place in term.course.places.current().exclude(email="kai@example.edu").order_by("pk")
        ]
        lms.people += [Person("s98", "Quin Madeup"), Person("s99", "Kai Madeup", "kai@example.edu")]
        class_lists.read(connection)
        sync = class_lists.plan(connection)
        class_lists.carry_out(connection, sync, sync.plan.digest, drop=False, by=term.by)
        quin = launching.user_of(launching.launch(lms, lms.people[-2]))
        assert quin.lms_identities.exists()
        passback.add_column(connection, birds.competition, by=term.by)
        passback.send_due()
        assert len(lms.gradebook()) > 5, lms.gradebook()
        # Or a test could send grades to whatever listens on this port by then.
        passback.pause(connection.columns.get(), True, by=term.by)


def _masks(term):
    by = term.by
    masks = term.add_ragged("masks", is_lone=True, metric="dice", max_team_size=2, scores_after_reveal=True)
    for handle in ("ada", "eli", "gus"):
        enrollment.enroll(masks.competition, user(handle).email, by=by)
    masks.join("lou")
    masks.submit(ada=60, eli=40)
    masks.team_up("ada", "eli")
    masks.submit(gus=30, lou=50)
    points.save(masks.competition, Scale("tiers", [Level(0.5, 5), Level(0.8, 10)], floor=1), by=by)
    closing.close(masks.competition, by=by)
    term.clock.shift(timedelta(hours=1))
    review.finish(masks.competition)
    closing.reveal(masks.competition, by=by)
    overrides.put(masks.competition, "lou@example.edu", 6, "A guest.", by=by)
    handing_back.publish(masks.competition, by=by)


def _running(term, birds):
    by, clock = term.by, term.clock
    clock.move_to(day(4, 8))
    rents = term.add(
        "rents",
        sheets.rent_solution(),
        sheets.rents,
        metric="rmse",
        access="link",
        deadline=day(4, 29, 0),
        asks_for_report=True,
    )
    alone = {"uses_course_teams": False, "deadline": day(4, 29, 0)}
    captions = term.add_ragged("captions", metric="levenshtein", access="link", max_team_size=2, **alone)
    tags = term.add_ragged("tags", metric="map_at_k", metric_options={"k": 3}, **alone)
    topics = term.add_ragged("topics", metric="samples_f1", **alone)
    data_files.add(rents.competition, "train.csv", b"rooms,rent\n1,600\n3,1200\n", by=by)
    benchmarks.add(rents.competition, "Straight line", sheets.rents(125), by=by)
    benchmarks.add(tags.competition, "Commonest", sheets.ragged("tags", 55), by=by)
    announcements.post(rents.competition, "The data are made up.", by=by)
    points.save(
        rents.competition, Scale("tiers", [Level(150, 5), Level(90, 8), Level(48, 10)], floor=1), by=by
    )

    rents.join("spare", "lou")
    captions.join(*BROWSERS)
    picked = rents.submit(ada=150)
    rents.submit(cleo=140, eli=170, gus=260, spare=180, lou=145, jo=190)
    rents.hand_in("cleo", "eli")
    captions.submit(ada=60, cleo=50, gus=70, spare=45, nia=65, oz=35)
    captions.team_up("ada", "cleo")
    captions.invite("eli", "fay")
    captions.decide(Decision.Action.POOL, "gus", "spare", "One person, by their own word.")
    captions.decide(Decision.Action.DISMISS, "nia", "oz", "They share a desk.")
    assert rents.entrant("gus").ladder_id == rents.entrant("spare").ladder_id
    for each in (tags, topics):
        each.submit(ada=60, ben=40)

    clock.move_to(day(4, 16))
    assert not assigned_teams.assign(term.course, {term.place("dev"): "Green"}, by=by)
    assert assigned_teams.assign(term.course, {term.place("gus"): "Blue"}, by=by), "A move of a pool waits."
    finals.choose(rents.competition, user("ada"), [picked])
    rents.submit(ben=100, eli=120, fay=119)
    competitions.update(rents.competition, {"limit": 3}, by=by)
    rents.submit(dev=80)
    adjustments.grant_slot(rents.competition, rents.entrant("eli"), by=by)
    adjustments.extend(rents.entrant("lou"), day(5, 2), by=by)
    late_days.spend(rents.competition, user("ada"), 1)
    overrides.put(rents.competition, "lou@example.edu", 9, "Came late to the course.", by=by)

    captions.submit(lou=55)
    captions.submit(lou=25)
    assert captions.upload("max", 20).status == "on_hold"
    notice = notices.of(captions.competition, user("max")).get()
    notices.reply(captions.competition, user("max"), notice.pk, "I borrowed the laptop.")

    term_changes.set_weights(term.course, {"birds": 3, "rents": 2}, by=by)
    term_changes.override(term.course, "fay@example.edu", "Agreed with the dean.", percent=88, by=by)
    term_changes.override(term.course, "kai@example.edu", "Away.", excused_from=birds.competition, by=by)
    erasure.erase(user("jo"))
    for each in (rents, captions, tags, topics):
        review.finish(each.competition)
    for each in (captions, tags, topics):
        assert each.upload("ben", 30).status == "queued"
