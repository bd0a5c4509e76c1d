from django.db import migrations


def name_reports(apps, schema_editor):
    apps.get_model("leaderboard", "Competition").objects.filter(asks_for_report=True).update(
        asks_for=["Report"]
    )
    for course in apps.get_model("leaderboard", "Course").objects.all():
        if "asks_for_report" in course.defaults:
            course.defaults["asks_for"] = ["Report"] if course.defaults.pop("asks_for_report") else []
            course.save(update_fields=["defaults"])


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0047_hand_ins")]

    operations = [migrations.RunPython(name_reports)]
