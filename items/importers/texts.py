"""Another tool's text in the question language, where it stays text whatever signs it holds."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Sequence
from html import escape, unescape
from itertools import chain, repeat
from pathlib import PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from items.importers.drafts import FindFile, Text
from items.importers.markup import EMPTY, MATH_GROUPS, UNSHOWN, parse_html
from items.language.rich_text import TAGS
from items.language.slots import SLOT, filled
from kst.errors import KstError
from kst.formats.images import data_url

IMAGE_FOLDER = "images"
MOST_IMAGES = 200  # of one question

_TAGS = {tag: tag for tag in (*TAGS, "h1", "h2")} | dict.fromkeys(MATH_GROUPS, "mrow")
_TAGS |= {"strike": "s", "tt": "code", "kbd": "code", "samp": "code", "var": "i", "cite": "i"}
_TAGS |= {"mark": "b", "center": "div", "figure": "div", "figcaption": "div"}
# A question may speak of "the underlined word".
_STYLES = {
    "u": r"text-decoration[^;]{0,40}underline",
    "s": r"text-decoration[^;]{0,40}line-through",
    "b": r"font-weight: ?(?:bold|[6-9]00)",
    "i": r"font-style: ?italic",
    "sup": r"vertical-align: ?super",
    "sub": r"vertical-align: ?sub",
}
_PART = re.compile(
    r"(?P<code><(?P<tag>pre|code)>.*?</(?P=tag)>)"
    r"|\\\((?P<inline>(?:(?!\\\().)*?)\\\)|\$\$(?P<dollars>.+?)\$\$"
    r"|\[tex\](?P<tex>(?:(?!\[tex\]).)*?)\[/tex\]"
    r"|\\\[(?P<displayed>(?:\\\\|(?!\\[\[\]]).)*+)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>\w+\*?)\}.{0,4000}?\\end\{(?P=name)\})"
    r"|(?P<sign>[{}\\])",
    re.DOTALL,
)
_NOTHING = r"(?:\s|<br>|<(?:p|div)>(?:\s|<br>)*+</(?:p|div)>)"
_IMAGE_FILE = re.compile(r"(?i).*\.(?:png|jpe?g|gif|svg)")


class TextWriter:
    """Writes the texts of one question, and gathers their images and what was changed."""

    def __init__(self, variables: Sequence[str]) -> None:
        self._variables = variables
        self._calls: list[str] = []
        self._described: dict[str, str] = {}  # the file that each description belongs to
        self.images: dict[str, str] = {}
        self.notes: list[str] = []

    def typed(self, source: str) -> str:
        """Plain text, such as an answer that is typed."""
        if re.search(r"\\[(\[]", source):
            raise KstError(f"The answer {source[:40]!r} is LaTeX, which a student does not type.")
        escaped = re.sub("[{}]", r"\\\g<0>", " ".join(source.split()))
        return self._with_values(escaped, "{%s}")

    def rich(self, text: Text, *, inline: bool = False) -> str:
        """HTML with its formulas and images, or nothing if it shows nothing."""
        if not text.html.strip():
            return ""
        if "{mlang" in text.html or 'class="multilang"' in text.html:
            raise KstError("It is written in several languages at once.")
        if "<script" in text.html.lower():
            self.notes.append("A script was removed.")
        html = self._inside(parse_html(text.html), text.find, False)
        html = _PART.sub(lambda part: self._part(part, inline), _trimmed(html))
        html = self._with_values(html, "{%s}")
        if not re.sub(r"<(?!img)[^<>]*>|\s", "", html):
            return ""
        return re.sub(r"<img (\d+)>", lambda image: self._calls[int(image[1])], html)

    def _with_values(self, source: str, shape: str) -> str:
        try:
            return filled(source, lambda position: shape % self._variables[position])
        except IndexError:
            raise KstError("A text cannot hold private-use characters.") from None

    def _part(self, part: re.Match[str], inline: bool) -> str:
        if part["code"] or part["sign"]:
            return re.sub(r"[{}\\]", lambda sign: _literal(sign[0]), part[0])
        if "<img" in part[0]:
            raise KstError("An image stands inside a formula.")
        latex = re.sub(r"<[^<>]*>", "", part[str(part.lastgroup)].replace("<br>", " "))
        latex = re.sub(r"\\(?:begin|end)\{(?:equation\*?|displaymath|math)\}", "", latex)
        if not (latex := " ".join(re.sub(r"\{(?=\{)", "{ ", latex).split())):
            return ""
        latex = self._with_values(latex, "{{%s}}")
        is_displayed = (part["displayed"] or part["environment"]) and not inline
        return rf"\[{latex}\]" if is_displayed else rf"\({latex}\)"

    def _inside(self, element: Element, find: FindFile, keeps_spaces: bool) -> str:
        def words(text: str | None) -> str:
            text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text or "").expandtabs(4)
            return escape(text if keeps_spaces else re.sub(r"[ \n]+", " ", text), quote=False)

        parts = (self._element(own, find, keeps_spaces) + words(own.tail) for own in element)
        return words(element.text) + "".join(parts)

    def _element(self, element: Element, find: FindFile, keeps_spaces: bool) -> str:
        tag, style = element.tag, element.get("style", "").lower()
        is_hidden = "hidden" in element.attrib or re.search(r"display: ?none", style)
        if is_hidden or "hidden-readable" in element.get("class", ""):
            return ""
        if tag in UNSHOWN:
            raise KstError(UNSHOWN[tag])
        if element.get("linethickness", "").startswith("0"):
            raise KstError(UNSHOWN["menclose"])
        if tag == "img":
            return self._image(element, find)
        if tag == "mfenced":
            return f"<mrow>{self._fenced(element, find)}</mrow>"
        inside = self._inside(element, find, keeps_spaces or tag == "pre")
        if tag == "tex":
            return rf"\({inside}\)"
        if tag == "a" and (address := element.get("href", "#"))[:1] not in ("#", ""):
            if not address.startswith("http"):
                raise KstError(f"It links to the file {_file_name(address)!r}.")
            inside += f" ({escape(address)})" * (address not in unescape(inside))
        for own, pattern in _STYLES.items():
            if tag == "span" and re.search(pattern, style):
                inside = f"<{own}>{inside}</{own}>"
        if tag not in _TAGS:
            return inside
        kept = "".join(
            f' {name}="{value}"'
            for name, value in element.items()
            if name in ("colspan", "rowspan", "start", "type") and re.fullmatch(r"\w\d?", value)
        )
        return f"<{tag}>" if tag in EMPTY else f"<{_TAGS[tag]}{kept}>{inside}</{_TAGS[tag]}>"

    def _fenced(self, element: Element, find: FindFile) -> str:
        """Browsers have dropped <mfenced>, so its brackets and commas are written out."""
        marks = list("".join(element.get("separators", ",").split())) or [""]
        signs = chain([element.get("open", "(")], marks, repeat(marks[-1]))
        parts = [self._element(own, find, False) for own in element] or [""]
        inside = "".join(f"<mo>{escape(s)}</mo>{p}" for s, p in zip(signs, parts, strict=False))
        return f"{inside}<mo>{escape(element.get('close', ')'))}</mo>"

    def _image(self, element: Element, find: FindFile) -> str:
        address, words = element.get("src", "").strip(), element.get("alt", "")
        if "equation_image" in element.get("class", "") + address:  # Canvas's formulas
            latex = element.get("data-equation-content") or element.get("title") or words
            if latex := latex.removeprefix("LaTeX:").strip():
                return rf"\({escape(latex, quote=False)}\)"
        if len(self._calls) == MOST_IMAGES:
            raise KstError(f"It has over {MOST_IMAGES} images.")
        name = "image" if address.startswith("data:") else _file_name(address)
        url = data_url(_content(address, find), name)
        kind = re.split("[/+;]", url)[1]
        stem = re.sub(r"[^A-Za-z0-9]+", "-", PurePosixPath(name).stem).strip("-")[:40] or "image"
        file = f"{IMAGE_FOLDER}/{stem}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.{kind}"
        self.images[file] = url
        width = re.fullmatch(r"([1-9]\d{1,2})(?:px)?", element.get("width", ""))
        size = f", {width[1]}" if width else ""
        described = self._description(words or element.get("title", ""), file)
        self._calls.append(f"{{image('{file}', '{escape(described, quote=False)}'{size})}}")
        return f"<img {len(self._calls) - 1}>"

    def _description(self, words: str, file: str) -> str:
        """Choices are told apart by their text, so no two images are described alike."""
        words = SLOT.sub("…", words).translate(str.maketrans("'{}\\", "’() "))  # noqa: RUF001
        words = " ".join("".join(c if c.isprintable() else " " for c in words).split())[:1000]
        if not words or _IMAGE_FILE.fullmatch(words):
            self.notes.append("An image has no description for those who cannot see it.")
            words = "Image"
        while self._described.setdefault(words, file) != file:
            words = f"{words} {list(self.images).index(file) + 1}"
        return words


def is_imported_image(name: str) -> bool:
    """Such a name ends in a hash of the image, so its file can replace no other image."""
    return bool(re.fullmatch(rf"{IMAGE_FOLDER}/[A-Za-z0-9-]+-[0-9a-f]{{12}}\.[a-z]+", name))


def _literal(sign: str) -> str:
    return "&#92;" if sign == "\\" else f"\\{sign}"


def _trimmed(html: str) -> str:
    """Without the empty paragraphs and the wrappers that editors leave."""
    parts = re.split(f"({_NOTHING}++)", html)
    html = "".join(parts[2 * (not parts[0]) : len(parts) - 2 * (not parts[-1])])
    html = re.sub(r"(?:\s|<br>)++(</p>)?", lambda gap: gap[1] or gap[0], html)
    for tag in ("div", "div", "p"):
        inside = html.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>")
        if len(inside) == len(html) - 2 * len(tag) - 5 and f"<{tag}>" not in inside:
            html = inside.strip()
    return html


def _file_name(address: str) -> str:
    return unquote(address.partition("?")[0]).rpartition("/")[2][:100]


def _content(address: str, find: FindFile) -> bytes:
    if re.match(r"(?i)(?:https?:)?//", address):
        raise KstError(f"The image {address[:100]!r} is on the web, and nothing is downloaded.")
    if address.startswith("data:"):
        try:
            return b64decode(unquote(address.partition(",")[2]))
        except ValueError:
            raise KstError("An image inside its text is damaged.") from None
    if not (content := find(address)):
        raise KstError(f"The image {_file_name(address)!r} is missing.")
    return content
