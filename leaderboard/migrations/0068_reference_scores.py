"""The exact scores of the baseline and the benchmarks belong to a holdout, before the reveal as after it."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0067_stamp_rows_of_the_board")]

    operations = [
        migrations.CreateModel(
            "ReferenceScore",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("predictions", models.CharField(blank=True, max_length=80)),
                ("public", models.FloatField(null=True)),
                ("private", models.FloatField(null=True)),
                (
                    "holdout",
                    models.ForeignKey(
                        "leaderboard.holdout", models.CASCADE, related_name="+", db_index=False
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=["holdout", "predictions"], name="one_score_a_reference")
                ]
            },
        ),
    ]
