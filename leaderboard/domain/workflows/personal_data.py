"""All that the site holds on one account, for its owner. It has nothing still sealed, and nothing on classmates.

Cases are left out: they are about other people too, and a case that rests on predictions would give away what
the class has sent. Whatever was decided and told is here.
"""

from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.db.models import F

from leaderboard.domain.core import plug_ins
from leaderboard.domain.ending import revealed
from leaderboard.domain.grading import publishing
from leaderboard.domain.linking import notices
from leaderboard.domain.lms import identities
from leaderboard.domain.people import accommodations
from leaderboard.models import (
    Competition,
    Final,
    FormerMembership,
    Notice,
    Participation,
    Report,
    Submission,
    Subscription,
    User,
)

_SUBMISSION = ("id", "received_at", "file_name", "message", "status", "climbed", "released_score")


def everything(user: User) -> dict[str, Any]:
    where = {"in_competition": F("competition__slug")}
    parts = Participation.objects.filter(student__user=user)
    of_course = {"in_course": F("course__slug"), "in_competition": F("course__competitions__slug")}
    return {
        "account": {
            "email": user.email,
            "name": user.name,
            "created_at": user.created_at,
            "last_login": user.last_login,
        },
        "single_sign_ons": list(
            SocialAccount.objects.filter(user=user).values("provider", "uid", "extra_data")
        ),
        "lms_identities": list(user.lms_identities.values("issuer", "subject")),
        "lms_courses": list(
            identities.memberships(user).values(
                "name", "email", "ids", in_course=F("connection__course__slug")
            )
        ),
        "tokens": list(user.tokens.values("name", "created_at")),
        "staff_roles": list(user.staff_roles.values("role", "began_at", "ended_at", **of_course)),
        "choice_of_mail": list(
            Subscription.objects.filter(user=user).values("mails_announcements", "mails_reminders")
        ),
        "roster_places": list(
            user.students.listed().values(
                "email", "name", "section", "team", "identifiers", "dropped_at", **of_course
            )
        ),
        "memberships": [
            *FormerMembership.objects.filter(participation__in=parts).values(
                "joined_at",
                "left_at",
                name=F("entrant__name"),
                in_competition=F("entrant__competition__slug"),
            ),
            *(
                row | {"left_at": None}
                for row in parts.entered().values("joined_at", name=F("entrant__name"), **where)
            ),
        ],
        "submissions": _submissions(user),
        "final_results": _results(user),
        "final_picks": list(
            Final.objects.filter(student__user=user, reason=Final.Reason.PICKED).values_list(
                "submission", flat=True
            )
        ),
        "graded_files": list(
            Final.objects.filter(student__user=user).values("submission", "reason", **where)
        ),
        "extensions": list(parts.exclude(extended_until=None).values(until=F("extended_until"), **where)),
        "late_days": list(parts.exclude(late_days=0).values(days=F("late_days"), **where)),
        "accommodations": list(
            accommodations.among(user.students.all()).values(
                "extra_hours", "extra_late_days", in_course=F("course__slug")
            )
        ),
        "mail": list(user.bulletins.order_by("pk").values("announcement", "deadline", "sent_at", **where)),
        "reports": list(
            Report.objects.filter(student__user=user).values("file_name", "received_at", **where)
        ),
        "published_grades": _grades(user),
        # Without the hashes, by which two people could compare their devices.
        "signals": list(user.signals.order_by("pk").values("kind", "first_at", "last_at")),
        "declared_addresses": [
            {"address": each} for student in user.students.all() for each in student.declared
        ],
        "notices": _notices(user),
    }


def _submissions(user: User) -> list[dict[str, Any]]:
    exact: dict[int, revealed.Exact] = {}
    for competition in _revealed(user):
        own = (
            Submission.objects.filter(sender__user=user)
            .filter(competition=competition)
            .values_list("pk", flat=True)
        )
        exact |= revealed.scores(competition, list(own))
    rows = (
        Submission.objects.filter(sender__user=user)
        .order_by("pk")
        .values(*_SUBMISSION, in_competition=F("competition__slug"))
    )
    return [{**row, "exact_scores": _scores(exact.get(row["id"]))} for row in rows]


def _scores(exact: revealed.Exact | None) -> dict[str, float | None] | None:
    return {"public": exact.public, "private": exact.private} if exact else None


def _results(user: User) -> list[dict[str, Any]]:
    places = ((competition, revealed.place(competition, user)) for competition in _revealed(user))
    return [
        {"in_competition": competition.slug, "rank": place.row.rank, "private_score": place.row.score}
        for competition, place in places
        if place
    ]


def _revealed(user: User) -> list[Competition]:
    """Those with a metric to work scores out with."""
    own = Competition.objects.filter(participations__student__user=user, revealed_at__isnull=False)
    return [each for each in own.order_by("pk") if not plug_ins.problem(each)]


def _notices(user: User) -> list[dict[str, Any]]:
    competitions = Competition.objects.filter(
        pk__in=Notice.objects.filter(student__user=user).values("competition")
    )
    told = [each for competition in competitions for each in notices.told(competition, user)]
    return [_notice(each) for each in sorted(told, key=lambda each: each.notice.pk)]


def _notice(told: notices.Told) -> dict[str, Any]:
    return {
        "in_competition": told.notice.competition.slug,
        "at": told.notice.at,
        "headline": told.wording.headline,
        "message": told.notice.message,
        "replies": [{"at": reply.at, "text": reply.text} for reply in told.notice.replies.all()],
    }


def _grades(user: User) -> list[dict[str, Any]]:
    among = list(_revealed(user))
    grades = publishing.of_person(user)
    comments = dict(
        Participation.objects.filter(student__user=user).values_list("competition", "mark_comment")
    )
    return [
        {
            "in_competition": each.slug,
            "points": grade.points,
            "most": grade.most,
            "working": [step._asdict() for step in grade.working],
            "comment": comments.get(each.pk, ""),
        }
        for each in among
        if (grade := grades.get(each.pk))
    ]
