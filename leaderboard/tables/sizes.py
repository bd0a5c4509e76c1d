"""How large a submission can sensibly be. Parsing takes several times a file's size in memory."""

from .layout import Layout
from .limits import MAX_BYTES

_ID_BYTES = 100
_OTHER_BYTES = 1000  # in a row, for columns that are ignored
_USUAL_ANSWER_BYTES = 200  # of a list, a text or a mask
_PACKED_TO = 10  # real tables shrink three to five times
_ALWAYS_UNPACKED = 4 * 2**20
ALWAYS_READ = 16 * 2**20


def ordinary_bytes(layout: Layout) -> int:
    """Ample for a file that holds only the ids and predictions."""
    return layout.rows * (_ID_BYTES * len(layout.id_columns) + layout.answer.row_bytes)


def most_bytes(layout: Layout) -> int:
    """A larger file is some other file."""
    return min(MAX_BYTES, max(ALWAYS_READ, ordinary_bytes(layout) + layout.rows * _OTHER_BYTES))


def most_read(layout: Layout, data: bytes) -> int:
    """The most that this file may be or unpack to. A small one cannot claim the room of long answers in every row."""
    usual = ordinary_bytes(layout)
    if layout.kind.is_open:
        usual = layout.rows * (_ID_BYTES * len(layout.id_columns) + _USUAL_ANSWER_BYTES)
    return min(most_bytes(layout), max(_ALWAYS_UNPACKED, usual, _PACKED_TO * len(data)))
