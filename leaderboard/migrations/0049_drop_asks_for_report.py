from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0048_reports_are_asked_for_by_name")]

    operations = [migrations.RemoveField("competition", "asks_for_report")]
