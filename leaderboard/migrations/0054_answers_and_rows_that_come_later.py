from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0053_scoring_file")]

    operations = [
        migrations.AddField("benchmark", "lacks_rows", models.BooleanField(default=False)),
        migrations.AddField("competition", "has_board", models.BooleanField(default=True)),
        migrations.AddField("competition", "rows_added_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("holdout", "awaits_answers", models.BooleanField(default=False)),
        migrations.AddField("submission", "lacks_rows", models.BooleanField(db_default=False, default=False)),
        migrations.AddField("submission", "rows", models.PositiveIntegerField(null=True)),
    ]
