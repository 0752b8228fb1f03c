"""Figures that are read against a scale: number lines, the plots on them, rulers and clocks."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

from items.content import Content, DecimalNumber, Number, mixed
from items.figures.canvas import (
    ACCENT,
    SHADE,
    Canvas,
    listed,
    on_an_axis,
    polar,
    said,
    several,
    whole,
)
from items.figures.graphs import Plotted
from kst.errors import KstError

_WIDTH, _MARGIN = 360, 30


class _Axis:
    """A number line across a canvas, with a label on every so many marks."""

    def __init__(
        self, canvas: Canvas, y: float, low: Number, high: Number, step: Number, every: int
    ) -> None:
        self._low, self._step, self._every = low, step, whole(every, "every", 60)
        self._is_decimal = DecimalNumber in (type(low), type(step))
        self.steps = whole(Fraction(high - low, step), "The number of steps", 60)
        marks = range(self.steps + 1)
        for direction in (0, 180):
            canvas.arrow((_WIDTH / 2, y), _WIDTH / 2 - 4, direction)
        reach = [5 if mark % every else 9 for mark in marks]
        canvas.lines(*([(self.x(m), y - reach[m]), (self.x(m), y + reach[m])] for m in marks))
        self.labels = [self._label(mark) for mark in marks[::every]]
        for mark, label in zip(marks[::every], self.labels, strict=True):
            canvas.label((self.x(mark), y + 23), on_an_axis(label))

    def _label(self, mark: int) -> str:
        value = self._low + mark * self._step
        return said(DecimalNumber(value) if self._is_decimal else mixed(value))

    def x(self, mark: int) -> float:
        return _MARGIN + mark * (_WIDTH - 2 * _MARGIN) / self.steps

    def mark(self, value: Number) -> int:
        mark = Fraction(value - self._low, self._step)
        if mark.denominator != 1 or not 0 <= mark <= self.steps:
            raise KstError(f"{said(value)} is not at a mark of the number line.")
        return int(mark)

    def place(self, mark: int) -> str:
        """Where a mark is, as an eye would find it."""
        label, past = divmod(mark, self._every)
        position = f"{several(past, 'mark')} to the right of" if past else "at"
        return f"{position} {self.labels[label]}"

    def __str__(self) -> str:
        between = (
            f" Marks split the space from each label to the next into {self._every} equal parts."
        )
        return f"number line labeled {listed(self.labels)}." + between * (self._every > 1)


def number_line(
    low: Number, high: Number, step: Number, every: int = 1, dot: Number | None = None
) -> Content:
    canvas = Canvas(_WIDTH, 64)
    axis = _Axis(canvas, 24, low, high, step, every)
    if dot is None:
        return canvas.figure(f"A {axis}")
    canvas.circle((axis.x(axis.mark(dot)), 24), 6, ACCENT)
    return canvas.figure(f"A {axis} A dot is {axis.place(axis.mark(dot))}.")


def inequality_line(low: int, high: int, sign: str, number: int) -> Content:
    sign = {"≤": "<=", "≥": ">="}.get(sign, sign)
    if sign not in ("<", ">", "<=", ">="):
        raise KstError("The sign must be '<', '>', '<=' or '>='.")
    canvas = Canvas(_WIDTH, 78)
    axis = _Axis(canvas, 40, low, high, 1, 1)
    x, closed, right = axis.x(axis.mark(number)), "=" in sign, ">" in sign
    length = (_WIDTH - x if right else x) - 14
    canvas.arrow((x + (7 if right else -7), 18), length, 0 if right else 180, color=ACCENT, width=3)
    canvas.circle((x, 18), 7, ACCENT if closed else "none")
    return canvas.figure(
        f"A {axis} {'A filled' if closed else 'An open'} circle is at {said(number)}, "
        f"with an arrow going {'right' if right else 'left'} from it."
    )


def solution_line(
    where: Plotted, low: Number = -10, high: Number = 10, step: Number = 1, every: int | None = None
) -> Content:
    """The numbers x for which a condition holds. Each end must be at a mark."""
    canvas = Canvas(_WIDTH, 78)
    every = every or next(n for n in (1, 2, 5) if high - low <= 12 * n * step or n == 5)
    axis = _Axis(canvas, 40, low, high, step, every)

    def holds(mark: float) -> bool:
        return bool(where.value(float(low + mark * step), 0))

    marks = range(axis.steps + 1)
    if any(holds(mark + 1e-6) != holds(mark + 1 - 1e-6) for mark in marks[:-1]):
        raise KstError("An end of the solution is not at a mark. Change the step.")
    ends = [m for m in marks if not holds(m - 1e-6) == holds(m) == holds(m + 1e-6)]
    told = [f"{'A filled' if holds(m) else 'An open'} circle is {axis.place(m)}." for m in ends]
    for left, right in pairwise([None, *ends, None]):
        if not holds((right or 0) - 1e-6 if left is None else left + 1e-6):
            continue
        start = 8 if left is None else axis.x(left) + 7
        end = _WIDTH - 8 if right is None else axis.x(right) - 7
        canvas.lines([(start, 18), (end, 18)], color=ACCENT, width=3)
        for mark, tail, direction in ((left, end, 180), (right, start, 0)):
            if mark is None:
                canvas.arrow((tail, 18), end - start, direction, color=ACCENT, width=3)
        first = "the left arrow" if left is None else f"the circle {axis.place(left)}"
        last = "the right arrow" if right is None else f"the circle {axis.place(right)}"
        told.append(f"A thick line runs from {first} to {last}.")
    for mark in ends:
        canvas.circle((axis.x(mark), 18), 7, ACCENT if holds(mark) else "none")
    return canvas.figure(f"A {axis} {' '.join(told)}")


def dot_plot(title: Any, low: Number, step: Number, counts: list[int]) -> Content:
    """So many dots over each number, from `low` on."""
    y = 18 * whole(max(counts), "The tallest stack", 12) + 18
    canvas = Canvas(_WIDTH, y + 60)
    axis = _Axis(canvas, y, low, low + step * (len(counts) - 1), step, 1)
    for mark, count in enumerate(counts):
        for n in range(count):
            canvas.circle((axis.x(mark), y - 20 - 18 * n), 6, SHADE)
    canvas.label((_WIDTH / 2, y + 48), title)
    stacks = [f"{several(n, 'dot')} over {x}" for n, x in zip(counts, axis.labels, strict=True)]
    return canvas.figure(f"A dot plot: {said(title)}. It has {listed(stacks)}.")


def box_plot(
    title: Any, low: Number, high: Number, step: Number, every: int, values: list[Number]
) -> Content:
    """The values are the least, the three quartiles and the greatest."""
    canvas = Canvas(_WIDTH, 130)
    axis = _Axis(canvas, 68, low, high, step, every)
    marks = [axis.mark(value) for value in sorted(values)]
    least, left, middle, right, most = map(axis.x, marks)
    canvas.rectangle(left, 14, right - left, 36)
    canvas.lines([(least, 32), (left, 32)], [(right, 32), (most, 32)], [(middle, 14), (middle, 50)])
    canvas.lines(*([(x, 24), (x, 40)] for x in (least, most)))
    canvas.label((_WIDTH / 2, 116), title)
    a, b, c, d, e = map(axis.place, marks)
    return canvas.figure(
        f"A box plot: {said(title)}. It is on a {axis} The left whisker ends {a}. The box starts "
        f"{b}, has its inside line {c}, and ends {d}. The right whisker ends {e}."
    )


def ruler(length: Number, inches: int = 4, parts: int = 4) -> Content:
    """A ribbon on a ruler with so many parts to the inch."""
    marks = range(whole(inches, "inches", 12) * whole(parts, "parts", 16) + 1)
    end = whole(length * parts, "The length in marks", marks[-1])
    xs = [20 + 320 * mark / marks[-1] for mark in marks]
    canvas = Canvas(_WIDTH, 100)
    canvas.rectangle(xs[0], 8, xs[end] - xs[0], 20, SHADE)
    canvas.rectangle(6, 32, 348, 64, "none")
    reach = [22 if m % parts == 0 else 16 if 2 * m % parts == 0 else 10 for m in marks]
    canvas.lines(*([(xs[m], 32), (xs[m], 32 + reach[m])] for m in marks))
    for inch, x in enumerate(xs[::parts]):
        canvas.label((x, 66), inch)
    canvas.label((_WIDTH / 2, 85), "inches")
    inch, past = divmod(end, parts)
    return canvas.figure(
        f"A ribbon on a ruler. Marks split each inch into {parts} equal parts. The ribbon starts "
        f"at 0 and ends {several(past, 'mark') + ' past' if past else 'at'} the {inch}."
    )


def clock(hour: int, minute: int) -> Content:
    hour, minute = whole(hour, "The hour", 12), whole(minute, "The minute", 59, 0)
    canvas, center = Canvas(240, 240), (120, 120)
    canvas.circle(center, 116)
    for marks, inner, width in ((range(60), 108, 1), (range(0, 60, 5), 103, 2.5)):
        ticks = ([polar(center, inner, 6 * m), polar(center, 115, 6 * m)] for m in marks)
        canvas.lines(*ticks, width=width)
    for number in range(1, 13):
        canvas.label(polar(center, 88, 90 - 30 * number), number, size=18)
    canvas.lines([center, polar(center, 56, 90 - 30 * hour - minute / 2)], width=6)
    canvas.lines([center, polar(center, 105, 90 - 6 * minute)], color=ACCENT, width=2.5)
    canvas.circle(center, 4, "currentColor")
    short = f"is between the {hour} and the {hour % 12 + 1}" if minute else f"points to the {hour}"
    past = f"{several(minute % 5, 'small mark')} past" if minute % 5 else "to"
    return canvas.figure(
        f"A clock. The short hand {short}. The long hand points {past} the {minute // 5 or 12}."
    )


FIGURES = (number_line, inequality_line, solution_line, dot_plot, box_plot, ruler, clock)
