"""Counting the limit per person.

At the door, `screening` records `signals`, finds `certain_links`, and applies `holds`. In the background, `review`
weighs the `evidence`, and keeps `likenesses`. At the desk an organizer reads the `dossier` of one of the `cases`, or
the most `alike` pairs, and makes `decisions`, which end in `pooling` or `splitting` and reach students as `notices`.

`links` and decisions belong to the course. `ties` works out what they come to in one competition.
Whatever adds to a link holds a competition's lock. A decision holds those of the whole course.
"""
