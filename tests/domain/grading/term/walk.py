"""Takes random steps on the site, makes the model take them too, and compares the two after each."""

import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from django.db import connection, transaction

from leaderboard.domain.core import deadlines, finalists
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.core.quota import quota
from leaderboard.domain.courses import creation
from leaderboard.domain.ending import closing, finals, results
from leaderboard.domain.grading import gradebook, points
from leaderboard.domain.linking import decisions
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import (
    accommodations,
    assigned_teams,
    enrollment,
    late_days,
    merge_offers,
    roster,
    roster_import,
    teams,
)
from leaderboard.domain.scoring import scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import rescoring
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import admission, verification
from leaderboard.models import (
    Competition,
    Decision,
    LadderEvent,
    Participation,
    PointScale,
    Student,
    Submission,
)
from leaderboard.models.compiled import compiled
from tests.domain.grading.term import model
from tests.support.course import Course, account
from tests.support.sheets import table

START = datetime(2099, 1, 5, tzinfo=UTC)
DEADLINE, GRACE = START + timedelta(days=17), timedelta(days=3)
FAR = START + timedelta(days=3000)
ROWS = 200  # the first half public
TRUTH = tuple(row % 2 for row in range(ROWS))
RULING = decisions.Ruling(None, "For the test")
WEIGHTS = {
    **{"upload": 22, "resend": 5, "final_entry": 12, "swap": 8, "choose": 5, "merge": 8, "leave": 4},
    **{"wait": 14, "pool": 3, "undo": 2, "drop": 3, "extend": 5, "grant": 3},
    **{"import_roster": 2, "rescore": 2, "reveal": 2},
}
IN_A_COURSE = WEIGHTS | {
    "spend": 9,
    "take_back": 3,
    "spend_elsewhere": 2,
    "accommodate": 4,
    "set_late_days": 2,
}
WITH_ASSIGNED_TEAMS = IN_A_COURSE | {"merge": 1, "leave": 2, "pool": 2, "undo": 4, "drop": 6, "reassign": 2}
KINDS = (WITH_ASSIGNED_TEAMS, IN_A_COURSE, WITH_ASSIGNED_TEAMS, WEIGHTS, IN_A_COURSE)
OWN_ACTS = ("upload", "resend", "final_entry", "swap", "choose")


def solution(truth):
    rows = ((row, label, "Public" if row < ROWS // 2 else "Private") for row, label in enumerate(truth))
    return table("id,target,Usage", rows)


def flipped(labels, rows):
    return tuple(label ^ (row in rows) for row, label in enumerate(labels))


@compiled
def competitions(pk):
    return Competition.objects.filter(pk=pk).select_related("course")


@compiled
def members(competition):
    current = Participation.objects.entered().filter(competition=competition)
    return current.select_related("entrant__ladder").order_by("joined_at", "pk")


@compiled
def past_leaders(ladder):
    events = LadderEvent.objects.filter(ladder=ladder).exclude(kind="rescore").order_by("pk")
    return events.values_list("leader", flat=True)


class Writes:
    """Notices whether a step wrote anything but counters, since reading it all again is half of the walk's time."""

    any = False

    def __call__(self, execute, sql, *rest):
        self.any |= not re.match(
            r'SELECT|SAVEPOINT|RELEASE|ROLLBACK|[A-Z ]+"leaderboard_(cache|refusaltally|arrival)"', sql
        )
        return execute(sql, *rest)


class Term:
    """Five students, of whom three or four are on a Canvas roster, with the clock in the walk's hands.

    By the seed, the competition stands alone, or is one of a course's two, with the staff's teams or the students' own.
    """

    def __init__(self, seed, clock):
        self.random, self.clock, self.now, self.seen = random.Random(seed), clock, START, Counter()
        clock.move_to(START)
        rules = {"limit": self.random.choice([2, 4]), "is_rolling": self.random.random() < 0.3}
        places = self.random.choice([1, 2, 2, 3])
        self.weights = KINDS[seed % len(KINDS)]
        self.is_lone, self.is_assigned = self.weights is WEIGHTS, self.weights is WITH_ASSIGNED_TEAMS
        within = {} if self.is_lone else {"course": creation.create("Term", by=None)}
        self.other = within and Course("other", files=SolutionFiles(solution(TRUTH)), deadline=FAR, **within)
        self.course = Course(
            **within | {"uses_course_teams": self.is_assigned},
            files=SolutionFiles(solution(TRUTH)),
            **{"opens_at": START, "deadline": DEADLINE, "grace_hours": 72, "final_picks": places},
            **rules | {"max_team_size": 3},
        )
        self.competition = self.course.competition
        line = [points.Level(0, 0), points.Level(1, 100)]
        self.scale = points.Scale(PointScale.Shape.LINE, line, 0, 50)
        self.people = [model.Person(is_listed=number < 3 + self.is_assigned) for number in range(5)]
        self.listed, self.off_the_roster = [each for each in self.people if each.is_listed], set()
        self.addresses = {person: f"listed{n}@example.edu" for n, person in enumerate(self.listed)}
        self.take_roster(self.listed)
        users = [place.user for place in Student.objects.order_by("pk")]
        users += [account(f"unlisted{number}") for number in range(len(users), len(self.people))]
        for user in users:
            user.last_login = START
            user.save()
            enrollment.join(Viewer(self.competition, user), code=self.competition.join_code)
        self.users = dict(zip(self.people, users, strict=True))
        self.students = {person: self.course.student(user) for person, user in self.users.items()}
        self.model = model.Model(
            self.people, deadline=DEADLINE, grace=GRACE, places=places, truth=TRUTH, **rules
        )
        self.uploads, self.pools, self.log = {}, [], []
        if not self.is_lone:
            self.set_late_days(None)
        self.read()
        self.look()

    def step(self):
        (name,) = self.random.choices(list(self.weights), list(self.weights.values()))
        person = self.random.choice(list(self.shown))
        self.pass_time(timedelta(minutes=3))
        if self.is_over() and not self.model.is_revealed and self.random.random() < 0.3:
            name = "reveal"  # or most steps would be refused uploads
        elif self.is_assigned and self.now < DEADLINE and self.random.random() < 0.25:
            name = "reassign"  # while it can still move someone
        elif self.model.own_deadline(person) <= self.now and self.random.random() < 0.25:
            name = self.random.choice(["final_entry", *({"spend"} & self.weights.keys())])
        was_revealed, before, together = self.model.is_revealed, self.shown, self.model.pool(person)
        self.log.append(f"{name} by {self.people.index(person)}")
        with connection.execute_wrapper(writes := Writes()):
            outcome = getattr(self, name)(person)
            if self.is_assigned:
                self.model.follow_the_staff(self.now, self.leader_of)
        if writes.any:
            self.read()
        self.log[-1] += f": {outcome}"
        self.seen[name, outcome] += 1
        self.look()
        for each in before.keys() & self.shown.keys():
            (files, grade), (files_now, grade_now) = before[each], self.shown[each]
            is_own_act = name in OWN_ACTS and self.model.team(each) in together
            is_pool_changed = name in ("pool", "undo") or (name in ("drop", "import_roster") and self.pools)
            if was_revealed:
                assert (files_now, grade_now) == (files, grade), "a revealed result changed"
            elif not (is_own_act or is_pool_changed):
                assert files_now >= files, "a graded file went without its owner's doing"
            elif outcome == "late":
                assert (grade_now or 0) >= (grade or 0), "a late entry lowered a grade"

    def read(self):
        """What the site has stored. Only the quota also depends on the time."""
        (competition,) = competitions(self.course.pk)
        self.competition = competition
        self.entrants = {member.student_id: member.entrant for member in members(competition)}
        seniority = list(self.entrants)  # which decides who stays, if a team is halved
        for team in self.model.teams:
            team.members.sort(key=lambda each: seniority.index(self.students[each].pk))
        self.purses = late_days.balances(competition.course, seniority)
        for person, student in self.students.items():
            team, ladder = self.model.team(person), self.entrants[student.pk].ladder
            team.leader = self.uploads.get(ladder.leader_id)
            if len(self.model.pool(person)) > 1:
                team.past_leaders = [self.uploads.get(pk) for pk in past_leaders(ladder)]
        chosen = finals.chosen(competition, finalists.ranked(competition))
        self.files = {
            student_id: set(ids) for finalist, ids in chosen.items() for student_id in finalist.people
        }
        self.lines = gradebook.lines(competition, results.final(competition), [], self.scale)
        self.deadline_of = cache(partial(deadlines.of_entrant, competition))

    def look(self):
        """Every person's team, graded files, deadline, late days, quota and points."""
        present = [person for person in self.people if not person.is_dropped]
        line_of = {line.person.student_id: line for line in self.lines}
        assert len(self.lines) == len(line_of) == len(present)
        self.shown, quota_of = {}, cache(partial(quota, self.competition, at=self.now))
        for person in present:
            pk, who = self.students[person].pk, f"person {self.people.index(person)}"
            line, left = line_of[pk], quota_of(self.entrant(person))
            mates = {each for each in self.people if self.entrant(each) == self.entrant(person)}
            assert mates == set(self.model.team(person).members), who
            assert self.purses[pk].spent == person.late_days + person.late_days_elsewhere, who
            assert self.purses[pk].left == self.model.days_left(person), who
            assert self.files[pk] == {upload.id for upload in self.model.graded(person)}, who
            assert self.deadline_of(self.entrant(person), self.students[person]) == self.model.own_deadline(
                person
            ), who
            assert (left.regular, list(left.grants)) == self.model.slots(person, self.now), who
            assert line.points == self.model.points(person), who
            assert line.person.identifiers.get("ID") == (self.canvas_id(person) if person.is_listed else None)
            self.shown[person] = self.files[pk], line.points

    def is_over(self):
        return not any(self.model.is_awaited(each, self.now) for each in self.shown)

    def verify(self):
        assert verification.verify(self.competition).problems == []

    def pass_time(self, length):
        self.now += length
        self.clock.move_to(self.now)

    def entrant(self, person):
        return self.entrants[self.students[person].pk]

    def place(self, person):
        return Student.objects.get(pk=self.students[person].pk)

    def leader_of(self, person):
        return self.uploads.get(self.course.entrant(self.users[person]).ladder.leader_id)

    def refusal(self, action, *arguments, **options):
        """The code, or None if the site did it."""
        try:
            self.answer = action(*arguments, **options)
        except Refusal as refusal:
            return refusal.code
        return None

    # A student's steps

    def new_predictions(self):
        half = ROWS // 2
        wrong = [
            *range(self.random.randrange(half // 2)),
            *range(half, half + self.random.randrange(half // 2)),
        ]
        return flipped(self.model.truth, set(wrong))

    def old_or_new_predictions(self, person):
        own = sorted(person.uploads, key=lambda upload: upload.id)
        return self.random.choice(own).predictions if own else self.new_predictions()

    def send(self, person, predictions, **options):
        upload = Upload(table("id,target", enumerate(predictions)), received_at=self.now, **options)
        return self.refusal(admission.submit, self.competition, self.users[person], upload)

    def resend(self, person):
        return self.upload(person, self.old_or_new_predictions(person))

    def upload(self, person, predictions=None):
        predictions = predictions or self.new_predictions()
        earlier = self.model.sent_before(person, predictions, lambda each: not each.is_entry)
        regular, grants = self.model.slots(person, self.now)
        expected = None if earlier or regular or grants else "quota_exceeded"
        code = self.send(person, predictions)
        assert code == (expected if self.model.may_send(person, self.now) else "closed")
        if code:
            return code
        pk = self.answer.submission.pk
        assert self.answer.is_new == (earlier is None)
        sent = self.uploads.setdefault(pk, model.Upload(pk, predictions, self.now, person))
        self.model.receive(person, sent, self.now)
        self.model.upload(person, sent)
        if earlier:
            return "again"
        sent.grant = None if regular else grants[0]
        scorer.score_queued(self.entrant(person).pk)
        if Submission.objects.get(pk=pk).climbed:
            self.model.climb(person, sent)
        return "climbed" if sent.climbed else "stayed"

    def final_entry(self, person):
        is_old, is_late = self.random.random() < 0.25, self.now >= self.model.own_deadline(person)
        predictions = self.old_or_new_predictions(person) if is_old else self.new_predictions()
        earlier = self.model.sent_before(
            person, predictions, lambda each: self.model.is_late(person, each) == is_late
        )
        rivals = self.model.rivals_of_entry(person, is_late, earlier)
        out = self.random.choice([None, *rivals])
        code = self.send(person, predictions, is_final_entry=True, ask_which=True, replace=out and out.id)
        expected = "which_final" if rivals and not out else None
        assert code == (expected if self.model.may_send(person, self.now, in_grace=True) else "closed")
        if code:
            return code
        pk = self.answer.submission.pk
        assert self.answer.is_new == (earlier is None)
        entry = self.uploads.setdefault(pk, model.Upload(pk, predictions, self.now, person, True, is_late))
        self.model.receive(person, entry, self.now)
        self.model.hand_in(person, entry, out)
        return "replaced" if out else "late" if is_late else "kept"

    def candidates(self, person):
        own = {each for team in self.model.graded_together(person) for each in team.members[0].uploads}
        return sorted(own, key=lambda upload: upload.id)

    def swap(self, person):
        """Presses one of the buttons that the page offers."""
        graded = self.model.graded(person)
        shown = finals.selection(self.competition, self.entrant(person), self.students[person])
        assert {final.submission.pk: final.reason for final in shown.finals} == {
            upload.id: why for upload, why in graded.items()
        }
        assert shown.is_open == self.model.may_send(person, self.now)
        if not (others := [each for each in self.candidates(person) if each not in graded]):
            return "nothing"
        new = self.random.choice(others)
        out = None if shown.has_room else self.uploads[self.random.choice(shown.replaceable).submission.pk]
        code = self.refusal(
            finals.swap, self.competition, self.users[person], put_in=new.id, take_out=out and out.id
        )
        assert code == (None if shown.is_open else "closed")
        if not code:
            self.model.put_in(person, new, out=out)
        return code or "done"

    def choose(self, person):
        own = self.candidates(person)
        picks = self.random.sample(own, self.random.randint(0, min(len(own), self.model.places)))
        code = self.refusal(finals.choose, self.competition, self.users[person], [each.id for each in picks])
        assert code == (None if self.model.may_send(person, self.now) else "closed")
        if not code:
            self.model.choose(person, picks)
        return code or "done"

    def merge(self, person):
        other = self.random.choice(self.people)
        team, joining = self.model.team(person), self.model.team(other)

        def merge():
            offer = merge_offers.invite(self.competition, self.users[person], self.entrant(other).name)
            if not merge_offers.accept(self.competition, self.users[other], offer.pk):
                merge_offers.decide(self.competition, offer.pk, True, by=None)

        code = self.refusal(merge)
        is_free = len(self.model.pool(person)) == len(self.model.pool(other)) == 1 and self.now < DEADLINE
        is_free &= not self.is_assigned
        seats = [len(model.active(each)) for each in (team, joining)]
        assert (code is None) == (is_free and team is not joining and all(seats) and sum(seats) <= 3), code
        if not code:
            self.model.merge(team, joining, self.leader_of(person))
        return code or "done"

    def leave(self, person):
        code = self.refusal(teams.remove_member, self.competition, self.students[person], by=None)
        is_free = len(self.model.pool(person)) == 1 and not self.model.is_revealed
        is_free &= not (self.is_assigned and self.now < DEADLINE)
        assert (code is None) == (is_free and len(self.model.team(person).members) > 1), code
        if not code:
            self.model.leave(person, self.now)
        return code or "done"

    def spend(self, person):
        days = self.random.choice([0, 1, 1, 1, 2])  # 0: what a teammate has just bought
        total = self.model.days_used(person) + days
        code = self.refusal(late_days.spend, self.competition, self.users[person], total)
        assert code == ("no_late_days" if days and not self.model.may_spend(person, days, self.now) else None)
        if not code:
            self.model.spend(person, days)
        return code or ("again" if not days else "done" if self.now < DEADLINE else "afterwards")

    def take_back(self, person):
        code = self.refusal(late_days.take_back, self.competition, self.users[person])
        days = 0 if self.model.is_revealed else self.model.take_back(person, self.now)
        assert (0 if code else self.answer) == days
        return code or "done"

    def spend_elsewhere(self, person):
        """Or takes them all back. Everyone is alone there."""
        if not person.is_listed or person in self.off_the_roster:
            return "nothing"
        user, other = self.users[person], self.other.competition
        if person.late_days_elsewhere and self.random.random() < 0.5:
            assert late_days.take_back(other, user) == person.late_days_elsewhere
            person.late_days_elsewhere = 0
            return "back"
        code = self.refusal(late_days.spend, other, user, person.late_days_elsewhere + 1)
        assert code == (None if self.model.days_left(person) else "no_late_days")
        person.late_days_elsewhere += not code
        return code or "done"

    # The staff's steps

    def set_late_days(self, person):
        budget, cap = self.random.choice([0, 1, 2, 3, 3, 6]), self.random.choice([None, None, 0, 1, 2, 2])
        self.model.budget = budget
        if not self.model.is_revealed:
            self.model.cap = cap
        caps = {self.course.pk: self.model.cap}
        late_days.set_rules(self.competition.course, budget=budget, usual_cap=None, caps=caps, by=None)
        return "done"

    def accommodate(self, person):
        listed = self.random.choice(self.listed)
        hours, listed.extra_late_days = self.random.choice([0, 6, 48, 100]), self.random.choice([0, 0, 2])
        accommodations.grant(
            self.place(listed), extra_hours=hours, extra_late_days=listed.extra_late_days, by=None
        )
        if not self.model.is_revealed:
            listed.extra_hours = hours
        return "done"

    def reassign(self, person):
        moved = self.random.sample(self.listed, self.random.choice([1, 1, 2, 4]))
        for each in moved:
            each.assigned = self.random.choice(["", "Red", "red", "Blue"])
        names = {self.place(each): each.assigned for each in moved}
        before = [set(team.members) for team in self.model.teams]
        assigned_teams.assign(self.competition.course, names, by=None)
        if self.model.follow_the_staff(self.now, self.leader_of):
            return "waits"
        return "nothing" if before == [set(team.members) for team in self.model.teams] else "done"

    def wait(self, person):
        self.pass_time(timedelta(hours=self.random.choice([5, 30, 30, 70, 140])))
        closing.close_due()
        return "done"

    def pool(self, person):
        other = self.random.choice(self.people)

        @transaction.atomic
        def pool():
            pair = [self.students[each] for each in (person, other)]
            case = decisions.link_by_hand(self.competition, *(each.user.email for each in pair), RULING)
            return decisions.decide(case, Decision.Action.POOL, [user.pk for user in pair], RULING)

        code = self.refusal(pool)
        assert (code is None) == (
            self.model.team(other) not in self.model.pool(person) and not self.model.is_revealed
        )
        if not code:
            self.pools += self.answer
            self.model.pooled.append((person, other))
        return code or "done"

    def undo(self, person):
        if not self.pools:
            return "nothing"
        which = self.random.randrange(len(self.pools))
        if code := self.refusal(decisions.undo, self.pools[which], RULING):
            assert self.model.is_revealed
            return code
        parted = self.model.pool(self.model.pooled[which][0])
        del self.pools[which], self.model.pooled[which]
        for team in self.with_new_leaders(parted):
            self.model.follow_leader(team)
            self.model.top_up(team)
        return "done"

    def with_new_leaders(self, among):
        for team in among:
            team.leader = self.leader_of(team.members[0])
        return among

    def drop(self, person):
        """Or brings back."""
        listed = self.random.choice(self.listed)
        change = roster.restore if listed in self.off_the_roster else roster.drop
        code = self.refusal(change, self.place(listed), by=None)
        assert code is None
        self.follow_roster(self.off_the_roster ^ {listed})
        return code or "done"

    def follow_roster(self, dropped):
        """After the reveal a drop takes nobody out, and someone who comes back has their result."""
        self.off_the_roster = dropped
        for each in self.listed:
            each.is_dropped = each in dropped and not (self.model.is_revealed and each in self.at_reveal)

    def canvas_id(self, person):
        return str(101 + self.people.index(person))

    def take_roster(self, listed):
        rows = (
            (f"Student {self.canvas_id(each)}", self.canvas_id(each), self.addresses[each]) for each in listed
        )
        plan = roster_import.compare(self.competition, table("Student,ID,SIS Login ID", rows))
        roster_import.plan_import(plan, drop=True, by=None).apply()

    def import_roster(self, person):
        """In another order, perhaps without someone, and with one new address."""
        listed = self.random.sample(self.listed, len(self.listed) - self.random.choice([1, 0, 0]))
        self.addresses[listed[0]] = f"moved{len(self.log)}@example.edu"
        self.take_roster(listed)
        self.follow_roster(set(self.listed) - set(listed))
        return "done"

    def extend(self, person):
        until = self.random.choice([None, *(DEADLINE + timedelta(days=days) for days in (1, 4, 9))])
        code = self.refusal(adjustments.extend, self.entrant(person), until, by=None)
        assert code == ("revealed" if self.model.is_revealed else None)
        for each in [] if code else self.model.team(person).members:
            each.extension = until
        return code or "done"

    def grant(self, person):
        is_personal = self.random.random() < 0.6
        entrant = self.entrant(person) if is_personal else None
        if code := self.refusal(adjustments.grant_slot, self.competition, entrant, by=None):
            return code
        for team in [self.model.team(person)] if is_personal else self.model.teams:
            for each in team.members:
                each.grants[self.answer.pk] = team
        return "done"

    def rescore(self, person):
        truth = flipped(self.model.truth, set(self.random.sample(range(ROWS), self.random.choice([10, 120]))))
        prepared = rescoring.prepare(self.competition, solution(truth))
        code = self.refusal(
            rescoring.begin, self.competition, prepared, "Corrected.", grant_slot=False, by=None
        )
        assert code == ("revealed" if self.model.is_revealed else None)
        if not code:
            rescoring.move_ladders()
            self.model.truth = truth
            for pk, climbed in self.competition.submissions.values_list("pk", "climbed"):
                self.uploads[pk].climbed = bool(climbed)
            for team in self.with_new_leaders(self.model.teams):
                self.model.follow_leader(team)
        return code or "done"

    def reveal(self, person):
        is_due = self.is_over()
        code = self.refusal(closing.reveal, self.competition, by=None)
        assert code == ("revealed" if self.model.is_revealed else None if is_due else "not_ready")
        if not code:
            self.model.is_revealed, self.at_reveal = True, set(self.shown)
        return code or "done"
