"""However someone signs up, erases and uploads, and whatever is decided and undone, a known person keeps the limit.

Who is known is worked out here, from the steps alone. `FUZZ=20` plays twenty times as many terms.
"""

import os
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

import pytest
import time_machine
from django.db.models import Max
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from leaderboard import models
from leaderboard.domain import accounts
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.core.grouping import group_pairs
from leaderboard.domain.core.permissions import Viewer
from leaderboard.domain.linking import background_review, cases, certain_links, decisions, retention
from leaderboard.domain.linking.decisions import Ruling
from leaderboard.domain.plans import account_review as plans
from leaderboard.domain.workflows import erasure, verification
from leaderboard.models import Decision, Submission, User
from tests.support.course import OPENING, Course
from tests.support.linking import enter, score_all, seat, sign_in
from tests.support.routes import undone

pytestmark = pytest.mark.slow

LIMIT, WEEK = 2, timedelta(weeks=1)
RULING = Ruling(None, "Seen.")
SHARED = "the shared computer"


def id_of(user):
    return user.students.get().pk


@dataclass
class Account:
    user: User
    mailbox: str
    browser: str
    is_confirmed: bool
    signed_up_after: int  # the last upload on the site by then
    is_erased: bool = False
    is_judged: bool = False  # an organizer has decided about it, so its browser no longer does


@dataclass
class Tie:
    """Two accounts are known to be one person's, unless a decision that stands says otherwise."""

    pair: tuple[int, int]
    denied_by: set[int] = field(default_factory=set)


class Term(RuleBasedStateMachine):
    """Two competitions of one course, which every account joins."""

    def __init__(self, competitions, happened):
        super().__init__()
        self.competitions, self.happened, self.stack = competitions, happened, ExitStack()
        self.stack.enter_context(undone())
        self.clock = self.stack.enter_context(time_machine.travel(OPENING + timedelta(hours=1)))
        self.accounts, self.ties, self.scored, self.numbers = [], [], set(), count()
        background_review.clear_cache()

    @initialize(random=st.randoms(use_true_random=True))
    def begin(self, random):
        self.random = random
        for _ in range(2):
            self.sign_up()

    @rule()
    def step(self):
        """One rule, since Hypothesis would leave most of several out of a short run."""
        steps = {self.upload: 4, self.sign_up: 2, self.erase_and_return: 3, self.decide: 3, self.undo: 2}
        steps |= {self.declare: 2, self.reinstate: 1, self.wait: 1}
        (step,) = self.random.choices(list(steps), list(steps.values()))
        with suppress(Refusal):
            step()

    def living(self):
        return [each for each in self.accounts if not each.is_erased]

    def somewhere(self):
        return self.random.choice(self.competitions)

    def sign_up(self, mailbox=None):
        number, random = next(self.numbers), self.random
        mailbox = mailbox or random.choice(["ada", "bea", f"other{number}x"])
        address, is_confirmed = f"{mailbox}+{number}@gmail.com", random.random() < 0.5
        user = (
            accounts.create_account(address, by=None) if is_confirmed else User.objects.create(email=address)
        )
        latest = Submission.objects.aggregate(pk=Max("pk", default=0))["pk"]
        new = Account(user, mailbox, random.choice([SHARED, f"laptop {number}"]), is_confirmed, latest)
        sign_in(user, new.browser)
        for each in self.competitions:
            enter(each, user)
        for old in self.accounts:
            if old.mailbox == mailbox and (old.is_erased or (old.is_confirmed and is_confirmed)):
                self.ties.append(Tie((id_of(old.user), id_of(user))))
        self.accounts.append(new)

    def erase_and_return(self):
        leaving = self.random.choice(self.living())
        self.spend_all(leaving)
        erasure.erase_account(leaving.user)
        leaving.is_erased = True
        self.happened["erase"] += 1
        self.sign_up(self.random.choice([leaving.mailbox, None]))
        self.spend_all(self.accounts[-1])

    def upload(self):
        self.send(self.random.choice(self.living()), self.somewhere())

    def send(self, sender, where):
        client = seat(self.random.choice([sender.browser, ""]))
        self.happened[where.upload(sender.user, 400 - next(self.numbers), client=client).status] += 1

    def spend_all(self, sender):
        for where in self.competitions:
            with suppress(Refusal):
                for _ in range(where.quota(sender.user).remaining):
                    self.send(sender, where)
        self.nobody_known_gets_a_score_beyond_the_limit()

    def declare(self):
        one, other = (each.user for each in self.random.sample(self.living(), 2))
        competition = self.somewhere().competition
        was_dismissed = Decision.objects.filter(action__in=["dismiss", "disqualify", "undo"]).exists()
        certain_links.declare_own_account(competition, one, other.email)
        certain_links.declare_own_account(competition, other, one.email)
        if not was_dismissed:
            self.ties.append(Tie((id_of(one), id_of(other))))

    def decide(self):
        where = self.somewhere()
        background_review.finish(where.competition)
        found = sorted(
            ((tie.link, case) for case in cases.list_cases(where.competition) for tie in case.ties),
            key=lambda each: each[0].pk,
        )
        if not found:
            return
        (link, case), action = (
            self.random.choice(found),
            self.random.choice(["pool", "pool", "dismiss", "disqualify"]),
        )
        chosen, in_case = (
            list(link.pair) if action == "pool" else [self.random.choice(link.pair)],
            case.accounts,
        )
        (made,) = self.as_planned(
            plans.plan_decide(Viewer(where.competition, None), case, Decision.Action(action), chosen, RULING)
        )
        self.happened[action] += 1
        for each in self.accounts:
            each.is_judged |= id_of(each.user) in in_case
        if action == "pool":
            self.ties.append(Tie(link.pair))
        else:
            for tie in self.ties:
                if chosen[0] in tie.pair:
                    tie.denied_by.add(made.pk)

    def undo(self):
        standing = Decision.objects.filter(action__in=decisions.ON_ACCOUNTS, undo=None).order_by("pk")
        if not (standing := list(standing)):
            return
        decision = self.random.choice(standing)
        made = self.as_planned(plans.plan_undo(Viewer(decision.competition, None), decision, RULING))
        self.happened[f"undo {decision.action}"] += 1
        for tie in self.ties:
            tie.denied_by.discard(decision.pk)
            if decision.action == "pool" and not self.share_a_ladder(tie.pair):
                tie.denied_by.add(made.pk)
        if decision.action == "pool":
            for each in self.accounts:
                each.is_judged |= any(
                    id_of(each.user) in tie.pair and made.pk in tie.denied_by for tie in self.ties
                )

    def as_planned(self, change):
        """Its effects must count the uploads that it lets go, leaves unscored and holds again."""
        before = dict(Submission.objects.values_list("pk", "status"))
        made = change.apply()
        moves = Counter((before[pk], status) for pk, status in Submission.objects.values_list("pk", "status"))
        for words, number in {
            "will be scored": moves["on_hold", "queued"] + moves["unscored", "queued"],
            "will get no score": moves["on_hold", "unscored"],
            "will be on hold": moves["unscored", "on_hold"],
        }.items():
            said = [int(each.split(": ")[1].split()[0]) for each in change.effects if words in each]
            assert sum(said) == number, (change.effects, moves)
        return made

    def share_a_ladder(self, pair):
        users = User.objects.filter(students__in=pair)
        return all(len({each.entrant(user).ladder_id for user in users}) == 1 for each in self.competitions)

    def reinstate(self):
        for entrant in self.somewhere().competition.entrants.exclude(excluded_at=None):
            self.as_planned(plans.plan_reinstate(Viewer(entrant.competition, None), entrant))

    def wait(self):
        self.clock.shift(self.random.choice([timedelta(hours=3), timedelta(days=2), WEEK]))
        retention.purge()

    @invariant()
    def nobody_known_gets_a_score_beyond_the_limit(self):
        """What was scored before two accounts were known to be one stands, and counts against what comes after."""
        for each in self.competitions:
            score_all(each)
        person = group_pairs(tie.pair for tie in self.ties if not tie.denied_by)
        rows = Submission.objects.filter(status="scored").values_list(
            "pk", "competition", "received_at", "sender"
        )
        scored = {pk: (where, (at - OPENING) // WEEK, sender) for pk, where, at, sender in rows}
        keys = {pk: (where, week, person.get(who, who)) for pk, (where, week, who) in scored.items()}
        used = Counter(keys.values())
        for pk in scored.keys() - self.scored:
            assert used[keys[pk]] <= LIMIT, (scored, self.ties)
        self.scored = set(scored)

        # Whoever signs up in a browser whose quota is spent is known by that.
        sharing = {
            id_of(each.user): each for each in self.accounts if each.browser == SHARED and not each.is_judged
        }
        there = {pk: sent for pk, sent in scored.items() if sent[2] in sharing}
        for where, week, who in there.values():
            before = [
                pk for pk in there if there[pk][:2] == (where, week) and pk <= sharing[who].signed_up_after
            ]
            assert len(before) < LIMIT, (who, there)

    @invariant()
    def every_hold_is_in_an_open_case(self):
        for held in Submission.objects.filter(status="on_hold"):
            waiting = cases.collect_accounts(
                tie for case in cases.list_cases(held.competition) for tie in case.undecided
            )
            assert waiting.intersection(
                held.entrant.ladder.entrants.values_list("members__student", flat=True)
            )

    def teardown(self):
        with self.stack:
            for each in self.living():
                self.spend_all(each)
            for each in self.competitions:
                assert verification.verify(each.competition).problems == []


def test_a_known_person_never_passes_the_limit(organizer):
    term, happened = models.Course.objects.create(slug="term", title="Term"), Counter()
    competitions = [Course(slug, by=organizer, course=term) for slug in ("one", "two")]
    quick = {
        "max_examples": 4 * int(os.environ.get("FUZZ", "1")),
        "stateful_step_count": 16,
        "phases": [Phase.generate],
    }
    run_state_machine_as_test(
        lambda: Term(competitions, happened),
        settings=settings(
            derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), **quick
        ),
    )
    assert happened.keys() >= {"queued", "on_hold", "erase", "pool", "dismiss", "disqualify", "undo pool"}
