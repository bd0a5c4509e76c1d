"""What a notice says. It is worded when it is read, from how things stand then, so it is never out of date."""

from dataclasses import dataclass, replace

from leaderboard.models import Decision

Action = Decision.Action


@dataclass(frozen=True)
class Wording:
    headline: str
    detail: str


@dataclass(frozen=True)
class Reader:
    """How things stand for whoever reads a notice."""

    is_held: bool
    has_unscored: bool  # an upload whose hold ended without a score
    is_pooled: bool
    is_excluded: bool
    is_verified: bool
    is_revealed: bool


def write_notice(decision: Decision, reader: Reader, later: list[Decision]) -> Wording:
    """`later` are the decisions that the reader has been told of since."""
    if decision.undoes:
        said = _undone(Action(decision.undoes.action), reader, later)
    elif _stands(decision, reader, later):
        said = _STANDING[Action(decision.action)]
        if decision.action == Action.VERIFY and reader.is_verified:
            said = replace(said, detail=_KNOWN_ALREADY)
        elif decision.action == Action.DISMISS and reader.has_unscored:
            said = replace(said, detail=f"{_CLEARED} “My submissions” shows what became of each submission.")
        elif decision.action in (Action.POOL, Action.DISQUALIFY):
            said = replace(said, detail=f"{said.detail} {_FINAL if reader.is_revealed else _APPEAL}")
    else:
        said = _OVER[Action(decision.action)]
    if reader.is_held and not later and decision.action != Action.HOLD:
        again = " again" if decision.undoes and decision.undoes.unscored.exists() else ""
        cure = "Do the same to have it scored." if said is _STANDING[Action.VERIFY] else _CURE
        said = replace(said, detail=f"{said.detail} A submission of yours is on hold{again}. {cure}")
    return said


def _stands(decision: Decision, reader: Reader, later: list[Decision]) -> bool:
    since = {each.action for each in later}
    if any(each.undoes_id == decision.pk for each in later):  # no undo reaches a revealed competition
        return False
    match decision.action:
        case Action.HOLD:
            return reader.is_held and Action.HOLD not in since
        case Action.VERIFY:
            return not (reader.is_revealed or since & _VERDICTS)
        case Action.DISMISS:
            return not since & {Action.HOLD, Action.VERIFY, Action.POOL, Action.DISQUALIFY}
        case Action.POOL:
            return reader.is_pooled
        case Action.DISQUALIFY:
            return reader.is_excluded
    return not (later or reader.is_held or reader.has_unscored or reader.is_pooled or reader.is_excluded)


def _undone(action: Action, reader: Reader, later: list[Decision]) -> Wording:
    if action is Action.POOL and reader.is_pooled:
        return Wording(
            "One account was unlinked from yours",
            "Your account still shares a limit and a score with another account. "
            "If this is a mistake, reply here.",
        )
    if action is Action.DISQUALIFY and reader.is_excluded:
        return Wording(
            "One disqualification of yours was withdrawn",
            "Another decision still keeps you off the leaderboard. If this is a mistake, reply here.",
        )
    if action is Action.DISMISS and (later or reader.is_revealed):
        return Wording("Your account was reviewed again", "Your scores have not changed.")
    if action is Action.VERIFY and later:
        return Wording(
            "A request to confirm who you are was withdrawn", "You do not need to answer that request."
        )
    return _UNDONE[action]


_VERDICTS = {Action.DISMISS, Action.POOL, Action.DISQUALIFY}
_CURE = (
    "To have it scored, open your invitation to the course, use your school's sign-in if this site has it, "
    "or reply here."
)
_CLEARED = "An organizer has checked, and agrees that you are a separate person."
_APPEAL = "If this is a mistake, reply here: it can be undone."
_FINAL = "The results are revealed, so this is final. If it is a mistake, ask an organizer about your grade."
_KNOWN_ALREADY = (
    "The site knows you from the roster or your school's sign-in. If this is your only account, say so in a reply. "
    "This request costs you nothing."
)
_STANDING = {
    Action.HOLD: Wording(
        "A submission of yours was put on hold",
        "Your account shares a browser or an e-mail address with another account, and together they are over "
        "one person's limit. "
        f"That can happen on a shared computer. Your file is saved, and is on time. {_CURE}",
    ),
    Action.LIFT: Wording(
        "Your submission is no longer on hold", "It is scored, and the time when it arrived counts."
    ),
    Action.VERIFY: Wording(
        "Please confirm who you are",
        "The limit counts per person, and an organizer would like to be sure that this is your only account. "
        "Open your invitation to the course, use your school's sign-in if this site has it, or reply here. "
        "This request costs you nothing.",
    ),
    Action.DISMISS: Wording(
        "Your account is cleared",
        f"{_CLEARED} Submissions that were on hold are scored, and the time when they arrived counts.",
    ),
    Action.POOL: Wording(
        "You now share a limit with another account",
        "Your account was linked with another, as one person's accounts. Together they have one limit and one row on "
        "the leaderboard. Scores that you have seen stay as they are. Submissions on hold that go over the shared "
        "limit are saved, but get no leaderboard score.",
    ),
    Action.DISQUALIFY: Wording(
        "You are disqualified",
        "An organizer has taken you off the leaderboard, and you can no longer submit. Nothing is deleted.",
    ),
}
_OVER = {
    Action.HOLD: Wording("A submission of yours was put on hold", "That hold is over."),
    Action.LIFT: Wording(
        "Your submissions were taken off hold", "“My submissions” shows what became of each."
    ),
    Action.VERIFY: Wording("You were asked to confirm who you are", "You no longer need to answer."),
    Action.DISMISS: Wording("Your account was cleared", "It has been reviewed again since."),
    Action.POOL: Wording("Your account was linked with another", "The accounts have been unlinked since."),
    Action.DISQUALIFY: Wording("You were disqualified", "That has been withdrawn."),
}
_UNDONE = {
    Action.VERIFY: Wording("The request to confirm who you are is withdrawn", "You do not need to answer."),
    Action.DISMISS: Wording("Your account is being reviewed again", "Your scores have not changed."),
    Action.POOL: Wording(
        "You no longer share a limit", "Your score was worked out again from your own submissions."
    ),
    Action.DISQUALIFY: Wording("You are no longer disqualified", "You take part as you did before."),
}
