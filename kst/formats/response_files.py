"""Responses from a table: wide, with a column for each item, or long, with a row an answer."""

from collections.abc import Sequence

import numpy as np

from kst.answers import RIGHT, UNKNOWN, WRONG
from kst.bits import Floats, Ints
from kst.errors import KstError, quoted, suggestion, warn
from kst.formats.files import PathLike, naming
from kst.formats.kstio import is_kstio, read_kstio_responses
from kst.formats.table import Sheet, Table, as_number, keyword
from kst.responses import Codes, Responses
from kst.structures.names import Domain


def _with_ids(*words: str) -> list[str]:
    return [word + ending for word in words for ending in ("", "id", "name")]


# In each list, the first name that occurs is the one used.
STUDENT = [
    *_with_ids("student", "anonstudent", "user", "person", "learner", "pupil"),
    *_with_ids("participant", "respondent", "examinee", "subject"),
    *["id", "uid", "name", "email"],
]
ITEM = _with_ids("item", "question", "problem", "exercise", "exer", "topic", "skill", "kc")
CORRECT = ["correct", "iscorrect", "right", "resp", "score", "outcome", "result"]
CORRECT += ["response", "answer"]
ORDER = ["order", "orderid", "trial", "position", "step", "timestamp", "datetime", "date", "time"]

_NOT_ASKED = -1
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "."}
_DONT_KNOW = {"idontknow", "dontknow", "idk", "dk"}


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
        table = long or sheet.with_any_header()
        for name in filter(None, (student, item, correct, order)):
            if table.find([keyword(name)]) is None:
                raise KstError(f"No column is named {name!r}.{suggestion(name, table.header)}")
        if not table.rows:
            raise KstError("There are no rows under the header.")
        reader = AnswerReader(table, None if dont_know is None else str(dont_know))
        if long and (item or table.find(wanted[0]) is not None or reader.holds_names(0)):
            responses, rows = _from_long(reader, wanted, order)
            found = {name: c for name in beside if (c := table.find([name])) is not None}
            return responses, {name: [table.rows[r][c] for r in rows] for name, c in found.items()}
        if item or correct or order:
            raise KstError("A long table needs --student, --item and --correct columns.")
        return _from_wide(reader, table.find(wanted[0]), bool(student)), {}


class AnswerReader:
    def __init__(self, table: Table, dont_know: str | None) -> None:
        self.table = table
        self._dont_know = dont_know

    def code(self, cell: str) -> int | None:
        value, special = as_number(cell), self._dont_know
        if special and (cell == special or (value is not None and value == as_number(special))):
            return UNKNOWN
        if cell.casefold() in MISSING:
            return _NOT_ASKED
        if keyword(cell) in _DONT_KNOW:
            return UNKNOWN
        return RIGHT if value == 1 else WRONG if value == 0 else None

    def holds_names(self, column: int) -> bool:
        """Whether a column is of names or ids, not of answers to an item that is called so."""
        cells = self.table.column(column)
        return len(set(cells)) == len(cells) or any(self.code(c) is None for c in set(cells))

    def codes(self, column: int) -> Codes:
        cells = self.table.column(column)
        codes = {cell: self.code(cell) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, code in codes.items() if code is None):
            fix = (
                "Round partial credit to 0 or 1"
                if 0 < (as_number(cell) or 0) < 1
                else 'If it stands for "I don\'t know", say so with --dont-know; if the column '
                "holds ids, name it with --student; remove any other column"
            )
            problem = f"{cell!r} is not an answer: expected 1, 0 or an empty cell. {fix}."
            raise self.table.error(cells.index(cell), column, problem)
        return np.fromiter(map(codes.__getitem__, cells), np.int8, len(cells))


def _from_wide(reader: AnswerReader, ids: int | None, is_stated: bool) -> Responses:
    table = reader.table
    if ids is None and (keyword(table.header[0]) in ("", "unnamed0") or all_differ(table)):
        ids = 0
    if ids is not None and not is_stated and table.header[ids] and not reader.holds_names(ids):
        ids = None
    columns = [column for column in range(len(table.header)) if column != ids]
    # A name or an address beside the id is no item.
    others = [c for c in columns if keyword(table.header[c]) in STUDENT and reader.holds_names(c)]
    if others:
        warn(f"These columns hold no answers and were left out: {quoted(_headers(table, others))}.")
    columns = [column for column in columns if column not in others]
    items = _headers(table, columns)
    if len(items) > len(set(items)) and all(reader.code(item) is not None for item in items):
        raise KstError("The first row must name the items.")
    Domain(items)
    codes = np.column_stack([reader.codes(column) for column in columns])
    if ids is None:
        if blank := table.numbers[-1] - table.numbers[0] + 1 - len(table.rows):
            warn(f"Rows without any answer were left out: {blank:,}.")
        return Responses.from_codes([str(row + 1) for row in range(len(codes))], items, codes)
    people, positions = distinct_names(table, ids)
    if len(people) < len(positions):
        row = int(np.argmax(positions != np.arange(len(positions))))
        problem = f"{people[positions[row]]!r} has a second row. Give each student one row"
        raise table.error(row, ids, problem + ", or use a long table with a row for each answer.")
    return Responses.from_codes(people, items, codes)


def all_differ(table: Table) -> bool:
    """Only ids do. With few rows, a mistyped answer could make an item's column look so."""
    cells = table.column(0)
    is_text = all(as_number(cell) is None and cell.casefold() not in MISSING for cell in cells)
    return len(set(cells)) == len(cells) and (is_text or len(cells) > 4)


def _headers(table: Table, columns: Sequence[int]) -> list[str]:
    return [table.header[column] for column in columns]


def distinct_names(table: Table, column: int) -> tuple[tuple[str, ...], Ints]:
    """A column's names in order of appearance, and each row's position among them."""
    cells = table.column(column)
    positions = {name: position for position, name in enumerate(dict.fromkeys(cells))}
    if "" in positions:
        raise table.error(cells.index(""), column, "The cell is empty. Fill it, or remove the row.")
    return tuple(positions), np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells))


def _from_long(
    reader: AnswerReader, wanted: list[list[str]], order: str | None
) -> tuple[Responses, Ints]:
    """Also, the table's row for each answer."""
    table = reader.table
    if (ids := table.find(wanted[0])) is None:
        raise KstError(
            f"Which of the columns {quoted(table.header)} holds the students? Say with --student."
        )
    (people, person), (items, item) = (
        distinct_names(table, ids),
        distinct_names(table, table.require(wanted[1])),
    )
    answer = reader.codes(table.require(wanted[2]))
    if (flags := table.find(["dontknow"])) is not None:
        answer[(reader.codes(flags) == RIGHT) & (answer != RIGHT)] = UNKNOWN
    if missing := int((answer == _NOT_ASKED).sum()):
        warn(f"Rows without an answer were left out: {missing:,}.")
    keys: list[Ints | Floats] = [person]
    if (sittings := table.find(["assessment"])) is not None:  # trials are counted within each
        keys.insert(0, distinct_names(table, sittings)[1])
    if (when := table.find([keyword(order)] if order else ORDER)) is not None:
        keys.insert(0, moments(table, when))
    rows = np.lexsort(keys)
    responses = Responses(people, Domain(items).items, person, item, answer, when is not None)
    rows = rows[answer[rows] != _NOT_ASKED]
    return responses.where(rows), rows


def moments(table: Table, column: int) -> Floats:
    """Numbers, or dates with the year first: in other dates, day and month could be swapped."""
    cells, positions = distinct_names(table, column)
    values = np.array([as_number(cell) for cell in cells], float)
    if np.isnan(values).any():
        import pandas as pd

        dates = pd.to_datetime(list(cells), format="ISO8601", errors="coerce", utc=True)
        if dates.hasnans:
            odd = np.isnan(values) & dates.isna()
            row = int(np.argmax(positions == np.argmax(odd if odd.any() else dates.isna())))
            problem = "is neither a number nor a date like 2026-01-31 14:05, so it gives no order."
            raise table.error(row, column, f"{table.rows[row][column]!r} {problem}")
        values = dates.argsort(kind="stable").argsort().astype(float)
    return values[positions]
