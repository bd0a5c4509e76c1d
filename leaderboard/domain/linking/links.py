"""The one link between two students of a course."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from leaderboard.models import Competition, Decision, Link, Participation, Similarity
from leaderboard.models.compiled_queries import compiled

Pair = tuple[int, int]

# Any other rests on evidence alone, and goes with it.
IS_LASTING = ~Q(ground="") | Q(Exists(Decision.links.through.objects.filter(link=OuterRef("pk"))))
_IS_POOLED = Exists(Decision.objects.filter(links=OuterRef("pk"), action=Decision.Action.POOL, undo=None))


def order_pair(one: int, other: int) -> Pair:
    return min(one, other), max(one, other)


def get_or_create_link(one: int, other: int) -> Link:
    """A new link says nothing by itself. It needs a ground, a decision, or a similarity in some competition."""
    first, second = order_pair(one, other)
    return Link.objects.get_or_create(first_id=first, second_id=second)[0]


def match_students(student_ids: Collection[int] | QuerySet[Any, Any]) -> Q:
    """For links and similarities."""
    return Q(first__in=student_ids) | Q(second__in=student_ids)


def list_in_course(course_id: int) -> QuerySet[Link]:
    return Link.objects.filter(first__course=course_id)


def has_link_outside_pool(
    competition: Competition, student_ids: list[int], *, with_absent: bool = True
) -> bool:
    """Whether any of these may be one person with someone outside their pool. One query, and almost always no."""
    return any(
        (link.is_certain or link.is_pooled) and (with_absent or link.are_here)  # type: ignore[attr-defined]
        for link in _leading_out(competition, competition.course_id, student_ids)
    )


@compiled
def _leading_out(competition: Competition, course_id: int, student_ids: list[int]) -> QuerySet[Link]:
    here = Participation.objects.entered().filter(competition=competition)
    ladders = here.filter(student__in=student_ids).values("entrant__ladder")
    people = Participation.objects.filter(entrant__ladder__in=ladders).values("student")
    first, second = (here.filter(student=OuterRef(each)) for each in ("first", "second"))
    together = first.filter(entrant__ladder__entrants__members__student=OuterRef("second"))
    found = list_in_course(course_id).filter(match_students(people), ~Exists(together))
    return found.annotate(is_pooled=_IS_POOLED, are_here=Exists(first) & Exists(second))


def replace_students(new: Mapping[int, int]) -> None:
    """Have links name these students by their new ids. Two links of one pair become one."""
    for link in Link.objects.filter(match_students(new)):
        first, second = order_pair(*(new.get(each, each) for each in link.pair))
        if first == second:
            link.delete()
            continue
        kept = Link.objects.filter(first=first, second=second).first() or link
        if kept is not link:
            _absorb(kept, link)
        kept.first_id, kept.second_id = first, second
        kept.save()
        kept.similarities.update(first=first, second=second)
    Similarity.objects.filter(match_students(new)).delete()


def _absorb(kept: Link, link: Link) -> None:
    kept.dismissals |= link.dismissals
    if link.ground and not kept.is_certain:
        kept.ground, kept.is_unproven = link.ground, link.is_unproven
    kept.decisions.add(*link.decisions.all())
    kept.graded_as_one_in.add(*link.graded_as_one_in.all())
    link.similarities.update(link=kept)
    link.delete()
