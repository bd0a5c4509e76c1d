"""A competition in ImageNet's form: five guesses a row, among many classes."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.utils import timezone

from leaderboard.domain.people import enrollment
from leaderboard.domain.scoring import scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import competitions, data_files
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.workflows import admission
from leaderboard.models import Competition, Course, User
from leaderboard.tables import exact_csv
from mechanisms.metrics import Choice

SLUG = "bird-calls"
ROWS = 3000  # to learn from, and as many to predict
FEATURES = ["pitch", "length", "trill", "pause"]
SPECIES = np.array(
    [
        f"{colour}_{bird}"
        for colour in ("red", "grey", "golden", "dusky", "spotted", "pale", "crested", "little")
        for bird in ("finch", "wren", "owl", "lark", "tern", "thrush", "swift", "pipit")
    ]
)
DESCRIPTION = f"""\
Which of {len(SPECIES)} made-up birds is calling? Give **five guesses** for each row of `test.csv`, \
the likeliest first. A row counts if any of them is right, as in ImageNet's top-5 score.

`train.csv` has calls with the answer in `species`. [try_me.csv](/competitions/{SLUG}/data/try_me.csv) is a good \
model's file.
"""


def seed(organizer: User, students: Sequence[User], course: Course | None = None) -> Competition:
    """In a course it has the course's teams, and the students are from different ones."""
    rng = np.random.default_rng(5)
    usual = rng.standard_normal((len(SPECIES), len(FEATURES)))
    birds = rng.integers(len(SPECIES), size=2 * ROWS)
    calls = (usual[birds] + 0.5 * rng.standard_normal((2 * ROWS, len(FEATURES)))).round(2)
    rows = [
        [row + 1, *call, name]
        for row, (call, name) in enumerate(zip(calls.tolist(), SPECIES[birds], strict=True))
    ]
    train, test = rows[:ROWS], rows[ROWS:]

    def model(noise: float) -> bytes:
        """The nearest species, for someone who has learnt their usual calls only roughly."""
        learnt = usual + noise * rng.standard_normal(usual.shape)
        nearest = ((calls[ROWS:, None] - learnt) ** 2).sum(axis=2).argsort(axis=1)[:, :5]
        guesses = map(" ".join, SPECIES[nearest].tolist())
        return exact_csv(["id", "species"], zip((row[0] for row in test), guesses, strict=True))

    deadline = (timezone.now() + timedelta(days=25)).replace(hour=17, minute=0, second=0, microsecond=0)
    competition = Competition(
        slug=SLUG,
        title="Bird calls, five guesses",
        description=DESCRIPTION,
        opens_at=deadline - timedelta(weeks=5),
        deadline=deadline,
        board_is_public=True,
    )
    if course:
        competition.course, competition.uses_course_teams = course, True
    competition.scoring = Choice(("top_k_accuracy",), {"k": 5})
    usage = ["Practice"] * 100 + ["Public", "Private"] * ((ROWS - 100) // 2)
    answers = ((row[0], row[-1], part) for row, part in zip(test, rng.permutation(usage), strict=True))
    competitions.create(
        competition, SolutionFiles(exact_csv(["id", "species", "Usage"], answers)), by=organizer
    )
    offered = {
        "train.csv": exact_csv(["id", *FEATURES, "species"], train),
        "test.csv": exact_csv(["id", *FEATURES], (row[:-1] for row in test)),
        "try_me.csv": model(0.1),
    }
    for name, data in offered.items():
        data_files.add(competition, name, data, by=organizer)
    for place, student in enumerate(students):
        enrollment.enroll(competition, student.email, name=student.name, by=organizer)
        at = competition.opens_at + timedelta(days=1, hours=11 * place)
        upload = Upload(model(rng.uniform(0.3, 0.9)), "nearest.csv", received_at=at)
        scorer.score_queued(admission.submit(competition, student, upload).submission.entrant_id)
    return competition
