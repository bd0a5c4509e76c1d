"""What must hold between two looks at the site, whatever the model says. Each look is a `shown.Row` by student.

An exception is a function of one student's two rows. It returns the fields that the design lets change.
"""

GRADING = ("points", "checkpoint", "files", "hand_ins", "verdict", "deadline")
OWN = (*GRADING, "slots", "grants", "late_days")


def changed(old, new, fields):
    return {
        name: (getattr(old, name), getattr(new, name))
        for name in fields
        if getattr(old, name) != getattr(new, name)
    }


def others_are_untouched(before, after, subjects, exceptions):
    """A change to some students alters no other's grade, files, deadline, slots or late days."""
    moved = (before.keys() ^ after.keys()) - subjects
    assert not moved, f"a change to {subjects} has added or removed {moved}"
    for pk in before.keys() - subjects:
        old, new = before[pk], after[pk]
        allowed = {name for exception in exceptions for name in exception(old, new, subjects)}
        wrong = changed(old, new, set(OWN) - allowed)
        assert not wrong, f"a change to {subjects} has reached {pk}: {wrong}"


def a_pool_has_one_quota(old, new, subjects):
    return ("slots", "grants") if any(subjects & (row.pool - row.team) for row in (old, new)) else ()


def pooled_accounts_are_one_person(old, new, subjects):
    """Unless the roster tells them apart."""
    is_one = any(row.graded_with - row.team for row in (old, new))
    return (*GRADING, "late_days") if is_one and subjects & (old.pool | new.pool) else ()


def erasure_deletes_an_accounts_hand_ins(old, new, subjects):
    """The same person's other accounts were graded on them too."""
    return ("hand_ins",) if subjects & (old.graded_with - old.team) else ()


def a_team_has_its_latest_deadline(old, new, subjects):
    return ("deadline",) if subjects & (old.team | new.team) else ()


def granted_slots_belong_to_people(old, new, subjects):
    return ("grants",) if subjects & (old.team | new.team) else ()


def more_time_excuses_a_late_file(old, new, subjects):
    """The file stays, with its score, and only the penalty comes or goes. Its sender may have left the team since."""
    is_same_score = old.result and new.result and old.result[1:] == new.result[1:]
    is_concerned = subjects & (old.team | new.team | old.late_senders)
    return ("points",) if is_same_score and old.late_senders and is_concerned else ()


def the_old_team_pays_for_its_days(old, new, subjects):
    """It keeps its deadline, even if only the mover had paid for that."""
    return ("late_days",) if subjects & old.team and new.late_days[0] > old.late_days[0] else ()


def late_days_are_the_courses(old, new, subjects):
    return ("late_days",) if old.late_days[0] == new.late_days[0] else ()


def is_restored(before, after, exceptions):
    """An undo brings back what was there, for everyone."""
    assert before.keys() == after.keys(), "the undo has not brought back the same rows"
    for pk, old in before.items():
        allowed = {name for exception in exceptions for name in exception(old, after[pk])}
        wrong = changed(old, after[pk], {*OWN, "team", "pool", "graded_with"} - allowed)
        assert not wrong, f"the undo has not restored {pk}: {wrong}"


def the_old_team_has_paid(old, new):
    """Moving back restores the mover, and refunds nobody else."""
    return ("late_days",) if len(old.team) > 1 and new.late_days[0] > old.late_days[0] else ()


def pools_are_graded_as_at_the_reveal(at_reveal, old, new):
    """An account that is on no roster is graded with someone who is, and they may have been dropped just then."""
    one_person = [row.graded_with for row in (old, *at_reveal.values()) if row.graded_with - row.team]
    return (
        ("points", "checkpoint", "files")
        if any(old.graded_with & accounts for accounts in one_person)
        else ()
    )


def picks_stay(before, after, owners):
    """What a student was told would be graded is graded, unless they replace it, or one person's accounts change."""
    for pk in before.keys() & after.keys():
        old, new = before[pk], after[pk]
        is_regrouped = old.graded_with - old.team != new.graded_with - new.team
        assert new.picks >= old.picks or owners & old.pool or is_regrouped, (
            f"a pick of {pk} went without their doing"
        )


def no_grade_falls(before, after):
    for pk, old in before.items():
        assert (after[pk].points or 0) >= (old.points or 0), f"the grade of {pk} has fallen"


def results_are_final(before, after):
    """A result may pass to another row with its account, but none changes or goes."""
    was, now = (
        [(row.result, row.files, row.bonus) for row in look.values() if row.result]
        for look in (before, after)
    )
    assert all(now.count(result) >= was.count(result) for result in was), "a revealed result has changed"


def the_bonus_is_shared(look, prizes):
    """As it is revealed: the places that are taken pay out in full, and a better rank never gets less."""
    shares = sorted(
        {(row.result[0], -row.bonus, min(row.graded_with)) for row in look.values() if row.result}
    )
    assert len(shares) == len({team for *_, team in shares}), "teammates have different bonuses"
    paid = [-less for _, less, _ in shares]
    assert paid == sorted(paid, reverse=True)
    assert abs(sum(paid) - sum(prizes[: len(paid)])) < 0.001
