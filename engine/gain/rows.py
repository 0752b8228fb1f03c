"""What every layout has: students' ids, rows that are not students, cells and times."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.gain.scores import LeftOut
from kst.bits import Floats
from kst.formats.gradebook import ends_in_means, names_summary
from kst.formats.table import Table
from kst.formats.times import Times


@dataclass(frozen=True)
class Columns:
    """What the user says of a table's columns, as for `kst.read_responses`."""

    student: str | None = None
    item: str | None = None
    correct: str | None = None
    order: str | None = None
    dont_know: str | int | None = None
    group: str | None = None


def not_students(table: Table, ids: Sequence[str]) -> dict[int, LeftOut]:
    found = {}
    for row, name in enumerate(ids):
        if names_summary(name):
            found[row] = summary_row(table, row)
        elif not name:
            found[row] = LeftOut("row", f"row {table.numbers[row]}", "it has no student id")
    return found


def averages_row(table: Table, marks: Floats, unused: Collection[int]) -> dict[int, LeftOut]:
    rows = [row for row in range(len(marks)) if row not in unused]
    return {rows[-1]: summary_row(table, rows[-1])} if ends_in_means(marks[rows]) else {}


def summary_row(table: Table, row: int) -> LeftOut:
    return LeftOut("row", f"row {table.numbers[row]}", "it holds averages or totals")


def marks_in(
    table: Table,
    column: int,
    mark: Callable[[str], float | None],
    problem: str,
    unused: Sequence[int] = (),
) -> Floats:
    """A column as marks. `problem` is said of a cell for which `mark` gives None."""
    cells = table.column(column)
    for row in unused:
        cells[row] = ""
    marks = {cell: mark(cell) for cell in dict.fromkeys(cells)}
    for cell in (cell for cell, value in marks.items() if value is None):
        raise table.error(cells.index(cell), column, f"{cell!r} {problem}")
    return np.fromiter(map(marks.__getitem__, cells), float, len(cells))


def by_time(table: Table, column: int | None) -> Callable[[list[int]], list[int]]:
    """Sorts rows by a column of numbers or dates, which is read only where a student repeats."""
    if column is None:
        return list
    times = cache(lambda: Times(table, column))
    return lambda rows: times().in_order(np.array(rows)).tolist()
