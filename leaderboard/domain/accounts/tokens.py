"""API tokens."""

from django.db.models import QuerySet

from leaderboard import wording
from leaderboard.domain.accounts import secrets
from leaderboard.domain.core.errors import conflict, not_found
from leaderboard.models import ApiToken, User
from leaderboard.models.compiled_queries import compiled, first

PREFIX = "lb_"
MOST_TOKENS = 100


def issue(user: User, name: str) -> str:
    if user.tokens.count() >= MOST_TOKENS:
        detail = (
            f"{user.email} has {MOST_TOKENS} tokens, which is the most. Revoke one that is no longer used."
        )
        raise conflict("too_many_tokens", detail)
    token = PREFIX + secrets.generate_secret()
    ApiToken.objects.create(
        user=user, name=wording.one_line(name, 80), digest=secrets.hash_secret(token), hint=token[-4:]
    )
    return token


def parse_authorization(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() in ("bearer", "token") else None


def find_user(token: str) -> User | None:
    return first(_holders(secrets.hash_secret(token)))


@compiled
def _holders(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=digest, is_active=True)


def revoke(user: User, token_id: int) -> None:
    deleted, _ = ApiToken.objects.filter(user=user, pk=token_id).delete()
    if not deleted:
        raise not_found("token")
