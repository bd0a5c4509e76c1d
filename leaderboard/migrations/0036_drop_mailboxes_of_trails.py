from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0035_move_mailboxes_to_students")]

    operations = [
        migrations.RemoveField("trail", "mailbox"),
        migrations.RemoveField("trail", "was_confirmed"),
    ]
