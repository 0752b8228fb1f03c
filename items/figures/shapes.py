"""Flat shapes, drawn to scale."""

from collections.abc import Callable, Sequence
from math import asin, atan2, degrees, dist, pi, radians, sin
from typing import Any

from items.content import Content, Number
from items.figures.canvas import ACCENT, Canvas, Point, fitted, listed, marked, polar, said, whole
from kst.errors import KstError


def measure(length: Number, unit: str) -> str:
    return f"{said(length)} {unit}".strip()


def label_edge(canvas: Canvas, start: Point, end: Point, label: Any) -> None:
    """Label an edge on its right-hand side, which is outside a shape drawn counterclockwise."""
    outward = degrees(atan2(start[1] - end[1], end[0] - start[0])) - 90
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    across, _ = polar((0, 0), 1, outward)
    anchor = "start" if across > 0.15 else "end" if across < -0.15 else "middle"
    canvas.label(polar(middle, 14 - 7 * abs(across), outward), label, anchor)


def _outline(
    points: Sequence[tuple[Any, Any]], labels: Sequence[Any] = ()
) -> tuple[Canvas, Callable[[Point], Point]]:
    """A shape whose corners go counterclockwise, with labels on its first sides."""
    canvas, at = fitted(points, 210, 180, (68, 28))
    corners = [at(point) for point in points]
    canvas.polygon(corners)
    for n, label in enumerate(labels):
        if label != "":
            label_edge(canvas, corners[n], corners[(n + 1) % len(corners)], label)
    return canvas, at


def regular_polygon(sides: int, turn: int = 0) -> Content:
    step = 360 / whole(sides, "sides", 20, 3)
    canvas, _ = _outline([polar((0, 0), 1, 90 + step * (n + 0.5) + turn) for n in range(sides)])
    return canvas.figure(f"A flat shape with {sides} equal straight sides and equal angles.")


def polygon(lengths: list[Number], labels: list[Any] | None = None, turn: int = 0) -> Content:
    """A polygon with sides of these lengths. Its corners lie on a circle."""
    sides = [float(length) for length in lengths[: whole(len(lengths), "The sides", 12, 3)]]

    def arcs(radius: float) -> list[float]:
        return [2 * asin(side / 2 / radius) for side in sides]

    low, high = max(sides) / 2, sum(sides)
    if min(sides) <= 0 or sum(arcs(low)) < 2 * pi - 1e-6:
        raise KstError("The longest side is too long to draw this polygon. Make the sides closer.")
    for _ in range(24):
        radius = (low + high) / 2
        low, high = (radius, high) if sum(arcs(radius)) > 2 * pi else (low, radius)
    steps = [degrees(arc) for arc in arcs(high)]
    start = turn - 90 - steps[0] / 2
    corners = [polar((0, 0), 1, -start - sum(steps[:n])) for n in range(len(sides))]
    canvas, _ = _outline(corners, labels or [])
    marks = f", marked {listed([marked(label) for label in labels])}" if labels else ""
    return canvas.figure(f"A flat shape with {len(sides)} straight sides{marks}.")


def rectangle(width: Number, height: Number, labels: list[Any]) -> Content:
    below, beside = labels
    canvas, _ = _outline([(0, 0), (width, 0), (width, height), (0, height)], labels)
    return canvas.figure(
        f"A rectangle. Its bottom side is marked {marked(below)}. "
        f"Its right side is marked {marked(beside)}."
    )


def right_triangle(base: Number, height: Number, labels: list[Any]) -> Content:
    """The labels are for the base, the upright side and the hypotenuse."""
    below, beside, slanted = labels
    canvas, at = _outline([(0, 0), (base, 0), (base, height)], labels)
    canvas.corner(at((float(base), 0)), 90)
    return canvas.figure(
        f"A right triangle. The sides that meet at the right angle are marked {marked(below)} "
        f"and {marked(beside)}. The third side is marked {marked(slanted)}."
    )


def l_shape(width: int, height: int, top: int, right: int, unit: str = "") -> Content:
    """A rectangle without its top right corner, so that the top and right sides are shorter."""
    if not (0 < top < width and 0 < right < height):
        raise KstError("The top and right sides must be shorter than the width and the height.")
    corners = [(0, 0), (width, 0), (width, right), (top, right), (top, height), (0, height)]
    a, b, c, d = (measure(length, unit) for length in (width, right, top, height))
    canvas, _ = _outline(corners, [a, b, "", "", c, d])
    return canvas.figure(
        f"An L shape with square corners. The bottom is {a} long and the left side is {d} tall. "
        f"The top of the tall part is {c} long. The right side of the low part is {b} tall."
    )


def trapezoid(
    base: Number, top: Number, height: Number, shift: Number, unit: str = "", slant: Any = ""
) -> Content:
    """The top starts `shift` to the right. A top of 0 gives a triangle; of `base`, a parallelogram.

    `slant` is a length to mark on the left side.
    """
    corners = [(0, 0), (base, 0), (shift + top, height), (shift, height)]
    a, b, h = (measure(length, unit) for length in (base, top, height))
    side = measure(slant, unit) if slant else ""
    canvas, at = _outline(corners, [a, "", b if 0 < top != base else "", side])
    foot, peak = at((float(shift), 0)), at((float(shift), float(height)))
    canvas.lines([foot, peak], color=ACCENT, dashed=True)
    canvas.corner(foot, 0)
    canvas.label((foot[0] + 5, 0.55 * foot[1] + 0.45 * peak[1]), h, "start")
    name = "triangle" if not top else "parallelogram" if top == base else "trapezoid"
    return canvas.figure(
        f"A {name}. Its bottom side is {a}. "
        + f"Its top side, parallel to the bottom, is {b}. " * (name == "trapezoid")
        + f"Its slanted left side is {side}. " * bool(side)
        + f"A dashed line of {h} goes from the top straight down to the bottom, at a right angle."
    )


def triangle(left: int, right: int) -> Content:
    """A triangle with these angles at its base. All three angles are marked."""
    top = whole(180 - whole(left, "left", 178) - whole(right, "right", 178), "The top angle", 178)
    peak = polar((0, 0), sin(radians(right)) / sin(radians(top)), -left)
    canvas, at = fitted([(0, 0), (1, 0), peak], 320, 200, (12, 12))
    corners = [at((0, 0)), at((1, 0)), at(peak)]
    canvas.polygon(corners)
    directions = (left / 2, 180 - right / 2, 180 + left + top / 2)
    for corner, size, direction in zip(corners, (left, right, top), directions, strict=True):
        room = min(14 / sin(radians(size / 2)) + 10, dist(corners[0], corners[1]) / 2)
        canvas.label(polar(corner, room, direction), f"{size}°", size=14)
    return canvas.figure(f"A triangle with angles of {left}°, {right}°, and {top}°.")


FIGURES = (regular_polygon, polygon, rectangle, right_triangle, l_shape, trapezoid, triangle)
