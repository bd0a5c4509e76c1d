from django.db import migrations, models

import leaderboard.models.ladders


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0066_even_step_rule_and_beta")]

    operations = [
        migrations.RemoveIndex(model_name="standing", name="board_order"),
        migrations.AddField(
            model_name="standing",
            name="stamp",
            field=models.BigIntegerField(default=leaderboard.models.ladders.new_stamp),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(fields=["competition", "loss", "sequence", "stamp"], name="board_order"),
        ),
    ]
