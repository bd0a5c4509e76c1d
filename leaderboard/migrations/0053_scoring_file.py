from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0052_best_public_scores")]

    operations = [
        migrations.AddField("competition", "scoring_file", models.JSONField(blank=True, null=True)),
        # Stored competitions keep the error that decided their releases. New ones get the other default.
        migrations.AddField("competition", "uses_bootstrap", models.BooleanField(default=True)),
        migrations.AlterField("competition", "uses_bootstrap", models.BooleanField(default=False)),
    ]
