from django.db import migrations, models


def close_to_visitors(apps, schema_editor):
    """A public board was the default, so an organizer who chose the roster alone never asked for one."""
    apps.get_model("leaderboard", "Competition").objects.filter(access="roster").update(board_is_public=False)
    for course in apps.get_model("leaderboard", "Course").objects.all():
        if course.defaults.pop("board_is_public", False):
            course.save(update_fields=["defaults"])


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0027_data_set_of_a_file")]

    operations = [
        migrations.AlterField(
            model_name="competition", name="board_is_public", field=models.BooleanField(default=False)
        ),
        migrations.RunPython(close_to_visitors, migrations.RunPython.noop),
    ]
