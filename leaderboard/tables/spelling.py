"""When two pieces of text say the same thing."""

import re
import unicodedata
from decimal import Decimal

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?"
MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none", "missing", "?", "-", "."}
)
ANY_MISSING = f"(?i:{'|'.join(map(re.escape, sorted(MISSING)))})"
# Signs and digits as word processors and East Asian keyboards write them.
PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")

_PLAIN_MARKS = str.maketrans("\xa0\u202f‘’“”–—", "  ''\"\"--", "\u200b\u200e\u200f\u2060")
_NUMBER = re.compile(NUMBER)
_NUMERIC = re.compile(r"[-+−]?[$€£]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\s?[%$€£]?")
_WRAPPED = re.compile(r"""(?:np\.\w+|tensor|array)\((.*)\)|\[(.*)\]|b?'(.*)'|="(.*)\"""")
_TRUE = "true t yes y 1 wahr vrai verdadero verdadeiro vero waar sant prawda истина"
_FALSE = "false f no n 0 falsch faux falso onwaar falskt fałsz ложь"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


def name_key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def looks_numeric(text: str) -> bool:
    return len(text) < 100 and _NUMERIC.fullmatch(text) is not None


def unwrapped(text: str) -> str:
    """A value without what printing it added: `[3]`, `np.int64(3)`, `tensor(3)`, `b'cat'`."""
    for _ in range(2):
        if found := _WRAPPED.fullmatch(text):
            text = found[found.lastindex or 0].strip()
    return text


def as_decimal(text: str) -> Decimal | None:
    """The exact number that the text spells, with a point or a comma."""
    if not text.isascii():
        text = text.translate(PLAIN_DIGITS)
    text = text.replace(",", ".")
    return Decimal(text) if len(text) < 100 and _NUMBER.fullmatch(text) else None


def value_key(text: str) -> str | Decimal:
    """Equal for `7`, `007`, `7.0` and `7e0`, for both ways to write `é`, and for `'` and `’`."""
    text = unwrapped(text)
    number = as_decimal(text)
    return unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS) if number is None else number


def truth_value(text: str) -> bool | None:
    key = value_key(text)
    if isinstance(key, Decimal):
        return bool(key) if key in (0, 1) else None
    return _TRUTH.get(key.casefold())
