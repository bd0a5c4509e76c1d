"""Which submissions will be graded, and a student's own say in that. `graded_files` keeps the record."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard import wording
from leaderboard.domain.core import deadlines, finalists, locks, participation, phases, pools
from leaderboard.domain.core.errors import Refusal, conflict, not_found
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.scoring import graded_files, public_facts
from leaderboard.domain.scoring.graded_files import File, Reason
from leaderboard.models import Competition, Entrant, LadderEvent, Student, Submission, User
from leaderboard.models.compiled import compiled

_NEXT = 0  # stands for the id of an upload that is yet to come
_FEW = 20  # finalists; for more, the whole class is read
_ORDER = [Reason.PICKED, Reason.LEADER, Reason.LATEST, Reason.LATE]


@dataclass(frozen=True)
class Final:
    submission: Submission
    reason: Reason
    is_late: bool
    is_fixed: bool
    replaced: list[Submission]

    @property
    def why(self) -> str:
        is_entry = self.submission.kind == Submission.Kind.FINAL_ENTRY
        return "your final entry" if is_entry and self.reason is not Reason.LATE else self.reason.label


@dataclass(frozen=True)
class Selection:
    """One finalist's finals, as its members see them."""

    finalist: Finalist
    finals: list[Final]
    limit: int
    is_open: bool  # to picks
    # What goes for the next upload, for one that climbs, and for a final entry.
    goes_next: list[Submission]
    goes_on_climb: list[Submission]
    goes_for_entry: list[Submission]

    @property
    def submissions(self) -> list[Submission]:
        return [final.submission for final in self.finals]

    @property
    def ids(self) -> list[int]:
        return [final.submission.pk for final in self.finals]

    @property
    def placed(self) -> list[Final]:
        return [final for final in self.finals if final.reason is not Reason.LATE]

    @property
    def has_room(self) -> bool:
        return len(self.placed) < self.limit

    @property
    def can_fix_more(self) -> bool:
        return sum(final.is_fixed for final in self.placed) < self.limit

    @property
    def replaceable(self) -> list[Final]:
        """Those that a new pick can take the place of."""
        return [final for final in self.placed if final.is_fixed or self.can_fix_more]

    @property
    def picked_ids(self) -> set[int]:
        return {final.submission.pk for final in self.placed if final.is_fixed}

    @property
    def as_shown(self) -> dict[str, str]:
        """What the team has chosen, for a form that must notice a teammate's newer choice."""
        fixed = (each for each in self.submissions if each.pk in self.picked_ids)
        return {"your team’s picks": ", ".join(f"{each.file_name} (#{each.pk})" for each in fixed) or "none"}

    @property
    def has_picks(self) -> bool:
        return any(
            final.is_fixed and final.submission.kind == Submission.Kind.REGULAR for final in self.finals
        )


class WhichToReplace(Refusal):
    """A final entry finds every place taken by a file that only its owner may take out."""

    def __init__(self, competition: Competition, among: list[File]) -> None:
        self.choices = list(competition.submissions.filter(pk__in=[file.id for file in among]).order_by("pk"))
        listed = " or ".join(f"{each.file_name} (#{each.pk})" for each in self.choices)
        detail = f"This file is not handed in yet: every place is taken. Say which it replaces: {listed}."
        super().__init__("which_final", detail, HTTPStatus.CONFLICT)


def chosen(competition: Competition, among: Sequence[Finalist]) -> dict[Finalist, list[int]]:
    """The ids of each finalist's finals."""
    recorded = defaultdict(list)
    for student_id, submission_id in (
        graded_files.everyones(competition)
        if len(among) > _FEW
        else graded_files.each_ones(competition, [each.people[0] for each in among])
    ):
        recorded[student_id].append(submission_id)
    return {
        each: [file.id for file in _files(competition, each)] if each.is_pool else recorded[each.people[0]]
        for each in among
    }


def topped_up(competition: Competition, among: Sequence[Finalist]) -> dict[Finalist, list[int]]:
    """As `chosen`, once every free place has been filled."""
    found = chosen(competition, among)
    for finalist in [each for each in among if found[each]]:
        records = [graded_files.topped_up(competition, each) for each in _entrants(competition, finalist)]
        files = {file.id: file for record in reversed(records) for file in record}
        found[finalist] = [file.id for file in _within_limit(competition, finalist, list(files.values()))]
    return found


def _files(competition: Competition, finalist: Finalist) -> list[File]:
    """The most recent first."""
    return _within_limit(competition, finalist, graded_files.of(competition, *finalist.people))


def _within_limit(competition: Competition, finalist: Finalist, files: list[File]) -> list[File]:
    """Each account of a pool keeps its own record, for an undo, and only one limit counts."""
    if not finalist.is_pool:
        return files
    # A rescore must take no file away, so it has no say in which account's leader is the pool's.
    leaders = [file.id for file in files if file.reason == Reason.LEADER]
    led = LadderEvent.objects.filter(ladder=finalist.ladder_id, leader__in=leaders).order_by("pk")
    leader_id = led.exclude(kind=LadderEvent.Kind.RESCORE).values_list("leader", flat=True).last()
    files = [
        file._replace(reason=Reason.LATEST) if file.reason == Reason.LEADER and file.id != leader_id else file
        for file in files
    ]
    ordered = _in_order(files)
    placed = [file for file in ordered if not file.is_late]
    late = [file for file in ordered if file.is_late]
    kept = [*placed[: competition.final_picks], *late[: competition.final_picks]]
    return [file for file in files if file in kept]


def _in_order(files: list[File]) -> list[File]:
    return sorted(files, key=lambda file: _ORDER.index(Reason(file.reason)))


def candidates(competition: Competition, finalist: Finalist) -> QuerySet[Submission]:
    return graded_files.candidates(competition, finalist.people)


def selection(competition: Competition, entrant: Entrant, member: Student | None = None) -> Selection | None:
    """None where there are no private rows, and so no finals."""
    if not public_facts.holdout(competition).has_private_rows:
        return None
    finalist, limit = finalists.of(competition, entrant), competition.final_picks
    files = _files(competition, finalist)
    graded = {file.id for file in files}
    rows = competition.submissions.in_bulk(graded.union(*(file.replaced for file in files)))

    def gone(after: list[File]) -> list[Submission]:
        return [rows[pk] for pk in sorted(graded.difference(file.id for file in after))]

    finals = [
        Final(
            rows[file.id],
            Reason(file.reason),
            deadlines.is_late(competition, finalist, rows[file.id]),
            file.is_fixed,
            [rows[pk] for pk in file.replaced if pk not in graded],
        )
        for file in _in_order(files)
    ]
    end = deadlines.of_finalist(competition, finalist, member.pk if member else None)
    is_open = not (competition.revealed_at or entrant.excluded_at or (end and timezone.now() >= end))
    uploaded = graded_files.after_upload(files, _NEXT, limit)
    return Selection(
        finalist,
        finals,
        limit,
        is_open,
        goes_next=gone(uploaded),
        goes_on_climb=gone(graded_files.after_climb(uploaded, _NEXT, limit)),
        goes_for_entry=gone(graded_files.with_file(files, File(_NEXT, Reason.PICKED), limit)),
    )


def replaced_by(submission: Submission, files: list[graded_files.File] | None = None) -> list[Submission]:
    """The files that are no longer graded because this one is."""
    files = files or graded_files.of(submission.competition, submission.sender_id)
    gone = {pk for file in files if file.id == submission.pk for pk in file.replaced} - {
        file.id for file in files
    }
    if not (gone and public_facts.holdout(submission.competition).has_private_rows):
        return []
    return _submissions(list(gone))


@compiled
def _submissions(ids: list[int]) -> QuerySet[Submission]:
    return Submission.objects.filter(pk__in=ids).order_by("pk")


def require_private_rows(competition: Competition) -> None:
    if not public_facts.holdout(competition).has_private_rows:
        raise conflict(
            "no_finals",
            "This competition has no private rows, so there is nothing to pick: your last score on the board counts.",
        )


@transaction.atomic
def choose(
    competition: Competition, user: User, submission_ids: Collection[int], at: datetime | None = None
) -> None:
    """Replace the picks. The places left over go to final entries, the leader and the latest uploads."""
    finalist, wanted = _lock(competition, user, at), list(dict.fromkeys(submission_ids))
    if len(wanted) > competition.final_picks:
        raise _too_many(competition)
    picks = _as_picks(competition, finalist, wanted)
    others = [file for file in _files(competition, finalist) if file.is_entry and file.id not in wanted]
    entries = [file for file in others if not file.is_late][: competition.final_picks - len(picks)]
    kept = [file.id for file in (*picks, *entries, *(file for file in others if file.is_late))]
    entrants = list(_entrants(competition, finalist))
    for entrant in entrants:
        competition.finals.filter(student__in=pools.members(entrant)).exclude(submission__in=kept).delete()
    for pick in reversed(picks):
        _put_in(competition, finalist, pick)
    for entrant in entrants:
        graded_files.top_up(competition, entrant)


@transaction.atomic
def swap(
    competition: Competition,
    user: User,
    *,
    put_in: int,
    take_out: int | None = None,
    at: datetime | None = None,
) -> None:
    """Pick one submission, in the place of another unless there is room. The other finals stay."""
    finalist = _lock(competition, user, at)
    (pick,) = _as_picks(competition, finalist, [put_in])
    placed = [file for file in _files(competition, finalist) if not file.is_late]
    ids, limit = [file.id for file in placed], competition.final_picks
    if put_in in ids:
        take_out = None
    elif take_out and take_out not in ids:
        raise conflict(
            "finals_changed", "Your graded files have changed since that page. Look at them again."
        )
    kept = [file for file in placed if file.id not in (put_in, take_out)]
    fixed_before = sum(file.is_fixed for file in placed)
    if len(kept) >= max(limit, len(placed)) or sum(file.is_fixed for file in kept) >= max(
        limit, fixed_before
    ):
        raise _too_many(competition)
    _put_in(competition, finalist, pick, take_out)


def include(
    competition: Competition, entrant: Entrant, entry: Submission, *, replace: int | None, ask: bool
) -> None:
    """Make sure that a final entry will be graded. The caller holds the pool's lock.

    Where no place is free, it takes that of `replace`. Unless `ask`, the oldest final entry will do for that.
    """
    finalist, limit = finalists.of(competition, entrant), competition.final_picks
    files, is_late = _files(competition, finalist), deadlines.is_late(competition, finalist, entry)
    recorded = graded_files.find(files, entry.pk)
    if recorded and recorded.is_fixed:
        return
    _note_own_picks(competition, finalist, entrant)
    rivals = [file for file in files if file.is_late == is_late and file.id != entry.pk]
    fixed = [file for file in rivals if file.is_fixed]
    new = File(entry.pk, Reason.LATE if is_late else Reason.PICKED, entry.kind == Submission.Kind.FINAL_ENTRY)
    if len(fixed) >= limit:
        if replace is None and not ask:
            replace = next((file.id for file in reversed(fixed) if file.is_entry), None)
        if replace not in [file.id for file in fixed]:
            raise WhichToReplace(competition, fixed)
        _put_in(competition, finalist, new, replace)
    elif replace in [file.id for file in rivals]:
        _put_in(competition, finalist, new, replace)
    elif is_late or recorded:
        _put_in(competition, finalist, new)
    else:
        members = pools.members(entrant)
        own = graded_files.of(competition, *members)
        graded_files.write(competition, members, own, graded_files.with_file(own, new, limit), renew=new.id)


def _as_picks(competition: Competition, finalist: Finalist, ids: list[int]) -> list[File]:
    kinds = dict(candidates(competition, finalist).filter(pk__in=ids).values_list("pk", "kind"))
    if len(kinds) != len(ids):
        raise not_found("submission")
    return [File(pk, Reason.PICKED, kinds[pk] == Submission.Kind.FINAL_ENTRY) for pk in ids]


def _put_in(competition: Competition, finalist: Finalist, new: File, take_out: int | None = None) -> None:
    """In a pool, a file goes only on the record of the accounts that it belongs to."""
    new = new._replace(replaced=[take_out] if take_out else [])
    for entrant in _entrants(competition, finalist):
        members = pools.members(entrant)
        files = graded_files.of(competition, *members)
        is_own = not finalist.is_pool or pools.submissions_of(competition, members).filter(pk=new.id).exists()
        others = [file for file in files if file.id not in (new.id, take_out)]
        graded_files.write(competition, members, files, [new, *others] if is_own else others, renew=new.id)


def _entrants(competition: Competition, finalist: Finalist) -> QuerySet[Entrant]:
    members = competition.participations.entered().filter(student__in=finalist.people)
    return (
        competition.entrants.filter(pk__in=members.values("entrant")).select_related("ladder").order_by("pk")
    )


def _lock(competition: Competition, user: User, at: datetime | None) -> Finalist:
    at = at or timezone.now()  # waiting for the lock must not make a pick late
    require_private_rows(competition)
    student = participation.require_student(competition, user)
    entrant = locks.pool_of(competition, student)
    competition.refresh_from_db()  # the reveal holds every pool's lock, so it is either over or yet to begin
    phases.require_included(entrant)
    deadlines.require_on_time(competition, entrant, student, at)
    finalist = finalists.of(competition, entrant)
    _note_own_picks(competition, finalist, entrant)
    return finalist


def _note_own_picks(competition: Competition, finalist: Finalist, picker: Entrant) -> None:
    graded_files.note_own_picks(
        competition, _entrants(competition, finalist) if finalist.is_pool else [], picker
    )


def _too_many(competition: Competition) -> Refusal:
    limit = wording.count(competition.final_picks, "graded file")
    return Refusal("too_many_finals", f"You can have {limit}. Take one out to make room for another.")
