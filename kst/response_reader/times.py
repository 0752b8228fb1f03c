"""When the rows of a table were answered, from numbers or from dates in any usual spelling."""

import re
from collections.abc import Sequence

import numpy as np

from kst.bits import Floats, Ints
from kst.errors import KstError
from kst.tables.table import MISSING, Table, as_number, numbered

_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?", re.IGNORECASE)
_PAST_THE_HOUR = re.compile(r"(?<=\d):([0-5]\d)(?::(\d\d(?:\.\d+)?))?")

_DAY = 86_400
_SPREADSHEET_DAYS = 36_526, 54_789  # the years 2000 to 2049
_SPREADSHEET_EPOCH = 25_569
EARLIEST = 1e8  # seconds: 1973. A smaller number is a count, a duration or an offset


class Times:
    """One column of numbers or dates, or a column of dates and one of times of day.

    `values` orders the rows, and is NaN for an empty cell. If they `are_moments`, it is seconds
    since 1970. In 01/02/2026 either number may be the day: all dates of a column are read the same
    way, and where both ways are possible and differ, `other_values` has the second.
    """

    def __init__(self, table: Table, columns: Sequence[int], day_first: bool | None = None) -> None:
        self._table, self._column = table, columns[0]
        texts, self._position = table.distinct(columns)
        self._texts = np.array(texts, object)
        (given,) = np.nonzero([len(t) > 4 or t.casefold() not in MISSING for t in texts])
        cells: list[str] = self._texts[given].tolist()
        if not cells or as_number(cells[0]) is not None:
            readings, self.are_moments = _from_numbers(cells)
        else:
            self.are_moments = not _TIME_OF_DAY.fullmatch(cells[0])
            cells = cells if self.are_moments else [f"1970-01-01 {cell}" for cell in cells]
            readings = _from_dates(cells, day_first)
        values = np.full((len(readings), len(texts)), np.nan)
        values[:, given] = readings
        self.unread = given[np.isnan(readings[0])]
        self.values: Floats = values[0][self._position]
        is_clear = np.array_equal(values[0], values[-1], equal_nan=True)
        self.other_values: Floats | None = None if is_clear else values[-1][self._position]

    def check(self) -> "Times":
        for odd in self.unread:
            raise self.error(
                int(np.argmax(self._position == odd)),
                "is neither a number nor a date like 2026-01-31 14:05. Mend it, name another "
                "column with `time=` or `order=`, or leave this one out with `ignore=`.",
            )
        return self

    def doubt(self) -> KstError:
        return self.error(
            int(np.argmax((self.values != self.other_values) & ~np.isnan(self.values))),
            "does not show which number is the day. Say with `day_first=True` or "
            "`day_first=False`, or write dates like 2026-01-31 14:05.",
        )

    def error(self, row: int, problem: str) -> KstError:
        cell = self._texts[self._position[row]]
        return self._table.error(row, self._column, f"{cell!r} {problem}")


def in_order(rows: Ints, values: Floats, group: Ints) -> Ints:
    """Rows by value within their group. Ties keep their order, and NaN follows the row before."""
    rows = rows[group[rows].argsort(kind="stable")]
    own = values[rows]
    is_anchor = ~np.isnan(own) | (np.diff(group[rows], prepend=-1) != 0)
    own = own[np.maximum.accumulate(np.arange(len(rows)) * is_anchor)]
    # Complex numbers sort by their real part first, and this sort is quick on runs.
    return rows[(group[rows] + 1j * np.nan_to_num(own, nan=-1e300)).argsort(kind="stable")]


def _from_numbers(cells: list[str]) -> tuple[list[Floats], bool]:
    """Also whether they are moments: Unix time in any unit, a spreadsheet's days, or 20260131."""
    try:
        values = np.array(cells, float)
    except ValueError:
        values = np.array(list(map(as_number, cells)), float)
    if not len(known := values[values > 0]):  # a log without times has zeros
        return [values], False
    if known.min() >= _SPREADSHEET_DAYS[0] and known.max() < _SPREADSHEET_DAYS[1]:
        return [((values - _SPREADSHEET_EPOCH) * _DAY).round(3)], True
    if all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?", cell) for cell in cells):
        return [_parsed([cell[:8] + f"T{cell[8:]:0<6}" for cell in cells], "ISO8601")], True
    if known.min() < EARLIEST:
        return [values], False
    return [values / 1000 ** (np.log10(known.max() / EARLIEST) // 3)], True


def _from_dates(cells: list[str], day_first: bool | None) -> list[Floats]:
    """Seconds since 1970, for each way of reading the dates that the column allows."""
    if not np.isnan(_parsed(cells[:1], "ISO8601")[0]):
        seconds = _parsed(cells, "ISO8601")
        if not np.isnan(seconds).any():
            return [seconds]
    # Other spellings are slow to parse, and there are few distinct hours.
    past = np.array([_past_the_hour(cell) for cell in cells])
    hours = np.array([_PAST_THE_HOUR.sub(":00", cell, count=1) for cell in cells], object)
    first, hour = numbered(hours)
    return [_any_date(own)[hour] + past for own in _year_first(hours[first].tolist(), day_first)]


def _past_the_hour(cell: str) -> float:
    match = _PAST_THE_HOUR.search(cell)
    return 60 * int(match[1]) + float(match[2] or 0) if match else 0


def _year_first(cells: list[str], day_first: bool | None) -> list[list[str]]:
    found = list(map(_YEAR_LAST.fullmatch, cells))
    if not any(found):
        return [cells]
    if day_first is None and all(own[2] == "." for own in found if own):
        day_first = True  # nobody writes the month first with dots
    ways = {None: [(1, 3), (3, 1)], True: [(1, 3)], False: [(3, 1)]}[day_first]  # day, month
    possible = [(d, m) for d, m in ways if all(int(own[m]) <= 12 for own in found if own)]
    return [
        [
            f"{('20' + own[4])[-4:]}-{own[month]:0>2}-{own[day]:0>2}{own[5]}" if own else cell
            for cell, own in zip(cells, found, strict=True)
        ]
        for day, month in possible or ways[:1]
    ]


def _any_date(cells: list[str]) -> Floats:
    """NaN from the first cell that is no date, since each failure tries every language."""
    seconds = _parsed(cells, "ISO8601")
    for format in ("%Y-%m-%d %I:%M %p", "%d %B %Y %I:%M %p"):
        seconds = np.where(np.isnan(seconds), _parsed(cells, format), seconds)
    if np.isnan(seconds).any():
        from dateparser.date import DateDataParser  # slow to import

        settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "TIMEZONE": "UTC"}
        parser = DateDataParser(settings=settings | {"RETURN_AS_TIMEZONE_AWARE": True})
        for index in np.flatnonzero(np.isnan(seconds)):
            text = re.sub(r"\b([ap])\. ?m\.", r"\1m", cells[index])
            if (date := parser.get_date_data(text).date_obj) is None:
                break
            seconds[index] = date.timestamp()
    return seconds


def _parsed(cells: list[str], format: str) -> Floats:
    import pandas as pd

    dates = pd.to_datetime(np.array(cells, object), format=format, errors="coerce", utc=True)
    return np.where(dates.isna(), np.nan, dates.as_unit("us").to_numpy("int64") / 1e6)
