"""For a long walk, from another seed and on two cores:

STEPS=100000 SEED=1000 WALKERS=2 pytest -n 2 -rP tests/domain/grading/term
"""

import os
from collections import Counter
from itertools import count

import pytest
import time_machine

from tests.domain.grading.term.steps import STEPS
from tests.domain.grading.term.term import START
from tests.domain.grading.term.walk import Walk
from tests.support.routes import undone

pytestmark = pytest.mark.slow

LENGTH, SEED = int(os.environ.get("STEPS", 200)), int(os.environ.get("SEED", 0))
WALKERS = int(os.environ.get("WALKERS", 1))
IS_SHORT = "SEED" not in os.environ  # with one, each term depends on its seed alone, and can be taken again
IN_MEMORY = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
OUTCOMES = {("upload", "climbed"), ("upload", "stayed"), ("resend", "again"), ("final_entry", "late")}
OUTCOMES |= {(name, "done") for name in STEPS.keys() - dict(OUTCOMES).keys()}
OUTCOMES |= {(name, "undone") for name in ("drop", "pool", "exclude", "extend", "grant", "move")}
OUTCOMES |= {("drop", "undone_after_reveal"), ("add_newcomer", "after_reveal"), ("gather", "after_reveal")}
MOST_FAILURES = 1 if LENGTH < 1000 else 10  # a long walk goes on, to tell of several at once
PATIENCE = 5000  # steps, within which each of those must have come about


@pytest.mark.parametrize("walker", range(WALKERS))
def test_the_site_follows_the_model_and_keeps_the_invariants(db, settings, walker):
    settings.STORAGES = dict.fromkeys(settings.STORAGES, IN_MEMORY)
    seen, share, failures = Counter(), LENGTH / WALKERS, []
    with time_machine.travel(START, tick=False) as clock:
        for seed in count(SEED + walker * 1_000_000):
            with undone():
                walk = Walk(seed, clock, OUTCOMES - seen.keys() if IS_SHORT else ())
                try:
                    walk.run()
                    if seed % 4 == 0:  # it takes as long as ten steps
                        walk.verify()
                except Exception as error:
                    error.add_note(f"In the term of SEED={seed}, after: " + "; ".join(walk.log))
                    failures.append(error)
                    print(f"SEED={seed} went wrong: {error!r}", flush=True)
            seen += walk.seen
            is_far_enough = seen.total() >= (share if seen.keys() >= OUTCOMES else max(share, PATIENCE))
            if is_far_enough or len(failures) == MOST_FAILURES:
                break
    print(f"{seen.total():,} steps, up to seed {seed}: {dict(sorted(seen.items()))}")
    if failures:
        raise ExceptionGroup("Terms that went wrong", failures)
    assert not OUTCOMES - seen.keys()
