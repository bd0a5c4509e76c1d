"""Importable names, with their members and signatures."""

import ast
import importlib
import inspect
import pkgutil
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from functools import cache

from tests.compatibility.surface.signatures import parameters

PACKAGES = ["leaderboard.client", "mechanisms"]


def describe(recorded):
    """A name is MODULE:NAME, and a class's methods follow it as MODULE:NAME.METHOD."""
    for path in {*_offered(), *(each for each in recorded if "." not in each.partition(":")[2])}:
        try:
            value = pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            continue
        if inspect.isclass(value):
            yield from _class(f"python {path}", value)
        elif path.startswith("mechanisms") and isinstance(value, Mapping):
            yield f"python {path}", [f"has the key {key}" for key in value]
        else:
            yield f"python {path}", _calls(value)
    for name in importlib.import_module("mechanisms.metrics").metric_types():
        yield f"metric {name}", []


def _offered():
    for path in (each for package in PACKAGES for each in _modules_in(package)):
        module = importlib.import_module(path)
        yield from (f"{path}:{name}" for name in getattr(module, "__all__", None) or _defined_in(module))


def _modules_in(package):
    yield package
    for found in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        if all(map(_is_public, found.name.split("."))):
            yield found.name


def _defined_in(module):
    """Its own public names, without those that it merely imports."""
    for node in ast.parse(inspect.getsource(module)).body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        names = (getattr(each, "name", getattr(each, "id", "_")) for each in targets)
        yield from (name for name in names if _is_public(name) and name != "logger")


def _is_public(name):
    return not name.startswith("_")


def _is_ours(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] in ("leaderboard", "mechanisms")


def _calls(value, *, is_method=False):
    if not (callable(value) and inspect.isroutine(inspect.unwrap(value))):
        return []
    return ["is callable", *parameters(value, is_method=is_method)]


def _class(subject, kind):
    facts = [f"extends {base.__name__}" for base in kind.__mro__[1:-1] if _is_public(base.__name__)]
    if issubclass(kind, Enum):
        yield subject, [f"{name} = {each.value!r}" for name, each in kind.__members__.items()]
        return
    if inspect.isfunction(kind.__init__):
        facts += parameters(kind.__init__, is_method=True)
    facts += [
        f"needs a subclass to define {name}" for name in sorted(getattr(kind, "__abstractmethods__", ()))
    ]
    for name in sorted({name for base in kind.__mro__ if _is_ours(base) for name in _members(base)}):
        is_method = inspect.isfunction(inspect.getattr_static(kind, name, None))
        if calls := _calls(getattr(kind, name, None), is_method=is_method):
            yield f"{subject}.{name}", calls
        else:
            facts.append(f"has {name}")
    yield subject, facts


@cache
def _members(kind):
    """With the attributes that only its instances have."""
    names = {*vars(kind), *inspect.get_annotations(kind)}
    with suppress(OSError, TypeError):  # a generated __init__ has no source
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind.__init__)))):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
                names.add(node.attr)
    return set(filter(_is_public, names))
