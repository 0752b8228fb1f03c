"""Another tool's HTML as a tree that is well formed and holds nothing that runs."""

import re
from collections.abc import Callable
from html import escape
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

import nh3

from items.importers.package import MOST_DEPTH
from items.language.rich_text import MATH
from kst.errors import TooLargeError

MOST_TEXT = 100_000  # characters of one text, without its images
MOST_TAGS = 5_000

EMPTY = {"br", "hr", "img"}
MATH_GROUPS = {"mstyle", "mpadded", "semantics", "mfenced"}
# A question that has one of these would make no sense without it.
UNSHOWN = {
    **dict.fromkeys(("audio", "video"), "It plays a sound or a video."),
    **dict.fromkeys(
        ("iframe", "object", "embed", "applet", "canvas", "jsxgraph"),
        "It embeds a page, a program or a recording.",
    ),
    **dict.fromkeys(("input", "select", "textarea"), "Its text has fields of its own."),
    "svg": "It has a drawing inside its text. Make that an image file.",
    **dict.fromkeys(
        ("menclose", "mmultiscripts", "mlongdiv", "mstack", "maction", "apply"),
        "Its MathML has a part that cannot be shown.",
    ),
}
_DROPPED = {"script", "style", "title", "xml", "annotation", "annotation-xml"}
_KEPT = {*nh3.ALLOWED_TAGS, *MATH, *MATH_GROUPS, *UNSHOWN, "tex", "tfoot"} - _DROPPED
_UNWRAPPED = {"font", "html", "head", "body", "meta", "link", "big", "section", "label", "form"}
_UNWRAPPED |= {"main", "picture", "source", "nolink", "address", "button", "nobr", "noscript"}
_ATTRIBUTES = {"alt", "class", "data-equation-content", "hidden", "href", "src", "style", "title"}
_ATTRIBUTES |= {"colspan", "rowspan", "start", "type", "width"}
_ATTRIBUTES |= {"open", "close", "separators", "linethickness"}
_CLEANER = nh3.Cleaner(
    tags=_KEPT,
    clean_content_tags=_DROPPED,
    attributes={"*": _ATTRIBUTES},
    url_schemes={"http", "https", "data"},
    link_rel=None,
)
_OPENING = re.compile(r"""<(?:[!?]|/?([a-zA-Z][\w:-]*+)(?:[\s/](?:"[^"]*+"|[^<>])*+)?>)?""")
_HELD_IMAGE = re.compile(r"base64,[\w+/=\s]*+")


def check_length(source: str) -> None:
    if len(_HELD_IMAGE.sub("", source)) > MOST_TEXT or source.count("<") > MOST_TAGS:
        raise TooLargeError(f"A text has over {MOST_TEXT:,} characters or {MOST_TAGS:,} tags.")


def parse_html(source: str) -> Element:
    """What only looks like a tag, as in `a<b` or `List<String>`, stays text."""

    def tag_or_text(match: re.Match[str]) -> str:
        name = (match[1] or "").lower()
        is_tag = name in _KEPT or name in _DROPPED or name in _UNWRAPPED or ":" in name
        return match[0] if is_tag or match[0] in ("<!", "<?") else "&lt;" + match[0][1:]

    check_length(source)
    reader = _TreeReader()
    reader.feed(f"<div>{_CLEANER.clean(_OPENING.sub(tag_or_text, source))}</div>")
    return reader.builder.close()


class _TreeReader(HTMLParser):
    """Reads cleaned HTML, in which every element is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.builder, self._open = TreeBuilder(), list[str]()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        self._open.append(tag)
        if len(self._open) > MOST_DEPTH:
            raise TooLargeError(f"Its HTML is nested over {MOST_DEPTH} deep.")
        if tag in (*EMPTY, "col", "area", "wbr", "input", "embed"):
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._open[-1:] == [tag]:
            self.builder.end(self._open.pop())

    def handle_data(self, data: str) -> None:
        self.builder.data(data)


def inner_html(element: Element, html: Callable[[Element], str] | None = None) -> str:
    """The content of an XML element as HTML. `html` writes each child."""
    parts = ((html or outer_html)(own) + escape(own.tail or "", quote=False) for own in element)
    return escape(element.text or "", quote=False) + "".join(parts)


def outer_html(element: Element, html: Callable[[Element], str] | None = None) -> str:
    attributes = "".join(f' {k}="{escape(v)}"' for k, v in element.items() if k in _ATTRIBUTES)
    closing = "" if element.tag in EMPTY else f"{inner_html(element, html)}</{element.tag}>"
    return f"<{element.tag}{attributes}>{closing}"
