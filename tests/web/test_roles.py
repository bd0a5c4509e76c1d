"""Every role against every action, and every route against every role."""

import pytest
from django.core import serializers
from django.test import Client

from leaderboard.domain.core.permissions import Action, Viewer
from leaderboard.domain.oversight import adjustments, announcements
from leaderboard.domain.people import staff
from leaderboard.domain.setup import benchmarks, data_files
from leaderboard.models import Competition
from tests.support.course import account
from tests.support.routes import routes, undone
from tests.support.sheets import predictions
from tests.support.terms import Term

ROLES = ["visitor", "outsider", "rival", "owner", "dropped", "student", "assistant", "organizer"]
INSIDERS = {"student", "assistant", "organizer"}
ALLOWED = {
    Action.SEE_BOARD: INSIDERS,
    Action.JOIN: set(ROLES),  # to ask; the rule of access answers
    Action.SEE_OVERVIEW: INSIDERS,
    Action.TAKE_PART: INSIDERS,
    Action.COMPETE: INSIDERS,
    Action.ASSIST: {"assistant", "organizer"},
    Action.ORGANIZE: {"organizer"},
}

# What each route under a competition must ask for. One that is not listed must be for organizers only.
ROUTES = {
    Action.SEE_BOARD: "board board_rows explainer api:board api:benchmarks results api:results",
    Action.JOIN: "join",
    Action.SEE_OVERVIEW: "overview image api:competition",
    Action.TAKE_PART: """
        submissions submission submission_status submission_file edit_note api:quota
        team rename invite accept_offer withdraw_offer leave_team dismiss_team_notice
        notices reply_to_notice declare_account api:notices api:replies
        class_postmortem
        spend_late_days take_back_late_days api:late_days api:announcements
        points api:points
        swap_final reset_finals api:finals
        hand_in_file api:hand_in_file
    """,
    Action.COMPETE: """
        download starter_notebook submit api:submissions api:check api:files api:file
        hand_in api:hand_ins api:report api:final_entries
    """,
    Action.ASSIST: """
        dashboard people teams late_days entrant all_submissions staff_submission_file
        grant revoke_grant refund extend api:not_started
        marks mark unmark mark_sheet staff_report_file api:marks api:mark api:import_marks api:staff_report_file
        reproduction record_reproduction api:reproduction api:reproduction_run
    """,
}
# The same under a course.
COURSE_ROUTES = {
    Action.SEE_OVERVIEW: "course:front api:course_home",
    Action.ASSIST: """
        course:people course:teams api:roster course:late_days api:course_late_days course:gradebook api:gradebook
    """,
}
IN_A_COURSE = [route for route in routes() if "<slug:course>" in route.pattern]
IN_A_COMPETITION = [route for route in routes() if "<slug:slug>" in route.pattern]
TEXTS = {"name": ["sample_submission.csv"], "code": ["wrong"]}


def expected_action(route):
    listed = COURSE_ROUTES if route in IN_A_COURSE else ROUTES
    return next((action for action, names in listed.items() if route.name in names.split()), Action.ORGANIZE)


@pytest.fixture
def course(organizer):
    return Term(by=organizer, people={}).add("course", access="link")


@pytest.fixture
def cast(course, organizer, assistant, student, outsider):
    """The rival organizes another competition, and the owner owns the site."""
    rival, dropped = account("rival", can_organize=True), course.enroll("dropped")
    Term("theirs", by=rival, people={}).add("theirs")
    course.drop(dropped)
    people = [None, outsider, rival, account("owner", is_owner=True), dropped, student, assistant, organizer]
    return dict(zip(ROLES, people, strict=True))


def allowed(course, cast, action):
    return {role for role, user in cast.items() if Viewer(course.competition, user).can(action)}


def test_every_role_against_every_action(course, cast):
    assert {action: allowed(course, cast, action) for action in Action} == ALLOWED


@pytest.mark.parametrize(
    ("settings", "action", "roles"),
    [
        ({"is_draft": True}, Action.SEE_BOARD, {"assistant", "organizer"}),
        ({"is_draft": True}, Action.JOIN, {"assistant", "organizer"}),
        ({"is_draft": True}, Action.COMPETE, {"assistant", "organizer"}),
        ({"board_is_public": True}, Action.SEE_BOARD, set(ROLES)),
        ({"board_is_public": True}, Action.SEE_OVERVIEW, INSIDERS),
        ({"access": Competition.Access.OPEN}, Action.SEE_OVERVIEW, set(ROLES) - {"visitor"}),
        ({"access": Competition.Access.OPEN}, Action.SEE_BOARD, INSIDERS),
        ({"access": Competition.Access.OPEN, "board_is_public": True}, Action.SEE_OVERVIEW, set(ROLES)),
        ({"access": Competition.Access.DOMAIN, "email_domains": "ample.edu"}, Action.SEE_OVERVIEW, INSIDERS),
        ({"access": Competition.Access.OPEN}, Action.COMPETE, INSIDERS),
        ({"opens_at": "2999-01-01T00:00Z"}, Action.SEE_OVERVIEW, INSIDERS),
        ({"opens_at": "2999-01-01T00:00Z"}, Action.COMPETE, {"assistant", "organizer"}),
    ],
)
def test_settings_narrow_or_widen_an_action(course, cast, settings, action, roles):
    course.set(**settings)
    assert allowed(course, cast, action) == roles


def test_a_role_that_has_ended_allows_nothing_more(course, cast, organizer, assistant):
    staff.dismiss(assistant.staff_roles.get(), by=organizer)
    assert allowed(course, cast, Action.ASSIST) == allowed(course, cast, Action.ORGANIZE) == {"organizer"}


def test_every_route_asks_for_the_right_action():
    every = IN_A_COMPETITION + IN_A_COURSE
    assert {route.name: route.action for route in every} == {
        route.name: expected_action(route) for route in every
    }


def ask(client, path):
    """The answer to whichever method the route takes."""
    with undone():
        response = client.get(path)
        return client.post(path) if response.status_code == 405 else response


def is_turned_away(response):
    if response.status_code == 302:
        return response.url.startswith("/accounts/login/")
    said = b"" if response.streaming else response.content
    reasons = (
        b"Only an organizer",
        b"staff can do this",
        b"You are not in this co",
        b"Bearer TOKEN",
    )
    return response.status_code in (401, 403) and any(reason in said for reason in reasons)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.slow
def test_every_route_lets_in_those_roles_and_no_other(course, cast, browser_of, role):
    client = browser_of(cast[role]) if cast[role] else Client()
    found, expected = {}, {}
    for route in IN_A_COMPETITION + IN_A_COURSE:
        (path, *_) = route.paths([1], slug=[course.slug], course=["term"], **TEXTS)
        needs_account = role == "visitor" and path.startswith("/api/")
        found[path] = not is_turned_away(ask(client, path))
        expected[path] = role in ALLOWED[expected_action(route)] and not needs_account
    assert found == expected


def test_an_id_from_another_competition_opens_nothing(course, cast, organizer, student, browser_of):
    """The rival asks, under their own competition, for rows that belong to ours."""
    competition, submission = course.competition, course.submit(student, 200)
    ours = [
        student,
        submission,
        submission.entrant,
        competition.course.roster.first(),
        competition.course.staff.first(),
        adjustments.grant_slot(competition, None, by=organizer),
        announcements.post(competition, "Ours", by=organizer),
        benchmarks.add(competition, "Ours", predictions(300), by=organizer),
        data_files.add(competition, "ours.txt", b"ours", by=organizer),
    ]
    before, records = serializers.serialize("json", reloaded(ours)), competition.audit.count()
    client = browser_of(cast["rival"])
    for route in IN_A_COMPETITION + IN_A_COURSE:
        if "<int:" in route.pattern:
            for path in route.paths(
                {row.pk for row in ours[1:]}, slug=["theirs"], course=["theirs"], **TEXTS
            ):
                assert client.get(path).status_code != 200, path
                client.post(path, {"reason": "none", "approve": "", "until": "2999-01-01T00:00"})
    assert serializers.serialize("json", reloaded(ours)) == before
    assert competition.audit.count() == records


def reloaded(rows):
    return [type(row).objects.get(pk=row.pk) for row in rows]
