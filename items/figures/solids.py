"""Boxes seen from the front, the top and the right, and nets."""

from collections.abc import Callable
from math import atan2, degrees, dist
from typing import Any

from items.content import Content, Number
from items.figures.canvas import SHADE, TINT, Canvas, Point, fitted, polar, several, whole
from items.figures.shapes import label_edge, measure
from kst.errors import KstError

_View = Callable[[Any, Any, Any], Point]


def _scene(length: Number, width: Number, height: Number) -> tuple[Canvas, _View]:
    """A canvas for a box, and where a point (right, back, up) is on it."""

    def flat(x: float, back: float, up: float) -> Point:
        return x + 0.45 * back, up + 0.35 * back

    far = flat(float(length), float(width), float(height))
    canvas, at = fitted([(0, 0), far], 210, 190, (68, 28))
    return canvas, lambda x, back, up: at(flat(x, back, up))


def _prism(canvas: Canvas, at: _View, front: list[tuple[Any, Any]], width: Number) -> None:
    """The front face goes counterclockwise; the faces that look up or right can be seen."""
    canvas.polygon([at(x, 0, up) for x, up in front])
    for (x, up), (next_x, next_up) in zip(front, front[1:] + front[:1], strict=True):
        if next_x < x or next_up > up:
            near, far = ([at(x, b, up), at(next_x, b, next_up)] for b in (0, width))
            canvas.polygon(near + far[::-1], SHADE if next_up > up else "none")


def _box(length: Number, width: Number, height: Number) -> tuple[Canvas, _View]:
    canvas, at = _scene(length, width, height)
    _prism(canvas, at, [(0, 0), (length, 0), (length, height), (0, height)], width)
    return canvas, at


def box(length: Number, width: Number, height: Number, labels: list[Any]) -> Content:
    canvas, at = _box(length, width, height)
    a, b, c = (measure(label, "") for label in labels)
    label_edge(canvas, at(0, 0, 0), at(length, 0, 0), a)
    label_edge(canvas, at(length, 0, 0), at(length, width, 0), b)
    label_edge(canvas, at(0, 0, height), at(0, 0, 0), c)
    return canvas.figure(f"A rectangular prism, {a} long, {b} wide, and {c} tall.")


def cubes(length: int, width: int, height: int) -> Content:
    a, b, c = (whole(size, "The cubes along an edge", 12) for size in (length, width, height))
    canvas, at = _box(a, b, c)
    canvas.lines(
        *([at(x, 0, 0), at(x, 0, c), at(x, b, c)] for x in range(1, a)),
        *([at(0, y, c), at(a, y, c), at(a, y, 0)] for y in range(1, b)),
        *([at(0, 0, z), at(a, 0, z), at(a, b, z)] for z in range(1, c)),
    )
    return canvas.figure(
        f"A solid block of cubes in {several(c, 'layer')}. "
        f"Each layer has {several(b, 'row')} of {several(a, 'cube')}."
    )


def l_solid(length: int, width: int, height: int, top: int, right: int, unit: str = "") -> Content:
    """A step: its front is the L shape with the same length, height, top and right."""
    if not (0 < top < length and 0 < right < height):
        raise KstError("The top and right edges must be shorter than the length and the height.")
    canvas, at = _scene(length, width, height)
    front = [(0, 0), (length, 0), (length, right), (top, right), (top, height), (0, height)]
    _prism(canvas, at, front, width)
    a, b, c, d, e = (measure(size, unit) for size in (length, width, height, top, right))
    label_edge(canvas, at(0, 0, 0), at(length, 0, 0), a)
    label_edge(canvas, at(length, 0, 0), at(length, width, 0), b)
    label_edge(canvas, at(0, 0, height), at(0, 0, 0), c)
    label_edge(canvas, at(top, width, height), at(0, width, height), d)
    label_edge(canvas, at(length, width, 0), at(length, width, right), e)
    return canvas.figure(
        f"A step made of two rectangular prisms side by side. Together they are {a} long, and "
        f"both are {b} wide. The tall one is {d} long and {c} tall. The low one is {e} tall."
    )


def _face(start: Point, end: Point, sides: int) -> list[Point]:
    """The regular polygon on the left of an edge."""
    heading = degrees(atan2(end[1] - start[1], end[0] - start[0]))
    corners = [start]
    for n in range(sides - 1):
        corners.append(polar(corners[-1], dist(start, end), -heading - 360 * n / sides))
    return corners


def net(solid: str, sides: int, layout: int = 0) -> Content:
    """The net of a 'prism' or a 'pyramid' whose base has so many sides, in one of its layouts."""
    name = {3: "triangle", 4: "square", 5: "five-sided face", 6: "six-sided face"}[sides]
    if solid == "prism":
        faces: list[list[Point]] = [
            [(x, 0), (x + 1, 0), (x + 1, 1.6), (x, 1.6)] for x in range(sides)
        ]
        above, below = layout % sides, layout // sides % sides
        faces += [_face((above, 1.6), (above + 1, 1.6), sides)]
        faces += [_face((below + 1, 0), (below, 0), sides)]
        words = f"{sides} rectangles in a row, with a {name} above the row and another below it"
    elif solid == "pyramid":
        base = _face((0, 0), polar((0, 0), 1, 15 * layout), sides)
        faces = [base]
        for (x, y), (u, v) in zip(base, base[1:] + base[:1], strict=True):
            faces.append(
                [(x, y), (u, v), ((x + u) / 2 + 1.2 * (v - y), (y + v) / 2 + 1.2 * (x - u))]
            )
        words = f"a {name} in the middle, with a triangle on each of its sides"
    else:
        raise KstError("A net is of a 'prism' or a 'pyramid'.")
    canvas, at = fitted([corner for face in faces for corner in face], 300, 230, (6, 6))
    for face in faces:
        canvas.polygon([at(corner) for corner in face], TINT)
    return canvas.figure(f"A net: {words}.")


FIGURES = (box, cubes, l_solid, net)
