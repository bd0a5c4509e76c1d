from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0045_copies_of_finals_keep_their_age")]

    operations = [
        migrations.AlterField(
            "competition",
            "period",
            models.CharField(
                choices=[("week", "Week"), ("day", "Day"), ("total", "The whole competition")],
                default="week",
                max_length=5,
            ),
        ),
        migrations.AddField("pointlevel", "is_for_checkpoint", models.BooleanField(default=False)),
        migrations.AddField("pointscale", "rank_bonus", models.JSONField(default=list)),
        # False for what is published already, and True from here on.
        migrations.AddField("publication", "sends_zeros", models.BooleanField(default=False)),
        migrations.AlterField("publication", "sends_zeros", models.BooleanField(default=True)),
    ]
