"""Angles and pairs of lines."""

from itertools import pairwise
from math import radians, sin
from typing import Any

from items.content import Content
from items.figures.canvas import ACCENT, GRID, SHADE, Canvas, fitted, marked, polar, whole


def _rays(*directions: float) -> tuple[Canvas, tuple[float, float]]:
    tips = [polar((0, 0), 1, -direction) for direction in directions]
    box = [(-0.15, -0.15), (0.15, 0.15), *tips]
    xs, ys = zip(*box, strict=True)
    size = round(150 * (max(xs) - min(xs))), round(150 * (max(ys) - min(ys)))
    canvas, at = fitted(box, *size, margin=(14, 14))
    for direction in directions:
        canvas.arrow(at((0, 0)), 150, direction, width=2)
    return canvas, at((0, 0))


def _opening(degrees: int) -> str:
    how = "just as wide as" if degrees == 90 else "wider than" if degrees > 90 else "less wide than"
    return f"{how} the corner of a square"


def angle(degrees: int, turn: int = 0) -> Content:
    canvas, vertex = _rays(turn, turn + whole(degrees, "degrees", 180))
    if degrees == 90:
        canvas.corner(vertex, turn)
    else:
        canvas.arc(vertex, 22, turn, turn + degrees)
    if degrees == 180:
        return canvas.figure("An angle whose two rays point in opposite directions.")
    return canvas.figure(f"An angle that opens {_opening(degrees)}.")


def split_angle(first: int, second: int, labels: list[Any]) -> Content:
    """Two angles side by side, with a label in each."""
    total = whole(first + second, "The two angles together", 180)
    canvas, vertex = _rays(0, whole(first, "first", total), total)
    one, other = labels
    for start, end, radius, label in ((0, first, 30, one), (first, total, 38, other)):
        canvas.arc(vertex, radius, start, end)
        canvas.label(polar(vertex, 82 if end - start < 50 else 62, (start + end) / 2), label)
    return canvas.figure(
        f"An angle split into two parts, marked {marked(one)} and {marked(other)}."
    )


def protractor(degrees: int, side: str = "right") -> Content:
    """One ray lies along the base, on the 'left' or the 'right'."""
    base = {"right": 0, "left": 180}[side]
    direction = abs(base - whole(degrees, "degrees", 179))
    canvas, center = Canvas(336, 182), (168, 170)
    canvas.arc(center, 158, 0, 180)
    marks = range(0, 181, 5)
    ticks = ([polar(center, 152 if m % 10 else 147, m), polar(center, 158, m)] for m in marks)
    canvas.lines(*ticks, width=1)
    canvas.lines([polar(center, 158, 0), polar(center, 158, 180)], width=1)
    canvas.lines([polar(center, 117, m) for m in marks], color=GRID, width=1)
    for ray in (base, direction):
        canvas.lines([center, polar(center, 150, ray)], color=SHADE, width=1)  # behind the numbers
        canvas.lines([center, polar(center, 86, ray)], color=ACCENT, width=2.5)
        canvas.arrow(polar(center, 147, ray), 20, ray, color=ACCENT, width=2.5)
    for mark in marks[::2]:  # upright numbers that a child can read would overlap
        canvas.radial_label(center, 132, mark, 180 - mark)
        canvas.radial_label(center, 102, mark, mark)
    return canvas.figure(
        f"An angle on a protractor with two scales. One ray points {side}, through {180 - base} on "
        f"the outer scale and {base} on the inner scale. The other goes through "
        f"{180 - direction} on the outer scale and {direction} on the inner scale."
    )


def two_lines(degrees: int, turn: int = 0) -> Content:
    """Lines that cross at an angle, or are parallel if it is 0."""
    canvas, center = Canvas(220, 220), (110, 110)
    apart = 0 if whole(degrees, "degrees", 179, 0) else 24
    for side, direction in ((90, turn), (-90, turn + degrees)):
        for way in (0, 180):
            canvas.arrow(polar(center, apart, turn + side), 100, direction + way, width=2)
    if degrees == 90:
        canvas.corner(center, turn)
    if apart:
        return canvas.figure("Two lines that stay the same distance apart.")
    return canvas.figure(f"Two lines that cross. One angle there opens {_opening(degrees)}.")


def transversal(degrees: int, upper: list[Any], lower: list[Any]) -> Content:
    """A line across two parallel ones, which it meets at `degrees` on its upper right.

    Each crossing has four labels, counterclockwise from the upper right. An empty one is left out.
    """
    slant = 1 / sin(radians(whole(degrees, "degrees", 140, 40)))
    canvas, center = Canvas(320, 230), (160, 115)
    sides = 0, degrees, 180, 180 + degrees, 360
    corners = "upper right", "upper left", "lower left", "lower right"
    told = []
    for name, way, labels in (("upper", degrees, upper), ("lower", 180 + degrees, lower)):
        crossing = polar(center, 50 * slant, way)
        canvas.arrow(center, 108 * slant, way, width=2)
        for along in (0, 180):
            canvas.arrow((center[0], crossing[1]), 150, along, width=2)
        for corner, (start, end), label in zip(corners, pairwise(sides), labels, strict=True):
            if label != "":
                room = 44 if end - start < 90 else 34
                canvas.arc(crossing, 14, start, end)
                canvas.label(polar(crossing, room, (start + end) / 2), label)
                told.append(f"At the {name} crossing, the {corner} angle is {marked(label)}.")
    return canvas.figure(f"A slanted line crosses two horizontal lines. {' '.join(told)}")


FIGURES = (angle, split_angle, protractor, two_lines, transversal)
