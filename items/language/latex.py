"""LaTeX formulas. Each is converted once; values go into the converted tree, never into LaTeX."""

import re
from collections.abc import Callable, Collection
from html import escape, unescape
from xml.etree.ElementTree import Element

from items.content import MINUS, OPERATORS, Content, as_mathml, bracketed, math, show
from items.language.expression import MOST_NESTING, Expression, expression
from items.language.scope import Scope
from kst.errors import KstError, TooLargeError

MOST_LATEX = 1_000

_FIRST_SLOT = 0xE000  # private-use characters stand for the values
_SLOT = re.compile("[\ue000-\uf8ff]")
_MACRO = re.compile(r"\\(?:[gex]?def|let|(?:re)?new\w+|Declare\w+)(?![a-zA-Z])")
# The converter copies its input into the output, so only these are written out again.
_LEAVES = {"mi", "mn", "mo", "mtext", "mspace"}
_BRANCHES = {"mfrac", "msqrt", "mroot", "msup", "msub", "msubsup", "mover", "munder"}
_BRANCHES |= {"munderover", "mtable", "mtr", "mtd", "mphantom"}
_ATTRIBUTES = {"stretchy", "fence", "form", "accent", "mathvariant", "linethickness", "width"}
_LAYOUTS = {
    "mfrac": "{0}/{1}",
    "msup": "{0}^{1}",
    "msub": "{0}_{1}",
    "munder": "{0}_{1}",
    "mover": "{0}{1}",
    "msubsup": "{0}_{1}^{2} ",
    "munderover": "{0}_{1}^{2} ",
    "mroot": "{0}^(1/{1})",
}

_Part = Callable[[list[Content]], tuple[str, str]]  # from the values to MathML and plain text


def formula(source: str, names: Collection[str]) -> Expression:
    """A formula in which {{a}} stands for a value."""
    from latex2mathml.converter import convert_to_element  # slow to import

    if len(source) > MOST_LATEX:
        raise TooLargeError(f"A formula has over {MOST_LATEX:,} characters. Split it.")
    if _MACRO.search(source) or _SLOT.search(unescape(source)):
        raise KstError("A formula cannot define commands or hold private-use characters.")
    values: list[Expression] = []

    def slot(match: re.Match[str]) -> str:
        values.append(expression(match[1], names))
        return chr(_FIRST_SLOT + len(values) - 1)

    latex = re.sub(r"\{\{([^{}]+)\}\}", slot, source)
    try:
        tree = convert_to_element(latex)
    except Exception:  # its errors have no common root
        raise KstError(f"Cannot read the formula {source!r}. Check its braces.") from None
    root = _part(tree, 0)

    def fill(scope: Scope) -> Content:
        mathml, text = root([scope.checked(show(value(scope))) for value in values])
        return math(mathml, " ".join(text.split()))

    return fill


def _part(element: Element, depth: int) -> _Part:
    if depth > MOST_NESTING:
        raise TooLargeError(f"A formula is nested over {MOST_NESTING} deep.")
    tag = element.tag if element.tag in _LEAVES | _BRANCHES else "mrow"
    kept = [f' {k}="{escape(v)}"' for k, v in element.attrib.items() if k in _ATTRIBUTES]
    opening, closing = f"<{tag}{''.join(kept)}>", f"</{tag}>"
    if tag in _LEAVES:
        return _leaf(tag, unescape(element.text or ""), opening, closing)
    children = [_part(child, depth + 1) for child in element]

    def fill(values: list[Content]) -> tuple[str, str]:
        parts = [child(values) for child in children]
        inside = "".join([mathml for mathml, _ in parts])
        return opening + inside + closing, _plain(tag, [text for _, text in parts])

    return fill


def _leaf(tag: str, text: str, opening: str, closing: str) -> _Part:
    if tag == "mi" and re.match(r"\\\w", text):
        raise KstError(f"{text} is not a LaTeX command that can be typeset.")

    def fill(values: list[Content]) -> tuple[str, str]:
        if _SLOT.fullmatch(text):
            value = values[ord(text) - _FIRST_SLOT]
            return as_mathml(value), f" {value.text} " if value.text in OPERATORS else value.text
        filled = _SLOT.sub(lambda slot: values[ord(slot[0]) - _FIRST_SLOT].text, text)
        spaced = filled in OPERATORS or tag == "mspace" or (tag != "mtext" and filled[1:].isalpha())
        return opening + escape(filled) + closing, f" {filled} " if spaced else filled

    return fill


def _plain(tag: str, parts: list[str]) -> str:
    if tag in _LAYOUTS:
        return _LAYOUTS[tag].format(*(bracketed(part.strip()) for part in parts))
    if tag == "msqrt":
        return "√" + bracketed("".join(parts).strip())
    if tag in ("mtable", "mtr"):
        return ("; " if tag == "mtable" else "  ").join(parts)
    text = ""
    for part in parts:
        is_sign = part.strip() == MINUS and text.strip()[-1:] in {"", "(", *OPERATORS}
        touches = "/" in part + text[-3:] and text[-1:].isalnum() and part[:1].isalnum()
        text += part.strip() if is_sign else " " * touches + part  # 2 1/2 is not 21/2
    return text
