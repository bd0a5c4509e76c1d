"""Prints the surface. It has a process of its own, because it loads the settings many times over."""

import json
import sys

import django

from tests.compatibility.surface import commands, library, plugins, routes, rules, variables


def main():
    recorded = json.load(sys.stdin)

    def named(kind):
        return {subject.removeprefix(f"{kind} ") for subject in recorded if subject.startswith(f"{kind} ")}

    found = dict(plugins.describe())  # first, since plug-ins are looked for only once
    django.setup()
    found.update(library.describe(named("python")))
    found.update(commands.describe(named("command")))
    for part in (routes, rules, variables):  # the variables last, since they unload the product
        found.update(part.describe())
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
