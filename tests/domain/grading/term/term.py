"""One term on the site and in the model, and what ties the two together."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from leaderboard.domain import accounts
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.courses import creation
from leaderboard.domain.grading.step3_compute_points.point_scales import Level
from leaderboard.domain.setup import benchmarks
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import Competition, Student, User
from leaderboard.models.compiled_queries import compiled
from tests.domain.grading.term import model, shown
from tests.support.course import Course, account
from tests.support.sheets import table

START = datetime(2099, 1, 5, tzinfo=UTC)
DEADLINE, GRACE = START + timedelta(days=17), timedelta(days=3)
CHECKPOINT = START + timedelta(days=4)
FAR = START + timedelta(days=3000)
ROWS = 200  # the first half public
TRUTH = tuple(row % 2 for row in range(ROWS))


def solution(truth):
    rows = ((row, label, "Public" if row < ROWS // 2 else "Private") for row, label in enumerate(truth))
    return table("id,target,Usage", rows)


def flipped(labels, rows):
    return tuple(label ^ (row in rows) for row, label in enumerate(labels))


def new_course():
    """With one competition, which only takes late days."""
    course = creation.create_course("Term", by=None)
    return Course("other", files=SolutionFiles(solution(TRUTH)), deadline=FAR, course=course).competition


@compiled
def competitions(pk):
    return Competition.objects.filter(pk=pk).select_related("course")


@compiled
def students(pk):
    return Student.objects.filter(pk=pk).select_related("user", "course")


class Term:
    """A competition with nobody in it yet, and with the clock in the walk's hands."""

    def __init__(self, seed, clock, *, is_lone, is_assigned):
        self.random, self.clock, self.now = random.Random(seed), clock, START
        self.pass_time(timedelta())
        rules = {"limit": self.random.choice([2, 4]), "is_rolling": self.random.random() < 0.3}
        rules["period"] = self.random.choice(["week"] if rules["is_rolling"] else ["week", "week", "total"])
        rules["limit"] += 2 * (rules["period"] == "total")
        places = self.random.choice([1, 2, 2, 3])
        self.model = model.Model(deadline=DEADLINE, grace=GRACE, places=places, truth=TRUTH, **rules)
        self.is_assigned, self.other = is_assigned, None if is_lone else new_course()
        self.competition = Course(
            **{"course": self.other.course, "uses_course_teams": is_assigned} if self.other else {},
            files=SolutionFiles(solution(TRUTH)),
            **{"opens_at": START, "deadline": DEADLINE, "grace_hours": 72, "final_picks": places},
            **rules | {"max_team_size": 3, "asks_for": self.random.choice([[], ["Report", "Code"]])},
        ).competition
        self.scale = self._scale_in_parts() if self.random.random() < 0.4 else shown.SCALE
        self.organizer = account("organizer")
        self.ids, self.accounts = {}, {}  # by person: their student's id, and the account that must be theirs
        self.uploads, self.pools, self.grants, self.shown = {}, [], [], {}
        self.subjects, self.lms = {}, None  # who each person is to the LMS, and its connection
        self.leavers = set()  # the subjects whom a class list has dropped
        self.next_number = count(101).__next__

    def _scale_in_parts(self):
        level, benchmark = self.random.choice([None, 75, 85]), flipped(TRUTH, range(18))
        self.model.rules = model.Rules(CHECKPOINT, level, benchmark)
        benchmarks.add(self.competition, "Forest", table("id,target", enumerate(benchmark)), by=None)
        needed = level and Level(level / 100)
        checkpoint = {"checkpoint": CHECKPOINT, "checkpoint_weight": 5, "checkpoint_level": needed}
        return replace(shown.SCALE, board_weight=3, rank_bonus=shown.BONUS, **checkpoint)

    @property
    def course(self):
        return self.competition.course

    def pass_time(self, length):
        self.now += length
        self.clock.move_to(self.now)

    def refusal(self, action, *arguments, **options):
        """The code, or None if the site did it."""
        try:
            self.answer = action(*arguments, **options)
        except Refusal as refusal:
            return refusal.code
        return None

    def new_address(self):
        return f"student{self.next_number()}@example.edu"

    def new_person(self, *, is_listed):
        number = self.next_number()
        return self.model.add(model.Person(number, f"student{number}@example.edu", is_listed))

    def student(self, person):
        (found,) = students(self.ids[person])
        return found

    def entrant(self, person):
        return self.parts[self.ids[person]].entrant

    def sign_in(self, person, user):
        self.accounts[person] = user
        if user and not user.last_login:
            user.last_login = self.now
            User.objects.filter(pk=user.pk).update(last_login=self.now)

    def meet(self, person):
        """Someone new to the walk, who is known by their address, as is their account if they have one."""
        student = self.course.students.get(email=person.address)
        self.ids[person] = student.pk
        self.sign_in(person, student.user_id and accounts.find_account(person.address))

    def read(self):
        """Look at the site, and tell the model who is the older."""
        (self.competition,) = competitions(self.competition.pk)
        self.read_entrants()
        self.shown = shown.rows(self.competition, list(self.parts.values()), self.scale, self.now)

    def read_entrants(self):
        self.parts = {part.student_id: part for part in shown.participations(self.competition)}
        for person in self.model.people:
            person.age = self.parts[self.ids[person]].pk
        arrivals = [
            each
            for each in self.model.people
            if self.accounts[each] and not (each.has_entered or each.is_off_roster)
        ]
        for person in arrivals:
            person.has_entered = True
        if self.is_assigned:
            self.model.follow_the_course([each for each in arrivals if each.assigned], self.now)
        for team in self.model.teams:
            if (person := team.members[0]).has_entered:
                team.age = self.entrant(person).pk
