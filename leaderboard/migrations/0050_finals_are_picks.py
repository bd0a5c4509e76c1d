from django.db import migrations, models

EARLIER = "chosen by an earlier version of the site"
REASONS = [
    ("picked", "your pick"),
    ("best", "one of your best on the public rows"),
    ("leader", EARLIER),
    ("latest", EARLIER),
    ("late", "handed in after the deadline"),
]


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0049_drop_asks_for_report")]

    operations = [
        migrations.RemoveField("participation", "own_picks"),
        migrations.AlterField("final", "reason", models.CharField(choices=REASONS, max_length=6)),
        migrations.AddField(
            "final",
            "withdrawn_by",
            models.ForeignKey("leaderboard.entrant", models.SET_NULL, null=True, related_name="+"),
        ),
    ]
