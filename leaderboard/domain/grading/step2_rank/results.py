"""The final standings. Sealed until the reveal, which freezes them; before it they follow the uploads."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from statistics import NormalDist

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from leaderboard.domain.core import deadlines, extra_time, finalists, phases
from leaderboard.domain.core.finalists import Finalist
from leaderboard.domain.grading.step2_rank import exact_scores
from leaderboard.domain.grading.step2_rank.exact_scores import ScoreColumns
from leaderboard.domain.scoring import graded_files, public_facts, score_jobs
from leaderboard.domain.scoring.graded_files import Eligible, GradedFile, Reason
from leaderboard.domain.scoring.judging import Judge
from leaderboard.domain.scoring.score_direction import get_merit_key
from leaderboard.domain.scoring.score_jobs import Job
from leaderboard.models import Competition, Final, Ladder, Standing, Student, Submission, User
from leaderboard.models.compiled_queries import compiled
from leaderboard.models.sealed import FinalMember, FinalStanding
from leaderboard.storage import files
from mechanisms import Score

# A gap of fewer paired standard errors than this is within chance, at 95%.
_ERRORS = NormalDist().inv_cdf(0.975)

Eligibles = Mapping[Finalist, Eligible]
Late = Mapping[Finalist, list[int]]  # the ids of each one's late files


@dataclass(slots=True)  # not frozen, which would double the cost of a large class
class Result:
    """A row of the final standings."""

    entrant_id: int
    name: str
    ladder_id: int
    people: tuple[int, ...]  # ids of students
    rank: int
    score: float | None  # private or, with no private rows, the last release; None where undefined
    submission_id: int | None  # the final that counts; with no private rows, the leader if there is one
    is_late: bool
    on_time_score: float | None  # of the best final that was not late
    public_rank: int | None  # None for a finalist with final entries only
    public_score: float | None  # released
    level_with: int | None = None  # the rank at the top of the group that this row cannot be told from
    best_public: float | None = None  # exact, of the uploads and graded final entries that were on time

    @property
    def move(self) -> int | None:
        """Places gained since the public board."""
        return None if self.public_rank is None else self.public_rank - self.rank


@dataclass(frozen=True)
class ResultsPage:
    """A page of the standings."""

    rows: list[Result]
    shared_groups: set[int]  # the values of `level_with` that more than one row has


def get_results(competition: Competition) -> list[Result]:
    """The frozen standings after the reveal, and the provisional ones before it."""
    return (
        load_results(list_frozen(competition))
        if competition.revealed_at
        else compute_provisional(competition)
    )


def compute_provisional(competition: Competition) -> list[Result]:
    """The standings as they would be now, best first. Finals that are queued or on hold do not count yet."""
    board = dict(_board(competition))
    losses = list(board.values())
    on_board = {pk: 1 + bisect_left(losses, loss) for pk, loss in board.items()}
    ordered = _standings(competition, finalists.list_ranked(competition), on_board)
    return _rank_among(competition, ordered, ordered)


def preview_results(competition: Competition, eligible: Eligibles, late: Late) -> list[Result]:
    """The rows that these finalists would have with these files, for their scores alone. It writes nothing."""
    board = dict.fromkeys(_scored_ladders(competition, eligible).values_list("pk", flat=True), 0)
    return _unranked(competition, eligible, late, board, keep=False)


def choose_graded_files(
    competition: Competition, among: Collection[Finalist]
) -> dict[Finalist, list[GradedFile]]:
    """Each one's finals: what is on record, and what would fill the places left if the reveal were now."""
    eligible = graded_files.find_eligible(competition, among)
    merits = _to_merits(competition, _exact(competition, eligible, keep=False).public)
    return {
        each: [*own.files, *(GradedFile(pk, Reason.BEST) for pk in _best_first(own, merits)[: own.places])]
        for each, own in eligible.items()
    }


def _exact(competition: Competition, eligible: Eligibles, *, keep: bool) -> ScoreColumns:
    return exact_scores.get_columns(
        competition, set[int]().union(*(own.ids for own in eligible.values())), keep=keep
    )


def _to_merits(competition: Competition, scores: Mapping[int, float | None]) -> dict[int, float]:
    return dict(zip(scores, map(get_merit_key(competition), scores.values()), strict=True))


def _best_first(own: Eligible, merits: dict[int, float]) -> list[int]:
    """The places left are filled in this order: by exact public score and, as they come, the later on a tie."""
    return sorted(filter(merits.__contains__, own.uploads), key=merits.__getitem__, reverse=True)


def _scored_ladders(competition: Competition, among: Iterable[Finalist]) -> QuerySet[Ladder]:
    return competition.ladders.filter(pk__in=[each.ladder_id for each in among]).exclude(reached_with=None)


def _standings(competition: Competition, among: list[Finalist], board: dict[int, int]) -> list[Result]:
    eligible, merit = graded_files.find_eligible(competition, among), get_merit_key(competition)
    late, keep = find_late_files(competition, eligible), not competition.revealed_at
    unranked = _unranked(competition, eligible, late, board, keep=keep)
    return sorted(unranked, key=lambda row: (-merit(row.score), row.submission_id or 0, row.entrant_id))


def _rank_among(competition: Competition, ordered: list[Result], rows: list[Result]) -> list[Result]:
    """Give these rows the ranks that they have, or would share, in the standings."""
    merit = get_merit_key(competition)
    losses = [-merit(row.score) for row in ordered]
    for row in rows:
        row.rank = 1 + bisect_left(losses, -merit(row.score))
    return rows


def _unranked(
    competition: Competition, eligible: Eligibles, late: Late, board: dict[int, int], *, keep: bool
) -> list[Result]:
    has_private_rows, merit = (
        public_facts.get_holdout(competition).has_private_rows,
        get_merit_key(competition),
    )
    public, private = _exact(competition, eligible, keep=keep)
    merits, found = _to_merits(competition, public), []
    counting: int | None
    for finalist, own in eligible.items():
        best, own_late, on_board = _best_first(own, merits), late[finalist], board.get(finalist.ladder_id)
        graded = [file.id for file in own.files if file.id in private] + best[: own.places]
        if graded and has_private_rows:
            ranking = sorted(graded, key=lambda pk: (-merit(private[pk]), pk))
            on_time = [private[pk] for pk in ranking if pk not in own_late] or [None]
            counting, score, on_time_score = ranking[0], private[ranking[0]], on_time[0]
        elif own.short:
            counting, score, on_time_score = None, None, None
        elif graded and on_board is not None:
            counting, score, on_time_score = finalist.leader_id, finalist.release, finalist.release
        else:
            continue
        sent = [pk for pk in (*best[:1], *graded, *own.short) if pk in public and pk not in own_late]
        row = Result(
            entrant_id=finalist.entrant_id,
            name=finalist.name,
            ladder_id=finalist.ladder_id,
            people=finalist.people,
            rank=0,
            score=score,
            submission_id=counting,
            is_late=has_private_rows and counting in own_late,
            on_time_score=on_time_score,
            public_rank=on_board,
            public_score=None if on_board is None else finalist.release,
            best_public=public[max(sent, key=merits.__getitem__)] if sent else None,
        )
        found.append(row)
    return found


def find_late_files(
    competition: Competition, eligible: Eligibles, held: extra_time.ByPerson | None = None
) -> Late:
    """Only final entries can be late, and those are on record."""
    marked = {each.pk: each for each in _marked_late(competition)}
    return {
        finalist: [
            file.id
            for file in own.files
            if file.id in marked and deadlines.is_late(competition, finalist, marked[file.id], held)
        ]
        for finalist, own in eligible.items()
    }


def _marked_late(competition: Competition) -> QuerySet[Submission]:
    recorded = Final.objects.filter(competition=competition).values("submission")
    return Submission.objects.filter(pk__in=recorded, was_late=True).only("was_late", "received_at", "sender")


def _board(competition: Competition) -> QuerySet[Standing, tuple[int, float]]:
    return Standing.objects.filter(competition=competition).order_by("loss").values_list("pk", "loss")


def group_statistical_ties(competition: Competition, ordered: list[Result]) -> list[Result]:
    """Fill in `level_with`, given the standings from the top. That takes the scoring of one file a row."""
    job = _build_ties_job(competition, ordered)
    return _with_ties(ordered, job.get_answer(len(ordered))) if job else ordered


def find_ties(competition: Competition, ordered: list[Result]) -> list[Result] | None:
    """The same if a worker has done it. Once the competition has closed, this starts one for the reveal."""
    if not (job := _build_ties_job(competition, ordered)):
        return ordered
    if groups := job.find_answer():
        return _with_ties(ordered, groups)
    if phases.get_phase(competition) is phases.Phase.CLOSED:
        job.start()
    return None


def _build_ties_job(competition: Competition, ordered: list[Result]) -> Job[list[int | None]] | None:
    if not (ordered and public_facts.get_holdout(competition).has_private_rows):
        return None
    rows = [(row.rank, None if row.score is None else row.submission_id) for row in ordered]
    return Job(_test_ties, competition, rows)


def _with_ties(ordered: list[Result], groups: list[int | None]) -> list[Result]:
    return [replace(row, level_with=top) for row, top in zip(ordered, groups, strict=True)]


def _test_ties(competition: Competition, rows: list[tuple[int, int | None]]) -> list[int | None]:
    """A group runs down from its top row for as long as a paired test on the private rows finds no difference."""
    judge, wanted = Judge(competition, public_facts.get_holdout(competition)), [pk for _, pk in rows if pk]
    keys = dict(Submission.objects.filter(pk__in=wanted).values_list("pk", "predictions_key"))
    groups: list[int | None] = []
    top: Score | None = None
    level_with = above = None
    for rank, pk in score_jobs.count_down(rows):
        if pk and rank != above:  # equal scores stay together
            score = judge.score(judge.labels.private, files.get_array(keys[pk]))
            if top is None or not abs(score.value - top.value) <= _ERRORS * score.paired_error(top):
                top, level_with = score, rank
        groups.append(level_with if pk else None)
        above = rank
    return groups


def find_shared_groups(level_with: Iterable[int | None]) -> set[int]:
    """The groups that hold more than one row."""
    return {top for top, size in Counter(level_with).items() if top and size > 1}


_STORED = [field.name for field in fields(Result) if field.name not in ("name", "people")]


def compute_for_dropped(competition: Competition, ordered: list[Result]) -> list[Result]:
    """What each dropped student would have, with the ranks that they would share among these standings."""
    gone, losses = finalists.list_dropped(competition), [loss for _, loss in _board(competition)]
    on_board = {
        ladder.pk: 1 + bisect_left(losses, public_facts.to_loss(competition, ladder.release))
        for ladder in _scored_ladders(competition, gone)
    }
    return _rank_among(competition, ordered, _standings(competition, gone, on_board))


def freeze(competition: Competition, ordered: list[Result]) -> None:
    """Store the standings for good: who was in them, their files and their time. The caller holds every lock."""
    numbered = [*enumerate(ordered, 1), *((None, row) for row in compute_for_dropped(competition, ordered))]
    everyone = [*finalists.list_ranked(competition), *finalists.list_dropped(competition)]
    graded_files.freeze(competition, choose_graded_files(competition, everyone))
    hours = Student.objects.filter(pk=OuterRef("student")).values("extra_hours")
    competition.participations.update(hours_at_reveal=Subquery(hours))
    competition.participations.current().update(was_in_at_reveal=True)
    stored = FinalStanding.objects.bulk_create(
        FinalStanding(
            competition=competition, position=position, **{name: getattr(row, name) for name in _STORED}
        )
        for position, row in numbered
    )
    FinalMember.objects.bulk_create(
        FinalMember(standing=standing, student_id=student_id)
        for standing, (_, row) in zip(stored, numbered, strict=True)
        for student_id in row.people
    )


def list_frozen(competition: Competition) -> QuerySet[FinalStanding]:
    return list_frozen_with_dropped(competition).exclude(position=None)


def list_frozen_with_dropped(competition: Competition) -> QuerySet[FinalStanding]:
    """The frozen standings, and beside them the rows of those who were dropped then."""
    return FinalStanding.objects.filter(competition=competition).order_by("position")


def get_frozen_results(competition: Competition, people: Collection[int]) -> list[Result]:
    return load_results(list_frozen_with_dropped(competition).filter(members__student__in=people).distinct())


def is_joint() -> Exists:
    """For a query of final standings: whether another row has the same rank."""
    level = FinalStanding.objects.filter(competition=OuterRef("competition"), rank=OuterRef("rank"))
    return Exists(level.filter(position__gt=0, score=OuterRef("score")).exclude(pk=OuterRef("pk")))


@compiled
def list_revealed_ranks(user: User) -> QuerySet[FinalStanding, tuple[int, int, int, float | None, bool]]:
    """Someone's competition, rank, the number of rows there, score, and whether the rank is shared."""
    last = FinalStanding.objects.filter(competition=OuterRef("competition"), position__gt=0).order_by(
        "-position"
    )
    own = FinalStanding.objects.filter(members__student__user=user, competition__revealed_at__isnull=False)
    return own.values_list("competition", "rank", Subquery(last.values("position")[:1]), "score", is_joint())


def load_results(stored: QuerySet[FinalStanding]) -> list[Result]:
    people = defaultdict(list)
    members = FinalMember.objects.filter(standing__in=stored.values("pk")).order_by("student_id")
    for pk, student_id in members.values_list("standing", "student"):
        people[pk].append(student_id)
    return [
        Result(entrant_id, name, ladder_id, tuple(people[pk]), *rest)
        for pk, name, entrant_id, ladder_id, *rest in stored.values_list("pk", "entrant__name", *_STORED)
    ]
