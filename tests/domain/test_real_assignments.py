"""Assignments in language and forecasting, each in miniature: by command and API, from creation to export.

Each exported score is held to the library that the course itself grades with.
"""

import io
import json
import random
from statistics import NormalDist, fmean

import pytest
import sacrebleu
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from rouge_score.rouge_scorer import RougeScorer
from seqeval.metrics import f1_score
from sklearn.metrics import mean_pinball_loss

from leaderboard.domain.scoring import scorer, uploads
from leaderboard.domain.workflows.verification import verify
from leaderboard.tables import exact_csv
from tests.domain.test_real_courses import created
from tests.support.ending import read_csv, reveal

WORDS = ["the", "Andrew", "Carnegie", "founded", "it", "in", "1900,", "near", "Schenley", "Park."]


class Assignment:
    """Even rows are public. Ann is the student with a model."""

    def __init__(self, folder, client_of, truth, options, *, is_all_public=False):
        self.truth, self.ids = truth, [f"q{row}" for row in range(len(truth))]
        usages = ["Public", "Public" if is_all_public else "Private"] * (len(truth) // 2)
        rows = zip(self.ids, truth, usages, strict=True)
        (folder / "solution.csv").write_bytes(exact_csv(["id", "answer", "Usage"], rows))
        self.course = created("task", folder / "solution.csv", "--metric", *options.split())
        self.ann = self.course.enroll("ann")
        self.client = client_of(self.ann)

    def post(self, name, content):
        file = SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())
        return self.client.post(self.course.api("submissions/"), {"file": file})

    def climbs(self, name, content):
        sent = self.post(name, content)
        assert sent.status_code == 202, sent.json()
        scorer.score_queued(self.course.entrant(self.ann).pk)
        return self.client.get(f"/api/v1/submissions/{sent.json()['id']}/").json()["climbed"]

    def refusal(self, name, content):
        """It costs nothing."""
        used, sent = self.course.quota(self.ann).used, self.post(name, content)
        assert (sent.status_code, self.course.quota(self.ann).used) == (400, used)
        return sent.json()["problems"][0]

    def exported_score(self, column="private_score"):
        reveal(self.course)
        assert verify(self.course.competition).problems == []
        call_command("export", self.course.slug, stdout=(out := io.TextIOWrapper(io.BytesIO())))
        (row,) = read_csv(out.buffer.getvalue())
        return pytest.approx(float(row[column]), abs=1e-6)


@pytest.fixture
def assign(organizer, tmp_path, api_of):
    return lambda *arguments, **options: Assignment(tmp_path, api_of, *arguments, **options)


def drawn(words, rows, least, most):
    rng = random.Random(0)
    return [rng.choices(words, k=rng.randint(least, most)) for _ in range(rows)]


def spoiled(rows, words, share):
    rng = random.Random(1)
    return [[rng.choice(words) if rng.random() < share else word for word in row] for row in rows]


def test_questions_are_answered_in_json_and_scored_by_rouge_l(assign):
    rows = drawn(WORDS, 200, 1, 9)
    task = assign([*map(" ".join, rows)], "rouge_l --period total")
    weak, strong = ([*map(" ".join, spoiled(rows, WORDS, share))] for share in (0.6, 0.2))
    for answers in weak, strong:
        assert task.climbs("answers.json", json.dumps(dict(zip(task.ids, answers, strict=True))))
    assert task.course.quota(task.ann).resets_at is None
    scores = map(RougeScorer(["rougeL"]).score, task.truth[1::2], strong[1::2])
    assert task.exported_score() == fmean(each["rougeL"].fmeasure for each in scores)


def test_twenty_questions_are_enough(assign):
    task = assign([f"answer, number {row}" for row in range(20)], "exact_match", is_all_public=True)

    def file(right):
        answers = [*task.truth[:right], *["I do not know"] * (20 - right)]
        pairs = zip(task.ids, answers, strict=True)
        return json.dumps([{"task_id": key, "submitted_answer": answer} for key, answer in pairs])

    assert [task.climbs("answers.json", file(right)) for right in (6, 5, 13)] == [True, False, True]
    assert task.exported_score("public_score") == 13 / 20


def test_chinese_translations_come_a_line_for_each_row_and_are_scored_by_bleu(assign):
    characters = "我们今天去学校看书写字吃饭喝茶，。"
    rows = drawn(characters, 120, 6, 20)
    task = assign([*map("".join, rows)], "bleu --tokenize zh --by-line")
    lines = [*map("".join, spoiled(rows, characters, 0.2))]
    assert "119" in task.refusal("prediction.txt", "\n".join(lines[1:]))["message"]
    assert task.climbs("prediction.txt", "\n".join(lines) + "\n")
    assert (
        task.exported_score() == sacrebleu.corpus_bleu(lines[1::2], [task.truth[1::2]], tokenize="zh").score
    )


@pytest.mark.filterwarnings("ignore:.*seems not to be NE tag")
def test_slots_are_tagged_with_underscores_and_scored_by_span_f1(assign):
    tags = ["O", "O", "O", "B_movie", "I_movie", "B_release_year", "B_director", "I_director"]
    rows = drawn(tags, 200, 2, 12)
    task, guesses = assign([*map(" ".join, rows)], "span_f1"), spoiled(rows, tags, 0.15)

    def file(tagged):
        return exact_csv(["ID", "IOB Slot tags"], zip(task.ids, map(" ".join, tagged), strict=True))

    assert task.refusal("tags.csv", file([["O"], ["O", "<pad>"], *guesses[2:]]))["line"] == 3
    assert not task.climbs("tags.csv", file(spoiled(rows, ["O"], 1)))
    assert task.climbs("tags.csv", file(guesses))
    assert task.exported_score() == f1_score(rows[1::2], guesses[1::2])


def test_a_row_with_more_tags_than_words_is_pointed_out_on_the_practice_rows(organizer, tmp_path):
    rows = [(row, "O B_movie", "Practice" if row < 4 else "Public") for row in range(40)]
    (tmp_path / "solution.csv").write_bytes(exact_csv(["id", "tags", "Usage"], rows))
    course = created("slots", tmp_path / "solution.csv", "--metric", "span_f1")
    ann = course.enroll("ann")

    def warnings(*longer):
        file = exact_csv(["id", "tags"], ((row, f"O B_{row}" + " O" * (row in longer)) for row in range(40)))
        return uploads.check(course.competition, ann, file).predictions.warnings

    assert not warnings(20)  # a public row's length is sealed
    assert warnings(1, 20)[0].startswith("In 1 of the 4 practice rows")


def test_a_forecast_has_five_quantiles(assign):
    levels, rng = (0.025, 0.25, 0.5, 0.75, 0.975), random.Random(0)
    means = [rng.uniform(40, 70) for _ in range(200)]
    options = "pinball " + " ".join(f"--quantile {level}" for level in levels)
    task = assign([round(rng.gauss(mean, 2), 2) for mean in means], options)
    columns = [[NormalDist(mean, 2).inv_cdf(level) for mean in means] for level in levels]

    one_number = exact_csv(["id", "answer"], zip(task.ids, means, strict=True))
    assert "q0.025" in task.refusal("forecast.csv", one_number)["message"]
    header = ["id", *(f"q{level}" for level in levels)]
    assert task.climbs("forecast.csv", exact_csv(header, zip(task.ids, *columns, strict=True)))
    assert task.exported_score() == fmean(
        mean_pinball_loss(task.truth[1::2], column[1::2], alpha=level)
        for level, column in zip(levels, columns, strict=True)
    )
