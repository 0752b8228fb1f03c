"""Where the marks of a chart over time go, in percent of its width and height."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from engine.classroom.growth.measure import Point

_LEAST_RANGE = 4  # topics, so that a class that stands still has a flat line
_DATES = 4  # as many labels as a phone has room for


class Chart(NamedTuple):
    line: str  # this and the next are an SVG element's `points`
    band: str
    dots: list[tuple[float, float, Point]]
    levels: list[tuple[float, int]]
    dates: list[tuple[float, date]]


def chart_of(points: Sequence[Point]) -> Chart | None:
    """The line starts at no growth. One day makes no chart."""
    if len(points) < 2:
        return None
    start, days = points[0].date, max((points[-1].date - points[0].date).days, 1)
    values = [0, *(v for own in points for v in (own.change, own.low, own.high) if v is not None)]
    step = _round_step(max(max(values) - min(values), _LEAST_RANGE) / 4)
    bottom = math.floor(min(values) / step) * step
    top = max(math.ceil(max(values) / step) * step, bottom + _LEAST_RANGE)

    def x(day: date) -> float:
        return round(100 * (day - start).days / days, 2)

    def y(value: float) -> float:
        return round(100 * (top - value) / (top - bottom), 2)

    def through(places: Sequence[tuple[date, float]]) -> str:
        return " ".join(f"{x(day)},{y(value)}" for day, value in places)

    edges = [(own.date, own.high) for own in points if own.high is not None]
    edges += [(own.date, own.low) for own in points[::-1] if own.low is not None]
    labelled = {start + timedelta(round(days * n / (_DATES - 1))) for n in range(_DATES)}
    return Chart(
        through([(start, 0), *((own.date, own.change) for own in points)]),
        through(edges),
        [(x(own.date), y(own.change), own) for own in points if own.is_assessment],
        [(y(level), level) for level in range(bottom, top + 1, step)],
        [(x(day), day) for day in sorted(labelled)],
    )


def _round_step(least: float) -> int:
    power: int = 10 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
