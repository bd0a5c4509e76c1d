"""Answers that come after the deadline, and test rows that come after the opening."""

from unittest import mock

import pytest
from django.core.management import call_command
from django.db import connection

from leaderboard.domain import studies
from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.courses import copying
from leaderboard.domain.grading.step1_choose_files import picks
from leaderboard.domain.grading.step2_rank import closing
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step3_compute_points.point_scales import Level, Scale
from leaderboard.domain.scoring import organizer_access, reference_lines, scorer, uploads
from leaderboard.domain.setup import benchmarks, data_files, downloads, holdout_warnings, rescoring
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.studies import postmortem_evidence, postmortems
from leaderboard.domain.workflows.verification import verify
from leaderboard.models import Competition, Submission
from leaderboard.processes.metrics import IsolatedMetric
from leaderboard.storage import files
from leaderboard.tables import exact_csv
from tests.support import scoring_files
from tests.support.course import Course, refused
from tests.support.ending import end, exported, final_ids, reveal, text
from tests.support.forms import form
from tests.support.sheets import LABELS, PUBLIC, predictions, solution, table
from tests.web.organizer.test_setup import create
from tests.web.test_sealed import fetch_all

EARLY = [row for row in range(len(LABELS)) if row < PUBLIC or row % 2]  # the added ids lie between known ones


def early(whole):
    header, *lines = whole.splitlines(keepends=True)
    return header + b"".join(lines[row] for row in EARLY)


def update(course, data, **options):
    prepared = rescoring.prepare(course.competition, data, **options)
    rescoring.plan_update(course.competition, prepared, data={}, grant_slot=False, by=None).apply()
    rescoring.move_ladders()


def blank(rows=2000):
    return table("id,target", ((row + 1, "") for row in range(rows)))


def answered():
    return table("id,target", enumerate(LABELS, 1))


@pytest.fixture
def forecast(organizer):
    return Course(by=organizer, metric="mae", files=SolutionFiles(blank(), answers_later=True))


@pytest.fixture
def growing(organizer):
    return Course(by=organizer, files=SolutionFiles(early(solution())), further_metrics=["f1"])


def test_the_latest_forecasts_are_graded_once_the_answers_are_in(forecast):
    ann = forecast.enroll("ann")
    data_files.add(
        forecast.competition, "test.csv", table("id,x", ((row + 1, 0) for row in range(2000))), by=None
    )
    assert downloads.list_downloads(forecast.competition)[0].name == "test.csv"
    sent = [forecast.submit(ann, wrong) for wrong in (100, 300, 400, 200, 300)]
    assert [each.released_score for each in sent] == [None] * 5
    assert (forecast.board(), final_ids(forecast, ann)) == ([], [sent[1].pk, sent[3].pk])
    assert organizer_access.export_solution(forecast.competition, by=None).splitlines()[1] == b"1,,Private"
    with end(forecast):
        assert [each.code for each in closing.list_blockers(forecast.competition)] == ["answers"]
        update(forecast, answered().replace(b"\n1,1\n", b"\n1,\n"), answers_later=True)
        with refused("not_ready"):
            closing.reveal(forecast.competition, by=None)
        update(forecast, answered())
        closing.reveal(forecast.competition, by=None)
        assert float(exported(forecast)["ann"]["private_score"]) == 0.2
        forecast.set(scores_after_reveal=True)
        after = forecast.submit(ann, 50)
        assert (after.status, after.released_score) == ("scored", None)
        assert verify(forecast.competition).problems == []


def test_rows_that_have_answers_feed_a_board_meanwhile(organizer):
    rows = ((row + 1, label if row < PUBLIC else "") for row, label in enumerate(LABELS))
    course = Course(files=SolutionFiles(table("id,target", rows), answers_later=True))
    assert course.submit(course.enroll("ann"), predictions(200, 300)).released_score == 0.8
    update(course, answered())
    reveal(course)
    assert [float(exported(course)["ann"][f"{part}_score"]) for part in ("public", "private")] == [0.8, 0.7]
    assert verify(course.competition).problems == []


@pytest.mark.parametrize(
    ("metric", "answers", "options"),
    [
        ("accuracy", ["rain", "sun"], {"classes": ["sun", "rain"]}),
        ("auc", ["0", "1"], {"classes": ["0", "1"]}),
        ("rmsle", ["3", "7"], {}),
        ("rouge_l", ["it rains", "it snows"], {}),
        ("mrr", ["a b", "c"], {}),
        ("span_f1", ["B-x I-x", "O B-y"], {}),
        ("ari", ["a", "b"], {}),
    ],
)
def test_every_kind_of_answer_can_come_later_and_gain_rows(db, metric, answers, options):
    course = Course(metric=metric, files=SolutionFiles(blank(40), answers_later=True, **options))
    ann, rows = course.enroll("ann"), [(f"{row + 1}", answers[row % 2]) for row in range(40)]
    course.submit(ann, exact_csv(["id", "target"], rows))
    rows += [(f"new{row}", answers[row % 2]) for row in range(10)]
    update(course, exact_csv(["id", "target", "Usage"], [(*row, "Private") for row in rows]))
    course.submit(ann, exact_csv(["id", "target"], rows))
    reveal(course)
    assert float(exported(course)["ann"]["private_score"]) == course.competition.scoring.perfect
    assert verify(course.competition).problems == []


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        (SolutionFiles(blank(), answers_later=True), "--classes"),
        (SolutionFiles(solution(), answers_later=True), "No private row has a blank"),
        (SolutionFiles(solution(["", *LABELS[1:]]), answers_later=True), "Set its Usage to Private"),
        (SolutionFiles(solution().replace(b"Public", b"Private")), "No row is public"),
    ],
)
def test_a_solution_that_cannot_wait_is_refused(db, given, cure):
    with pytest.raises(Refusal, match=cure):
        Course(files=given)


def test_answers_cannot_start_a_board(forecast):
    with refused("no_board"):
        update(forecast, solution())


def test_added_rows_leave_the_board_and_only_a_whole_file_is_graded(growing, organizer, browser_of):
    ann, bo = growing.enroll("ann"), growing.enroll("bo")
    benchmarks.add(growing.competition, "Tree", early(predictions(250)), by=None)
    tree = reference_lines.list_released(growing.competition)[0]
    scale = Scale("tiers", [Level(tree.score, 5, tree)], targets=[tree], board_weight=2)
    scale_changes.save_scale(growing.competition, scale, by=None)
    pick = growing.submit(ann, early(predictions(100, 0)))
    picks.set_picks(growing.competition, ann, [pick.pk])
    growing.submit(ann, early(predictions(101, 0)))
    growing.submit(bo, early(predictions(200)))
    board = growing.board()

    update(growing, solution())
    assert (growing.board(), final_ids(growing, ann)) == (board, [])
    assert "500 new rows" in growing.competition.announcements.get().text
    assert (
        files.get(downloads.get_content(growing.competition, "sample_submission.csv").key).count(b"\n")
        == 2001
    )
    assert "None of your submissions has them" in text(browser_of(ann).get(growing.url()))
    with refused("not_found"):
        picks.set_picks(growing.competition, ann, [pick.pk])
    entry = growing.submit(ann, predictions(100, 150))
    assert (entry.kind, entry.released_score) == ("final_entry", None)
    with pytest.raises(Refusal, match="submit this file for grading only"):
        growing.submit(ann, 100)
    assert final_ids(growing, ann) == [entry.pk]
    assert "None of your submissions has them" not in text(browser_of(ann).get(growing.url()))

    with end(growing):
        assert [each.code for each in closing.list_blockers(growing.competition)] == ["benchmark"]
        assert len(scale_changes.load_private_scale(growing.competition).levels) == 1
        benchmarks.add(growing.competition, "Tree", predictions(250), by=None)
        closing.reveal(growing.competition, by=None)
        columns = "rank", "private_score", "points"
        rows = {
            who: [row[name] and float(row[name]) for name in columns]
            for who, row in exported(growing).items()
        }
        assert rows == {"ann": [1, 0.85, 7], "bo": [2, "", 2]}
        assert verify(growing.competition).problems == []
        assert "it is not graded" in text(browser_of(ann).get(growing.url(f"submissions/{pick.pk}/")))
        postmortems.request_postmortem(growing.competition, by=organizer)
        evidence = postmortem_evidence.gather_evidence(
            studies.find_study(postmortems.build_question(growing.competition))
        )
        assert list(evidence.leaders) == [growing.entrant(ann).pk]


def test_uploads_go_on_while_the_ladders_move(growing):
    ann = growing.enroll("ann")
    queued = growing.upload(ann, early(predictions(300)))
    rescoring.begin(
        growing.competition,
        rescoring.prepare(growing.competition, solution()),
        "More.",
        grant_slot=False,
        by=None,
    )
    whole = growing.upload(ann, predictions(200))
    scorer.score_queued(queued.entrant_id)
    rescoring.move_ladders()
    assert [each.climbed for each in Submission.objects.order_by("pk")] == [True, True]
    assert (final_ids(growing, ann), growing.board()[0][2]) == ([whole.pk], 0.8)
    assert verify(growing.competition).problems == []


def test_a_file_that_was_being_read_as_rows_were_added_is_sent_back(growing):
    read = uploads.read_upload

    def slowly(*arguments):
        prepared = rescoring.prepare(growing.competition, solution())
        rescoring.begin(growing.competition, prepared, "More.", grant_slot=False, by=None)
        return read(*arguments)

    with mock.patch.object(uploads, "read_upload", slowly), refused("solution_replaced"):
        growing.upload(growing.enroll("ann"), early(predictions(300)))


def test_ignoring_the_added_rows_brings_the_earlier_files_back(growing):
    ann = growing.enroll("ann")
    sent = growing.submit(ann, early(predictions(100, 200)))
    update(growing, solution())
    with refused("added_rows"):
        update(growing, solution().replace(b"Private", b"Public"))
    rows = [
        (row + 1, label, "Public" if row < PUBLIC else "Private" if row % 2 else "Ignored")
        for row, label in enumerate(LABELS)
    ]
    update(growing, table("id,target,Usage", rows))
    assert final_ids(growing, ann) == [sent.pk]
    reveal(growing)
    assert float(exported(growing)["ann"]["private_score"]) == 0.8
    assert verify(growing.competition).problems == []


def test_rows_are_added_only_where_marked_private_and_while_there_is_time(growing):
    for unmarked in answered(), solution().replace(b"Private", b"Public"):
        with refused("bad_file"):
            update(growing, unmarked)
    with end(growing), refused("closed"):
        update(growing, solution())


def test_files_without_ids_follow_the_new_test_file(db):
    course = Course(files=SolutionFiles(early(solution()), by_line=True))
    header, *lines = solution().splitlines(keepends=True)
    update(course, header + b"".join(reversed(lines)))
    assert course.submit(course.enroll("ann"), "\n".join(map(str, LABELS[::-1])).encode()).released_score == 1


def test_rows_are_added_in_the_browser(organizer, browser_of):
    course = Course(by=organizer, files=SolutionFiles(early(solution()), baseline=early(predictions(300))))
    browser, whole = browser_of(organizer), ("whole.csv", solution())
    first = form(browser, course.url("manage/scoring/correct/"), "Preview")
    assert "Give one with all rows" in text(first.send(solution=whole))
    preview = first.send(solution=whole, baseline=("baseline.csv", predictions(300)))
    test = table("id,x", ((row + 1, row * 7) for row in range(len(LABELS))))
    form(browser, preview, "Add 500 rows").send(test_file=("test.csv", test))
    assert "only such a file is graded" in course.competition.announcements.get().text
    assert files.get(downloads.get_content(course.competition, "test.csv").key) == test
    assert not course.competition.holdouts.get(is_current=True).baseline_is_constant
    assert not course.competition.grants.exists()


def test_a_forecast_is_made_and_answered_in_the_browser(organizer, browser_of):
    browser = browser_of(organizer)
    create(browser, blank(), "solution", title="Week", metric="mae", answers_later="on")
    assert not Competition.objects.get().has_board
    first = form(browser, "/competitions/week/manage/scoring/correct/", "Preview")
    form(browser, first.send(solution=("observed.csv", answered())), "Score 0 submissions").send()
    assert not Competition.objects.get().holdouts.get(is_current=True).awaits_answers
    assert Competition.objects.get().announcements.get().text == "The right answers have come in."


@pytest.mark.slow
def test_every_page_of_a_forecast_opens(forecast, organizer):
    ann = forecast.enroll("ann")
    forecast.submit(ann, 100)
    benchmarks.add(forecast.competition, "Persistence", predictions(250), by=None)
    levels = [Level(each.score, 5, each) for each in reference_lines.list_released(forecast.competition)]
    scale_changes.save_scale(forecast.competition, Scale("tiers", [*levels, Level(0.01, 9)]), by=None)

    def look():
        seen = [fetch_all(user, lambda route: "<slug:slug>" in route.pattern) for user in (ann, organizer)]
        assert [request for each in seen for request, (status, *_) in each.items() if status >= 500] == []
        return seen[0]

    assert "has no leaderboard" in look()[f"GET {forecast.url('leaderboard/')}"][-1]
    with end(forecast):
        look()
        update(forecast, answered())
        closing.reveal(forecast.competition, by=None)
        assert "Final score" in look()[f"GET {forecast.url('results/')}"][-1]


def test_a_scoring_file_waits_for_answers_and_takes_added_rows(organizer, tmp_path):
    source = (
        "HIGHER_IS_BETTER = False\n"
        "def score(solution, submission, row_id_column_name):\n"
        "    return float((solution.target - submission.target).abs().mean())\n"
    )
    course = scoring_files.created(tmp_path, source, blank(1000), "--answers-later")
    update(course, solution().replace(b"Public", b"Private"))
    course.submit(course.enroll("ann"), predictions(100, 300))
    reveal(course)
    assert float(exported(course)["ann"]["private_score"]) == 0.2
    assert verify(course.competition).problems == []


def test_added_rows_move_no_release_where_rows_have_weights_groups_and_several_targets(db):
    header = "id,a,b,patient,Weight,Usage"
    rows = [
        (row, row % 7, row % 3, row // 2, 1 + row % 2, "Private" if row < 40 else "Public")
        for row in range(200)
    ]
    given = SolutionFiles(table(header, rows[20:]), target_column=["a", "b"], group_column="patient")
    course = Course(metric="mae", files=given)
    course.submit(course.enroll("ann"), table("id,a,b", ((row, a + 0.5, b) for row, a, b, *_ in rows[20:])))
    board, prepared = course.board(), rescoring.prepare(course.competition, table(header, rows))
    assert not rescoring.preview(course.competition, prepared).is_correction
    update(course, table(header, rows))
    assert course.board() == board
    assert board[0][2] == pytest.approx(0.25, abs=course.competition.step)
    assert verify(course.competition).problems == []


def test_a_picked_forecast_stays_until_it_is_forgotten(forecast, browser_of):
    ann = forecast.enroll("ann")
    first, second, _ = (forecast.submit(ann, wrong).pk for wrong in (100, 200, 300))
    picks.swap_pick(forecast.competition, ann, put_in=first, take_out=second)
    fourth, fifth = (forecast.submit(ann, wrong).pk for wrong in (400, 500))
    assert set(final_ids(forecast, ann)) == {fifth, first}
    assert "Clear my picks" in text(browser_of(ann).get(forecast.url("submissions/")))
    picks.set_picks(forecast.competition, ann, [first, second])
    with refused("which_final"):
        forecast.submit(ann, 600)
    picks.set_picks(forecast.competition, ann, [])
    assert set(final_ids(forecast, ann)) == {fifth, fourth}


def test_a_forecast_that_is_sent_again_is_the_latest(forecast):
    ann = forecast.enroll("ann")
    sent = [forecast.submit(ann, wrong).pk for wrong in (100, 200, 100, 300)]
    assert set(final_ids(forecast, ann)) == {sent[3], sent[0]}


@pytest.mark.parametrize(
    ("name", "reference", "test", "cause"),
    [
        ("Tree", early(predictions(250)), None, "cannot be scored"),
        ("Baseline", predictions(250), None, "no other benchmark has"),
        ("Tree", predictions(250), answered(), "seems to hold the answers"),
    ],
    ids=["short", "name", "answers"],
)
def test_a_refused_benchmark_or_data_file_leaves_the_solution(
    growing, tmp_path, name, reference, test, cause
):
    plain = table("id,x", ((row + 1, row * 7) for row in range(len(LABELS))))
    data_files.add(growing.competition, "test.csv", early(plain), by=None)
    benchmarks.add(growing.competition, "Tree", early(predictions(250)), by=None)

    def command(name, reference, test):
        given = {"whole.csv": solution(), "tree.csv": reference, "test.csv": test or plain}
        whole, tree, data = (scoring_files.saved(tmp_path, *each) for each in given.items())
        options = "--solution", whole, "--benchmark", f"{name}={tree}", "--data", data
        call_command("update_solution", growing.slug, *options)

    with pytest.raises(SystemExit, match=cause):
        command(name, reference, test)
    assert (growing.competition.holdouts.count(), growing.competition.announcements.count()) == (1, 0)
    command("Tree", predictions(250), plain)
    assert not growing.competition.benchmarks.get().lacks_rows
    assert files.get(downloads.get_content(growing.competition, "test.csv").key) == plain


def test_no_scoring_file_runs_under_the_lock_of_a_rescore_or_a_copy(organizer, tmp_path):
    course = scoring_files.created(tmp_path, scoring_files.ACCURACY)
    benchmarks.add(course.competition, "Tree", predictions(250), by=None)
    score, depths = IsolatedMetric.score, []

    def watched(*arguments):
        depths.append(len(connection.atomic_blocks))
        return score(*arguments)

    with mock.patch.object(IsolatedMetric, "score", watched):
        prepared = rescoring.prepare(course.competition, solution([1 - each for each in LABELS]))
        rescoring.begin(course.competition, prepared, "Corrected.", grant_slot=False, by=None)
        copying.copy_course(course.competition.course, "Next", starts=None, with_staff=False, by=organizer)
        copying.copy_competition(course.competition, "Again", starts=None, solution=None, by=None)
    assert set(depths) == {len(connection.atomic_blocks)}
    releases = [each.benchmarks.get().release for each in Competition.objects.all()]
    assert releases == pytest.approx([0.25] * 3, abs=course.competition.step)


def test_a_copy_waits_for_a_benchmark_that_lacks_ignored_rows(growing):
    benchmarks.add(growing.competition, "Tree", early(predictions(250)), by=None)
    update(growing, solution())
    usage = ("Public" if row < PUBLIC else "Private" if row % 2 else "Ignored" for row in range(len(LABELS)))
    update(growing, table("id,target,Usage", zip(range(1, len(LABELS) + 1), LABELS, usage, strict=True)))
    new, _ = copying.copy_competition(growing.competition, "Again", starts=None, solution=None, by=None)
    assert benchmarks.list_waiting(new).get().name == "Tree"


def test_a_score_that_waits_for_answers_or_rows_is_no_failure_of_the_scoring_file(organizer, tmp_path):
    rows = ((row + 1, LABELS[row] if row < PUBLIC else "") for row in EARLY)
    course = scoring_files.created(
        tmp_path, scoring_files.ACCURACY, table("id,target", rows), "--answers-later"
    )
    course.submit(course.enroll("ann"), early(predictions(200)))
    assert "failed on" not in str(holdout_warnings.list_warnings(course.competition))
    update(course, solution())
    assert "failed on" not in str(holdout_warnings.list_warnings(course.competition))
