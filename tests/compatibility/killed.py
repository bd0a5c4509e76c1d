"""A command that is killed outright at a chosen step: `python -m tests.compatibility.killed PATTERN WORD...`.

A step is a statement for the database with its parameters, or the opening or renaming of a file.
"""

import os
import re
import signal
import sys

from django.db.backends.signals import connection_created

from tests.compatibility.launcher import launch


def main(pattern, *words):
    fatal = re.compile(pattern)

    def step(description):
        if fatal.search(description):
            os.kill(os.getpid(), signal.SIGKILL)

    def before_statement(execute, sql, params, *more):
        step(f"{sql} {params}")
        return execute(sql, params, *more)

    def watch(connection, **_):
        connection.execute_wrappers.append(before_statement)

    connection_created.connect(watch)
    sys.addaudithook(lambda event, given: event in ("open", "os.rename") and step(f"{event} {given}"))
    launch(0, *words)


if __name__ == "__main__":
    main(*sys.argv[1:])
