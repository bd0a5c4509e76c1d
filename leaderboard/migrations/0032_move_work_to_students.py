"""The second step: a participation for each seat and each account that joined, and its student on all their rows."""

from importlib import import_module

from django.db import migrations
from django.utils import timezone

FIELDS = import_module("leaderboard.migrations.0031_students_and_participations").FIELDS
# Rows that have no competition of their own take it from this one.
PARENTS = {"charge": "submission", "finalmember": "standing", "grantholder": "grant", "notice": "decision"}


def move_work(apps, schema_editor):
    for competition in apps.get_model("leaderboard", "Competition").objects.order_by("pk"):
        _add_participations(apps, competition)
    for name, fields in FIELDS.items():
        model = apps.get_model("leaderboard", name)
        for field in fields:
            schema_editor.execute(_pointing(model, field))
        # An account that gave up its place had done nothing there. It had only copies of its teammates' rows.
        for field in fields[: 2 if name in ("link", "likeness") else 1]:
            if name not in ("submission", "decision"):
                model.objects.filter(**{f"new_{field}": None}).delete()
    for name in ("link", "likeness"):
        schema_editor.execute(
            f"UPDATE leaderboard_{name} SET new_first_id = new_second_id, new_second_id = new_first_id "
            "WHERE new_first_id > new_second_id"
        )


def _pointing(model, field):
    table = model._meta.db_table
    competition = f"{table}.competition_id"
    if parent := PARENTS.get(model._meta.model_name):
        parents = model._meta.get_field(parent).related_model._meta.db_table
        competition = f"(SELECT competition_id FROM {parents} WHERE id = {table}.{parent}_id)"
    return (
        f"UPDATE {table} SET new_{field}_id = (SELECT student_id FROM leaderboard_participation "
        f"WHERE old_account = {table}.{field}_id AND competition_id = {competition})"
    )


def _add_participations(apps, competition):
    Participation = apps.get_model("leaderboard", "Participation")
    by_student, by_account = {}, {}

    def part_of(student_id, account=None, *, is_in=True, hours=0):
        if student_id not in by_student:
            by_student[student_id] = by_account[account] = Participation(
                competition=competition,
                student_id=student_id,
                old_account=account,
                was_in_at_reveal=is_in and competition.revealed_at is not None,
                hours_at_reveal=hours if competition.revealed_at else None,
            )
        return by_student[student_id]

    for seat in competition.roster.order_by("pk"):
        part_of(seat.place_id, seat.user_id, is_in=seat.dropped_at is None, hours=seat.extra_hours)
    memberships = list(competition.memberships.select_related("user").order_by("pk"))
    have_acted = {
        *competition.submissions.values_list("sender", flat=True),
        *(each for pair in competition.decisions.values_list("account", "other") for each in pair),
    }
    for each in memberships:
        if each.user_id not in by_account and (each.left_at is None or each.user_id in have_acted):
            part_of(_student_of(competition.course, each.user, taken=by_student).pk, each.user_id)
        if each.left_at is None:
            by_account[each.user_id].entrant_id, by_account[each.user_id].joined_at = (
                each.entrant_id,
                each.joined_at,
            )

    published = apps.get_model("leaderboard", "PublishedPoints").objects.filter(publication=competition.pk)
    for rows, names in [
        (competition.extensions.all(), {"extended_until": "until"}),
        (competition.late_days.all(), {"late_days": "days"}),
        (competition.marks.all(), {"mark": "mark", "mark_comment": "comment", "marked_at": "marked_at"}),
        (published, {"published_points": "points", "working": "working"}),
        # One on a place stood above one on an account.
        (
            competition.overrides.filter(place=None),
            {"override_points": "points", "override_reason": "reason"},
        ),
        (
            competition.overrides.exclude(place=None),
            {"override_points": "points", "override_reason": "reason"},
        ),
    ]:
        for row in rows:
            place_id = getattr(row, "place_id", None)
            if part := part_of(place_id) if place_id else by_account.get(row.user_id):
                for new, old in names.items():
                    setattr(part, new, getattr(row, old))

    # Their ids are the order of joining.
    joined = {each.user_id: each.pk for each in reversed(memberships)}
    Participation.objects.bulk_create(
        sorted(by_student.values(), key=lambda each: joined.get(each.old_account, 0))
    )
    Former = apps.get_model("leaderboard", "FormerMembership")
    Former.objects.bulk_create(
        Former(
            participation=by_account[each.user_id],
            entrant_id=each.entrant_id,
            joined_at=each.joined_at,
            left_at=each.left_at,
        )
        for each in memberships
        if each.left_at and each.user_id in by_account
    )


def _student_of(course, account, *, taken):
    """For an account that joined by itself."""
    unlisted = {"email": account.email.lower(), "is_listed": False}
    student, _ = course.places.get_or_create(defaults=unlisted, user=account)
    if student.pk not in taken:
        return student
    # Its place has another account's result in this competition, so this one keeps a row of its own there.
    return course.places.create(**unlisted, name=account.name, dropped_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0031_students_and_participations")]

    operations = [migrations.RunPython(move_work)]
