"""The coordinate plane that graphs and points are drawn on."""

import math
from fractions import Fraction
from typing import Any

from items.content import Content, DecimalNumber, Number
from items.figures.canvas import ACCENT, GRID, PAPER, Canvas, Point, on_an_axis, said, whole
from kst.errors import KstError

_COLORS = ACCENT, "#c4551c", "#17917f", "#8a5bc7"
_SIDE, _NUMBERS = 270, 14  # pixels: the grid's side, and the type on its axes


class Scale:
    """One axis: its ends, its grid lines, and those of them that have a number."""

    def __init__(self, ends: list[Number], step: Number | None, name: str) -> None:
        if len(ends) != 2 or ends[0] >= ends[1] or (step is not None and step <= 0):
            raise KstError(f"Give {name} as [low, high], and a step above 0.")
        self.low, self.high = map(float, ends)
        self.length = self.high - self.low
        sizes = (n * Fraction(10) ** power for power in range(-6, 30) for n in (1, 2, 5))
        least = 1 if self.length >= 3 else 0
        self.step = step or next(n for n in sizes if n >= least and self.length <= 24 * n)
        first, last = math.ceil(Fraction(ends[0], self.step)), ends[1] // self.step
        whole(last - first + 1, f"The number of grid lines on {name}", 61, 2)
        self.lines = [DecimalNumber(n * self.step) for n in range(first, last + 1)]
        self.zero = min(max(0, self.low), self.high)  # where the other axis runs
        self.widest = max(len(said(line)) for line in self.lines)

    def numbered(self, room: float) -> list[DecimalNumber]:
        gap = _SIDE * self.step / self.length
        every = next((n for n in (1, 2, 4, 5, 10, 20) if n * gap >= room), 50)
        return [line for line in self.lines if line / self.step % every == 0]

    def holds(self, value: float) -> bool:
        return self.low - 1e-9 <= value <= self.high + 1e-9

    def is_on_a_line(self, value: float) -> bool:
        return abs(math.remainder(value / self.step, 1)) < 1e-7

    def told(self, value: float, less: str, more: str) -> str:
        places = 1 - math.floor(math.log10(self.step))
        rounded = DecimalNumber(round(Fraction(abs(value)), places))
        about = "about " * (abs(rounded - abs(value)) > 1e-7)
        return f"{about}{said(rounded)} {less if value < 0 else more}"


class Plane:
    """A grid with numbered axes. Labels are placed last, where they cover nothing."""

    def __init__(self, across: Scale, up: Scale, names: list[str]) -> None:
        self.across, self.up, self._names = across, up, names
        self._has_titles = max(map(len, names)) > 1
        self._left = 12 + 8 * up.widest if up.zero == up.low or across.low > -across.step else 16
        self.canvas = Canvas(self._left + _SIDE + 30, _SIDE + 56 + 20 * self._has_titles)
        self._taken: list[Point] = []  # ink that a label must keep clear of
        self._written: list[Point] = []  # the letters among it
        self._labels: list[tuple[Point, Any]] = []
        self._dots: list[Point] = []
        self._curves = 0
        runs = [[(x, up.low), (x, up.high)] for x in map(float, across.lines)]
        runs += [[(across.low, y), (across.high, y)] for y in map(float, up.lines)]
        self.canvas.lines(*([self.at(*end) for end in run] for run in runs), color=GRID, width=1)
        self.canvas.arrow(self.at(across.low, up.zero), _SIDE + 12, 0)
        self.canvas.arrow(self.at(across.zero, up.low), _SIDE + 12, 90)

    def at(self, x: float | Number, y: float | Number) -> Point:
        across, up = (x - self.across.low) / self.across.length, (y - self.up.low) / self.up.length
        return self._left + _SIDE * across, 32 + _SIDE * (1 - up)

    def told(self, x: float, y: float) -> str:
        return f"{self.across.told(x, 'left', 'right')} and {self.up.told(y, 'down', 'up')}"

    def next_color(self) -> str:
        self._curves += 1
        return _COLORS[(self._curves - 1) % len(_COLORS)]

    def stroke(self, runs: list[list[Point]], color: str, dashed: bool, label: Any) -> None:
        if not runs:
            raise KstError("A curve lies outside its graph. Widen x or y, or change 'where'.")
        drawn = [[self.at(*point) for point in run] for run in runs]
        self.canvas.lines(*drawn, color=color, width=2.5, dashed=dashed)
        self._taken += [point for run in drawn for point in run]
        self._labels.append((drawn[-1][len(drawn[-1]) * 7 // 8], label))

    def dot(self, x: Number, y: Number, label: Any, is_open: bool = False) -> None:
        if not (self.across.holds(float(x)) and self.up.holds(float(y))):
            raise KstError(f"The point ({said(x)}, {said(y)}) lies outside its graph.")
        self.canvas.circle(self.at(x, y), 5, PAPER if is_open else ACCENT)
        self._taken.append(self.at(x, y))
        self._dots.append(self.at(x, y))
        self._labels.append((self.at(x, y), label))

    def figure(self, description: str) -> Content:
        self._number_the_axes()
        for place, label in self._labels:
            if said(label):
                self._place_label(place, said(label))
        return self.canvas.figure(description)

    def _number_the_axes(self) -> None:
        x0, y0 = self.at(self.across.zero, self.up.zero)
        is_corner = self.up.zero == self.up.low
        for x in self.across.numbered(7 * self.across.widest + 5):
            if x or is_corner:
                self._number(x, [(self.at(x, 0)[0], y0 + side) for side in (12, -12)])
        for y in self.up.numbered(20):
            if y or (self.across.zero == self.across.low and not is_corner):
                reach = 7 + 4 * len(said(y))
                self._number(y, [(x0 + side, self.at(0, y)[1]) for side in (-reach, reach)])
        across, up = self._names
        if self._has_titles:
            self.canvas.label((self._left + _SIDE / 2, _SIDE + 66), across)
            self.canvas.label((2, 9), up, "start")
        else:
            self.canvas.label((self._left + _SIDE + 22, y0), across)
            self.canvas.label((x0, 9), up)

    def _number(self, number: Number, sides: list[Point]) -> None:
        """On the first side of its axis where it hides no dot."""
        text = on_an_axis(number)
        for side in sides:
            if all(math.dist(dot, ink) > 9.5 for dot in self._dots for ink in _letters(side, text)):
                self._write(side, text, _NUMBERS)
                return

    def _write(self, middle: Point, text: str, size: int) -> None:
        self.canvas.label(middle, text, size=size, backed=True)
        self._taken += _letters(middle, text)
        self._written += _letters(middle, text)

    def _place_label(self, place: Point, text: str) -> None:
        reach = 7 + 4.5 * len(text)
        others = [ink for ink in self._taken if 0 < math.dist(ink, place) < 2 * reach + 30]
        x0, y0 = self.at(self.across.zero, self.up.zero)

        def is_free(middle: Point) -> bool:
            return all(
                5 < x < self._left + _SIDE + 25
                and all(abs(x - u) >= 11 or abs(y - v) >= 12 for u, v in self._written)
                for x, y in _letters(middle, text)
            )

        def clearance(middle: Point) -> float:
            letters = _letters(middle, text)
            axes = [6 + min(abs(x - x0), abs(y - y0)) for x, y in letters]
            return min(16, *axes, *(math.dist(a, b) for a in letters for b in others))

        sides = (1, -1), (-1, -1), (1, 1), (-1, 1), (0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)
        for further in (0, 6, 12, 18):  # only as far from the place as it must be
            across, down = reach + further, 13 + further
            middles = [(place[0] + across * dx, place[1] + down * dy) for dx, dy in sides]
            if free := list(filter(is_free, middles)):
                break
        self._write(max(free or middles, key=clearance), text, 16)


def _letters(middle: Point, text: str) -> list[Point]:
    return [(middle[0] + 8 * (n - (len(text) - 1) / 2), middle[1]) for n in range(len(text[:40]))]


def plane(x: list[Number], y: list[Number], steps: list[Number], names: list[str]) -> Plane:
    across, up = steps or (None, None)
    return Plane(Scale(x, across, "x"), Scale(y, up, "y"), names)
