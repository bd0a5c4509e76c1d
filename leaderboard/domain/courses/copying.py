"""Next term's course: the same competitions as drafts, with their dates shifted and no students."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import ForeignKey, Model

from leaderboard import wording
from leaderboard.domain.core import audit, dates
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.courses import creation
from leaderboard.domain.people import staff
from leaderboard.domain.setup import competitions, data_files, holdouts
from leaderboard.models import Competition, Course, DataFile, PointScale, StaffRole, User
from leaderboard.storage import files

Row = TypeVar("Row", bound=Model)
Shift = Callable[[datetime | None], datetime | None]


def first_day(course: Course) -> date | None:
    days = [each.opens_at.astimezone(each.zone).date() for each in course.competitions.all()]
    return min(days, default=None)


def copy(course: Course, title: str, *, starts: date | None, with_staff: bool, by: User) -> Course:
    """The first competition opens on `starts`, and every date keeps its distance in days and its time of day."""
    dates.require_plausible(starts)
    began = first_day(course)
    days = starts - began if starts and began else timedelta()
    originals = list(course.competitions.order_by("opens_at", "pk"))
    for each in originals:
        for at in (each.opens_at, each.deadline, each.merge_deadline):
            dates.require_plausible(_shift(each, days)(at))
    twins = _twin_files(originals)  # this may take minutes, and a transaction would hold up every upload
    try:
        with transaction.atomic():
            made = creation.create(title, time_zone=course.time_zone, by=by)
            twin = _clone(course, pk=made.pk, slug=made.slug, title=made.title, created_at=made.created_at)
            twin.defaults = {name: kept for name, kept in twin.defaults.items() if name != "board_is_public"}
            twin.save()
            made.refresh_from_db()
            for each in originals:
                _copy_competition(each, made, _shift(each, days), twins, by)
            for role in staff.current(course).exclude(user=by) if with_staff else ():
                staff.appoint(made, role.user, StaffRole.Role(role.role), by=by)
            moved = wording.count(days.days, "day")
            template = "Copied it from “{course}”, with its dates moved by {days}."
            audit.record(made, by, "copy_course", template, course, moved)
    except BaseException:
        files.delete(*twins.values())
        raise
    data_files.search_due(DataFile.objects.filter(competition__course=made))
    return made


def _shift(competition: Competition, days: timedelta) -> Shift:
    """Adding to a local time keeps the time of day across a change of the clocks."""
    return lambda at: at and at.astimezone(competition.zone) + days


def _twin_files(originals: list[Competition]) -> dict[str, str]:
    """A stored file belongs to one row, and goes with it."""
    twins = {}
    for each in originals:
        keys = [row.key for rows in (each.data_files, each.images) for row in rows.all()]
        for key in (*keys, *each.benchmarks.values_list("predictions_key", flat=True)):
            with files.open(key) as content:
                twins[key] = files.put(key.partition("/")[0], content)
    return twins


def _copy_competition(
    old: Competition, course: Course, shift: Shift, twins: dict[str, str], by: User
) -> None:
    if short := old.benchmarks.filter(lacks_rows=True).first():
        cure = "Add a file for all rows under that name, or remove it, and then copy the course."
        raise conflict(
            "benchmark", f"The benchmark “{short.name}” of “{old}” lacks the added test rows. {cure}"
        )
    new = competitions.next_term(old)
    new.course, new.is_draft = course, True
    new.slug = competitions.free_slug(Competition, f"{course.slug:.25} {old.title}")
    for name in competitions.DATES:
        setattr(new, name, shift(getattr(old, name)))
    competitions.save_new(new, holdouts.current(old), by=by)
    for offered in old.data_files.all():
        _clone(offered, competition=new, key=twins[offered.key], findings={}, let_through=[]).save()
    for image in old.images.all():
        _clone(image, competition=new, key=twins[image.key]).save()
    benchmarks = {}
    for each in old.benchmarks.all():
        benchmarks[each.pk] = _clone(each, competition=new, predictions_key=twins[each.predictions_key])
        benchmarks[each.pk].save()
    if scale := PointScale.objects.filter(competition=old).first():
        twin = _clone(scale, competition=new, checkpoint=shift(scale.checkpoint))
        twin.save()
        for level in scale.levels.order_by("pk"):
            _clone(level, scale=twin, benchmark=benchmarks.get(level.benchmark_id or 0)).save()
        for target in scale.targets.order_by("pk"):
            _clone(target, scale=twin, benchmark=benchmarks.get(target.benchmark_id or 0)).save()


def _clone(row: Row, **changes: Any) -> Row:
    """An unsaved row with the same values, which refers only to the rows that `changes` names."""
    plain = (each.name for each in row._meta.fields if not (each.primary_key or isinstance(each, ForeignKey)))
    return type(row)(**{name: getattr(row, name) for name in plain} | changes)
