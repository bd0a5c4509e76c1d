"""Reading the LMS's class list, and what it does to the roster."""

import flask
import pytest

from tests.lms.test_people import ANN, lms_page, role, take
from tests.support.forms import agree
from tests.support.launching import TEACHER, launch, press, user_of
from tests.support.lms import ASSISTANT, Person
from tests.support.pages import text


@pytest.fixture
def seven(lms, term):
    """In three pages, with the staff."""
    students = [Person(f"s{n}", f"Student {n}", f"s{n}@example.edu", f"80000{n}") for n in range(7)]
    lms.people, lms.page_size = [TEACHER, Person("a1", "Al", roles=ASSISTANT), *students], 3
    press(read(term), "Import")
    return students


def read(term):
    return press(lms_page(term), "Read the class list")


def current(term):
    return sorted(term.course.roster.current().values_list("name", flat=True))


def test_every_page_is_read_and_nothing_changes_before_the_preview_is_confirmed(lms, term, seven):
    assert current(term) == [each.name for each in seven]
    assert lms.asked.count("GET /c1/members") == 3
    assert term.place("s3").identifiers == {"ID number": "800003"}
    lms.people.remove(seven[0])
    seven[1].status = "Inactive"
    lms.people.append(Person("s9", "Student 9"))
    preview = read(term)
    assert len(current(term)) == 7
    assert ".invalid" not in text(preview)
    press(preview, "Import, and drop 2")
    assert current(term) == [f"Student {n}" for n in (2, 3, 4, 5, 6, 9)]
    assert "nothing to import" in text(read(term))
    for person in (seven[2], lms.people[-1]):
        assert user_of(launch(lms, person)) == term.course.roster.get(name=person.name).user
    seven[1].status = "Active"
    press(read(term), "Import")
    assert len(current(term)) == 7


def test_a_changed_or_shared_address_changes_no_place(lms, term, seven):
    seven[0].email = seven[1].email
    lms.people += [Person("s8", "Twin", "twin@example.edu"), Person("s9", "Other", "twin@example.edu")]
    press(read(term), "Import")
    places = dict(term.connection.members.exclude(student=None).values_list("subject", "student__email"))
    assert (places["s0"], len(set(places.values()))) == ("s0@example.edu", 9)


def test_a_list_meets_an_imported_roster_by_ids_and_leaves_the_rest_to_staff(lms, term):
    take(term)
    lms.people = [ANN, Person("s2", "Bo Sample", "bo@example.edu"), Person("s3", "Cy", "cy@example.edu")]
    preview = read(term)
    plan = preview.context["compared"]
    assert ([each.email for each in plan.new_entries], plan.missing) == (["cy@example.edu"], [])
    assert "1 student may be on the roster already" in text(preview)
    press(press(preview, "Import"), "Confirm these")
    places = dict(term.connection.members.exclude(student=None).values_list("subject", "student__email"))
    assert places == {"s1": "ann@example.edu", "s2": "bo@example.edu", "s3": "cy@example.edu"}


def test_someone_who_came_in_after_the_list_was_read_is_not_dropped(lms, term, seven):
    lms.people.remove(seven[0])
    preview = read(term)
    launch(lms, Person("s9", "Late"))
    press(preview, "Import, and drop 1")
    assert "Late" in current(term)


def second_page(answer):
    return lambda lms, stranger: (
        lambda request: answer(lms, stranger) if request.args.get("page") == "2" else None
    )


@pytest.mark.parametrize(
    ("interference", "said"),
    [
        (second_page(lambda *_: ("", 500)), "code 500"),
        (second_page(lambda *_: "<html>Sign in</html>"), "could not be read"),
        (second_page(lambda *_: ""), "could not be read"),
        (second_page(lambda *_: {"id": "x"}), "could not be read"),
        (second_page(lambda *_: {"members": [{"roles": ["Learner"]}]}), "could not be read"),
        (
            second_page(
                lambda *_: flask.Response(iter([b'{"members": []}']), headers={"Content-Length": 99})
            ),
            "reached",
        ),
        (second_page(lambda *_: {"context": {"id": "c2"}, "members": []}), "another course's"),
        (second_page(lambda *_: ({"members": []}, {"Link": '</c1/members>; rel="next"'})), "does not end"),
        (
            second_page(lambda _, other: ({"members": []}, {"Link": f'<{other.url}/>; rel="next"'})),
            "not among",
        ),
        (second_page(lambda _, other: {"members": [], "next": other.url}), "not among"),
        (second_page(lambda _, other: flask.redirect(other.url)), "not among"),
        (
            lambda *_: lambda request: {"members": []} if "members" in request.path else None,
            "listed no students",
        ),
        (lambda _, other: lambda request: flask.redirect(other.url, 307), "redirect"),
    ],
)
def test_a_list_that_is_empty_or_breaks_off_changes_nothing(lms, term, stranger, interference, said):
    lms.people, lms.page_size = [Person("s0", "Zero"), ANN], 1
    launch(lms, ANN)
    lms.interfere = interference(lms, stranger)
    page = read(term)
    assert said in text(page)
    assert page.wsgi_request.path == term.url("lms/")
    assert list(term.connection.members.filter(is_listed=True).values_list("subject", flat=True)) == ["s1"]
    assert stranger.asked == []


def test_a_list_that_lacks_most_of_the_class_drops_nobody(lms, term, seven):
    lms.people = [*seven[:2], Person("s9", "New")]
    preview = read(term)
    assert "It may be incomplete" in text(preview)
    press(preview, "Import", drop="")
    assert len(current(term)) == 8


def test_a_launch_cannot_point_the_site_at_a_stranger(lms, term, stranger):
    claim = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
    launch(lms, TEACHER, claims={claim: {"context_memberships_url": stranger.url}})
    assert f"pointed to {stranger.url}" in text(read(term))
    assert stranger.asked == []


def test_a_learner_who_was_made_an_assistant_is_not_brought_back(lms, term):
    lms.people = [ANN, Person("s2", "Bo")]
    ann = user_of(launch(lms, ANN))
    agree(press(lms_page(term), "Make an assistant"))
    press(read(term), "Import")
    assert role(term, user_of(launch(lms, ANN))) == role(term, ann) == "assistant"
    assert current(term) == ["Bo"]


@pytest.mark.parametrize("has_double", [False, True])
def test_ids_match_without_an_import_unless_two_people_have_one(lms, term, has_double):
    take(term)
    lms.people = [ANN, *[Person("s2", "Ann Sample", number=ANN.number)] * has_double]
    read(term)
    assert term.connection.members.get(subject="s1").student == (None if has_double else term.place("ann"))
    assert len(lms_page(term).context["waiting"]) == 2 * has_double
