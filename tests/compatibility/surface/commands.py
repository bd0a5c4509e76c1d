"""Commands and their arguments, from the parser that `ladderboard COMMAND --help` would print."""

import argparse
import importlib
import io
import re
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from unittest import mock

from django.core.management import BaseCommand, get_commands

from tests.compatibility.surface.signatures import shown

FREE_DEFAULTS = {"--rule"}  # new competitions get the best rule there is


def describe(recorded):
    # The usage names each command that needs no site, some of them only in passing.
    words = set(re.findall(r"[a-z_]+", _run("--help"))) - get_commands().keys() - {"help"}
    ours = {name for name, app in get_commands().items() if app.startswith("leaderboard")}
    for name in recorded or words | ours:
        with mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help:
            _run(name, "--help")
        if print_help.called:
            yield f"command {name}", list(_arguments(print_help.call_args.args[0]))


def _run(*words):
    with (
        mock.patch.object(sys, "argv", ["ladderboard", *words]),
        redirect_stdout(io.StringIO()) as printed,
        redirect_stderr(io.StringIO()),
        suppress(SystemExit),
    ):
        importlib.import_module("leaderboard.cli").main()
    return printed.getvalue()


def _arguments(parser):
    of_django = BaseCommand().create_parser("", "")._option_string_actions.keys() | {"--skip-checks"}
    positional = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        names = action.option_strings or [f"argument {positional.index(action) + 1}"]
        if of_django.issuperset(names):
            continue
        value = "" if action.nargs == 0 or not action.option_strings else " VALUE"
        yield from (f"takes {name}{value}" for name in names)
        name = names[-1]
        if action.nargs in ("*", "+"):
            yield f"{name} takes several"
        yield from (f"{name} may be {choice}" for choice in action.choices or ())
        if action.required:
            yield f"needs {name}"
        elif action.nargs != 0 and action.default is not None and name not in FREE_DEFAULTS:
            yield f"{name} = {shown(action.default)}"
