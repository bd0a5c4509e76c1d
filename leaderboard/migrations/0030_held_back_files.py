from django.db import migrations, models

UNSEARCHABLE = "cannot be searched for the answers, because of its format, its size or a password"


def hold_flagged_files(apps, schema_editor):
    """The others stay on offer while the worker searches them anew, and also if it cannot read them."""
    holdouts = apps.get_model("leaderboard", "Holdout").objects.filter(is_current=True)
    for file in apps.get_model("leaderboard", "DataFile").objects.select_related("competition"):
        in_course = holdouts.filter(competition__course=file.competition.course_id)
        found = f"seems to hold the answers, in {file.labels_found_in}" if file.labels_found_in else None
        file.findings = {
            str(each.pk): found if each.competition_id == file.competition_id else None for each in in_course
        }
        file.let_through = [UNSEARCHABLE]
        file.save(update_fields=["findings", "let_through"])


def settle_constraints(apps, schema_editor):
    """PostgreSQL alters no table whose deferred checks are pending."""
    schema_editor.connection.check_constraints(["leaderboard_datafile"])


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0029_stored_bytes_and_versions")]

    operations = [
        migrations.AddField(model_name="datafile", name="findings", field=models.JSONField(default=dict)),
        migrations.AddField(model_name="datafile", name="let_through", field=models.JSONField(default=list)),
        migrations.RunPython(hold_flagged_files, migrations.RunPython.noop),
        migrations.RunPython(settle_constraints, migrations.RunPython.noop),
        migrations.RemoveField(model_name="datafile", name="labels_found_in"),
    ]
