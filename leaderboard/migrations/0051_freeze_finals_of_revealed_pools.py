"""After a reveal, each person's finals are now just what was graded for them.

Until now each account of a pool had its own on record, and the one limit that they shared was applied on reading.
"""

from django.db import migrations
from django.db.models import Count
from django.db.models.functions import Coalesce

ORDER = ["picked", "leader", "latest", "late"]


def freeze(apps, schema_editor):
    standings, finals, events, participations = (
        apps.get_model("leaderboard", name).objects
        for name in ("FinalStanding", "Final", "LadderEvent", "Participation")
    )
    for standing in standings.alias(size=Count("members")).filter(size__gt=1).select_related("competition"):
        people = list(standing.members.values_list("student", flat=True))
        own = {"competition": standing.competition, "student__in": people}
        if participations.filter(**own).values("entrant").distinct().count() < 2:
            continue
        rows = list(finals.filter(**own).order_by(Coalesce("original", "pk").desc()))
        kept = _graded(rows, events.filter(ladder=standing.ladder_id), standing.competition.final_picks)
        finals.filter(**own).delete()
        finals.bulk_create(
            finals.model(
                competition=standing.competition,
                student_id=person,
                submission_id=row.submission_id,
                reason=row.reason,
                replaced=row.replaced,
            )
            for row in reversed(kept)
            for person in people
        )


def _graded(rows, events, limit):
    found = {}
    for row in rows:
        if row.submission_id not in found or row.reason == "picked" != found[row.submission_id].reason:
            found[row.submission_id] = row
    leaders = [row for row in found.values() if row.reason == "leader"]
    led = events.filter(leader__in=[row.submission_id for row in leaders]).exclude(kind="rescore")
    leader_id = led.order_by("pk").values_list("leader", flat=True).last()
    for row in leaders:
        row.reason = "leader" if row.submission_id == leader_id else "latest"
    ordered = sorted(found.values(), key=lambda row: ORDER.index(row.reason))
    late = [row for row in ordered if row.reason == "late"]
    return [row for row in ordered if row not in late][:limit] + late[:limit]


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0050_finals_are_picks")]

    operations = [migrations.RunPython(freeze, migrations.RunPython.noop)]
