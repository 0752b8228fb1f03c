"""A small SVG writer. Lines and labels take the color of the page's text."""

from collections.abc import Callable, Sequence
from html import escape
from math import cos, radians, sin
from typing import Any

from items.content import MINUS, Content, Number, join, show
from kst.errors import KstError, TooLargeError

Point = tuple[float, float]

MOST_PARTS = 400
ACCENT, SHADE, TINT, GRID = "#1f6fd0", "#6aa9ee", "#6aa9ee40", "#8a93a366"
PAPER = "#fff"


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self._size = round(width), round(height)
        self._parts: list[str] = []

    def _add(self, element: str) -> None:
        if len(self._parts) >= MOST_PARTS:
            raise TooLargeError(f"A figure has over {MOST_PARTS} parts. Use smaller numbers.")
        self._parts.append(element)

    def lines(
        self, *runs: Sequence[Point], color: str = "", width: float = 0, dashed: bool = False
    ) -> None:
        """Each run of points is joined by straight lines."""
        path = "".join(["M" + _points(run) for run in runs])
        style = f' stroke="{color}"' * bool(color) + f' stroke-width="{width}"' * bool(width)
        self._add(f'<path d="{path}"{style}' + ' stroke-dasharray="5 4"' * dashed + "/>")

    def polygon(self, points: Sequence[Point], fill: str = TINT) -> None:
        self._add(f'<polygon points="{_points(points)}" fill="{fill}"/>')

    def region(self, points: Sequence[Point], fill: str) -> None:
        """A polygon without an outline."""
        self._add(f'<polygon points="{_points(points)}" fill="{fill}" stroke="none"/>')

    def rectangle(self, x: float, y: float, width: float, height: float, fill: str = TINT) -> None:
        self._add(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'fill="{fill}"/>'
        )

    def circle(self, center: Point, radius: float, fill: str = "none") -> None:
        x, y = center
        self._add(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{fill}"/>')

    def arc(self, center: Point, radius: float, start: float, end: float) -> None:
        first, last = (_points([polar(center, radius, angle)]) for angle in (start, end))
        self._add(f'<path d="M{first}A{radius} {radius} 0 {int(end - start > 180)} 0 {last}"/>')

    def arrow(self, start: Point, length: float, angle: float, **style: Any) -> None:
        tip = polar(start, length, angle)
        head = [polar(tip, 9, angle + 150), tip, polar(tip, 9, angle - 150)]
        self.lines([start, tip], head, **style)

    def corner(self, vertex: Point, angle: float) -> None:
        """The mark of a right angle that opens from the given direction."""
        first = polar(vertex, 12, angle)
        self.lines([first, polar(first, 12, angle + 90), polar(vertex, 12, angle + 90)])

    def label(
        self, at: Point, value: Any, anchor: str = "middle", size: int = 15, backed: bool = False
    ) -> None:
        """Text whose middle is level with the point. If `backed`, lines pass behind it."""
        edge = f'"{PAPER}" stroke-width="3" paint-order="stroke"' if backed else '"none"'
        self._add(
            f'<text x="{at[0]:.1f}" y="{at[1] + size * 0.35:.1f}" text-anchor="{anchor}" '
            f'font-size="{size}" fill="currentColor" stroke={edge}>{escape(said(value))}</text>'
        )

    def radial_label(self, center: Point, radius: float, degrees: float, value: Any) -> None:
        """Text along a ray from the center, and never upside down."""
        x, y = polar(center, radius, degrees)
        turn = -degrees if degrees <= 90 else 180 - degrees
        self._add(f'<g transform="rotate({turn} {x:.1f} {y:.1f})">')
        self.label((x, y), value, size=14, backed=True)
        self._add("</g>")

    def figure(self, description: str) -> Content:
        width, height = self._size
        description = " ".join(description.split())
        return Content(
            f'<svg role="img" aria-label="{escape(description)}" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" fill="none" stroke="currentColor" '
            f'stroke-width="1.5" stroke-linejoin="round" stroke-linecap="round">'
            f"{''.join(self._parts)}</svg>",
            f"[{description}]",
        )


def _points(points: Sequence[Point]) -> str:
    return " ".join([f"{x:.1f},{y:.1f}" for x, y in points])


def polar(origin: Point, distance: float, degrees: float) -> Point:
    """Angles turn counterclockwise from the right, as on paper."""
    angle = radians(degrees)
    return origin[0] + distance * cos(angle), origin[1] - distance * sin(angle)


def said(value: Any) -> str:
    return " ".join(show(value).text.split())


def on_an_axis(number: Any) -> str:
    """With a narrow minus, so that neighbours stay apart."""
    return said(number).replace(MINUS, "\N{EN DASH}")


def listed(values: Sequence[Any]) -> str:
    return join(values, last=" and " if len(values) == 2 else ", and ").text


def marked(label: Any) -> str:
    """A label as it is read out."""
    return "with a question mark" if label == "?" else said(label)


def several(number: Number, noun: str) -> str:
    return f"{said(number)} {noun}{'s' * (number != 1)}"


def whole(number: Number, what: str, most: int, least: int = 1) -> int:
    """A count that a figure can draw."""
    if number.denominator != 1 or not least <= number <= most:
        raise KstError(f"{what} must be a whole number from {least} to {most}, not {number}.")
    return int(number)


def fitted(
    points: Sequence[Point], width: int = 220, height: int = 160, margin: Point = (60, 28)
) -> tuple[Canvas, Callable[[Point], Point]]:
    """A canvas that holds the points, and the map to it from their plane, where y goes up."""
    xs, ys = [float(x) for x, _ in points], [float(y) for _, y in points]
    left, top, across, down = min(xs), max(ys), max(xs) - min(xs), max(ys) - min(ys)
    scale = min(width / across, height / down)
    canvas = Canvas(across * scale + 2 * margin[0], down * scale + 2 * margin[1])
    return canvas, lambda p: (margin[0] + (p[0] - left) * scale, margin[1] + (top - p[1]) * scale)
