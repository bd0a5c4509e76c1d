"""A parser of command lines that drops no option. The client shares it, so it needs only the standard library."""

import argparse
from typing import Any


class Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        refuse_repeats(self)


def refuse_repeats(parser: argparse.ArgumentParser) -> None:
    """For options that are added from now on. Of two values, argparse would keep the last and say nothing.

    The result's `typed` then names those that were given a value, even if that is their default.
    """
    parser.register("action", None, _StoreOnce)
    parser.set_defaults(typed=frozenset())


class _StoreOnce(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, found: argparse.Namespace, value: Any, _: str | None = None
    ) -> None:
        if self.dest in found.typed and getattr(found, self.dest) != value:
            raise argparse.ArgumentError(self, "it takes one value, and was given two. Keep one")
        setattr(found, self.dest, value)
        found.typed |= {self.dest}
