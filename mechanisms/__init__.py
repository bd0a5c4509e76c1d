"""The mathematics of Ladderboard. It needs numpy. Metrics of text import their own libraries when they score."""

from .choose_step import suggest_grid, suggest_step
from .grid import Band, Grid
from .ladder import Ladder
from .metrics import Score
from .rules import OFFERED_RULES, RECOMMENDED_RULE, RULES, LadderState, Rule, get_rule

__all__ = [
    "OFFERED_RULES",
    "RECOMMENDED_RULE",
    "RULES",
    "Band",
    "Grid",
    "Ladder",
    "LadderState",
    "Rule",
    "Score",
    "get_rule",
    "suggest_grid",
    "suggest_step",
]
