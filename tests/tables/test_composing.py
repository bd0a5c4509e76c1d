"""The characters for which the reader skips Unicode's normalization."""

import re
import unicodedata

from leaderboard.tables.answers.cells import ALWAYS_COMPOSED


def test_none_of_them_changes_or_joins_the_character_before_it():
    every = "".join(map(chr, range(0x10000)))
    skipped = re.findall(f"[{ALWAYS_COMPOSED}]", every)
    pairs = (unicodedata.decomposition(each).split() for each in every)
    joining = {chr(int(pair[1], 16)) for pair in pairs if len(pair) == 2 and not pair[0].startswith("<")}
    assert len(skipped) > 30_000
    assert [
        each
        for each in skipped
        if each in joining or unicodedata.combining(each) or not unicodedata.is_normalized("NFC", f"ᄀ{each}")
    ] == []
