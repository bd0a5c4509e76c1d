"""The second step: a pair's links become one, and each carried copy of a decision is folded into its original."""

from collections import defaultdict

from django.db import migrations
from django.db.models import OuterRef, Q, Subquery

ONE_IDENTITY = ("mailbox", "roster")
CERTAIN = (*ONE_IDENTITY, "declared")


def fold(apps, schema_editor):
    def rows(name):
        return apps.get_model("leaderboard", name).objects

    def through(parent, field):
        return Subquery(rows(parent).filter(pk=OuterRef(parent.lower())).values(field))

    rows("Notice").update(competition=through("Decision", "competition"), at=through("Decision", "at"))
    rows("SharedPlace").update(course=through("Competition", "course"))
    for said in rows("Declaration").select_related("competition").order_by("pk"):
        for student in rows("Student").filter(course=said.competition.course_id, user=said.user_id):
            student.declared = list(dict.fromkeys([*student.declared, said.address.lower()]))
            student.save(update_fields=["declared"])

    decisions = rows("Decision").in_bulk()
    original = _originals(decisions)
    undo_of = {each.undoes_id: each for each in decisions.values() if each.undoes_id}
    by_pair = defaultdict(list)
    for link in rows("Link").select_related("case", "first", "second").order_by("pk"):
        by_pair[link.first_id, link.second_id].append(link)
    for links in by_pair.values():
        _fold_links(rows, links, original, undo_of)
    for pk, pool in sorted(decisions.items()):
        if pool.action == "pool":
            rows("Pooling").create(
                competition_id=pool.competition_id,
                decision_id=original[pk],
                student_id=pool.student_id,
                other_id=pool.other_id,
                began_at=pool.at,
                ended_at=undo_of[pk].at if pk in undo_of else None,
            )
    _fold_decisions(rows, decisions, original)
    _complete_pools(rows)


def _originals(decisions):
    """By decision, the one that stands for its act. Of the undos of one decision's copies, that is the first."""
    original, undone = {}, {}
    for pk, each in sorted(decisions.items()):
        if each.undoes_id:
            original[pk] = undone.setdefault(original[each.undoes_id], pk)
        else:
            original[pk] = original.get(each.origin_id, pk)
    return original


def _fold_links(rows, links, original, undo_of):
    kept, dismissals = links[0], defaultdict(set)
    for link in links:
        on_it = list(link.decisions.order_by("pk"))
        dismissed = set(link.dismissed_kinds) - {"course", "by_hand"}
        left = set(dismissed)
        for each in on_it:
            if each.action in ("dismiss", "undo") and each.pk not in undo_of:
                kinds = dismissed.intersection(each.found.get(str(link.pk), {}).get("kinds", dismissed))
                if kinds or link.state == "dismissed":
                    dismissals[str(original[each.pk])] |= kinds
                    left -= kinds
        if left:  # the first format did not note which decision had dismissed them
            dismissals[str(max((original[each.pk] for each in on_it), default=0))] |= left
        kept.decisions.add(*on_it)
        if link.state == "pooled" and link.ground in ONE_IDENTITY:
            kept.graded_as_one_in.add(link.competition_id)
        found = {
            "link": kept,
            "findings": link.findings,
            "weight": round(sum(each["weight"] for each in link.findings), 1),
            "is_enough": link.state != "dismissed" and not link.ground,
            "has_held": link.ground == "hold" or bool(link.browser),
            "browser": link.browser,
        }
        pair = {"first_id": link.first_id, "second_id": link.second_id}
        rows("Likeness").update_or_create(found, competition_id=link.competition_id, **pair)
    grounds = [link.ground for link in links if link.ground in CERTAIN]
    dismissed = {kind for kinds in dismissals.values() for kind in kinds}
    ground = min(grounds, key=lambda each: each in dismissed, default="")
    is_claim = ground == "mailbox" and bool(kept.first.was_confirmed or kept.second.was_confirmed)
    rows("Link").filter(pk=kept.pk).update(
        ground=ground,
        is_unproven=is_claim and all(link.state != "pooled" for link in links),
        dismissals={key: sorted(kinds) for key, kinds in dismissals.items()},
        opened_at=min((link.case.opened_at for link in links if link.case), default=kept.opened_at),
    )
    rows("Link").filter(pk__in=[link.pk for link in links[1:]]).delete()
    rows("Trail").filter(student__in=[kept.first_id, kept.second_id]).update(has_changed=True)


def _fold_decisions(rows, decisions, original):
    copies = [pk for pk in decisions if original[pk] != pk]
    for pk in copies:
        copy, kept = decisions[pk], decisions[original[pk]]
        kept.links.add(*copy.links.all())
        kept.unscored.add(*copy.unscored.all())
        rows("Notice").filter(decision=pk).update(decision=kept)
    rows("Decision").update(undoes=None, origin=None)
    rows("Decision").filter(pk__in=copies).delete()
    for pk, each in decisions.items():
        if each.undoes_id and original[pk] == pk:
            rows("Decision").filter(pk=pk).update(undoes=original[each.undoes_id])


def _complete_pools(rows):
    """Each needs the link of its pair. One in a revealed competition was left standing when they were parted since."""
    for pool in rows("Decision").filter(action="pool").order_by("pk"):
        first, second = pair = sorted([pool.student_id, pool.other_id])
        new = {"competition_id": pool.competition_id, "opened_at": pool.at}
        pool.links.add(rows("Link").get_or_create(new, first_id=first, second_id=second)[0])
        partings = rows("Decision").filter(Q(student__in=pair, other__in=pair), action="undo", at__gt=pool.at)
        if not rows("Decision").filter(undoes=pool).exists() and (undo := partings.order_by("pk").first()):
            undo.pk, undo.undoes = None, pool
            undo.save()


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0041_links_of_a_course")]

    operations = [migrations.RunPython(fold)]
