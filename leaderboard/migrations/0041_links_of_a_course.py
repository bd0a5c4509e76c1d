"""The first step in storing links and decisions once: room for them, beside each competition's own."""

from django.db import migrations, models
from django.utils import timezone


def _to(model, related_name, **more):
    return models.ForeignKey(f"leaderboard.{model}", models.CASCADE, related_name=related_name, **more)


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0040_name_entrants_after_teams")]

    operations = [
        migrations.AddField("student", "declared", models.JSONField(default=list)),
        migrations.AddField("staffrole", "is_unused", models.BooleanField(default=False)),
        migrations.AddField("participation", "own_picks", models.JSONField(null=True)),
        migrations.AddField("link", "opened_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField("link", "is_unproven", models.BooleanField(default=False)),
        migrations.AddField("link", "dismissals", models.JSONField(default=dict)),
        migrations.AddField(
            "link",
            "graded_as_one_in",
            models.ManyToManyField("leaderboard.competition", related_name="doubles"),
        ),
        migrations.AddField("likeness", "link", _to("link", "likenesses", null=True)),
        migrations.AddField("likeness", "is_enough", models.BooleanField(default=False)),
        migrations.AddField("likeness", "has_held", models.BooleanField(default=False)),
        migrations.AddField("likeness", "browser", models.CharField(blank=True, max_length=32)),
        migrations.AlterField("likeness", "weight", models.FloatField(default=0)),
        migrations.AlterField("likeness", "findings", models.JSONField(default=list)),
        migrations.AddField("notice", "competition", _to("competition", "notices", null=True)),
        migrations.AddField("notice", "at", models.DateTimeField(default=timezone.now)),
        migrations.AddField("sharedplace", "course", _to("course", "shared_places", null=True)),
        migrations.RenameField("decision", "account", "student"),
        migrations.CreateModel(
            "Pooling",
            [
                ("id", models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)),
                ("competition", _to("competition", "poolings")),
                ("decision", _to("decision", "poolings")),
                ("student", _to("student", "+")),
                ("other", _to("student", "+")),
                ("began_at", models.DateTimeField(default=timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
    ]
