"""Pictures that show why a method works."""

from typing import Any

from items.content import Content, Number, like
from items.figures.canvas import SHADE, TINT, Canvas, listed, said, several, whole


def area_model(across: list[Number], down: list[Number]) -> Content:
    """A rectangle cut into a cell for each pair of parts, which holds their product."""
    width = 236 / whole(len(across), "The parts across", 4)
    canvas = Canvas(290, 46 * whole(len(down), "The parts down", 4) + 28)
    products = []
    for column, top in enumerate(across):
        x = 52 + width * column
        canvas.label((x + width / 2, 12), top)
        for row, side in enumerate(down):
            product = like(top * side, top, side)
            canvas.rectangle(x, 26 + 46 * row, width, 46)
            canvas.label((x + width / 2, 49 + 46 * row), product)
            products.append(product)
    for row, side in enumerate(down):
        canvas.label((45, 49 + 46 * row), side, "end")
    return canvas.figure(
        f"A rectangle. Its length is cut into {listed(across)}, and its width is {listed(down)}. "
        f"Its parts have areas of {listed(products)}."
    )


def fraction_grid(across: list[int], down: list[int]) -> Content:
    """A fraction of a fraction of a square. Each is given as [shaded parts, all parts]."""
    (taken_columns, columns), (taken_rows, rows) = across, down
    width, height = (200 / whole(parts, "The number of parts", 12) for parts in (columns, rows))
    shaded = width * whole(taken_columns, "The shaded columns", columns)
    canvas = Canvas(204, 204)
    canvas.rectangle(2, 2, shaded, 200, TINT)
    canvas.rectangle(2, 2, shaded, height * whole(taken_rows, "The shaded rows", rows), SHADE)
    canvas.lines(
        *([(2 + width * n, 2), (2 + width * n, 202)] for n in range(columns + 1)),
        *([(2, 2 + height * n), (202, 2 + height * n)] for n in range(rows + 1)),
    )
    return canvas.figure(
        f"A square cut into {several(columns, 'column')} and {several(rows, 'row')}. The shading "
        f"covers {several(taken_columns, 'column')}, and is dark in {several(taken_rows, 'row')}."
    )


def tapes(each: Any, *rows: list[Any]) -> Content:
    """Strips of equal boxes that all hold `each`. A row is [its name, its number of boxes]."""
    counts = [whole(count, "The number of boxes", 12) for _, count in rows]
    width = min(284 / max(counts), 56)
    canvas = Canvas(288, 58 * whole(len(rows), "The number of strips", 6))
    told = []
    for row, ((name, _), count) in enumerate(zip(rows, counts, strict=True)):
        canvas.label((2, 11 + 58 * row), name, "start")
        for box in range(count):
            canvas.rectangle(2 + width * box, 23 + 58 * row, width, 30)
            canvas.label((2 + width * (box + 0.5), 38 + 58 * row), each)
        told.append(f"{said(name)}: {count} {'box' if count == 1 else 'boxes'}.")
    return canvas.figure(f"Strips of equal boxes, with {said(each)} in each. {' '.join(told)}")


FIGURES = (area_model, fraction_grid, tapes)
