"""Taking an erased person's addresses, names and ids out of what staff have written, and the record of it.

People choose their own names. So a name goes only where it stands in quotes or in a reason, and nobody can blank the
wording of the record by taking a part of it for their name.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from leaderboard.domain.lms import identities
from leaderboard.models import AuditRecord, Competition, Course, Decision, Entrant, Participation, User

BLOT = "…"
SHORTEST_NAME, SHORTEST_PART = 2, 3


@dataclass(frozen=True)
class _Person:
    addresses: set[str]
    names: set[str]  # in full, and on boards
    ids: set[str]
    entrant_ids: list[int]  # that have only ever been theirs
    nobody: str

    def without_addresses(self, text: str) -> str:
        return _whole(self.addresses, re.IGNORECASE).sub(self.nobody, text)

    def without_names(self, text: str, *, is_about_them: bool) -> str:
        """In what is about them, a first name or an id is theirs too. Elsewhere it may be a classmate's."""
        text = _whole({name for name in self.names if len(name) >= SHORTEST_NAME}, re.IGNORECASE).sub(
            BLOT, text
        )
        if not is_about_them:
            return text
        parts = {part.strip(",") for name in self.names for part in name.split()} | self.ids
        return _whole(part for part in parts if len(part) >= SHORTEST_PART).sub(BLOT, text)

    def line(self, summary: str) -> str:
        """A line of the record has the site's own words, and after a colon someone's reason."""
        text = self.without_addresses(summary)
        for entrant_id in self.entrant_ids:  # under whichever name it had then
            text = re.sub(rf"“[^“]*” \(entrant {entrant_id}\)", f"“{BLOT}” (entrant {entrant_id})", text)
        is_about_them = text != summary
        if is_about_them or " merge of " in text:
            for label in self.names | self.ids:
                text = text.replace(f"“{label}”", f"“{BLOT}”")
        own, colon, reason = text.partition(": ")
        return own + colon + self.without_names(reason, is_about_them=is_about_them)


def blot_out(user: User, nobody: str) -> None:
    """Call while the account, its places and its entrants still have their names."""
    person = _person(user, nobody)
    courses, own = Course.objects.filter(students__user=user), {*user.students.values_list("pk", flat=True)}
    competitions = Competition.objects.filter(course__in=courses)

    def naming(*fields: str) -> Q:
        near = Q(competition__in=competitions)
        return Q(
            near,
            *((f"{field}__icontains", each) for field in fields for each in person.addresses),
            _connector=Q.OR,
        )

    def reason(text: str, is_about_them: bool) -> str:
        return person.without_names(person.without_addresses(text), is_about_them=is_about_them)

    records = AuditRecord.objects.filter(naming("summary") | Q(course__in=courses))
    _rewrite(records.exclude(action="change_settings"), "summary", lambda row: person.line(row.summary))
    _rewrite(
        records.filter(action="change_settings"), "summary", lambda row: person.without_addresses(row.summary)
    )
    decisions = Decision.objects.filter(naming("reason", "message"))
    _rewrite(
        decisions,
        "reason",
        lambda row: reason(row.reason, not own.isdisjoint([row.account_id, row.other_id])),
    )
    _rewrite(
        decisions,
        "message",
        lambda row: reason(row.message, not own.isdisjoint([row.account_id, row.other_id])),
    )
    overrides = Participation.objects.filter(naming("override_reason")).exclude(override_reason="")
    _rewrite(overrides, "override_reason", lambda row: reason(row.override_reason, row.student_id in own))


def _person(user: User, nobody: str) -> _Person:
    students = list(user.students.all())
    theirs = Entrant.objects.filter(
        Q(members__student__user=user) | Q(former_members__participation__student__user=user)
    )
    alone = [
        each
        for each in theirs.distinct()
        if not (
            each.members.exclude(student__user=user)
            or each.former_members.exclude(participation__student__user=user)
        )
    ]
    in_lms = identities.memberships(user).values_list("name", flat=True)
    return _Person(
        addresses={user.email, *(student.email for student in students)},
        names={user.name, *(each.name for each in students), *(each.name for each in alone), *in_lms} - {""},
        ids={text for student in students for text in student.identifiers.values()} - {""},
        entrant_ids=[each.pk for each in alone],
        nobody=nobody,
    )


def _whole(texts: Iterable[str], flags: re.RegexFlag = re.NOFLAG) -> re.Pattern[str]:
    """Matches any of them, but not as a part of a longer word or address."""
    either = "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![\w.+@-])(?:{either})(?![\w@+-]|\.\w)", flags)


def _rewrite(rows: QuerySet[Any], field: str, rewritten: Callable[[Any], str]) -> None:
    for row in rows.all():
        if (text := rewritten(row)) != getattr(row, field):
            setattr(row, field, text[: row._meta.get_field(field).max_length])
            row.save(update_fields=[field])
