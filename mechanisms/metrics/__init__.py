"""Metrics with one influence a row, so that a single Ladder serves them all."""

from .base import Kind, Metric, Pooled, RowMean, Score, Target, UndefinedMetric
from .choice import Choice
from .combined import Annotated, ColumnMean, annotate
from .kaggle import KaggleMetric
from .ragged import Ragged
from .registry import get_metric, metric_types

__all__ = [
    "Annotated",
    "Choice",
    "ColumnMean",
    "KaggleMetric",
    "Kind",
    "Metric",
    "Pooled",
    "Ragged",
    "RowMean",
    "Score",
    "Target",
    "UndefinedMetric",
    "annotate",
    "get_metric",
    "metric_types",
]
