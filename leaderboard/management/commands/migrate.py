from typing import Any

from django.core.management.commands import migrate

from leaderboard.runtime import migrating


class Command(migrate.Command):
    help = "Bring the database up to date, whole or not at all. It makes no backup."

    def handle(self, *args: Any, **options: Any) -> None:
        with migrating.one_transaction():
            is_plain = not any(options[name] for name in ("app_label", "plan", "check_unapplied", "fake"))
            if is_plain:
                migrating.create_tables_if_new()
            super().handle(*args, **options)

    def migration_progress_callback(self, *args: Any, **options: Any) -> None:
        migrating.check_deferred_constraints()
        super().migration_progress_callback(*args, **options)
