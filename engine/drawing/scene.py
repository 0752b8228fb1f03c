"""A picture as boxes and arrows, and its rendering as SVG. Lengths are in pixels."""

import math
import re
from dataclasses import dataclass
from html import escape

FONT_SIZE = 12
LINE_HEIGHT = 15
_FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
_LINE_COLOUR = "#7b8494"

Point = tuple[float, float]


@dataclass(frozen=True)
class Style:
    fill: str
    border: str
    border_width: float = 1
    ink: str = "#1c2330"
    mark: str = ""  # says the same as the colour
    meaning: str = ""


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    lines: list[str]
    style: Style
    title: str = ""

    def texts(self) -> list[tuple[float, float, str]]:
        """The middle of each line's baseline, the mark included."""
        indent = 14 if self.style.mark else 0
        x, middle = self.x + (self.width + indent) / 2, self.y + self.height / 2 + FONT_SIZE / 3
        top = middle - LINE_HEIGHT * (len(self.lines) - 1) / 2
        lines = [(x, top + LINE_HEIGHT * i, _printable(line)) for i, line in enumerate(self.lines)]
        return [(self.x + 11, middle, self.style.mark), *lines] if indent else lines


@dataclass(frozen=True)
class Line:
    curve: list[Point]  # the start, then two control points and an end for each cubic piece
    is_dashed: bool = False
    head: tuple[Point, ...] = ()


@dataclass(frozen=True)
class Scene:
    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]
    description: str


def _printable(text: str) -> str:
    """XML has no way to write these."""
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def _points(points: list[Point] | tuple[Point, ...]) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)


def as_svg(scene: Scene) -> str:
    """One element with no script, style sheet or id, so that it can stand inside any page."""
    width, height = math.ceil(scene.width), math.ceil(scene.height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(scene.description)}" '
        f'font-family="{_FONTS}" font-size="{FONT_SIZE}" text-anchor="middle">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<g fill="none" stroke="{_LINE_COLOUR}">',
    ]
    for line in scene.lines:
        dashes = ' stroke-dasharray="5 4"' * line.is_dashed
        parts.append(f'<path d="M{_points(line.curve[:1])}C{_points(line.curve[1:])}"{dashes}/>')
    heads = dict.fromkeys(f"M{_points(line.head)}Z" for line in scene.lines if line.head)
    parts.append(f'</g><path d="{"".join(heads)}" fill="{_LINE_COLOUR}"/>')
    for box in scene.boxes:
        style = box.style
        parts += [
            f'<g fill="{style.ink}"><title>{escape(_printable(box.title))}</title>',
            f'<rect x="{box.x:.0f}" y="{box.y:.0f}" width="{box.width:.0f}" '
            f'height="{box.height:.0f}" rx="6" fill="{style.fill}" stroke="{style.border}" '
            f'stroke-width="{style.border_width}"/>',
            *(f'<text x="{x:.0f}" y="{y:.0f}">{escape(text)}</text>' for x, y, text in box.texts()),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])
