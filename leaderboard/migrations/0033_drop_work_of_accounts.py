"""The third step: what named accounts goes, and the new columns take its names."""

from importlib import import_module

from django.conf import settings
from django.db import migrations, models

FIELDS = import_module("leaderboard.migrations.0031_students_and_participations").FIELDS
CONSTRAINTS = [
    ("charge", models.UniqueConstraint(fields=("student", "submission"), name="charged_once")),
    ("final", models.UniqueConstraint(fields=("competition", "student", "submission"), name="final_once")),
    ("grantholder", models.UniqueConstraint(fields=("grant", "student"), name="held_once")),
    (
        "likeness",
        models.UniqueConstraint(fields=("competition", "first", "second"), name="one_likeness_a_pair"),
    ),
    ("link", models.UniqueConstraint(fields=("competition", "first", "second"), name="one_link_a_pair")),
    ("link", models.CheckConstraint(condition=models.Q(first__lt=models.F("second")), name="link_in_order")),
    ("report", models.UniqueConstraint(fields=("competition", "student", "key"), name="report_once")),
]
# Where a field differs from a required, protected, indexed one with no name for the way back.
OPTIONS = {
    ("charge", "user"): {"related_name": "charges", "db_index": False},
    ("decision", "other"): {"null": True},
    ("final", "user"): {"db_index": False},
    ("likeness", "first"): {"on_delete": models.CASCADE},
    ("likeness", "second"): {"on_delete": models.CASCADE},
    ("notice", "user"): {"related_name": "notices"},
    ("report", "sender"): {"null": True},
    ("submission", "sender"): {"related_name": "submissions"},
    ("trail", "user"): {"on_delete": models.CASCADE, "related_name": "trails"},
}


def _replacing(model, old):
    name = "student" if old == "user" else old
    options = {"on_delete": models.PROTECT, "related_name": "+"} | OPTIONS.get((model, old), {})
    return [
        migrations.RemoveField(model, old),
        migrations.RenameField(model, f"new_{old}", name),
        migrations.AlterField(model, name, models.ForeignKey("leaderboard.student", **options)),
    ]


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0032_move_work_to_students")]

    operations = [
        *(
            migrations.DeleteModel(each)
            for each in (
                "Extension",
                "LateDays",
                "Membership",
                "PointOverride",
                "PublishedPoints",
                "ReportMark",
                "Seat",
            )
        ),
        migrations.RemoveField("participation", "old_account"),
        migrations.RemoveConstraint("trail", "one_trail_an_account"),
        *(migrations.RemoveConstraint(model, each.name) for model, each in CONSTRAINTS),
        *(step for model, names in FIELDS.items() for name in names for step in _replacing(model, name)),
        *(migrations.AddConstraint(model, each) for model, each in CONSTRAINTS),
        migrations.AddConstraint(
            "trail", models.UniqueConstraint(fields=("competition", "student"), name="one_trail_a_student")
        ),
        migrations.AlterField(
            "student",
            "course",
            models.ForeignKey("leaderboard.course", models.CASCADE, related_name="students", db_index=False),
        ),
        migrations.AlterField(
            "student",
            "user",
            models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="students"),
        ),
        migrations.AddConstraint(
            "student",
            models.UniqueConstraint(
                fields=("course", "email"), condition=models.Q(is_listed=True), name="listed_once"
            ),
        ),
        migrations.AddConstraint(
            "student", models.UniqueConstraint(fields=("course", "user"), name="one_student_an_account")
        ),
        migrations.AddConstraint(
            "termoverride", models.UniqueConstraint(fields=("student", "excused_from"), name="excused_once")
        ),
        migrations.AddConstraint(
            "termoverride",
            models.UniqueConstraint(
                fields=("student",), condition=models.Q(excused_from=None), name="one_total_a_student"
            ),
        ),
    ]
