"""The order of a table's rows: by student, and then as they were answered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kst.bits import Floats, Ints
from kst.errors import KstError
from kst.response_reader.columns import ROW, Columns
from kst.response_reader.options import Options
from kst.response_reader.times import Times, in_order
from kst.tables.table import MISSING, Row, keyword, numbered

_EARLY_TO_LATE = ("baseline", "before", "pre"), ("mid",), ("after", "post"), ("delayed", "follow")


@dataclass
class Order:
    """`occasion` and `time` go by the table's row."""

    rows: Ints
    occasion: Ints
    occasions: tuple[str, ...] = ()
    is_in_time: bool = False
    time: Floats | None = None
    unclear_times: str = ""


def order_rows(columns: Columns, options: Options, person: Ints, item: Ints) -> Order:
    """By time, then occasion, then count. A count that says it all comes before the time."""
    table, roles = columns.table, columns.roles
    order = Order(np.argsort(person, kind="stable"), np.full_like(person, -1))
    is_ranked = _by_occasion(columns, options, order, person)
    sitting = np.empty_like(person)
    sitting[order.rows] = numbered(person[order.rows], order.occasion[order.rows])[1]
    clock = Times(table, roles["time"], options.day_first) if roles["time"] else None
    is_decided = False
    if roles["order"]:
        counter = Times(table, roles["order"], options.day_first).check()
        order.rows = _by_time(order.rows, counter, sitting)
        is_count = len(numbered(sitting, counter.values)[0]) == len(person)
        is_decided = bool(options.order) or (is_count and not order.occasions)
        order.is_in_time, is_ranked = True, is_ranked or is_count
        if counter.are_moments and (options.order or not clock):
            clock, is_decided = counter, False
    elif roles["attempt"]:  # it orders only those repeats of a question that no time does
        pair = numbered(sitting, item, *table.cells[:, roles["question"] + roles["time"]].T)[1]
        attempts = Times(table, roles["attempt"])
        values = (attempts if clock else attempts.check()).values
        order.rows[pair[order.rows].argsort(kind="stable")] = in_order(order.rows, values, pair)
    if clock:
        _by_clock(columns, options, order, clock, person, is_decided, is_ranked)
    order.is_in_time &= columns.is_long
    for column in roles["ordered"]:  # in our export, trials may only number the rows
        order.is_in_time &= "0" not in table.values(column)
    return order


def _by_occasion(columns: Columns, options: Options, order: Order, person: Ints) -> bool:
    """Sort by the occasions' labels, and say whether those show an order of their own."""
    # In a wide table each row is a sitting, which may go by its time or its number.
    labelled = ["occasion"] if columns.is_long else ["occasion", "time", "order"]
    role = next((role for role in labelled if columns.roles[role]), "occasion")
    order.occasions, order.occasion = columns.labels(columns.roles[role], _label)
    for column in columns.roles["assessment"]:  # in our export, an unlabelled one goes by its id
        order.occasions, order.occasion = columns.labels(
            [*columns.roles[role], column], lambda cells: "".join(cells[:-1]) or f"#{cells[-1]}"
        )
    if options.occasion == ROW:
        people = person[order.rows]
        order.occasion[order.rows] = np.arange(len(people)) - np.searchsorted(people, people)
        order.occasions = tuple(str(turn + 1) for turn in range(order.occasion.max() + 1))
    if not order.occasions:
        return False
    ranks = [occasion_rank(label) for label in order.occasions]
    is_ranked = role != "time" and len({kind for kind, _ in ranks}) == 1
    places = sorted(range(len(ranks)), key=ranks.__getitem__ if is_ranked else int)
    order.rows = in_order(order.rows, np.append(np.argsort(places), np.nan)[order.occasion], person)
    return is_ranked


def _label(cells: Row) -> str:
    return " ".join(cell for cell in cells if cell.casefold() not in MISSING)


def occasion_rank(label: str) -> tuple[str, Sequence[float]]:
    """Labels with the same first part can be ordered by the second: "wave 2", "pre", 2026-01-31."""
    if re.fullmatch(r"-?\d{1,3}(\.\d{1,3})?", label):
        return "0", [float(label)]
    for place, starts in enumerate(_EARLY_TO_LATE):
        if keyword(label).startswith(starts):
            return "pre and post", [place]
    numbers = [int(digits) for digits in re.findall(r"\d{1,18}", label)]
    is_year_last = len(numbers) > 1 and numbers[-1] > 1900
    return label if is_year_last else re.sub(r"\d+", "0", label), numbers


def _by_clock(
    columns: Columns,
    options: Options,
    order: Order,
    clock: Times,
    person: Ints,
    is_decided: bool,
    is_ranked: bool,
) -> None:
    header = columns.table.header[(columns.roles["time"] or columns.roles["order"])[0]]
    is_doubtful = keyword(header) == "time" and not clock.are_moments and not options.time
    is_gradebook = not columns.is_long and len(person) == person.max() + 1
    if is_gradebook and len(clock.unread) and not options.time:
        return  # a gradebook's dates matter only where a student has two rows
    clock.check()
    if clock.other_values is not None:
        order.unclear_times = str(clock.doubt())
    elif not is_doubtful and np.nan_to_num(clock.values).any():
        order.time = clock.values
    if is_decided or (is_ranked and (is_doubtful or order.unclear_times)):
        return
    rows = _by_time(order.rows, clock, person)
    if order.occasions and columns.is_long and not clock.are_moments:
        sitting = numbered(person[order.rows], order.occasion[order.rows])[1]
        by_row = sitting[order.rows.argsort()]
        if np.count_nonzero(np.diff(by_row[rows])) > sitting.max():  # each has its own clock
            rows, order.time = _by_time(order.rows, clock, by_row), None
    steps = np.diff(np.unique(clock.values))
    if is_doubtful and (steps != 1).any() and (rows != order.rows).any():
        raise KstError(
            f"Is the column {header!r} when an answer was given, or how long it took? Name it "
            "with `order=` if it gives the order, and otherwise with `ignore=`."
        )
    order.rows, order.is_in_time = rows, True


def _by_time(rows: Ints, times: Times, group: Ints) -> Ints:
    ordered = in_order(rows, times.values, group)
    other = times.other_values
    if other is not None and (in_order(rows, other, group) != ordered).any():
        raise times.doubt()
    return ordered
