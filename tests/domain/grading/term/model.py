"""The rules of the manual, written as plainly as they can be. It uses nothing of the site's.

The walk tells it which of two teams or people is the older, where the manual does not say.
"""

from copy import copy
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(days=7)
PICKED, LATE = "picked", "late"


@dataclass(eq=False)
class Upload:
    id: int
    predictions: tuple
    at: datetime
    sender: "Person"
    is_entry: bool = False
    was_late: bool = False
    grant: int | None = None
    release: float = 0  # what the board showed, if it climbed


@dataclass(eq=False)
class Version:
    """Of a hand-in."""

    file_name: str
    name: str
    at: datetime
    sender: "Person"
    was_late: bool


class Rules(NamedTuple):
    """What earns points beside the final score. Levels are in percent."""

    checkpoint: datetime
    level: int | None
    benchmark: tuple


class Pick(NamedTuple):
    """Or a final entry."""

    why: str
    since: int
    withdrawn_by: "Team | None" = None  # another account of the pool


@dataclass(eq=False)
class Person:
    """One row of the gradebook."""

    number: int  # their id in the LMS
    address: str
    is_listed: bool
    was_listed: bool = False  # when they erased their account
    mailbox: str = ""  # of an erased account, for as long as the site knows it
    has_id: bool = False  # the roster knows their number
    is_off_roster: bool = False
    is_matched: bool = False  # with someone in the LMS
    assigned: str = ""
    extra_late_days: int = 0
    late_days_elsewhere: int = 0
    # In the competition.
    age: int = 0
    has_entered: bool = False
    has_sent: bool = False
    was_ever_pooled: bool = False
    extension: datetime | None = None
    late_days: int = 0
    extra_hours: int = 0
    uploads: set = field(default_factory=set)
    grants: dict = field(default_factory=dict)  # to the team that they were in when it was made
    left_behind: dict = field(
        default_factory=dict
    )  # by a team's age: it, and themselves when staff moved them out
    points_by_hand: float | None = None
    was_in_at_reveal: bool = False
    result: float | None = None  # at the reveal
    graded_then: frozenset = frozenset()
    parts_then: tuple = (False, False)
    has_handed_in: bool = False

    @property
    def is_dropped(self):
        """After the reveal a drop takes nobody out."""
        return self.is_off_roster and not self.was_in_at_reveal


OF_THE_PLACE = (
    *(
        "number",
        "address",
        "is_listed",
        "was_listed",
        "mailbox",
        "has_id",
        "is_off_roster",
        "is_matched",
        "assigned",
    ),
    "extra_late_days",
)


@dataclass(eq=False)
class Team:
    members: list
    age: int = 0
    name: str = ""  # in the course
    waits_until: datetime | None = None
    is_excluded: bool = False
    last_member: Person | None = None  # once staff have moved them out
    picks: dict = field(default_factory=dict)  # by upload
    handed: frozenset = frozenset()  # the versions that are graded
    verdict: tuple = (-1, None)  # when the staff gave it, and whether the code reproduces the result


class Model:
    def __init__(self, *, deadline, grace, limit, period, is_rolling, places, truth):
        self.deadline, self.grace, self.limit, self.is_rolling = deadline, grace, limit, is_rolling
        self.places, self.truth, self.tick = places, truth, count().__next__
        self.is_total, self.rules = period == "total", None
        self.people, self.teams = [], []
        self.pooled = []  # pairs of people
        self.is_revealed = False
        self.budget, self.cap = 0, None
        self.grants_to_all = set()

    # Who is with whom

    def team(self, person):
        return next(team for team in self.teams if person in team.members)

    def pool(self, person):
        found = {self.team(person)}
        for _ in self.pooled:
            for pair in self.pooled:
                if found & set(teams := [self.team(each) for each in pair]):
                    found.update(teams)
        return sorted(found, key=lambda team: team.age)

    def graded_together(self, person):
        """Teams from the roster are graded apart, and the oldest of them with all that are not."""
        own, present = self.team(person), [t for t in self.pool(person) if active(t) and not t.is_excluded]
        apart = [team for team in present if any(each.is_listed or each.was_listed for each in active(team))][
            1:
        ]
        return [own] if own in apart or own not in present else [t for t in present if t not in apart]

    def present(self):
        return [person for person in self.people if not person.is_dropped]

    def listed(self):
        return [person for person in self.people if person.is_listed]

    def is_ranked(self, person):
        return person.has_entered and not (person.is_dropped or self.team(person).is_excluded)

    def is_free_to_change(self, team):
        return len(self.pool(team.members[0])) == 1 and not team.is_excluded

    # What a person can ask

    def fellows(self, person):
        teams = self.graded_together(person)
        return [each for team in teams for each in active(team)] or teams[0].members

    def days_used(self, person):
        return max(each.late_days for each in self.fellows(person))

    def team_deadline(self, person):
        extensions = [each.extension for each in self.fellows(person) if each.extension]
        return max([self.deadline, *extensions]) + self.days_used(person) * DAY

    def own_deadline(self, person):
        return self.team_deadline(person) + person.extra_hours * HOUR

    def is_late(self, person, upload):
        return upload.was_late and upload.at >= self.team_deadline(person) + upload.sender.extra_hours * HOUR

    def days_left(self, person):
        return max(0, self.budget + person.extra_late_days - person.late_days - person.late_days_elsewhere)

    def may_spend(self, person, days, now):
        return (
            not self.is_revealed
            and self.is_ranked(person)
            and all(self.days_left(each) >= days for each in self.fellows(person))
            and (self.cap is None or self.days_used(person) + days <= self.cap)
            and now < self.own_deadline(person) + days * DAY
        )

    def is_awaited(self, person, now):
        can_spend = any(self.may_spend(person, days, now) for days in range(1, self.days_left(person) + 1))
        return can_spend or now <= self.own_deadline(person) + self.grace

    def is_over(self, now):
        waits = now <= self.deadline + self.grace
        return not (waits or any(self.is_awaited(each, now) for each in self.people if self.is_ranked(each)))

    def period_start(self, now):
        return self.deadline + (now - self.deadline) // WEEK * WEEK

    def slots(self, person, now):
        """Regular slots left, and the unused grants."""
        people = [each for team in self.pool(person) for each in team.members]
        spent = {upload for each in people for upload in each.uploads if not upload.is_entry}
        times = [upload.at for upload in spent if upload.grant is None]
        recent = [
            at for at in times if (at > now - WEEK if self.is_rolling else at >= self.period_start(now))
        ]
        used = len(times if self.is_total else recent)
        waits = (self.team(person).waits_until or now) > now
        grants = {grant for each in people for grant in each.grants} - {upload.grant for upload in spent}
        return 0 if waits else max(0, self.limit - used), tuple(sorted(grants))

    def picks(self, teams):
        """From each pick or final entry of these teams to why it is graded, the most recent first."""
        held = sorted(
            (item for team in teams for item in team.picks.items()), key=lambda item: -item[1].since
        )
        found = {}
        for upload, pick in held:
            if upload in sent_by(teams) and pick.withdrawn_by not in teams:
                found.setdefault(upload, pick.why)
        return self.within_limit(found) if len(teams) > 1 else found

    def within_limit(self, picks):
        kept = [each for why in (PICKED, LATE) for each in having(picks, why)[: self.places]]
        return {upload: why for upload, why in picks.items() if upload in kept}

    def picked(self, person):
        return self.picks(self.graded_together(person))

    def files(self, teams):
        """The places that picks leave go to the best on the public rows, the later on a tie."""
        picks, public = self.picks(teams), slice(len(self.truth) // 2)
        others = [each for each in sent_by(teams) if not each.is_entry and each not in picks]
        others.sort(key=lambda each: (self.accuracy(each, public), each.id), reverse=True)
        return frozenset([*picks, *others[: max(0, self.places - len(having(picks, PICKED)))]])

    def graded(self, person):
        return person.graded_then if self.is_revealed else self.files(self.graded_together(person))

    def accuracy(self, upload, rows):
        """In percent."""
        right = [a == b for a, b in zip(upload.predictions[rows], self.truth[rows], strict=True)]
        return 100 * sum(right) / len(right)

    def points(self, person):
        if person.points_by_hand is not None:
            return person.points_by_hand
        return person.result if self.is_revealed else self.earned(person, self.graded(person))

    def earned(self, person, files):
        """The private accuracy in percent, and half of it for a late file."""
        private = slice(len(self.truth) // 2, None)

        def worth(upload):
            return round(self.accuracy(upload, private) * (0.5 if self.is_late(person, upload) else 1), 2)

        return max(map(worth, files), default=None) if self.is_ranked(person) else None

    def parts(self, person):
        """Whether they have met the checkpoint, and whether an exact score of theirs beats the benchmark."""
        if self.is_revealed:
            return person.parts_then
        return self.parts_with(person, self.graded_together(person))

    def parts_with(self, person, teams):
        public, files, (checkpoint, level, benchmark) = (
            slice(len(self.truth) // 2),
            self.files(teams),
            self.rules,
        )
        if not (self.is_ranked(person) and files):
            return False, False

        def meets(upload):
            is_in_time = upload.at < checkpoint + person.extra_hours * HOUR * (upload in person.uploads)
            best = max(self.accuracy(upload, public), round(100 * upload.release, 6))
            return is_in_time and (level is None or (not upload.is_entry and best >= level))

        counted = [each for each in sent_by(teams) if not each.is_entry or each in files]
        scores = [self.accuracy(each, public) for each in counted if not self.is_late(person, each)]
        bar = self.accuracy(Upload(0, benchmark, checkpoint, person), public)
        return any(map(meets, sent_by(teams))), max(scores, default=0) > bar

    def handed(self, person):
        return {version for team in self.graded_together(person) for version in team.handed}

    def why_not_send(self, person, now, *, in_grace=False):
        if self.team(person).is_excluded:
            return "excluded"
        end = self.own_deadline(person) + (self.grace if in_grace else timedelta())
        return "closed" if self.is_revealed or now >= end else None

    def has_work(self, person):
        """Before the reveal, what only their teammates have sent is not yet theirs."""
        is_theirs = self.is_revealed or len(self.team(person).members) == 1
        return person.has_sent or bool(is_theirs and person.uploads)

    def has_taken_part(self, person):
        """None where the manual leaves it open."""
        is_pooled = person.was_ever_pooled or len(self.pool(person)) > 1  # they may have joined a pooled team
        team = self.team(person)
        is_open = is_pooled or team.is_excluded or person.has_handed_in or team.handed
        return self.has_work(person) or (None if is_open else False)

    def sent_before(self, person, predictions, fits):
        own = sorted(person.uploads, key=lambda upload: upload.id)
        return next((each for each in own if each.predictions == predictions and fits(each)), None)

    # What happens

    def receive(self, person, upload):
        upload.sender.has_sent = True
        for each in self.team(person).members:
            each.uploads.add(upload)

    def hand_in(self, person, new):
        """It replaces those of its name, but a late one leaves those that were on time."""
        team, person.has_handed_in = self.team(person), True
        alike = {each for each in team.handed if each.name == new.name}
        team.handed -= {each for each in alike if self.is_late(person, each) or not new.was_late}
        team.handed |= {new}

    def write(self, person, why, new, kept):
        """Leaves them just these picks of one kind. Those of their pool's other accounts are only withdrawn."""
        own = self.team(person)
        for team in self.graded_together(person):
            for upload, pick in list(team.picks.items()):
                if pick.why == why and upload not in kept:
                    team.picks[upload] = pick._replace(withdrawn_by=own)
        own.picks = {upload: pick for upload, pick in own.picks.items() if pick.withdrawn_by is not own}
        for upload in reversed(new):
            own.picks[upload] = Pick(why, self.tick())

    def rivals(self, person, upload, came_late):
        """The picks that leave it no place, if they do."""
        picks = self.picked(person)
        alike = having(picks, LATE if came_late else PICKED)
        return alike if upload not in picks and len(alike) >= self.places else []

    def pick(self, person, upload, out):
        if upload not in (picks := self.picked(person)):
            self.write(person, kind_of(upload), [upload], picks.keys() - {out})

    def choose(self, person, uploads):
        entries = {each: why for each, why in self.picked(person).items() if each.is_entry}
        new = {each: kind_of(each) for each in uploads}
        kept = self.within_limit(new | {each: why for each, why in entries.items() if each not in new})
        for why in {PICKED, *new.values()}:
            self.write(person, why, having(new, why), kept.keys() - new.keys())

    def merge(self, team, other):
        self.teams.remove(other)
        team.members += other.members
        team.handed, team.verdict = team.handed | other.handed, max(team.verdict, other.verdict)
        for person in team.members:
            person.uploads = set().union(*(each.uploads for each in team.members))
        waits = [team.waits_until, other.waits_until]
        team.waits_until = min(waits) if all(waits) else None
        both = sorted([*team.picks.items(), *other.picks.items()], key=lambda item: item[1].since)
        team.picks = {
            upload: Pick(pick.why, self.tick()) for upload, pick in both if upload in sent_by([team])
        }

    def leave(self, person, now):
        team = self.team(person)
        self.take_out(person)
        until = now + WEEK if self.is_rolling else self.period_start(now) + WEEK
        until += self.is_total * 1000 * WEEK
        kept = {"picks": dict(team.picks), "handed": team.handed, "verdict": team.verdict}
        self.teams.append(Team([person], waits_until=until, **kept))

    def take_out(self, person):
        """A slot that was granted to the whole team stays with it."""
        team = self.detach(person)
        for grant, made_to in list(person.grants.items()):
            if any(each.grants.get(grant) is made_to for each in team.members):
                del person.grants[grant]

    def detach(self, person):
        team = self.team(person)
        team.members.remove(person)
        person.left_behind.pop(team.age, None)
        if not team.members:
            self.teams.remove(team)
        return team

    def attach(self, person, team):
        if not team.members:
            self.teams.append(team)
        team.members.append(person)
        team.last_member = None

    def take_on(self, person, team):
        """Call before they join it. Its members may hold different slots and extensions, and one's are copied."""
        like = min(team.members, key=lambda each: (each.is_dropped, each.age))
        person.uploads, person.grants, person.extension = set(like.uploads), dict(like.grants), like.extension

    def move(self, person, to):
        """By the staff, on purpose. With None, to a new team."""
        was, old = copy(person), self.detach(person)
        _, earlier = person.left_behind.get(to and to.age, (None, None))
        person.left_behind[old.age] = old, was
        if not old.members:
            old.last_member = person
        pays_more = was.late_days > most_late_days(old)
        for each in old.members:  # the team keeps its slots and its deadline
            each.grants = was.grants | each.grants
            each.extension = max(filter(None, [each.extension, was.extension]), default=None)
            each.late_days = was.late_days if pays_more else each.late_days
        if to and to.members:
            self.take_on(person, to)
            person.late_days = min((earlier or was).late_days, most_late_days(to))
            if earlier and not active(to):
                person.extension = earlier.extension
        else:
            for name in ("uploads", "grants", "extension", "late_days"):
                setattr(person, name, getattr(earlier or Person(0, "", False), name))
        self.attach(person, to or Team([]))

    def has_started(self, team):
        return bool(team.members) and (
            not self.is_free_to_change(team)
            or bool(team.handed)
            or any(
                each.uploads or each.extension or each.late_days or each.grants.keys() - self.grants_to_all
                for each in team.members
            )
        )

    def is_loner(self, person):
        return self.team(person).members == [person] and not self.team(person).name

    def follow_the_course(self, people, now):
        """Judges once the change of these people's assigned teams. Returns those who have moved."""
        if now >= self.deadline:
            return []
        named, moves = {team.name: team for team in sorted(self.teams, key=lambda team: -team.age)}, {}
        for person in people:
            old, name = self.team(person), person.assigned.lower()
            if person.has_entered and not (old.name == name if name else self.is_loner(person)):
                moves[person] = old, named.setdefault(name, Team([], name=name)) if name else Team([])
        newcomers = [
            person
            for person, (old, new) in moves.items()
            if self.is_loner(person)
            and not (self.has_started(old) or new.is_excluded)
            and any(each.assigned.lower() == new.name for each in new.members)
        ]
        others = [set(teams) for person, teams in moves.items() if person not in newcomers]
        stuck = {team for teams in others for team in teams if self.has_started(team)}
        for teams in others * len(others):
            stuck |= teams if stuck & teams else set()
        moved = [person for person in moves if person in newcomers or not stuck & set(moves[person])]
        for person in moved:
            if self.has_started(moves[person][1]):
                self.take_on(person, moves[person][1])
        for person in moved:
            self.detach(person)
            self.attach(person, moves[person][1])
        return moved

    def spend(self, person, days):
        for each in self.fellows(person):
            each.late_days += days

    def take_back(self, person, now):
        """One by one, for as long as the last has not begun. Returns how many."""
        days = 0
        while self.days_used(person) and now <= self.team_deadline(person) - DAY:
            for each in self.fellows(person):
                each.late_days = max(0, each.late_days - 1)
            days += 1
        return days

    def reveal(self):
        """Someone who is dropped has what their team's files would earn, should they come back."""
        for person in self.present():
            self.freeze(person, self.graded_together(person))
            person.was_in_at_reveal = True
        for person in set(self.people) - set(self.present()):
            person.is_off_roster = False
            self.freeze(person, [self.team(person)])
            person.is_off_roster = True
        self.is_revealed = True

    def freeze(self, person, teams):
        files = self.files(teams)
        person.parts_then = self.rules and self.parts_with(person, teams)
        person.result = self.earned(person, files)
        person.graded_then = files if self.is_ranked(person) else frozenset()

    # Who is who

    def add(self, person):
        self.people.append(person)
        self.teams.append(Team([person]))
        return person

    def erase(self, person, address):
        """Their work stays, on a row that is on no roster."""
        person.address, person.was_listed = address, person.is_listed
        person.is_listed = person.has_id = person.is_matched = False
        person.assigned, person.extra_late_days = "", 0
        own, left = self.team(person), [team for team, _ in person.left_behind.values()]
        if person.extra_hours and not self.is_revealed:
            for team in self.teams:
                for work in (each for each in sent_by([team]) | team.handed if each.sender is person):
                    work.was_late = self.is_late(team.members[0], work)
            person.extra_hours = 0
        for team in (own, *left):
            if team.members == [person] or team.last_member is person:
                team.handed = frozenset()

    def join_rows(self, place, unlisted, idle):
        """The one that is not idle goes on in the place, with all that staff have given to either. Returns it."""
        kept = unlisted if idle is place else place
        spent = {upload.grant for upload in idle.uploads}
        self.take_out(idle)
        self.people.remove(idle)
        for name in OF_THE_PLACE:
            setattr(kept, name, getattr(place, name))
        kept.late_days_elsewhere = max(kept.late_days_elsewhere, idle.late_days_elsewhere)
        kept.late_days = max(kept.late_days, idle.late_days)
        kept.extension = max(filter(None, [kept.extension, idle.extension]), default=None)
        kept.grants = {grant: to for grant, to in idle.grants.items() if grant not in spent} | kept.grants
        if not self.is_revealed:
            kept.extra_hours = place.extra_hours
        if kept.points_by_hand is None:
            kept.points_by_hand = idle.points_by_hand
        return kept

    def take_place_from(self, holder, number, address):
        """The holder is dropped, with what they have sent and spent. Returns the place, with what staff gave it."""
        given = ("extension", "extra_hours", "points_by_hand", "was_in_at_reveal")
        place = Person(**{name: getattr(holder, name) for name in (*OF_THE_PLACE, *given)})
        stranger = Person(number, address, is_listed=True, is_off_roster=True)
        for name in OF_THE_PLACE:
            setattr(holder, name, getattr(stranger, name))
        holder.points_by_hand = None
        if not self.is_revealed:
            holder.extra_hours = 0
        return self.add(place)


def active(team):
    return [person for person in team.members if not person.is_dropped]


def most_late_days(team):
    return max((each.late_days for each in active(team) or team.members), default=0)


def sent_by(teams):
    return {upload for team in teams for upload in team.members[0].uploads}


def having(picks, why):
    return [upload for upload in picks if picks[upload] == why]


def kind_of(upload):
    return LATE if upload.was_late else PICKED
