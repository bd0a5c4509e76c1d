from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0033_drop_work_of_accounts")]

    operations = [
        migrations.AddField("student", "mailbox", models.CharField(blank=True, db_index=True, max_length=32)),
        migrations.AddField("student", "was_confirmed", models.BooleanField(null=True)),
    ]
