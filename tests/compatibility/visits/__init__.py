"""What is asked of each release's stored site. The recording and the tests make the same visit."""

from tests.compatibility.visits import course, two_competitions

VISITS = {"b1a457d": two_competitions.visit, "6eed497": course.visit}

# Answers that take the place of recorded ones. Each is a gain for users, and stands in CHANGELOG.md.
CHANGED_ON_PURPOSE = {
    # A competition for the roster no longer shows its results to outsiders.
    "6eed497": {f"competitions/birds/results/ for {handle}": {"status": 403} for handle in ("hana", "pia")},
}
