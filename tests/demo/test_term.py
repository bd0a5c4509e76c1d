import pytest

from leaderboard.demo import term
from leaderboard.domain.grading.step2_rank import exact_scores
from leaderboard.domain.linking import case_queues, holds
from leaderboard.domain.scoring import scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import downloads
from leaderboard.domain.workflows import admission
from leaderboard.models import Competition
from leaderboard.storage import files


@pytest.mark.slow
def test_the_tour_shows_a_ring_flatmates_and_a_probe_that_is_better_and_stays(db, monkeypatch):
    monkeypatch.setattr(term.warm_up, "seed", lambda *_: None)
    monkeypatch.setattr(term.birds, "seed", lambda *_: None)
    student = term.seed().student
    competition = Competition.objects.get()
    (ring,), (pair,) = (
        case_queues.build_entries(competition, list(case_queues.list_queue(competition, which)))
        for which in ("main", "quiet")
    )
    assert [user.email.partition("@")[0] for user in ring.accounts] == [
        "student20",
        "night.owl",
        "spare.wheel",
    ]
    assert [user.email.partition("@")[0] for user in pair.accounts] == ["student21", "student22"]
    assert {each.sender for each in holds.list_held(competition)} == {ring.accounts[-1]}

    def send(name):
        with files.open(downloads.get_content(competition, name).key) as file:
            submission = admission.submit(competition, student, Upload(file.read())).submission
        scorer.score_queued(submission.entrant_id)
        return student.students.get().submissions.get(pk=submission.pk)

    leader, probe = student.students.get().submissions.filter(climbed=True).latest("pk"), send("probe.csv")
    scores = exact_scores.get_scores(competition, [leader.pk, probe.pk])
    assert scores[probe.pk].public > scores[leader.pk].public
    assert (probe.climbed, send("try_me.csv").climbed) == (False, True)
