"""The sealed side of a holdout: its labels, its split and its baseline. Out of reach of participants' code."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from leaderboard.models import Holdout
from leaderboard.models.compiled_queries import compiled
from leaderboard.models.sealed import SealedHoldout
from leaderboard.storage import Store, arrays
from leaderboard.storage.memory_cache import MemoryCache
from leaderboard.tables import Usage
from mechanisms.metrics import Kind, Score

store = Store("sealed")


@dataclass(frozen=True, repr=False)  # no repr, so that no log or traceback can hold a label
class Rows:
    """Some of the holdout's rows, with their labels."""

    index: NDArray[np.intp]
    truth: NDArray[Any]


@dataclass(frozen=True, repr=False)
class Labels:
    truth: NDArray[Any]
    usage: NDArray[np.int8]
    baseline: NDArray[Any]  # predictions; a constant one gives away the commonest label

    @cached_property
    def public(self) -> Rows:
        return select_rows(self.truth, self.usage, Usage.PUBLIC)

    @cached_property
    def private(self) -> Rows:
        return select_rows(self.truth, self.usage, Usage.PRIVATE)

    @property
    def awaited(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.usage == Usage.AWAITED)

    @property
    def graded(self) -> NDArray[np.intp]:
        """The private rows, with or without their answers."""
        return np.flatnonzero(np.isin(self.usage, [Usage.PRIVATE, Usage.AWAITED]))

    @cached_property
    def leaders(self) -> dict[tuple[str, str], tuple[Score, int]]:
        """Public scores that a Judge has kept, each with its full length, by metric and stored predictions."""
        return {}

    def count_bytes(self) -> int:
        """In memory, with the public and the private rows, which are copies."""
        leaders = sum(score.influence.nbytes for score, _ in list(self.leaders.values()))
        return 2 * self.truth.nbytes + self.baseline.nbytes + 9 * len(self.usage) + leaders


def select_rows(truth: NDArray[Any], usage: NDArray[np.int8], which: Usage) -> Rows:
    index = np.flatnonzero(usage == which)
    return Rows(index, truth[index])


def store_labels(holdout: Holdout, labels: Labels, kind: Kind) -> None:
    SealedHoldout.objects.create(
        holdout=holdout,
        truth_key=store.put_array("holdouts", labels.truth),
        usage_key=store.put_array("holdouts", labels.usage),
        baseline_key=store.put_array("holdouts", labels.baseline),
        labels_digest=arrays.digest_among(labels.truth, kind, SealedHoldout.objects, "labels_digest"),
        public_rows=len(labels.public.index),
        private_rows=len(labels.private.index),
    )


def get_sealed_holdout(holdout: Holdout) -> SealedHoldout:
    (sealed,) = _records(holdout)
    return sealed


@compiled
def _records(holdout: Holdout) -> QuerySet[SealedHoldout]:
    return SealedHoldout.objects.filter(holdout=holdout)


def load_labels(holdout: Holdout) -> Labels:
    sealed = get_sealed_holdout(holdout)
    return _load(sealed.truth_key, sealed.usage_key, sealed.baseline_key)


_load = MemoryCache(lambda *keys: Labels(*map(store.get_array, keys)), Labels.count_bytes, 128 * 2**20)
