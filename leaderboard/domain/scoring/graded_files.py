"""The record of which files each person has been told will be graded, and how it follows their uploads.

A file leaves it only when another of its owner's takes its place. So a merge, a rescore or a lower limit may
leave someone with more than the limit, until they next upload. Nothing here depends on a sealed score, and
whoever writes holds the pool's lock.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from leaderboard.domain.core import finalists, locks, pools
from leaderboard.models import Competition, Entrant, Final, Ladder, Participation, Submission
from leaderboard.models.compiled import compiled, compiled_delete, compiled_update, insert

Reason = Final.Reason


class File(NamedTuple):
    id: int  # of the submission
    reason: str
    is_entry: bool = False  # a final entry
    replaced: Sequence[int] = ()

    @property
    def is_fixed(self) -> bool:
        """Whether it stays, whatever is uploaded later."""
        return self.is_entry or self.reason == Reason.PICKED

    @property
    def is_late(self) -> bool:
        return self.reason == Reason.LATE


def of(competition: Competition, *people: int) -> list[File]:
    """These people's files, each once, the most recent first."""
    found: dict[int, File] = {}
    for pk, reason, kind, replaced in _rows(competition, list(people)):
        file = File(pk, reason, kind == Submission.Kind.FINAL_ENTRY, replaced)
        if pk not in found or (reason == Reason.PICKED and not found[pk].is_fixed):
            found[pk] = file
    return list(found.values())


@compiled
def _rows(competition: Competition, people: list[int]) -> QuerySet[Final, tuple[int, str, str, list[int]]]:
    own = Final.objects.filter(competition=competition, student__in=people).order_by(
        Coalesce("original", "pk").desc()
    )
    return own.values_list("submission", "reason", "submission__kind", "replaced")


@compiled
def everyones(competition: Competition) -> QuerySet[Final, tuple[int, int]]:
    """Pairs of a person and a submission."""
    return Final.objects.filter(competition=competition).values_list("student", "submission")


@compiled
def each_ones(competition: Competition, people: list[int]) -> QuerySet[Final, tuple[int, int]]:
    """As `everyones`, for a few."""
    return Final.objects.filter(competition=competition, student__in=people).values_list(
        "student", "submission"
    )


def write(
    competition: Competition,
    members: Collection[int],
    before: list[File],
    after: list[File],
    *,
    renew: int = 0,
) -> None:
    """Turn the members' record from `before` into `after`. New files, and `renew`, become the most recent."""
    reasons = {file.id: file.reason for file in before if file.id != renew}
    kept = {file.id: file.reason for file in after if file.id in reasons}
    if gone := [file.id for file in before if file.id not in kept]:
        _delete(competition, list(members), gone)
    for pk, reason in kept.items() - reasons.items():
        _change(competition, list(members), [pk], reason=reason)
    _insert(competition, members, [file for file in after if file.id not in kept])


def _of_files(competition: Competition, members: list[int], ids: list[int]) -> QuerySet[Final]:
    return Final.objects.filter(competition=competition, student__in=members, submission__in=ids)


_change, _delete = compiled_update(_of_files), compiled_delete(_of_files)


def _insert(competition: Competition, members: Collection[int], files: list[File]) -> None:
    for pk, reason, _, replaced in reversed(files):
        shared = {
            "competition": competition,
            "submission_id": pk,
            "reason": reason,
            "replaced": list(replaced),
        }
        insert(*(Final(student_id=member, **shared) for member in members))


def with_file(files: list[File], new: File, limit: int) -> list[File]:
    """The record once a file has come in, if it finds a place: fixed files first, then the leader, then by age."""
    late = [file for file in files if file.is_late and file.id != new.id]
    ranked = [new, *(file for file in files if file.id != new.id and not file.is_late)]
    ranked.sort(key=lambda file: (not file.is_fixed, file.reason != Reason.LEADER))
    kept = ranked[: max(limit, sum(file.is_fixed for file in ranked))]
    if new not in kept:
        return files
    gone = [file.id for file in ranked[len(kept) :]]
    return [
        new._replace(replaced=[*new.replaced, *gone]),
        *(file for file in files if file in (*kept, *late) and file.id != new.id),
    ]


def after_upload(files: list[File], submission_id: int, limit: int) -> list[File]:
    """A file that is sent again while it is graded only becomes the most recent."""
    if again := find(files, submission_id):
        return [again, *(file for file in files if file is not again)]
    return with_file(files, File(submission_id, Reason.LATEST), limit)


def after_climb(files: list[File], submission_id: int, limit: int) -> list[File]:
    led = _led_by(files, submission_id)
    return led if find(files, submission_id) else with_file(led, File(submission_id, Reason.LEADER), limit)


def find(files: list[File], submission_id: int) -> File | None:
    return next((file for file in files if file.id == submission_id), None)


def _led_by(files: list[File], leader_id: int | None) -> list[File]:
    return [
        file
        if file.is_fixed
        else file._replace(reason=Reason.LEADER if file.id == leader_id else Reason.LATEST)
        for file in files
    ]


def uploaded(competition: Competition, members: list[int], submission: Submission) -> list[File]:
    """Returns the record as it is now."""
    before = of(competition, members[0])
    after = after_upload(before, submission.pk, competition.final_picks)
    write(competition, members, before, after, renew=submission.pk)
    return after


def climbed(competition: Competition, submission: Submission) -> None:
    members = pools.members(submission.entrant)
    files = of(competition, *members[:1])
    write(competition, members, files, after_climb(files, submission.pk, competition.final_picks))


def failed(competition: Competition, submission: Submission) -> None:
    """The file that it displaced comes back, or a better one."""
    competition.finals.filter(submission=submission).delete()
    top_up(competition, submission.entrant)


def top_up(competition: Competition, entrant: Entrant) -> None:
    members = pools.members(entrant)
    write(competition, members, of(competition, *members[:1]), topped_up(competition, entrant))


def topped_up(competition: Competition, entrant: Entrant) -> list[File]:
    """The entrant's record with its free places given to its leader, and then to its latest uploads."""
    members = pools.members(entrant)
    files = of(competition, *members[:1])
    room = competition.final_picks - sum(not file.is_late for file in files)
    if room <= 0 or not members:
        return files
    leader_id, taken = _own_leader(competition, entrant.ladder, members), [file.id for file in files]
    sent = candidates(competition, members).filter(kind=Submission.Kind.REGULAR).exclude(pk__in=taken)
    latest = list(sent.order_by("-last_sent_at", "-pk").values_list("pk", flat=True)[:room])
    first = [leader_id] if leader_id and leader_id not in taken else []
    wanted = list(dict.fromkeys([*first, *latest]))[:room]
    added = [File(pk, Reason.LATEST) for pk in dict.fromkeys([*latest, *first]) if pk in wanted]
    return _led_by([*added, *files], leader_id)


def top_up_all(competition: Competition) -> None:
    locks.every_pool(competition)
    have_sent = competition.participations.entered().filter(student__in=competition.finals.values("student"))
    for entrant in competition.entrants.filter(pk__in=have_sent.values("entrant")).select_related("ladder"):
        top_up(competition, entrant)


def follow_leader(competition: Competition, ladder: Ladder) -> None:
    """After a replay. A new leader that its owner had no reason to pick stands beside what they were told."""
    entrants = ladder.entrants.filter(merged_into=None)
    for entrant in entrants:
        if len(entrants) > 1 and finalists.of(competition, entrant).is_pool:
            continue  # a pool has no place beside its limit
        members = pools.members(entrant)
        files = of(competition, *members[:1])
        leader_id = _own_leader(competition, ladder, members)
        has_place = sum(file.is_fixed and not file.is_late for file in files) < competition.final_picks
        added = (
            [File(leader_id, Reason.LEADER)] if leader_id and has_place and not find(files, leader_id) else []
        )
        write(competition, members, files, _led_by([*added, *files], leader_id))


def note_own_picks(competition: Competition, entrants: Iterable[Entrant], picker: Entrant) -> None:
    """Call before an entrant picks for these, so that undoing their pool gives the others their own picks back."""
    _set_own_picks(picker, own_picks=None)
    for entrant in entrants:
        if entrant != picker and not _with_own_picks(entrant).exists():
            entrant.members.update(own_picks=_picks(of(competition, *pools.members(entrant)[:1])))


def _with_own_picks(entrant: Entrant) -> QuerySet[Participation]:
    return Participation.objects.filter(entrant=entrant, own_picks__isnull=False)


_set_own_picks = compiled_update(_with_own_picks)


def _picks(files: list[File]) -> list[int]:
    return [file.id for file in files if file.reason == Reason.PICKED]


def restore_own_picks(competition: Competition, entrant: Entrant) -> None:
    """As if it picked them anew. The caller fills the places that are left."""
    picks = _with_own_picks(entrant).values_list("own_picks", flat=True).first()
    _set_own_picks(entrant, own_picks=None)
    members = pools.members(entrant)
    before = of(competition, *members[:1])
    if picks is not None and set(picks) != set(_picks(before)):
        late = [file for file in before if file.is_late and file.id not in picks]
        write(competition, members, before, [*(File(pk, Reason.PICKED) for pk in picks), *late])


def share(competition: Competition, people: list[int], leader_id: int | None) -> None:
    """Give each of a new team's members every file that any of them had."""
    files = _led_by(of(competition, *people), leader_id)
    competition.finals.filter(student__in=people).delete()
    _insert(competition, people, files)


def candidates(competition: Competition, people: Iterable[int]) -> QuerySet[Submission]:
    own = pools.submissions_of(competition, list(people))
    return own.exclude(status=Submission.Status.FAILED).exclude(kind=Submission.Kind.AFTER_REVEAL)


def _own_leader(competition: Competition, ladder: Ladder, members: list[int]) -> int | None:
    """Where the ladder's leader is a pool-mate's, the entrant's own last climb stands in for it."""
    own = candidates(competition, members)
    if ladder.leader_id is None or own.filter(pk=ladder.leader_id).exists():
        return ladder.leader_id
    return own.filter(climbed=True).order_by("pk").values_list("pk", flat=True).last()
