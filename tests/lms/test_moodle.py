"""Where Moodle's source departs from what the test LMS does by itself."""

from dataclasses import replace

from leaderboard.domain.lms import class_lists
from leaderboard.models import StaffRole
from tests.lms.test_people import ANN, role
from tests.support.launching import TEACHER, launch, user_of
from tests.support.lms import CLAIM, INSTRUCTOR, LEARNER, Person
from tests.support.pages import text

MOODLE = {f"{CLAIM}tool_platform": {"product_family_code": "moodle"}}
HELPER = Person("h1", "Hal Sample", "hal@example.edu", roles=INSTRUCTOR)
NON_EDITING = replace(HELPER, roles=LEARNER)  # as the class list has them


def arrives_as(lms, term, person=HELPER):
    return role(term, user_of(launch(lms, person, claims=MOODLE)))


def test_a_non_editing_teacher_is_an_assistant_until_they_may_edit(lms, term):
    lms.people, lms.page_size = [ANN, TEACHER, NON_EDITING], 2
    assert arrives_as(lms, term) == "assistant"
    class_lists.read(term.connection)
    assert list(class_lists.compare(term.connection).addresses.values()) == [ANN.email]
    assert arrives_as(lms, term) == "assistant"
    lms.people = [HELPER]
    assert arrives_as(lms, term) == "organizer"
    lms.asked.clear()
    assert (arrives_as(lms, term), lms.asked) == ("organizer", [])


def test_the_place_that_a_class_list_gave_a_teacher_is_dropped_by_the_next(lms, term):
    lms.people = [ANN, NON_EDITING]
    class_lists.read(term.connection)
    sync = class_lists.compare(term.connection)
    class_lists.plan_import(sync, drop=False, by=None).apply()
    assert arrives_as(lms, term) == "assistant"
    class_lists.read(term.connection)
    assert [place.email for place in class_lists.compare(term.connection).compared.missing] == [HELPER.email]


def test_a_manager_who_is_on_no_class_list_is_an_organizer(lms, term):
    lms.people = [ANN]
    assert arrives_as(lms, term) == "organizer"


def test_a_class_list_that_fails_makes_no_organizer_but_lets_a_course_be_set_up(lms, term):
    lms.interfere = lambda request: ("", 400) if request.path == "/token" else None
    assert arrives_as(lms, term) == "assistant"
    assert "Do you have an account here?" in text(
        launch(lms, replace(HELPER, id="h2"), claims=MOODLE, context="c2")
    )
    launch(lms, HELPER, claims=MOODLE, picking=True)  # which takes the right to edit
    assert arrives_as(lms, term) == "organizer"


def test_a_non_editing_teacher_cannot_connect_a_course(lms):
    lms.people = [NON_EDITING]
    assert "has to open this link first" in text(launch(lms, HELPER, claims=MOODLE))
    assert not StaffRole.objects.exists()


def test_its_existing_window_is_no_frame(lms, term):
    def shown(target):
        return launch(lms, ANN, claims=MOODLE | {f"{CLAIM}launch_presentation": {"document_target": target}})

    assert "opens in a new window" in text(shown("iframe"))
    assert user_of(shown("frame")).name == ANN.name
