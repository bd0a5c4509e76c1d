"""Whose account a launch opens, and which place or role it gives."""

from dataclasses import replace

import pytest
from django.apps import apps
from django.core import mail
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from leaderboard import tasks
from leaderboard.domain.core.mail import is_real_address
from leaderboard.domain.core.permissions import CourseViewer
from leaderboard.domain.grading import published_grades
from leaderboard.domain.lms import class_lists, lti_messages
from leaderboard.domain.people import enrollment, invitation_emails, roster, roster_import
from leaderboard.domain.workflows import erasure, personal_data
from leaderboard.models import Course, LmsCourse, LmsIdentity, LmsMember, User
from tests.support import ending
from tests.support.course import account
from tests.support.forms import agree, form
from tests.support.launching import TEACHER, connect, launch, pick, press, publish, user_of
from tests.support.lms import ASSISTANT, CLAIM, INSTRUCTOR, LEARNER, ROLE, Person
from tests.support.pages import browser_of, text
from tests.support.routes import routes, undone
from tests.support.signing_in import give_mail
from tests.support.terms import Term

ANN = Person("s1", "Ann Sample", "ann@example.edu", "900101")
LIST = (
    "First name,Surname,ID number,Email address\nAnn,Sample,900101,ann@example.edu\nBo,Sample,,bo@example.edu"
)
WAITS = "Your instructor has to confirm who you are"


def take(term, listing=LIST):
    plan = roster_import.compare(term.course, listing.encode())
    roster_import.plan_import(plan, drop=False, by=term.by).apply()


def role(term, user):
    return CourseViewer(term.course, user).role.value


def lms_page(term):
    return browser_of(term.by).get(term.url("lms/"))


@pytest.mark.parametrize(
    ("roles", "ours"),
    [
        (INSTRUCTOR, "organizer"),
        (["Instructor"], "organizer"),
        (ASSISTANT, "assistant"),
        ([f"{ROLE}/instructor#TeachingAssistant", *INSTRUCTOR], "assistant"),
        (["Learner"], "student"),
        ([*LEARNER, "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], "student"),
        ([*LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"], "none"),
        (["http://purl.imsglobal.org/vocab/lis/v2/institution/person#Administrator"], "none"),
        ([f"{ROLE}#Mentor", f"{ROLE}#ContentDeveloper"], "none"),
    ],
)
def test_only_roles_in_the_course_count(roles, ours):
    assert lti_messages.parse_role(roles) == ours


def test_an_instructors_first_launch_creates_the_course(lms):
    assert "has to open this link first" in text(launch(lms, ANN))
    page = press(press(launch(lms, TEACHER), "No, just continue"), "Create the course")
    course, teacher = Course.objects.get(), user_of(page)
    assert (course.title, page.wsgi_request.path) == ("Machine Learning", course.get_absolute_url())
    assert CourseViewer(course, teacher).is_organizer
    assert not teacher.can_organize
    assert page.client.get(f"/competitions/new/?course={course.slug}").status_code == 200
    assert page.client.get(f"{course.get_absolute_url()}copy/").status_code == 200
    assert page.client.get("/courses/new/").status_code == 403
    assert launch(lms, TEACHER).wsgi_request.path == course.get_absolute_url()


def test_an_instructor_with_an_account_connects_a_course_of_theirs(lms, organizer):
    term = Term(by=organizer, people=None)
    assert connect(lms, term).members_url == f"{lms.url}/c1/members"
    assert user_of(launch(lms, TEACHER)) == organizer


def test_an_address_opens_no_account(lms, term):
    owner = account("owner", is_owner=True)
    for person in (
        Person("s1", "Posing", owner.email),
        Person("t2", "Posing", owner.email, roles=INSTRUCTOR),
    ):
        user = user_of(launch(lms, person))
        assert user != owner
        assert not is_real_address(user.email)
    assert not owner.lms_identities.exists()
    assert role(term, owner) == "outsider"


def test_an_id_on_a_roster_opens_no_account_either(lms, term):
    owner = account("owner", is_owner=True)
    take(term, LIST.replace("ann@", "owner@"))
    user = user_of(launch(lms, replace(ANN, email=owner.email)))
    assert user != owner
    assert term.place("owner").user == user


def test_a_student_is_known_by_the_subject_whatever_else_changes(lms, term, cats):
    first = user_of(launch(lms, Person("s1")))
    assert user_of(launch(lms, Person("s1", "New Name", "new@example.edu"))) == first
    assert term.course.roster.get().user == first
    assert cats.submit(first, 100).status == "scored"


@pytest.mark.parametrize("name", ["Ann Sample", ""])
def test_a_stand_in_is_neither_shown_nor_mailed(lms, term, cats, settings, name):
    page = launch(lms, Person("s1", name))
    helper = user_of(launch(lms, Person("a1", name, roles=ASSISTANT)))
    place, staff_browser = term.course.roster.get(), browser_of(term.by)
    cats.submit(place.user, 0)
    seen = [page, page.client.get("/account/"), page.client.get(term.url("staff/")), lms_page(term)]
    tails = ("people/", f"people/{place.pk}/", "gradebook/", "teams/", "late-days/", "staff/", "record/", "")
    paths = [*map(term.url, tails), cats.url("manage/people/"), cats.url("manage/")]
    seen += [staff_browser.get(path) for path in paths]
    assert {each.status_code for each in seen[3:]} == {200}
    changing = staff_browser.get(term.url(f"staff/?change={helper.staff_roles.get().pk}"))
    seen += [changing, asked := press(changing, "Change the role", role="organizer"), agree(asked)]
    assert role(term, helper) == "organizer"
    assert [each.wsgi_request.path for each in seen if ".invalid" in text(each)] == []
    assert "The LMS sends no e-mail addresses" in text(lms_page(term))
    give_mail(settings)
    invitation_emails.queue_invitations(term.course, [place], "http://testserver", by=term.by)
    tasks.send_mail()
    page.client.post("/accounts/password/reset/", {"email": place.email})
    assert mail.outbox == []


def test_reminders_go_to_the_address_that_the_lms_states_now(lms, term, settings):
    give_mail(settings)
    term.add("birds", deadline=timezone.now() + timezone.timedelta(hours=5))
    lms.people = [ANN, Person("s2", "Never Came", "bo@example.edu"), Person("s3", "No Address")]
    lms.people.append(quiet := Person("s4", "Quiet", "quiet@example.edu"))
    class_lists.read_due()
    launch(lms, replace(ANN, email="moved@example.edu"))
    choices = launch(lms, quiet).client.get(reverse("reminders"))
    assert "Send to quiet@example.edu" in text(choices)
    choices.client.post(reverse("reminders"), {})
    tasks.remind()
    tasks.send_mail()
    assert sorted(each.to[0] for each in mail.outbox) == ["bo@example.edu", "moved@example.edu"]
    assert "open the link in your course" in text(Client().get("/competitions/birds/", follow=True))


def test_an_id_gives_the_imported_place_with_its_team_and_extension(lms, term):
    take(term)
    term.move(ann="Red", bo="Red")
    cats = term.add("cats")
    ending.extend(cats, term.user("ann"), timezone.timedelta(days=1))
    ann = user_of(launch(lms, replace(ANN, email="other@example.edu")))
    assert (term.place("ann").user, term.course.roster.count()) == (ann, 2)
    assert cats.entrant(ann) == cats.entrant(term.user("bo"))
    assert cats.competition.participations.exclude(extended_until=None).get().student.user == ann
    assert sorted(ending.exported(cats)) == ["ann", "bo"]


def test_canvass_own_id_gives_the_place_from_its_gradebook(lms, term):
    take(term, 'Student,ID,SIS User ID,SIS Login ID,Section\n"Sample, Ann",77,,ann@example.edu,A')
    unknown = {f"{CLAIM}custom": {"canvas_user_id": "$Canvas.user.id"}}
    assert WAITS in text(launch(lms, Person("s9", "Ann Sample", number="77"), claims=unknown))
    assert user_of(launch(lms, Person("s1"), claims={f"{CLAIM}custom": {"canvas_user_id": 77}})) == term.user(
        "ann"
    )


def test_a_first_launch_after_a_reveal_changes_no_result(lms, term):
    take(term)
    term.move(ann="Red", bo="Red")
    cats = term.add("cats")
    cats.submit(term.user("bo"), 0)
    publish(cats)
    before = published_grades.get_class_grades(cats.competition).by_student
    assert user_of(launch(lms, ANN)) == term.user("ann")
    assert (
        published_grades.get_class_grades(cats.competition).by_student == before == dict.fromkeys(before, 10)
    )
    assert sorted(ending.exported(cats)) == ["ann", "bo"]


@pytest.mark.parametrize(
    "person",
    [
        Person("s2", "B. S.", "bo@example.edu"),
        Person("s2", "Sample, Bo"),
        Person("s2", "Someone Else", number="900101"),
        Person("s2", "Bo Sample", "bo@example.edu", "900101"),
    ],
)
def test_a_likeness_waits_for_staff(lms, term, person):
    take(term)
    page = launch(lms, person)
    assert (WAITS in text(page), user_of(page), term.course.roster.count()) == (True, None, 2)
    assert user_of(page.client.post(page.wsgi_request.path, {"go_on": "", "join": ""})) is None
    choice = f"member-{LmsMember.objects.get(subject='s2').pk}"
    with undone():
        press(lms_page(term), "Confirm these", **{choice: "new"})
        assert user_of(launch(lms, person)) == term.course.roster.latest("pk").user
        assert term.course.roster.count() == 3
    press(lms_page(term), "Confirm these", **{choice: term.place("bo").pk})
    assert user_of(launch(lms, person)) == term.user("bo")


def test_many_who_wait_are_listed_and_confirmed_in_as_few_queries_as_two(lms, term):
    def count_queries(size):
        addresses = [f"waits{n}@example.edu" for n in range(size)]
        lms.people = [Person(each, email=each) for each in addresses]
        with undone():
            take(term, "\n".join(["Email", *addresses]))
            class_lists.read_class_list(LmsCourse.objects.get(), by=term.by)
            with CaptureQueriesContext(connection) as made:
                press(lms_page(term), "Confirm these")
            assert (
                sorted(LmsMember.objects.filter(is_listed=True).values_list("student__email", flat=True))
                == addresses
            )
        return len(made)

    assert count_queries(2) >= count_queries(8)


def test_two_cannot_be_confirmed_as_one_student(lms, term):
    take(term)
    for subject in ("s2", "s3"):
        launch(lms, Person(subject, "Sample, Bo"))
    both = LmsMember.objects.filter(subject__in=["s2", "s3"])
    page = press(
        lms_page(term), "Confirm these", **{f"member-{each.pk}": term.place("bo").pk for each in both}
    )
    assert "is matched to someone else" in text(page)
    assert [each.student for each in both.all()] == [None, None]


def test_someone_who_uses_an_account_here_joins_it_by_signing_in(lms, term, cats, outsider):
    take(term)
    own = term.user("ann")
    browser = browser_of(own)
    assert WAITS in text(launch(lms, Person("s7", "Ann Sample", number=ANN.number)))
    assert "Do you have an account here?" in text(launch(lms, ANN))
    foreign = launch(lms, ANN, browser_of(outsider))
    foreign.client.post(foreign.wsgi_request.path, {"join": ""})
    assert not outsider.lms_identities.exists()
    press(launch(lms, ANN, browser), "Use this account")
    assert user_of(launch(lms, ANN)) == own == term.user("ann")
    agree(form(browser, "/account/", "Stop signing in from there").send())
    assert user_of(launch(lms, ANN)) is None


def test_on_staffs_word_they_go_on_without_it_and_keep_what_they_have_spent(lms, term, cats):
    take(term)
    old = term.user("ann")
    browser_of(old)
    cats.submit(old, 100)
    launch(lms, replace(ANN, number=""))
    press(lms_page(term), "Confirm these")
    new = user_of(press(launch(lms, ANN), "No, just continue"))
    assert old != new == term.user("ann")
    assert (cats.quota(new).used, len(cats.board()), role(term, old)) == (1, 1, "outsider")


@pytest.mark.parametrize("has_worked", [False, True])
def test_staff_undo_a_wrong_match(lms, term, cats, has_worked):
    take(term)
    posing = Person("s7", "Ann Sample", number="900101")
    poser = user_of(launch(lms, posing))
    if has_worked:
        cats.submit(poser, 100)
    assert WAITS in text(launch(lms, ANN))
    agree(press(lms_page(term), "Not the same person"))
    assert user_of(launch(lms, posing)) == (poser if has_worked else None)
    ann = user_of(launch(lms, ANN))
    assert poser != ann == term.user("ann")
    assert cats.quota(ann).used == 0


def test_a_dropped_student_stays_out(lms, term):
    launch(lms, ANN)
    roster.drop(term.place("ann"), by=term.by)
    page = launch(lms, ANN)
    assert ("no longer on this course's roster" in text(page), user_of(page)) == (True, None)


@pytest.mark.parametrize("where", ["course", "platform", "deployment"])
def test_an_instructor_elsewhere_gains_nothing_here(lms, other_lms, term, cats, where):
    """On another platform they even have the same subject, address and course id as ours."""
    link = pick(lms, "cats")
    launch(lms, ANN)
    there, rival, options = lms, Person("t9", "Rival", roles=INSTRUCTOR), {"context": "c2"}
    if where == "platform":
        there, rival, options = other_lms, TEACHER, {}
    elif where == "deployment":
        lms.platform.deployments, lms.deployment, options = "1 2", "2", {}
        lms.platform.save()
    setup = press(launch(there, rival, **options), "No, just continue")
    assert setup.client.post(setup.wsgi_request.path, {"course": term.pk}).status_code == 404
    press(setup, "Create the course")
    page = launch(there, rival, link=link | {"column": f"{there.url}/c2/columns/9"}, **options)
    theirs = LmsCourse.objects.exclude(course=term.pk).get()
    assert page.wsgi_request.path == theirs.course.get_absolute_url()
    assert role(term, user_of(page)) == "outsider"
    picker = launch(there, rival, picking=True, **options)
    assert "no competition yet" in text(picker)
    forced = picker.client.post(
        "/lti/pick/", {"ticket": picker.context["launch"].ticket, "add": "", "competition": "cats"}
    )
    assert "JWT" not in forced.text
    ids = {cats.pk, term.connection.columns.get().pk, term.place("ann").lms_member.pk}
    for route in routes():
        if route.name.startswith("course:lms"):
            for path in route.paths(ids, course=["term"]):
                assert 403 in {page.client.get(path).status_code, page.client.post(path).status_code}, path
            for path in route.paths(ids, course=[theirs.course.slug]) if "<int:" in route.pattern else []:
                assert page.client.post(path).status_code == 404, path
    assert not theirs.columns.exists()


def test_a_student_cannot_connect_or_pick(lms, term, cats):
    assert "Only an instructor" in text(launch(lms, ANN, picking=True))
    page = launch(lms, ANN)
    ticket = page.redirect_chain[0][0].split("/")[-2]
    assert page.client.get(f"/lti/connect/{ticket}/").status_code == 403
    assert "did not ask" in text(
        page.client.post("/lti/pick/", {"ticket": ticket, "add": "", "competition": "cats"})
    )


def test_a_connected_course_cannot_be_picked_again_until_it_is_disconnected(lms, term):
    other = Term("other", by=term.by, people=None)
    assert list(launch(lms, TEACHER, context="c2").context["own"]) == [other.course]
    agree(press(lms_page(term), "Disconnect from Moodle"))
    assert len(launch(lms, TEACHER, context="c2").context["own"]) == 2


def test_erasure_forgets_the_identity_and_coming_back_gives_no_fresh_quota(lms, term, cats):
    old = user_of(launch(lms, ANN))
    cats.submit(old, 100)
    said = personal_data.export_personal_data(old)
    assert (said["lms_identities"][0]["subject"], said["lms_courses"][0]["email"]) == ("s1", ANN.email)
    erasure.erase_account(old)
    assert not LmsIdentity.objects.filter(subject="s1").exists()
    assert not LmsMember.objects.filter(subject="s1").exists()
    new = user_of(launch(lms, ANN))
    assert (new != old, cats.quota(new).used) == (True, 1)


def test_an_account_that_goes_to_its_addresss_owner_no_longer_opens_from_the_lms(lms):
    squatter = User.objects.create(email="victim@example.edu")
    press(launch(lms, TEACHER, browser_of(squatter)), "Use this account")
    assert squatter.lms_identities.exists()
    enrollment.confirm_address(squatter.email)
    assert user_of(press(launch(lms, TEACHER), "No, just continue")) != squatter


def test_erasure_leaves_no_name_address_or_id_in_any_table(lms, term, cats):
    person = Person("s-7731", "Zephyrine Quill", "zq@example.edu", number="00441188")
    other = Person("S-7731", "Other Sample", "other@example.edu")
    launch(lms, other)
    user = user_of(launch(lms, person))
    cats.submit(user, 100, file_name="zephyrine.csv", message="Zephyrine's first")

    def tables_with(*texts):
        dumps = {model: repr(list(model._base_manager.values_list())).lower() for model in apps.get_models()}
        return {model.__name__ for model, dump in dumps.items() if any(text in dump for text in texts)}

    own = ("zephyrine", "zq@example.edu", "00441188")
    assert "LmsLaunch" in tables_with(*own)
    erasure.erase_account(user)
    assert tables_with(*own) == set()
    assert "LmsLaunch" in tables_with("other sample")


@pytest.mark.parametrize("comes_back_by", ["launch", "class list"])
def test_someone_who_erased_their_account_gets_their_one_row_back(lms, term, cats, comes_back_by):
    cats.submit(old := user_of(launch(lms, ANN)), 100)
    row, lms.people = term.place("ann"), [ANN]
    erasure.erase_account(old)
    if comes_back_by == "class list":
        class_lists.read_due()
        assert not term.course.roster.exists()
        assert not LmsMember.objects.filter(subject=ANN.id).exists()
        press(lms_page(term), "Read the class list now")
        assert term.course.roster.get().lms_member.subject == ANN.id
    assert user_of(launch(lms, ANN)) == term.user("ann")
    assert term.course.students.get() == term.place("ann") == row
