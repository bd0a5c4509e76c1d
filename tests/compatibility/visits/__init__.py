"""What is asked of each release's stored site. The recording and the tests make the same visit."""

from tests.compatibility.visits import course, two_competitions

VISITS = {"b1a457d": two_competitions.visit, "6eed497": course.visit}
