"""Stands in for `kaggle_metric_utilities`, which Kaggle's own metrics import. No error here reaches a student."""

from collections.abc import Callable
from typing import Any

import numpy as np


class ParticipantVisibleError(Exception):
    pass


class HostVisibleError(Exception):
    pass


def safe_call_score(
    metric_function: Callable[..., Any], solution: Any, submission: Any, **options: Any
) -> Any:
    return metric_function(solution, submission, **options)


def verify_valid_probabilities(df: Any, df_name: str) -> None:
    chances = df.to_numpy()
    are_numbers = chances.dtype.kind in "biuf"
    if not (are_numbers and ((chances >= 0) & (chances <= 1)).all() and np.allclose(chances.sum(axis=1), 1)):
        raise ParticipantVisibleError(
            f"Each row of the {df_name} must be numbers from 0 to 1 that add up to 1."
        )
