"""A student keeps the mailbox that they last entered a competition with."""

from django.db import migrations
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Coalesce


def move_mailboxes(apps, schema_editor):
    own = apps.get_model("leaderboard", "Trail").objects.filter(student=OuterRef("pk")).order_by("-pk")
    apps.get_model("leaderboard", "Student").objects.update(
        mailbox=Coalesce(Subquery(own.exclude(mailbox="").values("mailbox")[:1]), Value("")),
        was_confirmed=Subquery(own.values("was_confirmed")[:1]),
    )


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0034_mailbox_of_a_student")]

    operations = [migrations.RunPython(move_mailboxes)]
