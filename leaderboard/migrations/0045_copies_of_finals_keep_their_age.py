from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0044_roster_outlasts_erasure_in_pools")]

    operations = [migrations.AddField("final", "original", models.BigIntegerField(null=True))]
