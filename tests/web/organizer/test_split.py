"""From a labelled data set to a draft, and the files that then go to students."""

import gzip
import json
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.core.files.storage import storages

from leaderboard.domain.scoring import holdout_labels, public_facts, uploads
from leaderboard.domain.setup import data_file_status, data_files, downloads, holdout_warnings
from leaderboard.domain.setup.datasets import split_jobs
from leaderboard.domain.workflows import recovery_sweep
from leaderboard.models import Competition, DataFile
from leaderboard.models.sealed import Split, StagedFile
from leaderboard.processes import child, runner
from leaderboard.storage import files
from leaderboard.tables import read_predictions
from leaderboard.tables.column_roles import read_frame
from mechanisms.metrics.parameters import PARAMETERS, written
from tests.support.forms import agree, form
from tests.support.media import PETS, zip_of
from tests.support.pages import file, text
from tests.support.sheets import table

TREES = table(
    "Id,height,evergreen,species",
    ((n + 1, n * 37 % 301 / 10, ["no", "yes"][n % 2], ["oak", "fir"][n % 2]) for n in range(300)),
)


@pytest.fixture
def browser(browser_of, organizer):
    return browser_of(organizer)


@pytest.fixture
def in_this_process(monkeypatch):
    """A child takes a second to start."""

    def run(function, argument, *, attachment, take, progress, **_):
        monkeypatch.setattr(child, "attachment", attachment.read)
        for piece in function(argument, progress):
            take(piece)

    monkeypatch.setattr(runner, "run", run)


def upload(browser, data=TREES, query=""):
    return browser.post(f"/competitions/new/{query}", {"kind": "data set", "file": file(data)}, follow=True)


def split(browser, page, **changes):
    waiting = form(browser, page, "Split").send(**changes)
    assert "This page will go on by itself" in text(waiting)
    split_jobs.run(split_jobs.list_unfinished().get().pk)
    return browser.get(waiting.wsgi_request.get_full_path(), follow=True)


def create(browser, data=TREES, **changes):
    form(browser, split(browser, upload(browser, data), **changes), "Create the draft").send(title="Trees")
    return Competition.objects.get(slug="trees")


def offered(competition, name):
    with files.open(downloads.get_content(competition, name).key) as stream:
        return read_frame(stream.read())


@contextmanager
def nothing_left_staged():
    folder = Path(storages[holdout_labels.store.alias].path("staged"))
    before = set(folder.glob("*"))
    yield
    assert set(folder.glob("*")) <= before
    assert not StagedFile.objects.exists()
    assert not Split.objects.exists()


def test_a_data_set_and_a_title_are_enough(browser):
    with nothing_left_staged():
        competition = create(browser, gzip.compress(TREES))
    assert (competition.metric, competition.is_draft) == ("accuracy", True)
    assert public_facts.get_layout(public_facts.get_holdout(competition)).columns == ("id", "species")
    (held,) = (
        each for each in data_file_status.get_statuses(competition.data_files.all()) if not each.is_offered
    )
    assert (held.file.name, held.reasons) == (
        "test.csv",
        ["seems to hold the answers, in the column “evergreen”"],
    )
    data_files.plan_allow_download(held.file, by=None).apply()
    test = offered(competition, "test.csv")
    assert (test.names, len(test)) == (("id", "height", "evergreen"), 150)
    assert offered(competition, "train.csv").names == (*test.names, "species")
    assert [each.size for each in competition.data_files.all()] == [
        len(files.get(each.key)) for each in competition.data_files.all()
    ]


@pytest.mark.usefixtures("in_this_process")
class TestPages:
    def test_files_without_ids_follow_the_test_file(self, browser):
        competition = create(browser, by_line=True, drop=["Id", "evergreen"])
        holdout = public_facts.get_holdout(competition)
        layout, truth = public_facts.get_layout(holdout), holdout_labels.load_labels(holdout).truth
        assert len(data_file_status.list_downloadable(competition)) == 2
        answers = dict(zip(layout.id_texts(), truth, strict=True))
        lines = [layout.classes[answers[key]] for key in offered(competition, "test.csv")[0].to_pylist()]
        assert read_predictions("\n".join(lines).encode(), layout).values.tolist() == truth.tolist()

    def test_a_zip_of_folders_becomes_two_tables_and_two_archives(self, browser):
        with nothing_left_staged():
            assert "its folder is its class" in text(upload(browser, zip_of(PETS)))
            competition = create(browser, zip_of(PETS))
        given = {each.name: each for each in data_file_status.list_downloadable(competition)}
        assert set(given) == {"train.csv", "test.csv", "train.zip", "test.zip"}
        assert not any(each.has_other_ids for each in given.values())
        assert public_facts.get_layout(public_facts.get_holdout(competition)).classes == ("cat", "dog")
        with files.open(given["test.zip"].key) as stream:
            assert zipfile.ZipFile(stream).namelist()[1:] == offered(competition, "test.csv")[1].to_pylist()

    def test_json_lines_are_shown_and_split_under_their_own_names(self, browser):
        data = "\n".join(
            json.dumps({"2024": n * 37 % 101, "label": "ab"[n % 2]}) for n in range(200)
        ).encode()
        assert "Is that wrong?" not in text(upload(browser, data))
        assert offered(create(browser, data), "train.csv").names == ("id", "2024", "label")

    def test_a_warning_comes_before_the_draft_and_can_be_acted_on(self, browser):
        with nothing_left_staged():
            first = split(browser, upload(browser), test_percent=40)
            assert "“evergreen” seems to give “species” away" in text(first)
            second = split(browser, browser.get(first.context["back"]), drop=["Id", "evergreen"])
            assert "seems to give" not in text(second)
            assert "was split again" in text(form(browser, first, "Create the draft").send(title="Old"))
            form(browser, second, "Create the draft").send(title="Trees")
        test = offered(Competition.objects.get(), "test.csv")
        assert (test.names, len(test)) == (("id", "height"), 120)

    def test_a_second_split_of_one_data_set_is_held_back_and_named_in_both(self, browser):
        def warned():
            found = Competition.objects.order_by("pk")
            return [
                "split from the same data set" in text(browser.get(f"/competitions/{each.slug}/manage/"))
                for each in found
            ]

        create(browser)
        form(browser, split(browser, upload(browser, TREES + b"301,1.5,no,oak\n")), "Create the draft").send(
            title="More"
        )
        assert warned() == [False, False]
        form(browser, split(browser, upload(browser)), "Create the draft").send(title="Again")
        assert warned() == [True, False, True]
        trains = data_file_status.get_statuses(
            DataFile.objects.filter(name="train.csv").order_by("competition")
        )
        assert [each.is_offered for each in trains] == [True, True, False]
        assert "same data set as “Trees”" in trains[2].reasons[0]
        for name in "train.csv", "test.csv":
            data_files.add(Competition.objects.get(slug="again"), name, b"a,b\n1,2\n", by=None)
        assert warned() == [False, False, False]

    def test_a_refusal_keeps_the_file_and_the_choices(self, browser):
        page = split(browser, upload(browser), metric="rmse", test_percent=30)
        assert "Line 2:" in text(page)
        assert "test.csv 90:" in text(split(browser, page, metric="macro_f1"))

    @pytest.mark.parametrize("header", [",petal", "Unnamed: 0,petal"])
    def test_row_labels_from_pandas_do_not_reach_the_students(self, browser, header):
        data = table(
            f"{header},kind", ((n * 7 % 300, n % 11, ["oak", "elm"][n * 7 % 300 < 150]) for n in range(300))
        )
        assert offered(create(browser, data), "test.csv").names == ("id", "petal")

    def test_the_header_can_be_corrected(self, browser):
        page = upload(browser, b"no,cm,flag,kind\n" + TREES)
        assert "The header is on line 1" in text(page)
        address = page.wsgi_request.path
        assert "No row starts on line 999" in text(browser.get(f"{address}?header_line=999"))
        assert "Read 300 rows" in text(split(browser, browser.get(f"{address}?header_line=2")))

    def test_what_is_no_table_is_refused_at_once(self, browser):
        assert "a PDF document" in text(upload(browser, b"%PDF-1.7"))
        assert "damaged" in text(upload(browser, gzip.compress(TREES)[:50]))

    def test_progress_is_shown_and_the_sweep_takes_up_a_lost_split(self, browser, monkeypatch):
        address = form(browser, upload(browser), "Split").send().wsgi_request.path
        Split.objects.update(progress=0.4, claimed_until=split_jobs.background_work.get_lease_end())
        assert 'value="40"' in browser.get(f"{address}?poll=1").text
        recovery_sweep.release_all_claims()
        monkeypatch.setattr(
            split_jobs.background_work,
            "wake",
            lambda task, *ids, **_: task == split_jobs.SPLIT_TASK and split_jobs.run(*ids),
        )
        recovery_sweep.run_sweep()
        assert browser.get(f"{address}?poll=1").headers["HX-Refresh"] == "true"
        assert "Create the draft" in text(browser.get(address))

    def test_a_split_that_keeps_killing_its_worker_is_given_up(self, browser):
        address = form(browser, upload(browser), "Split").send().wsgi_request.path
        Split.objects.update(attempts=split_jobs.MAX_ATTEMPTS)
        split_jobs.run(Split.objects.get().pk)
        assert "The split failed" in text(browser.get(address, follow=True))

    def test_nobody_else_sees_the_split(self, browser, browser_of, student):
        address = split(browser, upload(browser)).wsgi_request.path
        assert browser_of(student).get(address).status_code == 403
        student.can_organize = True
        student.save()
        assert browser_of(student).get(address).url == "/competitions/new/"

    @pytest.mark.parametrize(
        "data",
        [TREES, table("a,b,species", ((n % 3, n % 4, n % 3 > 0) for n in range(300)))],
        ids=["unique", "alike"],
    )
    def test_the_data_set_itself_is_held_back(self, browser, data):
        competition = create(browser, data, test_percent=20)
        data_files.add(competition, "all.csv", data, by=None)
        caution, *_ = holdout_warnings.list_held_file_warnings(competition)
        assert "all.csv: it seems to hold the answers, in the column “species”" in caution

    def test_a_test_file_for_other_ids_draws_a_warning(self, browser):
        competition = create(browser)
        assert "not the solution's" not in " ".join(holdout_warnings.list_warnings(competition))
        other = table("id,species", ((1000 + n, ["oak", "fir"][n % 2]) for n in range(100)))
        replacing = form(browser, "/competitions/trees/manage/scoring/", "Replace the solution")
        agree(replacing.send(solution=("new.csv", other)))
        assert "The ids in test.csv are not the solution's" in " ".join(
            holdout_warnings.list_warnings(competition)
        )
        assert (
            text(browser.get("/competitions/trees/manage/data/")).count("The ids in this file are not") == 1
        )

    @pytest.mark.parametrize(
        ("header", "cells", "choices"),
        [
            ("y", lambda n: f"c{n % 9}", {"metric": "top_k_accuracy", "k": 2}),
            ("y", lambda n: f"i{n % 50} j{n % 7}", {"metric": "map_at_k", "k": 10}),
            ("y", lambda n: f"t{n % 5} u{n % 3}" if n % 8 else "", {"metric": "samples_f1"}),
            ("y", lambda n: f'"Said {n}, twice"', {"metric": "levenshtein"}),
            ("y", lambda n: f"{n + 1} 3 400 {n % 4 + 1}", {"metric": "dice"}),
            ("y,z", lambda n: f"{n % 2},{n % 7}", {"metric": "auc", "more_targets": "z = r2"}),
            ("y,z", lambda n: f"{n % 2},{1 - n % 2}", {"metric": "log_loss", "more_targets": "z"}),
            ("y,g", lambda n: f"{n % 7},p{n % 60}", {"metric": "mae", "group_column": "g"}),
            ("y,w", lambda n: f"{n % 7},{n % 3 + 1}", {"metric": "mae", "weight_column": "w"}),
            (
                "y,t",
                lambda n: f"{n % 7},{n // 5}",
                {"metric": "pinball", "quantile": 0.9, "time_column": "t"},
            ),
            ("y", lambda n: n % 7, {"metric": "pinball", "quantile": (0.1, 0.5, 0.9)}),
            ("y", lambda n: f"今天的天气很好{n}", {"metric": "bleu", "tokenize": "zh"}),
            ("y", lambda n: f"O B-t{n % 5} I-t{n % 5}", {"metric": "span_f1"}),
            ("y", lambda n: f"c{n % 5}", {"metric": "ari"}),
        ],
        ids=[
            "top-k",
            "lists",
            "sets",
            "text",
            "masks",
            "two targets",
            "one-hot",
            "groups",
            "weights",
            "time",
            "quantiles",
            "tokenizer",
            "tags",
            "clusters",
        ],
    )
    @pytest.mark.slow
    def test_each_kind_of_answer(self, browser, organizer, header, cells, choices):
        data = table(f"x,{header}", ((n * 37 % 301, cells(n)) for n in range(300)))
        typed = {name: written(value) for name, value in choices.items()}
        competition = create(browser, data, target_column="y", **typed)
        layout = public_facts.get_layout(public_facts.get_holdout(competition))
        assert layout.id_texts() == offered(competition, "test.csv")[0].to_pylist()
        assert (layout.is_weighted, layout.group_column) == (
            "weight_column" in choices,
            choices.get("group_column", ""),
        )
        assert dict(competition.scoring.parameters) == {
            name: choices[name] for name in PARAMETERS if name in choices
        }
        sample = files.get(downloads.get_content(competition, downloads.SAMPLE_NAME).key)
        assert uploads.check_upload(competition, organizer, sample).practice.rows > 0


MAIL = table("id,kind", ((n, ["ham", "spam"][n % 3 > 0]) for n in range(1000)))
OLD_VALUES = {"metric": "f1", "positive": "ham", "step": 0.04, "public_percent": 30}


def from_solution(browser, query="", **changes):
    page = browser.post(f"/competitions/new/{query}", {"kind": "solution", "file": file(MAIL)}, follow=True)
    return form(browser, page, "Create the draft").send(**changes)


def scoring_of(slug):
    competition = Competition.objects.get(slug=slug)
    holdout = public_facts.get_holdout(competition)
    layout, sealed = public_facts.get_layout(holdout), holdout_labels.get_sealed_holdout(holdout)
    return {
        "metric": competition.metric,
        "positive": layout.classes[layout.positive],
        "step": competition.step,
        "public_percent": round(100 * sealed.public_rows / (sealed.public_rows + sealed.private_rows)),
    }


@pytest.mark.usefixtures("in_this_process")
def test_a_clone_and_a_new_solution_start_from_the_old_values(browser):
    from_solution(browser, title="Mail", **OLD_VALUES)
    agree(form(browser, "/competitions/mail/manage/scoring/", "Save the rule").send(step=OLD_VALUES["step"]))
    another = "/competitions/mail/manage/another/"
    form(browser, another, "Create the draft").send(title="Mail", file=("new.csv", MAIL))
    data = table("x,kind", ((n * 37 % 1001, ["ham", "spam"][n % 2]) for n in range(1000)))
    plan = form(browser, another, "Create the draft").send(
        title="Mail", kind="data set", file=("new.csv", data)
    )
    form(browser, split(browser, plan), "Replace the data").send()
    replacing = form(browser, "/competitions/mail/manage/scoring/", "Replace the solution")
    agree(replacing.send(solution=("new.csv", MAIL)))
    assert [scoring_of(slug) for slug in ("mail", "mail-2", "mail-3")] == [OLD_VALUES] * 3
    replacing = form(browser, "/competitions/mail/manage/scoring/", "Replace the solution")
    agree(replacing.send(solution=("new.csv", MAIL), metric="log_loss"))
    assert scoring_of("mail")["step"] != OLD_VALUES["step"]


def test_a_clone_starts_from_the_old_columns_if_the_new_file_has_them(browser):
    data = table("user,item,a,b", ((n // 10, n % 10, n % 7, n % 11) for n in range(200)))
    columns = {"id_column": "user", "more_ids": "item", "target_column": "a", "more_targets": "b"}
    page = browser.post("/competitions/new/", {"kind": "solution", "file": file(data)}, follow=True)
    page = form(browser, page, "Continue").send(metric="mae", **columns)
    form(browser, page, "Create the draft").send(title="Pairs")
    form(browser, "/competitions/pairs/manage/another/", "Create the draft").send(
        title="More", file=("b.csv", data)
    )
    layout = public_facts.get_layout(public_facts.get_holdout(Competition.objects.get(slug="more")))
    assert layout.columns == ("user", "item", "a", "b")


def test_a_wrong_date_does_not_lose_the_baseline(browser):
    baseline = ("start.csv", MAIL.replace(b"spam", b"ham", 300))
    page = from_solution(browser, title="Mail", deadline="2026-01-01T00:00", baseline=baseline)
    assert "This time has passed" in text(page)
    form(browser, page, "Create the draft").send(deadline="2099-01-01T00:00")
    competition = Competition.objects.get()
    assert not public_facts.get_holdout(competition).baseline_is_constant


def test_a_replaced_or_withdrawn_file_is_deleted(course, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        first = data_files.add(course.competition, "notes.txt", b"one", by=None)
        second = data_files.add(course.competition, "notes.txt", b"two", by=None)
    assert (storages["default"].exists(first.key), files.get(second.key)) == (False, b"two")
    with django_capture_on_commit_callbacks(execute=True):
        data_files.plan_remove(second, by=None).apply()
    assert not storages["default"].exists(second.key)
