from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboard", "0054_answers_and_rows_that_come_later"),
    ]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="grid_rows",
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="competition",
            name="split_plan",
            field=models.JSONField(blank=True, null=True),
        ),
    ]
