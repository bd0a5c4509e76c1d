import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboard", "0028_closed_to_visitors"),
    ]

    operations = [
        migrations.RenameField(
            model_name="submission",
            old_name="spare_bytes",
            new_name="stored_bytes",
        ),
        migrations.AddField(
            model_name="formreceipt",
            name="user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="replaced_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="LayoutFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("size", models.PositiveBigIntegerField()),
                ("key", models.CharField(max_length=80)),
                ("digest", models.CharField(max_length=64)),
                (
                    "holdout",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="layout_files",
                        to="leaderboard.holdout",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("holdout", "name"), name="one_layout_file_a_name")
                ],
            },
        ),
    ]
