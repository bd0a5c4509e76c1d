"""In the wheel that a site serves, options.py itself stands here."""

from leaderboard.options import Parser

__all__ = ["Parser"]
