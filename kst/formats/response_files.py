"""Responses from a table: wide, with a column for each item, or long, with a row an answer."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from kst.answers import NOT_ASKED, RIGHT, UNKNOWN
from kst.bits import Ints
from kst.errors import KstError, quoted, warn
from kst.formats import gradebook
from kst.formats.columns import (
    CLOCK,
    CORRECT,
    COUNTER,
    ITEM,
    STUDENT,
    AnswerReader,
    all_differ,
    distinct_names,
    note_near_twins,
)
from kst.formats.files import PathLike, naming
from kst.formats.kstio import is_kstio, read_kstio_responses
from kst.formats.table import Row, Sheet, Table, as_number, keyword
from kst.formats.times import Times
from kst.responses import Responses
from kst.structures.names import Domain

_LONGEST_DURATION = 10_000_000  # in milliseconds; a larger number is a moment
_SPREADSHEET_DAYS = range(36_526, 54_789)  # the years 2000 to 2049


def read_responses(
    path: PathLike,
    *,
    student: str | None = None,
    item: str | None = None,
    correct: str | None = None,
    order: str | None = None,
    dont_know: str | int | None = None,
) -> Responses:
    """Read a wide or a long table of answers, or a kstIO data file.

    `student`, `item`, `correct` and `order` name columns whose headers are not among the usual
    ones. `dont_know` is the code that the file has for "I don't know".
    """
    responses, _ = read_beside(
        path, (), student=student, item=item, correct=correct, order=order, dont_know=dont_know
    )
    return responses


def read_beside(
    path: PathLike,
    beside: Sequence[str],
    *,
    student: str | None = None,
    item: str | None = None,
    correct: str | None = None,
    order: str | None = None,
    dont_know: str | int | None = None,
) -> tuple[Responses, dict[str, list[str]]]:
    """`read_responses`, with each answer's cell in those of the `beside` columns that a long
    table has."""
    wanted = [
        [keyword(given)] if given else usual
        for given, usual in ((student, STUDENT), (item, ITEM), (correct, CORRECT))
    ]
    with naming(path):
        has_digits = is_kstio(path)
    if has_digits:
        return read_kstio_responses(path), {}
    with naming(path):
        sheet = Sheet(path)
        long = sheet.with_columns(*wanted[1:])
        table = long or sheet.with_any_header(wanted[0])
        for name in filter(None, (student, item, correct, order)):
            table.named(name)
        if not table.rows:
            raise KstError("There are no rows under the header.")
        reader = AnswerReader(table, dont_know)
        if long and (item or _is_long(reader, wanted)):
            responses, rows = _from_long(reader, wanted, order)
            found = {name: c for name in beside if (c := table.find([name])) is not None}
            return responses, {name: [table.rows[r][c] for r in rows] for name, c in found.items()}
        if item or correct or order:
            raise KstError("A long table needs --student, --item and --correct columns.")
        return _from_wide(reader, student), {}


def _is_long(reader: AnswerReader, wanted: list[list[str]]) -> bool:
    """Or else it is wide, with items that happen to be called "topic" and "result"."""
    table = reader.table
    if (ids := table.find(wanted[0])) is None:
        return reader.holds_names(0)
    return not (reader.holds_answers(table.require(wanted[1])) and all_differ(table, ids))


def _is_total(row: Row, ids: Sequence[int] = ()) -> bool:
    """By its id or, where it has none, by its first cell."""
    return gradebook.names_summary(next(filter(None, [*(row[column] for column in ids), *row])))


def _ending_at(reader: AnswerReader, end: int) -> AnswerReader:
    table = reader.table
    if end == len(table.rows):
        return reader
    numbers = ", ".join(map(str, table.numbers[end:]))
    warn(f"Rows of averages or totals were left out: row {numbers}.")
    kept = Table(table.header, table.rows[:end], table.numbers[:end])
    return AnswerReader(kept, reader.dont_know)


def _ends_in_summary(reader: AnswerReader, columns: list[int]) -> bool:
    """Whether the last row, under any name, has the others' means or sums."""
    table = reader.table
    cells = [table.rows[-1][column] for column in columns]
    if len(table.rows) < 3 or None not in map(reader.code, cells):
        return False
    numbers = cache(as_number)
    marks = np.array([[numbers(row[column]) for column in columns] for row in table.rows], float)
    for place in (place for place, cell in enumerate(cells) if cell.endswith("%")):
        marks[-1, place] = np.float64(as_number(cells[place][:-1].strip())) / 100
    is_sum = len(columns) > 1 and (np.nansum(marks[:-1], axis=0) == marks[-1]).all()
    return bool(is_sum) or gradebook.ends_in_means(marks)


def _from_wide(reader: AnswerReader, student: str | None) -> Responses:
    header = reader.table.header
    if len(header) == 1 and not reader.holds_answers(0):
        raise KstError(
            f"There is only one column, {header[0][:60]!r}, and it holds no answers. Columns are "
            "separated by commas, semicolons or tabs, and a whole row must not stand in quotes."
        )
    ids = gradebook.id_columns(reader, student)
    end = len(reader.table.rows)
    while end > 1 and _is_total(last := reader.table.rows[end - 1], ids):
        odd = [keyword(cell) for cell in last if reader.code(cell) is None]
        if odd in (["sum"], ["mean"]):  # these are also people's names
            break
        end -= 1
    reader = _ending_at(reader, end)
    columns = [column for column in range(len(header)) if column not in ids]
    others = {column for column in columns if gradebook.is_beside_items(reader, column)}
    others.update(gradebook.remark_columns(reader, [c for c in columns if c not in others]))
    if names := [header[column] for column in sorted(others) if header[column]]:
        warn(f"These columns hold no answers and were left out: {quoted(names)}.")
    if not (columns := [column for column in columns if column not in others]):
        raise KstError("No column holds answers to an item.")
    items = [header[column] for column in columns]
    if len(items) > len(set(items)) and all(reader.code(item) is not None for item in items):
        raise KstError("The first row must name the items.")
    Domain(items)
    reader = _ending_at(reader, len(reader.table.rows) - _ends_in_summary(reader, columns))
    table = reader.table
    codes = np.column_stack([reader.codes(column) for column in columns])
    if not ids:
        if blank := table.numbers[-1] - table.numbers[0] + 1 - len(table.rows):
            warn(f"Rows without any answer were left out: {blank:,}.")
        return Responses.from_codes([str(row + 1) for row in range(len(codes))], items, codes)
    people, positions = _students(table, ids)
    if len(people) < len(positions):
        second = int(np.argmax(positions != np.arange(len(positions))))
        problem = f"{people[positions[second]]!r} has a second row. Give each student one row"
        raise table.error(
            second, ids[0], problem + ", or use a long table with a row for each answer."
        )
    return Responses.from_codes(people, items, codes)


def _students(table: Table, columns: list[int]) -> tuple[tuple[str, ...], Ints]:
    if len(columns) == 1:
        return distinct_names(table, columns[0])
    names: list[Row] = [(name,) for name in gradebook.ids_in(table, columns)]
    return distinct_names(Table([table.header[columns[0]]], names, table.numbers), 0)


def _from_long(
    reader: AnswerReader, wanted: list[list[str]], order: str | None
) -> tuple[Responses, Ints]:
    """Also, the table's row for each answer."""
    table = reader.table
    end, named = len(table.rows), table.require(wanted[1])
    while end > 1 and _is_total(table.rows[end - 1]) and not table.rows[end - 1][named]:
        end -= 1  # with an item, it is a student called Sum or a topic called "average"
    reader = _ending_at(reader, end)
    table = reader.table
    people, person = _students(table, _long_ids(table, wanted[0]))
    items, item = distinct_names(table, named)
    note_near_twins(people)
    note_near_twins(items)
    answer = reader.codes(table.require(wanted[2]))
    if (flags := table.find(["dontknow"])) is not None:
        answer[(reader.codes(flags) == RIGHT) & (answer != RIGHT)] = UNKNOWN
    if missing := int((answer == NOT_ASKED).sum()):
        warn(f"Rows without an answer were left out: {missing:,}.")
    sitting = person
    if (column := table.find(["assessment"])) is not None:  # trials are counted within each
        sitting = person * len(person) + distinct_names(table, column)[1]
    rows = np.flatnonzero(answer != NOT_ASKED)
    rows = rows[sitting[rows].argsort(kind="stable")]
    timed = _by_time(table, order, rows, person, sitting)
    if timed is not None:
        rows = timed
    elif (column := table.find(["attempt"])) is not None:  # it orders only an item's repeats
        pair = np.unique(sitting, return_inverse=True)[1] * len(items) + item
        if len(np.unique(pair[rows])) < len(rows):
            rows[pair[rows].argsort(kind="stable")] = Times(table, column).in_order(rows, pair)
    is_ordered = timed is not None
    if (flags := table.find(["ordered"])) is not None:  # in our export, trials may only number rows
        is_ordered &= 0 not in map(as_number, set(table.column(flags)))
    responses = Responses(people, Domain(items).items, person, item, answer, is_ordered)
    return responses.where(rows), rows


def _long_ids(table: Table, wanted: list[str]) -> list[int]:
    found = [column for name in wanted if (column := table.find([name])) is not None]
    if wanted is STUDENT and (parts := gradebook.name_columns(table)):
        found = [column for column in found if keyword(table.header[column]) != "subject"]
        if not found:
            return parts
    if not found or (len(found) > 1 and _may_be_no_student(table, *found[:2])):
        raise KstError(
            f"Which of the columns {quoted(table.header)} holds the students? Say with --student."
        )
    return found[:1]


def _may_be_no_student(table: Table, column: int, rival: int) -> bool:
    """An "id" may number the rows or, in psychology, the sessions of each "subject"."""
    if keyword(table.header[column]) not in ("id", "uid"):
        return False
    ids, rivals = table.column(column), table.column(rival)
    if keyword(table.header[rival]) == "subject":
        return 1 < len(set(rivals)) < len(set(ids)) == len(set(zip(ids, rivals, strict=True)))
    return len(set(rivals)) < len(set(ids)) == len(ids)


def _by_time(
    table: Table, order: str | None, rows: Ints, person: Ints, sitting: Ints
) -> Ints | None:
    """The rows of each person in the order of answering, if a column gives it."""
    counter = table.named(order) if order else table.find(COUNTER)
    clock = None if order else table.find(CLOCK)
    if counter is not None:
        times = Times(table, counter)
        rows = times.in_order(rows, person if times.are_dates else sitting)
        has_ties = (np.diff(sitting[rows]) == 0) & (np.diff(times.values[rows]) == 0)
        if clock is None or not has_ties.any():  # ties are where the count starts anew
            return rows
    if clock is None:
        return None
    word, columns = keyword(table.header[clock]), [clock]
    if word == "date" and (hour := table.find(["time"])) is not None:
        columns += [hour] * any(":" in cell for cell in table.column(hour))
    times = Times(table, *columns)
    timed = times.in_order(rows, person if times.are_dates else sitting)
    if word == "time" and _may_be_durations(times, rows) and (timed != rows).any():
        if counter is not None:
            return rows
        raise KstError(
            f"Is the column {table.header[clock]!r} when an answer was given, or how long it "
            "took? If it gives the order, say so with --order. Otherwise rename it."
        )
    return timed


def _may_be_durations(times: Times, rows: Ints) -> bool:
    if not times.are_numbers:
        return not times.are_dates
    values = np.unique(times.values[rows])
    if np.isin(values // 1, _SPREADSHEET_DAYS).all():
        return False
    return bool((np.diff(values) != 1).any() and values[-1] < _LONGEST_DURATION)
