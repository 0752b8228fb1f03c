r"""Text with {values} and \(formulas\) in it. A dollar sign is only ever a dollar sign."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from html import unescape

from items.content import Content, show
from items.language.expression import Expression, expression
from items.language.filling import Filling
from items.language.latex import formula
from items.language.rich_text import rich_text
from items.language.signs import tidied
from items.language.slots import filled, refuse_slots, slot
from kst.errors import KstError

Template = Callable[[Filling], Content]

_SPECIAL = re.compile(
    r"\\(?P<brace>[{}])|\\\((?P<formula>.*?)\\\)|\\\[(?P<displayed>.*?)\\\]"
    r"|\{(?P<value>(?:[^{}]|\{[^{}]*\})*+)\}|(?P<unmatched>[{}]|\\\()",
    re.DOTALL,
)
_cleaned = lru_cache(4096)(rich_text)


def template(
    source: str, names: Collection[str], *, tidy: bool = False, html: bool = False
) -> Template:
    r"""
    >>> template(r"${2 + 3} buys \(\frac{{6 * 2}}{x+1}\)", [])(Filling("seed")).text
    '$5 buys 12/(x + 1)'
    >>> template("{1}x + {0}y - {-3}", [], tidy=True)(Filling("seed")).text
    'x + 3'
    """
    source = source.strip()
    refuse_slots(source)
    expressions: list[Expression] = []

    def to_slot(match: re.Match[str]) -> str:
        if match["unmatched"]:
            near = source[max(0, match.end() - 20) : match.end() + 20]
            raise KstError(
                rf"The {match[0]} in {near!r} has no partner. "
                r"Write a value as {a}, a formula as \(x\), and a plain brace as \{ or \}."
            )
        if match["brace"]:
            return match["brace"]
        kind = str(match.lastgroup)
        inside = unescape(match[kind]) if html else match[kind]
        own = expression(inside, names) if kind == "value" else formula(inside, names, tidy)
        expressions.append(own)
        place = slot(len(expressions) - 1)
        if kind == "displayed":
            return f"<div>{place}</div>" if html else f"\n{place}\n"
        return place

    with_slots = _SPECIAL.sub(to_slot, source)

    if not expressions:
        constant = _cleaned(with_slots) if html else show(with_slots)
        return lambda filling: filling.checked(constant)

    def fill(filling: Filling) -> Content:
        text, values = with_slots, [filling.checked(own(filling)) for own in expressions]
        if tidy:
            text, values = tidied(text, values, is_latex=False)
        frame, shown = _cleaned(text) if html else show(text), [show(own) for own in values]
        line_break = "<br>" if html else "\n"
        content: Content = filling.checked(
            Content(
                filled(frame.html, lambda n: shown[n].html.replace("\n", line_break)),
                filled(frame.text, lambda n: shown[n].text),
            )
        )
        return content

    return fill


def paragraphs(content: Content) -> Content:
    """Each line as a paragraph."""
    lines = [line.strip() for line in content.html.split("\n") if line.strip()]
    html = "".join(line if line.startswith("<table") else f"<p>{line}</p>" for line in lines)
    return Content(html, content.text.rstrip())
