"""Where a course's teams come from: a file, or a draw. `assigned_teams` carries a plan out."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from leaderboard import wording
from leaderboard.domain.core.errors import Refusal, refusing_bad_file
from leaderboard.domain.people import assigned_teams, gradebook_ids
from leaderboard.models import Course, StaffRole, Student
from leaderboard.tables import ADDRESS, LOGIN, Problem, TeamEntry, id_of, read_teams

Plan = dict[Student, str]
_UNUSABLE = "This file cannot be used as a list of teams. Nothing has changed."


def from_file(course: Course, data: bytes) -> Plan:
    """Whoever it leaves out keeps their team. Its rows for staff and for dropped students are passed over."""
    with refusing_bad_file(_UNUSABLE):
        entries = read_teams(data)
    holders, staff = _holders(course.roster.select_related("user")), _staff_addresses(course)
    first: dict[Student, TeamEntry] = {}
    problems = []
    for entry in entries:
        found = [each for key in entry.ids if len(each := holders.get(key, set())) == 1]
        students = set[Student]().union(*found)
        if len(students) > 1:
            named = " and ".join(sorted(student.email for student in students))
            problems.append(Problem(f"This row has the address or the ids of both {named}.", entry.line))
        elif students:
            (student,) = students
            other = first.setdefault(student, entry)
            if assigned_teams.key(other.team) != assigned_teams.key(entry.team):
                cure = "Give each person one team. In Moodle, export one grouping."
                problems.append(
                    Problem(f"{student.email} has another team on line {other.line}. {cure}", entry.line)
                )
        elif staff.isdisjoint(entry.ids):
            who = f"“{wording.one_line(entry.ids[-1][1], 80)}” is not on the roster" if entry.ids else ""
            cure = "Add them to the roster first, or remove the row."
            problems.append(Problem(f"{who or 'This row has no address or id'}. {cure}", entry.line))
    if problems:
        raise Refusal("bad_file", _UNUSABLE, problems=problems[:20])
    return {student: entry.team for student, entry in first.items() if not student.dropped_at}


def _holders(students: Iterable[Student]) -> dict[tuple[str, str], set[Student]]:
    """A login that no place has is taken for the first part of an address."""
    holders, guessed = (defaultdict[tuple[str, str], set[Student]](set) for _ in range(2))
    for student in sorted(students, key=lambda student: bool(student.dropped_at)):
        keys = {id_of(*each) for each in gradebook_ids.of(student.identifiers)}
        keys |= {(ADDRESS, each.email.casefold()) for each in (student, student.user) if each}
        for key in keys:
            if not (student.dropped_at and holders[key]):
                holders[key].add(student)
        guessed[LOGIN, student.email.casefold().partition("@")[0]].add(student)
    return guessed | holders


def _staff_addresses(course: Course) -> set[tuple[str, str]]:
    return {(ADDRESS, each) for each in course.staff.values_list("user__email", flat=True)}


def drawn(course: Course, size: int, *, anew: bool, seed: int) -> Plan:
    """Teams of at most `size` within each section, as even as can be. Without `anew`, only of those who have none."""
    if not 2 <= size <= assigned_teams.MAX_SIZE:
        raise Refusal("bad_size", f"A team has from 2 to {assigned_teams.MAX_SIZE} members.")
    staff = StaffRole.objects.filter(course=course).values("user")
    students = course.roster.current().exclude(user__in=staff).order_by("pk")
    sections = defaultdict(list)
    for student in students if anew else students.filter(team=""):
        sections[student.section].append(student)
    if not sections:
        raise Refusal("nobody", "Everyone on the roster has a team already.")
    keeping = course.roster.dropped() if anew else course.roster.all()
    taken = {assigned_teams.key(name) for name in keeping.values_list("team", flat=True)}
    names = (name for number in count(1) if assigned_teams.key(name := f"Team {number}") not in taken)
    chance, plan = random.Random(seed), Plan()
    for _, people in sorted(sections.items()):
        chance.shuffle(people)
        teams = [next(names) for _ in range(math.ceil(len(people) / size))]
        plan |= {student: teams[number % len(teams)] for number, student in enumerate(people)}
    return plan
