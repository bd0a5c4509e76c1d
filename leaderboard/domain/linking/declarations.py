"""Someone's own word that two accounts are theirs."""

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import locks, participation, phases
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.linking import certain_links, pooling
from leaderboard.models import Competition, Link, Student, User

MOST_DECLARATIONS = 50


@transaction.atomic
def declare(competition: Competition, user: User, address: str) -> None:
    """Take someone's word that another account is theirs. Until that one agrees, they learn nothing of it."""
    locks.competitions_of(competition.course)
    locks.competition_row(competition)
    phases.require_unrevealed(competition)
    address = accounts.clean_address(address)
    if address == user.email.lower():
        raise Refusal("own_address", "That is this account's address. Give the other account's.")
    student = participation.require_student(competition, user)
    if address not in student.declared:
        if len(student.declared) >= MOST_DECLARATIONS:
            raise conflict("too_many", "That is too many accounts to declare here. Ask an organizer.")
        student.declared.append(address)
        student.save(update_fields=["declared"])
    other = competition.course.students.filter(user__email__iexact=address).first()
    if other and user.email.lower() in other.declared:
        certain_links.unite(competition, student, [other], Link.Ground.DECLARED)
        pooling.follow_in_course(competition.course)


def forget(user: User) -> None:
    """What this account has said, and what others have said of its address."""
    user.students.update(declared=[])
    for student in Student.objects.exclude(declared=[]):
        if user.email.lower() in student.declared:
            student.declared.remove(user.email.lower())
            student.save(update_fields=["declared"])
