from django.db import migrations, models


def _student():
    return models.ForeignKey("leaderboard.student", models.PROTECT, null=True, related_name="+")


def _competition(related_name):
    return models.ForeignKey(
        "leaderboard.competition", models.CASCADE, related_name=related_name, db_index=False
    )


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0046_total_limit_checkpoint_level_and_bonus")]

    operations = [
        migrations.AddField("competition", "asks_for", models.JSONField(default=list, blank=True)),
        migrations.RemoveConstraint("report", "report_once"),
        migrations.RenameModel("Report", "HandIn"),
        migrations.AlterField("handin", "competition", _competition("hand_ins")),
        migrations.AddField(
            "handin", "name", models.CharField(max_length=40, default="Report"), preserve_default=False
        ),
        migrations.AddField("handin", "link", models.TextField(blank=True)),
        migrations.AddField(
            "handin",
            "submission",
            models.ForeignKey("leaderboard.submission", models.PROTECT, null=True, related_name="+"),
        ),
        migrations.AddConstraint(
            "handin", models.UniqueConstraint(fields=["competition", "student", "key"], name="handed_in_once")
        ),
        migrations.CreateModel(
            "Reproduction",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("competition", _competition("reproductions")),
                ("student", _student()),
                ("key", models.CharField(max_length=80, blank=True)),
                ("size", models.PositiveIntegerField(default=0)),
                ("uploaded_at", models.DateTimeField(null=True)),
                ("is_reproduced", models.BooleanField(null=True)),
                ("note", models.CharField(max_length=500, blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=["competition", "student"], name="reproduced_once")
                ]
            },
        ),
    ]
