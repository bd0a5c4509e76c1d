from collections import Counter, defaultdict

from django.db import migrations


def name_teams(apps, schema_editor):
    """An entrant is one of the course's teams if it has most of that team, and half of it or more is of that team."""
    Entrant, Participation = (apps.get_model("leaderboard", name) for name in ("Entrant", "Participation"))
    members = Participation.objects.filter(competition__uses_course_teams=True, entrant__isnull=False)
    rows = list(
        members.filter(student__is_listed=True).values_list("competition", "entrant", "student__team")
    )
    of_entrant = Counter(entrant for _, entrant, _ in rows)
    of_team = Counter((competition, team) for competition, _, team in rows)
    named = defaultdict(list)
    for (competition, entrant, team), count in Counter(rows).items():
        if team and 2 * count > of_team[competition, team] and 2 * count >= of_entrant[entrant]:
            named[team].append(entrant)
    for team, entrants in named.items():
        Entrant.objects.filter(pk__in=entrants).update(course_team=team)


def keep_own_names(apps, schema_editor):
    """Someone who accepted an invitation alone has left their name on the entrant that they were."""
    FormerMembership, Participation = (
        apps.get_model("leaderboard", name) for name in ("FormerMembership", "Participation")
    )
    merged = FormerMembership.objects.filter(entrant__merged_into__isnull=False).order_by("pk")
    rows = list(merged.values_list("participation", "entrant", "entrant__name"))
    sizes = Counter(entrant for _, entrant, _ in rows)
    for participation, entrant, name in rows:
        if sizes[entrant] == 1:
            Participation.objects.filter(pk=participation).update(own_name=name)


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0039_work_stays_with_its_team")]

    operations = [migrations.RunPython(name_teams), migrations.RunPython(keep_own_names)]
