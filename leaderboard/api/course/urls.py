from django.urls import URLPattern, include, path

from leaderboard.api import home, late_days
from leaderboard.api.organizer import accommodations, courses, gradebook, people

in_course: list[URLPattern] = [
    path("home/", home.CourseHome.as_view(), name="course_home"),
    path("late-days/", late_days.Spent.as_view(), name="course_late_days"),
    path("late-days/rules/", late_days.Rules.as_view(), name="course_late_day_rules"),
    path("accommodations/", accommodations.Accommodations.as_view(), name="course_accommodations"),
    *gradebook.urlpatterns,
    path("settings/", courses.Settings.as_view(), name="course_settings"),
    path("copies/", courses.Copy.as_view(), name="course_copies"),
    path("gather/", courses.Gather.as_view(), name="gather"),
    path("roster/", people.Places.as_view(), name="roster"),
    path("roster/<int:id>/", people.Place.as_view(), name="place"),
    path("roster/import/", people.RosterImport.as_view(), name="import_roster"),
    path("teams/", people.Teams.as_view(), name="teams"),
    path("teams/import/", people.TeamsImport.as_view(), name="import_teams"),
    path("teams/draw/", people.TeamsDraw.as_view(), name="draw_teams"),
    path("staff/", people.Staff.as_view(), name="staff"),
    path("staff/<int:id>/", people.StaffMember.as_view(), name="staff_member"),
]

urlpatterns = [
    path("courses/", courses.Courses.as_view(), name="courses"),
    path("courses/<slug:course>/", include(in_course)),
]
