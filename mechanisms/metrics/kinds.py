"""The kinds of prediction."""

from enum import StrEnum


class Kind(StrEnum):
    """What a prediction is. For the first three, truth is class codes 0..K-1; for the rest, shaped alike.

    Lists, text and masks are described as arrays. A `Ragged` holds the same rows without padding.
    """

    LABELS = "labels"
    """A class code a row, in any integer type."""
    PROBABILITIES = "probabilities"
    """With two classes, P(positive class) a row; with more, a row of K that sums to 1."""
    SCORES = "scores"
    """Shaped as probabilities, but any finite numbers: only their order counts."""
    NUMBERS = "numbers"
    """A float a row."""
    RANKINGS = "ranked lists"
    """A row of items, best first: texts padded with empty ones, or codes padded with -1."""
    SETS = "label sets"
    """As rankings, in any order."""
    TEXT = "text"
    """A str or UTF-8 bytes a row. Truth may have a column for each right answer."""
    TAGS = "tag sequences"
    """As rankings, with a tag for each word."""
    CLUSTERS = "clusters"
    """A name or a number a row. Only which rows share one counts."""
    MASKS = "masks"
    """A row of integers: start, length, start, length, ascending and without overlap, padded with zeros."""
    COLUMNS = "several columns"
    """A float for each of several targets."""
    SEVERAL_TEXTS = "several texts"
    """A list of texts, one for each of several targets. Only a scoring file takes these."""

    @property
    def has_classes(self) -> bool:
        return self in (Kind.LABELS, Kind.PROBABILITIES, Kind.SCORES)

    @property
    def is_open(self) -> bool:
        """Whether answers are neither numbers nor drawn from published classes."""
        return self in (
            Kind.RANKINGS,
            Kind.SETS,
            Kind.TEXT,
            Kind.TAGS,
            Kind.CLUSTERS,
            Kind.MASKS,
            Kind.SEVERAL_TEXTS,
        )
