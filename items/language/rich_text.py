"""HTML that an author or another tool wrote. Only its structure is kept."""

import re
from html.parser import HTMLParser

import nh3

from items.content import Content, bracketed
from items.language.mathml import BRANCHES, LEAVES, plain_text

_BLOCKS = {"p", "div", "blockquote", "pre", "ul", "ol", "dl", "dt", "dd", "table", "caption"}
_BLOCKS |= {"h3", "h4", "h5", "h6"}
_INLINE = {"b", "strong", "i", "em", "u", "s", "del", "ins", "code", "small", "sub", "sup"}
_EMPTY = {"br", "hr"}
MATH = {"math", "mrow", *LEAVES, *BRANCHES}
TAGS = {*_BLOCKS, *_INLINE, *_EMPTY, *MATH, "li", "thead", "tbody", "tfoot", "tr", "th", "td"}
_CLEANER = nh3.Cleaner(
    tags=TAGS,
    clean_content_tags={"script", "style", "title", "annotation", "annotation-xml"},
    attributes={"*": set(), "ol": {"start", "type"}}
    | {cell: {"colspan", "rowspan"} for cell in ("th", "td")},
    attribute_filter=lambda tag, name, value: (
        value if re.fullmatch(r"\d\d?|[aAiI]", value) else None
    ),
)


def rich_text(source: str) -> Content:
    """
    >>> rich_text('<p onclick="steal()">x<sup>2</sup></p><script>steal()</script>')
    Content(html='<p>x<sup>2</sup></p>', text='x^2')
    """
    html = _CLEANER.clean(re.sub(r"(?i)(</?h)[12]\b", r"\g<1>3", source))  # the page has those
    reader = _PlainText()
    reader.feed(html)
    reader.close()
    lines = (line.rstrip().removesuffix(" |") for line in "".join(reader.parts[0]).split("\n"))
    return Content(html, "\n".join(line.strip() for line in lines if line.strip()))


class _PlainText(HTMLParser):
    """Reads cleaned HTML, in which every element is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[list[str]] = [[]]  # of each open element
        self._tags: list[str] = [""]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _EMPTY:
            self.parts[-1].append("\n")
        else:
            self.parts.append([])
            self._tags.append(tag)

    def handle_data(self, data: str) -> None:
        if data.strip() or self._tags[-1] not in {*MATH, "ol"}:
            self.parts[-1].append(data if "pre" in self._tags else re.sub(r"\s+", " ", data))

    def handle_endtag(self, tag: str) -> None:
        parts = self.parts.pop()
        self._tags.pop()
        text = "".join(parts)
        if tag in MATH:
            text = plain_text(tag, parts)
        elif tag in ("sup", "sub") and text.strip():
            text = ("^" if tag == "sup" else "_") + bracketed(text.strip())
        elif tag in ("th", "td"):
            text = " ".join(text.split()) + " | "
        elif tag == "li":
            mark = f"{len(self.parts[-1]) + 1}." if self._tags[-1] == "ol" else "-"
            text = f"\n{mark} {text.strip()}\n"
        elif tag in _BLOCKS or tag == "tr":
            text = f"\n{text}\n"
        self.parts[-1].append(text)
