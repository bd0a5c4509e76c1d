from typing import Any

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import leaderboard.models.outbox


def _refers_to(model):
    return models.ForeignKey(model, models.CASCADE, null=True, related_name="letters")


NEW_FIELDS = {
    "address": models.TextField(blank=True, db_index=True),
    "text": models.TextField(blank=True),
    "competition": _refers_to("leaderboard.competition"),
    "user": _refers_to(settings.AUTH_USER_MODEL),
    "announcement": _refers_to("leaderboard.announcement"),
    "notice": models.OneToOneField("leaderboard.notice", models.CASCADE, null=True, related_name="letter"),
    "deadline": models.DateTimeField(null=True),
    "queued_at": models.DateTimeField(default=django.utils.timezone.now),
    "expires_at": models.DateTimeField(default=leaderboard.models.outbox.default_expiry),
    "claimed_until": models.DateTimeField(null=True),
    "refusals": models.PositiveSmallIntegerField(default=0),
}
KINDS = ("account", "reset", "site", "notice", "reminder", "invitation", "announcement")
CHANGED_FIELDS: dict[str, "models.Field[Any, Any]"] = {
    "kind": models.CharField(max_length=20, choices=[(kind, kind.title()) for kind in KINDS]),
    "student": models.OneToOneField("leaderboard.student", models.CASCADE, null=True, related_name="letter"),
    "site_url": models.TextField(blank=True),
    "sent_at": models.DateTimeField(null=True, db_index=True),
    "failure": models.TextField(blank=True),
}
UNIQUE = {
    "one_letter_an_announcement": ("announcement", "user"),
    "one_letter_a_deadline": ("competition", "user", "deadline"),
}


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0059_what_an_lms_gave")]

    operations = [
        migrations.RemoveField("letter", "attempts"),
        *(migrations.AddField("letter", name, field) for name, field in NEW_FIELDS.items()),
        *(migrations.AlterField("letter", name, field) for name, field in CHANGED_FIELDS.items()),
        *(
            migrations.AddConstraint("letter", models.UniqueConstraint(fields=fields, name=name))
            for name, fields in UNIQUE.items()
        ),
        migrations.AddField("subscription", "calendar_versions", models.JSONField(blank=True, default=dict)),
    ]
