"""The first of three steps that move everything from accounts to students: the new tables and columns."""

import django.utils.timezone
from django.db import migrations, models

# By model, the fields that name an account and are to name a student.
FIELDS = {
    "charge": ["user"],
    "decision": ["account", "other"],
    "final": ["user"],
    "finalmember": ["user"],
    "grantholder": ["user"],
    "likeness": ["first", "second"],
    "link": ["first", "second"],
    "notice": ["user"],
    "report": ["user", "sender"],
    "submission": ["sender"],
    "trail": ["user"],
}


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0030_held_back_files")]

    operations = [
        migrations.RemoveConstraint("rosterplace", "one_place_an_address"),
        migrations.RemoveConstraint("rosterplace", "one_place_an_account"),
        migrations.RemoveConstraint("termoverride", "excused_once"),
        migrations.RemoveConstraint("termoverride", "one_total_a_place"),
        migrations.RenameModel("RosterPlace", "Student"),
        *(
            migrations.RenameField(each, "place", "student")
            for each in ("letter", "lmsmember", "onetimelink", "termoverride")
        ),
        migrations.AddField("student", "is_listed", models.BooleanField(default=True)),
        migrations.AlterField("finalstanding", "position", models.PositiveIntegerField(null=True)),
        migrations.CreateModel(
            "Participation",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "competition",
                    models.ForeignKey(
                        "leaderboard.competition",
                        models.CASCADE,
                        related_name="participations",
                        db_index=False,
                    ),
                ),
                (
                    "student",
                    models.ForeignKey("leaderboard.student", models.CASCADE, related_name="participations"),
                ),
                (
                    "entrant",
                    models.ForeignKey(
                        "leaderboard.entrant", models.PROTECT, null=True, related_name="members"
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("extended_until", models.DateTimeField(null=True)),
                ("late_days", models.PositiveSmallIntegerField(default=0)),
                ("was_in_at_reveal", models.BooleanField(default=False)),
                ("hours_at_reveal", models.PositiveSmallIntegerField(null=True)),
                ("mark", models.FloatField(null=True)),
                ("mark_comment", models.TextField(blank=True)),
                ("marked_at", models.DateTimeField(null=True)),
                ("override_points", models.FloatField(null=True)),
                ("override_reason", models.CharField(max_length=200, blank=True)),
                ("published_points", models.FloatField(null=True)),
                ("working", models.JSONField(null=True)),
                ("old_account", models.BigIntegerField(null=True, db_index=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("competition", "student"), name="takes_part_once")
                ]
            },
        ),
        migrations.CreateModel(
            "FormerMembership",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "participation",
                    models.ForeignKey(
                        "leaderboard.participation", models.CASCADE, related_name="former_memberships"
                    ),
                ),
                (
                    "entrant",
                    models.ForeignKey("leaderboard.entrant", models.PROTECT, related_name="former_members"),
                ),
                ("joined_at", models.DateTimeField()),
                ("left_at", models.DateTimeField()),
            ],
        ),
        *(
            migrations.AddField(
                model,
                f"new_{name}",
                models.ForeignKey(
                    "leaderboard.student", models.PROTECT, null=True, related_name="+", db_index=False
                ),
            )
            for model, names in FIELDS.items()
            for name in names
        ),
    ]
