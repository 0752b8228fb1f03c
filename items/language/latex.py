"""LaTeX formulas. Each is converted once; values go into the converted tree, never into LaTeX."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from html import escape, unescape
from itertools import pairwise
from xml.etree.ElementTree import Element

from items.content import MINUS, OPERATORS, Content, as_mathml, math, show
from items.language.expression import MOST_NESTING, Expression, expression
from items.language.filling import Filling
from items.language.latex_dialects import standard
from items.language.mathml import BRANCHES, LEAVES, plain_text
from items.language.signs import tidied
from items.language.slots import SLOT, filled, position_of, refuse_slots, slot
from kst.errors import KstError, TooLargeError

MOST_LATEX = 4_000

_MACRO = re.compile(r"\\(?:[gex]?def|let|(?:re)?new(?!line)\w+|Declare\w+)(?![a-zA-Z])")
_DASH = re.compile(r"(?P<words>\\text\w*\{[^{}]*\})|\N{EN DASH}")  # a word processor's minus
# The converter copies its input into the output, so only known tags and these are written out.
_ATTRIBUTES = {"stretchy", "fence", "form", "accent", "mathvariant", "linethickness", "width"}
_ATTRIBUTES |= {"accentunder", "columnalign", "mathcolor", "maxsize", "minsize", "notation"}
_BEFORE_A_TERM = {*OPERATORS, "(", "[", ","}

_Part = Callable[[list[Content]], tuple[str, str]]  # from the values to MathML and plain text


def formula(source: str, names: Collection[str], tidy: bool = False) -> Expression:
    """A formula in which {{a}} stands for a value."""
    if len(source) > MOST_LATEX:
        raise TooLargeError(f"A formula has over {MOST_LATEX:,} characters. Split it.")
    if _MACRO.search(source):
        raise KstError("A formula cannot define commands.")
    refuse_slots(source)
    expressions: list[Expression] = []

    def to_slot(match: re.Match[str]) -> str:
        expressions.append(expression(match[1], names))
        return slot(len(expressions) - 1)

    latex = re.sub(r"\{\{([^{}]+)\}\}", to_slot, source)
    latex = _DASH.sub(lambda match: match["words"] or "-", latex)
    as_written = _converted(latex, source)

    def fill(filling: Filling) -> Content:
        root, values = as_written, [filling.checked(own(filling)) for own in expressions]
        if tidy:
            tidy_latex, values = tidied(latex, values, is_latex=True)
            root = _converted(tidy_latex.replace(MINUS, "-"), source)
        mathml, text = root([filling.checked(show(value)) for value in values])
        return math(mathml, " ".join(text.split()))

    return fill


@lru_cache(4096)
def _converted(latex: str, source: str) -> _Part:
    from latex2mathml.converter import convert_to_element  # slow to import

    latex = standard(latex)
    try:
        tree = convert_to_element(latex)
    except Exception:  # its errors have no common root
        raise KstError(f"Cannot read the formula {source!r}. Check its braces.") from None
    for row in tree.iter("mrow"):
        for before, sign in pairwise(row):
            # A browser spaces the minus of y = -x as if it subtracted.
            if unescape(sign.text or "") == MINUS and unescape(before.text or "") in _BEFORE_A_TERM:
                sign.set("form", "prefix")
    return _part(tree, 0)


def _part(element: Element, depth: int) -> _Part:
    if depth > MOST_NESTING:
        raise TooLargeError(f"A formula is nested over {MOST_NESTING} deep.")
    tag = element.tag if element.tag in LEAVES | BRANCHES else "mrow"
    kept = [f' {k}="{escape(v)}"' for k, v in element.attrib.items() if k in _ATTRIBUTES]
    opening, closing = f"<{tag}{''.join(kept)}>", f"</{tag}>"
    if tag in LEAVES:
        return _leaf(tag, unescape(element.text or ""), opening, closing)
    if element.get("linethickness") == "0":
        tag = "binomial"
    elif "strike" in element.get("notation", ""):
        tag = "cancelled"
    children = [_part(child, depth + 1) for child in element]

    def fill(values: list[Content]) -> tuple[str, str]:
        parts = [child(values) for child in children]
        inside = "".join([mathml for mathml, _ in parts])
        return opening + inside + closing, plain_text(tag, [text for _, text in parts])

    return fill


def _leaf(tag: str, text: str, opening: str, closing: str) -> _Part:
    if tag == "mi" and text == "&":
        text = ""  # it only lines things up
    if tag == "mi" and re.match(r"\\\w", text):
        raise KstError(f"{text} is not a LaTeX command that can be typeset.")

    def fill(values: list[Content]) -> tuple[str, str]:
        if SLOT.fullmatch(text):
            value = values[position_of(text)]
            return as_mathml(value), f" {value.text} " if value.text in OPERATORS else value.text
        own = filled(text, lambda position: values[position].text)
        return opening + escape(own) + closing, plain_text(tag, [own])

    return fill
