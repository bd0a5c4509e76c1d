"""The record of the files that are graded for certain, and which uploads compete for the places left.

Before the reveal it holds picks, final entries, and what an earlier release told students would be graded. Nothing
here depends on a sealed score: `grading.step2_rank.results` fills the places left, and the reveal puts its choice
on record. Whoever writes holds the pool's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from leaderboard.domain.core import finalists, pools
from leaderboard.domain.core.finalists import Finalist
from leaderboard.models import Charge, Competition, Entrant, Final, Submission
from leaderboard.models.compiled_queries import compiled

Reason = Final.Reason
READY = (Submission.Status.SCORED, Submission.Status.UNSCORED)
_FEW = 100  # people; for more, the whole class is read


class GradedFile(NamedTuple):
    id: int  # of the submission
    reason: str
    is_entry: bool = False  # a final entry
    replaced: Sequence[int] = ()
    is_pinned: bool = False  # then it is no entry, whatever its kind

    @property
    def is_fixed(self) -> bool:
        """Whether its owners chose it."""
        return self.reason in (Reason.PICKED, Reason.LATE)


class Eligible(NamedTuple):
    """One finalist has these `files` graded, and the best of these `uploads` in so many `places`."""

    files: list[GradedFile]
    uploads: list[int]  # the latest first
    places: int
    short: Sequence[int] = ()  # uploads that lack added rows, and so count only on the public ones

    @property
    def ids(self) -> list[int]:
        return [*(file.id for file in self.files), *self.uploads, *self.short]

    @property
    def key(self) -> tuple[list[int], list[int], int]:
        """Where this is the same, so are the graded files, whatever the holdout."""
        certain = [file.id for file in self.files]
        if self.places in (0, len(self.uploads)):
            return sorted({*certain, *self.uploads[: self.places]}), [], 0
        return sorted(certain), self.uploads, self.places


class _Row(NamedTuple):
    age: int
    student_id: int
    submission_id: int
    reason: str
    kind: str
    replaced: list[int]
    withdrawn_by_id: int | None
    is_pinned: bool
    is_own: bool


def list_files(competition: Competition, *people: int, is_pool: bool = False) -> list[GradedFile]:
    """These people's files, each once, the most recent first."""
    return _files(competition, people, map(_Row._make, _rows_of(competition, list(people))), is_pool)


def find_eligible(competition: Competition, among: Collection[Finalist]) -> dict[Finalist, Eligible]:
    people = [person for each in among for person in each.people]
    whose = {"student__in": people} if len(people) <= _FEW else {}
    rows, sent = defaultdict(list), defaultdict(list)
    for row in map(_Row._make, _as_rows(competition.finals.filter(**whose))):
        rows[row.student_id].append(row)
    for person, pk in _uploads(competition).filter(**whose):
        sent[person].append(pk)
    found, lacking = {}, set(_lacking_rows(competition) if competition.rows_added_at else ())
    for each in among:
        own = [row for person in each.people for row in rows.get(person, ())]
        files = _files(competition, each.people, own, each.is_pool) if own else []
        uploads = set().union(*[sent[person] for person in each.people])
        short = uploads & lacking
        uploads.difference_update(short, [file.id for file in files])
        places = min(count_places_left(competition, files), len(uploads))
        found[each] = Eligible(files, sorted(uploads, reverse=True), places, tuple(sorted(short)))
    return found


def _lacking_rows(competition: Competition) -> QuerySet[Submission, int]:
    return competition.submissions.filter(lacks_rows=True).values_list("pk", flat=True)


def count_places_left(competition: Competition, files: Iterable[GradedFile]) -> int:
    """A file that came late takes none, so neither it nor its penalty can push a better one out."""
    taken = sum(file.reason == Reason.PICKED for file in files)
    return 0 if competition.revealed_at else max(0, competition.final_picks - taken)


def _files(
    competition: Competition, people: Sequence[int], rows: Iterable[_Row], is_pool: bool
) -> list[GradedFile]:
    rows = sorted(rows, reverse=True)
    if not competition.revealed_at:
        rows = _in_force(competition, people, rows, is_pool)
    found: dict[int, GradedFile] = {}
    for row in rows:
        is_entry = row.kind == Submission.Kind.FINAL_ENTRY and not row.is_pinned
        file = GradedFile(row.submission_id, row.reason, is_entry, row.replaced, row.is_pinned)
        if file.id not in found or (file.is_fixed and not found[file.id].is_fixed):
            found[file.id] = file
    files = list(found.values())
    return trim_to_limit(competition, files) if is_pool and not competition.revealed_at else files


def _in_force(competition: Competition, people: Sequence[int], rows: list[_Row], is_pool: bool) -> list[_Row]:
    """What one account of a pool does to another's files holds only while they are graded together."""
    if is_pool:
        together = set(
            competition.participations.filter(student__in=people).values_list("entrant", flat=True)
        )
        rows = [row for row in rows if row.withdrawn_by_id not in together]
    if foreign := {row.submission_id for row in rows if not row.is_own}:
        foreign.difference_update(list_candidates(competition, people).values_list("pk", flat=True))
    return [row for row in rows if row.submission_id not in foreign]


def trim_to_limit(competition: Competition, files: list[GradedFile]) -> list[GradedFile]:
    """The first so many picks, and as many late files."""
    beyond = {
        pk
        for reason in (Reason.PICKED, Reason.LATE)
        for pk in [file.id for file in files if file.reason == reason][competition.final_picks :]
    }
    return [file for file in files if file.id not in beyond]


def _as_rows(finals: QuerySet[Final]) -> QuerySet[Final, Any]:
    is_own = Exists(Charge.objects.filter(student=OuterRef("student"), submission=OuterRef("submission")))
    columns = "student", "submission", "reason", "submission__kind", "replaced", "withdrawn_by", "is_pinned"
    whole = finals.filter(submission__lacks_rows=False)
    return whole.exclude(submission__status=Submission.Status.FAILED).values_list(
        Coalesce("original", "pk", output_field=BigIntegerField()), *columns, is_own
    )


@compiled
def _rows_of(competition: Competition, people: list[int]) -> QuerySet[Final, Any]:
    return _as_rows(Final.objects.filter(competition=competition, student__in=people))


def _uploads(competition: Competition) -> QuerySet[Charge, tuple[int, int]]:
    """No final entries: they are free, so choosing among those that were replaced would get round the limit."""
    return Charge.objects.filter(
        submission__competition=competition,
        submission__kind=Submission.Kind.REGULAR,
        submission__status__in=READY,
    ).values_list("student", "submission")


def list_owners(competition: Competition) -> set[int]:
    """Everyone who has sent a file to be graded."""
    sent = Charge.objects.filter(submission__in=_gradable(competition.submissions.all()))
    return set(sent.values_list("student", flat=True).distinct())


def list_candidates(competition: Competition, people: Iterable[int]) -> QuerySet[Submission]:
    """What they can pick."""
    return _gradable(pools.list_submissions(competition, list(people))).filter(lacks_rows=False)


def has_only_short_files(competition: Competition, entrant: Entrant) -> bool:
    """Whether rows were added, and they have yet to send a file that has them."""
    if not competition.rows_added_at:
        return False
    sent = pools.list_submissions(competition, list(finalists.get_finalist(competition, entrant).people))
    return set(_gradable(sent).values_list("lacks_rows", flat=True)) == {True}


def _gradable(sent: QuerySet[Submission]) -> QuerySet[Submission]:
    return sent.exclude(status=Submission.Status.FAILED).exclude(kind=Submission.Kind.AFTER_REVEAL)


def save_files(
    competition: Competition,
    entrant: Entrant,
    finalist: Finalist,
    reason: str,
    *,
    new: Sequence[GradedFile],
    kept: Iterable[GradedFile] = (),
) -> None:
    """Leave the finalist just these files of one reason. The new ones go on the entrant's record, as its latest."""
    members, others = pools.list_member_ids(entrant), [file.id for file in kept]
    going = competition.finals.filter(reason=reason).exclude(submission__in=others)
    if finalist.is_pool:
        mates = competition.participations.filter(student__in=finalist.people).values("entrant")
        everyone = competition.participations.filter(entrant__in=mates).values("student")
        going.filter(student__in=everyone).update(withdrawn_by=entrant)
    again = competition.finals.filter(submission__in=[file.id for file in new])
    (going | again).filter(student__in=members).delete()
    _insert(competition, [(members, new)])


def share_files(competition: Competition, people: list[int]) -> None:
    """Give each of a new team's members every file that any of them had."""
    files = list_files(competition, *people)
    competition.finals.filter(student__in=people).delete()
    _insert(competition, [(people, files)])


def freeze(competition: Competition, graded: Mapping[Finalist, list[GradedFile]]) -> None:
    """From the reveal on, each person's record is just what was graded for them."""
    competition.finals.all().delete()
    _insert(competition, [(each.people, files) for each, files in graded.items()])


def _insert(competition: Competition, teams: Iterable[tuple[Sequence[int], Sequence[GradedFile]]]) -> None:
    Final.objects.bulk_create(
        Final(
            competition_id=competition.pk,
            student_id=person,
            submission_id=file.id,
            reason=file.reason,
            replaced=list(file.replaced),
            is_pinned=file.is_pinned,
        )
        for people, files in teams
        for file in reversed(files)
        for person in people
    )
