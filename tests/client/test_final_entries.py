from leaderboard.domain.ending import finals
from tests.support.ending import final_ids
from tests.support.sheets import predictions


def test_a_final_entry_costs_no_slot_and_replaces_the_pick_that_it_names(
    course, student, run, url, token, folder
):
    picks = [course.submit(student, wrong).pk for wrong in (300, 200)]
    finals.choose(course.competition, student, picks)
    run("login", url, typed=token)
    (folder / "last.csv").write_bytes(predictions(100))
    words = "submit", "course", "-f", "last.csv"
    assert "Add --final" in run(*words, "--replace", picks[0]).err
    assert "--final --replace ID" in run(*words, "--final").err
    assert (
        f"in the place of submission.csv (#{picks[0]})" in run(*words, "--final", "--replace", picks[0]).err
    )
    entry = course.competition.submissions.get(kind="final_entry")
    assert (set(final_ids(course, student)), course.quota(student).used) == ({picks[1], entry.pk}, 2)
