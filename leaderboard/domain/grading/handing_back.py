"""Publishing a competition's grades, and taking them back. `publishing` reads what is published."""

from django.db import transaction

from leaderboard import wording
from leaderboard.domain.core import audit, locks
from leaderboard.domain.core.errors import conflict
from leaderboard.domain.ending import results
from leaderboard.domain.grading import earning, export_checks, gradebook, points, publishing
from leaderboard.models import Competition, Publication, User


@transaction.atomic
def publish(competition: Competition, *, by: User | None, despite_unmarked: bool = False) -> list[str]:
    """Returns what someone should be asked about first. Publishing twice does no harm."""
    locks.competition_row(competition)
    if not competition.revealed_at:
        raise conflict("not_revealed", "Points give the private scores away. Reveal the results first.")
    scale = points.load(competition)
    if scale is None:
        raise conflict("no_points", "There are no points to publish. Set them first, under Manage, Grades.")
    if publishing.published_at(competition):
        return []
    lines = gradebook.lines(competition, results.final(competition), [], scale)
    cautions = export_checks.cautions(competition, lines, scale)
    if not despite_unmarked and (left := next((each for each in cautions if each.code == "unmarked"), None)):
        raise conflict("unmarked", f"{left} Mark them first; 0 is a mark too.")
    Publication.objects.create(competition=competition, most=scale.most)
    earning.republish(competition, scale)
    competition.shows_points = True
    competition.save(update_fields=["shows_points"])
    audit.record(competition, by, "publish_grades", "Published the grades, out of {most} points.", scale.most)
    summary = gradebook.summary(lines)
    graded = wording.count(len(lines) - summary.blank, "student")
    return [
        f"This shows {graded} their points out of {scale.most:g}, with the working and any comment on their report.",
        *(
            [f"{wording.count(summary.blank, 'student')} will see that nothing was graded."]
            if summary.blank
            else []
        ),
        *(str(each) for each in cautions if each.code in ("unmarked", "excluded", "above_scale")),
    ]


@transaction.atomic
def withdraw(competition: Competition, *, by: User | None) -> list[str]:
    """Returns what someone should be asked about first."""
    locks.competition_row(competition)
    if not Publication.objects.filter(competition=competition).delete()[0]:
        return []
    competition.participations.update(published_points=None, working=None)
    audit.record(competition, by, "withdraw_grades", "Withdrew the published grades.")
    return [
        "Students stop seeing their points, marks and comments. What has gone to another gradebook stays there."
    ]
