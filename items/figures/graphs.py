"""Graphs of functions, points and inequalities.

Their words say where things lie on the grid, as an eye finds them, and never give an equation.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from items.content import Content, Number
from items.figures.canvas import Point, listed, said
from items.figures.plane import Plane, Scale, plane
from kst.errors import KstError

MOST_DRAWN = 40

_SAMPLES = 180  # along a curve
_TOLD = 9  # places on one curve


@dataclass(frozen=True)
class Plotted:
    """An expression in x and y. One comparison also has its sign, and left side minus right."""

    value: Callable[[float, float], float]
    sign: str = ""
    gap: Callable[[float, float], float] | None = None


@dataclass(frozen=True)
class Drawn:
    """A part of a graph. It draws itself on the plane, and says what it drew."""

    draw: Callable[[Plane], str]


def graph(
    *parts: Any,
    x: list[Number] | None = None,
    y: list[Number] | None = None,
    steps: list[Number] | None = None,
    axes: list[Any] | None = None,
    alt: Any = "",
) -> Content:
    """Curves, points and shaded regions, given one by one or in lists."""
    flat = [own for part in parts for own in (part if isinstance(part, list) else [part])]
    if len(flat) > MOST_DRAWN or not all(isinstance(part, Drawn) for part in flat):
        raise KstError(f"A graph holds up to {MOST_DRAWN} of curve, shade, point and segments.")
    x = x or [-10, 10]
    names = [said(name) for name in axes or "xy"]
    own = plane(x, y or x, steps or [], names)
    told = " ".join([part.draw(own) for part in flat])
    return own.figure(
        said(alt)
        or f"A graph with {names[0]} across and {names[1]} up. Places are from the origin. {told}"
    )


def point(x: Number, y: Number, label: Any = "", open: bool = False) -> Drawn:
    def draw(plane: Plane) -> str:
        plane.dot(x, y, label, open)
        name = _named("An open circle" if open else "A dot", label)
        return f"{name} is {plane.told(float(x), float(y))}."

    return Drawn(draw)


def segments(corners: list[list[Number]], label: Any = "", dashed: bool = False) -> Drawn:
    """Straight lines from each [x, y] to the next."""

    def draw(plane: Plane) -> str:
        points = [(float(x), float(y)) for x, y in corners]
        if not all(plane.across.holds(x) and plane.up.holds(y) for x, y in points):
            raise KstError("A corner of the segments lies outside its graph.")
        run = [_between(a, b, n / 16) for a, b in pairwise(points) for n in range(17)]
        plane.stroke([run], plane.next_color(), dashed, label)
        places = ", then to ".join(plane.told(*corner) for corner in points)
        return f"{_named('A path of straight lines', label)} goes from {places}."

    return Drawn(draw)


def curve(
    of: Plotted,
    low: Number | None = None,
    high: Number | None = None,
    label: Any = "",
    dashed: bool = False,
) -> Drawn:
    """A function of x, or an equation that has y only to the first power."""
    if of.sign not in ("", "="):
        raise KstError("curve takes a function of x or an equation. Use shade for an inequality.")
    return Drawn(lambda plane: _trace(plane, of, plane.next_color(), dashed, label, low, high))


def shade(where: Plotted, label: Any = "") -> Drawn:
    """The side of a curve where an inequality holds. The curve is dashed if it is left out."""
    if where.sign not in ("<", "<=", ">", ">="):
        raise KstError("shade takes one inequality, such as y < 2*x + 1.")

    def draw(plane: Plane) -> str:
        color, across, up = plane.next_color(), plane.across, plane.up
        if (upright := _upright(where, across)) is not None:
            is_more = where.value(upright + 1, 0)
            edge, side = across.high if is_more else across.low, "right" if is_more else "left"
            outline = [(upright, up.low), (upright, up.high), (edge, up.high), (edge, up.low)]
            region = f"to the {side} of"
        else:
            heights = [(x, _height(where, x)) for x in _spread(across.low, across.high)]
            known = [(x, y) for x, y in heights if math.isfinite(y)]
            is_more = where.value(known[0][0], known[0][1] + 1)
            edge, region = (up.high, "above") if is_more else (up.low, "below")
            outline = [(x, min(max(y, up.low), up.high)) for x, y in known]
            outline += [(known[-1][0], edge), (known[0][0], edge)]
        plane.canvas.region([plane.at(*corner) for corner in outline], color + "30")
        border = _trace(plane, where, color, "=" not in where.sign, label)
        return f"{border} The region {region} it is shaded."

    return Drawn(draw)


def _named(thing: str, label: Any) -> str:
    return f"{thing} labeled {said(label)}" if said(label) else thing


def _spread(low: float, high: float) -> list[float]:
    return [low + (high - low) * n / _SAMPLES for n in range(_SAMPLES + 1)]


def _between(a: Point, b: Point, share: float) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share


def _height(of: Plotted, x: float) -> float:
    """The y of a curve, or NaN where it has none."""
    try:
        if of.gap is None:
            return of.value(x, math.nan)
        at_0, at_1, at_3 = (of.gap(x, y) for y in (0, 1, 3))
        height = at_0 / (at_0 - at_1)
    except (ArithmeticError, ValueError):
        return math.nan
    if not math.isclose(at_3 - at_0, 3 * (at_1 - at_0), rel_tol=1e-3):
        raise KstError("A graph needs y only to the first power. Draw each half as a function.")
    return height


def _upright(of: Plotted, across: Scale) -> float | None:
    """The x of a vertical line."""
    if of.gap is None or any(
        math.isfinite(_height(of, x)) for x in _spread(across.low, across.high)
    ):
        return None
    x = of.gap(0, 0) / (of.gap(0, 0) - of.gap(1, 0))
    if abs(of.gap(x, 0)) > 1e-9 or not across.holds(x):
        raise KstError("An equation without y must be one vertical line inside the graph.")
    return x


def _trace(
    plane: Plane,
    of: Plotted,
    color: str,
    dashed: bool,
    label: Any,
    low: Number | None = None,
    high: Number | None = None,
) -> str:
    across, up, style = plane.across, plane.up, "dashed" if dashed else "solid"
    if (upright := _upright(of, across)) is not None:
        plane.stroke([[(upright, y) for y in _spread(up.low, up.high)]], color, dashed, label)
        line = _named(f"A {style} vertical line", label)
        return f"{line} is {across.told(upright, 'left', 'right')}."
    start = across.low if low is None else max(across.low, float(low))
    end = across.high if high is None else min(across.high, float(high))
    samples = [(x, _height(of, x)) for x in _spread(start, end)]
    runs = list(_runs(of, samples, up))
    plane.stroke(runs, color, dashed, label)

    rises = [b[1] - a[1] for a, b in pairwise(samples)]
    is_straight = all(abs(rise - rises[0]) < 1e-9 * up.length for rise in rises)
    places = [(float(x), _height(of, float(x))) for x in across.lines if start <= x <= end]
    places = [(x, y) for x, y in places if up.holds(y)] or [runs[0][0], runs[-1][-1]]
    crossings = [(x, y) for x, y in places if up.is_on_a_line(y)]
    if len(crossings) >= (2 if is_straight else 3):
        places = crossings
    every = len(places) - 1 if is_straight else math.ceil(len(places) / _TOLD)
    through = "; ".join(plane.told(*place) for place in places[:: every or 1])
    told = f"{_named(f'A {style} ' + ('straight line' if is_straight else 'curve'), label)} "
    if low is not None or high is not None:
        told += f"runs from {plane.told(*runs[0][0])} to {plane.told(*runs[-1][-1])}, and "
    told += f"goes through: {through}."
    return told if is_straight else f"{told} From left to right it {_course(runs)}."


def _course(runs: list[list[Point]]) -> str:
    """How a curve rises and falls."""
    words = {1: "rises", 0: "is level", -1: "falls"}
    pieces = []
    for run in runs[:6]:
        rises = (round(b[1] - a[1], 9) for a, b in pairwise(run))
        ways = [(way, len(list(own))) for way, own in groupby((n > 0) - (n < 0) for n in rises)]
        pieces.append(listed([words[way] for way, count in ways if way or count > 1][:8]))
    return ", then after a gap ".join(pieces)


def _runs(of: Plotted, samples: list[Point], up: Scale) -> Iterator[list[Point]]:
    """The unbroken pieces of a curve, cut off at the top and the bottom of the graph."""
    run: list[Point] = []
    for a, b in pairwise(samples):
        rise, piece = b[1] - a[1], []
        if math.isfinite(rise) and not (abs(rise) > up.length / 50 and _jumps(of, a, b)):
            shares = sorted((y - a[1]) / rise for y in (up.low, up.high)) if rise else [0, 1]
            first, last = max(shares[0], 0), min(shares[1], 1)
            if first < last and (rise or up.holds(a[1])):
                piece = [_between(a, b, first), _between(a, b, last)]
        if run and not (piece and math.dist(run[-1], piece[0]) < 1e-9 * up.length):
            yield run
            run = []
        run += piece[bool(run) :]
    if run:
        yield run


def _jumps(of: Plotted, a: Point, b: Point) -> bool:
    """Whether a steep step stays as high when it is looked at closely."""
    rise = abs(b[1] - a[1])
    for _ in range(8):
        middle = (x := (a[0] + b[0]) / 2), _height(of, x)
        a, b = (a, middle) if abs(middle[1] - a[1]) > abs(b[1] - middle[1]) else (middle, b)
    return not abs(b[1] - a[1]) < rise / 2


FIGURES = (graph, curve, shade, point, segments)
