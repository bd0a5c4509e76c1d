"""A course and its LMS: connecting them, the class list, who is who, and the grades that go there."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache

from leaderboard import wording
from leaderboard.domain.core import permissions
from leaderboard.domain.core.errors import not_found
from leaderboard.domain.core.permissions import Action, CourseViewer
from leaderboard.domain.courses import creation
from leaderboard.domain.grading import published_grades
from leaderboard.domain.lms import (
    class_lists,
    course_connections,
    drop_students,
    grade_columns,
    grade_passback,
    launches,
    members,
)
from leaderboard.models import Competition, LmsCourse
from leaderboard.web.organizer.courses import NewCourseForm
from leaderboard.web.posts import confirmations
from leaderboard.web.posts.decorators import form_view
from leaderboard.web.views import (
    FORM,
    WRITE,
    course_view,
    get_or_404,
    get_user,
    paginate,
    redirect_to,
    render_page,
    report_outcome,
    show_refusals_on,
)

WAITING_AT_ONCE = 200


@form_view
@login_required
@never_cache
def connect(request: HttpRequest, secret: str) -> HttpResponse:
    """Where an instructor's first launch ends."""
    launch, user = launches.get_launch(secret), get_user(request)
    course_connections.require_instructor(launch, user)
    if connection := launch.find_connection():
        return redirect(connection.course)
    own, initial = (
        course_connections.list_connectable_courses(user),
        {"title": launch.message.title, "time_zone": settings.TIME_ZONE},
    )
    form = NewCourseForm(request.POST if "title" in request.POST else None, initial=initial)
    if "course" in request.POST:
        course = get_or_404(own, _number(request.POST["course"]))
        confirmations.require_confirmation(
            request,
            "Connect the courses",
            f"Every instructor of “{launch.message.title}” in {launch.platform} can then become an organizer of "
            f"“{course}”, and its students are added to the roster.",
        )
        return _connected(request, course_connections.connect(launch, course, by=user))
    if form.is_valid():
        with show_refusals_on(form), transaction.atomic():
            course = creation.create_course(**form.cleaned_data, by=user)
            return _connected(request, course_connections.connect(launch, course, by=user))
    # A course that was copied in the LMS has links to last term's competitions.
    linked = course_connections.find_linked(Competition.objects.filter(course__in=own), launch)
    earlier = (
        permissions.list_organized_courses(user)
        .exclude(slug=None)
        .filter(competitions__slug=launch.message.competition)
    )
    context = {"launch": launch, "form": form, "own": own, "linked": linked, "earlier": earlier.first()}
    return render(request, "lms/connect.html", context)


def _connected(request: HttpRequest, connection: LmsCourse) -> HttpResponse:
    messages.success(request, f"The course is connected. Students sign in through {connection.platform}.")
    return redirect(connection.course)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _connection(viewer: CourseViewer) -> LmsCourse:
    found = LmsCourse.objects.filter(course=viewer.course).select_related("platform", "course").first()
    if found is None:
        raise not_found("connection to an LMS")
    return found


@course_view(Action.ORGANIZE)
def overview(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    connection = _connection(viewer)
    waiting, sending = members.list_unmatched(connection), list(grade_passback.list_columns(connection))
    matched = connection.members.exclude(student=None).select_related("student").order_by("name", "pk")
    return render_page(
        request,
        viewer,
        "lms/course.html",
        connection=connection,
        waiting=waiting[:WAITING_AT_ONCE],
        waiting_count=len(waiting),
        lacks_addresses=matched.exists() and not matched.exclude(email="").exists(),
        leavers=list(drop_students.find_leavers(connection)),
        unlisted=list(class_lists.find_unlisted(connection)) if connection.listed_at else [],
        taken=set(matched.values_list("student", flat=True)),
        rows=paginate(request, matched.exclude(pk__in=members.find_now_staff(connection))),
        columns=[(each, grade_passback.count_unmatched(connection, each.competition)) for each in sending],
        unsent=viewer.course.competitions.exclude(pk__in=[each.competition_id for each in sending]),
    )


@course_view(Action.ORGANIZE, WRITE)
def read_list(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    connection = _connection(viewer)
    with report_outcome(request, ""):
        messages.success(request, class_lists.read_class_list(connection, by=get_user(request)))
    return redirect_to(viewer, "lms")


@course_view(Action.ORGANIZE, WRITE)
def decide_leavers(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    connection, drop = _connection(viewer), "drop" in request.POST
    with report_outcome(request, ""):
        change = drop_students.plan_leavers(connection, drop=drop, by=get_user(request))
        messages.success(
            request, confirmations.confirm(request, "Drop them" if drop else "Keep them", change)
        )
    return redirect_to(viewer, "lms")


@course_view(Action.ORGANIZE, WRITE)
def resolve_matches(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    connection = _connection(viewer)
    answers = {
        member: request.POST.get(f"member-{member.pk}") for member in connection.members.filter(student=None)
    }
    offered = {"new": None} | {str(each.pk): each for each in viewer.students()}
    if any(answer and answer not in offered for answer in answers.values()):
        raise not_found("student")
    choices = {member: offered[answer] for member, answer in answers.items() if answer}
    with report_outcome(request, f"Confirmed {wording.count(len(choices), 'student')}."):
        members.resolve_matches(connection, choices, by=get_user(request))
    return redirect_to(viewer, "lms")


@course_view(Action.ORGANIZE, WRITE)
def unmatch(request: HttpRequest, viewer: CourseViewer, pk: int) -> HttpResponse:
    member = get_or_404(_connection(viewer).members.exclude(student=None), pk)
    with report_outcome(request, "They are no longer matched."):
        confirmations.require_confirmation(
            request,
            "Undo the match",
            f"“{member.name}” in the LMS will no longer be {member.student.email} on the roster. If they have "
            "submitted, they keep their submissions, as a new student on the roster.",
        )
        members.unmatch(member, by=get_user(request))
    return redirect_to(viewer, "lms")


@course_view(Action.ORGANIZE, WRITE)
def make_assistant(request: HttpRequest, viewer: CourseViewer, pk: int) -> HttpResponse:
    member = get_or_404(_connection(viewer).members.exclude(student=None), pk)
    with report_outcome(request, f"{member.name or 'This person'} is an assistant now."):
        effect = f"“{member.name}” is dropped from the roster, and can never be ranked in this course."
        confirmations.require_confirmation(request, "Make them an assistant", effect)
        members.make_assistant(member, by=get_user(request))
    return redirect_to(viewer, "lms")


@course_view(Action.ORGANIZE, WRITE)
def add_column(request: HttpRequest, viewer: CourseViewer, pk: int) -> HttpResponse:
    connection, competition = _connection(viewer), get_or_404(viewer.course.competitions.all(), pk)
    with report_outcome(
        request, f"The grades of {competition} go to {connection.platform} once they are published."
    ):
        grade_columns.add_column(connection, competition, by=get_user(request))
    return redirect_to(viewer, "lms")


@course_view(Action.ORGANIZE, FORM)
def column(request: HttpRequest, viewer: CourseViewer, pk: int) -> HttpResponse:
    found = get_or_404(grade_passback.list_columns(_connection(viewer)), pk)
    if request.method != "POST":
        rows = grade_passback.list_states(found)
        is_published = bool(published_grades.get_published_at(found.competition))
        return render_page(
            request, viewer, "lms/column.html", column=found, rows=rows, is_published=is_published
        )
    if "resend" in request.POST:
        if not (member := _number(request.POST["resend"])):
            confirmations.require_confirmation(
                request,
                "Send all again",
                "This also replaces the grades that the page lists as typed in the LMS. Moodle keeps a typed grade "
                "until you clear “Overridden” in its gradebook.",
            )
        count = grade_passback.resend(found, member, by=get_user(request))
        messages.success(request, f"{wording.count(count, 'grade')} will be sent again.")
    elif "check" in request.POST:
        grade_passback.check_now(found)
    else:
        grade_passback.pause(found, "pause" in request.POST, by=get_user(request))
    return redirect_to(viewer, "lms_column", pk)


@course_view(Action.ORGANIZE, WRITE)
def disconnect(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    connection = _connection(viewer)
    confirmations.require_confirmation(
        request,
        "Disconnect",
        f"Students can no longer sign in through {connection.platform}, and no more grades go there. "
        "The roster stays, and so do the grades that were sent.",
    )
    course_connections.disconnect(connection, by=get_user(request))
    messages.success(request, "The course is disconnected.")
    return redirect_to(viewer, "front")


in_course = [
    path("", overview, name="lms"),
    path("class-list/read/", read_list, name="lms_read"),
    path("class-list/leavers/", decide_leavers, name="lms_leavers"),
    path("people/", resolve_matches, name="lms_settle"),
    path("people/<int:pk>/part/", unmatch, name="lms_part"),
    path("people/<int:pk>/assist/", make_assistant, name="lms_assistant"),
    path("competitions/<int:pk>/send/", add_column, name="lms_add_column"),
    path("grades/<int:pk>/", column, name="lms_column"),
    path("disconnect/", disconnect, name="lms_disconnect"),
]
