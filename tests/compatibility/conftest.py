import pytest

from tests.compatibility import stored
from tests.compatibility.visits.asking import TODAY, set_clock
from tests.support import servers
from tests.support.needs import server_url
from tests.support.site import EmbeddedSite


@pytest.fixture
def site(tmp_path):
    if servers.RUN_EVERYTHING_ON_THEM:
        made = stored.PostgresSite(tmp_path, server_url(servers.POSTGRES_URL), server_url(servers.REDIS_URL))
    else:
        made = EmbeddedSite(tmp_path)
    with made:
        set_clock(made, TODAY)
        yield made
