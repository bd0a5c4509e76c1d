import json

import pytest

from tests.compatibility import RELEASES, stored
from tests.compatibility.comparing import changes
from tests.compatibility.visits import VISITS
from tests.compatibility.visits.asking import TODAY, set_clock
from tests.support import servers
from tests.support.needs import server_url
from tests.support.site import EmbeddedSite

ON_SERVERS = servers.RUN_EVERYTHING_ON_THEM


@pytest.fixture
def site(tmp_path):
    if ON_SERVERS:
        made = stored.PostgresSite(tmp_path, server_url(servers.POSTGRES_URL), server_url(servers.REDIS_URL))
    else:
        made = EmbeddedSite(tmp_path)
    with made:
        set_clock(made, TODAY)
        yield made


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize(
    "upgrade", [stored.migrate_in_place if ON_SERVERS else stored.open_folder, stored.restore_backup]
)
def test_a_released_site_answers_and_goes_on_as_it_did(site, upgrade, release):
    upgrade(site, release)
    recorded = json.loads((release / "answers.json").read_bytes())
    found = list(changes(recorded, VISITS[release.name](site)))
    assert not found, "\n".join(found)
