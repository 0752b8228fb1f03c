"""Graphs of data, the coordinate grid and tables."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

from items.content import Content, Number, like, show
from items.figures.canvas import ACCENT, GRID, SHADE, Canvas, Point, listed, said, several, whole
from items.figures.plane import plane

_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 352, 36, 236


def _graph(
    kind: str, title: Any, names: list[Any], values: list[Number], step: Number, every: int
) -> tuple[Canvas, list[Point], str]:
    """Axes with a grid line at each step, the top of each value, and all that in words."""
    heights = [whole(Fraction(value, step), "A value in steps", 20, 0) for value in values]
    lines = (max(heights) // whole(every, "every", 10) + 1) * every
    ys = [_BOTTOM - (_BOTTOM - _TOP) * line / lines for line in range(lines + 1)]
    width = (_RIGHT - _LEFT) / whole(len(names), "The number of values", 12)
    xs = [_LEFT + width * (n + 0.5) for n in range(len(names))]
    canvas = Canvas(360, 264)
    canvas.label((180, 14), title)
    canvas.lines(*([(_LEFT, y), (_RIGHT, y)] for y in ys), color=GRID, width=1)
    canvas.lines([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)])
    labels = [like(line * step, step) for line in range(0, lines + 1, every)]
    for y, label in zip(ys[::every], labels, strict=True):
        canvas.label((_LEFT - 7, y), label, "end")
    said_heights = []
    for x, name, height in zip(xs, names, heights, strict=True):
        canvas.label((x, _BOTTOM + 15), name)
        label, above = divmod(height, every)
        position = f"{several(above, 'grid line')} above" if above else "at"
        said_heights.append(f"{said(name)}: {position} {said(labels[label])}.")
    between = f" Grid lines split the space between labels into {every} equal parts." * (every > 1)
    description = f"A {kind}: {said(title)}. The scale is labeled {listed(labels)}.{between} "
    tops = [(x, ys[height]) for x, height in zip(xs, heights, strict=True)]
    return canvas, tops, description + " ".join(said_heights)


def _bars(canvas: Canvas, tops: list[Point], description: str, share: float) -> Content:
    width = share * (_RIGHT - _LEFT) / len(tops)
    for x, y in tops:
        canvas.rectangle(x - width / 2, y, width, _BOTTOM - y, SHADE)
    return canvas.figure(description)


def bar_graph(
    title: Any, names: list[Any], values: list[Number], step: Number = 1, every: int = 1
) -> Content:
    return _bars(*_graph("bar graph", title, names, values, step, every), share=0.55)


def histogram(title: Any, low: int, width: int, counts: list[int]) -> Content:
    edges = [low + width * n for n in range(len(counts) + 1)]
    names = [f"{said(a)}\N{EN DASH}{said(b - 1)}" for a, b in pairwise(edges)]
    return _bars(*_graph("histogram", title, names, list(counts), 1, 1), share=1)


def line_graph(
    title: Any, names: list[Any], values: list[Number], step: Number = 1, every: int = 1
) -> Content:
    canvas, tops, description = _graph("line graph", title, names, values, step, every)
    canvas.lines(*([(x, _TOP), (x, _BOTTOM)] for x, _ in tops), color=GRID, width=1)
    canvas.lines(tops, color=ACCENT, width=2.5)
    for top in tops:
        canvas.circle(top, 4, ACCENT)
    return canvas.figure(description)


def picture_graph(title: Any, names: list[Any], stars: list[int], key: Any) -> Content:
    """So many stars for each name. The key says what one stands for."""
    height = 34 * whole(len(names), "The number of rows", 8)
    canvas = Canvas(350, height + 66)
    canvas.label((175, 14), title)
    for row, (name, count) in enumerate(zip(names, stars, strict=True)):
        canvas.rectangle(2, 32 + 34 * row, 346, 34, "none")
        canvas.label((10, 49 + 34 * row), name, "start")
        for n in range(whole(count, "The number of stars", 9, 0)):
            canvas.label((112 + 27 * n, 49 + 34 * row), "★", size=24)
    canvas.lines([(92, 32), (92, 32 + height)])
    canvas.label((175, height + 52), f"Key: ★ = {said(key)}")
    rows = " ".join(f"{said(a)}: {several(n, 'star')}." for a, n in zip(names, stars, strict=True))
    return canvas.figure(f"A picture graph: {said(title)}. {rows} Key: 1 star = {said(key)}.")


def coordinate_grid(low: int, high: int, *points: list[Any]) -> Content:
    """Each point is [name, x, y]."""
    low, high = whole(low, "low", 0, -12), whole(high, "high", 12)
    grid = plane([low, high], [low, high], [1, 1], ["x", "y"])
    places = []
    for name, x, y in points:
        grid.dot(whole(x, "x", high, low), whole(y, "y", high, low), name)
        places.append(
            f"Point {said(name)} is {several(abs(y), 'unit')} {'below' if y < 0 else 'above'} the "
            f"x-axis and {several(abs(x), 'unit')} {'left' if x < 0 else 'right'} of the y-axis."
        )
    return grid.figure(f"A coordinate grid. {' '.join(places)}")


def table(*rows: list[Any]) -> Content:
    """The first row holds the headings."""
    cells = [[show(cell) for cell in row] for row in rows]
    widths = [max(len(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    head = "".join(f'<th scope="col">{cell.html}</th>' for cell in cells[0])
    body = ["".join(f"<td>{cell.html}</td>" for cell in row) for row in cells[1:]]
    lines = [" | ".join(c.text.ljust(w) for c, w in zip(row, widths, strict=True)) for row in cells]
    return Content(
        f"<table>{''.join(f'<tr>{row}</tr>' for row in (head, *body))}</table>".replace("\n", " "),
        "\n".join(line.rstrip() for line in lines),
    )


FIGURES = (bar_graph, histogram, line_graph, picture_graph, coordinate_grid, table)
