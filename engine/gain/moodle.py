"""Moodle's quiz grades report, with a column like `Q. 1 /5.00` for each question."""

import re
from collections.abc import Callable

import numpy as np

from engine.gain.rows import (
    Columns,
    averages_row,
    by_time,
    marks_in,
    not_students,
    summary_row,
)
from engine.gain.scores import BLANK, NOT_ASKED, PLAIN, Attempts, LeftOut
from kst.errors import KstError
from kst.formats.columns import MISSING, STUDENT
from kst.formats.gradebook import ids_in, name_columns
from kst.formats.table import Table, as_number, keyword

# R's read.csv turns the spaces and the slash into dots. Other languages have other letters.
_MAXIMUM = r"(\d+(?:[.,]\d+)?)"
_QUESTION = re.compile(rf"([^\W\d]+)[. ]*(\d+)\s*(?:/\s*|\.\.){_MAXIMUM}")
_GRADE = re.compile(rf"[^\W\d]\D*[/.]{_MAXIMUM}")

_IDS = ["emailaddress", "username", "idnumber", *STUDENT]
_UNFINISHED = {"inprogress", "overdue", "neversubmitted", "notstarted"}
_UNMARKED = {"requires grading", "not yet graded", *MISSING}


def read_moodle(table: Table, given: Columns) -> Attempts | None:
    """None if the table has another layout."""
    found = {c: m for c, name in enumerate(table.header) if (m := _QUESTION.fullmatch(name))}
    first = min(found, default=0)
    grade = next((c for c in range(first) if _GRADE.fullmatch(table.header[c])), None)
    if not found or (grade is None and any(keyword(m[1]) != "q" for m in found.values())):
        return None
    # Whatever the language, the grade follows the state, the start, the end and the duration.
    state, started = table.find(["state", "status"]), table.find(["startedon", "started"])
    if state is None and started is None and grade is not None and grade > 4:
        state, started = grade - 4, grade - 3
    is_attempt = [state is None or bool(row[state]) for row in table.rows]
    ids = ids_in(table, _id_columns(table, given, is_attempt, first))
    unused = not_students(table, ids)
    for row, cells in enumerate(table.rows):
        is_open = state is not None and keyword(cells[state]) in _UNFINISHED
        if not is_attempt[row]:
            unused[row] = summary_row(table, row)
        elif is_open or (grade is not None and cells[grade] == "-"):
            unused.setdefault(row, LeftOut("attempt", ids[row], "it was not finished"))
    others = [name for c, name in enumerate(table.header) if c > first and c not in found]
    left_out = [LeftOut("column", name, "its header gives no full marks") for name in others]
    questions, marks = [], []
    for column, match in found.items():
        if most := as_number(match[3]):
            questions.append(f"Q{match[2]}")
            problem = "is not a mark: expected a number, or - for no answer."
            marks.append(marks_in(table, column, _marker(most), problem, list(unused)))
        else:
            left_out.append(LeftOut("question", f"Q{match[2]}", "it carries no marks"))
    matrix = np.reshape(marks, (len(questions), len(ids))).T
    layout = PLAIN if grade is None and state is None else "Moodle"  # headers typed in by hand
    if state is None:
        unused |= averages_row(table, matrix, unused)
    return Attempts(layout, ids, questions, matrix, by_time(table, started), unused, left_out)


def _marker(most: float) -> Callable[[str], float | None]:
    def mark(cell: str) -> float | None:
        if (value := as_number(cell)) is not None:
            return value / most
        return BLANK if cell == "-" else NOT_ASKED if cell.casefold() in _UNMARKED else None

    return mark


def _id_columns(table: Table, given: Columns, is_attempt: list[bool], first: int) -> list[int]:
    """The first kind of id that every attempt has: a site may leave ID numbers empty."""
    if given.student:
        return [table.named(given.student)]
    attempts = [row for row, real in zip(table.rows, is_attempt, strict=True) if real]
    usual = [column for name in _IDS if (column := table.find([name])) is not None]
    addresses = [c for c in range(first) if all("@" in row[c] for row in attempts)]
    for column in addresses + usual:
        if all(row[column] for row in attempts):
            return [column]
    if columns := name_columns(table) or usual[:1]:
        return columns
    if columns := [
        c for c in range(first) if first == 1 or keyword(table.header[c]).endswith("id")
    ]:
        return columns[:1]
    raise KstError("Which column holds the students? Say with --student.")
