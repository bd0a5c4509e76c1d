import json

import pytest

from tests.compatibility import RELEASES, stored
from tests.compatibility.comparing import changes
from tests.compatibility.visits import (
    CHANGED_ON_PURPOSE,
    DIFFERENCES_ON_PURPOSE,
    VISITS,
    with_mended_lms_files,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize("upgrade", [stored.upgrade_in_place, stored.restore_backup])
def test_a_released_site_answers_and_goes_on_as_it_did(site, upgrade, release):
    upgrade(site, release)
    recorded = with_mended_lms_files(json.loads((release / "answers.json").read_bytes()))
    recorded |= CHANGED_ON_PURPOSE.get(release.name, {})
    found = list(changes(recorded, VISITS[release.name](site)))
    assert sorted(found) == sorted(DIFFERENCES_ON_PURPOSE[release.name]), "\n".join(found)
