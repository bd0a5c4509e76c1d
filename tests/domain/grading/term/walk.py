"""Takes random steps, and checks the site against the model and against the invariants after each."""

import re
from collections import Counter
from datetime import timedelta
from functools import partial

from django.db import connection

from leaderboard.domain.workflows import verification
from tests.domain.grading.term import invariants, shown
from tests.domain.grading.term.comparison import compare
from tests.domain.grading.term.steps import (  # noqa: F401
    STEPS,
    Did,
    accounts,
    deadlines,
    files,
    hand_ins,
    lms,
    roster,
    rulings,
    teams,
)
from tests.domain.grading.term.term import DEADLINE, Term

KINDS = ({"is_lone": True}, {"is_assigned": True}, {"is_lone": True}, {}, {"is_assigned": True}, {})
STEPS_AFTER_REVEAL = 12
OF_WHO_IS_WHO = [
    name for name, step in STEPS.items() if step.take.__module__.endswith(("roster", "accounts", "lms"))
]
RARE = [name for name, step in STEPS.items() if step.weight <= 3 and step.about]
AFTER_REVEAL = {name: 5 * STEPS[name].weight for name in OF_WHO_IS_WHO}
AFTER_REVEAL |= {"gather": 20, "add_newcomer": 12, "set_points": 12}
REPLACING_PICKS = {"final_entry", "swap", "choose", "exclude", "move"}
REPLACING_PICKS |= {"join_rows", "take_place_back", "part_match"}


class Writes:
    """Notices whether a step wrote anything but counters. If it did not, there is nothing new to look at."""

    any = False
    HARMLESS = re.compile(
        r'SELECT|SAVEPOINT|RELEASE|ROLLBACK|[A-Z ]+"leaderboard_(cache|refusaltally|arrival|auditrecord)"'
    )

    def __call__(self, execute, sql, *rest):
        self.any = self.any or not self.HARMLESS.match(sql)
        return execute(sql, *rest)


class Walk:
    """Through one term. Five students begin it, of whom three or four are on a Canvas roster.

    By the seed, the competition stands alone, or is one of a course's two, with the staff's teams or the students' own.
    """

    def __init__(self, seed, clock, wanted=()):
        """It leans toward the `wanted` pairs of a step and an outcome, until it has seen them."""
        kind = {"is_lone": False, "is_assigned": False} | KINDS[seed % len(KINDS)]
        self.term = term = Term(seed, clock, **kind)
        self.random, self.model, self.seen, self.log = term.random, term.model, Counter(), []
        # Each term is full of a few kinds of step, since it takes several of them to go wrong.
        self.usual = {name: step.weight for name, step in STEPS.items()}
        self.usual |= {name: 4 * STEPS[name].weight for name in self.random.sample(RARE, 3)}
        self.wanted = set(wanted)
        self.at_reveal = None  # what the site showed then
        for _ in range(3 + term.is_assigned):
            term.new_person(is_listed=True).assigned = roster.some_team(term)
        roster.take_roster(term, self.model.listed())
        while len(self.model.people) < 5:
            roster.join_by_link(term, None)
        deadlines.set_late_days(term, None)
        term.pass_time(timedelta(seconds=7))
        term.read()
        compare(term)

    def run(self):
        while not self.model.is_revealed:
            self.step()
        for _ in range(STEPS_AFTER_REVEAL):
            self.step()

    def verify(self):
        problems = verification.verify(self.term.competition).problems
        assert not problems, problems

    def weights(self):
        """Without these leanings, most steps late in the term would be refused uploads."""
        weights = self.usual
        if self.model.is_revealed:
            return weights | AFTER_REVEAL
        if self.model.is_over(self.term.now):
            return weights | {"reveal": 40, "drop": 30}
        if self.term.now >= DEADLINE:
            return weights | {"final_entry": 30, "spend": 25, "merge": 0.5, "leave": 0.5, "reassign": 1}
        if self.term.is_assigned:
            is_early = sum(not self.model.has_started(team) for team in self.model.teams) > 1
            return weights | {"merge": 0.5, "leave": 0.5, "reassign": 40 if is_early else 2}
        return weights

    def toward_the_wanted(self, weights):
        missing = self.wanted - self.seen.keys()
        afterwards = {name for name, outcome in missing if outcome == "after_reveal"}
        if self.model.is_revealed:
            return weights | dict.fromkeys(afterwards, 60)
        now = {name: max(weights[name], 15) for name, outcome in missing if outcome != "after_reveal"}
        return weights | dict.fromkeys(afterwards, 0) | now | {"reveal": weights["reveal"]}

    def step(self):
        """Sometimes it is undone at once, and a drop sometimes only after the reveal."""
        weights, people = self.toward_the_wanted(self.weights()), []
        while not people:
            (name,) = self.random.choices(list(weights), list(weights.values()))
            people = [each for each in self.model.people if STEPS[name].who(self.term, each)]
        person, before = self.random.choice(people), self.term.shown
        undo = self.take(name, person).undo
        is_last_drop = name == "drop" and not self.model.is_revealed and self.model.is_over(self.term.now)
        if not undo or self.random.random() > (0.6 if is_last_drop else 0.3):
            return
        spans_reveal = is_last_drop and self.take("reveal", person).outcome == "done"
        self.log.append("undo")
        undo()
        self.term.read()
        self.seen[name, "undone_after_reveal" if spans_reveal else "undone"] += 1
        exceptions = STEPS[name].undo_exceptions
        if spans_reveal:
            exceptions = [partial(invariants.pools_are_graded_as_at_the_reveal, self.at_reveal)]
        invariants.is_restored(before, self.term.shown, exceptions)
        compare(self.term)

    def take(self, name, person):
        term, step, before, ids = self.term, STEPS[name], self.term.shown, dict(self.term.ids)
        about = list(step.about(term, person)) if step.about else []
        self.log.append(f"{name} by {person.number}")
        term.pass_time(timedelta(milliseconds=1))
        with connection.execute_wrapper(writes := Writes()):
            did = step.take(term, person)
        did = did if isinstance(did, Did) else Did(did)
        self.log[-1] += f": {did.outcome}"
        self.seen[name, did.outcome] += 1
        if writes.any or name == "wait":
            term.read()
            if name == "gather":
                before = shown.with_ids(before, {pk: term.ids[each] for each, pk in ids.items()})
            subjects = {known.get(each) for each in (*about, *did.also) for known in (ids, term.ids)}
            self.check_invariants(name, did.outcome, before, subjects - {None})
        compare(term)
        return did

    def check_invariants(self, name, outcome, before, subjects):
        step, after = STEPS[name], self.term.shown
        if step.about:
            invariants.others_are_untouched(before, after, subjects, step.exceptions)
        invariants.picks_stay(before, after, subjects if name in REPLACING_PICKS else set())
        if outcome == "late":
            invariants.no_grade_falls(before, after)
        if (name, outcome) == ("reveal", "done"):
            invariants.the_bonus_is_shared(after, self.term.scale.rank_bonus)
            self.at_reveal = {pk: row._replace(bonus=after[pk].bonus) for pk, row in before.items()}
        if self.model.is_revealed:
            invariants.results_are_final(self.at_reveal, after)
