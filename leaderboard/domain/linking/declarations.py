"""Someone's own word that two accounts are theirs."""

from django.db import transaction

from leaderboard.domain import accounts
from leaderboard.domain.core import locks, participation, phases
from leaderboard.domain.core.errors import Refusal, conflict
from leaderboard.domain.linking import carrying, certain_links
from leaderboard.models import Competition, Declaration, Link, User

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
    said = Declaration.objects.filter(competition=competition)
    if said.filter(user=user).count() >= MOST_DECLARATIONS:
        raise conflict("too_many", "That is too many accounts to declare here. Ask an organizer.")
    said.get_or_create(competition=competition, user=user, address=address)
    if agreed := said.filter(user__email__iexact=address, address__iexact=user.email).first():
        twins = list(competition.course.students.filter(user=agreed.user))
        certain_links.unite(
            competition, participation.require_student(competition, user), twins, Link.Ground.DECLARED
        )
        carrying.spread(competition.course)
