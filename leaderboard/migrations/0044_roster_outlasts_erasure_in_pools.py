from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0043_drop_links_of_competitions")]

    operations = [migrations.AddField("student", "was_listed", models.BooleanField(default=False))]
