"""Reading an LMS's class list (Names and Roles), and planning from it as from a file."""

from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone
from pylti1p3.names_roles import NamesRolesProvisioningService

from leaderboard import wording
from leaderboard.domain.core import locks
from leaderboard.domain.core.changes import Change
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.core.matching import Finding
from leaderboard.domain.lms import calls, identities, members, messages
from leaderboard.domain.lms.messages import Person, Role
from leaderboard.domain.people import roster_import, staff
from leaderboard.models import LmsCourse, LmsIdentity, LmsMember, LmsPlatform, User
from leaderboard.models.bulk import update_each
from leaderboard.tables import RosterEntry
from leaderboard.tables.limits import MAX_ROSTER_ROWS

MAX_PAGES = 1000


@dataclass(frozen=True)
class Sync:
    compared: roster_import.Comparison
    addresses: dict[LmsMember, str]  # of the places that those without one will get


def read(connection: LmsCourse) -> None:
    """Note whom the LMS lists: all of them, or nothing. No place changes."""
    if not connection.members_url:
        raise conflict(
            "no_list",
            "The LMS has not offered its class list. Save a link to Ladderboard in the course there, and open it. "
            "If that does not help, switch on the tool's Names and Roles service.",
        )
    listed = everyone(connection.platform, connection.members_url, connection.context)
    students = {each.subject: each for each in listed if each.role is Role.STUDENT}
    if not students:
        raise conflict("empty_list", "The LMS listed no students, so nothing has changed.")
    with transaction.atomic():
        locks.course_row(connection.course)
        known = {member.subject: member for member in connection.members.all()}
        new = [LmsMember(connection=connection, subject=each) for each in students if each not in known]
        for member in new:
            members.describe(member, students[member.subject])
        changed = [each for each in known.values() if members.describe(each, students.get(each.subject))]
        LmsMember.objects.bulk_create(new, ignore_conflicts=True)
        LmsMember.objects.bulk_update(changed, ["name", "email", "ids", "is_listed"], batch_size=200)
        members.bind_by_ids(connection)
        connection.listed_at = timezone.now()
        connection.save(update_fields=["listed_at"])


def everyone(platform: LmsPlatform, members_url: str, context: str) -> list[Person]:
    people: list[Person] = []
    seen: set[str] = set()
    url: str | None = members_url
    with calls.connected(platform) as connector:
        service = NamesRolesProvisioningService(connector, {"context_memberships_url": members_url})
        while url:
            if url in seen or len(seen) == MAX_PAGES or len(people) > MAX_ROSTER_ROWS:
                raise calls.Failed("The LMS's class list does not end, so nothing has changed.")
            seen.add(url)
            page = service.get_nrps_data(url)
            if str(page["body"].get("context", {}).get("id", context)) != context:
                raise calls.Failed("The LMS sent another course's class list, so nothing has changed.")
            people += map(messages.member, page["body"]["members"])
            url = page["next_page_url"]
    return people


def compare(connection: LmsCourse) -> Sync:
    """A place's address stays as it is: one that the LMS merely states must not come to lead to an account."""
    index, entries, known, addresses, in_doubt = members.Index(connection), {}, {}, {}, 0
    students = {student.pk: student for student in index.matcher.students}
    on_roster = {student.email: student for student in students.values() if student.is_listed}
    serving = staff.current(connection.course).values("user")
    of_staff = LmsIdentity.objects.filter(issuer=connection.platform.issuer, user__in=serving)
    listed = connection.members.filter(is_listed=True).exclude(subject__in=of_staff.values("subject"))
    spared = set(connection.course.roster.filter(user__in=serving))
    for line, member in enumerate(listed.order_by("name", "pk"), 1):
        found = Finding(students[member.student_id]) if member.student_id in students else index.find(member)
        student = found.student
        if found.alike or (student and student.email in entries):
            in_doubt += 1
            spared.update(found.alike)
            continue
        if student and student.is_listed:
            address = student.email
        else:
            is_usable = member.email and member.email not in entries and member.email not in on_roster
            address = member.email if is_usable else identities.stand_in(connection.platform, member.subject)
        # An id that the roster has is the gradebook's own, and outranks the LMS's word.
        ids = {} if student and student.identifiers else members.identifiers(member)
        entries[address] = RosterEntry(address, member.name, "", ids, line)
        if student:
            known[address] = student.pk
        if not member.student_id:
            addresses[member] = address
    made = roster_import.compare_entries(connection.course, list(entries.values()), known)
    drops, notes = [student for student in made.missing if student not in spared], []
    if in_doubt:
        notes.append(
            f"{wording.count(in_doubt, 'student')} may be on the roster already, going by an address or a name. "
            "They are neither added nor dropped: say who is who on the LMS page."
        )
    if len(drops) > 1 and 2 * len(drops) > sum(not student.dropped_at for student in on_roster.values()):
        notes.append(
            f"This list lacks {len(drops):,} people, which is most of the roster. It may be incomplete, so it drops "
            "nobody. If they have really left, drop them on the People page, or import a file."
        )
        drops = []
    return Sync(replace(made, missing=drops, notes=tuple(notes)), addresses)


def plan_import(sync: Sync, *, drop: bool, by: User | None, digest: str | None = None) -> Change[str]:
    change = roster_import.plan_import(sync.compared, drop=drop, by=by, digest=digest)

    def work() -> str:
        summary = change.work()
        free = dict(sync.compared.course.roster.filter(lms_member=None).values_list("email", "pk"))
        places = {member.pk: free[address] for member, address in sync.addresses.items() if address in free}
        update_each(LmsMember, "student", places)
        return summary

    return replace(change, work=work)
