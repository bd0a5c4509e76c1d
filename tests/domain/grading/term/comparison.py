"""Holds what the site shows against what the model says."""


def compare(term):
    """Everyone's row, account, team, graded files, hand-ins, deadline, late days, slots and points."""
    model, ids = term.model, term.ids
    assert term.shown.keys() == {ids[person] for person in model.present()}, "the rows of the gradebook"
    for person in model.present():
        row, account = term.shown[ids[person]], term.accounts[person]
        expected = {
            "address": person.address,
            "canvas_id": str(person.number) if person.has_id else None,
            "account": account and account.pk,
            "points": model.points(person),
            "late_days": (person.late_days + person.late_days_elsewhere, model.days_left(person)),
            "team": {ids[each] for each in model.team(person).members if each.has_entered},
        }
        if model.rules:
            expected["checkpoint"], beats = model.parts(person) or (False, False)
            expected["beats_benchmark"] = beats or row.board_says_so
        if person.has_entered:
            expected["verdict"] = model.team(person).verdict[1]
            expected["slots"], expected["grants"] = model.slots(person, term.now)
        if model.is_ranked(person):
            expected["files"] = {upload.id for upload in model.graded(person)}
            expected["hand_ins"] = {version.file_name for version in model.handed(person)}
            if not model.is_revealed or person.was_in_at_reveal or person.uploads:  # or they never had one
                expected["deadline"] = model.own_deadline(person)
        wrong = {
            name: (getattr(row, name), each) for name, each in expected.items() if getattr(row, name) != each
        }
        assert not wrong, f"the site and the model differ on {person.number}: {wrong}"
