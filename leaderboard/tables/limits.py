"""The most that the reader takes. Each limit is checked before the work that it bounds."""

MAX_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_ROWS = 3_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 40_000_000
MAX_LINE_BYTES = 2**20
MAX_CELL_BYTES = 100_000
MAX_NESTING = 32  # of lists and records within each other
MAX_NAME_BYTES = 500  # an id or a class
MAX_CLASSES = 50_000
CLASSES_LISTED = 20  # on a page; where there are more, a file has them all
MAX_ITEMS = 1_000  # in a list
MAX_TAGS = 5_000  # in a sequence
MAX_ITEM_BYTES = 200
MAX_TEXT_BYTES = 5_000  # edit distance is quadratic in it
MAX_RIGHT_ANSWERS = 20  # to one id
MAX_RUNS = 10_000  # in a mask
MAX_PIXEL = 2**31 - 1
MAX_ROSTER_ROWS = 50_000
MAX_ROSTER_CELLS = 2_000_000
MAX_MAGNITUDE = 1e30
MAX_ARCHIVE_FILES = 1_000
MAX_MEDIA_FILES = 100_000  # in a data set of folders
MAX_MEDIA_BYTES = 32 * 2**20  # of one picture or sound
MAX_CONVERSION_MEMORY = 2**30  # for a workbook or a Parquet file
MAX_CONVERSION_SECONDS = 30
