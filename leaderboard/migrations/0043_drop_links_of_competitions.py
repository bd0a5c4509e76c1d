"""The last step: what each competition kept of its own goes."""

from django.db import migrations, models


def _to(model, related_name, on_delete=models.CASCADE, **more):
    return models.ForeignKey(f"leaderboard.{model}", on_delete, related_name=related_name, **more)


ENTRY = "reviewqueueentry"


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0042_fold_links_and_decisions")]

    operations = [
        migrations.RemoveConstraint("link", "one_link_a_pair"),
        *(
            migrations.RemoveField("link", name)
            for name in ("competition", "case", "state", "browser", "findings", "dismissed_kinds")
        ),
        migrations.AddConstraint(
            "link", models.UniqueConstraint(fields=["first", "second"], name="one_link_a_pair")
        ),
        migrations.AlterField("link", "first", _to("student", "+")),
        migrations.AlterField("link", "second", _to("student", "+")),
        migrations.DeleteModel("Case"),
        migrations.DeleteModel("Declaration"),
        migrations.RemoveField("decision", "origin"),
        migrations.RemoveField("decision", "found"),
        migrations.AlterField(
            "decision", "competition", _to("competition", "decisions", models.SET_NULL, null=True)
        ),
        migrations.AlterField("decision", "student", _to("student", "+")),
        migrations.AlterField("decision", "other", _to("student", "+", null=True)),
        migrations.AlterField(
            "decision",
            "undoes",
            models.OneToOneField("leaderboard.decision", models.CASCADE, null=True, related_name="undo"),
        ),
        migrations.AlterField("notice", "competition", _to("competition", "notices")),
        migrations.RemoveField("sharedplace", "competition"),
        migrations.AlterField("sharedplace", "course", _to("course", "shared_places")),
        migrations.RemoveConstraint("trail", "one_trail_a_student"),
        *(
            migrations.RemoveIndex("trail", name)
            for name in ("changed_trails", "trail_revisions", "due_trails")
        ),
        migrations.RenameModel("Trail", "ReviewQueueEntry"),
        migrations.AlterField(ENTRY, "competition", _to("competition", "review_queue", db_index=False)),
        migrations.AlterField(ENTRY, "student", _to("student", "review_queue")),
        migrations.AddConstraint(
            ENTRY, models.UniqueConstraint(fields=["competition", "student"], name="queued_once")
        ),
        migrations.AddIndex(
            ENTRY,
            models.Index(
                fields=["competition"], condition=models.Q(has_changed=True), name="changed_entries"
            ),
        ),
        migrations.AddIndex(ENTRY, models.Index(fields=["competition", "revision"], name="entry_revisions")),
        migrations.AddIndex(ENTRY, models.Index(fields=["competition", "weigh_at"], name="due_entries")),
    ]
