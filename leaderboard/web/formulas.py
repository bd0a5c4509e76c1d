"""TeX as MathML, which browsers draw with no script or font of ours."""

import html
import re
from xml.etree.ElementTree import Element, tostring

MAX_LENGTH = 2_000

# What may pass the sanitiser. The converter would also write links and styles.
TAGS = {
    *("math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mstyle", "mpadded", "mphantom", "menclose"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "accent", "accentunder", "linethickness"),
    *("form", "fence", "stretchy", "movablelimits", "lspace", "rspace", "minsize", "maxsize"),
    *("width", "columnalign"),
}

# A macro can expand beyond any bound on the text's length.
_DEFINES = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator)(?![A-Za-z])")
# The converter takes the words of these as they stand, up to the first closing brace.
_WORDS = re.compile(r"(\\(?:text[a-z]*|[hmf]box)\s*\{)((?:\\.|[^\\{}])*)\}")
_ESCAPED = re.compile(r"\\([_%&#${} ])|~")
_OPERATOR = re.compile(r"(\\operatorname\*?)\s*\{((?:\\[_,; ]|[\w -])+)\}")
_COMMENT = re.compile(r"(?<!\\)%")  # more often a percent sign, and the rest of its line would vanish
_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {
    "msubsup": 3,
    "munderover": 3,
}


def to_mathml(tex: str, *, is_block: bool) -> str:
    """Not yet sanitised. A formula that cannot be converted is shown as it was typed."""
    from latex2mathml.converter import convert_to_element  # slow to import, and few sites need it

    as_typed = f"<code>{html.escape(tex.strip())}</code>"
    if len(tex) > MAX_LENGTH or _DEFINES.search(tex) or _COMMENT.search(tex):
        return as_typed
    try:
        root = convert_to_element(_for_the_converter(tex), display="block" if is_block else "inline")
        if any(map(_is_garbled, root.iter())):
            return as_typed
        for node in root.iter():  # it holds character references as text, and its own writer escapes nothing
            node.text = node.text and html.unescape(node.text)
            if node.tag == "mo" and len(node):  # to a browser, what lies within one is no longer MathML
                node.tag = "mrow"
        return tostring(root, encoding="unicode", short_empty_elements=False)
    except Exception:  # its errors share no base class
        return as_typed


def _for_the_converter(tex: str) -> str:
    def references(words: str) -> str:
        return _ESCAPED.sub(lambda found: f"&#{ord(found[1] or ' ')};", words)

    def operator(found: re.Match[str]) -> str:
        is_plain = found[2].isalpha()
        return found[0] if is_plain else rf"\mathop{{\mathrm{{{found[2]}}}}}"

    tex = _WORDS.sub(lambda found: f"{found[1]}{references(found[2])}}}", _OPERATOR.sub(operator, tex))
    return tex.replace("{aligned}", "{align*}")  # it knows this layout only by its other name


def _is_garbled(node: Element) -> bool:
    """The converter passes on what it does not understand, and raises nothing."""
    leftovers = "\\{$" if node.tag == "mtext" else "\\"
    return any(mark in (node.text or "") for mark in leftovers) or len(node) != _PARTS.get(
        node.tag, len(node)
    )
