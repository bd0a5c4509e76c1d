"""The term's gradebook as one CSV: in full, or as another gradebook imports it. Every export is on record."""

from collections import Counter
from collections.abc import Iterator

from leaderboard.domain.core import audit
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.grading import exports, lms_files, term
from leaderboard.domain.grading.export_checks import Caution
from leaderboard.domain.grading.lms_files import Item, Layout
from leaderboard.domain.grading.term import Book, Column, Row
from leaderboard.domain.scoring import public_facts, unsealing
from leaderboard.models import Course, User
from leaderboard.tables import write_csv


def export(course: Course, layout: Layout, *, total_only: bool = False, by: User | None) -> bytes:
    """Another gradebook gets the revealed competitions or the total, never both: it would count them twice.

    The full layout also has provisional results, where `by` may see them. The command line always may.
    """
    sealed = [each for each in term.competitions(course) if not each.revealed_at and layout == Layout.FULL]
    provisional = [each for each in sealed if by is None or unsealing.sees_private_scores(each, by)]
    book = term.book(course, provisional=provisional)
    if layout == Layout.FULL:
        table = _full(book)
    else:
        table = lms_files.table(layout, *(_total(course, book) if total_only else _each(book)))
    what = "totals" if total_only and layout != Layout.FULL else "gradebook"
    early = [each.slug for each in provisional]
    template = "Exported the term’s {what}, in the {layout} layout. Provisional results in it: {provisional}."
    audit.record(course, by, "export_course", template, what, layout, early)
    return write_csv(*table)


def _total(course: Course, book: Book) -> tuple[list[Item], list[lms_files.Row]]:
    if all(column.why_not_counted for column in book.columns):
        raise conflict("no_points", "No competition counts yet. Reveal one, and give it points and a weight.")
    return [Item(course.title, 100)], [
        lms_files.Row(row.person, [lms_files.points(row.total)]) for row in book.rows
    ]


def _each(book: Book) -> tuple[list[Item], list[lms_files.Row]]:
    graded = {number: column for number, column in enumerate(book.columns) if column.scale}
    if not graded:
        raise conflict("no_points", "No revealed competition has points yet. Set them under Manage, Grades.")
    titles = Counter(column.competition.title.casefold() for column in book.columns)

    def item(column: Column) -> Item:
        title, slug = column.competition.title, column.competition.slug
        return Item(f"{title} - {slug}" if titles[title.casefold()] > 1 else title, column.most or 0)

    def cells(row: Row) -> list[str | None]:
        return [
            lms_files.EXCUSED
            if column.competition.pk in row.excused
            else lms_files.points(row.points[number])
            for number, column in graded.items()
        ]

    return [item(each) for each in graded.values()], [
        lms_files.Row(row.person, cells(row)) for row in book.rows
    ]


_OF_EACH = ("private_score", "public_score", "late", "points", "out_of", "weight", "note")


def _full(book: Book) -> lms_files.Table:
    first = ["email", "name", "section"]
    rest = [f"{column.competition.slug}_{name}" for column in book.columns for name in _OF_EACH]
    rest += ["total_percent", "total_by_weights", "override_reason"]
    ids = lms_files.id_headers((row.person for row in book.rows), but=[*first, *rest])
    results = [_results(column) for column in book.columns]

    def cells(row: Row) -> Iterator[object]:
        person = row.person
        yield from (person.exported_email, person.name, person.section, *map(person.identifiers.get, ids))
        for column, result_of, points in zip(book.columns, results, row.points, strict=True):
            yield from result_of.get(person.student_id, (None, None, None))
            yield from (lms_files.points(points), lms_files.points(column.most))
            yield from (f"{column.competition.term_weight:.15g}", "; ".join(_notes(column, row)))
        yield from (
            lms_files.points(row.total),
            lms_files.points(row.by_weights),
            row.override and row.override.reason,
        )

    return [*first, *ids, *rest], (list(cells(row)) for row in book.rows)


def _results(column: Column) -> dict[int, tuple[str | None, ...]]:
    """By account: the private score, the release, and whether the file was late."""
    is_private, of = public_facts.holdout(column.competition).has_private_rows, column.outcomes
    return {
        person: (
            lms_files.score(score, 6) if is_private else None,
            lms_files.score(release, 1),
            "yes" if person in of.late else "no",
        )
        for person, score, release in zip(of.people, of.scores, of.releases, strict=True)
    }


def _notes(column: Column, row: Row) -> Iterator[str]:
    if not column.competition.revealed_at:
        yield "provisional" if column.is_read else "sealed"
    if override := column.override(row.person):
        yield f"set by hand: {override.reason}"
    if excuse := row.excused.get(column.competition.pk):
        yield f"excused: {excuse.reason}"


def cautions(course: Course) -> list[Caution]:
    """Those of each revealed competition, with any that they share told once, and those of the term."""
    book = term.book(course)
    left_out = [
        f"{each.competition} ({each.why_not_counted})" for each in book.columns if each.why_not_counted
    ]
    found = [Caution("not_counted", "Not in the total", left_out)] if left_out else []
    of_roster: dict[str, Caution] = {}
    listed = set(course.roster.values_list("pk", flat=True))
    for column in book.columns:
        competition = column.competition
        if not competition.revealed_at:
            continue
        for caution in exports.cautions(competition):
            if caution.code in ("erased", "no_ids", "same_id"):
                known = of_roster.setdefault(caution.code, caution).addresses
                known += sorted(set(caution.addresses).difference(known))
            else:
                found.append(Caution(caution.code, f"{competition}: {caution.what}", caution.addresses))
        were_in = set(
            competition.participations.filter(was_in_at_reveal=True).values_list("student", flat=True)
        )
        newcomers = listed - were_in - column.earned.keys() - column.overrides.keys()
        since = [
            row.person.email
            for row in book.rows
            if row.person.student_id in newcomers and competition.pk not in row.excused
        ]
        if since and not column.why_not_counted:
            what = f"{competition}: Joined after its reveal, so it counts as 0 unless you excuse them"
            found.append(Caution("joined_later", what, since))
        if rowless := (column.earned.keys() & were_in) - {row.person.student_id for row in book.rows}:
            what = f"{competition}: Have points in it, but are since dropped, and left out"
            addresses = course.students.filter(pk__in=rowless).values_list("email", flat=True)
            found.append(Caution("no_row", what, sorted(addresses)))
    return [*of_roster.values(), *found]
