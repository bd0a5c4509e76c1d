"""Bringing a roster into line with a class list: first a plan to look at, then the work."""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db import transaction

from leaderboard import wording
from leaderboard.domain import accounts
from leaderboard.domain.core import audit, locks, scopes
from leaderboard.domain.core.errors import Refusal, conflict, refusing_bad_file
from leaderboard.domain.core.scopes import Scope
from leaderboard.domain.people import assigned_teams, enrollment, gradebook_ids, roster, team_changes
from leaderboard.models import Course, Student, User
from leaderboard.tables import Problem, RosterEntry, read_roster

# SQLite has one writer, and one that waits looks again every 0.1 s. So a long import works in short
# transactions with a longer pause between them, and uploads get through.
WORK_SECONDS, PAUSE_SECONDS = 1.0, 0.12
SEATS_AT_ONCE = 3000
_UNUSABLE = "This file cannot be used as a roster. Nothing has changed."


@dataclass(frozen=True)
class Difference:
    what: str
    old: str
    new: str


@dataclass(frozen=True)
class Match:
    """A person in the file who has a place. What the file leaves blank stays as it is, except a team."""

    student: Student
    entry: RosterEntry

    @property
    def differences(self) -> list[Difference]:
        student, entry = self.student, self.entry
        found = [
            Difference("Address", student.email, entry.email),
            Difference("Name", student.name, entry.name),
            Difference("Section", student.section, entry.section),
            *(
                Difference(key, student.identifiers.get(key, ""), new)
                for key, new in gradebook_ids.merged(student.identifiers, entry.identifiers).items()
                if key.lower() != "section"
            ),
        ]
        found = [each for each in dict.fromkeys(found) if each.new not in ("", each.old)]
        return [*found, Difference("Team", student.team, entry.team or "")] if self.is_move else found

    @property
    def is_move(self) -> bool:
        team = self.entry.team
        return team is not None and assigned_teams.key(team) != assigned_teams.key(self.student.team)


@dataclass(frozen=True)
class Plan:
    adds: list[RosterEntry]
    returns: list[Match]  # dropped before, and in the file again
    changes: list[Match]
    drops: list[Student]
    unchanged: int
    lacks_names: bool
    notes: tuple[str, ...] = ()
    encoding: str = ""
    columns: tuple[str, ...] = ()  # of the file

    @property
    def is_empty(self) -> bool:
        return not (self.adds or self.returns or self.changes or self.drops)

    @property
    def adds_to_teams(self) -> bool:
        return any(entry.team for entry in self.adds)

    @property
    def digest(self) -> str:
        """A form sends it back, so that what is done is what was shown."""
        paired = [(match.student.pk, match.differences) for match in (*self.returns, *self.changes)]
        parts = (self.adds, len(self.returns), paired, [student.pk for student in self.drops])
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def plan(
    scope: Scope,
    data: bytes,
    *,
    domain: str = "",
    encoding: str = "UTF-8",
    names: Sequence[str] = (),
) -> Plan:
    with refusing_bad_file(_UNUSABLE):
        read = read_roster(data, domain=domain, encoding=encoding, names=names)
    made = plan_entries(scopes.course_of(scope), read.entries)
    return replace(made, notes=(*read.notes, *made.notes), encoding=read.encoding, columns=read.columns)


def plan_entries(course: Course, listed_entries: Sequence[RosterEntry]) -> Plan:
    """For a list that is not a file."""
    entries = _cleaned(course, listed_entries)
    students = list(course.roster.select_related("user").order_by("name", "email"))
    paired = matches(entries, students)
    kept = [match for match in paired if not match.student.dropped_at]
    changes = [match for match in kept if match.differences]
    found, listed = {match.entry.email for match in paired}, {match.student.pk for match in paired}
    return Plan(
        adds=[entry for entry in entries if entry.email not in found],
        returns=[match for match in paired if match.student.dropped_at],
        changes=changes,
        drops=[student for student in students if student.pk not in listed and not student.dropped_at],
        unchanged=len(kept) - len(changes),
        lacks_names=not any(entry.name for entry in entries),
        notes=tuple(_on_moves(course, paired)),
    )


def _on_moves(course: Course, paired: list[Match]) -> Iterator[str]:
    """An old list, or one with an empty column of teams, undoes the teams that were made since."""
    if not (moves := [match for match in paired if match.is_move]):
        return
    alone = sum(not match.entry.team for match in moves)
    said = f"This list moves {wording.count(len(moves), 'student')} between teams"
    said += f", {alone:,} of them into none." if alone else "."
    yield f"{said} To keep the teams as they are, remove the list’s column of teams."
    names = {match.student.pk: match.entry.team or "" for match in moves}
    for outcome in team_changes.foresee(assigned_teams.following(course), names):
        yield from outcome.effects


def _cleaned(course: Course, entries: Sequence[RosterEntry]) -> list[RosterEntry]:
    cleaned, problems, spelled, sizes = [], [], assigned_teams.spellings(course), Counter[str]()
    line = partial(wording.one_line, length=roster.MAX_LENGTH)
    for entry in entries:
        try:
            address = accounts.clean_address(entry.email)
        except Refusal as refusal:
            problems.append(Problem(refusal.detail, entry.line))
            continue
        identifiers = {line(key): line(value) for key, value in entry.identifiers.items()}
        team = line(entry.team) if entry.team is not None and not course.is_lone else None
        if team:
            team = spelled.setdefault(assigned_teams.key(team), team)
            sizes[team] += 1
            if sizes[team] == assigned_teams.MAX_SIZE + 1:
                problems.append(
                    Problem(f"“{team}” has more than {assigned_teams.MAX_SIZE} members.", entry.line)
                )
        name, section = line(entry.name), line(entry.section)
        cleaned.append(
            replace(
                entry,
                email=address,
                name=name,
                section=section,
                identifiers=identifiers,
                team=team,
                typed=entry.email,
            )
        )
    if problems:
        raise Refusal("bad_file", _UNUSABLE, problems=problems[:20])
    return cleaned


def matches(entries: list[RosterEntry], students: list[Student]) -> list[Match]:
    """By address. Someone whose address has changed is known by their account, or by a gradebook id."""
    free, by_id = {student.email: student for student in students}, _by_id(entries, students)
    if crossed := [
        entry for entry in entries if _is_crossed(entry, free.get(entry.email), by_id.get(entry.email))
    ]:
        cure = "Correct the list."
        raise Refusal(
            "bad_file",
            _UNUSABLE,
            problems=[
                Problem(
                    f"{each.email} is one person's address on the roster, and this row's id is another's. {cure}",
                    each.line,
                )
                for each in crossed[:20]
            ],
        )
    paired = [Match(free.pop(entry.email), entry) for entry in entries if entry.email in free]
    found = {match.entry.email for match in paired}
    by_account = {
        student.user.email: student
        for student in free.values()
        if student.user and student.user.email != student.email and accounts.is_confirmed(student.user)
    }
    for entry in (entry for entry in entries if entry.email not in found):
        same = by_account.get(entry.email) or by_id.get(entry.email)
        if same and same.email in free:
            paired.append(Match(free.pop(same.email), entry))
    return paired


def _by_id(entries: list[RosterEntry], students: list[Student]) -> dict[str, Student]:
    """By an entry's address, the place that one of its ids leads to. An id that two people have leads nowhere."""
    in_file = Counter(each for entry in entries for each in gradebook_ids.of(entry.identifiers))
    holders: defaultdict[gradebook_ids.Id, list[Student]] = defaultdict(list)
    for student in sorted(students, key=lambda student: bool(student.dropped_at)):
        for each in gradebook_ids.of(student.identifiers):
            if not (student.dropped_at and holders[each]):
                holders[each].append(student)
    return {
        entry.email: holders[each][0]
        for entry in entries
        for each in sorted(gradebook_ids.of(entry.identifiers), key=lambda each: each[0] == "Canvas ID")
        if in_file[each] == len(holders[each]) == 1
        and gradebook_ids.is_one_person(each, entry.name, holders[each][0].name)
    }


def _is_crossed(entry: RosterEntry, at_address: Student | None, with_id: Student | None) -> bool:
    """Going by the address would then send one student's points out under the other's id."""
    if at_address is None or with_id is None or at_address == with_id or with_id.dropped_at:
        return False
    own, others = (set(gradebook_ids.of(each.identifiers)) for each in (at_address, with_id))
    theirs = {header for header, _ in others.intersection(gradebook_ids.of(entry.identifiers)) - own}
    return any(header in theirs for header, _ in own)


def carry_out(scope: Scope, made: Plan, digest: str, *, drop: bool, by: User | None) -> str:
    """Returns what was done. If it is cut short, the same file plans the rest."""
    if digest != made.digest:
        raise conflict("roster_changed", "The roster has changed since that preview. Look at this one.")
    course, drops = scopes.course_of(scope), made.drops if drop else []
    adds = sorted(
        made.adds, key=lambda entry: entry.team or ""
    )  # so that few teams are split between batches
    batch = max(1, SEATS_AT_ONCE // (course.competitions.count() + 3))
    known = (*made.changes, *made.returns)
    moves = {match.student: match.entry.team for match in known if match.entry.team is not None}
    waits = assigned_teams.assign(course, moves, by=by)
    _in_short_transactions(
        [
            *(partial(_update, match, by) for match in known),
            *(partial(_add, course, adds[at : at + batch], by) for at in range(0, len(adds), batch)),
            *(partial(roster.drop, student, by=by) for student in drops),
        ]
    )
    summary = (
        f"Imported a roster: {len(made.adds):,} added, {len(made.returns):,} brought back, "
        f"{len(made.changes):,} changed, {len(drops):,} dropped."
    )
    audit.record(course, by, "import_roster", "{counts}", summary)
    return "\n".join([summary, *waits])


def _in_short_transactions(steps: list[Callable[[], None]]) -> None:
    waiting = steps[::-1]
    while waiting:
        with transaction.atomic():
            locks.new_accounts()
            until = time.monotonic() + WORK_SECONDS
            waiting.pop()()
            while waiting and time.monotonic() < until:
                waiting.pop()()
        time.sleep(PAUSE_SECONDS if waiting else 0)


def _add(course: Course, entries: list[RosterEntry], by: User | None) -> None:
    by_address = {entry.email: entry for entry in entries}
    students = [
        Student(
            course=course,
            email=each.email,
            name=each.name,
            section=each.section,
            team=each.team or "",
            identifiers=each.identifiers,
        )
        for each in entries
    ]
    for known in enrollment.enroll_newcomers(course, students, by=by):
        student = enrollment.enroll(course, known.email, name=known.name, by=by)
        _fill_in(student, by_address[known.email])
        assigned_teams.assign(course, {student: known.team or student.team}, by=by)


def _update(match: Match, by: User | None) -> None:
    student = match.student
    if told := [
        audit.phrase("{what} “{old}” became “{new}”", each.what, *map(audit.personal, (each.old, each.new)))
        for each in match.differences
    ]:
        audit.record(student.course, by, "amend_place", "{student}: {changes}.", student, told)
    locks.course_row(student.course)
    old_address = student.email
    _fill_in(student, match.entry)
    if student.dropped_at:
        roster.restore(student, by=by)
        student.refresh_from_db()
    if student.email != old_address:
        enrollment.follow_address(student, old_address, by=by)


def _fill_in(student: Student, entry: RosterEntry) -> None:
    student.email, student.name, student.section = (
        entry.email,
        entry.name or student.name,
        entry.section or student.section,
    )
    student.identifiers = gradebook_ids.merged(student.identifiers, entry.identifiers)
    student.save(update_fields=["email", "name", "section", "identifiers"])
