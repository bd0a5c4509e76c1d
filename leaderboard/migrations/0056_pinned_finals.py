from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0055_grid_rows_and_split_plan")]

    operations = [migrations.AddField("final", "is_pinned", models.BooleanField(default=False))]
