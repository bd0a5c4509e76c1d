from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0036_drop_mailboxes_of_trails")]

    operations = [
        migrations.RenameField("auditrecord", "summary", "template"),
        migrations.AddField("auditrecord", "data", models.JSONField(default=dict)),
        migrations.AddField("auditrecord", "deleted_from", models.CharField(blank=True, max_length=80)),
    ]
