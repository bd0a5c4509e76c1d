"""What is asked of each release's stored site. The recording and the tests make the same visit."""

from tests.compatibility.visits import course, two_competitions

VISITS = {"b1a457d": two_competitions.visit, "6eed497": course.visit}

# Answers that take the place of recorded ones. Each is a gain for users, and stands in CHANGELOG.md.
CHANGED_ON_PURPOSE = {
    # A competition for the roster no longer shows its results to outsiders.
    "6eed497": {f"competitions/birds/results/ for {handle}": {"status": 403} for handle in ("hana", "pia")}
    # A pair has one case in a course, so it was opened when they were first linked there.
    | {
        "competitions/rents/cases/?queue=decided for organizer": {
            "status": 200,
            "body": {
                "count": 1,
                "next": None,
                "previous": None,
                "results": [
                    {
                        "strength": "certain",
                        "weight": 0.0,
                        "is_open": False,
                        "is_quiet": False,
                        "opened_at": "2024-04-08T17:01:00.621860Z",
                        "accounts": ["spare@example.edu", "gus@example.edu"],
                        "evidence": ["Pooled elsewhere in the course"],
                        "held": 0,
                    }
                ],
            },
        }
    },
}


def without_erased(answers):
    """Also on purpose: a file for an LMS no longer has a row for an erased account."""
    for name, answer in answers.items():
        if name == "at the end":
            without_erased(answer)
        elif "--layout" in name:
            for key in [key for key, row in answer.items() if "@erased.invalid" in str(row)]:
                del answer[key]
                answer["rows"] -= 1
    return answers
