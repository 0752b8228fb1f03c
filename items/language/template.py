r"""Text with {values} and \(formulas\) in it. A dollar sign is only ever a dollar sign."""

import re
from collections.abc import Callable, Collection

from items.content import Content, join, show
from items.language.expression import Expression, expression
from items.language.latex import formula
from items.language.scope import Scope
from kst.errors import KstError

Template = Callable[[Scope], Content]

_SPECIAL = re.compile(
    r"\\(?P<brace>[{}])|\\\((?P<formula>.*?)\\\)"
    r"|\{(?P<value>(?:[^{}]|\{[^{}]*\})*+)\}|(?P<unmatched>[{}]|\\\()",
    re.DOTALL,
)


def template(source: str, names: Collection[str]) -> Template:
    r"""
    >>> template(r"${2 + 3} buys \(\frac{{6 * 2}}{x+1}\)", [])(Scope("seed")).text
    '$5 buys 12/(x + 1)'
    """
    source = source.strip()
    parts: list[Content | Expression] = []
    end = 0
    for match in _SPECIAL.finditer(source):
        parts.append(show(source[end : match.start()]))
        end = match.end()
        if match["unmatched"]:
            raise KstError(
                rf"The {match[0]} in {source[max(0, end - 20) : end + 20]!r} has no partner. "
                r"Write a value as {a}, a formula as \(x\), and a plain brace as \{ or \}."
            )
        if match["brace"]:
            parts.append(show(match["brace"]))
        elif match["formula"] is not None:
            parts.append(formula(match["formula"], names))
        else:
            parts.append(expression(match["value"], names))
    parts.append(show(source[end:]))

    def fill(scope: Scope) -> Content:
        values = [p if isinstance(p, Content) else scope.checked(p(scope)) for p in parts]
        filled: Content = scope.checked(join(values, ""))
        return filled

    return fill


def paragraphs(content: Content) -> Content:
    """Each line as a paragraph."""
    lines = [line.strip() for line in content.html.split("\n") if line.strip()]
    html = "".join(line if line.startswith("<table") else f"<p>{line}</p>" for line in lines)
    return Content(html, content.text)
