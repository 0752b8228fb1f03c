"""The order of a table's rows in time, from numbers or from dates in any usual spelling."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from kst.bits import Floats, Ints
from kst.formats.table import Table, as_number

_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
_HAS_YEAR = re.compile(r"\d{4}|[A-Za-z]{3}[- ]\d\d(\s|$)")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")


class Times:
    """One column of numbers or dates, or a column of dates and one of times of day.

    In 01/02/2026 either number may be the day. All dates in the column are read the same way, and
    where both ways are possible, they must give the same order.
    """

    def __init__(self, table: Table, *columns: int) -> None:
        self._table, self._column = table, columns[0]
        cells = table.column(columns[0])
        for column in columns[1:]:
            cells = [f"{a} {b}".strip() for a, b in zip(cells, table.column(column), strict=True)]
        self._cells = cells
        positions = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
        distinct = list(positions)
        readings = [np.array([as_number(cell) for cell in distinct], float)]
        self.are_numbers = 2 * np.isnan(readings[0]).sum() <= len(distinct) + ("" in positions)
        self.are_dates = not self.are_numbers and not any(map(_TIME_OF_DAY.match, distinct))
        if not self.are_numbers:
            readings = list(map(_moments, _spellings(distinct)))
        own = np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells))
        self._readings = [reading[own] for reading in readings]
        self.values = self._readings[0]

    def in_order(self, rows: Ints, *groups: Ints) -> Ints:
        """The rows by time within `groups`, whose last counts most. Ties keep their order."""
        for row in rows[np.isnan(self.values[rows])]:
            raise self._error(
                row,
                "is neither a number nor a date like 2026-01-31 14:05, so it gives no order. Mend "
                "it, or name another column with --order.",
            )
        first, *others = (
            rows[np.lexsort([key[rows] for key in (reading, *groups)])]
            for reading in self._readings
        )
        for other in (other for other in others if (other != first).any()):
            place = np.argmax(other != first)
            raise self._error(
                first[place],
                f"and {self._cells[other[place]]!r} do not show which came first, since either "
                "number may be the day. Write dates like 2026-01-31 14:05.",
            )
        return first

    def _error(self, row: int, problem: str) -> Exception:
        cell = repr(self._cells[row]) if self._cells[row] else "An empty cell"
        return self._table.error(row, self._column, f"{cell} {problem}")


def _spellings(cells: list[str]) -> list[list[str]]:
    """The cells with the year first, for each way of reading them that the column allows."""
    found = list(map(_YEAR_LAST.fullmatch, cells))
    if not any(found):
        return [cells]
    ways = [(1, 3), (3, 1)]  # the groups of the day and the month
    possible = [(d, m) for d, m in ways if all(int(own[m]) <= 12 for own in found if own)]
    return [
        [
            f"{('20' + own[4])[-4:]}-{own[month]:0>2}-{own[day]:0>2}{own[5]}" if own else cell
            for cell, own in zip(cells, found, strict=True)
        ]
        for day, month in possible or ways[:1]
    ]


def _moments(cells: Sequence[str]) -> Floats:
    """Microseconds since 1970, or NaN."""
    import pandas as pd

    texts = np.array(cells, object)
    values = np.full(len(cells), np.nan)
    rest = np.flatnonzero([bool(_HAS_YEAR.search(c) or _TIME_OF_DAY.match(c)) for c in cells])
    # "mixed" reads anything, but a hundred times slower.
    for format in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "mixed"):
        with warnings.catch_warnings(action="ignore"):  # pandas remarks on what it infers
            dates = pd.to_datetime(texts[rest].tolist(), format=format, errors="coerce", utc=True)
        values[rest] = np.where(dates.isna(), np.nan, dates.as_unit("us").to_numpy("int64"))
        rest = rest[dates.isna()]
    return values
