"""A real site notices that it was away, and backs itself up in a process of its own."""

import pytest

from tests.support import servers
from tests.support.needs import server_url
from tests.support.servers import wait_for
from tests.support.site import EmbeddedSite, ServerSite

pytestmark = pytest.mark.slow

AWAY_FOR_TWO_HOURS = """
from datetime import timedelta
from django.utils import timezone
from leaderboard.models import Competition, Heartbeat
now, hour = timezone.now(), timedelta(hours=1)
Competition.objects.filter(slug="away").update(opens_at=now - 9 * hour, created_at=now - 9 * hour, deadline=now - hour)
Heartbeat.objects.update_or_create(pk=1, defaults={"at": now - 2 * hour})
"""


def shell(site, script):
    return site.run("shell", "--verbosity", 0, "--command", script).stdout.strip()


def test_a_site_that_starts_after_the_deadline_records_the_outage_once(tmp_path):
    on_servers = servers.RUN_EVERYTHING_ON_THEM
    urls = [server_url(each) for each in (servers.POSTGRES_URL, servers.REDIS_URL) if on_servers]
    with (ServerSite if on_servers else EmbeddedSite)(tmp_path, *urls) as site:
        site.create("away")
        shell(site, AWAY_FOR_TWO_HOURS)
        role = "web" if on_servers else "serve"
        site.start(role)
        wait_for(lambda: "away: The site was down for 1 hour in" in site.log(role), "the heartbeat")
        assert shell(site, "print(Downtime.objects.count())") == "1"


def test_the_daily_backup_is_made_by_a_child_process(tmp_path):
    site = EmbeddedSite(tmp_path)
    site.create("kept")
    script = (
        "from leaderboard.runtime.backups import daily as d; print(d.is_due(), d.make_in_child(), d.is_due())"
    )
    assert shell(site, script) == "True True False"
