"""Calling a function in a process of its own, within limits: see `runner.run`, and `persistent_child` for many calls.

Every child imports this file and `child`, so both stay light.
"""

from collections.abc import Callable

Progress = Callable[[float], object]
"""Is told the share of the work that is done."""
