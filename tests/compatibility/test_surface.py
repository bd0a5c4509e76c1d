import json

import pytest

from tests.compatibility import RELEASES, declared_breaks, surface


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.slow
def test_all_that_a_release_showed_in_its_manual_is_still_there(release):
    recorded = declared_breaks.update_surface(json.loads((release / "surface.json").read_bytes()))
    found = list(surface.breaks(recorded, surface.describe(recorded)))
    assert not found, "\n".join(found)
