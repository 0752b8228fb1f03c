"""What every layout has: students' ids, rows that are not students, cells and times."""

import re
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.gain.scores import LeftOut
from kst.bits import Floats
from kst.errors import KstError, suggestion
from kst.formats.table import Table, as_number, keyword

NAME_PARTS = ["firstname", "givenname", "forename"], ["lastname", "surname", "familyname"]

_SUMMARIES = {"average", "averages", "mean", "median", "total", "totals", "sum", "pointspossible"}
_SUMMARIES |= {"overallaverage", "groupaverage", "classaverage", "percentcorrect"}


@dataclass(frozen=True)
class Columns:
    """What the user says of a table's columns, as for `kst.read_responses`."""

    student: str | None = None
    item: str | None = None
    correct: str | None = None
    order: str | None = None
    dont_know: str | int | None = None
    group: str | None = None


def named(table: Table, name: str) -> int:
    if (column := table.find([keyword(name)])) is None:
        raise KstError(f"No column is named {name!r}.{suggestion(name, table.header)}")
    return column


def name_columns(table: Table) -> list[int]:
    return [column for part in NAME_PARTS if (column := table.find(part)) is not None]


def ids_in(table: Table, columns: Sequence[int]) -> list[str]:
    return [" ".join(parts).strip() for parts in zip(*map(table.column, columns), strict=True)]


def not_students(table: Table, ids: Sequence[str]) -> dict[int, LeftOut]:
    found = {}
    for row, name in enumerate(ids):
        if keyword(name) in _SUMMARIES:
            found[row] = summary_row(table, row)
        elif not name:
            found[row] = LeftOut("row", f"row {table.numbers[row]}", "it has no student id")
    return found


def averages_row(table: Table, marks: Floats, unused: Collection[int]) -> dict[int, LeftOut]:
    """The last row, whatever it is called, if it holds the rounded means of the others."""
    *others, last = [row for row in range(len(marks)) if row not in unused] or [0]
    if len(others) < 2 or not ((marks[last] > 0) & (marks[last] < 1)).any():
        return {}
    means = np.ma.masked_invalid(marks[others]).mean(axis=0)
    is_mean = np.ma.allclose(marks[last], means, rtol=0, atol=0.0051)
    is_unlike_others = not (marks[others] == marks[last]).all(axis=1).any()
    return {last: summary_row(table, last)} if is_mean and is_unlike_others else {}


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

    def in_order(rows: list[int]) -> list[int]:
        if column is None:
            return rows
        cells = [table.rows[row][column] for row in rows]
        if (order := _order(cells)) is None:
            raise table.error(
                rows[0],
                column,
                f"This student has several attempts, and {cells[0]!r} and {cells[1]!r} do not "
                "show which came first. Write dates like 2026-01-31 14:05, or keep one attempt.",
            )
        return [rows[position] for position in order]

    return in_order


def _order(cells: list[str]) -> list[int] | None:
    if None not in (numbers := [as_number(cell) for cell in cells]):
        return list(np.argsort(np.array(numbers, float), kind="stable"))
    # In 01/02/2026 either may be the day. That is harmless if both readings give one order.
    readings = [False] if all(re.match(r"\d{4}", cell) for cell in cells) else [False, True]
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each format that it infers
        dates = [
            pd.to_datetime(cells, errors="coerce", dayfirst=dayfirst, utc=True, format="mixed")
            for dayfirst in readings
        ]
    orders = {tuple(read.argsort(kind="stable").tolist()) for read in dates if not read.hasnans}
    return list(orders.pop()) if len(orders) == 1 else None
