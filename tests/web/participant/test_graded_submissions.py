from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from leaderboard.domain.grading.step2_rank import closing
from leaderboard.domain.oversight import adjustments
from leaderboard.domain.people import team_invitations
from leaderboard.domain.scoring import scorer
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.models import Submission
from tests.support.course import Course, team_up
from tests.support.ending import end, final_entry, final_ids, only_public, queries, reveal, text
from tests.support.forms import form
from tests.support.sheets import LABELS, predictions, table


@pytest.fixture
def browser(browser_of, student):
    return browser_of(student)


def send(browser, course, data, intent, name="model.csv"):
    sent = {"file": SimpleUploadedFile(name, data), "intent": intent}
    return browser.post(course.url("submit/"), sent, follow=True)


def test_a_result_tells_the_rule_and_offers_a_swap_once_picks_fill_every_place(course, student, browser):
    course.set(limit=5)
    best, middle, worst = (course.submit(student, wrong).pk for wrong in (100, 101, 102))
    assert "At the end we grade your best 2 submissions" in text(
        browser.get(course.url(f"submissions/{best}/"))
    )
    for pk in (middle, worst):
        page = browser.post(course.url("finals/swap/"), {"swap": pk}, follow=True)
    assert "so we choose no other for you" in text(page)

    page = browser.get(course.url(f"submissions/{best}/"))
    assert "This submission will not be graded" in text(page)
    assert f'value="{best}:{middle}"' in page.text
    browser.post(course.url("finals/swap/"), {"swap": f"{best}:{middle}"})
    assert final_ids(course, student) == [best, worst]
    assert "It replaced submission.csv" in text(browser.get(course.url(f"submissions/{best}/")))
    browser.post(course.url("finals/reset/"))
    assert final_ids(course, student) == [best, middle]


@pytest.mark.parametrize("swap", ["", "x", "1:2:3", "9" * 30, "999"])
def test_a_swap_that_names_no_own_upload_changes_nothing(course, student, browser, swap):
    own = course.submit(student, 100)
    page = browser.post(course.url("finals/swap/"), {"swap": swap}, follow=True)
    assert [message.level_tag for message in page.context["messages"]] == ["error"]
    assert final_ids(course, student) == [own.pk]


def test_a_final_entry_stays_one_when_a_slip_is_confirmed(course, student, browser):
    constant = table("id,target", ((row + 1, 0) for row in range(len(LABELS))))
    assert 'value="final_anyway"' in send(browser, course, constant, "final").text
    page = text(send(browser, course, constant, "final_anyway"))
    assert "Submitted for grading only" in page
    assert "This submission will be graded." in page
    assert course.quota(student).used == 0


def test_the_grace_period_offers_only_a_late_final_entry(course, browser):
    course.set(grace_hours=1)
    with end(course):
        page = browser.get(course.url("submit/")).text
        assert ('value="submit"' in page, 'value="final"' in page) == (False, True)
        assert "will be graded, and is marked as late" in text(
            send(browser, course, predictions(100), "final")
        )
    with end(course, timedelta(hours=2)):
        assert 'value="final"' not in browser.get(course.url("submit/")).text


def test_with_no_private_rows_there_is_nothing_to_pick_and_stays_count(organizer, browser_of):
    course = Course("public", files=SolutionFiles(only_public()))
    student = course.enroll("student")
    sent, browser = course.submit(student, 100), browser_of(student)
    assert "The last scores on the leaderboard are the final results" in text(browser.get(course.url()))
    assert "Pick for grading" not in text(browser.get(course.url("submissions/")))
    assert "we grade" not in text(browser.get(course.url(f"submissions/{sent.pk}/")))
    assert 'value="final"' not in browser.get(course.url("submit/")).text


def test_standings_and_exact_scores_appear_at_the_reveal_and_not_before(
    course, student, classmate, browser, client
):
    course.set(board_is_public=True)
    course.submit(student, predictions(203, 107))
    course.submit(classmate, predictions(100, 305))
    with end(course):
        assert browser.get(course.url("results/")).status_code == 403
        assert "0.893" not in browser.get(course.url("submissions/")).text
        closing.reveal(course.competition, by=None)
    own = text(browser.get(course.url("submissions/")))
    assert "Exact public score: 0.79700. Private score: 0.89300" in own
    assert "1st of 2" in own
    public = text(client.get(course.url("results/")))
    assert f"1 +1 {course.entrant(student).name} 0.800 0.89300" in public
    assert f"2 −1 {course.entrant(classmate).name} 0.904 0.69500" in public
    assert "Student" not in public


def test_an_upload_after_the_reveal_shows_its_exact_scores(course, student, browser):
    course.set(scores_after_reveal=True)
    reveal(course)
    send(browser, course, predictions(50, 60), "submit")
    sent = Submission.objects.get()
    scorer.score_queued(sent.entrant_id)
    page = text(browser.get(course.url(f"submissions/{sent.pk}/status/")))
    assert "Scored, not ranked" in page
    assert "Exact public score: 0.95000. Private score: 0.94000" in page


def test_the_finals_page_has_a_fixed_number_of_queries(course, student, browser):
    course.set(limit=9)
    counts = []
    for batch in (range(100, 103), range(103, 108)):
        for wrong in batch:
            course.submit(student, wrong)
        counts.append(queries(lambda: browser.get(course.url("submissions/"))))
    assert counts[0] == counts[1]


def test_after_the_reveal_the_pages_say_which_file_counted(course, student, browser, organizer, browser_of):
    scored = course.submit(student, predictions(100, 300))
    entry = final_entry(course, student, 200, 50)
    reveal(course)
    counted, other = (text(browser.get(course.url(f"submissions/{each.pk}/"))) for each in (entry, scored))
    assert "This submission counted" in counted
    assert "You will see its score" not in counted
    assert "another of yours counted" in other
    page = text(browser.get(course.url("submissions/")))
    assert "Submitted for grading Counted" in page
    assert "One of your best on the public rows" in page
    staff = text(browser_of(organizer).get(course.url(f"manage/entrants/{entry.entrant_id}/")))
    assert f"Final rank1st with a score of 0.95000 Submission that counted#{entry.pk}" in staff
    assert "Improved to 0.904 Graded" in staff


def test_a_final_entry_asks_which_pick_it_replaces(course, student, browser):
    first, second = (course.submit(student, wrong).pk for wrong in (100, 101))
    for pk in (first, second):
        browser.post(course.url("finals/swap/"), {"swap": pk})
    asked = send(browser, course, predictions(50), "final")
    assert (
        asked.status_code,
        f"Replace submission.csv (#{first}, score improved to 0.904)" in text(asked),
    ) == (
        409,
        True,
    )
    browser.post(
        course.url("submit/"),
        {"file": SimpleUploadedFile('my "best".csv', predictions(50)), "replace": first},
    )
    assert final_ids(course, student)[1:] == [second]


def test_an_extension_and_an_invitation_show_where_the_student_looks(
    course, student, classmate, browser, api_of
):
    course.set(deadline=datetime(2099, 1, 5, tzinfo=UTC), max_team_size=2)
    adjustments.extend(course.entrant(student), datetime(2099, 1, 8, tzinfo=UTC), by=None)
    team_invitations.invite(course.competition, classmate, course.entrant(student).name)
    assert "Your deadline: Thu 8 Jan 2099" in text(browser.get("/"))
    assert f"{course.entrant(classmate).name} invites you" in text(browser.get(course.url()))
    answers = [api_of(user).get(course.api()).json() for user in (student, classmate)]
    assert [each["your_deadline"][:10] for each in answers] == ["2099-01-08", "2099-01-05"]


def test_the_chart_of_a_merged_team_ends_where_the_board_does(course, student, classmate, browser):
    course.set(max_team_size=2)
    course.submit(student, 100)
    course.submit(classmate, 300)
    team_up(course, student, classmate)
    assert "to 0.904. The table" in browser.get(course.url("submissions/")).text


def test_a_quote_in_a_files_name_comes_back_as_a_quote(course, student, browser):
    send(browser, course, predictions(100), "submit", name="my %22best%22.csv")  # as a browser sends it
    assert course.competition.submissions.get().file_name == 'my "best".csv'


def test_leaving_in_the_last_week_asks_first_and_promises_no_slot(course, student, classmate, browser):
    course.set(max_team_size=2, deadline=timezone.now() + timedelta(hours=1))
    team_up(course, student, classmate)
    asked = form(browser, course.url("team/"), "Leave the team").send()
    assert "You will get no more submissions before your deadline" in text(asked)
    assert course.entrant(student) == course.entrant(classmate)


def test_leaving_under_a_limit_in_total_says_that_no_slot_will_come(course, student, classmate, browser):
    course.set(max_team_size=2, period="total")
    team_up(course, student, classmate)
    asked = form(browser, course.url("team/"), "Leave the team").send()
    assert "You will get no more submissions in this competition" in text(asked)
