"""Students who seem to have two rows in the gradebook: one from the roster, and one that joined by itself."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from leaderboard.domain.linking import mailboxes
from leaderboard.domain.people import gradebook_ids
from leaderboard.models import Charge, Course, Student


@dataclass(frozen=True)
class Duplicate:
    student: Student
    unlisted: Student
    has_same_address: bool  # or else the same name

    @property
    def has_sent_twice(self) -> bool:
        """Both have submissions in one competition, so only pooling can join them."""
        theirs = Charge.objects.filter(
            student=self.unlisted, submission__competition=OuterRef("submission__competition")
        )
        return self.student.charges.filter(Exists(theirs)).exists()


def find(course: Course) -> list[Duplicate]:
    """Anybody can type a classmate's name or address, so an organizer decides."""
    joined = course.students.filter(is_listed=False, user__is_active=True).select_related("user")
    if not (unlisted := list(joined.exclude(user__in=course.staff.values("user")).order_by("email"))):
        return []
    by_address, by_name = {}, {}
    for student in course.roster.current():
        by_address[mailboxes.canonical(student.email)] = by_name[gradebook_ids.name_words(student.name)] = (
            student
        )
    by_name.pop(frozenset(), None)
    found = []
    for each in unlisted:
        at_address = by_address.get(mailboxes.canonical(each.email))
        if twin := at_address or by_name.get(gradebook_ids.name_words(each.full_name)):
            found.append(Duplicate(twin, each, bool(at_address)))
    return found
