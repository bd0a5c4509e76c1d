from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0051_freeze_finals_of_revealed_pools")]

    operations = [
        migrations.RemoveField("submission", "last_sent_at"),
        migrations.AddField("competition", "higher_was_better", models.BooleanField(blank=True, null=True)),
        migrations.AddField("finalstanding", "best_public", models.FloatField(null=True)),
    ]
