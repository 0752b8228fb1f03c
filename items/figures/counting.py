"""Figures of things to count: dots, equal parts, squares and coins."""

from items.content import Content
from items.figures.canvas import SHADE, TINT, Canvas, Point, listed, polar, several, whole
from kst.errors import KstError

# Each coin's name and radius, by its value in cents
_COINS = {25: ("quarter", 34), 10: ("dime", 25), 5: ("nickel", 30), 1: ("penny", 27)}


def _rows(count: int, across: int, gap: float) -> tuple[Canvas, list[Point]]:
    """A canvas and the centers of so many things, set out in rows."""
    canvas = Canvas(min(count, across) * gap + 4, -(-count // across) * gap + 4)
    return canvas, [
        (2 + (n % across + 0.5) * gap, 2 + (n // across + 0.5) * gap) for n in range(count)
    ]


def array(rows: int, columns: int) -> Content:
    canvas, centers = _rows(whole(rows, "rows", 12) * whole(columns, "columns", 12), columns, 28)
    for center in centers:
        canvas.circle(center, 9, SHADE)
    return canvas.figure(f"Dots in {several(rows, 'row')}, with {columns} in each row.")


def groups(count: int, each: int) -> Content:
    canvas, centers = _rows(whole(count, "count", 12), 4 if count in (4, 7, 8) else 3, 86)
    for center in centers:
        canvas.circle(center, 38)
        for n in range(whole(each, "each", 10)):
            canvas.circle(polar(center, 23 * (each > 1), 90 + 360 * n / each), 6, SHADE)
    return canvas.figure(f"{several(count, 'ring')}, with {several(each, 'dot')} in each ring.")


def counters(circles: int, squares: int = 0, triangles: int = 0) -> Content:
    counts = {"circle": circles, "square": squares, "triangle": triangles}
    shapes = [name for name, n in counts.items() for _ in range(whole(n, f"{name}s", 60, 0))]
    canvas, centers = _rows(len(shapes), 7 if len(shapes) < 22 else 9, 38)
    for shape, (x, y) in zip(shapes, centers, strict=True):
        if shape == "circle":
            canvas.circle((x, y), 13, SHADE)
        elif shape == "square":
            canvas.rectangle(x - 12, y - 12, 24, 24)
        else:
            canvas.polygon([(x, y - 13), (x + 14, y + 12), (x - 14, y + 12)], "none")
    return canvas.figure(f"{listed([several(n, name) for name, n in counts.items() if n])}.")


def fraction_bars(*bars: list[int]) -> Content:
    """Bars of one length, each given as [shaded parts, all parts]. [7, 3] makes three bars."""
    bars = tuple(
        [min(parts, shaded - parts * n), parts]
        for shaded, parts in bars
        for n in range(whole(-(-shaded // parts) or 1, "The number of bars", 8))
    )
    canvas = Canvas(324, 48 * whole(len(bars), "The number of bars", 8) - 8)
    said = []
    for row, (shaded, parts) in enumerate(bars):
        width = 320 / whole(parts, "The number of parts", 24)
        whole(shaded, "The number of shaded parts", parts, 0)
        for n in range(parts):
            canvas.rectangle(
                2 + n * width, 2 + 48 * row, width, 36, SHADE if n < shaded else "none"
            )
        name = f"Bar {row + 1}" if len(bars) > 1 else "A bar"
        said.append(f"{name} is cut into equal parts: {shaded} shaded and {parts - shaded} not.")
    return canvas.figure(f"{len(bars)} bars of the same size. " * (len(bars) > 1) + " ".join(said))


def hundred_grid(shaded: int) -> Content:
    columns, rest = divmod(whole(shaded, "shaded", 100, 0), 10)
    canvas = Canvas(204, 204)
    canvas.rectangle(2, 2, 20 * columns, 200, SHADE)
    canvas.rectangle(2 + 20 * columns, 2, 20, 20 * rest, SHADE)
    edges = range(2, 203, 20)
    canvas.lines(*([(2, e), (202, e)] for e in edges), *([(e, 2), (e, 202)] for e in edges))
    return canvas.figure(
        "A large square made of 10 columns of 10 small squares. The shaded part is "
        f"{several(columns, 'full column')} and {several(rest, 'more small square')}."
    )


def unit_squares(rows: list[int]) -> Content:
    """A shape with so many squares in each row, from the top."""
    height = whole(len(rows), "The number of rows", 12)
    canvas = Canvas(32 * whole(max(rows), "The longest row", 12) + 4, 32 * height + 4)
    for y, length in enumerate(rows):
        for x in range(length):
            canvas.rectangle(2 + 32 * x, 2 + 32 * y, 32, 32)
    return canvas.figure(f"A shape made of rows of squares. The rows have {listed(rows)} squares.")


def coins(cents: list[int]) -> Content:
    """US coins, by their values. Each shows its name, and not its value."""
    if not set(cents) <= _COINS.keys():
        raise KstError("A coin is worth 1, 5, 10 or 25 cents.")
    canvas, centers = _rows(whole(len(cents), "The number of coins", 20), 4, 74)
    for value, center in zip(cents, centers, strict=True):
        name, radius = _COINS[value]
        canvas.circle(center, radius, "#c8763c66" if value == 1 else TINT)
        canvas.label(center, name, size=14)
    return canvas.figure(f"Coins: {listed([_COINS[value][0] for value in cents])}.")


FIGURES = (array, groups, counters, fraction_bars, hundred_grid, unit_squares, coins)
